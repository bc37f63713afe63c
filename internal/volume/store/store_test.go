package store_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// counter counts the calls to a file, and their bytes.
type counter struct {
	*bytes.Reader
	calls, bytes atomic.Int64
}

func (c *counter) ReadAt(p []byte, offset int64) (int, error) {
	c.calls.Add(1)
	c.bytes.Add(int64(len(p)))
	return c.Reader.ReadAt(p, offset)
}

// numbered returns an array in which each element holds its place in the file.
func numbered(shape [3]int) (*store.Array, *counter) {
	values := make([]uint32, shape[0]*shape[1]*shape[2])
	for i := range values {
		values[i] = uint32(i)
	}
	c := &counter{Reader: bytes.NewReader(mem.Cast[byte](values))}
	a, _ := store.Plain{File: store.InMemory("numbers", c), Type: array.Uint32, Shape: shape}.Array("test", 3)
	return a, c
}

func TestAnyChainOfViewsReadsTheRightElements(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		shape := rapid.SampledFrom([][3]int{{1, 1, 1}, {5, 4, 3}, {3, 70, 2100}, {300, 2, 300}, {2, 1, 140_000}}).Draw(r, "shape")
		a, _ := numbered(shape)
		want := func(at [3]int) int { return (at[0]*shape[1]+at[1])*shape[2] + at[2] }
		for range rapid.IntRange(0, 4).Draw(r, "views") {
			a, want = drawView(r, a, want)
		}
		var box stack.Box
		for axis, n := range a.Shape {
			if box[axis].Stop = n; rapid.Bool().Draw(r, "part") {
				box[axis].Start = rapid.IntRange(0, n-1).Draw(r, "start")
				box[axis].Stop = rapid.IntRange(box[axis].Start+1, n).Draw(r, "stop")
			}
		}
		got, err := formattest.Packed(t, a, box)
		if err != nil {
			r.Fatal(err)
		}
		size := box.Shape()
		for i, value := range mem.Cast[uint32](got) {
			if at := [3]int{box[0].Start + i/size[2]/size[1], box[1].Start + i/size[2]%size[1], box[2].Start + i%size[2]}; int(value) != want(at) {
				r.Fatalf("element %v is %d, want %d", at, value, want(at))
			}
		}
	})
}

// drawView applies a view to a, and to the function that says what a holds.
func drawView(r *rapid.T, a *store.Array, want func([3]int) int) (*store.Array, func([3]int) int) {
	switch rapid.IntRange(0, 3).Draw(r, "kind") {
	case 0:
		order := [3]int(rapid.Permutation([]int{0, 1, 2}).Draw(r, "order"))
		return a.Permute(order), func(at [3]int) int {
			var inner [3]int
			inner[order[0]], inner[order[1]], inner[order[2]] = at[0], at[1], at[2]
			return want(inner)
		}
	case 1:
		axis := rapid.IntRange(0, 2).Draw(r, "axis")
		return a.Flip(axis), func(at [3]int) int {
			at[axis] = a.Shape[axis] - 1 - at[axis]
			return want(at)
		}
	case 2:
		indices := rapid.SliceOfN(rapid.IntRange(0, a.Shape[0]-1), 1, 5).Draw(r, "indices")
		return a.Select(indices), func(at [3]int) int { return want([3]int{indices[at[0]], at[1], at[2]}) }
	}
	joined, _ := store.Join("twice", []*store.Array{a, a})
	return joined, func(at [3]int) int { return want([3]int{at[0] % a.Shape[0], at[1], at[2]}) }
}

func TestASlabCostsOnlyItsRows(t *testing.T) {
	slab := stack.Box{{Stop: 20}, {Start: 8, Stop: 24}, {Stop: 512}}
	frames, c := numbered([3]int{20, 64, 512})
	if _, err := formattest.Packed(t, frames, slab); err != nil || c.calls.Load() != 20 || c.bytes.Load() != int64(4*slab.Len()) {
		t.Errorf("frames: %d calls for %d bytes, %v", c.calls.Load(), c.bytes.Load(), err)
	}
	sinograms, c := numbered([3]int{64, 20, 512})
	view, err := sinograms.Permute([3]int{1, 0, 2}).Read(t.Context(), 0, make([]byte, 4*slab.Len()), slab)
	if err != nil || c.calls.Load() > 2 || c.bytes.Load() != int64(4*slab.Len()) || view.Order() != [3]int{1, 0, 2} {
		t.Errorf("sinograms: %d calls for %d bytes in the order %v, %v", c.calls.Load(), c.bytes.Load(), view.Order(), err)
	}
}

func TestFileThatChangesIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	if err := os.WriteFile(path, []byte("1234"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := store.Stat(path)
	if err != nil || os.Truncate(path, 9) != nil {
		t.Fatal(err)
	}
	if err := file.Read(make([]byte, 2), 0); err == nil || !strings.Contains(err.Error(), "changed") {
		t.Errorf("got the error %v", err)
	}
}

func TestFitDropsOnlySurplusAxes(t *testing.T) {
	for _, c := range []struct {
		lengths []int64
		shape   [3]int
		dims    int
	}{
		{[]int64{4, 5}, [3]int{1, 4, 5}, 2},
		{[]int64{4, 1, 5}, [3]int{4, 1, 5}, 3},
		{[]int64{1, 4, 1, 5}, [3]int{4, 1, 5}, 3},
		{[]int64{3, 4, 5, 1}, [3]int{3, 4, 5}, 3},
		{[]int64{1, 3, 1, 4, 5}, [3]int{3, 4, 5}, 3},
	} {
		if shape, _, dims, err := store.Fit(c.lengths); err != nil || shape != c.shape || dims != c.dims {
			t.Errorf("%v: got %v with %d axes, %v", c.lengths, shape, dims, err)
		}
	}
}
