package shaders

import (
	"fmt"
	"image"
	"math/bits"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
)

const (
	// mostBatch is the most slices that are on the device together. Fewer leave a
	// large GPU idle in the small stages, and more gain nothing.
	mostBatch = 16
	// mostBuffer bounds each buffer, so that the whole fits a GPU with 2 GiB.
	mostBuffer = 256 << 20
	// widestTexture keeps a coordinate to 21 bits, which is all that NVIDIA is reported to use.
	widestTexture = 8192
	// decisionBytes is the size of Decision in block.glsl.
	decisionBytes = 4 * (3 + 2*contract.Block)

	uploadSlots, downloadSlots = 3, 2
)

// sizes says how a plan's work is cut to fit a device.
type sizes struct {
	*contract.Tables
	variant variant
	batch   int // slices at a time
	band    int // rows of the region at a time
	stored  int // filtered columns, with the margins
	// The filter takes a chunk of views of a run of detector rows at a time.
	chunk, run int
	rows       int // the most detector rows that a batch is made of

	textureWidth, windows, windowShift int
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
func roundUp(a, b int) int { return ceilDiv(a, b) * b }
func powerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }

// newSizes cuts the work on that many slices. The variant that it settles on is
// narrower than v if there are few slices, or room for few.
func newSizes(tables *contract.Tables, v variant, count int, limits glctx.Limits) (sizes, error) {
	if tables.Source != nil {
		return newConeSizes(tables, count, limits)
	}
	s := sizes{Tables: tables, chunk: min(contract.Block, roundUp(len(tables.Views), group)), stored: tables.Used.Len() + 2*margin, windows: 1, windowShift: 30}
	s.textureWidth = min(powerOfTwo(s.stored), limits.TextureSide, widestTexture)
	if s.stored > s.textureWidth {
		s.windowShift = bits.Len(uint(s.textureWidth)) - 2
		s.windows = ceilDiv(s.stored, 1<<s.windowShift)
	}
	room := min(limits.StorageBlock, mostBuffer)
	for s.batch = mostBatch; s.batch > 0; s.batch /= 2 {
		s.variant, s.run, s.rows = v.narrowed(min(count, s.batch)), s.batch, s.batch
		// Fewer slices are better than bands, each of which repeats the filter,
		// until they no longer fill the kernel's lanes.
		s.band = min(tables.Region.Dy(), room/(4*s.batch*tables.Region.Dx()))
		whole := s.band == tables.Region.Dy() || s.batch <= s.variant.slices && s.band > 0
		largest := max(s.signalBytes(), s.sampleBytes(), s.lineBytes())
		if whole && s.batch < 2*count && largest <= room && s.texture().Layers <= limits.TextureDepth {
			return s, nil
		}
	}
	return s, s.tooLarge(room)
}

// newConeSizes cuts the work for a fan or cone beam. The rows of a cone's
// neighbouring batches overlap and are filtered for each, so batches are tall.
func newConeSizes(tables *contract.Tables, count int, limits glctx.Limits) (sizes, error) {
	s := sizes{Tables: tables, variant: coneVariant, stored: tables.SourceColumns()}
	room := min(limits.StorageBlock, mostBuffer)
	totals := min(limits.StorageBlock, 2*mostBuffer)
	s.band = min(tables.Region.Dy(), totals/(4*min(count, coneDepth)*tables.Region.Dx()))
	for s.batch = min(count, glctx.MaxGroups, totals/(4*max(s.band, 1)*tables.Region.Dx())); s.batch > 0 && s.band > 0; s.batch /= 2 {
		s.rows = tables.MostRows(s.batch)
		s.chunk = min(contract.Block, roundUp(len(tables.Views), group), room/(4*s.rows*s.stored)/group*group)
		if s.chunk > 0 {
			if s.run = min(s.rows, min(mostBatch*contract.Block, room/(4*tables.FFT.Len()))/s.chunk); s.run > 0 {
				return s, nil
			}
		}
	}
	return s, s.tooLarge(room)
}

func (s sizes) tooLarge(room int) error {
	return fmt.Errorf("a detector of %d columns needs larger buffers than this GPU's %d MiB: use the CPU", s.Columns, room>>20)
}

func (s sizes) lines() int        { return s.run * s.chunk }
func (s sizes) lineBytes() int    { return 4 * s.lines() * s.Columns }
func (s sizes) invalidBytes() int { return 4 * s.lines() * (1 + ceilDiv(s.Columns, 32)) }
func (s sizes) signalBytes() int  { return 4 * s.lines() * s.FFT.Len() }
func (s sizes) sampleBytes() int  { return 4 * s.rows * s.chunk * s.stored }
func (s sizes) totalBytes() int   { return 4 * s.batch * s.band * s.Region.Dx() }

// countBytes is the size of the repair counts of each block, and of the job's number after them.
func (s sizes) countBytes() int { return 4 * (2*s.Blocks() + 1) }

func (s sizes) texture() glctx.TextureShape {
	if s.variant.share == 0 {
		return glctx.TextureShape{}
	}
	return glctx.TextureShape{Width: s.textureWidth, Height: powerOfTwo(s.chunk), Layers: s.batch / s.variant.texel * s.windows, Channels: s.variant.texel}
}

// hostBytes returns the size of the staging areas.
func (s sizes) hostBytes() int { return uploadSlots*s.lineBytes() + downloadSlots*s.totalBytes() }

// deviceBytes returns the size of the large buffers on the device.
func (s sizes) deviceBytes() int {
	t := s.texture()
	return 2*s.lineBytes() + s.invalidBytes() + s.signalBytes() + s.sampleBytes() + s.totalBytes() + 4*t.Width*t.Height*t.Layers*t.Channels
}

// bands divides the region.
func (s sizes) bands() []image.Rectangle {
	var bands []image.Rectangle
	for y := s.Region.Min.Y; y < s.Region.Max.Y; y += s.band {
		bands = append(bands, image.Rect(s.Region.Min.X, y, s.Region.Max.X, min(y+s.band, s.Region.Max.Y)))
	}
	return bands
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
