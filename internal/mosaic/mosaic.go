// Package mosaic blends the parts of a sample, which lie beside or above each other, into one array of frames.
package mosaic

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/linear"
	"github.com/tomogl/tomogl/internal/measure/overlap"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/cache"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// Tile is a part of a sample, at its place in the joined frames. Sizes and places are (column, row).
type Tile struct {
	reader sample.Reader
	frames prepare.Normaliser
	Size   [2]int
	// Reversed is set if its views run the other way than the first part's.
	Reversed bool
	At       [2]float64
	// Level is taken off its attenuation.
	Level float32
}

// NewTile returns the one whose samples become attenuation as a reader has them. The cache keeps its mean flats.
func NewTile(reader sample.Reader, kept *cache.Cache) *Tile {
	_, rows, columns := reader.Shape()
	return &Tile{reader: reader, frames: prepare.NewNormaliser(reader.Input, kept, reader.Resources), Size: [2]int{columns, rows}}
}

func (t *Tile) views() int { return t.reader.Input.Projections.Info().Shape[0] }

// lines returns the attenuation of some rows in some of the joined views, by the part's own flats and levels.
func (t *Tile) lines(ctx context.Context, threads int, buffer *mem.Buffer, views, rows stack.Range) (
	line func(view, row int) []float32, stats recon.Stats, err error,
) {
	all, own := t.views(), func(view int) int { return view }
	if t.Reversed {
		views, own = stack.Range{Start: all - views.Stop, Stop: all - views.Start}, func(view int) int { return all - 1 - view }
	}
	block, stats, err := t.frames.Read(ctx, threads, buffer, views, rows)
	if err == nil {
		err = t.reader.Level(ctx, block, subset.Count(views.Start, views.Stop), subset.Count(rows.Start, rows.Stop))
	}
	return func(view, row int) []float32 { return block.Line(row-rows.Start, own(view)-views.Start) }, stats, err
}

// Pictures returns some of a part's frames.
func (t *Tile) Pictures(ctx context.Context) *overlap.Part {
	views := sample.FixedRows(overlap.Pictures, t.views())
	return &overlap.Part{Count: len(views), Size: t.Size, Read: func(picture, first, stop int) (frame []float32, _ error) {
		var buffer mem.Buffer
		defer buffer.Free()
		line, _, err := t.lines(ctx, t.reader.Resources.Threads, &buffer, stack.One(views[picture]), stack.Range{Start: first, Stop: stop})
		for row := first; err == nil && row < stop; row++ {
			frame = append(frame, line(views[picture], row)...)
		}
		return frame, err
	}}
}

// Edges returns the attenuation at the lower of the two ends of a part's rows, and warns of invalid samples.
func (t *Tile) Edges(ctx context.Context, q notice.Teller, name string) (float64, error) {
	const looks, wide = 12, 3
	var buffer mem.Buffer
	defer buffer.Free()
	var ends [2][]float32
	var repaired int64
	for _, view := range sample.FixedRows(looks, t.views()) {
		line, stats, err := t.lines(ctx, t.reader.Resources.Threads, &buffer, stack.One(view), stack.Range{Stop: t.Size[1]})
		if repaired += stats.Repaired; err != nil {
			return 0, err
		}
		for row := range t.Size[1] {
			own, n := line(view, row), min(wide, t.Size[0])
			ends[0], ends[1] = append(ends[0], own[:n]...), append(ends[1], own[len(own)-n:]...)
		}
	}
	if repaired > 0 {
		q.Warnf(notice.Repaired, "in %s: about %.2g dead, zero or NaN samples of each frame are repaired from their neighbours; "+
			"if rings or streaks are left, try --rings all", name, float64(repaired)/looks)
	}
	return min(linear.Quantile(ends[0], 0.5), linear.Quantile(ends[1], 0.5)), nil
}

// weight returns a tile's along one axis, at a pixel of the joined frames. It grows with the distance from the tile's
// edges, so two tiles fade into each other. Beyond them it is all but 0: the nearest stands in where none reaches.
func (t *Tile) weight(axis, at int) float32 {
	inside := min(float64(at)-t.At[axis], t.At[axis]+float64(t.Size[axis]-1-at)) + 0.5
	if inside > 0 {
		return float32(inside) + 1e-4
	}
	return float32(1e-4 / float64((1-inside)*(1-inside)))
}

// taps returns the first of the four samples that a place is interpolated from, and their weights, by Keys's cubic.
func taps(place float64) (first int, weights [4]float32) {
	whole := math.Floor(place)
	f := place - whole
	g, bend := 1-f, float64(f*(1-f))
	return int(whole) - 1, [4]float32{
		float32(-bend * g / 2), float32(g + float64(bend*(1-float64(1.5*f)))), float32(f + float64(bend*(1-float64(1.5*g)))), float32(-bend * f / 2),
	}
}

// Frames returns the frames of some size that blend the attenuation of some tiles.
func Frames(name string, tiles []*Tile, size [2]int, batchBytes int) *store.Array {
	info := tiles[0].reader.Input.Projections.Info()
	frames := store.New(name, info.Format, array.Float32, [3]int{info.Shape[0], size[1], size[0]}, info.Dims)
	if size[1] > 1 {
		frames.Dims = 3
	}
	if frames.Chunk = [3]int{info.Chunk[0], 1, 1}; info.Chunk[1] > 1 {
		frames.Chunk[1], frames.Chunk[2] = min(size[1], info.Chunk[1]), size[0]
	}
	frames.Fill = func(ctx context.Context, threads int, dst array.Array, at [3]int) error {
		var own, sums mem.Buffer
		defer own.Free()
		defer sums.Free()
		rows, columns := dst.Shape[1], dst.Shape[2]
		counted, totals := make([]stack.Range, len(tiles)), make([]float32, rows*columns)
		weights := make([][]float32, len(tiles))
		for i, t := range tiles {
			margin := float64(overlap.LeastMove * float64(t.Size[1]))
			counted[i] = stack.Range{Start: max(at[1], int(math.Ceil(t.At[1]-margin-1))), Stop: min(at[1]+rows, int(t.At[1]+margin)+t.Size[1]+2)}
			for k := range columns {
				weights[i] = append(weights[i], t.weight(0, at[2]+k))
			}
			for row := counted[i].Start; row < counted[i].Stop; row++ {
				for k, weight := range weights[i] {
					totals[(row-at[1])*columns+k] += float32(weight * t.weight(1, row))
				}
			}
		}
		batch := max(info.Chunk[0], batchBytes/(4*(rows+3)*size[0]))
		for whole := range (stack.Range{Start: at[0] / info.Chunk[0] * info.Chunk[0], Stop: at[0] + dst.Shape[0]}).Chunks(batch / info.Chunk[0] * info.Chunk[0]) {
			views := stack.Range{Start: max(whole.Start, at[0]), Stop: whole.Stop}
			joined, err := mem.Get[float32](&sums, views.Len()*rows*columns)
			clear(joined)
			for i := 0; err == nil && i < len(tiles); i++ {
				if counted[i].Len() > 0 {
					err = tiles[i].add(ctx, threads, &own, views, counted[i], at[2], weights[i], func(view, row int) []float32 {
						return joined[((view-views.Start)*rows+row-at[1])*columns:][:columns]
					})
				}
			}
			if err != nil {
				return err
			}
			for frame := range slices.Chunk(joined, len(totals)) {
				for k, total := range totals {
					frame[k] /= total
				}
			}
			array.Copy(dst.Slice(0, views.Start-at[0], views.Stop-at[0], 1), array.Of(joined, [3]int{views.Len(), rows, columns}))
		}
		return nil
	}
	return frames
}

// add adds the tile's weighted samples to some lines of the joined frames, which start at a column.
func (t *Tile) add(ctx context.Context, threads int, buffer *mem.Buffer, views, rows stack.Range, column int, weights []float32,
	sums func(view, row int) []float32,
) error {
	left, across := taps(-t.At[0])
	top, down := taps(-t.At[1])
	within := func(row int) int { return min(max(row, 0), t.Size[1]-1) }
	line, _, err := t.lines(ctx, threads, buffer, views, stack.Range{Start: within(rows.Start + top), Stop: within(rows.Stop+top+2) + 1})
	if err != nil {
		return err
	}
	return parallel.For(ctx, threads, views.Len(), func(_, i int) error {
		view, width := views.Start+i, t.Size[0]
		padded := make([]float32, width+6) // with the end samples three times more
		for row := rows.Start; row < rows.Stop; row++ {
			a, b, c, d := line(view, within(row+top)), line(view, within(row+top+1)), line(view, within(row+top+2)), line(view, within(row+top+3))
			for k := range a {
				padded[k+3] = float32(down[0]*a[k]) + float32(down[1]*b[k]) + float32(down[2]*c[k]) + float32(down[3]*d[k]) - t.Level
			}
			for k := range 3 {
				padded[k], padded[width+3+k] = padded[3], padded[width+2]
			}
			dst, weight := sums(view, row), t.weight(1, row)
			for k := range dst {
				p := padded[min(max(column+k+left+3, 0), width+2):][:4]
				value := float32(across[0]*p[0]) + float32(across[1]*p[1]) + float32(across[2]*p[2]) + float32(across[3]*p[3])
				dst[k] += float32(float32(weights[k]*weight) * value)
			}
		}
		return nil
	})
}
