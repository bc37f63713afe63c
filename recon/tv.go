package recon

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
)

// These divide TV's steps among its variables. They were the fastest on heads of 256 to 768 pixels from 45 to 360 views.
const (
	// tvGain is the share of a view's finest differences that its dual variable takes in one step.
	tvGain = 0.25
	// tvShare is the part of the longest stable step that the views get. The gradients get the rest.
	tvShare = 0.5
	// tvInnerShare is the views' part where the gradients have steps of their own. The method is stable up to 4/3.
	tvInnerShare = 1.2
	// tvInnerTurn is such a step, as a multiple of one over the gradient's squared norm. It is stable below 2.
	tvInnerTurn = 1.9
	// tvRadix is how much wider each blur of the filter is than the last.
	tvRadix = 4
)

// tv is the primal-dual method of Chambolle and Pock. Its step among the views is a filter like the ramp,
// so that fine detail settles as fast as coarse. That changes the way, and not where it ends.
//
// The filter is a sum of differences between pairs of samples. Each pair counts by the product of its weights, which keeps
// the step stable whatever those are. The views' dual variable is u times the weights.
//
// With inner steps, each iteration denoises by so many of Chambolle's projections, which go on from where the last ones ended.
func tv(p *problem) (method, error) {
	norm, err := p.norm()
	if err != nil {
		return method{}, err
	}
	ahead, inner := p.volumes[0], p.Iteration.Inner
	u, r, source, own := p.views[0], p.views[1], p.views[2], p.views[3]
	share, turn := tvShare, 1-tvShare
	if inner > 0 {
		share, turn = tvInnerShare, tvInnerTurn
	}
	step := share * (1 - tvGain) / (tvGain * norm)
	g := p.newGradients(step, turn)

	// Own is the share of a sample's own difference in its step.
	p.do(func(f *formula.Formula) { f.Store(source, f.Constant(0).Minus(f.Load(p.w))) })
	rest := p.addBlurs(own, source, tvGain)
	p.do(func(f *formula.Formula) { f.Store(own, f.Load(own).Plus(f.Constant(rest))) })

	p.startAsSIRT(ahead, source)
	p.do(func(f *formula.Formula) {
		difference := f.Load(source).Minus(f.Load(p.b))
		f.Store(r, difference)
		f.Store(source, difference)
	})
	stepViews := func() {
		p.do(func(f *formula.Formula) {
			difference := f.Load(source)
			f.Store(u, f.Load(u).Plus(difference.Times(f.Load(own))))
			f.Store(source, difference.Times(f.Load(p.w)))
		})
		p.addBlurs(u, source, tvGain)
	}
	descend := func(f *formula.Formula) formula.Value { return f.Load(p.x).Minus(f.Load(ahead).Scaled(float32(step))) }
	m := method{differences: r, volumes: p.volumes, views: []Buffer{u, source}}
	m.step = func() error {
		stepViews()
		g.ascend(ahead)
		p.Back(ahead, p.weighted(u))
		p.do(func(f *formula.Formula) {
			x := g.flattened(f, descend(f))
			f.Store(p.x, x)
			f.Store(ahead, x.Plus(x.Minus(f.Load(p.x))))
		})
		// x is midway between the last x and ahead, and so are its projections.
		p.Forward(source, ahead)
		p.do(func(f *formula.Formula) {
			difference := f.Load(source).Minus(f.Load(p.b))
			f.Store(r, f.Load(r).Plus(difference).Scaled(0.5))
			f.Store(source, difference.Minus(f.Load(u)))
		})
		return nil
	}
	if inner == 0 {
		return m, nil
	}
	m.step = func() error {
		stepViews()
		p.Back(ahead, p.weighted(u))
		p.do(func(f *formula.Formula) { f.Store(p.x, descend(f)) })
		for range inner {
			p.do(func(f *formula.Formula) { f.Store(ahead, g.flattened(f, f.Load(p.x))) })
			g.ascend(ahead)
		}
		p.do(func(f *formula.Formula) { f.Store(p.x, g.flattened(f, f.Load(p.x))) })
		p.Forward(source, p.x)
		p.do(func(f *formula.Formula) {
			difference := f.Load(source).Minus(f.Load(p.b))
			f.Store(r, difference)
			f.Store(source, difference.Plus(difference.Minus(f.Load(r))).Minus(f.Load(u)))
		})
		return nil
	}
	return m, nil
}

// startAsSIRT stores in x and in a copy where one iteration of SIRT ends, and its projections in some views.
// From zero, what lies beside the detector would stay at its rim for long.
func (p *problem) startAsSIRT(copied, views Buffer) {
	p.perRay(views)
	p.do(func(f *formula.Formula) { f.Store(views, f.Load(views).Times(f.Load(p.b))) })
	p.Back(p.x, views)
	p.evenness(copied)
	p.do(func(f *formula.Formula) {
		x := p.bounded(f, f.Load(p.x).Times(f.Load(copied)).Times(f.Load(copied)))
		f.Store(p.x, x)
		f.Store(copied, x)
	})
	p.Forward(views, p.x)
}

// gradients are TV's dual variable: a vector for each pixel, within the unit ball.
type gradients struct {
	*problem
	duals      []Buffer
	neighbours []int
	pull, turn []float32 // for each lane
}

// newGradients returns them for a step of x, and one of their own as a share of the longest that goes with it.
func (p *problem) newGradients(step, turn float64) gradients {
	shape, duals := p.Shape(Volume), p.volumes[1:]
	return gradients{
		p, duals, []int{shape[1] * shape[2], shape[2], 1}[:len(duals)],
		p.perLane(func(l lane, scale float64) float64 { return step * l.weight * scale }),
		p.perLane(func(l lane, scale float64) float64 {
			return min(turn/(float64(4*len(duals))*step*l.weight*scale), 0x1p30)
		}),
	}
}

// ascend moves each vector along a volume's gradient.
func (g gradients) ascend(volume Buffer) {
	g.do(func(f *formula.Formula) {
		here, factor, length := f.Load(volume), f.Constant(g.turn...), f.Constant(0)
		var moved []formula.Value
		for i, dual := range g.duals {
			v := f.Load(dual).Plus(f.Beside(volume, g.neighbours[i]).Minus(here).Times(factor))
			moved, length = append(moved, v), length.Plus(v.Times(v))
		}
		shrink := length.AtLeast(f.Constant(1)).OverRoot()
		for i, dual := range g.duals {
			f.Store(dual, moved[i].Times(shrink))
		}
	})
}

// flattened returns a value of x that has moved by the vectors' divergence, within the bounds.
func (g gradients) flattened(f *formula.Formula, x formula.Value) formula.Value {
	divergence := f.Constant(0)
	for i, dual := range g.duals {
		divergence = divergence.Plus(f.Load(dual).Minus(f.Beside(dual, -g.neighbours[i])))
	}
	return g.bounded(f, x.Plus(divergence.Scaled(g.pull...)))
}

// addBlurs adds to sum what the filter takes off some views, times a gain: the filter is that gain less ever wider blurs, which run on
// from each view's end into the next. It returns what the filter leaves of a constant, and uses up source and the spare buffer.
//
// A detail w columns wide is seen alike by the views within w/side radians of each other, and the filter divides by their number.
func (p *problem) addBlurs(sum, source Buffer, gain float64) (rest float32) {
	blurred := p.spare
	shape, side := p.Shape(Views), p.Shape(Volume)[0]
	share := func(width int) float64 { return 1 / float64(side+shape[0]*min(width, side)) }
	for width := 1; width == 1 || width < side; width *= tvRadix {
		p.do(func(f *formula.Formula) {
			blur := f.Load(source).Scaled(1.0 / tvRadix)
			for k := 1; k < tvRadix; k++ {
				offset := k * width * shape[2]
				blur = blur.Plus(f.Beside(source, -offset).Plus(f.Beside(source, offset)).Scaled(float32(tvRadix-k) / (tvRadix * tvRadix)))
			}
			f.Store(blurred, blur)
			f.Store(sum, f.Load(sum).Plus(blur.Scaled(float32(gain*(share(width*tvRadix)-share(width))/share(1)))))
		})
		source, blurred = blurred, source
	}
	return float32(gain * share(side) / share(1))
}

// evenNorm returns what norm finds, or up to a quarter more, for a parallel beam whose views are about evenly spread and whose
// detector covers the grid. Otherwise it is 0. Either the finest detail of one direction is magnified most, or coarse structure that all views see.
func (p *Plan) evenNorm() float64 {
	const fine, coarse, perView, closest = 3.1, 1.85, 3.7, 0.8
	s, spec := p.inner, &contract.Of(p).Projection
	side, views := float64(spec.Side), len(s.Angles)
	if spec.Distance > 0 || spec.Poses != nil || !spec.Round || spec.Side > s.Columns+4 || math.Abs(s.Center-Middle(s.Columns)) > side/16 {
		return 0
	}
	directions := make([]float64, views)
	for i, angle := range s.Angles {
		directions[i] = math.Remainder(angle, math.Pi)
	}
	slices.Sort(directions)
	for alike := 1; alike <= 2; alike++ { // a full turn may see each direction twice
		even := true
		for i := alike; i < views && even; i++ {
			even = directions[i]-directions[i-alike] >= closest*math.Pi*float64(alike)/float64(views)
		}
		if even {
			return max(fine*side*float64(alike), float64(coarse*side)+float64(perView*float64(views)))
		}
	}
	return 0
}

// norm returns the most that projecting, filtering and backprojecting magnify a volume. It finds that
// by doing them over and over to noise, in every lane alike, and leaves views[0] and the volumes as zeros.
func (p *problem) norm() (float64, error) {
	const rounds = 10
	if known := p.plan.norm.Load(); known != 0 {
		return math.Float64frombits(known), nil
	}
	if norm := p.plan.evenNorm(); norm > 0 && p.Iteration.Inner > 0 {
		return norm, nil
	}
	x, sum, shape := p.volumes[0], p.views[0], p.Shape(Volume)
	noise, random := make([]float32, shape[0]*shape[1]), rand.NewPCG(1, 1)
	for i := range noise {
		noise[i] = float32(int(random.Uint64()>>56)-120) / 128
	}
	p.Write(x, [3]int{}, everyLane(noise, shape))
	norm := 1.0
	for round := range rounds + 1 {
		if round > 0 {
			p.do(func(f *formula.Formula) { f.Store(x, f.Load(x).Scaled(float32(1/norm))) })
			p.Forward(p.views[2], x)
			p.do(func(f *formula.Formula) { f.Store(sum, f.Load(p.views[2])) })
			p.addBlurs(sum, p.views[2], 1)
			p.Back(x, sum)
		}
		p.do(func(f *formula.Formula) { f.Store(x, f.Load(x).Times(f.Load(p.mask))) })
		squares, err := p.dot(x, x, len(p.scales))
		if err != nil {
			return 0, err
		}
		norm = max(math.Sqrt(squares[0]), 1)
	}
	p.clear(x, sum)
	p.plan.norm.Store(math.Float64bits(norm))
	return norm, nil
}
