//go:build cgo && !darwin

package shaders

import (
	"image"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/hierarchy"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// workspace is what only the computing context uses. Its commands run in order, so
// one block can reuse it while the last one is still under way.
type workspace struct {
	programs map[programKey]*glctx.Program

	tables                                 *contract.Tables // whose constants the next four hold, and those in fourier
	views, twiddles, response, reciprocals glctx.Buffer

	redundancy, lines, invalid, signals, peaks, decisions, samples glctx.Buffer
	texels                                                         glctx.Texture

	fourier fourierSpace
	merging mergeSpace
}

type programKey struct {
	name    string
	variant variant
	ending  string // what follows the file's text
}

// jobSlot holds what a job keeps until its slices are fetched.
type jobSlot struct {
	cosines, planes, mixes, counts glctx.Buffer
	countsCopy                     glctx.Staging
	bands                          []*band
	computed                       glctx.Fence
}

// band is some rows of a job's slices, whose totals fit one buffer.
type band struct {
	image.Rectangle
	tiles                   int
	corners, inside, totals glctx.Buffer
	staging                 glctx.Staging
}

func (b *band) pixels() int { return b.Dx() * b.Dy() }

// mix is Mix in normalise.comp.
type mix struct {
	before, after int32
	blend         float32
}

func (w *workspace) program(name string, v variant) *glctx.Program {
	return w.programFor(programKey{name: name, variant: v})
}

func (w *workspace) programFor(key programKey) *glctx.Program {
	if w.programs == nil {
		w.programs = map[programKey]*glctx.Program{}
	}
	if w.programs[key] == nil {
		w.programs[key] = &glctx.Program{Name: key.name + ".comp", Source: source(key.name, key.variant) + key.ending}
	}
	return w.programs[key]
}

// begin makes room for a job, and uploads what all its blocks share.
func (e *glEngine) begin(j *job) error {
	q, w := j.compute, &e.workspace
	if err := j.setPlanes(e.context.Limits); err != nil {
		return err
	}
	if w.tables != j.Tables {
		w.setTables(q, j.Tables)
	}
	glctx.Set(q, &j.cosines, j.Cosines(j.rows.Shift(j.scan.FirstRow)))
	q.Reserve(&w.lines, j.lineBytes())
	q.Reserve(&w.invalid, j.invalidBytes())
	q.Reserve(&w.signals, j.signalBytes())
	q.Reserve(&w.peaks, 4*j.lines())
	q.Reserve(&w.decisions, j.batch*decisionBytes)
	q.Reserve(&w.samples, j.sampleBytes())
	if j.Linogram != nil {
		w.fourier.reserve(q, j.sizes)
	}
	if j.variant.share > 0 {
		q.ReserveTexture(&w.texels, j.texture())
	}
	q.Reserve(&j.counts, j.countBytes())
	q.Fill(&j.counts, 0, j.countBytes(), 0)
	j.setBands()
	w.tables = nil
	if err := q.Submit(); err != nil {
		return err
	}
	w.tables = j.Tables
	return nil
}

func (w *workspace) setTables(q *glctx.Queue, t *contract.Tables) {
	views := mem.Cast[byte](t.Views)
	switch {
	case t.General != nil:
		views = mem.Cast[byte](t.General.Views)
	case t.Source != nil:
		views = mem.Cast[byte](t.Source.Groups)
	case t.Linogram != nil:
		views = mem.Cast[byte](t.Linogram.Views)
		w.fourier.setTables(q, t.Linogram)
	}
	if t.Hierarchy != nil {
		glctx.Set(q, &w.merging.shifts, []hierarchy.Taps{*hierarchy.Shifts()})
	}
	glctx.Set(q, &w.views, views)
	glctx.Set(q, &w.twiddles, t.FFT.Twiddles)
	glctx.Set(q, &w.response, t.Response)
	glctx.Set(q, &w.reciprocals, t.Reciprocals())
}

// setPlanes uploads the job's rows of the dark and the beams, and how each view mixes the beams.
func (j *job) setPlanes(limits glctx.Limits) error {
	var planes []float32
	var mixes []mix
	if j.beams != nil {
		from, size := j.rows.From*j.Columns, j.rows.Len()*j.Columns
		planes = append(planes, j.beams.Dark[from:from+size]...)
		for _, beam := range j.beams.Beams {
			planes = append(planes, beam[from:from+size]...)
		}
		for view := range j.Views {
			before, after, blend := j.beams.At(view)
			mixes = append(mixes, mix{int32(1 + before), int32(1 + after), blend})
		}
	}
	if 4*len(planes) > limits.StorageBlock {
		return glctx.ErrOutOfMemory
	}
	glctx.Set(j.compute, &j.planes, planes)
	glctx.Set(j.compute, &j.mixes, mixes)
	return nil
}

// setBands divides the job's area among the slot's bands, and zeroes their totals.
func (j *job) setBands() {
	q, areas := j.compute, divide(j.area, j.band)
	for _, spare := range j.bands[min(len(areas), len(j.bands)):] {
		q.Free(&spare.staging, &spare.totals, &spare.corners, &spare.inside)
	}
	for len(j.bands) < len(areas) {
		j.bands = append(j.bands, new(band))
	}
	j.bands = j.bands[:len(areas)]
	for i, b := range j.bands {
		corners, inside := j.tiles(areas[i])
		b.Rectangle, b.tiles = areas[i], len(corners)
		glctx.Set(q, &b.corners, corners)
		glctx.Set(q, &b.inside, inside)
		q.Reserve(&b.totals, 4*j.count*b.pixels())
		q.Fill(&b.totals, 0, 4*j.count*b.pixels(), 0)
	}
}
