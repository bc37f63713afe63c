// Package trial holds what the tests of the backends share: random scans of
// awkward shapes, and a few fixed ones whose digests are pinned.
package trial

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/recon"
)

// Case is a whole scan and its settings.
type Case struct {
	recon.Settings
	Scan recon.Scan
}

func (c Case) String() string {
	s := c.Settings
	var bench geometry.Setup
	if s.Trajectory != nil {
		bench = s.Trajectory.Setup
	}
	s.Angles, bench.Angles = nil, nil
	return fmt.Sprintf("%v samples %v with strides %v, %d flats, %+v, %+v", c.Scan.Samples.Type, c.Scan.Samples.Shape, c.Scan.Samples.Strides, len(c.Scan.Flats), s, bench)
}

// Result is what a backend made of a case.
type Result struct {
	Slices          []float32
	Repaired, Blank int64
}

// Plan returns the case's plan.
func (c Case) Plan(t testing.TB) *recon.Plan {
	t.Helper()
	plan, err := recon.NewPlan(c.Settings)
	if err != nil {
		t.Fatalf("%v: %v", c, err)
	}
	return plan
}

// Run reconstructs the whole case in one slab.
func (c Case) Run(t testing.TB, backend recon.Backend) Result {
	t.Helper()
	return c.RunSlabs(t, backend, math.MaxInt32)
}

// RunSlabs reconstructs the case in slabs of that height, each from only the rows that it needs.
func (c Case) RunSlabs(t testing.TB, backend recon.Backend, height int) Result {
	t.Helper()
	plan, rows := c.Plan(t), c.Scan.Samples.Shape[1]
	if !plan.OwnRows() {
		rows = plan.Grid().Height
	}
	result := Result{Slices: make([]float32, rows*plan.Pixels())}
	for i := range result.Slices {
		result.Slices[i] = float32(math.NaN()) // a backend must write every sample
	}
	for first := 0; first < rows; first += height {
		count := min(height, rows-first)
		from, to := plan.Rows(first, count)
		slab := c.Scan.Rows(from, to)
		slab.FirstSlice = first
		if plan.Fetches() && count%2 == 0 {
			slab = fetched(slab)
		}
		stats, err := backend.Reconstruct(t.Context(), result.Slices[first*plan.Pixels():][:count*plan.Pixels()], plan, slab)
		if err != nil {
			t.Fatalf("%+v on %v: %v", backend.Describe(), c, err)
		}
		result.Repaired += stats.Repaired
		result.Blank += stats.Blank
	}
	return result
}

// Equal fails the test unless two results have the same bits and counts.
func Equal(t testing.TB, what string, got, want Result) {
	t.Helper()
	if len(got.Slices) != len(want.Slices) || got.Repaired != want.Repaired || got.Blank != want.Blank {
		t.Fatalf("%s: %d samples, %d repaired, %d blank; want %d, %d, %d", what,
			len(got.Slices), got.Repaired, got.Blank, len(want.Slices), want.Repaired, want.Blank)
	}
	for i, x := range got.Slices {
		if math.Float32bits(x) != math.Float32bits(want.Slices[i]) || x != x {
			t.Fatalf("%s: sample %d of %d is %g, want %g", what, i, len(got.Slices), x, want.Slices[i])
		}
	}
}

// RelativeError returns the L2 norm of the difference over that of want.
func RelativeError(got, want []float32) float64 {
	var difference, norm float64
	for i, x := range want {
		difference += (float64(got[i]) - float64(x)) * (float64(got[i]) - float64(x))
		norm += float64(x) * float64(x)
	}
	return math.Sqrt(difference / norm)
}

// Crop returns the part of each slice that lies in a region of the whole.
func (r Result) Crop(whole, region image.Rectangle) Result {
	all := array.Of(r.Slices, [3]int{len(r.Slices) / (whole.Dx() * whole.Dy()), whole.Dy(), whole.Dx()})
	region = region.Sub(whole.Min)
	r.Slices = all.Slice(1, region.Min.Y, region.Max.Y, 1).Slice(2, region.Min.X, region.Max.X, 1).Float32s()
	return r
}

// Reordered returns the case with its samples in a random memory order, flips included.
func (c Case) Reordered(random *rand.Rand) Case {
	samples := c.Scan.Samples
	order, back := [3]int(random.Perm(3)), [3]int{}
	for i, axis := range order {
		back[axis] = i
	}
	moved := array.New(make([]byte, samples.Len()*samples.Type.Size()), samples.Type, samples.Permute(order).Shape).Permute(back)
	if random.IntN(3) == 0 {
		moved = moved.Flip(random.IntN(3))
	}
	array.Copy(moved, samples)
	c.Scan.Samples = moved
	return c
}

// Region returns a random part of r.
func Region(random *rand.Rand, r image.Rectangle) image.Rectangle {
	corner := r.Min.Add(image.Pt(random.IntN(r.Dx()), random.IntN(r.Dy())))
	return image.Rectangle{Min: corner, Max: corner.Add(image.Pt(1+random.IntN(r.Max.X-corner.X), 1+random.IntN(r.Max.Y-corner.Y)))}
}
