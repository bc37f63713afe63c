package recon

import (
	"context"
	"errors"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
)

// solver is an iterative method, with the buffers that it needs besides a problem's own.
type solver struct {
	volumes, views int
	// start sets it up on a problem whose x is zero.
	start func(p *problem) (method, error)
}

// method is an iterative method under way.
type method struct {
	// step makes one iteration, and leaves the differences between the attenuation and the projections of x, of either sign.
	step        func() error
	differences Buffer
	// These are what else one iteration hands to the next.
	volumes, views []Buffer
	numbers        []float64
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
	if t := contract.Of(p); t.Rebin != nil {
		host = bytesOf([3]int{views[0], p.settings.Columns, t.MostRead(slices)})
	}
	if !p.settings.Method.Iterative() {
		return host + bytesOf(views), 2*bytesOf(volume) + bytesOf(views)
	}
	return (host+bytesOf(views))*5/4 + 4*int64(spec.Side)*int64(spec.Side),
		int64(2+s.volumes)*bytesOf(volume) + int64(3+s.views)*bytesOf(views)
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
	if plan.Whole() {
		p.checkpoints, _ = ctx.Value(checkpointsKey{}).(Checkpoints)
	}
	in := newIntake(ctx, plan)
	defer in.free()
	tables, together := contract.Of(plan), projector.Shape(Volume)[2]
	all, firstRow := tables.Slab(scan.FirstSlice, scan.FirstRow, count)
	defer tables.ClearUnseen(dst, all)
	for first := 0; first < count; first += together {
		p.slices = min(together, count-first)
		slices, rays := contract.Span{To: p.slices}.Shift(all.From+first), len(p.Angles)*plan.settings.Columns
		_, rows := tables.Footprint(slices)
		_, own := tables.Counted(slices)
		solved := slices
		if tables.Whole {
			solved = contract.Span{To: tables.Projection.Rows - 2*plan.endRows}
		}
		sinograms, unmeasured, err := in.take(ctx, rows, solved, scan.Rows(rows.From-firstRow, rows.To-firstRow).MarkUnmeasured, func(dst []float32) error {
			for i, part := range []contract.Span{{From: rows.From, To: own.From}, own, {From: own.To, To: rows.To}} {
				repairs, err := normalize(dst[(part.From-rows.From)*rays:][:part.Len()*rays], scan.Rows(part.From-firstRow, part.To-firstRow))
				if err != nil {
					return err
				}
				if i == 1 {
					stats.Add(repairs)
				}
			}
			return nil
		})
		if err == nil {
			err = p.load(sinograms, unmeasured, func(int) float64 { return p.Iteration.Blur })
		}
		if err == nil {
			err = p.solve(ctx)
		}
		if err == nil {
			err = p.read(dst[first*plan.Pixels():][:p.slices*plan.Pixels()], slices.From-solved.From)
		}
		if err != nil {
			return stats, err
		}
		stats.Add(Stats{Misfits: p.misfits, Unfitted: p.unfitted})
	}
	stats.Stages = projector.Times()
	return stats, nil
}

// solve takes x from zero to the slices.
func (p *problem) solve(ctx context.Context) error {
	energies, err := p.dot(p.weighted(p.b), p.b, p.Shape(Views)[2])
	if err != nil {
		return err
	}
	m, err := p.resume(ctx)
	for done := 1; err == nil && done <= p.Iteration.Count; done++ {
		if done == len(p.misfits) { // else a checkpoint has it
			if err = p.iterate(m); err == nil && p.solved() {
				err = p.countUnfitted(m.differences, energies)
			}
			if err == nil {
				p.offer(m)
			}
		}
		if err == nil && p.progress != nil {
			p.progress(p.slices)
		}
	}
	return err
}

// countUnfitted counts the slices that do not fit the scan, whose detector rows have those weighted sums of
// squares. A volume that is solved whole fits only if all the rows do.
func (p *problem) countUnfitted(differences Buffer, energies []float64) error {
	const deviations, share = 3, 0.05
	misfits, err := p.dot(p.weighted(differences), differences, len(energies))
	p.unfitted = 0
	// Rows that are repeated, and those that share their slices, need not fit.
	rows, ends := p.slices, 2*p.plan.endRows
	if p.plan.Whole() {
		rows = contract.Of(p.plan).Projection.Rows
	}
	for row := min(ends, (rows-1)/2); row < max(rows-ends, (rows+1)/2); row++ {
		misfit := misfits[row]
		noise := deviations * p.Iteration.Noise * p.scales[row%len(p.scales)]
		tolerated := float64(noise*noise*float64(len(p.Angles)*p.Columns)) + float64(share*share*energies[row])
		if noise > 0 && misfit > tolerated {
			p.unfitted = min(p.unfitted+int64(max(1, p.slices/len(p.scales))), int64(p.slices))
		}
	}
	return err
}

// read stores the region of the slices, from one of those that were solved on.
func (p *problem) read(dst []float32, row int) error {
	tables, region := contract.Of(p.plan), p.Region
	margin := (p.Shape(Volume)[0] - p.Size) / 2
	if tables.Whole {
		_, first := tables.Projection.Slices()
		if row += first; tables.Projection.Poses == nil { // the repeated rows have slices too
			row += p.plan.endRows
		}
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
