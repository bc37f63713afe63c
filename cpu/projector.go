package cpu

import (
	"context"
	"image"
	"time"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// projector is the [recon.Projector] on goroutines.
type projector struct {
	*rays.Tables
	workers
	ctx        context.Context
	err        error
	loops      *rays.Set
	posed      *general.Set
	arithmetic *formula.Set

	shapes  [2][3]int
	buffers []array.Array
	memory  []*mem.Buffer
	// A point source has tiles for backprojecting and for projecting. A parallel beam has a copy of the slice,
	// and the sheared views. For any poses, slice has a band of planes.
	tiles          [2][]rayTile
	slice, sheared []float32
	// grids is nil unless that beam is projected by Fourier transforms. Slice and sheared then hold tiles.
	grids *gridding
	// used marks the views that are projected, unless it is nil. Sheaves are theirs.
	used    []bool
	sheaves [2][]rays.Sheaf
}

// Projector implements [recon.Projecting].
func (b *Backend) Projector(ctx context.Context, plan *recon.Plan, slices int) (recon.Projector, error) {
	tables := contract.Of(plan)
	if err := tables.Projection.Check(); err != nil {
		return nil, err
	}
	p := &projector{
		Tables: tables.Rays(), workers: workers{set: b.set, threads: b.threads, stages: map[string]time.Duration{}},
		ctx: ctx, loops: rays.Loops.For(b.features), posed: general.Loops.For(b.features), arithmetic: formula.Loops.For(b.features),
	}
	_, slices = b.solvers(plan, slices)
	p.shapes[recon.Volume], p.shapes[recon.Views] = p.Shapes(slices)
	p.scratch = p.allocate(b.threads * projectorScratch(&p.Spec, slices))
	slice, sheared := projectorRoom(&p.Spec)
	p.slice, p.sheared = mem.Cast[float32](p.allocate(4*slice)), mem.Cast[float32](p.allocate(4*sheared))
	if p.Fourier {
		p.grids = newGridding(&p.workers, linogram.Loops.For(b.features), p.Shear.Linogram, image.Rect(0, 0, p.Side, p.Side), p.inside, 1)
	}
	if p.Rays != nil {
		p.tiles = [2][]rayTile{p.cut(0), p.cut(rays.Band + 1)}
		p.Restrict(nil)
	}
	return p, nil
}

// projectorScratch returns the bytes that each thread needs.
func projectorScratch(spec *rays.Spec, slices int) int {
	var a arena
	switch volume, _ := spec.Shapes(slices); {
	case spec.Poses != nil:
		newRaySpace(&a, spec)
	case spec.Fourier:
		newGridSpace(&a, spec)
	case spec.Distance == 0:
		newShearSpace(&a, spec)
	case spec.Rows > 0:
		newColumnSpace(&a, spec)
	default:
		takeTile(&a, volume[2])
	}
	return a.used
}

func (p *projector) allocate(bytes int) (zeros []byte) { return p.allocateFrom(nil, bytes) }

func (p *projector) allocateFrom(allocator mem.Allocator, bytes int) (zeros []byte) {
	if p.err == nil {
		p.memory = append(p.memory, &mem.Buffer{From: allocator})
		zeros, p.err = p.memory[len(p.memory)-1].Bytes(bytes)
	}
	return zeros
}

// each runs tasks, unless there has been an error.
func (p *projector) each(stage string, tasks int, do func(space *arena, task int)) {
	if p.err == nil {
		p.err = p.stage(p.ctx, stage, tasks, do)
	}
}

func (p *projector) samples(b recon.Buffer) []float32 { return mem.Cast[float32](p.buffers[b].Data) }

func (p *projector) Shape(space recon.Space) [3]int  { return p.shapes[space] }
func (p *projector) Times() map[string]time.Duration { return p.stages }

func (p *projector) New(space recon.Space) recon.Buffer {
	shape := p.shapes[space]
	p.buffers = append(p.buffers, array.New(p.allocateFrom(mem.AllocatorOf(p.ctx), 4*shape[0]*shape[1]*shape[2]), array.Float32, shape))
	return recon.Buffer(len(p.buffers) - 1)
}

func (p *projector) Write(dst recon.Buffer, corner [3]int, src array.Array) {
	p.each("transfer", src.Shape[0], func(_ *arena, i int) {
		line := p.buffers[dst].Strides[0]
		clear(p.samples(dst)[(corner[0]+i)*line:][:line])
		array.Copy(p.buffers[dst].Part(corner, src.Shape).Slice(0, i, i+1, 1), src.Slice(0, i, i+1, 1))
	})
}

func (p *projector) Read(dst array.Array, src recon.Buffer, corner [3]int) error {
	p.each("transfer", dst.Shape[0], func(_ *arena, i int) {
		array.Copy(dst.Slice(0, i, i+1, 1), p.buffers[src].Part(corner, dst.Shape).Slice(0, i, i+1, 1))
	})
	return p.err
}

// Restrict implements [recon.Restricting].
func (p *projector) Restrict(views []bool) { p.used, p.sheaves = views, p.SheavesOf(views) }

func (p *projector) Forward(views, volume recon.Buffer) {
	switch {
	case p.err != nil:
	case p.General != nil:
		p.generalForward(views, volume)
	case p.Fourier:
		p.fourierForward(p.samples(views), p.samples(volume))
	case p.Shear != nil:
		p.shearForward(p.samples(views), p.samples(volume))
	default:
		p.tiledForward(views, volume)
	}
}

func (p *projector) Back(volume, views recon.Buffer) {
	switch {
	case p.err != nil:
	case p.General != nil:
		p.generalBack(volume, views)
	case p.Fourier:
		p.fourierBack(p.samples(volume), p.samples(views))
	case p.Shear != nil:
		p.shearBack(p.samples(volume), p.samples(views))
	default:
		p.tiledBack(volume, views)
	}
}

func (p *projector) Evaluate(f *formula.Formula) {
	const leastShare = 256 * formula.Block
	var buffers [][]float32
	for _, b := range f.Buffers {
		buffers = append(buffers, p.samples(b))
	}
	n := len(buffers[0])
	share := max(leastShare, ceilDiv(n, p.threads*formula.Block)*formula.Block)
	p.each("update", ceilDiv(n, share), func(_ *arena, task int) {
		f.Runner(p.arithmetic, buffers).Run(task*share, min(n, (task+1)*share))
	})
}

func (p *projector) Dot(a, b recon.Buffer) ([]float32, error) {
	const share = 4 * formula.Block
	line := p.buffers[a].Shape[1] * p.buffers[a].Shape[2]
	sums := make([]float32, line)
	p.each("update", ceilDiv(line, share), func(_ *arena, task int) {
		own := sums[task*share : min(line, (task+1)*share)]
		p.arithmetic.Dot(own, make([]float32, len(own)), p.samples(a)[task*share:], p.samples(b)[task*share:], line)
	})
	return sums, p.err
}

func (p *projector) Close() error {
	for _, memory := range p.memory {
		memory.Free()
	}
	return nil
}
