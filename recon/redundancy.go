package recon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// mostWeights bounds the table that has a weight for every ray.
const mostWeights = 1 << 28

// weighting makes every line through the object count once, however often it was measured.
type weighting struct {
	views []float64 // the angle that each view covers
	// columns multiplies a line before it is filtered. It is nil, or has one row
	// for all views, or one for each.
	columns  []float32
	wedges   int
	warnings []string
}

// fans are the rays of a scan, as seen along the rotation axis.
type fans struct {
	Settings
	// aside tells where a column of a view would be on a square detector, counted from the axis.
	aside func(view int) func(column float64) float64
	// differing is the number of views whose columns differ so: one, or all.
	differing int
}

// squareFans returns those of a detector that is square to the beam.
func squareFans(s Settings) fans {
	return fans{s, func(int) func(float64) float64 { return func(column float64) float64 { return column - s.Center } }, 1}
}

// posedFans returns those of any trajectory, whose detector the settings have.
func posedFans(s Settings, t *geometry.Trajectory) fans {
	return fans{s, func(view int) func(float64) float64 {
		aside := t.Aside(view)
		return func(column float64) float64 { return aside(column) / s.pixelAtAxis() }
	}, len(t.Angles)}
}

// ends returns how far every view reaches to either side of the axis.
func (f fans) ends() (left, right float64) {
	left, right = math.Inf(1), math.Inf(1)
	for view := range f.differing {
		aside := f.aside(view)
		first, last := aside(-0.5), aside(float64(f.Columns)-0.5)
		left, right = min(left, -min(first, last)), min(right, max(first, last))
	}
	return left, right
}

// near returns the lesser of the ends.
func (f fans) near() float64 {
	left, right := f.ends()
	return min(left, right)
}

// table returns a weight for each column of that many views.
func (f fans) table(views int, weight func(view int, aside float64) float64) ([]float32, error) {
	if views*f.Columns > mostWeights {
		return nil, fmt.Errorf("a scan of %d views and %d columns is too large to weight each ray: their product may be %d", views, f.Columns, mostWeights)
	}
	weights := make([]float32, views*f.Columns)
	return weights, parallel.For(context.Background(), 0, views, func(_, view int) error {
		aside := f.aside(view)
		for k := range f.Columns {
			weights[view*f.Columns+k] = float32(weight(view, aside(float64(k))))
		}
		return nil
	})
}

// weighLaminography weights a full turn, in which each frequency that is measured at all is measured twice.
func weighLaminography(s fans) (weighting, error) {
	c := cover(s.Angles, 2*math.Pi)
	for view := range c.weights {
		c.weights[view] /= 2
	}
	switch w := (weighting{views: c.weights, wedges: len(c.wedges)}); {
	case s.Method.Iterative():
		return w, nil
	case s.OffsetAxis:
		return w, fmt.Errorf("opposite views of a laminography scan see different rays, so %s has no weighting for an offset axis: %s", s.Method, useIterative)
	case c.missing > math.Pi/4 || c.directions < 3:
		return w, fmt.Errorf("laminography by %s needs a full turn, but the views cover %.4g degrees: check the angles, or %s", s.Method, 360-c.missing/degree, useIterative)
	case len(c.wedges) > 0:
		w.warnings = []string{fmt.Sprintf("the views cover %.4g degrees and 360 are needed, so a wedge of angles is missing: slices will be smeared", 360-c.missing/degree)}
		fallthrough
	default:
		return w, nil
	}
}

const useIterative = "use the method " + string(SIRT) + ", " + string(CGLS) + " or " + string(TV)

// weighCircle weights a scan whose source stays in one plane.
func weighCircle(s fans) (_ weighting, err error) {
	// Opposite views of a parallel beam see the same lines.
	period := 2 * math.Pi
	if s.Geometry == Parallel && !s.OffsetAxis {
		period = math.Pi
	}
	c := cover(s.Angles, period)
	w := weighting{views: c.weights, wedges: len(c.wedges)}
	if c.directions == 1 && len(s.Angles) > 2 {
		w.warnings = append(w.warnings, fmt.Sprintf("all %d views look along the same direction: check the angles and their unit", len(s.Angles)))
	}
	switch {
	case s.OffsetAxis:
		if c.missing > math.Pi/4 || c.directions < 3 {
			return w, fmt.Errorf("an offset axis needs a full turn, but the views cover %.4g degrees: check the angles",
				(period-c.missing)/degree)
		}
		w.columns, err = overlapWeights(s)
	case s.Geometry == Parallel:
	case len(c.wedges) == 0:
		for view := range w.views {
			w.views[view] /= 2
		}
	case len(c.wedges) == 1:
		w.columns, err = rayWeights(s, parker(c.wedges[0]))
	default:
		w.columns, err = rayWeights(s, aroundWedges(c.wedges))
	}
	if lack := c.lack(s, period); lack != "" {
		harm := "slices will be smeared and their values too low"
		if s.Method.Iterative() {
			harm = "edges that no ray grazes may be smeared or misplaced"
		}
		w.warnings = append(w.warnings, lack+", so a wedge of angles is missing: "+harm)
	}
	return w, err
}

// lack says why some lines were never measured. It is empty if all were.
func (c coverage) lack(s fans, period float64) string {
	const short = "the views cover %.4g degrees and %.4g are needed"
	covered := (period - c.missing) / degree
	if len(c.wedges) == 0 {
		return ""
	}
	if s.Geometry == Parallel || s.OffsetAxis {
		return fmt.Sprintf(short, covered, period/degree)
	}
	// The field of view ends with the detector's nearer side: rays beyond it have no opposite in any scan.
	near := s.near()
	fan := float64(2 * exact.Atan(max(0, near-0.5)/s.distance()))
	switch {
	case facing(c.wedges, fan) <= degree: // the outermost columns may lack a fraction of a step
		return ""
	case len(c.wedges) == 1:
		return fmt.Sprintf(short, covered, (math.Pi+fan)/degree)
	}
	return fmt.Sprintf("the views cover %.4g degrees, and some rays of their %d gaps are not seen from the other side",
		covered, len(c.wedges))
}

// facing returns the most by which the rays opposite to one wedge reach into
// another, or into itself, for a fan of that full angle.
func facing(wedges []wedge, fan float64) float64 {
	most := math.Inf(-1)
	for _, a := range wedges {
		for _, b := range wedges {
			halves := float64((a.width + b.width) / 2)
			apart := fold(a.end-b.end-float64((a.width-b.width)/2), 2*math.Pi)
			most = max(most, halves+fan-math.Abs(apart-math.Pi))
		}
	}
	return most
}

// ofView returns the weights of a view's columns, or nil.
func (w weighting) ofView(view, columns int) []float32 {
	return contract.ViewRow(w.columns, view, columns)
}

// rise goes smoothly from 0 at x = 0 to 1 at x = 1, and rise(x) + rise(1-x) is 1.
func rise(x float64) float64 {
	if x >= 1 {
		return 1
	}
	sin, _ := exact.SincosTurns(max(x, 0) / 4)
	return sin * sin
}

// overlapWeights fades each view out towards the near end of the detector, as
// the opposite view fades in (Wang, Medical Physics 29, 2002).
func overlapWeights(s fans) ([]float32, error) {
	left, right := s.ends()
	reach := min(left, right) - 0.5 // the end column gets no weight, so edge padding continues it with zeros
	if reach <= 0 {
		return nil, errors.New("in some views the rotation axis is off the detector: an offset axis needs an overlap in all")
	}
	if left > right {
		reach = -reach
	}
	return s.table(s.differing, func(_ int, aside float64) float64 { return rise((1 + aside/reach) / 2) })
}

// rayShare gives a ray its share of its line, from its view's angle and twice its fan angle. The
// ray at the fan angle g of the view at b is measured again at -g in the view at b + pi - 2g.
type rayShare func(angle, twice float64) float64

// rayWeights returns the share of every ray of a scan.
func rayWeights(s fans, share rayShare) ([]float32, error) {
	return s.table(len(s.Angles), func(view int, aside float64) float64 {
		return share(s.Angles[view], float64(2*exact.Atan(aside/s.distance())))
	})
}

// parker shares the rays that a short scan measures twice between its start and
// its end (Parker, Medical Physics 9, 1982).
func parker(missing wedge) rayShare {
	span := 2*math.Pi - missing.width
	return func(angle, twice float64) float64 {
		b := fold(angle-missing.end, 2*math.Pi)
		if opening := span - math.Pi + twice; b < opening {
			return rise(b / opening)
		}
		if closing := span - math.Pi - twice; span-b < closing {
			return rise((span - b) / closing)
		}
		return 1
	}
}

// aroundWedges shares each line between its two rays, by a window that fades out
// towards every wedge (Noo et al., Physics in Medicine and Biology 47, 2002).
func aroundWedges(wedges []wedge) rayShare {
	const fade = 20 * degree
	ends := make([]wedge, len(wedges))
	for i, w := range wedges {
		ends[i] = wedge{w.width, fold(w.end, 2*math.Pi)}
	}
	slices.SortFunc(ends, func(a, b wedge) int { return cmp.Compare(a.end, b.end) })
	window := func(angle float64) float64 {
		angle = fold(angle, 2*math.Pi)
		i := sort.Search(len(ends), func(i int) bool { return ends[i].end > angle })
		behind, ahead := ends[(i+len(ends)-1)%len(ends)], ends[i%len(ends)]
		since, until := fold(angle-behind.end, 2*math.Pi), fold(ahead.end-angle, 2*math.Pi)-ahead.width
		return float64(rise(since/fade) * rise(until/fade))
	}
	return func(angle, twice float64) float64 {
		opposite := window(angle + math.Pi - twice)
		if opposite == 0 {
			return 1
		}
		own := window(angle)
		return own / (own + opposite)
	}
}
