package preview

import (
	"math"
	"slices"
	"testing"
)

func TestSectionsCrossInTheMiddle(t *testing.T) {
	s := New([3]int{3, 2, 4}, 1)
	var volume []float32
	for i := range 24 {
		volume = append(volume, float32(i/8*100+i/4%2*10+i%4))
	}
	s.AddSlab(2, volume[16:])
	s.AddSlab(0, volume[:16])
	if !slices.Equal(s.across.values, volume[8:16]) ||
		!slices.Equal(s.rows.values, []float32{10, 11, 12, 13, 110, 111, 112, 113, 210, 211, 212, 213}) ||
		!slices.Equal(s.columns.values, []float32{2, 12, 102, 112, 202, 212}) {
		t.Errorf("got %+v", s)
	}
}

func TestScaleBarsHaveRoundLengths(t *testing.T) {
	for _, c := range []struct {
		voxel, pixels float64
		label         string
	}{{0, 500, "500 px"}, {0.65e-4, 200 / 0.65, "200 um"}, {0.02, 500, "100 mm"}} {
		if pixels, label := scaleBar(512, c.voxel); math.Abs(pixels-c.pixels) > 1e-6 || label != c.label {
			t.Errorf("voxels of %g cm: got %g pixels, %s", c.voxel, pixels, label)
		}
	}
}

func TestOneDifferingPixelOfALargeSliceShows(t *testing.T) {
	const side = 1500
	zero, one := make([]float32, side*side), make([]float32, side*side)
	one[1001*side+701] = -1e-30
	picture := Difference([3][]float32{zero, zero, one}, [2]string{"A", "B"}, 0, side)
	x, y := margin+2*(side/2+margin)+350, margin/2+newPen(3*side/2).line+500
	if picture.GrayAt(x, y).Y != 255 || picture.GrayAt(x+1, y).Y != 0 {
		t.Error("the pixel is not white on black")
	}
}
