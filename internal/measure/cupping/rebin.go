package cupping

import (
	"maps"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// Rebinning makes the sinograms of some planes across the axis, where the detector's rows are not those: it is
// single-slice rebinning. Each sample is that of the ray which crosses the plane beside the axis.
type Rebinning struct {
	// Views and Rows are those that it takes.
	Views, Rows []int
	// Trajectory has those views.
	Trajectory *geometry.Trajectory

	heights   []float64
	runs      map[int][]run // by the row that they come from
	taken     int           // rows
	sinograms []float32
}

// run is some columns of a sinogram's line, which are taken from one row.
type run struct{ plane, view, first int32 }

const runColumns = 16

// NewRebinning returns that for the planes which some rows see in the middle view, or for the nearest that all views see.
func NewRebinning(t *geometry.Trajectory, rows []int, offsetAxis bool) *Rebinning {
	const mostViews = 720
	views := oneCircle(t, offsetAxis)
	r := &Rebinning{Views: subset.Pick(views, subset.Spread(mostViews, len(views))), runs: map[int][]run{}}
	t = t.Select(r.Views)
	r.Trajectory = t
	low, high := math.Inf(-1), math.Inf(1)
	for view := range r.Views {
		bottom, top := t.Window(view)
		low, high = max(low, r.level(view)+bottom), min(high, r.level(view)+top)
	}
	middle := len(r.Views) / 2
	seeing := t.View(middle)
	for plane, row := range rows {
		height := r.level(middle) + t.HeightSeen(middle, &seeing, [2]float64{t.Center, float64(row)})
		r.heights = append(r.heights, min(max(height, low), high))
		for view := range r.Views {
			for first := 0; first < t.Columns; first += runColumns {
				_, row := r.line(plane, view)(first + runColumns/2)
				from := min(max(int(math.Round(row)), 0), t.Rows-1)
				r.runs[from] = append(r.runs[from], run{int32(plane), int32(view), int32(first)})
			}
		}
	}
	r.Rows = slices.Sorted(maps.Keys(r.runs))
	return r
}

// oneCircle returns the views of a stack's middle circle, or the fewest about a helix's middle that make a slice.
func oneCircle(t *geometry.Trajectory, offsetAxis bool) []int {
	circles := t.Circles()
	views := subset.Count(circles[len(circles)/2].From, circles[len(circles)/2].To)
	if t.Orbit != geometry.Helix {
		return views
	}
	sorted := slices.Sorted(slices.Values(t.Angles))
	_, fan := t.Chord(0, t.Center+max(t.Center, float64(t.Columns-1)-t.Center))
	reach := math.Pi/2 + fan + (sorted[len(sorted)-1]-sorted[0])/float64(len(sorted))
	if offsetAxis {
		reach = math.Pi
	}
	return slices.DeleteFunc(views, func(view int) bool { return math.Abs(t.Angles[view]-sorted[len(sorted)/2]) > reach })
}

// level returns the source's height along the axis.
func (r *Rebinning) level(view int) float64 {
	point, _, _ := r.Trajectory.Bench(view)
	return point.Dot(r.Trajectory.Axis())
}

// line returns what takes a column of a plane's sinogram to the detector, in one view.
func (r *Rebinning) line(plane, view int) func(int) (column, row float64) {
	t := r.Trajectory
	point, u, _ := t.Bench(view)
	point, v := point.Plus(t.Axis().Times(r.heights[plane]-r.level(view))), t.View(view)
	return func(k int) (column, row float64) {
		return v.Project(point.Plus(u.Times(t.AtAxis((float64(k) - t.Center) * t.PixelWidth))))
	}
}

// Memory returns the bytes that it holds once it has taken a row.
func (r *Rebinning) Memory() int64 {
	const perSample = 6 // with the runs
	return perSample * int64(len(r.heights)*len(r.Views)*r.Trajectory.Columns)
}

// Take uses the next of its rows, in all its views.
func (r *Rebinning) Take(sinogram []float32) error {
	columns := r.Trajectory.Columns
	if r.sinograms == nil {
		r.sinograms = make([]float32, len(r.heights)*len(r.Views)*columns)
	}
	for _, run := range r.runs[r.Rows[r.taken]] {
		plane, view, first := int(run.plane), int(run.view), int(run.first)
		place, src, dst := r.line(plane, view), sinogram[view*columns:][:columns], r.sinograms[(plane*len(r.Views)+view)*columns:]
		for k := first; k < min(first+runColumns, columns); k++ {
			column, _ := place(k)
			column = min(max(column, 0), float64(columns-1))
			left := int(column)
			dst[k] = src[left] + float32(float32(column-float64(left))*(src[min(left+1, columns-1)]-src[left]))
		}
	}
	r.taken++
	return nil
}

// Each gives visit the planes' sinograms in turn, once all rows are taken.
func (r *Rebinning) Each(visit func(sinogram []float32) error) error {
	for sinogram := range slices.Chunk(r.sinograms, len(r.Views)*r.Trajectory.Columns) {
		if err := visit(sinogram); err != nil {
			return err
		}
	}
	return nil
}
