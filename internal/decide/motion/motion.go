// Package motion finds how far each view of a scan has moved, by matching it to the projection of a coarse reconstruction.
//
// The views are dealt into two halves, and each is matched to what the other reconstructs. So a view never meets
// its own noise or its own shift. The search starts on lines of a few dozen samples, and ends on those that it is given.
// Its results have the same bits on every machine.
package motion

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// Scan is a coarse band of every view.
type Scan struct {
	// Settings has the geometry, with lengths in the band's columns. It must have no size or region.
	recon.Settings
	// Height is the number of rows, which are as high as a column is wide only in a cone.
	Height int
	// Samples is attenuation in (view, row, column) order.
	Samples []float32
	// Thickness is the share of the slice's height that a slab-like sample fills, or 0.
	Thickness float64
	// Truncated is set if the object is wider than the detector.
	Truncated bool
}

// Found is the result of a search. Its first axis is along the rows, and its second across them.
type Found struct {
	// Shifts are in the band's pixels, towards higher indices.
	Shifts [][2]float64
	// Errors are their standard deviations, as far as the band's two sides disagree.
	Errors [2]float64
}

// Find returns each view's shift against the others, and against the scan's center.
func Find(ctx context.Context, scan Scan, threads int) (Found, error) {
	const narrowest, coarseRounds, fineRounds = 32, 8, 3
	backend, err := cpu.New(cpu.Options{Threads: threads})
	if err != nil {
		return Found{}, err
	}
	defer backend.Close()
	levels := []Scan{scan}
	for last := scan; last.Columns >= 2*narrowest; levels = append(levels, last) {
		last = last.halved()
	}
	found := Found{Shifts: make([][2]float64, len(scan.Angles))}
	for i, level := range slices.Backward(levels) {
		s, err := newSearch(level, backend, threads)
		if err != nil {
			return found, err
		}
		rounds := coarseRounds
		if i == 0 {
			rounds = fineRounds
		}
		if err := s.refine(ctx, &found, rounds); err != nil {
			return found, err
		}
		for view := 0; i > 0 && view < len(found.Shifts); view++ {
			found.Shifts[view][0] *= 2
			found.Shifts[view][1] *= float64(levels[i-1].Height / level.Height)
		}
	}
	return found, nil
}

// search is the work on one level.
type search struct {
	Scan
	backend *cpu.Backend
	threads int
	halves  [2]half
	slices  []float32
	model   []float32 // the projections for one half, in (row, view, column) order
}

// half is every second view, by angle.
type half struct {
	views []int
	// aligned has their frames, with the shifts that are known so far undone.
	aligned []float32
	// back reconstructs from them, and forward projects to them.
	back, forward *recon.Plan
}

func newSearch(scan Scan, backend *cpu.Backend, threads int) (_ *search, err error) {
	s := &search{Scan: scan, backend: backend, threads: threads}
	order := make([]int, len(scan.Angles))
	for view := range order {
		order[view] = view
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scan.Angles[a], scan.Angles[b]) })
	for i, view := range order {
		s.halves[i%2].views = append(s.halves[i%2].views, view)
	}
	for i := range s.halves {
		h, settings := &s.halves[i], scan.Settings
		settings.Angles = nil
		for _, view := range h.views {
			settings.Angles = append(settings.Angles, scan.Angles[view])
		}
		if scan.Truncated && !scan.OffsetAxis && scan.Geometry == recon.Parallel {
			settings.Size = scan.Columns * 3 / 2
		}
		if h.forward, err = recon.NewPlan(settings); err != nil {
			return nil, err
		}
		size := h.forward.Settings().Size
		if scan.Thickness > 0 {
			margin := max(0, size-int(math.Ceil(scan.Thickness*float64(scan.Columns)))-2) / 2
			settings.Region = image.Rect(0, margin, size, size-margin)
		}
		if h.back, err = recon.NewPlan(settings); err != nil {
			return nil, err
		}
		h.aligned = make([]float32, len(h.views)*s.frame())
	}
	s.slices, s.model = make([]float32, scan.Height*s.halves[0].forward.Pixels()), make([]float32, len(s.halves[0].aligned))
	return s, nil
}

func (s Scan) frame() int { return s.Height * s.Columns }

// refine improves the shifts in up to that many rounds.
func (s *search) refine(ctx context.Context, found *Found, rounds int) error {
	const settled = 0.005 // in pixels
	matchers := make([]*matcher, s.threads)
	for i := range matchers {
		matchers[i] = newMatcher(s.Scan)
	}
	each := func(h half, do func(m *matcher, i, view int, aligned []float32) error) error {
		return parallel.For(ctx, s.threads, len(h.views), func(worker, i int) error {
			return do(matchers[worker], i, h.views[i], h.aligned[i*s.frame():][:s.frame()])
		})
	}
	for _, h := range s.halves {
		err := each(h, func(m *matcher, _, view int, aligned []float32) error {
			return s.align(m, aligned, view, found.Shifts[view])
		})
		if err != nil {
			return err
		}
	}
	steps := make([]step, len(found.Shifts))
	for round, moved := 0, math.Inf(1); round < rounds && moved > settled; round++ {
		for i, h := range s.halves {
			if err := s.predict(ctx, h, s.halves[1-i]); err != nil {
				return err
			}
			err := each(h, func(m *matcher, i, view int, aligned []float32) error {
				shift := &found.Shifts[view]
				steps[view] = m.match(aligned, *shift, func(row int) []float32 { return s.model[(row*len(h.views)+i)*s.Columns:] })
				shift[0], shift[1] = shift[0]+steps[view].by[0], shift[1]+steps[view].by[1]
				return s.align(m, aligned, view, *shift)
			})
			if err != nil {
				return err
			}
		}
		moved, found.Errors = summarise(steps)
	}
	return nil
}

// align stores a view with a shift undone.
func (s *search) align(m *matcher, dst []float32, view int, shift [2]float64) error {
	mover, err := correct.NewMover([]correct.Move{{Shift: shift}}, 0, s.Height, s.Columns)
	if err == nil {
		err = mover.Apply(dst, s.Samples[view*s.frame():][:s.frame()], 0, 0, 0, s.Height)
	}
	if s.Truncated {
		m.keepDetail(dst)
	}
	return err
}

// predict makes the model of one half from the other.
func (s *search) predict(ctx context.Context, h, other half) error {
	part, whole := other.back.Pixels(), h.forward.Pixels()
	scan := recon.Scan{Samples: array.Of(other.aligned, [3]int{len(other.views), s.Height, s.Columns})}
	if _, err := s.backend.Reconstruct(ctx, s.slices[:s.Height*part], other.back, scan); err != nil {
		return err
	}
	for row, margin := s.Height-1, (whole-part)/2; margin > 0 && row >= 0; row-- {
		slice := s.slices[row*whole:][:whole]
		copy(slice[margin:], s.slices[row*part:][:part])
		clear(slice[:margin])
		clear(slice[whole-margin:])
	}
	_, err := recon.Project(ctx, s.backend, s.model[:len(h.aligned)], h.forward, s.slices)
	return err
}

// summarise returns the root mean square of some steps, and their errors.
func summarise(steps []step) (moved float64, errors [2]float64) {
	for _, s := range steps {
		for axis, by := range s.by {
			moved += float64(by * by)
			errors[axis] += float64(s.doubt[axis] * s.doubt[axis])
		}
	}
	n := float64(len(steps))
	return math.Sqrt(moved / n), [2]float64{math.Sqrt(errors[0] / n), math.Sqrt(errors[1] / n)}
}
