//go:build cgo && !darwin

package shaders

import (
	"context"
	"maps"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
)

// mostSpokes is the most that a thread adds in one dispatch. Mesa's llvmpipe ends any loop after 65,535 turns.
const mostSpokes = 1 << 14

// fourierSpace is the workspace of the Fourier method.
type fourierSpace struct {
	along, across                 transformTables
	mirrors, taps, places, scales glctx.Buffer
	spokes                        [2]glctx.Buffer

	// Work holds the resampled views of a block, and later the grids of a run of frequencies.
	work, spectra, lines glctx.Buffer
}

type transformTables struct{ part, thirds glctx.Buffer }

func (t *transformTables) set(q *glctx.Queue, from *linogram.Transform) {
	glctx.Set(q, &t.part, from.Part.Twiddles)
	glctx.Set(q, &t.thirds, from.Thirds)
}

func (f *fourierSpace) setTables(q *glctx.Queue, t *linogram.Tables) {
	f.along.set(q, t.Along)
	f.across.set(q, t.Across)
	glctx.Set(q, &f.mirrors, t.Mirrors)
	glctx.Set(q, &f.taps, t.Taps)
	glctx.Set(q, &f.places, t.Places)
	glctx.Set(q, &f.scales, t.Scales)
	for half, spokes := range t.Halves {
		glctx.Set(q, &f.spokes[half], spokes)
	}
}

func (f *fourierSpace) buffers() []*glctx.Buffer {
	return []*glctx.Buffer{
		&f.along.part, &f.along.thirds, &f.across.part, &f.across.thirds, &f.mirrors, &f.taps, &f.places, &f.scales,
		&f.spokes[0], &f.spokes[1], &f.work, &f.spectra, &f.lines,
	}
}

func (f *fourierSpace) reserve(q *glctx.Queue, s sizes) {
	q.Reserve(&f.work, s.workBytes())
	q.Reserve(&f.spectra, s.spectraBytes())
	q.Reserve(&f.lines, s.sliceLineBytes())
}

// signals are some of the signals in a buffer, in every slice of the job.
type signals struct {
	buffer *glctx.Buffer
	points int
	// Each slice has room for pitch signals, of which the first count are in use.
	count, pitch int
}

// uniforms adds those of signals.glsl to a shader's own.
func (s signals) uniforms(own glctx.Uniforms) glctx.Uniforms {
	all := glctx.Uniforms{"points": s.points, "pitch": 2 * s.pitch}
	maps.Copy(all, own)
	return all
}

// walk takes each part of that many points of some signals through the FFT: forward, back, or
// both ways with the filter's response between. Its twin is walk in internal/arith/fft/fft.go.
func (b *block) walk(s signals, part int, twiddles *glctx.Buffer, forward, back bool) {
	each := func(groups int) [3]int { return [3]int{groups, s.count, b.part.Len()} }
	stage := func(quarter int, forward bool) {
		uniforms := s.uniforms(glctx.Uniforms{"quarter": quarter, "isForward": forward})
		b.run("stage", each(s.points/4/threads), uniforms, s.buffer, twiddles)
	}
	size := part
	for ; size > leaf; size /= 4 {
		if forward {
			stage(size/4, true)
		}
	}
	uniforms := s.uniforms(glctx.Uniforms{"size": size, "goesForward": forward, "goesBack": back})
	var form variant
	if size <= shortLeaf {
		form = shortVariant
	}
	response := twiddles // which stands in where none is read
	if forward && back {
		response = &b.e.response
	}
	b.runVariant("convolve", form, each(s.points/size), uniforms, s.buffer, twiddles, response)
	for ; size < part && back; size *= 4 {
		stage(size, false)
	}
}

// transform is the twin of a transform's Forward, or of its Inverse.
func (b *block) transform(s signals, t *linogram.Transform, tables *transformTables, forward bool) {
	thirds := func() {
		uniforms := s.uniforms(glctx.Uniforms{"third": len(t.Thirds), "isForward": forward})
		b.run("thirds", [3]int{ceilDiv(len(t.Thirds), threads), s.count, b.part.Len()}, uniforms, s.buffer, &tables.thirds)
	}
	if t.Thirds != nil && forward {
		thirds()
	}
	b.walk(s, t.Part.Len(), &tables.part, forward, !forward)
	if t.Thirds != nil && !forward {
		thirds()
	}
}

// fourier keeps the spectra of the block's filtered views. After the last block it makes the slices.
func (b *block) fourier(ctx context.Context) error {
	f, t, slices := &b.e.fourier, b.Linogram, b.part.Len()
	g := gridding{b, f, t, b.evenViews()}
	views := signals{&f.work, t.Along.Len(), ceilDiv(b.views.Len(), 2), workSignals}
	b.run("resample", [3]int{ceilDiv(views.points, threads), views.count, slices},
		glctx.Uniforms{"used": [2]int{b.Used.From, b.Used.To}, "along": views.points}, &b.e.signals, &b.e.views, &f.work)
	g.storeSpectra(views)
	b.compute.Lap("filter")
	if b.views.To < len(b.Views) {
		return b.e.pace(ctx, b.compute)
	}
	for half, blocks := range contract.LineBlocks(b.area) {
		for first := 0; first < t.Frequencies(); first += workSignals {
			b.compute.Lap("")
			g.transformGrids(half, first, blocks)
			b.compute.Lap("backproject")
			if err := b.e.pace(ctx, b.compute); err != nil {
				return err
			}
		}
		b.compute.Lap("")
		pairs := blocks.Len() * linogram.Block / 2
		b.transform(signals{&f.lines, t.Along.Len(), pairs, pairs}, t.Along, &f.along, false)
		b.compute.Lap("backproject")
		uniforms := glctx.Uniforms{
			"alongRows": half == linogram.AlongRows, "firstBlock": blocks.From, "blocks": blocks.Len(),
			"along": t.Along.Len(), "firstPoint": t.First, "rounder": float32(linogram.Rounder), "gain": b.Gain,
		}
		if err := b.overTiles(ctx, "finish", glctx.MaxGroups, uniforms, &f.lines); err != nil {
			return err
		}
	}
	return nil
}

// gridding takes views to a slice's lines through their spectra, for the Fourier method and for the projector.
type gridding struct {
	*block
	space  *fourierSpace
	tables *linogram.Tables
	// allViews is the room for those of one frequency.
	allViews int
}

// groupSide is that of a work group in untangle.comp and tangle.comp.
const groupSide = 16

// storeSpectra transforms the block's views.
func (g gridding) storeSpectra(views signals) {
	f, t := g.space, g.tables
	g.transform(views, t.Along, &f.along, true)
	g.run("untangle", [3]int{ceilDiv(views.count, groupSide), t.Frequencies() / groupSide, g.part.Len()},
		views.uniforms(glctx.Uniforms{"allViews": g.allViews}), &f.work, &f.mirrors, &f.spectra)
}

// grids returns those of a run of frequencies, and the uniforms that place a spoke on them.
func (g gridding) grids(first int) (signals, glctx.Uniforms) {
	t := g.tables
	grids := signals{&g.space.work, t.Across.Len(), min(workSignals, t.Frequencies()-first), workSignals}
	return grids, grids.uniforms(glctx.Uniforms{
		"firstFrequency": first, "frequencies": t.Frequencies(), "allViews": g.allViews,
		"origin": [2]int{int(int32(t.Origin)), int(t.Origin >> 32)},
	})
}

// transformGrids gives some blocks of lines a run of their frequencies, from one half of the views.
func (g gridding) transformGrids(half, first int, blocks contract.Span) {
	f, t, spokes := g.space, g.tables, len(g.tables.Halves[half])
	grids, uniforms := g.grids(first)
	for from := 0; from < max(spokes, 1); from += mostSpokes {
		uniforms["range"], uniforms["isFirst"] = [2]int{from, min(from+mostSpokes, spokes)}, from == 0
		g.run("gather", [3]int{ceilDiv(grids.points, threads), grids.count, g.part.Len()}, uniforms, &f.work, &f.spokes[half], &f.spectra, &f.taps)
	}
	g.transform(grids, t.Across, &f.across, true)
	g.tangle(grids, first, blocks, &f.places, &f.scales, &f.lines)
}

// tangle joins the values that some signals, one for each frequency, have for blocks of lines into those lines' spectra.
func (g gridding) tangle(from signals, first int, blocks contract.Span, places, scales, lines *glctx.Buffer) {
	t := g.tables
	g.run("tangle", [3]int{from.count / groupSide, blocks.Len(), g.part.Len()}, from.uniforms(glctx.Uniforms{
		"firstFrequency": first, "firstBlock": blocks.From, "blocks": blocks.Len(),
		"along": t.Along.Len(), "nyquist": t.Along.Place(t.Frequencies()),
	}), from.buffer, &g.space.mirrors, places, scales, lines)
}
