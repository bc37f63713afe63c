package recon

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
)

// HeldOut is the number of views of which a [Trial] keeps one from its method.
const HeldOut = 8

// interpolationBlur is the share of each neighbour that interpolating between pixels mixes into a projection. Held-out views
// are blurred as much. As they stand, they would be predicted best by a slice that is too sharp, and that rings at its edges.
const interpolationBlur = 0.12

// Trial is one sinogram with settings to try on it. Its method fits all but an eighth of the views, and is judged by how
// well it predicts those. That needs no model of the noise or of the object.
type Trial struct {
	// Sinogram has the attenuation in (view, column) order, and Unmeasured is as in [Scan].
	Sinogram   []float32
	Unmeasured []bool
	// Views are held out in runs of Run, by default 1. Fold is the first run that is, below HeldOut.
	Fold, Run int
	// Weight and Bounds take the place of those of the plan's [Iteration].
	Weight float64
	Bounds [2]float64
}

// Score tells how far a trial's projections are from its held-out views, after some iterations.
type Score struct {
	Count int
	// Plain is the weighted sum of the squared differences. Sharp is the same after a filter like the ramp, so it
	// follows the squared error of the slice, but for a constant that the noise adds.
	Plain, Sharp float64
}

// Try runs trials of an iterative plan that solves each slice alone, and returns the scores of each. They are taken after each of some
// rising counts, until done says that a trial has enough. No trial's scores depend on the others, or on the backend.
func Try(ctx context.Context, on Projecting, plan *Plan, trials []Trial, counts []int, done func([]Score) bool) (_ [][]Score, err error) {
	rays := len(plan.settings.Angles) * plan.settings.Columns
	if !plan.settings.Method.Iterative() || plan.Whole() {
		return nil, errors.New("trials need an iterative method that solves each slice alone")
	}
	for i, t := range trials {
		if len(t.Sinogram) != rays || t.Unmeasured != nil && len(t.Unmeasured) != rays || uint(t.Fold) >= HeldOut {
			return nil, fmt.Errorf("trial %d does not fit the plan, whose sinograms have %d samples, or its fold is not below %d", i, rays, HeldOut)
		}
	}
	projector, err := on.Projector(ctx, plan, len(trials))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, projector.Close()) }()
	p := newProblem(projector, plan)
	var all [][]Score
	for group := range slices.Chunk(trials, p.Shape(Volume)[2]) {
		scores, err := p.try(ctx, group, counts, done)
		if err != nil {
			return nil, err
		}
		all = append(all, scores...)
	}
	return all, nil
}

// try runs a trial in each lane.
func (p *problem) try(ctx context.Context, trials []Trial, counts []int, done func([]Score) bool) ([][]Score, error) {
	views, columns := len(p.Angles), p.Columns
	samples, unmeasured := make([]float32, len(trials)*views*columns), make([]bool, len(trials)*views*columns)
	line := func(trial, view int) []float32 { return samples[(trial*views+view)*columns:][:columns] }
	p.slices, p.lanes = len(trials), nil
	in, one := newIntake(ctx, p.plan), geometry.Span{To: 1}
	defer in.free()
	for i, t := range trials {
		sinogram, marks, err := in.take(ctx, one, one, func(dst []bool) { clear(dst[copy(dst, t.Unmeasured):]) }, func(dst []float32) error {
			copy(dst, t.Sinogram)
			return nil
		})
		if err != nil {
			return nil, err
		}
		copy(samples[i*views*columns:], sinogram)
		copy(unmeasured[i*views*columns:], marks)
		orDefault(&t.Bounds, unbounded)
		p.lanes = append(p.lanes, lane{t.Weight, t.Bounds})
	}
	heldOut := func(t Trial, view int) bool { return view/max(1, t.Run)%HeldOut == t.Fold }
	blur := func(line int) float64 {
		if heldOut(trials[line/views], line%views) {
			return interpolationBlur
		}
		return p.Iteration.Blur
	}
	if err := p.load(samples, unmeasured, blur); err != nil {
		return nil, err
	}
	weights := make([][]float32, len(trials)*views) // of the held-out lines
	for i := range weights {
		if own := line(i/views, i%views); heldOut(trials[i/views], i%views) {
			weights[i] = slices.Clone(own)
			clear(own)
		}
	}
	lanes := array.Of(samples, [3]int{len(trials), views, columns}).Permute([3]int{1, 2, 0})
	p.Write(p.w, [3]int{}, lanes)

	m, err := p.start()
	scores, ended := make([][]Score, len(trials)), make([]bool, len(trials))
	for _, count := range counts {
		for err == nil && len(p.misfits) <= count {
			err = p.iterate(m)
		}
		if err == nil {
			err = p.Read(lanes, m.differences, [3]int{})
		}
		if err != nil {
			return nil, err
		}
		for i := range trials {
			if ended[i] {
				continue
			}
			score := Score{Count: count}
			for view, w := range weights[i*views:][:views] {
				score.add(line(i, view)[:len(w)], w, p.scales[i])
			}
			scores[i] = append(scores[i], score)
			ended[i] = done != nil && done(scores[i])
		}
		if !slices.Contains(ended, false) {
			break
		}
	}
	return scores, nil
}

// add adds a view's differences, which have that scale. The squared steps between samples 1, 2, 4 and more columns apart,
// each over its distance, sum to about what the ramp filter gives.
func (s *Score) add(differences, weights []float32, scale float64) {
	unit := 1 / scale / scale
	for k, difference := range differences {
		own, weight := float64(difference), float64(weights[k])
		s.Plain += float64(unit * weight * own * own)
		for apart := 1; apart <= k; apart *= 2 {
			step := own - float64(differences[k-apart])
			s.Sharp += float64(unit*min(weight, float64(weights[k-apart]))*step*step) / float64(apart)
		}
	}
}

// RowSettings returns the settings that take one detector row as the sinogram of a slice, as trials need. Unless each row is one,
// that is nearly true only of those near the source's plane, of which it names a few. It is not possible if that plane moves or leans.
func (p *Plan) RowSettings() (s Settings, nearest []int, possible bool) {
	s, setup := p.Settings(), p.trajectory.Setup
	moved := (s.Origin[0] != 0 || s.Origin[1] != 0) && (s.Iteration.Support != nil || s.Iteration.Thickness > 0)
	if !p.trajectory.Level() || math.Abs(setup.Tilt)*float64(s.Columns) > 2 || moved {
		return s, nil, false
	}
	for apart := -3; apart <= 3 && p.Whole(); apart += 2 {
		if row := int(math.Round(setup.CenterRow())) + apart; row >= 0 && row < s.Rows {
			nearest = append(nearest, row)
		}
	}
	if setup.Distance() > 0 {
		setup.Beam = geometry.Fan
	}
	setup.Rows, setup.RowOffset, setup.Tip, setup.Tilt, setup.PixelHeight = 1, 0, 0, 0, p.grid.Voxel/setup.AtAxis(1)
	if s.Height, s.Origin = 0, (geometry.Vector{}); s.VoxelSize == s.pixelAtAxis() {
		s.VoxelSize = 0
	}
	var err error
	s.Trajectory, err = geometry.New(setup)
	return s, nearest, err == nil
}
