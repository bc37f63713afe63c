package cpu

import (
	"context"
	"image"
	"math"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

const (
	// A task of the general backprojector sums a box of these sides, a patch of pixels at a time.
	generalTile, generalDepth = 32, 32
	patchSide                 = 16
	// patchDepth is the number of slices that take a view in turn, while its samples are in the first-level cache.
	patchDepth = 8
)

// posed is the work of the general backprojector on a slab. It holds a chunk of filtered views in (view, row, column)
// order, where each sample is followed by the one below it. So the four that a voxel reads are side by side.
type posed struct {
	*contract.Tables
	workers
	loops        *general.Set
	arithmetic   *formula.Set
	slices, rows contract.Span
	filtered     []float32
	dst          []float32
}

// posedViews are some views with their filtered samples, of which each has as many.
type posedViews struct {
	views    []general.View
	plane    general.Plane
	filtered []float32
	samples  int
}

// generalChunk returns the views that are held at a time, and the samples of each.
func generalChunk(t *contract.Tables, rows int) (views, samples int) {
	samples = 2 * rows * t.SourceColumns()
	return min(max(2*coneBytes/(4*samples)/vector.Group, 1)*vector.Group, contract.RebinViews), samples
}

func generalScratchBytes(t *contract.Tables) int {
	var filter, box arena
	newFilterSpace(&filter, t)
	newBoxSpace(&box)
	return max(filter.used, box.used)
}

func (b *Backend) generalMemory(plan *recon.Plan, slices int) int64 {
	t := contract.Of(plan)
	views, samples := generalChunk(t, t.MostRows(slices))
	// Fewer rows can fill more, with a longer chunk.
	filtered := 4 * int64(samples) * int64(min(views+vector.Group, contract.RebinViews))
	return filtered + b.rebinner.Memory(plan, slices, min(views+vector.Group, contract.RebinViews)) + int64(b.threads*generalScratchBytes(t))
}

func (b *Backend) runGeneral(ctx context.Context, dst []float32, w workers, plan *recon.Plan, scan recon.Scan) (stats recon.Stats, err error) {
	t := w.tables
	p := &posed{Tables: t, workers: w, loops: general.Loops.For(b.features), arithmetic: formula.Loops.For(b.features), dst: dst}
	p.slices, _ = t.Slab(scan.FirstSlice, scan.FirstRow, len(dst)/plan.Pixels())
	p.rows = t.Rows(p.slices)
	chunk, samples := generalChunk(t, p.rows.Len())
	if p.filtered, err = mem.Get[float32](&b.filtered, chunk*samples); err != nil {
		return stats, err
	}
	if p.scratch, err = b.scratch.Bytes(b.threads * generalScratchBytes(t)); err != nil {
		return stats, err
	}
	clear(dst)
	across, down, batches := ceilDiv(t.Region.Dx(), generalTile), ceilDiv(t.Region.Dy(), generalTile), ceilDiv(p.rows.Len(), vector.Lanes)
	for all := t.ViewsOf(p.slices); all.Len() > 0 && err == nil; all.From += chunk {
		views := contract.Span{From: all.From, To: min(all.From+chunk, all.To)}
		rebinned, own, err := b.rebinner.Rebin(ctx, plan, scan, p.slices, views)
		if stats.Add(own); err != nil {
			return stats, err
		}
		source := newLines(b.set, rebinned)
		source.firstView = views.From
		if err := p.stage(ctx, "filter", ceilDiv(views.Len(), 2)*batches, func(space *arena, i int) {
			p.filter(newFilterSpace(space, t), source, views, i/batches*2, i%batches*vector.Lanes)
		}); err != nil {
			return stats, err
		}
		held := &posedViews{t.General.Views[views.From:views.To], t.Plane(p.rows), p.filtered, samples}
		if err := p.stage(ctx, "backproject", across*down*ceilDiv(p.slices.Len(), generalDepth), func(space *arena, i int) {
			corner := t.Region.Min.Add(image.Pt(i%across, i/across%down).Mul(generalTile))
			slices := contract.Span{To: generalDepth}.Shift(p.slices.From + i/(across*down)*generalDepth).Intersect(p.slices)
			p.backproject(newBoxSpace(space), held, image.Rect(0, 0, generalTile, generalTile).Add(corner).Intersect(t.Region), slices)
		}); err != nil {
			return stats, err
		}
	}
	stats.Add(recon.Stats{Stages: p.stages})
	return stats, nil
}

// filter stores a pair of the chunk's views for one vector of rows. Both count from the first.
func (p *posed) filter(space filterSpace, source *lines, chunk contract.Span, view, row int) {
	views := contract.Span{To: 2}.Shift(chunk.From + view).Intersect(chunk)
	rows := contract.Span{From: row, To: min(row+vector.Lanes, p.rows.Len())}
	points := mem.Cast[float32](p.filterBatch(space, source, views, rows, vector.Lanes)[p.Left+p.Used.From:][:p.Used.Len()])
	pitch := 2 * p.SourceColumns()
	for half := range views.Len() {
		for lane := range rows.Len() {
			line := p.filtered[((view+half)*p.rows.Len()+row+lane)*pitch:][:pitch]
			// The first row is also below itself, where the last row has its place for that. Its weight is 0 there.
			above := p.filtered[((view+half)*p.rows.Len()+(row+lane+p.rows.Len()-1)%p.rows.Len())*pitch:][1:pitch]
			line[0], line[pitch-4], line[pitch-2], above[0], above[pitch-4], above[pitch-2] = 0, 0, 0, 0, 0, 0
			for k, at := 2, half*vector.Lanes+lane; at < len(points); k, at = k+2, at+batchLines {
				line[k], above[k] = points[at], points[at]
			}
		}
	}
}

// boxSpace is one worker's memory for a box of voxels.
type boxSpace struct {
	pixels        *general.Pixels
	taps, columns *general.Taps
	places        []int // of the pixels in a slice
	// These have a block for each slice.
	sums, totals []float32
}

func newBoxSpace(a *arena) (s boxSpace) {
	pixels, taps := take[general.Pixels](a, 1), take[general.Taps](a, 2)
	s.places, s.sums, s.totals = take[int](a, general.Block), take[float32](a, patchDepth*general.Block), take[float32](a, generalDepth*general.Block)
	if a.space != nil {
		s.pixels, s.taps, s.columns = &pixels[0], &taps[0], &taps[1]
	}
	return s
}

// backproject adds a chunk of views to a tile of some slices.
func (p *posed) backproject(s boxSpace, held *posedViews, tile image.Rectangle, slices contract.Span) {
	var seen contract.Span
	for _, view := range held.views {
		seen = seen.Hull(contract.Span{From: int(view.Slices[0]), To: int(view.Slices[1])})
	}
	slices, pixels := slices.Intersect(seen), p.Region.Dx()*p.Region.Dy()
	for y := tile.Min.Y; y < tile.Max.Y && slices.Len() > 0; y += patchSide {
		for x := tile.Min.X; x < tile.Max.X; x += patchSide {
			places := p.list(s, image.Rect(x, y, x+patchSide, y+patchSide).Intersect(tile))
			if len(places) == 0 {
				continue
			}
			each := func(move func(totals, slice []float32)) {
				for k := range slices.Len() {
					move(s.totals[k*general.Block:], p.dst[(slices.From-p.slices.From+k)*pixels:])
				}
			}
			each(func(totals, slice []float32) {
				for i, place := range places {
					totals[i] = slice[place]
				}
			})
			for first := 0; first < len(held.views); first += vector.Group {
				group := contract.Span{From: first, To: min(first+vector.Group, len(held.views))}
				for k := 0; k < slices.Len(); k += patchDepth {
					p.addGroup(s, s.totals[k*general.Block:], wholeVectors(len(places)), held, group, contract.Span{To: patchDepth}.Shift(slices.From+k).Intersect(slices))
				}
			}
			each(func(totals, slice []float32) {
				for i, place := range places {
					slice[place] = totals[i]
				}
			})
		}
	}
}

// list sets the coordinates of a patch's unmasked pixels, and returns their places. The last fills the block.
func (p *posed) list(s boxSpace, patch image.Rectangle) []int {
	places := s.places[:0]
	for y := patch.Min.Y; y < patch.Max.Y; y++ {
		inside := p.Inside(y).Intersect(contract.Span{From: patch.Min.X, To: patch.Max.X})
		for x := inside.From; x < inside.To; x++ {
			s.pixels.X[len(places)], s.pixels.Y[len(places)] = p.Coordinate(x), -p.Coordinate(y)
			places = append(places, (y-p.Region.Min.Y)*p.Region.Dx()+x-p.Region.Min.X)
		}
	}
	if last := len(places) - 1; last >= 0 {
		repeat(s.pixels.X[last:], s.pixels.X[last])
		repeat(s.pixels.Y[last:], s.pixels.Y[last])
	}
	return places
}

// addGroup adds a group of the views that are held to n listed pixels of a few slices.
func (p *posed) addGroup(s boxSpace, totals []float32, n int, held *posedViews, views, slices contract.Span) {
	sums := s.sums[:slices.Len()*general.Block]
	clear(sums)
	weights := s.columns
	if p.General.Helix != nil {
		weights = s.taps
	}
	for v := views.From; v < views.To; v++ {
		view := &held.views[v]
		own, leans := slices.Intersect(contract.Span{From: int(view.Slices[0]), To: int(view.Slices[1])}), view.Depth[2] != 0 || view.Across[2] != 0
		ahead := int(math.Round(3*float64(view.Down[2]))) * int(held.plane.Steps[1]) // what a later slice reads
		for slice := own.From; slice < own.To; slice++ {
			z := float32(slice) - p.General.Middle()
			if slice == own.From {
				p.loops.Begin(s.pixels, view, n)
			}
			if leans || slice == own.From {
				p.loops.Columns(s.columns, s.pixels, view, &held.plane, z, n)
			}
			p.loops.Rows(s.taps, s.columns, s.pixels, view, &held.plane, z, n)
			if p.General.HalfTurns {
				p.loops.HalfTurns(s.taps, s.columns, s.pixels, view, z, n)
			} else if p.General.Helix != nil {
				p.loops.Turns(s.taps, s.columns, s.pixels, view, z, n)
			}
			p.loops.Interpolate(sums[(slice-slices.From)*general.Block:][:n], held.filtered[v*held.samples:][:held.samples], s.taps, weights, ahead)
		}
	}
	p.arithmetic.Do(formula.Add, totals[:len(sums)], totals, sums)
}
