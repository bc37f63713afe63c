//go:build cgo && !darwin

package shaders

import (
	"cmp"
	"maps"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
)

// blockRun dispatches the stages of some views of some rows. After an error it does nothing.
type blockRun struct {
	e *glEngine
	*job
	views, count int
	shared       glctx.Uniforms
	err          error
}

// addBlock queues the commands that take staged views of some of the scan's rows
// into the job's totals. A cone's are held until the last of its rows is there.
func (e *glEngine) addBlock(j *job, views, rows contract.Span, upload *glctx.Staging, staged array.Array) error {
	redundancy := j.Redundancy
	if len(redundancy) > j.Columns {
		redundancy = redundancy[views.From*j.Columns : views.To*j.Columns]
	}
	if err := cmp.Or(e.raw.Reserve(len(upload.Data)), glctx.Set(&e.redundancy, redundancy)); err != nil {
		return err
	}
	r := &blockRun{e: e, job: j, views: views.Len(), count: rows.Len(), shared: glctx.Uniforms{
		"columns": j.Columns, "views": views.Len(), "slices": rows.Len(), "firstView": views.From, "pitch": j.chunk,
		"rows": j.rows.Len(), "firstRow": rows.From - j.rows.From, "counted": [2]int{j.own.From - rows.From, j.own.To - rows.From},
		"points": j.FFT.Len(), "left": j.Left,
		"stored": j.stored, "firstStored": j.Used.From - margin, "windows": j.windows, "windowShift": j.windowShift,
	}}
	j.stopwatch.Lap("")
	upload.Send(&e.raw)
	j.stopwatch.Lap("upload")
	r.normalise(staged)
	j.stopwatch.Lap("normalise")
	r.filter()
	j.stopwatch.Lap("filter")
	if j.Source != nil {
		r.cone(rows.To == j.rows.To)
	} else {
		r.quantise()
		j.stopwatch.Lap("quantise")
		r.backproject(glctx.Uniforms{"perPosition": 1 / float32(256*j.textureWidth), "perView": 1 / float32(powerOfTwo(j.chunk))},
			&e.decisions, &e.corners, &e.inside, &e.samples)
	}
	j.stopwatch.Lap("backproject")
	return r.err
}

// use selects a shader, or returns nil.
func (r *blockRun) use(name string, v variant, uniforms glctx.Uniforms, buffers ...*glctx.Buffer) (program *glctx.Program) {
	if r.err == nil {
		program, r.err = r.e.program(name, v)
	}
	if program != nil {
		all := maps.Clone(r.shared)
		maps.Copy(all, uniforms)
		program.Use(all, buffers...)
	}
	return program
}

// run dispatches a shader that has no variants.
func (r *blockRun) run(name string, groups [3]int, uniforms glctx.Uniforms, buffers ...*glctx.Buffer) {
	if r.use(name, variant{}, uniforms, buffers...) != nil {
		glctx.Dispatch(groups[0], groups[1], groups[2])
		glctx.Barrier()
	}
}

func (r *blockRun) normalise(raw array.Array) {
	const side = 32 // of the square in unpack.comp
	e, acrossSlices := r.e, raw.Order()[2] == 1
	squares := [3]int{ceilDiv(r.Columns, side), ceilDiv(r.views, side), r.count}
	if acrossSlices {
		squares[1], squares[2] = ceilDiv(r.count, side), r.views
	}
	r.run("unpack", squares, glctx.Uniforms{
		"strides": raw.Strides, "bits": 8 * raw.Type.Size(), "isSigned": raw.Type == array.Int8 || raw.Type == array.Int16,
		"acrossSlices": acrossSlices,
	}, &e.raw, &e.lines)

	e.invalid.Clear(r.invalidBytes())
	samples := [3]int{ceilDiv(r.Columns, threads), r.views, r.count}
	r.run("normalise", samples, glctx.Uniforms{"intensity": r.planes != nil}, &e.lines, &e.invalid, &e.planes, &e.mixes)
	r.run("repair", samples, glctx.Uniforms{}, &e.lines, &e.invalid, &e.reciprocals)
	r.run("blank", samples, glctx.Uniforms{}, &e.lines, &e.invalid, &e.counts)
}

func (r *blockRun) filter() {
	e, points := r.e, r.FFT.Len()
	each := func(groups int) [3]int { return [3]int{groups, ceilDiv(r.views, 2), r.count} }
	stage := func(quarter int, forward bool) {
		r.run("stage", each(points/4/threads), glctx.Uniforms{"quarter": quarter, "isForward": forward}, &e.signals, &e.twiddles)
	}
	r.run("pad", each(ceilDiv(points, threads)), glctx.Uniforms{
		"padEdge": r.PadEdge, "leak": r.Leak,
		"redundancyPitch": r.tablePitch(r.Redundancy != nil, len(r.Redundancy) > r.Columns), "cosinePitch": r.tablePitch(r.Source != nil, r.IsCone()),
	}, &e.signals, &e.lines, &e.redundancy, &e.cosines)
	size := points
	for ; size > leaf; size /= 4 {
		stage(size/4, true)
	}
	r.run("convolve", each(points/size), glctx.Uniforms{"size": size}, &e.signals, &e.twiddles, &e.response)
	for ; size < points; size *= 4 {
		stage(size, false)
	}
	glctx.Flush()
}

// tablePitch describes a table of weights to pad.comp.
func (r *blockRun) tablePitch(exists, hasRows bool) int {
	switch {
	case hasRows:
		return r.Columns
	case exists:
		return 0
	}
	return -1
}

// cone keeps the filtered rows of a fan or cone beam, and backprojects them after the last.
func (r *blockRun) cone(last bool) {
	e, across, down := r.e, r.Source.Across, r.Source.Down()
	r.run("spread", [3]int{ceilDiv(r.stored, threads), r.views, r.count}, glctx.Uniforms{"firstStored": r.Used.From - 1}, &e.signals, &e.samples)
	if last {
		r.backproject(glctx.Uniforms{
			"size": r.Size, "topRow": r.scan.FirstRow + r.rows.From, "firstSlice": r.scan.FirstSlice + r.first, "isCone": r.IsCone(),
			"across": [3]float32{across.Center, across.Low, across.High}, "down": [3]float32{down.Center, down.Low, down.High},
		}, &e.samples, &e.corners, &e.inside)
	}
}

func (r *blockRun) quantise() {
	e, v := r.e, r.variant
	r.run("peaks", [3]int{1, ceilDiv(r.views, 2), r.count}, glctx.Uniforms{"live": [2]int{r.Live.From, r.Live.To}}, &e.signals, &e.views, &e.peaks)
	r.run("scales", [3]int{r.count, 1, 1}, glctx.Uniforms{"gain": r.Gain}, &e.peaks, &e.views, &e.decisions)
	// Only the layout of the samples matters to the quantiser, so variants share it.
	layout := variant{slices: v.lanes(), texel: v.texel, share: min(v.share, 1)}
	if r.use("quantise", layout, glctx.Uniforms{}, &e.signals, &e.views, &e.decisions, &e.samples) != nil {
		// The kernels read whole groups of views and of slices, so those are filled up with zeros.
		glctx.Dispatch(ceilDiv(r.stored, threads), roundUp(r.views, group), roundUp(r.count, v.slices)/v.lanes())
		glctx.Barrier()
	}
}

// backproject runs the kernel on as many tiles at a time as the watchdog allows.
func (r *blockRun) backproject(uniforms glctx.Uniforms, buffers ...*glctx.Buffer) {
	v, count := r.variant, r.job.count
	uniforms["slices"] = count
	uniforms["bandCorner"], uniforms["bandSize"] = [2]int{r.band.Min.X, r.band.Min.Y}, [2]int{r.band.Dx(), r.band.Dy()}
	program := r.use(v.kernel, v, uniforms, append([]*glctx.Buffer{&r.e.totals, &r.e.views}, buffers...)...)
	if program == nil {
		return
	}
	step := min(max(r.updates/(v.tile*v.tile*r.views*count), 1), glctx.MaxGroups)
	for first := 0; first < r.tiles; first += step {
		program.Set("firstTile", first)
		glctx.Dispatch(min(step, r.tiles-first), ceilDiv(count, v.slices), 1)
		glctx.Flush()
	}
	glctx.Barrier()
}
