//go:build cgo && !darwin

package shaders

import (
	"cmp"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// workspace is what lives on the device. Commands run in order, so one job can
// reuse it while the last one is still under way. Buffers only grow.
type workspace struct {
	programs map[programKey]*glctx.Program

	tables                                 *contract.Tables // whose constants the next four hold
	views, twiddles, response, reciprocals glctx.Buffer

	cosines, planes, mixes, corners, inside, counts, totals             glctx.Buffer // of a job
	redundancy, raw, lines, invalid, signals, peaks, decisions, samples glctx.Buffer // of a block
	texels                                                              glctx.Texture
}

type programKey struct {
	name    string
	variant variant
}

// mix is Mix in normalise.comp.
type mix struct {
	before, after int32
	blend         float32
}

// program compiles a shader the first time that it is needed.
func (e *glEngine) program(name string, v variant) (*glctx.Program, error) {
	key := programKey{name, v}
	if program, ok := e.programs[key]; ok {
		return program, nil
	}
	program, err := glctx.Compile(name+".comp", e.source(name, v))
	if err != nil {
		return nil, err
	}
	if e.programs == nil {
		e.programs = map[programKey]*glctx.Program{}
	}
	e.programs[key] = program
	return program, nil
}

// begin makes room for a job, and uploads what all its blocks share.
func (e *glEngine) begin(j *job) error {
	corners, inside := j.sizes.tiles(j.band)
	j.tiles = len(corners)
	err := cmp.Or(
		e.setTables(j.Tables), e.setPlanes(j), glctx.Set(&e.cosines, j.Cosines(j.rows.Shift(j.scan.FirstRow))),
		glctx.Set(&e.corners, corners), glctx.Set(&e.inside, inside),
		e.counts.Reserve(j.countBytes()), e.totals.Reserve(j.totalBytes()), j.download.Reserve(j.totalBytes()+j.countBytes()),
		e.lines.Reserve(j.lineBytes()), e.invalid.Reserve(j.invalidBytes()), e.signals.Reserve(j.signalBytes()),
		e.peaks.Reserve(4*j.lines()), e.decisions.Reserve(j.batch*decisionBytes), e.samples.Reserve(j.sampleBytes()),
	)
	if err == nil && j.variant.share > 0 {
		err = e.texels.Reserve(j.texture())
	}
	if err != nil {
		return err
	}
	e.counts.Clear(j.countBytes())
	e.totals.Clear(j.totalBytes())
	return nil
}

func (e *glEngine) setTables(t *contract.Tables) error {
	if e.tables == t {
		return nil
	}
	e.tables = nil
	views := mem.Cast[byte](t.Views)
	if t.Source != nil {
		views = mem.Cast[byte](t.Source.Groups)
	}
	err := cmp.Or(glctx.Set(&e.views, views), glctx.Set(&e.twiddles, t.FFT.Twiddles),
		glctx.Set(&e.response, t.Response), glctx.Set(&e.reciprocals, t.Reciprocals()))
	if err == nil {
		e.tables = t
	}
	return err
}

// setPlanes uploads the job's rows of the dark and the beams, and how each view mixes the beams.
func (e *glEngine) setPlanes(j *job) error {
	if j.planes == nil {
		return cmp.Or(e.planes.Reserve(0), e.mixes.Reserve(0))
	}
	from, size := j.rows.From*j.Columns, j.rows.Len()*j.Columns
	planes := append([]float32(nil), j.planes.Dark[from:from+size]...)
	for _, beam := range j.planes.Beams {
		planes = append(planes, beam[from:from+size]...)
	}
	if 4*len(planes) > e.context.Limits.StorageBlock {
		return glctx.ErrOutOfMemory
	}
	mixes := make([]mix, len(j.Views))
	for view := range mixes {
		before, after, blend := j.planes.At(view)
		mixes[view] = mix{int32(1 + before), int32(1 + after), blend}
	}
	return cmp.Or(glctx.Set(&e.planes, planes), glctx.Set(&e.mixes, mixes))
}

// end starts the download of a job's totals, its counts and, last, its number.
func (e *glEngine) end(j *job) error {
	j.stopwatch.Lap("")
	glctx.Write(&e.counts, j.countBytes()-4, []uint32{j.number})
	j.download.Fetch(0, &e.totals, j.totalBytes())
	j.stopwatch.Lap("download")
	j.download.Fetch(j.totalBytes(), &e.counts, j.countBytes())
	return nil
}
