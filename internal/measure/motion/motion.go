// Package motion finds how far each view of a scan has moved, by matching it to the projection of a coarse reconstruction.
//
// The views are divided into two halves, and each is matched to what the other reconstructs. So a view never meets
// its own noise or its own shift. The search starts on lines of a few dozen samples, and ends on those that it is given.
// Its results have the same bits on every machine.
package motion

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// Scan is a coarse band of every view.
type Scan struct {
	*geometry.Trajectory
	OffsetAxis bool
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
	// Errors are their standard deviations, as far as the band's two sides disagree. One is infinite if the
	// views have no detail in common along that axis.
	Errors [2]float64
	// Doubted is the root mean square of a sideways drift that was left out, since it may be no motion.
	Doubted float64
	// Patterned is set if the detector's own pattern, which never moves, makes up nearly all the detail across the rows.
	Patterned bool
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
	found := Found{Shifts: make([][2]float64, len(scan.Angles)), Patterned: scan.patterned()}
	w := &workspace{backend: backend, threads: threads}
	for _, buffer := range []*mem.Buffer{&w.frames, &w.lines, &w.volumes[0], &w.volumes[1]} {
		defer buffer.Free()
	}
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
	h, together := halves[1], halves[1].forward.Grid().Height
	samples := (len(halves[0].views)*h.forward.Trajectory().Rows+3*threads*scan.Rows)*scan.Columns + together*h.forward.Pixels()
	if h.back.Whole() {
		samples *= 2
	}
	for level := scan; level.Columns >= 2*narrowest; {
		level = level.halvedShape()
		samples += len(level.Angles) * level.frame()
	}
	if h.forward.SolvesSingly() {
		together = 1
	}
	host, device := h.forward.SolvingMemory(together)
	return 4*int64(samples) + backend.Memory(halves[0].back, scan.Rows) + host + device, nil
}

// workspace is what all levels share.
type workspace struct {
	backend *cpu.Backend
	threads int
	// frames holds one half with its shifts undone, and then the other's model, in (row, view, column) order.
	frames, lines mem.Buffer
	// Least squares keep a volume for each half, and the plan that made it. Backprojection uses the first for both.
	volumes [2]mem.Buffer
	solved  [2]*recon.Plan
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
		by := [2]float64{2, float64(scan.Rows / coarser.Rows)}
		for view, shift := range start {
			found.Shifts[view] = [2]float64{shift[0] / by[0], shift[1] / by[1]}
		}
		if err := refine(ctx, coarser, found, w, false); err != nil {
			return err
		}
		for view, shift := range found.Shifts {
			found.Shifts[view] = [2]float64{shift[0] * by[0], shift[1] * by[1]}
		}
		// Coarse detail does not determine the drift of a truncated scan, nor that of a helix along its axis.
		for axis, undetermined := range []bool{scan.Truncated, scan.Truncated || scan.Pitch != 0} {
			if undetermined {
				dropDrift(found.Shifts, axis, scan.Angles, anyDrift, math.Inf(1))
			}
		}
	}
	var earlier anderson
	for round := 0; round < rounds && moved > settled && err == nil; round++ {
		before := flat(found.Shifts)
		if moved, err = s.round(ctx, found); err == nil && finest && moved < linear {
			moved = earlier.accelerate(before, found.Shifts)
		}
	}
	if finest && !scan.Truncated {
		s.vetDrift(found)
	}
	if finest && scan.Pitch != 0 {
		dropDrift(found.Shifts, 1, scan.Angles, slowDrift, HelixDrift)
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

func newSearch(scan Scan, w *workspace, blurs int) (s *search, err error) {
	s = &search{Scan: scan, workspace: w, astray: make([]float64, len(scan.Angles))}
	for range w.threads {
		s.matchers = append(s.matchers, newMatcher(scan, blurs))
	}
	s.halves, err = scan.split()
	return s, err
}

func (s Scan) frame() int { return s.Rows * s.Columns }

// round matches each half to the other, and returns the root mean square of how far that has moved the views.
func (s *search) round(ctx context.Context, found *Found) (moved float64, err error) {
	const tries, near = 4, 0.5
	steps := make([]step, len(found.Shifts))
	for i, h := range s.halves {
		models, err := s.predict(ctx, h, s.halves[1-i], found.Shifts)
		if err != nil {
			return 0, err
		}
		err = parallel.For(ctx, s.threads, len(h.views), func(worker, i int) error {
			m, view := s.matchers[worker], h.views[i]
			shift, start := &found.Shifts[view], found.Shifts[view]
			model := func(row int) []float32 { return models[(row*len(h.views)+i)*s.Columns:] }
			for try := range tries {
				if err := s.align(m, view, *shift); err != nil {
					return err
				}
				if try == 0 {
					s.astray[view] = s.strayOf(m.aligned, model)
				}
				last := m.match(m.aligned, *shift, model)
				shift[0], shift[1] = shift[0]+last.by[0], shift[1]+last.by[1]
				steps[view] = step{[2]float64{shift[0] - start[0], shift[1] - start[1]}, last.doubt, last.gain}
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

// align gives a matcher a view with a shift undone.
func (s *search) align(m *matcher, view int, shift [2]float64) error {
	dst := m.aligned
	mover, err := correct.NewMover([]correct.Move{{Shift: shift}}, 0, s.Rows, s.Columns)
	if err == nil {
		err = mover.Apply(dst, s.Samples[view*s.frame():][:s.frame()], 0, 0, 0, s.Rows)
	}
	if s.Truncated {
		m.keepDetail(dst)
		if !s.OffsetAxis { // whose near end is no edge of the slice
			m.taper(dst, shift[0])
		}
	}
	return err
}

// summarise returns the root mean square of some steps, and their errors.
func summarise(steps []step) (moved float64, errors [2]float64) {
	var gain [2]float64
	for _, s := range steps {
		for axis, by := range s.by {
			moved += float64(by * by)
			errors[axis] += float64(s.doubt[axis] * s.doubt[axis])
			gain[axis] += s.gain[axis]
		}
	}
	n := float64(len(steps))
	for axis := range errors {
		// Noise and damping shorten the steps, but do not hold the views in place.
		const finest, leastGain = 0.005, 0.01
		if errors[axis] = max(math.Sqrt(errors[axis]/n), finest) / (gain[axis] / n); !(gain[axis]/n > leastGain) {
			errors[axis] = math.Inf(1)
		}
	}
	return math.Sqrt(moved / n), errors
}
