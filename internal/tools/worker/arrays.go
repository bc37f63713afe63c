package worker

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Array describes one of the caller's. It is filled up to three axes at the front, and they are in memory's order.
type Array struct {
	Type         string
	Shape, Chunk [3]int
	Dims         int
	// Lengths is its shape if it has four axes, of which Shape folds the first two into one.
	Lengths []int64
	// Order has the place among those of each of the array's own axes.
	Order [3]int
	// Address, unless it is 0, is that of the first sample in the process Owner. Its lines then have
	// no gaps, and Strides has the bytes from one plane and from one line to the next.
	Address uintptr
	Owner   int
	Strides [2]int
}

// Settings returns those of a request, with its arrays. Of a config file it takes those that pass a test.
func (s *Session) Settings(r Request, takes func(*setting.Row) bool) (v setting.Values, err error) {
	if r.Config != "" {
		file, err := config.ReadFile(r.Config)
		if err != nil {
			return v, err
		}
		v = setting.Values(file).Only(takes)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Settings)) {
		if v, err = v.With(name, r.Settings[name]); err != nil {
			return v, fmt.Errorf("--%s=%q: %w", name, r.Settings[name], err)
		}
	}
	lent := map[string]*store.Array{}
	for name, a := range r.Arrays {
		if lent[name], err = s.borrow(name, a); err != nil {
			return v, fmt.Errorf("%s: %w", name, err)
		}
	}
	return v.Lend(lent), nil
}

// borrow returns an array whose parts are asked for as they are read.
func (s *Session) borrow(name string, a Array) (*store.Array, error) {
	// A caller holds a copy of each part of a lazy array.
	const partBytes = 32 << 20
	sampleType, err := array.ParseType(a.Type)
	if err != nil {
		return nil, err
	}
	if _, _, _, err := store.Fit([]int64{int64(a.Shape[0]), int64(a.Shape[1]), int64(a.Shape[2])}); err != nil {
		return nil, err
	}
	stored := store.New(name, "Python", sampleType, a.Shape, a.Dims)
	if stored.Chunk = a.Chunk; len(a.Lengths) == 4 {
		stored.Lengths, stored.Outer = a.Lengths, int(a.Lengths[0])
	}
	stored.Fill = func(ctx context.Context, _ int, dst array.Array, origin [3]int) error {
		var spare mem.Buffer
		defer spare.Free()
		step := a.Chunk[0] * max(1, partBytes/(a.Chunk[0]*dst.Shape[1]*dst.Shape[2]*sampleType.Size()))
		wanted := stack.Range{Start: origin[0], Stop: origin[0] + dst.Shape[0]}
		for planes := range (stack.Range{Start: wanted.Start / a.Chunk[0] * a.Chunk[0], Stop: wanted.Stop}).Chunks(step) {
			origin[0] = max(planes.Start, wanted.Start)
			part := dst.Slice(0, origin[0]-wanted.Start, planes.Stop-wanted.Start, 1)
			if err := s.fill(name, a, origin, part, &spare); err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		return nil
	}
	return stored.Permute(a.Order), nil
}

// fill gets the samples of dst, which start at origin.
func (s *Session) fill(name string, a Array, origin [3]int, dst array.Array, spare *mem.Buffer) (err error) {
	data := store.Packed(dst)
	packed := data != nil
	if !packed {
		if data, err = spare.Bytes(dst.Len() * dst.Type.Size()); err != nil {
			return err
		}
	}
	if a.Address == 0 || a.Owner != os.Getppid() || !peek(data, a.runs(origin, dst)) {
		err = s.Exchange(Event{"read": name, "origin": origin, "shape": dst.Shape}, data)
	}
	if err == nil && !packed {
		array.Copy(dst, array.New(data, dst.Type, dst.Shape))
	}
	return err
}

// runs returns the address of each plane of a part if it has no gaps, and else that of each line.
func (a Array) runs(origin [3]int, part array.Array) (addresses []uintptr) {
	size, lines := part.Type.Size(), part.Shape[1]
	if a.Strides[1] == part.Shape[2]*size {
		lines = 1
	}
	for plane := range part.Shape[0] {
		for line := range lines {
			offset := (origin[0]+plane)*a.Strides[0] + (origin[1]+line)*a.Strides[1] + origin[2]*size
			addresses = append(addresses, a.Address+uintptr(offset))
		}
	}
	return addresses
}
