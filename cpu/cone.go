package cpu

import (
	"context"
	"image"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

const (
	// coneTile is the side of a tile of columns of voxels.
	coneTile = 16
	// coneBytes is how much of the filtered scan is kept at a time, if a group of views fits.
	coneBytes = 64 << 20
)

// coneLayout says how the filtered views of a fan or cone beam lie in memory: a
// chunk of views at a time, in (view, column, row) order, so that the rows which
// a column of voxels reads are side by side.
type coneLayout struct {
	*contract.Tables
	pitch vector.Pitch
	chunk int // views
}

func newConeLayout(tables *contract.Tables, rows contract.Span) coneLayout {
	column := ceilDiv(rows.Len(), vector.Lanes) * vector.Lanes
	l := coneLayout{Tables: tables, pitch: vector.Pitch{View: tables.SourceColumns() * column, Column: column, FirstRow: rows.From}}
	l.chunk = vector.Group * min(max(coneBytes/(4*vector.Group*l.pitch.View), 1), len(tables.Source.Groups))
	return l
}

func (l coneLayout) filteredBytes() int { return 4 * (l.chunk*l.pitch.View + vector.ConeSlack) }

func coneScratchBytes(tables *contract.Tables) int {
	var filter arena
	newFilterSpace(&filter, tables)
	return max(filter.used, 4*coneTile*coneTile*vector.Depth)
}

// coneMemory returns the bytes that a slab of up to that many slices needs, wherever it is.
func coneMemory(tables *contract.Tables, slices, threads int) int64 {
	rows := tables.MostRows(max(slices, 1))
	l := newConeLayout(tables, contract.Span{To: rows})
	// Fewer rows can fill more, with a longer chunk.
	filtered := max(l.filteredBytes(), min(coneBytes, 4*len(tables.Source.Groups)*vector.Group*l.pitch.View))
	if _, samples := loneFanChunk(tables); !tables.IsCone() {
		filtered = max(filtered, 4*samples)
	}
	return int64(filtered + threads*coneScratchBytes(tables) + 4*rows*tables.Columns)
}

// cone is the work on a slab of a fan or cone beam.
type cone struct {
	coneLayout
	workers
	source   *lines
	slices   contract.Span
	rows     contract.Span // of the detector
	firstRow int           // the scan's
	filtered []float32
	out      array.Array
}

func (b *Backend) runCone(ctx context.Context, dst []float32, w workers, source *lines, scan recon.Scan) (err error) {
	tables := w.tables
	slices, firstRow := contract.Span{To: len(dst) / (tables.Region.Dx() * tables.Region.Dy())}, 0
	if tables.IsCone() {
		slices, firstRow = slices.Shift(scan.FirstSlice), scan.FirstRow
	}
	c := &cone{workers: w, source: source, slices: slices, rows: tables.Rows(slices), firstRow: firstRow}
	c.coneLayout = newConeLayout(tables, c.rows)
	c.out = array.Of(dst, [3]int{slices.Len(), tables.Region.Dy(), tables.Region.Dx()})
	source.counted, source.cosines = slices.Shift(-firstRow), tables.Cosines(contract.Span{To: c.rows.To - firstRow}.Shift(firstRow))
	if c.filtered, err = mem.Get[float32](&b.filtered, c.filteredBytes()/4); err != nil {
		return err
	}
	if c.scratch, err = b.scratch.Bytes(b.threads * coneScratchBytes(tables)); err != nil {
		return err
	}
	across, down := ceilDiv(tables.Region.Dx(), coneTile), ceilDiv(tables.Region.Dy(), coneTile)
	for first := 0; first < len(tables.Views) && err == nil; first += c.chunk {
		views := contract.Span{From: first, To: min(first+c.chunk, len(tables.Views))}
		// Whole groups are filled, since a kernel multiplies even what has no weight.
		stored, batches := ceilDiv(views.Len(), vector.Group)*vector.Group, c.pitch.Column/vector.Lanes
		clear(c.filtered[stored*c.pitch.View:][:vector.ConeSlack])
		if err = c.stage(ctx, "filter", stored/2*batches, func(space *arena, i int) {
			c.filter(newFilterSpace(space, tables), views, i/batches*2, i%batches*vector.Lanes)
		}); err != nil {
			break
		}
		err = c.stage(ctx, "backproject", across*down*ceilDiv(slices.Len(), vector.Depth), func(space *arena, i int) {
			corner := tables.Region.Min.Add(image.Pt(i%across, i/across%down).Mul(coneTile))
			tile := image.Rectangle{corner, corner.Add(image.Pt(coneTile, coneTile))}.Intersect(tables.Region)
			c.backproject(space, views, tile, i/(across*down)*vector.Depth)
		})
	}
	return err
}

// filter stores a pair of the chunk's views for one vector of rows. Both count from the first.
func (c *cone) filter(space filterSpace, chunk contract.Span, view, row int) {
	views := contract.Span{From: chunk.From + view, To: chunk.From + view + 2}.Intersect(chunk)
	rows := contract.Span{From: c.rows.From + row - c.firstRow, To: min(c.rows.From+row+vector.Lanes, c.rows.To) - c.firstRow}
	points := c.filterBatch(space, c.source, views, rows, vector.Lanes)[c.Left+c.Used.From:][:c.Used.Len()]
	for half := range 2 {
		to := c.filtered[(view+half)*c.pitch.View+row:]
		for column := range c.SourceColumns() {
			var samples [vector.Lanes]float32
			if column > 0 && column <= len(points) {
				samples = [vector.Lanes]float32(points[column-1][half*vector.Lanes:])
			}
			*(*[vector.Lanes]float32)(to[column*c.pitch.Column:]) = samples
		}
	}
}

// backproject adds a chunk of views to a tile of the slices from the slab's first on.
func (c *cone) backproject(space *arena, views contract.Span, tile image.Rectangle, first int) {
	count := min(vector.Depth, c.slices.Len()-first)
	depth := ceilDiv(count, vector.Lanes) * vector.Lanes
	totals, corner := take[float32](space, tile.Dx()*tile.Dy()*depth), tile.Min.Sub(c.Region.Min)
	held := array.Of(totals, [3]int{tile.Dy(), tile.Dx(), depth}).Permute([3]int{2, 0, 1}).Slice(0, 0, count, 1)
	out := c.out.Slice(0, first, first+count, 1).Slice(1, corner.Y, corner.Y+tile.Dy(), 1).Slice(2, corner.X, corner.X+tile.Dx(), 1)
	if views.From == 0 || count < depth {
		clear(totals)
	}
	if views.From > 0 {
		array.Copy(held, out)
	}

	add, taps := c.kernel(tile, first, count), new(vector.Taps)
	for view := views.From; view < views.To; view += vector.Group {
		fan, filtered := &c.Source.Groups[view/vector.Group], c.filtered[(view-views.From)*c.pitch.View:]
		for y := tile.Min.Y; y < tile.Max.Y; y++ {
			inside := c.Inside(y).Intersect(contract.Span{From: tile.Min.X, To: tile.Max.X})
			for x := inside.From; x < inside.To; x++ {
				c.set.Aim(taps, fan, &c.Source.Across, c.Coordinate(x), -c.Coordinate(y))
				add(totals[((y-tile.Min.Y)*tile.Dx()+x-tile.Min.X)*depth:][:depth], filtered, taps)
			}
		}
	}
	array.Copy(out, held)
}

// kernel returns the function that adds a group of views to a column of the tile's voxels.
func (c *cone) kernel(tile image.Rectangle, first, count int) func(totals, filtered []float32, taps *vector.Taps) {
	set := c.set
	rise := c.Source.Magnification(c.Reach(tile))
	if c.IsCone() && rise > vector.MaxRise {
		set = vector.Generic
	}
	depth := ceilDiv(count, set.Width) * set.Width
	if !c.IsCone() {
		return func(totals, filtered []float32, taps *vector.Taps) {
			set.Fan(totals[:depth], filtered[first:], taps, &c.pitch)
		}
	}
	heights, down, reach := make([]float32, depth), c.Source.Down(), int(rise*float64(count-1))+4
	for z := range heights {
		heights[z] = c.Source.Height(c.slices.From + first + min(z, count-1))
	}
	add, least := set.Cone, c.Source.Magnification(-c.Reach(tile))
	top, bottom := float64(heights[0]), float64(heights[depth-1])
	if c.Source.CenterRow+min(top*least, top*rise) >= 1 && c.Source.CenterRow+max(bottom*least, bottom*rise) <= float64(c.Source.Rows-2) {
		add = set.ConeWithin
	}
	return func(totals, filtered []float32, taps *vector.Taps) {
		add(totals[:depth], heights, filtered, taps, &c.pitch, &down, reach)
	}
}
