package shaders

import (
	"cmp"
	"fmt"
	"image"
	"math/bits"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
)

const (
	// mostBatch is the most slices that are on the device together. Fewer leave a
	// large GPU idle in the small stages, and more gain nothing.
	mostBatch = 16
	// mostBuffer bounds each buffer, so that the shaders' 32-bit offsets reach all of it.
	mostBuffer = 1 << 30
	// assumedMemory is that of a device which does not tell its own.
	assumedMemory = 2 << 30
	// widestTexture keeps a coordinate to 21 bits, which is all that NVIDIA is reported to use.
	widestTexture = 8192
	// decisionBytes is the size of Decision in block.glsl.
	decisionBytes = 4 * (3 + 2*contract.Block)

	// mostMerged is enough samples of merged views to fill a GPU.
	mostMerged = 16 << 20

	// workSignals is how many of a slice's signals the Fourier method transforms together.
	workSignals = contract.Block / 2

	// One block of views is staged while a second travels and a third is computed.
	blockSlots = 3
	// One job travels back while the next is computed.
	jobSlots = 2
)

// sizes says how a plan's work is cut to fit a device.
type sizes struct {
	*contract.Tables
	variant variant
	batch   int // slices at a time
	// A job makes a sweep of the region's rows, for which the views are uploaded
	// and filtered once. Its totals take a buffer for each band of rows.
	sweep, band int
	stored      int // filtered columns, with the margins
	// The filter takes a chunk of views of a run of detector rows at a time.
	chunk, run int
	rows       int // the most detector rows that a batch is made of
	// mergeBatch is about how many samples of merged views the hierarchical method makes at a time.
	mergeBatch int

	textureWidth, windows, windowShift int
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
func roundUp(a, b int) int { return ceilDiv(a, b) * b }
func powerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }

// room returns the bytes that one buffer may have, and those that all may have together.
func room(limits glctx.Limits) (buffer, device int) {
	return min(limits.StorageBlock, mostBuffer), cmp.Or(limits.Memory, assumedMemory) / 8 * 7
}

// newSizes cuts the work on that many slices. The variant that it settles on is
// narrower than v if there are few slices, or room for few.
func newSizes(tables *contract.Tables, v variant, count int, limits glctx.Limits) (sizes, error) {
	if tables.Source != nil {
		return newConeSizes(tables, count, limits)
	}
	if tables.Linogram != nil {
		return newFourierSizes(tables, count, limits)
	}
	s := sizes{
		Tables: tables, chunk: min(contract.Block, roundUp(len(tables.Views), group)),
		stored: tables.Used.Len() + 2*margin, windows: 1, windowShift: 30,
	}
	s.textureWidth = min(powerOfTwo(s.stored), limits.TextureSide, widestTexture)
	if s.stored > s.textureWidth {
		s.windowShift = bits.Len(uint(s.textureWidth)) - 2
		s.windows = ceilDiv(s.stored, 1<<s.windowShift)
	}
	for s.batch = min(mostBatch, powerOfTwo(count)); s.batch > 0; s.batch /= 2 {
		s.variant, s.run, s.rows = v.narrowed(min(count, s.batch)), s.batch, s.batch
		if s.fit(limits) {
			return s, nil
		}
	}
	return s, s.tooLarge(limits)
}

// newConeSizes cuts the work for a fan or cone beam, or any poses. The rows of a cone's
// neighbouring batches overlap and are filtered for each, so batches are as tall as fits.
func newConeSizes(tables *contract.Tables, count int, limits glctx.Limits) (sizes, error) {
	s := sizes{Tables: tables, variant: coneVariant, stored: tables.SourceColumns()}
	longest := contract.Block
	if tables.General != nil {
		s.variant, longest = generalVariant, contract.RebinViews
	}
	buffer, device := room(limits)
	buffer = min(buffer, device/6) // most of the memory is for the totals
	if tables.Hierarchy != nil {
		s.variant, s.mergeBatch, longest = hierarchyVariant, min(buffer/8, mostMerged), min(longest, tables.Hierarchy.Length)
	}
	slices := device / (jobSlots * 4 * tables.Region.Dx() * tables.Region.Dy())
	lower := func(batch int) int {
		if batch > coneDepth {
			return (batch - 1) / coneDepth * coneDepth
		}
		return batch - 1
	}
	for s.batch = min(count, glctx.MaxGroups, max(slices, coneDepth)); s.batch > 0; s.batch = lower(s.batch) {
		s.rows = tables.MostRows(s.batch)
		s.chunk = min(longest, roundUp(len(tables.Views), group), buffer/(4*s.rows*s.stored)/group*group)
		s.run = min(s.rows, min(mostBatch*contract.Block, buffer/(4*tables.FFT.Len()))/max(s.chunk, 1))
		if s.lines() > 0 && s.fit(limits) {
			return s, nil
		}
	}
	return s, s.tooLarge(limits)
}

// newFourierSizes cuts the work for the Fourier method, which keeps the spectra of all a slice's views.
func newFourierSizes(tables *contract.Tables, count int, limits glctx.Limits) (sizes, error) {
	s := sizes{Tables: tables, variant: fourierVariant, chunk: min(contract.Block, roundUp(len(tables.Views), group))}
	buffer, _ := room(limits)
	for s.batch = min(mostBatch, powerOfTwo(count)); s.batch > 0; s.batch /= 2 {
		s.run, s.rows = s.batch, s.batch
		if max(s.workBytes(), s.spectraBytes(), s.sliceLineBytes()) <= buffer && s.fit(limits) {
			return s, nil
		}
	}
	return s, s.tooLarge(limits)
}

// fit gives the totals the memory that the other buffers leave, and reports whether
// the batch will do. Fewer slices are better than several sweeps, each of which repeats
// the filter, until they no longer fill the kernel's lanes.
func (s *sizes) fit(limits glctx.Limits) bool {
	const tallestTile = 64
	buffer, device := room(limits)
	row, height := 4*s.batch*s.Region.Dx(), s.Region.Dy()
	s.sweep = min(height, (device-s.blockBytes())/(jobSlots*row))
	s.band = min(s.sweep, buffer/row)
	if s.band < s.sweep && s.band > tallestTile {
		s.band -= s.band % tallestTile
	}
	return s.band > 0 && (s.sweep == height || s.batch <= s.variant.slices) &&
		max(s.signalBytes(), s.sampleBytes(), s.lineBytes(), s.mergedBytes()) <= buffer && s.texture().Layers <= limits.TextureDepth
}

func (s sizes) tooLarge(limits glctx.Limits) error {
	buffer, device := room(limits)
	return fmt.Errorf("a detector of %d columns does not fit this GPU's %d MiB, of which a buffer may have %d",
		s.Columns, device>>20, buffer>>20)
}

func (s sizes) lines() int        { return s.run * s.chunk }
func (s sizes) lineBytes() int    { return 4 * s.lines() * s.Columns }
func (s sizes) invalidBytes() int { return 4 * s.lines() * (1 + ceilDiv(s.Columns, 32)) }
func (s sizes) signalBytes() int  { return 4 * s.lines() * s.FFT.Len() }
func (s sizes) sampleBytes() int  { return 4 * s.rows * s.held() * s.stored }
func (s sizes) totalBytes() int   { return 4 * s.batch * s.sweep * s.Region.Dx() }

// held returns the number of filtered views that are kept until they are backprojected, and firstHeld where some start among those.
func (s sizes) held() int {
	if s.Hierarchy != nil {
		return s.Hierarchy.Length
	}
	return s.chunk
}

func (s sizes) firstHeld(views contract.Span) int {
	if s.Hierarchy != nil {
		return views.From % s.Hierarchy.Length
	}
	return 0
}

// mergedBytes returns the size of a batch of merged views, whose last box exceeds mergeBatch.
func (s sizes) mergedBytes() int {
	if s.Hierarchy == nil {
		return 0
	}
	return 4 * (s.mergeBatch + s.Hierarchy.Samples(s.batch, true))
}

// The buffers of the Fourier method hold complex numbers.
func (s sizes) workBytes() int    { return 8 * s.batch * workSignals * s.Linogram.Along.Len() }
func (s sizes) spectraBytes() int { return 8 * s.batch * s.Linogram.Frequencies() * s.evenViews() }
func (s sizes) evenViews() int    { return roundUp(len(s.Views), 2) }

func (s sizes) sliceLineBytes() int {
	blocks := contract.LineBlocks(s.Region)
	return 8 * s.batch * max(blocks[0].Len(), blocks[1].Len()) * linogram.Block / 2 * s.Linogram.Along.Len()
}

// countBytes is the size of the repair counts of each block, and of the job's number after them.
func (s sizes) countBytes() int { return 4 * (2*s.Blocks() + 1) }

func (s sizes) texture() glctx.TextureShape {
	if s.variant.share == 0 {
		return glctx.TextureShape{}
	}
	return glctx.TextureShape{
		Width: s.textureWidth, Height: powerOfTwo(s.chunk), Layers: s.batch / s.variant.texel * s.windows,
		Channels: s.variant.texel,
	}
}

// hostBytes returns the size of the staging areas.
func (s sizes) hostBytes() int { return blockSlots*s.lineBytes() + jobSlots*s.totalBytes() }

// blockBytes returns the size of the device's buffers that blocks of views pass through.
func (s sizes) blockBytes() int {
	t := s.texture()
	texels := 4 * t.Width * t.Height * t.Layers * t.Channels
	bytes := (blockSlots+1)*s.lineBytes() + s.invalidBytes() + s.signalBytes() + s.sampleBytes() + s.mergedBytes() + texels
	if s.Linogram != nil {
		bytes += s.workBytes() + s.spectraBytes() + s.sliceLineBytes()
	}
	return bytes
}

// deviceBytes returns the size of all the large buffers on the device.
func (s sizes) deviceBytes() int { return s.blockBytes() + jobSlots*s.totalBytes() }

// cut divides the numbers below n into runs of up to that length.
func cut(n, length int) (runs []contract.Span) {
	for from := 0; from < n; from += length {
		runs = append(runs, contract.Span{From: from, To: min(from+length, n)})
	}
	return runs
}

// divide cuts a rectangle into parts of up to that many rows.
func divide(r image.Rectangle, rows int) []image.Rectangle {
	var parts []image.Rectangle
	for y := r.Min.Y; y < r.Max.Y; y += rows {
		parts = append(parts, image.Rect(r.Min.X, y, r.Max.X, min(y+rows, r.Max.Y)))
	}
	return parts
}

// tiles returns the corners of a band's tiles that have an unmasked pixel, and
// the unmasked columns of each of its rows, counted from its left.
func (s sizes) tiles(band image.Rectangle) (corners, inside [][2]int32) {
	for y := band.Min.Y; y < band.Max.Y; y++ {
		span := s.Inside(y)
		inside = append(inside, [2]int32{int32(span.From - band.Min.X), int32(span.To - band.Min.X)})
	}
	side := s.variant.tile
	for y := 0; y < band.Dy(); y += side {
		widest := slices.MaxFunc(inside[y:min(y+side, band.Dy())], func(a, b [2]int32) int { return int(a[1] - b[1]) })
		for x := 0; x < band.Dx(); x += side {
			if x < int(widest[1]) && x+side > int(widest[0]) {
				corners = append(corners, [2]int32{int32(band.Min.X + x), int32(band.Min.Y + y)})
			}
		}
	}
	return corners, inside
}
