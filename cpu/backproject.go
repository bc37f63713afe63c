package cpu

import (
	"cmp"
	"image"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

const strips = vector.Tile / vector.StripRows

// tile is a square of the region, or what is left of one at its edges.
type tile struct {
	image.Rectangle
	// spans has the columns of each strip, from the tile's left, that hold an
	// unmasked pixel, widened to multiples of 8.
	spans [strips]contract.Span
	work  int
}

// tiles divides the region. The fullest tiles come first, so that all threads
// finish at about the same time.
func (g *group) tiles() []tile {
	var tiles []tile
	for y := g.Region.Min.Y; y < g.Region.Max.Y; y += vector.Tile {
		var widest [strips]contract.Span
		for row := range min(vector.Tile, g.Region.Max.Y-y) {
			if inside, strip := g.Inside(y+row), &widest[row/vector.StripRows]; inside.Len() > strip.Len() {
				*strip = inside
			}
		}
		for x := g.Region.Min.X; x < g.Region.Max.X; x += vector.Tile {
			t := tile{Rectangle: image.Rect(x, y, x+vector.Tile, y+vector.Tile).Intersect(g.Region)}
			for strip, inside := range widest {
				if span := inside.Intersect(contract.Span{From: x, To: t.Max.X}); span.Len() > 0 {
					t.spans[strip] = contract.Span{From: (span.From - x) &^ 7, To: (span.To - x + 7) &^ 7}
					t.work += t.spans[strip].Len()
				}
			}
			tiles = append(tiles, t)
		}
	}
	slices.SortStableFunc(tiles, func(a, b tile) int { return cmp.Compare(b.work, a.work) })
	return tiles
}

// tileSpace is one worker's memory for a tile. Sums and totals are those of
// each vector.Strip in turn.
type tileSpace struct {
	sums    []int32
	totals  []float32
	windows []uint32
}

func (l *layout) tileSpace(a *arena) tileSpace {
	const pixels = vector.Tile * vector.Tile
	return tileSpace{
		windows: take[uint32](a, (vector.Group*vector.Window+vector.Slack)*l.kernel.Lanes),
		sums:    take[int32](a, pixels*l.kernel.Lanes),
		totals:  take[float32](a, pixels*l.kernel.Lanes),
	}
}

// offset returns where a strip's column starts in the sums and the totals.
func (l *layout) offset(strip, x int) int {
	return (strip*vector.Tile + x) * vector.StripRows * l.kernel.Lanes
}

// strip returns the totals of a strip as an array of (slice, row, column).
func (l *layout) strip(totals []float32) array.Array {
	if l.kernel.Planar() {
		return array.Of(totals, [3]int{vector.Tile, l.kernel.Lanes, vector.StripRows}).Permute([3]int{1, 2, 0})
	}
	return array.Of(totals, [3]int{vector.Tile, vector.StripRows, l.kernel.Lanes}).Permute([3]int{2, 1, 0})
}

// backproject computes one tile of every slice of the group.
func (g *group) backproject(dst []float32, space tileSpace, t tile) {
	if t.work > 0 {
		clear(space.sums)
		clear(space.totals)
		for block, passes := range g.passes {
			for i := range passes {
				g.sum(space, &t, &passes[i], g.passes[min(block+1, len(g.passes)-1)][0].views)
			}
		}
	}
	g.store(dst, space.totals, &t)
}

// sum adds a pass to the tile's totals. The views of next will be summed soon after.
func (g *group) sum(space tileSpace, t *tile, p *pass, next []passView) {
	var rays vector.Rays
	strip := vector.Strip{Windows: space.windows, Rays: &rays, Pitch: g.pitch()}
	second := g.kernel.Lanes / 2 // the slice that the second of a strip's prefetches starts at
	if g.kernel.Planar() {
		second = 0
	}
	for views := p.views; len(views) > 0; {
		now := views[:min(vector.Group, len(views))]
		views = views[len(now):]
		g.gather(space.windows, &rays, t, now)
		ahead := views
		if len(ahead) == 0 {
			ahead = next
		}
		for i, span := range t.spans {
			if span.Len() == 0 {
				continue
			}
			// Each strip fetches the batches of one pair of views.
			for j := range strip.Ahead {
				entry := ahead[min(2*i+j, len(ahead)-1)]
				column, _, _ := g.window(entry, t)
				strip.Ahead[j] = &g.quantised[g.sample(entry.view, j*second, column)]
			}
			strip.X, strip.Y, strip.Width = span.From, i*vector.StripRows, span.Len()
			strip.Sums = space.sums[g.offset(i, span.From):g.offset(i, span.To)]
			g.kernel.Add(&strip)
		}
	}
	for i, span := range t.spans {
		from, to := g.offset(i, span.From), g.offset(i, span.To)
		g.set.Fold(space.totals[from:to], space.sums[from:to], &p.steps)
	}
}

// window returns the first stored column and the number of columns in which the
// tile's positions fall, and the position of its top left pixel among them.
func (g *group) window(entry passView, t *tile) (first, columns int, origin uint32) {
	v := &g.Views[entry.view]
	position := v.Position(t.Min.X, t.Min.Y) + entry.nudge
	across, down := int64((t.Dx()-1)|7)*int64(v.Cos), -int64((t.Dy()-1)|7)*int64(v.Sin)
	low := (position + min(across, 0) + min(down, 0)) >> contract.FractionBits
	high := (position + max(across, 0) + max(down, 0)) >> contract.FractionBits
	first = min(max(int(low)-g.Used.From+margin, 0), g.stored-margin)
	return first, int(high-low) + 1, uint32(position - low<<contract.FractionBits)
}

// gather copies what the tile needs of a group of views into their windows.
func (g *group) gather(windows []uint32, rays *vector.Rays, t *tile, views []passView) {
	lanes := g.kernel.Lanes
	*rays = vector.Rays{}
	for i, entry := range views {
		first, columns, origin := g.window(entry, t)
		rays.Origin[i], rays.Cos[i], rays.Sin[i] = origin, g.Views[entry.view].Cos, g.Views[entry.view].Sin
		for lane := 0; lane < lanes; lane += g.kernel.Unit {
			samples := g.quantised[g.sample(entry.view, lane, first):]
			g.kernel.Gather(windows[i*vector.Window*lanes+lane:], samples, columns, g.pitch(), entry.lanes>>lane)
		}
	}
	read := lanes // by a view without rays, which stays on its first column
	if g.kernel.Planar() {
		read = lanes * vector.Window
	}
	for i := len(views); i < vector.Group; i++ {
		clear(windows[i*vector.Window*lanes:][:read])
	}
}

// store transposes a tile's totals into the slices, and zeroes its masked pixels.
func (g *group) store(dst, totals []float32, t *tile) {
	width := g.Region.Dx()
	corner := t.Min.Sub(g.Region.Min)
	out := array.Of(dst, [3]int{g.count, g.Region.Dy(), width}).Slice(2, corner.X, corner.X+t.Dx(), 1)
	for y := 0; y < t.Dy() && t.work > 0; y += vector.StripRows {
		rows := min(vector.StripRows, t.Dy()-y)
		strip := g.strip(totals[g.offset(y/vector.StripRows, 0):])
		array.Copy(out.Slice(1, corner.Y+y, corner.Y+y+rows, 1), strip.Slice(0, 0, g.count, 1).Slice(1, 0, rows, 1).Slice(2, 0, t.Dx(), 1))
	}
	for y := range t.Dy() {
		inside := g.Inside(t.Min.Y + y).Intersect(contract.Span{From: t.Min.X, To: t.Max.X})
		from := min(inside.From-t.Min.X, t.Dx())
		for slice := 0; slice < g.count && inside.Len() < t.Dx(); slice++ {
			row := dst[(slice*g.Region.Dy()+corner.Y+y)*width+corner.X:][:t.Dx()]
			clear(row[:from])
			clear(row[from+inside.Len():])
		}
	}
}
