//go:build cgo && !darwin

package shaders

import (
	"slices"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/trace"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
)

// These methods read a stage's output back for a job that is traced, and do nothing for
// others. They follow the layouts in the shaders. An error stays in the job's queue.

// decision is Decision in block.glsl.
type decision struct {
	fineStep, coarseStep float32
	outliers             int32
	outlier              [contract.Block]int32
	_                    [contract.Block]float32
}

func (d *decision) step(view int) float32 {
	if slices.Contains(d.outlier[:min(max(d.outliers, 0), contract.Block)], int32(view)) {
		return d.coarseStep
	}
	return d.fineStep
}

// readBack returns the first n elements of a buffer, or nil.
func readBack[T any](b *block, buffer *glctx.Buffer, n int) []T {
	if b.trace == nil {
		return nil
	}
	elements := make([]T, n)
	glctx.Read(b.compute, elements, buffer)
	if b.compute.Submit() != nil {
		return nil
	}
	return elements
}

// report passes on the lines of a stage, whose samples are found by view and slice within the block.
func (b *block) report(stage trace.Stage, length int, sample func(view, slice, k int) float32) {
	b.trace.Lines(stage, b.views, b.part, length, func(view, row, k int) float32 {
		return sample(view-b.views.From, row-b.part.From, k)
	})
}

func (b *block) traceLines() {
	lines := readBack[float32](b, &b.e.lines, b.lineBytes()/4)
	if lines == nil {
		return
	}
	b.report(trace.Normalise, b.Columns, func(view, slice, k int) float32 {
		return lines[(slice*b.chunk+view)*b.Columns+k]
	})
}

func (b *block) traceSignals() {
	signals := readBack[[2]float32](b, &b.e.signals, b.signalBytes()/8)
	if signals == nil {
		return
	}
	b.report(trace.Filter, b.Live.Len(), func(view, slice, k int) float32 {
		return signals[(slice*b.chunk+view)/2*b.FFT.Len()+b.Left+b.Live.From+k][view%2]
	})
}

func (b *block) traceSpread() {
	filtered := readBack[float32](b, &b.e.samples, b.sampleBytes()/4)
	if filtered == nil {
		return
	}
	b.trace.Lines(trace.Filter, b.views, b.rows, b.Used.Len(), func(view, row, k int) float32 {
		return filtered[((b.firstHeld(b.views)+view-b.views.From)*b.rows.Len()+row-b.rows.From)*b.stored+1+k]
	})
}

// traceQuantised reports each copy that the kernels read: both halves of the words, and the texels.
func (b *block) traceQuantised() {
	decisions := readBack[decision](b, &b.e.decisions, b.batch)
	words := readBack[[2]int16](b, &b.e.samples, b.sampleBytes()/4)
	if words == nil {
		return
	}
	report := func(sample func(view, slice, column int) float32) {
		b.report(trace.Quantise, b.Used.Len(), func(view, slice, k int) float32 {
			return sample(view, slice, margin+k) * decisions[slice].step(view)
		})
	}
	lanes := b.variant.lanes()
	for half := range 2 {
		report(func(view, slice, column int) float32 {
			return float32(words[((slice/lanes*b.chunk+view)*b.stored+column-half)*lanes+slice%lanes][half])
		})
	}
	if b.variant.share == 0 {
		return
	}
	texels, err := b.compute.ReadTexture(&b.e.texels)
	if err != nil {
		return
	}
	t := b.texture()
	report(func(view, slice, column int) float32 {
		window := column >> b.windowShift
		row := (slice/t.Channels*b.windows+window)*t.Height + view
		return texels[(row*t.Width+column-window<<b.windowShift)*t.Channels+slice%t.Channels] / 256
	})
}
