package cpu

import (
	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/recon"
)

// rayTile is some places of a band of lines. It stays in the second-level cache while many views cross it.
type rayTile struct {
	lines, places contract.Span
}

// through returns the rays of a sheaf that may cross the tile's first line at its places or, if anywhere
// is set, those that may touch its pixels. They are counted from the first view's first.
func (p *projector) through(t rayTile, s rays.Sheaf, half int, anywhere bool) contract.Span {
	lines, places := [2]int{t.lines.From, t.lines.From}, [2]int{t.places.From, t.places.To}
	if anywhere {
		lines[1], places[0] = t.lines.To-1, places[0]-1
	}
	from, to := p.Through(s, half, lines, places)
	return contract.Span{From: from, To: to}.Shift(int(s.View) * p.Columns)
}

// cut returns the tiles that cover the volume and so many places to each side, band by band.
func (p *projector) cut(beyond int) (tiles []rayTile) {
	widest := rays.Width
	if p.Rows > 0 {
		widest = max(rays.Band, 32*rays.Width/p.shapes[recon.Volume][2])
	}
	for first := 0; first < p.Side; first += rays.Band {
		lines := contract.Span{From: first, To: min(first+rays.Band, p.Side)}
		from, width := p.hull(lines).From-beyond, p.hull(lines).Len()+2*beyond
		for i, n := 0, ceilDiv(width, widest); i < n; i++ {
			tiles = append(tiles, rayTile{lines, contract.Span{From: from + i*width/n, To: from + (i+1)*width/n}})
		}
	}
	return tiles
}

// tiledForward gives each task some sheaves, which it takes through every tile.
func (p *projector) tiledForward(views, volume recon.Buffer) {
	const fewest = 8 // sheaves that are worth copying the tiles for
	values, lanes := p.samples(views), p.shapes[recon.Views][2]
	p.each("project", len(p.Angles), func(_ *arena, view int) {
		if p.used == nil || p.used[view] {
			clear(values[view*p.Columns*lanes:][:p.Columns*lanes])
		}
	})
	project := p.projectFan
	if p.Rows > 0 {
		project = p.projectCone
	}
	count := len(p.sheaves[0]) + len(p.sheaves[1])
	tasks := min(p.threads, ceilDiv(count, fewest))
	if p.Rows > 0 { // a cone's tiles are not copied
		tasks = min(p.threads, count)
	}
	p.each("project", tasks, func(space *arena, task int) {
		own := contract.Span{From: task * count / tasks, To: (task + 1) * count / tasks}
		for half, sheaves := range p.sheaves {
			if part := own.Intersect(contract.Span{To: len(sheaves)}); part.Len() > 0 {
				for _, tile := range p.tiles[1] {
					if p.ctx.Err() == nil {
						project(&arena{space: space.space}, values, volume, tile, half, sheaves[part.From:part.To])
					}
				}
				p.finish(values, sheaves[part.From:part.To])
			}
			own = own.Shift(-len(sheaves))
		}
	})
}

// finish turns the sums of some rays into integrals.
func (p *projector) finish(values []float32, sheaves []rays.Sheaf) {
	lanes := p.shapes[recon.Views][2]
	for _, s := range sheaves {
		for ray := int(s.View)*p.Columns + int(s.From); ray < int(s.View)*p.Columns+int(s.To); ray++ {
			own, length := values[ray*lanes:][:lanes], p.Rays[ray].Length
			for lane := range own {
				own[lane] *= length
			}
			if p.Rows > 0 {
				p.oblique(own, own, ray)
			}
		}
	}
}

// tiledBack gives each task a tile, which it takes all of one half's sheaves through.
func (p *projector) tiledBack(volume, views recon.Buffer) {
	line := p.buffers[volume].Strides[0]
	p.each("backproject", p.Side, func(_ *arena, row int) { clear(p.samples(volume)[row*line:][:line]) })
	back := p.backFan
	if p.Rows > 0 {
		back = p.backCone
	}
	for half, sheaves := range p.sheaves {
		p.each("backproject", len(p.tiles[0]), func(space *arena, i int) {
			back(space, p.samples(views), volume, p.tiles[0][i], half, sheaves)
		})
	}
}

// lines returns a volume with the axes (line, place, slice) of one half.
func (p *projector) lines(volume recon.Buffer, half int) array.Array {
	if half == rays.Columns {
		return p.buffers[volume].Permute([3]int{1, 0, 2})
	}
	return p.buffers[volume]
}

func takeTile(a *arena, lanes int) []float32 { return take[float32](a, rays.Band*rays.Pitch*lanes) }

// copied is a worker's copy of a tile, whose first place is left.
type copied struct {
	rayTile
	samples      []float32
	left         int
	held         contract.Span
	part, origin array.Array // the places that are held, here and in the volume
}

// copy returns the room for a copy of a tile's pixels, and of those so many places to each side.
func (p *projector) copy(space *arena, volume recon.Buffer, t rayTile, half, beyond int) copied {
	lanes := p.shapes[recon.Volume][2]
	c := copied{rayTile: t, samples: takeTile(space, lanes), left: t.places.From - rays.Margin}
	c.held = contract.Span{From: t.places.From - beyond, To: t.places.To + beyond}.Intersect(contract.Span{To: p.Side})
	shape := [3]int{t.lines.Len(), c.held.Len(), lanes}
	c.part = array.Of(c.samples, [3]int{rays.Band, rays.Pitch, lanes}).Part([3]int{0, c.held.From - c.left, 0}, shape)
	c.origin = p.lines(volume, half).Part([3]int{t.lines.From, min(c.held.From, p.Side), 0}, shape)
	return c
}

// mask clears all of a copy but the pixels that it holds and that are projected.
func (p *projector) mask(c copied) {
	lanes := p.shapes[recon.Volume][2]
	for i, inside := range p.Inside[c.lines.From:c.lines.To] {
		kept := c.held.Intersect(contract.Span{From: int(inside[0]), To: int(inside[1])}).Shift(-c.left)
		line := c.samples[i*rays.Pitch*lanes:][:rays.Pitch*lanes]
		clear(line[:min(kept.From, rays.Pitch)*lanes])
		clear(line[min(kept.To, rays.Pitch)*lanes:])
	}
	clear(c.samples[c.lines.Len()*rays.Pitch*lanes:])
}

// projectFan adds a band's terms to the rays that enter it in one tile.
func (p *projector) projectFan(space *arena, values []float32, volume recon.Buffer, t rayTile, half int, sheaves []rays.Sheaf) {
	c, lanes := p.copy(space, volume, t, half, rays.Band+1), p.shapes[recon.Volume][2]
	array.Copy(c.part, c.origin)
	p.mask(c)
	p.loops.Shorten(c.samples)
	crossing, gather := rays.Cross(t.lines.From, t.places.From, t.places.To, c.left), p.loops.Gather[rays.LanesFor(lanes)]
	for _, s := range sheaves {
		run := p.through(t, s, half, false)
		gather(values[run.From*lanes:], c.samples, p.Rays[run.From:run.To], &crossing)
	}
}

// backFan adds every ray that touches a tile to it. What falls beside it is dropped.
func (p *projector) backFan(space *arena, values []float32, volume recon.Buffer, t rayTile, half int, sheaves []rays.Sheaf) {
	c, lanes := p.copy(space, volume, t, half, 0), p.shapes[recon.Volume][2]
	if half == rays.Rows {
		clear(c.samples)
	} else {
		array.Copy(c.part, c.origin)
	}
	crossing := rays.Cross(t.lines.From, t.places.From-rays.Band-1, t.places.To+rays.Band, c.left)
	scatter := p.loops.Scatter[rays.LanesFor(lanes)]
	for _, s := range sheaves {
		run := p.through(t, s, half, true)
		scatter(values[run.From*lanes:], c.samples, p.Rays[run.From:run.To], &crossing)
	}
	p.mask(c)
	array.Copy(c.origin, c.part)
}
