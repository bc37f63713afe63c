package array_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

func element(a array.Array, i, j, k int) []byte {
	return a.Data[(a.Offset+i*a.Strides[0]+j*a.Strides[1]+k*a.Strides[2])*a.Type.Size():][:a.Type.Size()]
}

// view draws a cropped, stepped, flipped and permuted view of a larger array.
func view(t *rapid.T, kind array.Type, shape [3]int) array.Array {
	order := [3]int(rapid.Permutation([]int{0, 1, 2}).Draw(t, "order"))
	var stored, steps, back [3]int
	for i, axis := range order {
		steps[axis] = rapid.SampledFrom([]int{1, 1, 1, 1, 2}).Draw(t, "step")
		stored[i], back[axis] = shape[axis]*steps[axis]+1, i
	}
	a := array.New(make([]byte, stored[0]*stored[1]*stored[2]*kind.Size()), kind, stored).Permute(back)
	for axis, step := range steps {
		if a = a.Slice(axis, 1, 1+shape[axis]*step, step); rapid.IntRange(0, 5).Draw(t, "flip") == 0 {
			a = a.Flip(axis)
		}
	}
	return a
}

func checkCopy(t interface{ Fatalf(string, ...any) }, dst, src array.Array) {
	for i := range src.Data {
		src.Data[i] = byte(i*7 + i>>8 + i>>16)
	}
	want := dst
	want.Data = slices.Clone(dst.Data)
	for i := range src.Len() {
		x, y, z := i/src.Shape[2]/src.Shape[1], i/src.Shape[2]%src.Shape[1], i%src.Shape[2]
		copy(element(want, x, y, z), element(src, x, y, z))
	}
	if array.Copy(dst, src); !bytes.Equal(dst.Data, want.Data) {
		t.Fatalf("the copy of %v %v from strides %v to %v is wrong", src.Type, src.Shape, src.Strides, dst.Strides)
	}
}

func TestCopyBetweenAnyViews(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]array.Type{array.Uint8, array.Uint16, array.Float32, array.Float64}).Draw(t, "type")
		side := rapid.SampledFrom([]int{0, 1, 2, 9, 17, 70})
		shape := [3]int{side.Draw(t, "0"), side.Draw(t, "1"), side.Draw(t, "2")}
		dst, src := view(t, kind, shape), view(t, kind, shape)
		if err := dst.Check(); err != nil {
			t.Fatal(err)
		}
		checkCopy(t, dst, src)
	})
}

func TestCopyOfLargeTransposes(t *testing.T) {
	for _, kind := range []array.Type{array.Uint16, array.Float32} {
		columns := 9000 / kind.Size()
		src := array.New(make([]byte, 1003*columns*kind.Size()), kind, [3]int{1, 1003, columns}).Permute([3]int{0, 2, 1})
		checkCopy(t, array.New(make([]byte, len(src.Data)), kind, src.Shape), src)
	}
}

func TestCheckFindsViewsOutsideTheData(t *testing.T) {
	for name, spoil := range map[string]func(*array.Array){
		"short": func(a *array.Array) { a.Data = a.Data[1:] }, "untyped": func(a *array.Array) { a.Type = 0 },
		"before": func(a *array.Array) { a.Strides[0] = -12 }, "negative": func(a *array.Array) { a.Shape[1] = -1 },
		"overflowing": func(a *array.Array) { a.Strides[1] = math.MinInt },
	} {
		a := array.Of(make([]uint16, 24), [3]int{2, 3, 4})
		if spoil(&a); a.Check() == nil {
			t.Errorf("a %s array passes", name)
		}
	}
}

func TestHalfPrecision(t *testing.T) {
	halves := array.Of([]uint16{0x3c00, 0xc100, 0x7bff, 0x0001, 0x83ff, 0xfc00, 0x7e00}, [3]int{1, 1, 7})
	halves.Type = array.Float16
	got := halves.Float32s()
	if want := []float32{1, -2.5, 65504, 0x1p-24, -1023 * 0x1p-24, float32(math.Inf(-1))}; !slices.Equal(got[:6], want) || !math.IsNaN(float64(got[6])) {
		t.Errorf("got %v", got)
	}
}

// This views a sinogram that is stored as scikit-image has it, one column after the other.
func ExampleArray_Permute() {
	stored := array.Of([]uint16{1, 2, 3, 4, 5, 6}, [3]int{3, 1, 2}) // column, row, view
	scan := stored.Permute([3]int{2, 1, 0})
	fmt.Println(scan.Shape, scan.Float32s())
	// Output: [2 1 3] [1 3 5 2 4 6]
}

// BenchmarkTranspose moves 1 GiB of float32, far more than any cache holds.
func BenchmarkTranspose(b *testing.B) {
	const side = 16384
	var from, to mem.Buffer
	defer from.Free()
	defer to.Free()
	src, err1 := mem.Get[float32](&from, side*side)
	dst, err2 := mem.Get[float32](&to, side*side)
	if err1 != nil || err2 != nil {
		b.Fatal(err1, err2)
	}
	for i := range src {
		src[i], dst[i] = float32(i), 0
	}
	tiled := func(shape, order [3]int) func() {
		turned := array.Of(src, shape).Permute(order)
		return func() { array.Copy(array.Of(dst, turned.Shape), turned) }
	}
	for _, way := range []struct {
		name    string
		samples int64
		move    func()
	}{
		{"copy", side * side, func() { copy(dst, src) }},
		{"tiled", side * side, tiled([3]int{1, side, side}, [3]int{0, 2, 1})},
		{"tiled-frames", side * side, tiled([3]int{64, 2048, 2048}, [3]int{0, 2, 1})},
		{"tiled-odd", 15001 * 17003, tiled([3]int{1, 15001, 17003}, [3]int{0, 2, 1})},
		{"naive", side * side, func() {
			for i, x := range src {
				dst[i%side*side+i/side] = x
			}
		}},
	} {
		b.Run(way.name, func(b *testing.B) {
			b.SetBytes(4 * way.samples)
			for b.Loop() {
				way.move()
			}
		})
	}
}
