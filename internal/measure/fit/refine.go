package fit

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
	"github.com/tomogl/tomogl/internal/arith/linear"
)

// Solution is the volume that best explains a copy, for one bench.
type Solution struct {
	Bench
	// Misfit is the energy that it leaves, as a share of that in which the views differ. It is 1 for a bench that cannot be.
	Misfit float64
	// Estimates has the parameters that were fitted.
	Estimates map[*Parameter]Estimate

	copy         *Copy
	grid         *grid
	volume, rest []float32
}

// Estimate is what the frames show of a parameter.
type Estimate struct {
	// Error is the standard one, from what is left. Accuracy also allows for the copy's coarseness.
	Value, Error, Accuracy float64
	// Rise is how much the misfit grows with the square of a step from that value, if the other parameters follow.
	Rise float64
}

// Solve returns the solution for a bench.
func (c *Copy) Solve(b Bench) Solution {
	s := Solution{Bench: b, Misfit: 1, copy: c, grid: c.newGrid(b)}
	const alike = 0.02 // the shift, in columns, by which views must differ to show a geometry
	energy := dot(c.waves, c.waves)
	if m := c.newModel(b, s.grid); m != nil && energy > alike*alike*dot(c.slopes[0], c.slopes[0]) && energy <= math.MaxFloat64 {
		s.volume, s.rest = m.solve(c.waves)
		s.Misfit = dot(s.rest, s.rest) / energy
	}
	return s
}

// step returns about how much of a parameter moves the rim of a solution's volume by one of the copy's pixels.
func (c *Copy) step(s Solution, p *Parameter) float64 {
	bin := float64(c.columns.Bin)
	if p == Pitch || p == CenterRow || p == LaminoAngle {
		return float64(c.rows.Bin) * s.PixelHeight * p.Pixel(s.Bench, s.grid.radius*bin)
	}
	return bin * p.Pixel(s.Bench, s.grid.radius*bin)
}

// Sharpness returns how many times the misfit grows if a parameter goes on by two pixels, away from some value. Steep rays,
// a steep helix and an axis at the edge see each voxel seldom, so they fit anything. Only a sharp minimum shows that they are right.
func (c *Copy) Sharpness(s Solution, p *Parameter, from float64) float64 {
	change := p.In(s.Bench) - from
	if !s.Solved() || math.Abs(change) < math.Abs(c.step(s, p)) {
		return math.Inf(1)
	}
	if beyond := c.Solve(p.With(s.Bench, p.In(s.Bench)+math.Copysign(2*c.step(s, p), change))); beyond.Solved() {
		return beyond.Misfit / s.Misfit
	}
	return 1
}

// Nearby returns the best solution within a pixel of a parameter's value. A very free bench has no slope for Refine to follow.
func (c *Copy) Nearby(s Solution, p *Parameter) Solution {
	best := s
	for _, pixels := range []float64{-1, -0.5, 0.5, 1} {
		best = best.Or(c.Solve(p.With(s.Bench, p.In(s.Bench)+float64(pixels*c.step(s, p)))))
	}
	return best
}

// Or returns another solution if that has a lower misfit.
func (s Solution) Or(other Solution) Solution {
	if other.Misfit < s.Misfit {
		return other
	}
	return s
}

// Solved reports whether there is a volume.
func (s Solution) Solved() bool { return s.rest != nil }

// Shows reports whether the copy can depend on a parameter of a bench.
func (c *Copy) Shows(p *Parameter, b Bench) bool { return b.poses == nil && p.Shows(b, c.flat) }

// Pixels returns the shift of every view, in the detector's columns, that would cause some misfit.
func (c *Copy) Pixels(misfit float64) float64 {
	slopes := c.weights.withoutMean(slices.Clone(c.slopes[0]))
	return math.Sqrt(misfit * dot(c.waves, c.waves) / dot(slopes, slopes))
}

// derivative returns how a parameter changes the projections of a solution's volume, or nil.
func (c *Copy) derivative(s Solution, p *Parameter) []float32 {
	pixels := 0.05
	if p == Slant || p == CenterRow { // which change so little that a short step would show mostly the voxels' aliasing
		pixels = 0.2
	}
	if p.shift != nil { // the frames have what the volume lacks: the object's round part, and what enters the rows
		angles := s.angles(c.views)
		return c.weights.withoutMean(c.shifted(c.samples, func(view int, column, row float64) [2]float64 {
			return p.shift(s.Bench, angles[view], column, row)
		}))
	}
	step := float64(pixels * c.step(s, p))
	m := c.newModel(p.With(s.Bench, p.In(s.Bench)+step), s.grid)
	if m == nil {
		return nil
	}
	change := m.forward(s.volume)
	lanes.Best().AddScaled(change, c.waves, -1)
	lanes.Best().AddScaled(change, s.rest, 1)
	for i := range change {
		change[i] /= float32(step)
	}
	return change
}

func widened(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}

// terms returns what some parameters change that no other volume could. It passes over those that are not free and show no
// sign of helping, which spares a solution for each.
func (c *Copy) terms(s Solution, free, others []*Parameter) map[*Parameter][]float64 {
	const sign = 0.002 // the share of the misfit that it removes while the volume stays
	changes := map[*Parameter][]float32{}
	try := func(p *Parameter) {
		if !c.Shows(p, s.Bench) || changes[p] != nil {
			return
		}
		if change := c.derivative(s, p); change != nil {
			along := dot(change, s.rest)
			if slices.Contains(free, p) || p == Center || along*along > sign*dot(change, change)*dot(s.rest, s.rest) {
				changes[p] = change
			}
		}
	}
	for _, p := range slices.Concat(free, others) {
		try(p)
	}
	if len(changes) == 0 {
		return nil
	}
	try(Center) // which the others must not stand in for
	m, terms := c.newModel(s.Bench, s.grid), map[*Parameter][]float64{}
	for p, change := range changes {
		_, rest := m.solve(change)
		terms[p] = widened(rest)
	}
	return terms
}

func pick(terms map[*Parameter][]float64, some []*Parameter) (picked [][]float64) {
	for _, p := range some {
		picked = append(picked, terms[p])
	}
	return picked
}

// choose returns the free parameters that have terms, and then those of some others that lower the misfit most, while one clearly does.
func choose(rest []float64, terms map[*Parameter][]float64, free, others []*Parameter) []*Parameter {
	const clearly = 0.05
	left := func(some []*Parameter) float64 {
		_, left := linear.Fit(rest, pick(terms, some)...)
		return linear.Dot(left, left)
	}
	free = slices.DeleteFunc(slices.Clone(free), func(p *Parameter) bool { return terms[p] == nil })
	for {
		var best *Parameter
		lowest := (1 - clearly) * left(free)
		for _, p := range others {
			if terms[p] == nil || slices.Contains(free, p) {
				continue
			}
			if with := left(append(slices.Clip(free), p)); with < lowest {
				best, lowest = p, with
			}
		}
		if best == nil {
			return free
		}
		free = append(free, best)
	}
}

// Refine fits the center and some free parameters by the method of Gauss and Newton, and those of some others that clearly lower the misfit.
// It starts from a solution, and finds the nearest minimum.
func (c *Copy) Refine(ctx context.Context, s Solution, free, others []*Parameter) Solution {
	const rounds, settled = 8, 0.005
	if !slices.Contains(free, Center) && len(free) > 0 {
		free = append([]*Parameter{Center}, free...)
	}
	for round := 0; round < rounds && s.Solved() && ctx.Err() == nil; round++ {
		terms, rest := c.terms(s, free, others), widened(s.rest)
		if len(free) == 0 {
			free = []*Parameter{Center}
		}
		free = choose(rest, terms, free, others)
		steps, left := linear.Fit(rest, pick(terms, free)...)
		along := func(share float64) Solution {
			b := s.Bench
			for i, p := range free {
				b = p.With(b, p.In(b)+float64(share*steps[i]))
			}
			return c.Solve(b)
		}
		next := s
		if gain := 1 - linear.Dot(left, left)/linear.Dot(rest, rest); gain > settled {
			// A parabola has the misfit and its slope at the start, and the misfit after the step.
			farthest := math.Inf(1) // the share of the step within which it is nearly linear
			for i, p := range free {
				farthest = min(farthest, math.Abs(2*c.step(s, p)/steps[i]))
			}
			first := min(1, farthest)
			next = along(first)
			bend := max(next.Misfit/s.Misfit-1+float64(2*gain*first), 0) / (first * first)
			if share := min(max(gain/bend, first/4), 3, farthest); math.Abs(share/first-1) > 0.25 {
				next = next.Or(along(share))
			}
		}
		improved := next.Misfit < (1-settled)*s.Misfit
		s = s.Or(next)
		if s.Estimates = c.estimates(s, terms, free); !improved {
			break
		}
	}
	return s
}

// estimates returns those of a solution's free parameters.
func (c *Copy) estimates(s Solution, terms map[*Parameter][]float64, free []*Parameter) map[*Parameter]Estimate {
	estimates, rest, size := map[*Parameter]Estimate{}, widened(s.rest), c.weights.size()
	for i, p := range free {
		_, own := linear.Fit(terms[p], pick(terms, slices.Delete(slices.Clone(free), i, i+1))...)
		// What is left within one view is alike, as after a jump, so each view counts as one measurement.
		var squares float64
		for first := 0; first < len(rest); first += size {
			pull := linear.Dot(own[first:][:size], rest[first:])
			squares += float64(pull * pull)
		}
		rise := linear.Dot(own, own)
		squares = max(squares, rise*linear.Dot(rest, rest)/float64(len(rest))*4)
		const coarseness = 0.04 // of the copy's pixel
		bias := coarseness * c.step(s, p)
		estimates[p] = Estimate{p.In(s.Bench), math.Sqrt(squares) / rise, math.Sqrt(squares/rise/rise + float64(bias*bias)), rise / dot(c.waves, c.waves)}
	}
	return estimates
}

// Picture returns the sinogram of the copy's row that a solution explains worst, as it is compared, and what is left of that.
// Each has a line for each view, of that many columns.
func (c *Copy) Picture(s Solution) (sinogram, left []float32, columns int) {
	frames := func(waves []float32) (all []float32) {
		for view := range slices.Chunk(waves, c.weights.size()) {
			c.weights.transpose(c.frame, view)
			all = append(all, c.frame...)
		}
		return all
	}
	rests, energies, columns := frames(s.rest), make([]float64, c.rows.Count), c.columns.Count
	for i, value := range rests {
		energies[i/columns%len(energies)] += float64(value * value)
	}
	whole, row := frames(c.waves), slices.Index(energies, slices.Max(energies))
	for first := row * columns; first < len(rests); first += len(c.frame) {
		sinogram, left = append(sinogram, whole[first:][:columns]...), append(left, rests[first:][:columns]...)
	}
	return sinogram, left, columns
}
