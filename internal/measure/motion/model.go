package motion

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// half is every second view, by angle.
type half struct {
	index int
	views []int
	// back reconstructs a volume from them, and forward projects that to the other half's.
	back, forward *recon.Plan
}

// split divides the views into halves, of which the first is never the smaller. A circle is reconstructed by filtered
// backprojection, which is quick. Any other scan is solved by least squares, on a grid that holds all that its rays cross.
func (s Scan) split() (halves [2]half, err error) {
	order := make([]int, len(s.Angles))
	for view := range order {
		order[view] = view
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.Angles[a], s.Angles[b]) })
	for i, view := range order {
		halves[i%2].index, halves[i%2].views = i%2, append(halves[i%2].views, view)
	}
	plans := s.solvingPlans
	// The errors of FDK with an offset axis would pass for motion.
	if s.Level() && s.RowLean() < 0.1 && (!s.OffsetAxis || s.Beam != geometry.Cone || s.Rows < fewestRows) {
		plans = s.filteringPlans
	}
	for i := 0; i < len(halves) && err == nil; i++ {
		halves[i].back, halves[i].forward, err = plans(halves[i].views, halves[1-i].views)
	}
	return halves, err
}

func (s Scan) filteringPlans(from, to []int) (back, forward *recon.Plan, err error) {
	t := *s.Trajectory
	if t.Center = min(max(t.Center, 0), float64(t.Columns-1)); t.Tip == 0 && t.Tilt == 0 {
		t.PixelHeight = t.PixelWidth // which only stretches the volume, and allows the cone's own kernels
		if t.Beam == geometry.Cone && t.Rows < fewestRows {
			t.Beam = geometry.Fan
		}
	}
	settings := recon.Settings{Trajectory: t.Select(from), OffsetAxis: s.OffsetAxis}
	if s.Truncated && !s.OffsetAxis && t.Beam == geometry.Parallel {
		settings.Size = t.Columns * 3 / 2
	}
	if back, err = recon.NewPlan(settings); err != nil {
		return nil, nil, err
	}
	size, thickness := back.Grid().Size, s.Thickness
	if thickness == 0 && s.Truncated && back.Gaps() > 0 {
		thickness = 0.3 // a tilt series, whose streaks would swamp a deep slice
	}
	if thickness > 0 {
		margin := max(0, size-int(math.Ceil(thickness*float64(t.Columns)))-2) / 2
		settings.Region = image.Rect(0, margin, size, size-margin)
		back, err = recon.NewPlan(settings)
	}
	// A cone's rays leave the slices of its rows. Copies of the first and the last slice stand in there.
	slope := t.RowLean() / t.Aspect()
	if t.Beam == geometry.Cone {
		slope += min(max(t.CenterRow(), float64(t.Rows)-t.CenterRow()), float64(t.Rows)) / t.Distance()
	}
	t.Rows += 2 * int(math.Ceil(slope*float64(size)/2))
	forward, failed := recon.NewPlan(recon.Settings{Trajectory: t.Select(to), Size: size, Method: recon.Projection})
	return back, forward, cmp.Or(err, failed)
}

func (s Scan) solvingPlans(from, to []int) (back, forward *recon.Plan, err error) {
	// The grid stands upright in the middle of the scan, and its voxels have the shape of the pixels.
	middle, u, b := s.Bench(from[len(from)/2])
	voxel, poses := geometry.Vector{s.PixelWidth, s.PixelWidth, s.PixelWidth}.Times(s.AtAxis(1)), s.Poses()
	size := min(2*max(s.Center+0.5, float64(s.Columns)-0.5-s.Center), float64(2*s.Columns))
	if s.RowLean() < 0.5 {
		voxel[2] = s.AtAxis(s.PixelHeight)
	}
	step := func(v geometry.Vector) geometry.Vector {
		return geometry.Vector{v.Dot(u) / voxel[0], v.Dot(b) / voxel[1], v.Dot(s.Axis()) / voxel[2]}
	}
	for i, p := range poses {
		if s.Beam != geometry.Parallel {
			p.Source = p.Source.Minus(middle)
		}
		poses[i] = geometry.Pose{Source: step(p.Source), Detector: step(p.Detector.Minus(middle)), Column: step(p.Column), Row: step(p.Row)}
	}
	t, err := geometry.FromVectors(s.Setup, poses)
	if err != nil {
		return nil, nil, err
	}
	t.Orbit = geometry.Irregular // which needs no weighting, and no complete turn
	if s.Truncated {
		size = max(size, min(size*1.5, cmp.Or(s.Distance(), math.Inf(1))))
	}
	settings := recon.Settings{Trajectory: t.Select(from), Method: recon.CGLS, Mask: recon.MaskCircle, Size: int(size), Height: 1, VoxelSize: 1}
	settings.Iteration.Extent = settings.Size
	if back, err = recon.NewPlan(settings); err != nil {
		return nil, nil, err
	}
	grid := contract.Of(back).Projection.Grid
	settings.Trajectory, settings.Method, settings.Height, settings.Origin = t.Select(to), recon.Projection, grid.Height, grid.Origin
	forward, err = recon.NewPlan(settings)
	return back, forward, err
}

// predict returns the model of one half in (row, view, column) order, made from the other with its shifts undone.
func (s *search) predict(ctx context.Context, h, other half, shifts [][2]float64) ([]float32, error) {
	rows, whole, n := other.forward.Trajectory().Rows, other.forward.Pixels(), len(other.views)
	reconstruct, buffer, extra := s.backproject, &s.volumes[0], (rows-s.Rows)/2
	if other.back.Whole() {
		reconstruct, buffer = s.solve, &s.volumes[other.index]
	}
	frames, err := mem.Get[float32](&s.frames, len(s.halves[0].views)*rows*s.Columns)
	volume, failed := mem.Get[float32](buffer, other.forward.Grid().Height*whole)
	if err = cmp.Or(err, failed); err != nil {
		return nil, err
	}
	err = parallel.For(ctx, s.threads, n, func(worker, i int) error {
		m := s.matchers[worker]
		err := s.align(m, other.views[i], shifts[other.views[i]])
		for row := range s.Rows {
			copy(frames[(row*n+i)*s.Columns:][:s.Columns], m.aligned[row*s.Columns:])
		}
		return err
	})
	if err == nil {
		err = reconstruct(ctx, volume[extra*whole:len(volume)-extra*whole], other, frames[:n*s.frame()])
	}
	if err != nil {
		return nil, err
	}
	for i := range extra {
		copy(volume[i*whole:], volume[extra*whole:][:whole])
		copy(volume[(rows-1-i)*whole:], volume[(rows-1-extra)*whole:][:whole])
	}
	rays := len(h.views) * s.Columns
	_, err = recon.Project(ctx, s.backend, frames[:rows*rays], other.forward, volume)
	return frames[extra*rays:], err
}

// backproject stores the whole slices of some sinograms, with zeros beyond the plan's region.
func (s *search) backproject(ctx context.Context, volume []float32, h half, sinograms []float32) error {
	part, whole := h.back.Pixels(), len(volume)/s.Rows
	views := array.Of(sinograms, [3]int{s.Rows, len(sinograms) / s.frame(), s.Columns}).Permute([3]int{1, 0, 2})
	_, err := s.backend.Reconstruct(ctx, volume[:s.Rows*part], h.back, recon.Scan{Samples: views})
	for row, margin := s.Rows-1, (whole-part)/2; margin > 0 && row >= 0; row-- {
		slice := volume[row*whole:][:whole]
		copy(slice[margin:], volume[row*part:][:part])
		clear(slice[:margin])
		clear(slice[whole-margin:])
	}
	return err
}
