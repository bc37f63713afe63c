package compare

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

func differenceOf(t *testing.T, a, b run) Difference {
	t.Helper()
	var sum tally
	if err := sum.add(t.Context(), 2, a, b, 0); err != nil {
		t.Fatal(err)
	}
	d := sum.result(100, 100)
	if _, err := json.Marshal(d); err != nil {
		t.Error(err)
	}
	return d
}

func TestEverySingleBitIsCaught(t *testing.T) {
	for _, value := range []float32{0, 1, -3e38, float32(math.NaN()), float32(math.Inf(1))} {
		a := slices.Repeat([]float32{value}, 30000)
		if d := differenceOf(t, floats(a), floats(a)); d.Differing != 0 || d.At != nil || d.Samples != 30000 {
			t.Errorf("%g differs from itself: %+v", value, d)
		}
		for bit := range 32 {
			b := slices.Clone(a)
			mem.Cast[uint32](b)[21234] ^= 1 << bit
			if d := differenceOf(t, floats(a), floats(b)); d.Differing != 1 || *d.At != [3]int{2, 12, 34} {
				t.Errorf("bit %d of %g: got %+v", bit, value, d)
			}
		}
	}
	wide := func(x uint64) run { return run{mem.Cast[byte]([]uint64{x}), array.Uint64} }
	if d := differenceOf(t, wide(1<<63), wide(1<<63+1)); d.Differing != 1 {
		t.Errorf("the lowest of 64 bits: got %+v", d)
	}
}

func TestMeasures(t *testing.T) {
	d := differenceOf(t, floats([]float32{3, 4, 0, 2}), floats([]float32{3, 4, 0, 0}))
	if d.Largest != 2 || d.RMSE != 1 || math.Abs(float64(d.RelativeL2)-0.4) > 1e-15 || d.ULPs != 0x40000000 {
		t.Errorf("got %+v", d)
	}
	tiny := float32(math.SmallestNonzeroFloat32)
	if d := differenceOf(t, floats([]float32{-tiny}), floats([]float32{tiny})); d.ULPs != 2 {
		t.Errorf("across zero: got %+v", d)
	}
	if d := differenceOf(t, floats([]float32{1}),
		floats([]float32{float32(math.NaN())})); !math.IsInf(float64(d.Largest), 1) || d.NotFinite != 1 {
		t.Errorf("NaN against a number: got %+v", d)
	}
	if d := differenceOf(t, run{[]byte{7, 9}, array.Uint8}, floats([]float32{7, 9.5})); d.Differing != 1 ||
		d.Largest != 0.5 {
		t.Errorf("two types: got %+v", d)
	}
}
