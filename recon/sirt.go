package recon

import "github.com/tomogl/tomogl/internal/arith/formula"

// sirt shares each ray's difference out along its length, and moves each pixel by the mean of what it gets.
func sirt(p *problem) error {
	step, perPixel, r, perRay := p.volumes[0], p.volumes[1], p.views[0], p.views[1]
	p.Forward(perRay, p.mask)
	p.do(func(f *formula.Formula) {
		root := f.Load(perRay).AtLeast(f.Constant(1)).OverRoot() // a ray that only grazes the support counts as one pixel long
		f.Store(perRay, root.Times(root))
	})
	p.evenness(perPixel, r)
	p.do(func(f *formula.Formula) { f.Store(perPixel, f.Load(perPixel).Times(f.Load(perPixel))) })

	p.do(func(f *formula.Formula) { f.Store(r, f.Load(p.b)) })
	for range p.Iteration.Count {
		p.do(func(f *formula.Formula) { f.Store(r, f.Load(r).Times(f.Load(perRay))) })
		p.Back(step, r)
		p.do(func(f *formula.Formula) {
			f.Store(p.x, p.bounded(f, f.Load(p.x).Plus(f.Load(step).Times(f.Load(perPixel)))))
		})
		p.Forward(r, p.x)
		p.do(func(f *formula.Formula) { f.Store(r, f.Load(p.b).Minus(f.Load(r))) })
		if err := p.report(r); err != nil {
			return err
		}
	}
	return nil
}
