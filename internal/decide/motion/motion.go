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
	"github.com/tomogl/tomogl/internal/sys/mem"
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
	// Doubted is the root mean square of a sideways sway that was left out, since it may be no motion.
	Doubted float64
}

// still reports whether the shifts are no more than twice their errors.
func (f Found) still() bool {
	for axis, e := range f.Errors {
		var sum, squares float64
		for _, shift := range f.Shifts {
			sum, squares = sum+shift[axis], squares+float64(shift[axis]*shift[axis])
		}
		n := float64(len(f.Shifts))
		if squares/n-float64(sum/n*sum/n) > float64(4*e*e) {
			return false
		}
	}
	return true
}

// Find returns each view's shift against the others, and against the scan's center.
func Find(ctx context.Context, scan Scan, threads int) (Found, error) {
	backend, err := cpu.New(cpu.Options{Threads: threads})
	if err != nil {
		return Found{}, err
	}
	defer backend.Close()
	found := Found{Shifts: make([][2]float64, len(scan.Angles))}
	w := &workspace{backend: backend, threads: threads}
	defer w.frames.Free()
	defer w.slices.Free()
	return found, refine(ctx, scan, &found, w, true)
}

// Memory returns the bytes that [Find] holds beside the scan's samples, which need not be there yet.
func Memory(scan Scan, threads int) (int64, error) {
	backend, err := cpu.New(cpu.Options{Threads: threads})
	if err != nil {
		return 0, err
	}
	defer backend.Close()
	halves, err := scan.split()
	if err != nil {
		return 0, err
	}
	h := halves[0]
	samples := (len(h.views)+3*threads)*scan.frame() + scan.Height*h.forward.Pixels()
	for level := scan; level.Columns >= 2*narrowest; {
		level = level.halvedShape()
		samples += len(level.Angles) * level.frame()
	}
	together := scan.Height
	if scan.SourceDetector == 0 {
		together = 1
	}
	host, device := h.forward.SolvingMemory(together)
	return 4*int64(samples) + backend.Memory(h.back, scan.Height) + host + device, nil
}

// workspace is what all levels share. Its buffers hold nothing from one round to the next.
type workspace struct {
	backend *cpu.Backend
	threads int
	// frames holds one half with its shifts undone, and then the other's model, in (row, view, column) order.
	frames, slices mem.Buffer
}

// narrowest is the fewest columns of a level.
const narrowest = 32

// refine improves the shifts on one level. It turns to a coarser one only if they are beyond its reach,
// since a coarse model's errors bend the object in ways that no finer one can see.
func refine(ctx context.Context, scan Scan, found *Found, w *workspace, finest bool) error {
	// Far, linear and settled are root mean squares of a round's steps, in pixels.
	const far, linear = 0.4, 0.2
	rounds, settled, blurs := 4, 0.1, 2
	if finest {
		rounds, settled, blurs = 8, 0.01, 0
	}
	s, err := newSearch(scan, w, blurs)
	if err != nil {
		return err
	}
	start := slices.Clone(found.Shifts)
	moved, err := s.round(ctx, found)
	if finest && err == nil && found.still() {
		return nil
	}
	if err == nil && moved > far && scan.Columns >= 2*narrowest {
		var samples mem.Buffer
		defer samples.Free()
		coarser, err := scan.halved(&samples)
		if err != nil {
			return err
		}
		by := [2]float64{2, float64(scan.Height / coarser.Height)}
		for view, shift := range start {
			found.Shifts[view] = [2]float64{shift[0] / by[0], shift[1] / by[1]}
		}
		if err := refine(ctx, coarser, found, w, false); err != nil {
			return err
		}
		for view, shift := range found.Shifts {
			found.Shifts[view] = [2]float64{shift[0] * by[0], shift[1] * by[1]}
		}
		if scan.Truncated {
			dropSway(found.Shifts, 0, scan.Angles)
			dropSway(found.Shifts, 1, scan.Angles)
		}
	}
	var earlier history
	for round := 0; round < rounds && moved > settled && err == nil; round++ {
		before := flat(found.Shifts)
		if moved, err = s.round(ctx, found); err == nil && finest && moved < linear {
			moved = earlier.leap(before, found.Shifts)
		}
	}
	if finest && !scan.Truncated {
		s.vetSway(found)
	}
	return err
}

// search is the work on one level.
type search struct {
	Scan
	*workspace
	matchers []*matcher // one for each thread
	halves   [2]half
	// astray is how far the light that each view has more or less than its model could pass for a shift.
	astray []float64
}

// half is every second view, by angle.
type half struct {
	views []int
	// back reconstructs from them, and forward projects to them.
	back, forward *recon.Plan
}

func newSearch(scan Scan, w *workspace, blurs int) (s *search, err error) {
	s = &search{Scan: scan, workspace: w, astray: make([]float64, len(scan.Angles))}
	for range w.threads {
		s.matchers = append(s.matchers, newMatcher(scan, blurs))
	}
	s.halves, err = scan.split()
	return s, err
}

// split deals the views into halves, of which the first is never the smaller.
func (s Scan) split() (halves [2]half, err error) {
	order := make([]int, len(s.Angles))
	for view := range order {
		order[view] = view
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.Angles[a], s.Angles[b]) })
	for i, view := range order {
		halves[i%2].views = append(halves[i%2].views, view)
	}
	for i := range halves {
		h, settings := &halves[i], s.Settings
		settings.Angles = nil
		for _, view := range h.views {
			settings.Angles = append(settings.Angles, s.Angles[view])
		}
		if s.Truncated && !s.OffsetAxis && s.SourceDetector == 0 {
			settings.Size = s.Columns * 3 / 2
		}
		if h.forward, err = recon.NewPlan(settings); err != nil {
			return halves, err
		}
		size := h.forward.Settings().Size
		thickness := s.Thickness
		if thickness == 0 && s.Truncated && len(h.forward.Warnings()) > 0 {
			thickness = 0.3 // a tilt series, whose streaks would swamp a deep slice
		}
		if thickness > 0 {
			margin := max(0, size-int(math.Ceil(thickness*float64(s.Columns)))-2) / 2
			settings.Region = image.Rect(0, margin, size, size-margin)
		}
		if h.back, err = recon.NewPlan(settings); err != nil {
			return halves, err
		}
	}
	return halves, nil
}

func (s Scan) frame() int { return s.Height * s.Columns }

// round matches each half to the other, and returns the root mean square of how far that has moved the views.
func (s *search) round(ctx context.Context, found *Found) (moved float64, err error) {
	const tries, near = 4, 0.5
	steps := make([]step, len(found.Shifts))
	for i, h := range s.halves {
		models, err := s.predict(ctx, h, s.halves[1-i], found)
		if err != nil {
			return 0, err
		}
		err = parallel.For(ctx, s.threads, len(h.views), func(worker, i int) error {
			m, view := s.matchers[worker], h.views[i]
			shift, start := &found.Shifts[view], found.Shifts[view]
			model := func(row int) []float32 { return models[(row*len(h.views)+i)*s.Columns:] }
			for try := range tries {
				if err := s.align(m, m.aligned, view, *shift); err != nil {
					return err
				}
				if try == 0 {
					s.astray[view] = s.strayOf(m.aligned, model)
				}
				last := m.match(m.aligned, *shift, model)
				shift[0], shift[1] = shift[0]+last.by[0], shift[1]+last.by[1]
				steps[view] = step{[2]float64{shift[0] - start[0], shift[1] - start[1]}, last.doubt, last.shared}
				if max(math.Abs(last.by[0]), math.Abs(last.by[1])) < near {
					break
				}
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	moved, found.Errors = summarise(steps)
	return moved, nil
}

// align stores a view with a shift undone.
func (s *search) align(m *matcher, dst []float32, view int, shift [2]float64) error {
	mover, err := correct.NewMover([]correct.Move{{Shift: shift}}, 0, s.Height, s.Columns)
	if err == nil {
		err = mover.Apply(dst, s.Samples[view*s.frame():][:s.frame()], 0, 0, 0, s.Height)
	}
	if s.Truncated {
		m.keepDetail(dst)
		if !s.OffsetAxis { // whose near end is no edge of the slice
			m.taper(dst, shift[0])
		}
	}
	return err
}

// predict returns the model of one half, made from the other with the shifts that are known so far undone.
func (s *search) predict(ctx context.Context, h, other half, found *Found) ([]float32, error) {
	part, whole := other.back.Pixels(), h.forward.Pixels()
	frames, err := mem.Get[float32](&s.frames, len(s.halves[0].views)*s.frame())
	if err != nil {
		return nil, err
	}
	made, err := mem.Get[float32](&s.slices, s.Height*whole)
	if err != nil {
		return nil, err
	}
	err = parallel.For(ctx, s.threads, len(other.views), func(worker, i int) error {
		return s.align(s.matchers[worker], frames[i*s.frame():][:s.frame()], other.views[i], found.Shifts[other.views[i]])
	})
	if err != nil {
		return nil, err
	}
	aligned := array.Of(frames[:len(other.views)*s.frame()], [3]int{len(other.views), s.Height, s.Columns})
	if _, err := s.backend.Reconstruct(ctx, made[:s.Height*part], other.back, recon.Scan{Samples: aligned}); err != nil {
		return nil, err
	}
	for row, margin := s.Height-1, (whole-part)/2; margin > 0 && row >= 0; row-- {
		slice := made[row*whole:][:whole]
		copy(slice[margin:], made[row*part:][:part])
		clear(slice[:margin])
		clear(slice[whole-margin:])
	}
	frames = frames[:len(h.views)*s.frame()]
	_, err = recon.Project(ctx, s.backend, frames, h.forward, made)
	return frames, err
}

// summarise returns the root mean square of some steps, and their errors.
func summarise(steps []step) (moved float64, errors [2]float64) {
	var shared [2]float64
	for _, s := range steps {
		for axis, by := range s.by {
			moved += float64(by * by)
			errors[axis] += float64(s.doubt[axis] * s.doubt[axis])
			shared[axis] += s.shared[axis]
		}
	}
	n := float64(len(steps))
	for axis := range errors {
		// Noise adds to the curvature, which shortens the steps but does not hold the views in place.
		errors[axis] = math.Sqrt(errors[axis]/n) / max(shared[axis]/n, 1e-3)
	}
	return math.Sqrt(moved / n), errors
}
