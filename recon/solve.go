package recon

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// solver is an iterative method, with the buffers that it needs besides a problem's own.
type solver struct {
	volumes, views int
	// solve takes x from zero to the slices. It stops if report fails.
	solve func(p *problem) error
}

func (p *Plan) solver() solver {
	switch p.settings.Method {
	case SIRT:
		return solver{2, 2, sirt}
	case CGLS:
		return solver{3, 1, cgls}
	case TV:
		if p.Whole() {
			return solver{4, 4, tv}
		}
		return solver{3, 4, tv}
	}
	return solver{}
}

// SolvingMemory returns the bytes that [Solve] or [Project] needs for that many slices, in main memory and on the
// projector's device, besides what the projector itself needs.
func (p *Plan) SolvingMemory(slices int) (host, device int64) {
	spec, s := &contract.Of(p).Projection, p.solver()
	volume, views := spec.Shapes(slices)
	size := func(shape [3]int) int64 { return 4 * int64(shape[0]) * int64(shape[1]) * int64(shape[2]) }
	if t := contract.Of(p); t.Rebin != nil {
		host = size([3]int{views[0], p.settings.Columns, t.MostRead(slices)})
	}
	return host + size(views) + 4*int64(spec.Side)*int64(spec.Side),
		int64(2+s.volumes)*size(volume) + int64(1+s.views)*size(views)
}

// Solve is Reconstruct for a plan with an iterative method. Backends call it with a scan that has been checked,
// and with the function that stores a scan's attenuation as sinograms.
func Solve(ctx context.Context, on Projecting, dst []float32, plan *Plan, scan Scan,
	normalize func(dst []float32, scan Scan) (Stats, error),
) (stats Stats, err error) {
	count := len(dst) / plan.Pixels()
	projector, err := on.Projector(ctx, plan, count)
	if err != nil {
		return stats, err
	}
	defer func() { err = errors.Join(err, projector.Close()) }()
	p := newProblem(projector, plan)
	p.progress, _ = ctx.Value(progressKey{}).(func(int))
	var rooms [2]mem.Buffer
	defer rooms[0].Free()
	defer rooms[1].Free()
	tables, together := contract.Of(plan), projector.Shape(Volume)[2]
	all, firstRow := tables.Slab(scan.FirstSlice, scan.FirstRow, count)
	defer tables.ClearUnseen(dst, all)
	for first := 0; first < count; first += together {
		p.slices = min(together, count-first)
		slices, rays := contract.Span{To: p.slices}.Shift(all.From+first), len(p.Angles)*plan.settings.Columns
		_, rows := tables.Footprint(slices)
		_, own := tables.Counted(slices)
		sinograms, err := mem.Get[float32](&rooms[0], rows.Len()*rays)
		if err != nil {
			return stats, err
		}
		for i, part := range []contract.Span{{From: rows.From, To: own.From}, own, {From: own.To, To: rows.To}} {
			repairs, err := normalize(sinograms[(part.From-rows.From)*rays:][:part.Len()*rays], scan.Rows(part.From-firstRow, part.To-firstRow))
			if err != nil {
				return stats, err
			}
			if i == 1 {
				stats.Add(repairs)
			}
		}
		solved := slices
		if tables.Whole {
			solved = contract.Span{To: tables.Projection.Rows}
		}
		if measured := sinograms; tables.Rebin != nil {
			if sinograms, err = mem.Get[float32](&rooms[1], solved.Len()*len(p.Angles)*p.Columns); err == nil {
				err = tables.Rebin.Sinograms(ctx, sinograms, solved, measured, rows.From)
			}
		}
		if err == nil {
			err = p.solve(sinograms, solved.Len())
		}
		if err == nil {
			err = p.read(dst[first*plan.Pixels():][:p.slices*plan.Pixels()], slices.From-solved.From)
		}
		if err != nil {
			return stats, err
		}
		stats.Add(Stats{Misfits: p.misfits})
	}
	stats.Stages = projector.Times()
	return stats, nil
}

// problem is the slices that a projector holds together.
type problem struct {
	Projector
	Settings
	plan     *Plan
	progress func(slices int)

	// x becomes the slices. Mask is 1 where they may be other than zero, and b is the attenuation.
	x, mask, b Buffer
	// volumes and views are the solver's own. They start as zeros.
	volumes, views []Buffer

	slices  int
	scales  scales
	misfits []float64 // as in Stats
	limits  []float64 // the misfit of each lane beyond which it has diverged
}

func newProblem(projector Projector, plan *Plan) *problem {
	p := &problem{Projector: projector, Settings: plan.inner, plan: plan}
	p.x, p.mask, p.b = p.New(Volume), p.New(Volume), p.New(Views)
	for range p.plan.solver().volumes {
		p.volumes = append(p.volumes, p.New(Volume))
	}
	for range p.plan.solver().views {
		p.views = append(p.views, p.New(Views))
	}
	side, support := p.Shape(Volume)[0], p.Iteration.Support
	mask, margin := make([]float32, side*side), (side-p.Size)/2
	for y, inside := range contract.Of(plan).Rays().Inside {
		if thickness := p.Iteration.Thickness; thickness > 0 && uint(y-margin-(p.Size-thickness)/2) >= uint(thickness) {
			continue
		}
		for x := int(inside[0]); x < int(inside[1]); x++ {
			if support == nil || support.AlphaAt(support.Rect.Min.X+x-margin, support.Rect.Min.Y+y-margin).A != 0 {
				mask[y*side+x] = 1
			}
		}
		if p.Method == TV {
			mask[y*side+side-1] = 0
		}
	}
	p.Write(p.mask, [3]int{}, everyLane(mask, p.Shape(Volume)))
	return p
}

// everyLane returns an image as an array of that shape, with the same samples all along the last axis.
func everyLane(image []float32, shape [3]int) array.Array {
	all := array.Of(image, [3]int{shape[0], shape[1], 1})
	all.Shape[2], all.Strides[2] = shape[2], 0
	return all
}

func (p *problem) solve(sinograms []float32, rows int) (err error) {
	if p.scales, err = newScales(sinograms, p.plan, rows, p.Shape(Volume)[2]); err != nil {
		return err
	}
	if p.misfits != nil {
		p.clear(append(p.volumes, p.x)...)
		p.clear(p.views...)
	}
	p.misfits, p.limits = nil, nil
	p.Write(p.b, [3]int{}, array.Of(sinograms, [3]int{rows, len(p.Angles), p.Columns}).Permute([3]int{1, 2, 0}))
	rescale(p, p.b, p.scales.times(1))
	if err := p.report(p.b); err != nil {
		return err
	}
	return p.plan.solver().solve(p)
}

// read stores the region of the slices, from one of those that were solved on.
func (p *problem) read(dst []float32, row int) error {
	tables, region := contract.Of(p.plan), p.Region
	margin := (p.Shape(Volume)[0] - p.Size) / 2
	if tables.Whole {
		_, first := tables.Projection.Slices()
		row += first
	}
	to := array.Of(dst, [3]int{p.slices, region.Dy(), region.Dx()}).Permute([3]int{1, 2, 0})
	if err := p.Read(to, p.x, [3]int{margin + region.Min.Y, margin + region.Min.X, row}); err != nil {
		return err
	}
	p.scales.undo(dst, p.slices, 1/p.voxelSize())
	low, high := float32(p.Iteration.Bounds[0]), float32(p.Iteration.Bounds[1])
	for i := range p.slices * region.Dy() {
		inside := tables.Inside(region.Min.Y + i%region.Dy()).Shift(-region.Min.X)
		for x, value := range dst[i*region.Dx():][:region.Dx()] {
			if x < inside.From || x >= inside.To {
				dst[i*region.Dx()+x] = 0
			} else if value != 0 { // the change of unit may have rounded it past a bound
				dst[i*region.Dx()+x] = min(max(value, low), high)
			}
		}
	}
	return nil
}

// do evaluates the formula that write makes.
func (p *problem) do(write func(f *formula.Formula)) {
	var f formula.Formula
	write(&f)
	p.Evaluate(&f)
}

func (p *problem) clear(buffers ...Buffer) {
	for _, b := range buffers {
		p.do(func(f *formula.Formula) { f.Store(b, f.Constant(0)) })
	}
}

// bounded returns a value of x within the bounds.
func (p *problem) bounded(f *formula.Formula, x formula.Value) formula.Value {
	if low := p.Iteration.Bounds[0]; !math.IsInf(low, 0) {
		x = x.AtLeast(f.Constant(p.scales.times(low * p.voxelSize())...))
	}
	if high := p.Iteration.Bounds[1]; !math.IsInf(high, 0) {
		x = x.AtMost(f.Constant(p.scales.times(high * p.voxelSize())...))
	}
	return x.Times(f.Load(p.mask))
}

// evenness stores, for each pixel, one over the root of the length of all rays within it. It uses up a buffer of views.
func (p *problem) evenness(volume, views Buffer) {
	p.do(func(f *formula.Formula) { f.Store(views, f.Constant(1)) })
	p.Back(volume, views)
	p.do(func(f *formula.Formula) {
		f.Store(volume, f.Load(volume).AtLeast(f.Constant(1)).OverRoot().Times(f.Load(p.mask)))
	})
}

// dot returns the dot product of each lane, or of a whole cone.
func (p *problem) dot(a, b Buffer) ([]float64, error) {
	line, err := p.Dot(a, b)
	sums := make([]float64, len(p.scales))
	for i, sum := range line {
		sums[i%len(sums)] += float64(sum)
	}
	return sums, err
}

// report records the differences from the attenuation, before the first iteration or after one.
func (p *problem) report(differences Buffer) error {
	// Bounds can make the first iteration fit worse than no object does, so the limits wait for it.
	const tolerated, settled = 100, 2
	squares, err := p.dot(differences, differences)
	if err != nil {
		return err
	}
	if p.limits == nil {
		p.limits = make([]float64, len(squares))
	}
	var misfit float64
	for lane, square := range squares[:min(len(squares), p.slices)] {
		if len(p.misfits) < settled {
			p.limits[lane] = max(p.limits[lane], tolerated*square, 1)
		}
		if !(square <= min(p.limits[lane], math.MaxFloat32)) {
			return fmt.Errorf("%w: after iteration %d of %s the slice fits the scan far worse than at the start; "+
				"check the bounds, the support and the geometry, or use another method", ErrDiverged, len(p.misfits), p.Method)
		}
		misfit += square / p.scales[lane] / p.scales[lane]
	}
	if p.misfits = append(p.misfits, misfit); p.progress != nil && len(p.misfits) > 1 {
		p.progress(p.slices)
	}
	return nil
}
