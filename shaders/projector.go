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
	limits  glctx.Limits

	shapes  [2][3]int
	spans   [2][]contract.Span // the lines in each part of a space's buffers
	buffers [][]*glctx.Buffer  // their parts
	spaces  []recon.Space
	// windows hold a part together with what lies beside it.
	windows [formula.MostBuffers]glctx.Buffer

	variant  variant        // its slices are those that a thread takes
	geometry glctx.Uniforms // those that project.glsl and its includers have
	// tables follow the volume and the views in the shaders' bindings. One of last follows them: the shifts of
	// each direction, or the sheaves of each half.
	tables []*glctx.Buffer
	last   [2]glctx.Buffer
	grids  gridding // if the lines are summed by Fourier transforms
	// used marks the views that are projected, unless it is nil. Sheaves are theirs.
	used    []bool
	sheaves [2][]rays.Sheaf
	// The room for a transfer, for a formula's constants and for a dot product.
	arriving, constants, sums glctx.Buffer
}

func (e *glEngine) projector(ctx context.Context, tables *contract.Tables, count, updates int, limits glctx.Limits) (
	recon.Projector, error,
) {
	p := &projector{Tables: tables.Rays(), e: e, ctx: ctx, q: e.context.NewQueue(), updates: updates, variant: projectorVariant}
	p.limits = limits
	p.shapes[recon.Volume], p.shapes[recon.Views] = p.Shapes(count)
	if p.Rows > 0 || p.shapes[recon.Volume][2] < p.variant.slices {
		p.variant.slices = 1
	}
	for space, shape := range p.shapes {
		p.spans[space] = partsOf(shape, recon.Space(space), &p.Spec, limits)
	}
	p.setTables()
	return p, nil
}

func (p *projector) Shape(space recon.Space) [3]int { return p.shapes[space] }

func (p *projector) Times() map[string]time.Duration {
	p.times.Add(recon.Stats{Stages: p.q.Times()})
	return p.times.Stages
}

// parts returns which places on a buffer's first axis each of its parts has, and the samples at each place.
func (p *projector) parts(b recon.Buffer) (lines []contract.Span, samples int) {
	shape := p.shapes[p.spaces[b]]
	return p.spans[p.spaces[b]], shape[1] * shape[2]
}

func (p *projector) New(space recon.Space) recon.Buffer {
	b := recon.Buffer(len(p.buffers))
	p.buffers, p.spaces = append(p.buffers, nil), append(p.spaces, space)
	parts, samples := p.parts(b)
	for _, lines := range parts {
		part := new(glctx.Buffer)
		p.buffers[b] = append(p.buffers[b], part)
		p.q.Reserve(part, 4*lines.Len()*samples)
		p.q.Fill(part, 0, 4*lines.Len()*samples, 0)
	}
	return b
}

// window copies a run of a buffer's samples from its parts to one of the windows. Beyond the buffer's ends it has zeros.
func (p *projector) window(number int, b recon.Buffer, run contract.Span) *glctx.Buffer {
	window := &p.windows[number]
	if buffer, _ := room(p.limits); 4*run.Len() > buffer {
		p.err = cmp.Or(p.err, fmt.Errorf("the projector needs %d MiB in one buffer, where the GPU has %d", run.Len()>>18, buffer>>20))
		return window
	}
	parts, samples := p.parts(b)
	p.q.Reserve(window, 4*run.Len())
	p.q.Fill(window, 0, 4*run.Len(), 0)
	for i, lines := range parts {
		start := lines.From * samples
		if from, to := max(run.From, start), min(run.To, lines.To*samples); from < to {
			p.q.Copy(window, 4*(from-run.From), p.buffers[b][i], 4*(from-start), 4*(to-from))
		}
	}
	return window
}

// finish waits for the commands so far.
func (p *projector) finish() error {
	var done glctx.Fence
	if p.err == nil {
		p.err = cmp.Or(p.q.Mark(&done), done.Wait(p.ctx))
	}
	return p.err
}

// transfer calls move for each run of the lines that some samples have in a buffer. It gives it room for those lines,
// the buffer's part and their offset in it, and the samples both as they lie in the room and where they are.
func (p *projector) transfer(b recon.Buffer, corner [3]int, samples array.Array,
	move func(room []float32, part *glctx.Buffer, offset int, there, here array.Array),
) {
	parts, line := p.parts(b)
	shape, step := p.shapes[p.spaces[b]], min(samples.Shape[0], max(1, transferBytes/(4*line)))
	room := make([]float32, step*line)
	for i, own := range parts {
		stop := min(own.To, corner[0]+samples.Shape[0])
		for first := max(own.From, corner[0]); first < stop && p.finish() == nil; first += step {
			here := samples.Slice(0, first-corner[0], min(first+step, stop)-corner[0], 1)
			lines := room[:here.Shape[0]*line]
			there := array.Of(lines, [3]int{here.Shape[0], shape[1], shape[2]}).Part([3]int{0, corner[1], corner[2]}, here.Shape)
			move(lines, p.buffers[b][i], 4*(first-own.From)*line, there, here)
		}
	}
}

func (p *projector) Write(dst recon.Buffer, corner [3]int, src array.Array) {
	p.transfer(dst, corner, src, func(room []float32, part *glctx.Buffer, offset int, there, here array.Array) {
		array.Copy(there, here)
		glctx.Set(p.q, &p.arriving, room)
		p.q.Copy(part, offset, &p.arriving, 0, 4*len(room))
	})
}

func (p *projector) Read(dst array.Array, src recon.Buffer, corner [3]int) error {
	p.transfer(src, corner, dst, func(room []float32, part *glctx.Buffer, offset int, there, here array.Array) {
		glctx.ReadAt(p.q, room, part, offset)
		p.err = p.q.Submit()
		array.Copy(here, there)
	})
	return p.finish() // which tells of a device that was reset meanwhile
}

// step runs some dispatches that a watchdog bears together.
func (p *projector) step(stage string, dispatch func()) {
	p.e.submitting.Lock()
	defer p.e.submitting.Unlock()
	if p.err == nil {
		p.q.Lap("")
		dispatch()
		p.q.Lap(stage)
		p.err = cmp.Or(p.err, p.e.pace(p.ctx, p.q))
	}
}

// run has a shader do that many threads, each of that much work, in dispatches that a watchdog bears.
func (p *projector) run(stage string, key programKey, count, work int, uniforms glctx.Uniforms, buffers ...*glctx.Buffer) {
	p.runSome(stage, key, contract.Span{To: count}, work, uniforms, buffers...)
}

// runSome is run for the threads with some numbers.
func (p *projector) runSome(stage string, key programKey, numbers contract.Span, work int, uniforms glctx.Uniforms, buffers ...*glctx.Buffer) {
	count := numbers.To
	step := threads * min(max(p.updates/(threads*work), 64), glctx.MaxGroups)
	for first := numbers.From; first < count && p.err == nil; first += step {
		own := maps.Clone(p.geometry)
		maps.Copy(own, uniforms)
		own["range"] = [2]int{first, min(first+step, count)}
		p.step(stage, func() {
			p.q.Run(p.e.programFor(key), [3]int{ceilDiv(min(step, count-first), threads), 1, 1}, own, buffers...)
		})
	}
}

func (p *projector) Evaluate(f *formula.Formula) {
	parts, samples := p.parts(f.Buffers[0])
	// What is read beside its own place may lie in another part, so it is read from a window.
	reach, margins := 0, make([]int, len(f.Buffers))
	for _, step := range f.Steps {
		if step.Op == formula.Load && len(parts) > 1 {
			margins[step.A] = max(margins[step.A], f.Offsets[step.B], -f.Offsets[step.B])
			reach = max(reach, margins[step.A])
		}
	}
	uniforms, key := glctx.Uniforms{}, programKey{name: "formula", ending: f.GLSL()}
	for _, step := range f.Steps {
		if step.Op == formula.Load {
			uniforms[fmt.Sprint("offset", step.B)] = f.Offsets[step.B] + margins[step.A]
		}
	}
	glctx.Set(p.q, &p.constants, f.Constants)
	for i, lines := range parts {
		buffers, windows := []*glctx.Buffer{&p.constants}, 0
		for j, b := range f.Buffers {
			buffers = append(buffers, p.buffers[b][i])
			if margins[j] > 0 {
				buffers[1+j] = p.window(windows, b, contract.Span{From: lines.From*samples - margins[j], To: lines.To*samples + margins[j]})
				windows++
			}
		}
		uniforms["samples"] = lines.Len()*samples + 2*reach
		p.run("update", key, lines.Len()*samples, 1, uniforms, buffers...)
	}
}

func (p *projector) Dot(a, b recon.Buffer) ([]float32, error) {
	parts, samples := p.parts(a)
	p.q.Reserve(&p.sums, 4*samples)
	p.q.Fill(&p.sums, 0, 4*samples, 0)
	for i, part := range parts {
		for _, lines := range cut(part.Len(), mostTurns) {
			p.run("update", programKey{name: "dot"}, samples, lines.Len(), glctx.Uniforms{"lines": [2]int{lines.From, lines.To}, "samples": samples},
				&p.sums, p.buffers[a][i], p.buffers[b][i])
		}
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
	all := slices.Concat(slices.Concat(p.buffers...), p.tables, []*glctx.Buffer{&p.arriving, &p.constants, &p.sums, &p.last[0], &p.last[1]})
	for i := range p.windows {
		all = append(all, &p.windows[i])
	}
	if p.Fourier {
		all = append(all, p.grids.space.buffers()...)
	}
	q.Free(new(glctx.Staging), all...)
	if err := q.Submit(); p.err == nil {
		return err
	}
	return nil
}
