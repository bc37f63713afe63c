//go:build cgo && !darwin

package shaders

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/recon"
)

// mostTurns bounds a thread's loops in one dispatch. Mesa's llvmpipe ends them after 65,535 turns in all.
const mostTurns = 1 << 14

// projector is the [recon.Projector] on a GPU.
type projector struct {
	*rays.Tables
	e       *glEngine
	ctx     context.Context
	q       *glctx.Queue
	err     error
	updates int // in one dispatch
	times   recon.Stats

	shapes  [2][3]int
	buffers []*glctx.Buffer
	spaces  []recon.Space

	variant  variant        // its slices are those that a thread takes
	geometry glctx.Uniforms // those that project.glsl and its includers have
	// tables follow the volume and the views in the shaders' bindings. One of last follows them: the shifts of
	// each direction, or the sheaves of each half.
	tables []*glctx.Buffer
	last   [2]glctx.Buffer
	// The room for a transfer, for a formula's constants and for a dot product.
	arriving, constants, sums glctx.Buffer
}

func (e *glEngine) projector(ctx context.Context, tables *contract.Tables, count, updates int) (recon.Projector, error) {
	p := &projector{Tables: tables.Rays(), e: e, ctx: ctx, q: e.context.NewQueue(), updates: updates, variant: projectorVariant}
	p.shapes[recon.Volume], p.shapes[recon.Views] = p.Shapes(count)
	if p.Rows > 0 || p.shapes[recon.Volume][2] < p.variant.slices {
		p.variant.slices = 1
	}
	p.setTables()
	return p, nil
}

func (p *projector) Shape(space recon.Space) [3]int { return p.shapes[space] }

func (p *projector) Times() map[string]time.Duration {
	p.times.Add(recon.Stats{Stages: p.q.Times()})
	return p.times.Stages
}

// lines returns the length of a buffer's first axis, and the samples at each place on it.
func (p *projector) lines(b recon.Buffer) (count, samples int) {
	shape := p.shapes[p.spaces[b]]
	return shape[0], shape[1] * shape[2]
}

func (p *projector) New(space recon.Space) recon.Buffer {
	b := recon.Buffer(len(p.buffers))
	p.buffers, p.spaces = append(p.buffers, new(glctx.Buffer)), append(p.spaces, space)
	count, samples := p.lines(b)
	p.q.Reserve(p.buffers[b], 4*count*samples)
	p.q.Fill(p.buffers[b], 0, 4*count*samples, 0)
	return b
}

// finish waits for the commands so far.
func (p *projector) finish() error {
	var done glctx.Fence
	if p.err == nil {
		p.err = cmp.Or(p.q.Mark(&done), done.Wait(p.ctx))
	}
	return p.err
}

// transfer calls move for each run of the lines that some samples have in a buffer. It gives it room
// for those lines, their offset in the buffer, and the samples' part both there and where they are.
func (p *projector) transfer(b recon.Buffer, corner [3]int, samples array.Array,
	move func(room []float32, offset int, there, here array.Array),
) {
	_, line := p.lines(b)
	shape, step := p.shapes[p.spaces[b]], min(samples.Shape[0], max(1, transferBytes/(4*line)))
	room := make([]float32, step*line)
	for first := 0; first < samples.Shape[0] && p.finish() == nil; first += step {
		here := samples.Slice(0, first, min(first+step, samples.Shape[0]), 1)
		lines := room[:here.Shape[0]*line]
		there := array.Of(lines, [3]int{here.Shape[0], shape[1], shape[2]}).Part([3]int{0, corner[1], corner[2]}, here.Shape)
		move(lines, 4*(corner[0]+first)*line, there, here)
	}
}

func (p *projector) Write(dst recon.Buffer, corner [3]int, src array.Array) {
	p.transfer(dst, corner, src, func(room []float32, offset int, there, here array.Array) {
		array.Copy(there, here)
		glctx.Set(p.q, &p.arriving, room)
		p.q.Copy(p.buffers[dst], offset, &p.arriving, 4*len(room))
	})
}

func (p *projector) Read(dst array.Array, src recon.Buffer, corner [3]int) error {
	p.transfer(src, corner, dst, func(room []float32, offset int, there, here array.Array) {
		glctx.ReadAt(p.q, room, p.buffers[src], offset)
		p.err = p.q.Submit()
		array.Copy(here, there)
	})
	return p.finish() // which tells of a device that was reset meanwhile
}

// run has a shader do that many threads, each of that much work, in dispatches that a watchdog bears.
func (p *projector) run(stage string, key programKey, count, work int, uniforms glctx.Uniforms, buffers ...*glctx.Buffer) {
	p.e.submitting.Lock()
	defer p.e.submitting.Unlock()
	step := threads * min(max(p.updates/(threads*work), 64), glctx.MaxGroups)
	for first := 0; first < count && p.err == nil; first += step {
		own := maps.Clone(p.geometry)
		maps.Copy(own, uniforms)
		own["range"] = [2]int{first, min(first+step, count)}
		p.q.Lap("")
		p.q.Run(p.e.programFor(key), [3]int{ceilDiv(min(step, count-first), threads), 1, 1}, own, buffers...)
		p.q.Lap(stage)
		p.err = p.e.pace(p.ctx, p.q)
	}
}

func (p *projector) Evaluate(f *formula.Formula) {
	count, samples := p.lines(f.Buffers[0])
	uniforms, buffers := glctx.Uniforms{"samples": count * samples}, []*glctx.Buffer{&p.constants}
	for i, offset := range f.Offsets {
		uniforms[fmt.Sprint("offset", i)] = offset
	}
	for _, b := range f.Buffers {
		buffers = append(buffers, p.buffers[b])
	}
	glctx.Set(p.q, &p.constants, f.Constants)
	p.run("update", programKey{name: "formula", ending: f.GLSL()}, count*samples, 1, uniforms, buffers...)
}

func (p *projector) Dot(a, b recon.Buffer) ([]float32, error) {
	count, samples := p.lines(a)
	p.q.Reserve(&p.sums, 4*samples)
	p.q.Fill(&p.sums, 0, 4*samples, 0)
	for first := 0; first < count; first += mostTurns {
		last := min(first+mostTurns, count)
		p.run("update", programKey{name: "dot"}, samples, last-first, glctx.Uniforms{"lines": [2]int{first, last}, "samples": samples},
			&p.sums, p.buffers[a], p.buffers[b])
	}
	sums := make([]float32, samples)
	if p.finish() == nil {
		glctx.Read(p.q, sums, &p.sums)
		p.err = p.q.Submit()
		p.Times() // which frees their queries
	}
	return sums, p.err
}

func (p *projector) Close() error {
	p.q.Times()
	q := p.e.context.NewQueue() // the other may have failed
	q.Free(new(glctx.Staging), slices.Concat(p.buffers, p.tables,
		[]*glctx.Buffer{&p.arriving, &p.constants, &p.sums, &p.last[0], &p.last[1]})...)
	if err := q.Submit(); p.err == nil {
		return err
	}
	return nil
}
