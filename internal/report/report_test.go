package report

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/report/preview"
	"github.com/tomogl/tomogl/recon"
)

func TestTicksAreRoundAndInPlace(t *testing.T) {
	for _, c := range []struct {
		low, high float64
		want      string
	}{{0, 639, "0 100 200 300 400 500 600"}, {-0.0021, 0.0093, "-0.002 0 0.002 0.004 0.006 0.008"}, {1023.1, 1024.2, "1023.2 1023.4 1023.6 1023.8 1024 1024.2"}} {
		var labels []string
		for _, tick := range across("", c.low, c.high+1e-9).Ticks {
			value, _ := strconv.ParseFloat(tick.Label, 64)
			at, _ := strconv.ParseFloat(tick.At, 64)
			if labels = append(labels, tick.Label); math.Abs(at-plotWidth*(value-c.low)/(c.high-c.low)) > 0.06 {
				t.Errorf("%+v is out of place between %g and %g", tick, c.low, c.high)
			}
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("ticks %s, want %s", got, c.want)
		}
	}
}

// A fixed step through these slices would meet only one of their columns' values.
func TestHistogramIsEven(t *testing.T) {
	const count, pixels = 2048, 64 * 64
	v, slice := NewVoxels(count, pixels), make([]float32, pixels)
	for position := range count {
		for i := range slice {
			if slice[i] = []float32{0, 1, 1, 2}[i%4]; position >= count/2 && i%4 == 3 {
				slice[i] = 3
			}
		}
		v.Add(position, slice)
	}
	counts, inside, beyond := v.count(across("", 1, 3))
	for bin, want := range map[int]float64{0: 4. / 6, bins / 2: 1. / 6, bins - 1: 1. / 6} {
		if got := float64(counts[bin]) / float64(inside); math.Abs(got-want) > 0.005 || beyond != 0 {
			t.Errorf("bin %d has %g of the voxels, want %g", bin, got, want)
		}
	}
}

func TestSinogramSortsViews(t *testing.T) {
	s := NewSinogram(0, []float64{2, 0, 3, 1}, 2, 0, 2)
	if err := s.Take(t.Context(), recon.Sinogram([]float32{5, 6, 1, 2, 7, 8, 3, 4}, 2), 0, 0); err != nil || !slices.Equal(s.values, []float32{1, 2, 3, 4, 5, 6, 7, 8}) {
		t.Errorf("%v, %v", s.values, err)
	}
}

func pageOf(value float32, side int) Page {
	slice, sections := slices.Repeat([]float32{value}, side*side), preview.New([3]int{1, side, side}, 1)
	p := Page{Decisions: struct{}{}, Voxels: NewVoxels(1, len(slice)), Sinogram: NewSinogram(0, []float64{0}, side, 0, float64(side))}
	sections.AddSlab(0, slice)
	p.Voxels.Add(0, slice)
	p.Slices, p.Axis = sections.Picture(sections.Middle(), 0, ""), Axis{Scores: slice[:side], Rows: []AxisRow{{}, {}}}
	return p
}

func TestFeaturelessVolumes(t *testing.T) {
	for _, value := range []float64{0, 1, -1e30, math.NaN(), math.Inf(1)} {
		for _, side := range []int{1, 8} {
			var text strings.Builder
			if err := pageOf(float32(value), side).Write(&text); err != nil || strings.Contains(text.String(), "NaN") || strings.Contains(text.String(), "Inf") {
				t.Errorf("a volume of %g, %d wide: %v, or a place that is no number", value, side, err)
			}
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	p := pageOf(1, 1024)
	for b.Loop() {
		if err := p.Write(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
