package hierarchy

import (
	"image"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// anchor is the column and the row of a box's middle in its merged views, but for a fraction. It keeps their positions above zero.
const anchor = 2048

// Window is a rectangle of a view's samples.
type Window struct{ Columns, Rows Span }

// Box is what is asked for of one of the boxes that divide the whole volume, with what a block of views needs for it.
// The samples of its merged views do not depend on how much that is.
type Box struct {
	Pixels image.Rectangle
	Slices Span
	// Window holds the samples of its merged views that count.
	Window
	// Moves has one for each term of its level.
	Moves []Move
	// Parts are the next level's boxes in it.
	Parts []Box
	// A box of the last level has the Principal of each of the block's Views.
	Principals [][2]float32
}

// Move says which samples of a view a shifted one is made of, along the columns and the rows: those from
// Whole after its own place on, with the weights of Phase. A fan beam's rows stay as they are.
type Move struct{ Whole, Phase [2]int32 }

// Reads returns the samples that a move makes a window of.
func (t *Tables) Reads(w Window, m Move) Window {
	w.Columns = Span{From: w.Columns.From, To: w.Columns.To + ColumnTaps - 1}.Shift(int(m.Whole[0]))
	if t.Slices > 0 {
		w.Rows = Span{From: w.Rows.From, To: w.Rows.To + RowTaps - 1}.Shift(int(m.Whole[1]))
	}
	return w
}

func (t *Tables) scale(level int) int { return t.paces[level].scale }

// tallest returns the most slices that a level's boxes are asked for at a time, which bounds their memory.
func (t *Tables) tallest(level int) int {
	if t.Slices == 0 { // a fan's slices share no rows
		return Height
	}
	return min(t.scale(level), 2) * Height
}

// Samples returns about the most that the merged views of one box of each level have together, in a slab of that many slices.
// With allParts, they are those of a box of the first level and all that it is divided into.
func (t *Tables) Samples(slices int, allParts bool) (sum int) {
	for level, p := range t.paces {
		views, height := 0, float64(min(slices, t.tallest(level)))
		for i := range t.Blocks {
			views = max(views, t.Blocks[i].Levels[level].Merged())
		}
		extent := func(axis int) int { return int(p.widest[axis]+float64(height*p.rise[axis])) + 2*t.Margin[axis] + Lanes }
		boxes := 1
		if across := t.scale(0) / t.scale(level); allParts {
			boxes = across * across * min(t.tallest(0)/t.tallest(level), slices)
		}
		sum += boxes * ((views + vector.Group - 1) &^ (vector.Group - 1)) * Fine * extent(0) * max(extent(1), int(height))
	}
	return sum
}

// Divide returns the first level's boxes in an area of some slices, with only their Pixels and Slices.
func (t *Tables) Divide(b *Block, area image.Rectangle, slices Span) []Box {
	return t.divide(0, area, slices.Intersect(b.slices))
}

func (t *Tables) divide(level int, area image.Rectangle, slices Span) (boxes []Box) {
	side, height := t.scale(level)*Side, t.tallest(level)
	for z := slices.From / height * height; z < slices.To && slices.Len() > 0; z += height {
		for y := area.Min.Y / side * side; y < area.Max.Y; y += side {
			for x := area.Min.X / side * side; x < area.Max.X; x += side {
				box := Box{Pixels: image.Rect(x, y, x+side, y+side).Intersect(area), Slices: Span{From: z, To: z + height}.Intersect(slices)}
				if !t.hidden(box.Pixels) {
					boxes = append(boxes, box)
				}
			}
		}
	}
	return boxes
}

// hidden reports whether the mask hides all of some pixels.
func (t *Tables) hidden(r image.Rectangle) bool {
	near := func(from, to int) int { return max(2*from-(t.Size-1), t.Size-1-2*(to-1), 1-t.Size%2) }
	x, y := near(r.Min.X, r.Max.X), near(r.Min.Y, r.Max.Y)
	return t.Masked && x*x+y*y > t.Size*t.Size
}

// point returns a place in the volume as the views take it.
func (t *Tables) point(x, y, z float64) geometry.Vector {
	return geometry.Vector{x - geometry.Middle(t.Size), geometry.Middle(t.Size) - y, z - float64(t.Middle)}
}

// Complete fills in the rest of a box from Divide.
func (t *Tables) Complete(b *Block, box *Box) { t.complete(b, box, 0, make([][2]int, b.Len())) }

// complete takes the shifts that the views before the level have had, in 1/Phases pixel.
func (t *Tables) complete(b *Block, box *Box, level int, before [][2]int) {
	l, shifts := &b.Levels[level], t.shifts(b, box, level)
	box.Moves = make([]Move, len(l.Terms))
	after := make([][2]int, 0, len(l.kept))
	for i, term := range l.Terms {
		for axis := range min(t.Slices+1, 2) {
			move := shifts[term.View][axis] - before[term.View][axis]
			phase := move & (Phases - 1)
			box.Moves[i].Whole[axis], box.Moves[i].Phase[axis] = int32((move-phase)/Phases+1-[2]int{ColumnTaps, RowTaps}[axis]/2), int32(phase)
		}
		if len(after) < len(l.kept) && l.from[term.View] == l.kept[len(after)] {
			after = append(after, shifts[term.View])
		}
	}
	if level == t.Levels-1 {
		t.frame(b, box, after)
		return
	}
	box.Parts = t.divide(level+1, box.Pixels, box.Slices)
	for i := range box.Parts {
		part := &box.Parts[i]
		t.complete(b, part, level+1, after)
		for _, move := range part.Moves {
			read := t.Reads(part.Window, move)
			box.Window = Window{box.Columns.Hull(read.Columns), box.Rows.Hull(read.Rows)}
		}
	}
}

// shifts returns those that make the whole box's middle stand still in the views before a level. It keeps the fraction of a pixel
// that it has where it moves least. So views that hardly move are hardly interpolated, and no place in a box meets the same fractions in all blocks.
func (t *Tables) shifts(b *Block, box *Box, level int) [][2]int {
	middle := func(in, side, end int) float64 {
		from := in / side * side
		return float64(float64(from+min(from+side, end)-1) / 2)
	}
	side, l := t.scale(level)*Side, &b.Levels[level]
	p := t.point(middle(box.Pixels.Min.X, side, t.Size), middle(box.Pixels.Min.Y, side, t.Size), middle(box.Slices.From, t.scale(level)*Height, t.Slices))
	shifts := make([][2]int, len(l.from))
	for i, view := range l.from {
		place := project(&t.Views[view], p)
		shifts[i] = [2]int{int(math.Floor(float64(place[0]*Phases) + 0.5)), int(math.Floor(float64(place[1]*Phases) + 0.5))}
	}
	for axis := range 2 {
		still, least := shifts[0][axis], math.MaxInt
		for i := 1; i < len(shifts)-1; i++ {
			if move := shifts[i+1][axis] - shifts[i-1][axis]; move*move < least {
				still, least = shifts[i][axis], move*move
			}
		}
		for i := range shifts {
			shifts[i][axis] -= anchor*Phases + still&(Phases-1)
		}
	}
	return shifts
}

// frame completes a box of the last level.
func (t *Tables) frame(b *Block, box *Box, shifts [][2]int) {
	const slack = 1.0 / 16 // for the kernels' float32
	low, high := [2]float64{math.Inf(1), math.Inf(1)}, [2]float64{math.Inf(-1), math.Inf(-1)}
	first := t.point(float64(box.Pixels.Min.X), float64(box.Pixels.Min.Y), float64(box.Slices.From))
	last := t.point(float64(box.Pixels.Max.X-1), float64(box.Pixels.Max.Y-1), float64(box.Slices.To-1))
	ends := [2]geometry.Vector{first, last}
	box.Principals = make([][2]float32, len(b.Views))
	for i, view := range b.Views {
		for axis := range 2 {
			view.Principal[axis] = float32(float64(view.Principal[axis]) - float64(float64(shifts[i][axis])/Phases))
		}
		box.Principals[i] = view.Principal
		for corner := range 8 {
			place := project(&view, geometry.Vector{ends[corner&1][0], ends[corner>>1&1][1], ends[corner>>2][2]})
			for axis, at := range place {
				low[axis], high[axis] = min(low[axis], at), max(high[axis], at)
			}
		}
	}
	span := func(axis int) Span {
		return Span{From: int(max(low[axis]-slack, 0)), To: int(min(high[axis]+slack, 2*anchor)) + 2}
	}
	box.Window = Window{span(0), span(1)}
	box.Columns.To++ // the kernels clamp to the last column but one
	if t.Slices == 0 {
		box.Rows = box.Slices
	}
}
