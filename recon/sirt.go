package recon

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
)

// sirt shares each ray's difference out along its length, and moves each pixel by the weighted mean of what it gets.
func sirt(p *problem) (method, error) {
	if p.Iteration.Subsets > 1 {
		return orderedSubsets(p)
	}
	step, perPixel, r, perRay := p.volumes[0], p.volumes[1], p.views[0], p.views[1]
	p.perRay(perRay)
	p.evenness(perPixel)
	p.do(func(f *formula.Formula) { f.Store(perPixel, f.Load(perPixel).Times(f.Load(perPixel))) })
	p.do(func(f *formula.Formula) { f.Store(r, f.Load(p.b)) })
	return method{differences: r, step: func() error {
		p.do(func(f *formula.Formula) { f.Store(r, f.Load(r).Times(f.Load(perRay))) })
		p.Back(step, r)
		p.do(func(f *formula.Formula) {
			f.Store(p.x, p.bounded(f, f.Load(p.x).Plus(f.Load(step).Times(f.Load(perPixel)))))
		})
		p.Forward(r, p.x)
		p.do(func(f *formula.Formula) { f.Store(r, f.Load(p.b).Minus(f.Load(r))) })
		return nil
	}}, nil
}

// TakesSubsets reports whether the plan's [Iteration] may have Subsets.
func (p *Plan) TakesSubsets() bool {
	return p.settings.Method == SIRT && p.Whole() && contract.Of(p).Projection.Poses == nil
}

// orderedSubsets is sirt with one subset of the views in each iteration. A view's differences are those from before
// its latest iteration, until the last one renews them all.
func orderedSubsets(p *problem) (method, error) {
	views, restricts := p.Projector.(Restricting)
	if !restricts {
		return method{}, errors.New("this backend's projector cannot take subsets of the views")
	}
	step, perPixel, r, perRay := p.volumes[0], p.volumes[1], p.views[0], p.views[1]
	subsets := subsetsOf(p.Angles, p.Iteration.Subsets)
	p.perRay(perRay)
	// A pixel's step is that of the subset that sees it most, so none overshoots where only a few views reach.
	for _, subset := range subsets {
		views.Restrict(subset)
		p.Back(step, p.w)
		p.do(func(f *formula.Formula) { f.Store(perPixel, f.Load(perPixel).AtLeast(f.Load(step))) })
	}
	views.Restrict(nil)
	p.do(func(f *formula.Formula) {
		root := f.Load(perPixel).AtLeast(f.Constant(1)).OverRoot()
		f.Store(perPixel, root.Times(root))
	})
	p.do(func(f *formula.Formula) { f.Store(r, f.Load(p.b)) })
	// turn makes differences of projections, and projections of differences.
	turn := func(f *formula.Formula) formula.Value {
		turned := f.Load(p.b).Minus(f.Load(r))
		f.Store(r, turned)
		return turned
	}
	return method{differences: r, step: func() error {
		done := len(p.misfits) - 1
		views.Restrict(subsets[done%len(subsets)])
		p.do(func(f *formula.Formula) { turn(f) })
		p.Forward(r, p.x)
		p.do(func(f *formula.Formula) { f.Store(p.spare, turn(f).Times(f.Load(perRay))) })
		p.Back(step, p.spare)
		p.do(func(f *formula.Formula) {
			f.Store(p.x, p.bounded(f, f.Load(p.x).Plus(f.Load(step).Times(f.Load(perPixel)))))
		})
		if views.Restrict(nil); done+1 == p.Iteration.Count {
			p.Forward(r, p.x)
			p.do(func(f *formula.Formula) { turn(f) })
		}
		return nil
	}}, nil
}

// subsetsOf deals the views into subsets by their angles, and returns those in an order in which each lies far from the last few.
func subsetsOf(angles []float64, count int) [][]bool {
	byAngle, order := make([]int, len(angles)), make([]int, count)
	for view := range byAngle {
		byAngle[view] = view
	}
	copy(order, byAngle)
	slices.SortStableFunc(byAngle, func(a, b int) int {
		return cmp.Compare(math.Remainder(angles[a], 2*math.Pi), math.Remainder(angles[b], 2*math.Pi))
	})
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(bits.Reverse(uint(a)), bits.Reverse(uint(b))) })
	subsets := make([][]bool, count)
	for i, first := range order {
		subsets[i] = make([]bool, len(angles))
		for rank := first; rank < len(angles); rank += count {
			subsets[i][byAngle[rank]] = true
		}
	}
	return subsets
}

// perRay stores each ray's weight over its length.
func (p *problem) perRay(views Buffer) {
	// A ray that only grazes the support counts as one pixel long. Transforms ring, so one beside a long edge takes more than its sum shows.
	least := float32(1)
	if spec := &contract.Of(p.plan).Projection; spec.Fourier {
		least = max(1, float32(4*spec.Side/len(spec.Angles)))
	}
	p.Forward(views, p.mask)
	p.do(func(f *formula.Formula) {
		root := f.Load(views).AtLeast(f.Constant(least)).OverRoot()
		f.Store(views, root.Times(root).Times(f.Load(p.w)))
	})
}

// evenness stores, for each pixel, one over the root of the weighted length of all rays within it.
func (p *problem) evenness(volume Buffer) {
	p.Back(volume, p.w)
	p.do(func(f *formula.Formula) {
		f.Store(volume, f.Load(volume).AtLeast(f.Constant(1)).OverRoot().Times(f.Load(p.mask)))
	})
}
