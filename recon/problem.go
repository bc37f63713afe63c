package recon

import (
	"fmt"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/formula"
)

// problem is the slices that a projector holds together.
type problem struct {
	Projector
	Settings
	plan        *Plan
	progress    func(slices int)
	checkpoints Checkpoints // or nil

	// x becomes the slices. Mask is 1 where they may be other than zero, b is the attenuation, and w its weights.
	// Spare is views that nothing keeps.
	x, mask, b, w, spare Buffer
	// volumes and views are the solver's own. They start as zeros.
	volumes, views []Buffer

	slices   int
	scales   scales
	lanes    []lane    // those beyond it have the last one's settings
	unfitted int64     // as in Stats
	misfits  []float64 // as in Stats
	limits   []float64 // the misfit of each lane beyond which it has diverged
}

// lane has the settings that slices which are solved together need not share.
type lane struct {
	weight float64
	bounds [2]float64
}

func newProblem(projector Projector, plan *Plan) *problem {
	p := &problem{Projector: projector, Settings: plan.inner, plan: plan}
	p.lanes = []lane{{p.Iteration.Weight, p.Iteration.Bounds}}
	p.x, p.mask, p.b, p.w, p.spare = p.New(Volume), p.New(Volume), p.New(Views), p.New(Views), p.New(Views)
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

// load takes the attenuation of some rows, of which the marked samples were not measured, and blurs each of its lines
// by some share. It leaves the weights in its place.
func (p *problem) load(sinograms []float32, unmeasured []bool, blur func(line int) float64) (err error) {
	rows := len(sinograms) / len(p.Angles) / p.Columns
	air, full := float32(p.Iteration.Air), p.Iteration.FullWeight
	for i := range rows * len(p.Angles) {
		level(sinograms[i*p.Columns:][:p.Columns], unmeasured[i*p.Columns:][:p.Columns], air, float32(blur(i)))
	}
	if p.scales, err = newScales(sinograms, p.plan, rows, p.Shape(Volume)[2]); err != nil {
		return err
	}
	if p.misfits != nil {
		p.clear(append(p.volumes, p.x)...)
		p.clear(p.views...)
	}
	p.misfits, p.limits = nil, nil
	samples := array.Of(sinograms, [3]int{rows, len(p.Angles), p.Columns}).Permute([3]int{1, 2, 0})
	p.Write(p.b, [3]int{}, samples)
	rescale(p, p.b, p.scales.times(1))
	const darkest = 20 // beyond the full weight
	for i, sample := range sinograms {
		switch {
		case unmeasured[i]:
			sinograms[i] = 0
		case full > 0 && float64(sample) > full:
			sinograms[i] = float32(exact.Exp(max(full-float64(sample), -darkest)))
		default:
			sinograms[i] = 1
		}
	}
	p.Write(p.w, [3]int{}, samples)
	return nil
}

// level takes the level of air off a line, and moves each sample by a share of the way to each neighbour that was measured.
func level(line []float32, unmeasured []bool, air, share float32) {
	var left float32
	for k, own := range line {
		var pull float32
		if k > 0 && !unmeasured[k-1] {
			pull = left - own
		}
		if k+1 < len(line) && !unmeasured[k+1] {
			pull += line[k+1] - own
		}
		line[k], left = own+float32(share*pull)-air, own
	}
}

// start returns the plan's method, before its first iteration.
func (p *problem) start() (method, error) {
	if err := p.report(p.b); err != nil {
		return method{}, err
	}
	return p.plan.solver().start(p)
}

// iterate makes one iteration, and records its misfit.
func (p *problem) iterate(m method) error {
	if err := m.step(); err != nil {
		return err
	}
	return p.report(m.differences)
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

// perLane returns a formula's constant that follows from each lane's settings and scale.
func (p *problem) perLane(value func(l lane, scale float64) float64) []float32 {
	return each(p.scales, func(i int, scale float64) float64 { return value(p.lanes[min(i, len(p.lanes)-1)], scale) })
}

// bounded returns a value of x within the bounds.
func (p *problem) bounded(f *formula.Formula, x formula.Value) formula.Value {
	end := func(i int) formula.Value {
		return f.Constant(p.perLane(func(l lane, scale float64) float64 { return l.bounds[i] * p.voxelSize() * scale })...)
	}
	return x.AtLeast(end(0)).AtMost(end(1)).Times(f.Load(p.mask))
}

// weighted returns the spare buffer, with some views times their weights.
func (p *problem) weighted(views Buffer) Buffer {
	p.do(func(f *formula.Formula) { f.Store(p.spare, f.Load(views).Times(f.Load(p.w))) })
	return p.spare
}

// dot returns the dot product of each of so many lanes, or for one that of the whole buffers.
func (p *problem) dot(a, b Buffer, lanes int) ([]float64, error) {
	line, err := p.Dot(a, b)
	sums := make([]float64, lanes)
	for i, sum := range line {
		sums[i%lanes] += float64(sum)
	}
	return sums, err
}

// report records the differences from the attenuation, before the first iteration or after one.
func (p *problem) report(differences Buffer) error {
	// Bounds can make the first iteration fit worse than no object does, so the limits wait for it.
	const tolerated, settled = 100, 2
	squares, err := p.dot(p.weighted(differences), differences, len(p.scales))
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
	p.misfits = append(p.misfits, misfit)
	return nil
}
