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
	// coneTile is the side of a tile of columns of voxels. The views come from main memory, once for each tile.
	coneTile = 32
	// coneBytes is how much of the filtered scan is kept at a time, if a few groups of views fit.
	coneBytes = 64 << 20
	// coneSlack is the samples that kernels may read before and after a chunk.
	coneSlack = vector.LongestRun + vector.ConeSlack
)

// coneLayout says how the filtered views of a fan or cone beam lie in memory: a
// chunk of views at a time, in (view, column, row) order, so that the rows which
// a column of voxels reads are side by side.
//
// Rays that miss a cone's detector take its first or last row. Copies of those
// rows beyond it give the same bits, and spare the kernels the clamping.
type coneLayout struct {
	*contract.Tables
	stored contract.Span // rows, with those copies
	pitch  vector.Pitch
	chunk  int // views
}

func newConeLayout(tables *contract.Tables, stored contract.Span) coneLayout {
	column := wholeVectors(stored.Len())
	l := coneLayout{Tables: tables, stored: stored}
	l.pitch = vector.Pitch{View: tables.SourceColumns() * column, Column: column, FirstRow: stored.From}
	// The totals are moved for each chunk, so a long scan keeps a few groups however large they are.
	groups := ceilDiv(len(tables.Views), vector.Group)
	l.chunk = vector.Group * min(max(coneBytes/(4*vector.Group*l.pitch.View), min(groups/32, 4), 1), groups)
	return l
}

func wholeVectors(n int) int { return ceilDiv(n, vector.Lanes) * vector.Lanes }

// rowsMet returns the rows that some slices read within a radius of the axis, if the detector had no end.
func rowsMet(source *contract.Source, slices contract.Span, radius float64) (from, to float64) {
	least, most := source.Magnification(-radius), source.Magnification(radius)
	top, bottom := float64(slices.From)-source.CenterRow, float64(slices.To-1)-source.CenterRow
	return source.CenterRow + min(top*least, top*most) - 1, source.CenterRow + max(bottom*least, bottom*most) + 3
}

// storedRows returns the rows that a slab reads, with up to half as many copies beyond each end of the detector.
func storedRows(tables *contract.Tables, slices contract.Span) contract.Span {
	rows := tables.Rows(slices)
	if !tables.IsCone() {
		return rows
	}
	from, to := rowsMet(tables.Source, slices, tables.Reach(tables.Region))
	most := float64(wholeVectors(rows.Len() / 2))
	copies := func(wanted float64) int { return wholeVectors(int(max(0, min(wanted+1, most)))) }
	if rows.From == 0 {
		rows.From = -copies(-from)
	}
	if rows.To == tables.Source.Rows {
		rows.To += copies(to - float64(rows.To))
	}
	return rows
}

func (l coneLayout) filteredBytes() int { return 4 * (l.chunk*l.pitch.View + coneSlack) }

func coneScratchBytes(tables *contract.Tables, slices int) int {
	var filter, tile arena
	newFilterSpace(&filter, tables)
	newTileSpace(&tile, min(slices, vector.Depth))
	return max(filter.used, tile.used)
}

// coneMemory returns the bytes that a slab of up to that many slices needs, wherever it is.
func coneMemory(tables *contract.Tables, slices, threads int) int64 {
	slices = max(slices, 1)
	rows := tables.MostRows(slices)
	stored := rows
	for first := 0; tables.IsCone() && first < tables.Source.Rows; first++ {
		stored = max(stored, storedRows(tables, contract.Span{From: first, To: min(first+slices, tables.Source.Rows)}).Len())
	}
	l := newConeLayout(tables, contract.Span{To: stored})
	// Fewer rows can fill more, with a longer chunk.
	filtered := max(l.filteredBytes(), min(coneBytes, 4*len(tables.Source.Groups)*vector.Group*l.pitch.View)+4*coneSlack)
	if _, samples := loneFanChunk(tables); !tables.IsCone() {
		filtered = max(filtered, 4*samples)
	}
	return int64(filtered + threads*coneScratchBytes(tables, slices) + 4*rows*tables.Columns)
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

// newCone returns the work on a slab, without its layout and its memory.
func newCone(dst []float32, w workers, source *lines, scan recon.Scan) *cone {
	tables := w.tables
	slices, firstRow := contract.Span{To: len(dst) / (tables.Region.Dx() * tables.Region.Dy())}, 0
	if tables.IsCone() {
		slices, firstRow = slices.Shift(scan.FirstSlice), scan.FirstRow
	}
	c := &cone{workers: w, source: source, slices: slices, rows: tables.Rows(slices), firstRow: firstRow}
	c.out = array.Of(dst, [3]int{slices.Len(), tables.Region.Dy(), tables.Region.Dx()})
	if source != nil {
		source.counted, source.cosines = slices.Shift(-firstRow), tables.Cosines(contract.Span{To: c.rows.To - firstRow}.Shift(firstRow))
	}
	return c
}

// reserve gives the work a chunk of views, and each thread that many bytes.
func (b *Backend) reserve(c *cone, scratch int) (err error) {
	if c.filtered, err = mem.Get[float32](&b.filtered, c.filteredBytes()/4); err != nil {
		return err
	}
	c.filtered = c.filtered[vector.LongestRun:]
	c.scratch, err = b.scratch.Bytes(b.threads * scratch)
	return err
}

func (b *Backend) runCone(ctx context.Context, dst []float32, w workers, source *lines, scan recon.Scan) error {
	tables, c := w.tables, newCone(dst, w, source, scan)
	c.coneLayout = newConeLayout(tables, storedRows(tables, c.slices))
	err := b.reserve(c, coneScratchBytes(tables, c.slices.Len()))
	across, down := ceilDiv(tables.Region.Dx(), coneTile), ceilDiv(tables.Region.Dy(), coneTile)
	for first := 0; first < len(tables.Views) && err == nil; first += c.chunk {
		views := contract.Span{From: first, To: min(first+c.chunk, len(tables.Views))}
		if err = c.filterChunk(ctx, views, c.filtered); err != nil {
			break
		}
		err = c.stage(ctx, "backproject", across*down*ceilDiv(c.slices.Len(), vector.Depth), func(space *arena, i int) {
			corner := tables.Region.Min.Add(image.Pt(i%across, i/across%down).Mul(coneTile))
			tile := image.Rectangle{corner, corner.Add(image.Pt(coneTile, coneTile))}.Intersect(tables.Region)
			c.backproject(space, views, tile, contract.Span{To: vector.Depth}.Shift(c.slices.From+i/(across*down)*vector.Depth).Intersect(c.slices))
		})
	}
	return err
}

// filterChunk stores some views from the start of dst on. Whole groups are filled, since a kernel multiplies even what has no weight.
func (c *cone) filterChunk(ctx context.Context, views contract.Span, dst []float32) error {
	stored, batches := ceilDiv(views.Len(), vector.Group)*vector.Group, ceilDiv(c.rows.Len(), vector.Lanes)
	clear(dst[stored*c.pitch.View:][:vector.ConeSlack])
	return c.stage(ctx, "filter", stored/2*batches, func(space *arena, i int) {
		c.filter(newFilterSpace(space, c.Tables), dst, views, i/batches*2, i%batches*vector.Lanes)
	})
}

// filter stores a pair of the chunk's views for one vector of rows. Both count from the first.
func (c *cone) filter(space filterSpace, dst []float32, chunk contract.Span, view, row int) {
	views := contract.Span{From: chunk.From + view, To: chunk.From + view + 2}.Intersect(chunk)
	rows := contract.Span{From: c.rows.From + row - c.firstRow, To: min(c.rows.From+row+vector.Lanes, c.rows.To) - c.firstRow}
	points := c.filterBatch(space, c.source, views, rows, vector.Lanes)[c.Left+c.Used.From:][:c.Used.Len()]
	above := c.rows.From - c.stored.From
	for half := range 2 {
		for column := range c.SourceColumns() {
			var samples [vector.Lanes]float32
			if column > 0 && column <= len(points) {
				samples = [vector.Lanes]float32(points[column-1][half*vector.Lanes:])
			}
			stored := dst[(view+half)*c.pitch.View+column*c.pitch.Column:][:c.pitch.Column]
			*(*[vector.Lanes]float32)(stored[above+row:]) = samples
			if row == 0 {
				repeat(stored[:above], samples[0])
			}
			if end := row + rows.Len(); end == c.rows.Len() && c.stored.To > c.rows.To {
				repeat(stored[above+end:], samples[rows.Len()-1])
			}
		}
	}
}

func repeat(dst []float32, sample float32) {
	for i := range dst {
		dst[i] = sample
	}
}
