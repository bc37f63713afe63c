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
	b.runVariant("convolve", form, each(s.points/size), uniforms, s.buffer, twiddles, &b.e.response)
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
	const side = 16 // of a work group in untangle.comp
	f, t, slices := &b.e.fourier, b.Linogram, b.part.Len()
	views := signals{&f.work, t.Along.Len(), ceilDiv(b.views.Len(), 2), workSignals}
	b.run("resample", [3]int{ceilDiv(views.points, threads), views.count, slices},
		glctx.Uniforms{"used": [2]int{b.Used.From, b.Used.To}, "along": views.points}, &b.e.signals, &b.e.views, &f.work)
	b.transform(views, t.Along, &f.along, true)
	b.run("untangle", [3]int{ceilDiv(views.count, side), t.Frequencies() / side, slices},
		views.uniforms(glctx.Uniforms{"allViews": b.evenViews()}), &f.work, &f.mirrors, &f.spectra)
	b.compute.Lap("filter")
	if b.views.To < len(b.Views) {
		return b.e.pace(ctx, b.compute)
	}
	for half, blocks := range contract.LineBlocks(b.area) {
		for first := 0; first < t.Frequencies(); first += workSignals {
			b.compute.Lap("")
			b.transformGrids(half, first, blocks)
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

// transformGrids gives some blocks of lines a run of their frequencies, from one half of the views.
func (b *block) transformGrids(half, first int, blocks contract.Span) {
	const side = 16 // of a work group in tangle.comp
	f, t, slices := &b.e.fourier, b.Linogram, b.part.Len()
	grids := signals{&f.work, t.Across.Len(), min(workSignals, t.Frequencies()-first), workSignals}
	spokes := len(t.Halves[half])
	for from := 0; from < max(spokes, 1); from += mostSpokes {
		b.run("gather", [3]int{ceilDiv(grids.points, threads), grids.count, slices}, grids.uniforms(glctx.Uniforms{
			"range": [2]int{from, min(from+mostSpokes, spokes)}, "isFirst": from == 0,
			"firstFrequency": first, "frequencies": t.Frequencies(), "allViews": b.evenViews(),
			"origin": [2]int{int(int32(t.Origin)), int(t.Origin >> 32)},
		}), &f.work, &f.spokes[half], &f.spectra, &f.taps)
	}
	b.transform(grids, t.Across, &f.across, true)
	b.run("tangle", [3]int{grids.count / side, blocks.Len(), slices}, grids.uniforms(glctx.Uniforms{
		"firstFrequency": first, "firstBlock": blocks.From, "blocks": blocks.Len(),
		"along": t.Along.Len(), "nyquist": t.Along.Place(t.Frequencies()),
	}), &f.work, &f.mirrors, &f.places, &f.scales, &f.lines)
}
