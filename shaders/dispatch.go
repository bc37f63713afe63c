//go:build cgo && !darwin

package shaders

import (
	"context"
	"maps"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
)

// block is some views of some of a job's rows, which go through the stages together.
type block struct {
	e *glEngine
	*job
	views, part contract.Span
	raw         array.Array // its samples, until they are sent

	slot   *blockSlot
	staged array.Array    // the layout of the raw samples in the slot
	shared glctx.Uniforms // those that all its shaders get
}

// dispatch takes a block that was sent into the job's totals. A cone's rows are held
// until the last of them is there.
func (b *block) dispatch(ctx context.Context) error {
	q := b.compute
	b.shared = glctx.Uniforms{
		"columns": b.Columns, "views": b.views.Len(), "slices": b.part.Len(), "firstView": b.views.From,
		"pitch": b.chunk, "rows": b.rows.Len(), "firstRow": b.part.From - b.rows.From,
		"counted": [2]int{b.own.From - b.part.From, b.own.To - b.part.From},
		"points":  b.FFT.Len(), "left": b.Left,
		"stored": b.stored, "firstStored": b.Used.From - margin, "windows": b.windows, "windowShift": b.windowShift,
	}
	q.After(ctx, &b.slot.arrived)
	q.Lap("")
	b.normalise()
	b.traceLines()
	q.Lap("normalise")
	b.filter()
	q.Lap("filter")
	if err := q.Mark(&b.slot.unpacked); err != nil {
		return err
	}
	if b.Source != nil {
		return b.cone(ctx)
	}
	b.traceSignals()
	if b.Linogram != nil {
		return b.fourier(ctx)
	}
	b.quantise()
	b.traceQuantised()
	q.Lap("quantise")
	steps := glctx.Uniforms{"perPosition": 1 / float32(256*b.textureWidth), "perView": 1 / float32(powerOfTwo(b.chunk))}
	return b.backproject(ctx, steps, &b.e.decisions, &b.e.samples)
}

// runVariant dispatches one variant of a shader.
func (b *block) runVariant(name string, v variant, groups [3]int, uniforms glctx.Uniforms, buffers ...*glctx.Buffer) {
	all := maps.Clone(b.shared)
	maps.Copy(all, uniforms)
	b.compute.Run(b.e.program(name, v), groups, all, buffers...)
}

// run dispatches a shader that has no variants.
func (b *block) run(name string, groups [3]int, uniforms glctx.Uniforms, buffers ...*glctx.Buffer) {
	b.runVariant(name, variant{}, groups, uniforms, buffers...)
}

func (b *block) normalise() {
	const side = 32 // of the square in unpack.comp
	e, raw, views, rows := b.e, b.staged, b.views.Len(), b.part.Len()
	acrossSlices := raw.Order()[2] == 1
	squares := [3]int{ceilDiv(b.Columns, side), ceilDiv(views, side), rows}
	if acrossSlices {
		squares[1], squares[2] = ceilDiv(rows, side), views
	}
	b.run("unpack", squares, glctx.Uniforms{
		"strides": raw.Strides, "bits": 8 * raw.Type.Size(),
		"isSigned":     raw.Type == array.Int8 || raw.Type == array.Int16,
		"acrossSlices": acrossSlices,
	}, &b.slot.raw, &e.lines)

	b.compute.Fill(&e.invalid, 0, b.invalidBytes(), 0)
	samples := [3]int{ceilDiv(b.Columns, threads), views, rows}
	b.run("normalise", samples, glctx.Uniforms{"intensity": b.beams != nil}, &e.lines, &e.invalid, &b.planes, &b.mixes)
	b.run("repair", samples, nil, &e.lines, &e.invalid, &e.reciprocals)
	b.run("blank", samples, nil, &e.lines, &e.invalid, &b.counts)
}

func (b *block) filter() {
	e, points := b.e, b.FFT.Len()
	pairs := signals{&e.signals, points, ceilDiv(b.views.Len(), 2), b.chunk / 2}
	redundancy, byView := b.Redundancy, len(b.Redundancy) > b.Columns
	if byView {
		redundancy = redundancy[b.views.From*b.Columns : b.views.To*b.Columns]
	}
	glctx.Set(b.compute, &e.redundancy, redundancy)
	b.run("pad", [3]int{ceilDiv(points, threads), pairs.count, b.part.Len()}, glctx.Uniforms{
		"padEdge": b.PadEdge, "leak": b.Leak,
		"redundancyPitch": b.tablePitch(redundancy != nil, byView),
		"cosinePitch":     b.tablePitch(b.Source != nil && b.General == nil, b.IsCone()),
	}, &e.signals, &e.lines, &e.redundancy, &b.cosines)
	b.walk(pairs, points, &e.twiddles, true, true)
	if b.Source != nil {
		samples := [3]int{ceilDiv(b.stored, threads), b.views.Len(), b.part.Len()}
		b.run("spread", samples, glctx.Uniforms{"firstStored": b.Used.From - 1, "firstHeld": b.firstHeld(b.views)}, &e.signals, &e.samples)
	}
}

// tablePitch describes a table of weights to pad.comp.
func (b *block) tablePitch(exists, hasRows bool) int {
	switch {
	case exists && hasRows:
		return b.Columns
	case exists:
		return 0
	}
	return -1
}

// cone backprojects the filtered rows of a fan or cone beam, after the last of them.
func (b *block) cone(ctx context.Context) error {
	if b.part.To < b.rows.To {
		return nil
	}
	switch b.traceSpread(); {
	case b.Hierarchy != nil:
		return b.merge(ctx)
	case b.General != nil:
		return b.general(ctx)
	}
	across, down := b.Source.Across, b.Source.Down()
	return b.backproject(ctx, glctx.Uniforms{
		"size": b.Size, "topRow": b.scan.FirstRow + b.rows.From, "firstSlice": b.slices.From,
		"isCone": b.IsCone(),
		"across": [3]float32{across.Center, across.Low, across.High},
		"down":   [3]float32{down.Center, down.Low, down.High},
	}, &b.e.samples)
}

func (b *block) quantise() {
	e, v, views, rows := b.e, b.variant, b.views.Len(), b.part.Len()
	live := glctx.Uniforms{"live": [2]int{b.Live.From, b.Live.To}}
	b.run("peaks", [3]int{1, ceilDiv(views, 2), rows}, live, &e.signals, &e.views, &e.peaks)
	b.run("scales", [3]int{rows, 1, 1}, glctx.Uniforms{"gain": b.Gain}, &e.peaks, &e.views, &e.decisions)
	// The kernels read whole groups of views and of slices, so those are filled up with zeros.
	samples := [3]int{ceilDiv(b.stored, threads), roundUp(views, group), roundUp(rows, v.slices) / v.lanes()}
	b.runVariant("quantise", v.layout(), samples, nil, &e.signals, &e.views, &e.decisions, &e.samples)
}

// backproject runs the kernel on as many tiles at a time as the watchdog allows. Its own buffers follow the views.
func (b *block) backproject(ctx context.Context, uniforms glctx.Uniforms, own ...*glctx.Buffer) error {
	v := b.variant
	step := min(max(b.updates/(v.tile*v.tile*b.views.Len()*b.count), 1), glctx.MaxGroups)
	return b.overTiles(ctx, v.kernel, step, uniforms, append([]*glctx.Buffer{&b.e.views}, own...)...)
}

// overTiles runs a shader on the tiles of every band, step at a time. Its own buffers follow those of band.glsl.
func (b *block) overTiles(ctx context.Context, name string, step int, uniforms glctx.Uniforms,
	own ...*glctx.Buffer,
) error {
	v := b.variant
	uniforms["slices"] = b.count
	for _, band := range b.bands {
		buffers := append([]*glctx.Buffer{&band.totals, &band.corners, &band.inside}, own...)
		uniforms["bandCorner"], uniforms["bandSize"] = [2]int{band.Min.X, band.Min.Y}, [2]int{band.Dx(), band.Dy()}
		for first := 0; first < band.tiles; first += step {
			uniforms["firstTile"] = first
			b.compute.Lap("")
			b.runVariant(name, v, [3]int{min(step, band.tiles-first), ceilDiv(b.count, v.slices), 1}, uniforms, buffers...)
			b.compute.Lap("backproject")
			if err := b.e.pace(ctx, b.compute); err != nil {
				return err
			}
		}
	}
	return nil
}
