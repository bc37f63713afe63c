package recon

import "github.com/tomogl/tomogl/internal/arith/formula"

// sirt shares each ray's difference out along its length, and moves each pixel by the weighted mean of what it gets.
func sirt(p *problem) (method, error) {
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

// perRay stores each ray's weight over its length.
func (p *problem) perRay(views Buffer) {
	p.Forward(views, p.mask)
	p.do(func(f *formula.Formula) {
		root := f.Load(views).AtLeast(f.Constant(1)).OverRoot() // a ray that only grazes the support counts as one pixel long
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
