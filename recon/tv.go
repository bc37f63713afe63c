package recon

import (
	"math"
	"math/rand/v2"

	"github.com/tomogl/tomogl/internal/arith/formula"
)

// These divide TV's steps among its variables. They were the fastest on heads of 256 to 768 pixels from 45 to 360 views.
const (
	// tvGain is the share of a view's finest differences that its dual variable takes in one step.
	tvGain = 0.25
	// tvShare is the part of the longest stable step that the views get. The gradients get the rest.
	tvShare = 0.5
	// tvRadix is how much wider each blur of the filter is than the last.
	tvRadix = 4
)

// tv is the primal-dual method of Chambolle and Pock. Its step among the views is a filter like the ramp,
// so that fine detail settles as fast as coarse. That changes the way, and not where it ends.
//
// The filter is a sum of differences between pairs of samples. Each pair counts by the product of its weights, which keeps
// the step stable whatever those are. The views' dual variable is u times the weights.
func tv(p *problem) (method, error) {
	norm, err := p.norm()
	if err != nil {
		return method{}, err
	}
	ahead, duals := p.volumes[0], p.volumes[1:]
	u, r, source, own := p.views[0], p.views[1], p.views[2], p.views[3]
	shape := p.Shape(Volume)
	neighbours := []int{shape[1] * shape[2], shape[2], 1}[:len(duals)]
	step := tvShare * (1 - tvGain) / (tvGain * norm)
	pull := p.perLane(func(l lane, scale float64) float64 { return step * l.weight * scale })
	turn := p.perLane(func(l lane, scale float64) float64 {
		return min((1-tvShare)/(float64(4*len(duals))*step*l.weight*scale), 0x1p30)
	})

	// Own is the share of a sample's own difference in its step.
	p.do(func(f *formula.Formula) { f.Store(source, f.Constant(0).Minus(f.Load(p.w))) })
	rest := p.addBlurs(own, source, tvGain)
	p.do(func(f *formula.Formula) { f.Store(own, f.Load(own).Plus(f.Constant(rest))) })

	// It starts where one iteration of SIRT ends. From zero, what lies beside the detector would stay at its rim for long.
	p.perRay(source)
	p.do(func(f *formula.Formula) { f.Store(source, f.Load(source).Times(f.Load(p.b))) })
	p.Back(p.x, source)
	p.evenness(ahead)
	p.do(func(f *formula.Formula) {
		x := p.bounded(f, f.Load(p.x).Times(f.Load(ahead)).Times(f.Load(ahead)))
		f.Store(p.x, x)
		f.Store(ahead, x)
	})
	p.Forward(source, p.x)
	p.do(func(f *formula.Formula) {
		difference := f.Load(source).Minus(f.Load(p.b))
		f.Store(r, difference)
		f.Store(source, difference)
	})
	return method{differences: r, volumes: p.volumes, views: []Buffer{u, source}, step: func() error {
		p.do(func(f *formula.Formula) {
			difference := f.Load(source)
			f.Store(u, f.Load(u).Plus(difference.Times(f.Load(own))))
			f.Store(source, difference.Times(f.Load(p.w)))
		})
		p.addBlurs(u, source, tvGain)
		// Each pixel's dual vector moves along the gradient, and stays within the unit ball.
		p.do(func(f *formula.Formula) {
			here, factor, length := f.Load(ahead), f.Constant(turn...), f.Constant(0)
			var moved []formula.Value
			for i, dual := range duals {
				v := f.Load(dual).Plus(f.Beside(ahead, neighbours[i]).Minus(here).Times(factor))
				moved, length = append(moved, v), length.Plus(v.Times(v))
			}
			shrink := length.AtLeast(f.Constant(1)).OverRoot()
			for i, dual := range duals {
				f.Store(dual, moved[i].Times(shrink))
			}
		})
		p.Back(ahead, p.weighted(u))
		p.do(func(f *formula.Formula) {
			old, divergence := f.Load(p.x), f.Constant(0)
			for i, dual := range duals {
				divergence = divergence.Plus(f.Load(dual).Minus(f.Beside(dual, -neighbours[i])))
			}
			x := p.bounded(f, old.Minus(f.Load(ahead).Scaled(float32(step))).Plus(divergence.Scaled(pull...)))
			f.Store(p.x, x)
			f.Store(ahead, x.Plus(x.Minus(old)))
		})
		// x is midway between the last x and ahead, and so are its projections.
		p.Forward(source, ahead)
		p.do(func(f *formula.Formula) {
			difference := f.Load(source).Minus(f.Load(p.b))
			f.Store(r, f.Load(r).Plus(difference).Scaled(0.5))
			f.Store(source, difference.Minus(f.Load(u)))
		})
		return nil
	}}, nil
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

// norm returns the most that projecting, filtering and backprojecting magnify a volume. It finds that
// by doing them over and over to noise, in every lane alike, and leaves views[0] and the volumes as zeros.
func (p *problem) norm() (float64, error) {
	const rounds = 10
	if known := p.plan.norm.Load(); known != 0 {
		return math.Float64frombits(known), nil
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
