package hdf5

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// virtual reads a virtual dataset from its sources. The library would read a
// missing source as fill values, on one thread, and lacks our decoders.
type virtual struct {
	*dataset
	depth    int
	sources  map[[2]string]*dataset // by file and path
	mappings []mapping
	// irregular is set if some mapping is more than frames to frames, so that the library must read.
	irregular bool
	points    int64 // the samples that have a source

	covered   []int  // how many samples of each frame have a source
	usual     int    // and of a complete frame
	fillValue []byte // what the gaps in a complete frame hold
}

// mapping says that the samples at from, in a source, appear at to.
type mapping struct {
	source   *store.Array
	to, from [3]span
}

func (d *dataset) useVirtual(creation hid, depth int) error {
	if depth > maxLinks {
		return fmt.Errorf("%s is a virtual dataset that is its own source", d.Name)
	}
	v := &virtual{dataset: d, depth: depth, sources: map[[2]string]*dataset{}}
	var count uintptr
	h5pGetVirtualCount(creation, &count)
	for i := range count {
		if err := v.add(creation, i); err != nil {
			return err
		}
	}
	if v.irregular {
		return v.checkForLibrary()
	}
	d.Fill = v.fill
	return v.findGaps()
}

// add reads one of the dataset's mappings.
func (v *virtual) add(creation hid, i uintptr) error {
	file := text(func(buf *byte, size uintptr) int { return h5pGetVirtualFilename(creation, i, buf, size) })
	object := text(func(buf *byte, size uintptr) int { return h5pGetVirtualDsetname(creation, i, buf, size) })
	toSpace, fromSpace := h5pGetVirtualVspace(creation, i), h5pGetVirtualSrcspace(creation, i)
	defer release(toSpace, fromSpace)
	to, regular := v.selected(toSpace)
	if !regular || to.open < 0 {
		v.points += h5sGetSelectCount(toSpace)
	} else {
		v.points += int64(to.spans[0].len() * to.spans[1].len() * to.spans[2].len())
	}
	// In names, %b numbers the blocks of an endless selection, each with a source of its own.
	expand := func(name string, block int) string {
		return strings.NewReplacer("%%", "%", "%b", strconv.Itoa(block)).Replace(name)
	}
	numbered, blocks, whole := to.open >= 0 && expand(file+object, 0) != expand(file+object, 1), 1, to
	if numbered {
		blocks = to.spans[to.open].count
	}
	for block := range blocks {
		source, err := v.source(expand(file, block), expand(object, block))
		if err != nil {
			return err
		}
		if numbered {
			s := whole.spans[to.open]
			to.spans[to.open] = run(s.start+block*s.stride, s.block)
		}
		if err := v.connect(source, fromSpace, to, regular); err != nil {
			return err
		}
	}
	return nil
}

func (v *virtual) connect(source *dataset, fromSpace hid, to selection, regular bool) error {
	from, fromRegular := source.selected(fromSpace)
	have, want := from.shape(), to.shape()
	if regular && fromRegular && (from.beyond || have[0]*have[1]*have[2] < want[0]*want[1]*want[2]) {
		return fmt.Errorf("%s needs more than its source %s has, which is %s: if the scan is still being written, wait until it is complete",
			v.Name, source.Name, store.ShapeText(source.Shape, source.Dims))
	}
	if have[0] > want[0] && from.open == 0 {
		have[0] = want[0]
	}
	samples := converted(source.Array, v.element)
	if have != want && have == [3]int{want[1], want[0], want[2]} && min(have[0], have[1]) == 1 { // a sinogram, as a row of every frame
		samples, have, from.spans[0], from.spans[1] = samples.Permute([3]int{1, 0, 2}), want, from.spans[1], from.spans[0]
	}
	if !regular || !fromRegular || have != want || to.beyond || !to.rectangle() || !from.rectangle() || samples.Type != v.element {
		v.irregular = true
		return nil
	}
	v.mappings = append(v.mappings, mapping{samples, to.spans, from.spans})
	return nil
}

// converted returns a as float32 or float64, if that is asked for, and else as it is.
func converted(a *store.Array, t array.Type) *store.Array {
	switch {
	case a.Type == t:
	case t == array.Float32:
		return a.Convert(t, func(dst, src array.Array) { copy(mem.Cast[float32](dst.Data), src.Float32s()) })
	case t == array.Float64:
		return a.Convert(t, func(dst, src array.Array) { store.Widen(mem.Cast[float64](dst.Data), src) })
	}
	return a
}

// source opens a source once, however many mappings name it.
func (v *virtual) source(file, object string) (*dataset, error) {
	key := [2]string{file, object}
	if source, ok := v.sources[key]; ok {
		return source, nil
	}
	found, ok := v.file.Path, true
	if file != "." {
		found, ok = locate(file, v.file.Path)
	}
	if !ok {
		return nil, fmt.Errorf("%s is a virtual dataset, and its source file %s is missing: copy it along with %s", v.Name, file, v.file.Path)
	}
	var source *dataset
	f, err := openFile(found)
	if err == nil {
		defer release(f.id)
		source, err = f.dataset(path.Join("/", object), v.depth+1)
	}
	if err != nil && v.depth == 0 {
		return nil, fmt.Errorf("%s is a virtual dataset, and its source %w", v.Name, err)
	} else if err != nil {
		return nil, err
	}
	v.sources[key], v.incomplete = source, v.incomplete || source.incomplete
	v.Files, v.Warnings = append(v.Files, source.Files...), append(v.Warnings, source.Warnings...)
	for axis, n := range source.Chunk {
		v.Chunk[axis] = max(v.Chunk[axis], n)
	}
	return source, nil
}

// checkForLibrary refuses what the library would pad with fill values.
func (v *virtual) checkForLibrary() error {
	if total := int64(v.Shape[0] * v.Shape[1] * v.Shape[2]); v.points < total {
		return fmt.Errorf("%s is a virtual dataset, and only %d of its %d samples have a source", v.Name, v.points, total)
	}
	if v.incomplete {
		return fmt.Errorf("%s is a virtual dataset, and its source %s", v.Name, v.Warnings[0].Text)
	}
	for _, source := range v.sources {
		if err := source.pipeline.checkLibrary(v.Name); err != nil {
			return err
		}
	}
	return nil
}

// findGaps finds the samples without a source. A small share that every frame
// lacks is the gaps between a detector's modules.
func (v *virtual) findGaps() error {
	v.covered = make([]int, v.Shape[0])
	for _, m := range v.mappings {
		for i := range m.to[0].len() {
			v.covered[m.to[0].index(i)] += m.to[1].len() * m.to[2].len()
		}
	}
	frame := v.Shape[1] * v.Shape[2]
	if v.usual = min(slices.Max(v.covered), frame); v.usual < frame {
		if v.Dims < 3 || frame-v.usual > frame/8 {
			return fmt.Errorf("%s is a virtual dataset, and only %d of a frame's %d samples have a source", v.Name, v.usual, frame)
		}
		v.Warnf(notice.UnmappedPixels,
			"%s is a virtual dataset, and %d samples of each frame have no source: they count as dead pixels",
			v.Name, frame-v.usual)
		v.fillValue = deadValue(v.element)
	}
	if first := slices.IndexFunc(v.covered, func(n int) bool { return n < v.usual }); first >= 0 {
		v.incomplete = true
		v.Warnf(notice.Incomplete, "%v", v.unmapped(first))
	}
	return nil
}

// deadValue returns a sample that is repaired like a dead pixel: NaN, or no counts.
func deadValue(t array.Type) []byte {
	value := make([]byte, t.Size())
	if t >= array.Float16 {
		for i := range value {
			value[i] = 0xff
		}
	}
	return value
}

func (v *virtual) unmapped(frame int) error {
	return fmt.Errorf("%s is a virtual dataset, and frame %d lacks a source: the scan is still being written, or was stopped early", v.Name, frame)
}

func (v *virtual) fill(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
	for frame := origin[0]; frame < origin[0]+dst.Shape[0]; frame++ {
		if v.covered[frame] < v.usual {
			return v.unmapped(frame)
		}
	}
	if v.fillValue != nil {
		store.Set(dst, v.fillValue)
	}
	var reads []read
	for _, m := range v.mappings {
		reads = m.appendReads(reads, dst, origin)
	}
	if slices.Max(v.covered) > v.Shape[1]*v.Shape[2] { // where mappings overlap, the last one counts
		threads = 1
	}
	err := store.For(ctx, threads, len(reads), func(threads, i int) error { return reads[i](ctx, threads) })
	if err != nil {
		return fmt.Errorf("%s is a virtual dataset, and its source %w", v.Name, err)
	}
	return nil
}

// read fills a part of a virtual dataset from one source.
type read func(ctx context.Context, threads int) error

// appendReads appends a read for each run of frames that the mapping gives to dst.
func (m mapping) appendReads(reads []read, dst array.Array, origin [3]int) []read {
	var first, stop, to, from, shape [3]int
	for axis, s := range m.to {
		if first[axis], stop[axis] = s.below(origin[axis]), s.below(origin[axis]+dst.Shape[axis]); first[axis] == stop[axis] {
			return reads
		}
		shape[axis] = stop[axis] - first[axis]
	}
	for ; first[0] < stop[0]; first[0] += shape[0] {
		for axis, i := range first {
			to[axis], from[axis] = m.to[axis].index(i)-origin[axis], m.from[axis].index(i)
		}
		for shape[0] = 1; first[0]+shape[0] < stop[0]; shape[0]++ {
			if i := first[0] + shape[0]; m.to[0].index(i) != origin[0]+to[0]+shape[0] || m.from[0].index(i) != from[0]+shape[0] {
				break
			}
		}
		part, at := store.Crop(dst, to, shape), from
		reads = append(reads, func(ctx context.Context, threads int) error { return m.source.Fill(ctx, threads, part, at) })
	}
	return reads
}
