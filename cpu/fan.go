package cpu

import (
	"context"
	"image"
	"math"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

const (
	// mostLoneFans is the most slices of a fan beam that are faster one at a time,
	// with pixels in the vector lanes, than together.
	mostLoneFans = 12
	// A task sums a tile of this size.
	fanWidth, fanHeight = 256, 16
)

// loneFan is the work on one slice of a fan beam. Its filtered views are in
// (view, column) order, a chunk at a time.
type loneFan struct {
	*contract.Tables
	workers
	source   *lines
	filtered []float32
}

// loneFanChunk returns the number of views that are held, and the samples that they take.
func loneFanChunk(t *contract.Tables) (views, samples int) {
	views = batchLines * min(max(coneBytes/(4*batchLines*t.SourceColumns()), 1), ceilDiv(len(t.Views), batchLines))
	return views, views*t.SourceColumns() + vector.ConeSlack
}

func (b *Backend) runLoneFans(ctx context.Context, dst []float32, w workers, source *lines) (err error) {
	f := &loneFan{Tables: w.tables, workers: w, source: source}
	chunk, samples := loneFanChunk(f.Tables)
	if f.filtered, err = mem.Get[float32](&b.filtered, samples); err != nil {
		return err
	}
	if f.scratch, err = b.scratch.Bytes(b.threads * coneScratchBytes(f.Tables, 1)); err != nil {
		return err
	}
	source.cosines = f.Cosines(contract.Span{})
	clear(dst)
	clear(f.filtered)
	pixels, across := f.Region.Dx()*f.Region.Dy(), ceilDiv(f.Region.Dx(), fanWidth)
	for row := range len(dst) / pixels {
		for first := 0; first < len(f.Views); first += chunk {
			views := contract.Span{From: first, To: min(first+chunk, len(f.Views))}
			if err := f.stage(ctx, "filter", ceilDiv(views.Len(), batchLines), func(space *arena, i int) {
				f.filter(newFilterSpace(space, f.Tables), views, i*batchLines, row)
			}); err != nil {
				return err
			}
			if err := f.stage(ctx, "backproject", across*ceilDiv(f.Region.Dy(), fanHeight), func(_ *arena, i int) {
				corner := f.Region.Min.Add(image.Pt(i%across*fanWidth, i/across*fanHeight))
				f.backproject(dst[row*pixels:], views, image.Rect(0, 0, fanWidth, fanHeight).Add(corner).Intersect(f.Region))
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// filter stores a batch of the chunk's views, from its first on.
func (f *loneFan) filter(space filterSpace, chunk contract.Span, first, row int) {
	views := contract.Span{To: batchLines}.Shift(chunk.From + first).Intersect(chunk)
	points := mem.Cast[float32](f.filterBatch(space, f.source, views, contract.Span{From: row, To: row + 1}, 1)[f.Left+f.Used.From:][:f.Used.Len()])
	for half := range 2 {
		f.set.Transpose32(mem.Cast[uint32](f.filtered[(first+half)*f.SourceColumns()+1:]), 2*f.SourceColumns(),
			mem.Cast[uint32](points[half*vector.Lanes:]), batchLines, f.Used.Len(), vector.Lanes)
	}
}

// backproject adds a chunk of views to a tile of the slice.
func (f *loneFan) backproject(slice []float32, views contract.Span, tile image.Rectangle) {
	// From one pixel to the next, a position moves by at most the magnification over the ray's cosine.
	set, radius := f.set, f.Reach(tile)
	if f.Source.Magnification(radius)*f.Source.Distance/math.Sqrt((f.Source.Distance-radius)*(f.Source.Distance+radius)) > vector.MaxRise {
		set = vector.Generic
	}
	totals, xs := make([]float32, fanWidth), make([]float32, fanWidth)
	for y := tile.Min.Y; y < tile.Max.Y; y++ {
		inside := f.Inside(y).Intersect(contract.Span{From: tile.Min.X, To: tile.Max.X})
		if inside.Len() == 0 {
			continue
		}
		pixels := slice[(y-f.Region.Min.Y)*f.Region.Dx()+inside.From-f.Region.Min.X:][:inside.Len()]
		width := ceilDiv(len(pixels), set.Width) * set.Width
		for i := range width {
			xs[i] = f.Coordinate(min(inside.From+i, inside.To-1))
		}
		copy(totals, pixels)
		for view := views.From; view < views.To; view += vector.Group {
			set.Row(totals[:width], xs, f.filtered[(view-views.From)*f.SourceColumns():],
				&f.Source.Groups[view/vector.Group], &f.Source.Across, f.SourceColumns(), -f.Coordinate(y))
		}
		copy(pixels, totals)
	}
}
