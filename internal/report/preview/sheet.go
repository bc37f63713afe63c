package preview

import (
	"image"
	"math"
	"slices"
)

// Sheet gathers some slices, small enough to be shown side by side.
type Sheet struct {
	across, side int // tiles in a line, and the most samples along a tile's side
	every, added int // of the slices that are added, the first and then one in every so many is shown
	panels       []panel
	unit         string
}

// NewSheet returns the sheet for that many slices, which takes no more than so many bytes.
func NewSheet(count int, memory int64) *Sheet {
	const widest, least = 3072, 32
	// A tile's samples, and its place in the picture, which its title can make twice as wide.
	bytes := func(side int) int64 { return int64(4*side*side + (2*side+margin)*(side+4*margin)) }
	memory -= memory / 8 // for the legend, and the empty places of the last line
	s := &Sheet{every: divideUp(count, int(max(1, min(int64(count), memory/bytes(least)))))}
	count = divideUp(count, s.every)
	s.across = int(math.Ceil(math.Sqrt(1.5 * float64(count))))
	s.across = divideUp(count, divideUp(count, s.across))
	s.side = max(least, min(longestSide, widest/s.across))
	for s.side > least && int64(count)*bytes(s.side) > memory {
		s.side--
	}
	return s
}

// Every returns 1 if the sheet shows each slice, 2 if every other, and so on.
func (s *Sheet) Every() int { return s.every }

// Add adds a slice of that width, whose values have that unit.
func (s *Sheet) Add(title string, samples []float32, width int, unit string) {
	if s.added++; (s.added-1)%s.every != 0 {
		return
	}
	small := newSections([3]int{1, len(samples) / width, width}, 1, s.side)
	small.addAcross(samples)
	s.panels, s.unit = append(s.panels, panel{plane: small.across, title: title}), unit
}

// Picture draws the slices with their titles. They share a grey scale, unless that would leave one of them blank.
func (s *Sheet) Picture() Picture {
	const unlike = 4
	var spans []float32
	var tile image.Point
	for i := range s.panels {
		p := &s.panels[i]
		p.low, p.high = window(s.panels[i : i+1])
		spans = append(spans, p.high-p.low)
	}
	legend := "each slice has its own grey scale"
	if slices.Max(spans) <= unlike*slices.Min(spans) {
		legend = share(s.panels, " ("+s.unit+")")
	}
	side := min(s.side, smallest)
	for _, p := range s.panels {
		side = max(side, p.width, p.plane.height)
	}
	sizes := make([]image.Point, len(s.panels))
	for i, p := range s.panels {
		longest := max(p.width, p.plane.height)
		shown := side
		if 2*longest <= side { // whole pixels look sharper
			shown = side / longest * longest
		}
		sizes[i] = image.Pt(max(1, p.width*shown/longest), max(1, p.plane.height*shown/longest))
		tile = image.Pt(max(tile.X, sizes[i].X), max(tile.Y, sizes[i].Y))
	}
	pen := newPen(min(s.across*tile.X, 6*tile.X))
	for _, p := range s.panels {
		tile.X = max(tile.X, min(pen.width(p.title), 2*side))
	}
	pitch := tile.Add(image.Pt(margin, pen.line+margin))
	footer := divideUp(len(s.panels), s.across) * pitch.Y
	picture := blank(max(s.across*pitch.X, pen.width(legend)+margin)+margin, footer+pen.line+margin)
	for i, p := range s.panels {
		corner := image.Pt(margin+i%s.across*pitch.X, margin/2+i/s.across*pitch.Y)
		pen.write(picture, corner.X, corner.Y, p.title)
		picture.paint(p, image.Rectangle{Max: sizes[i]}.Add(corner).Add(image.Pt(0, pen.line)))
	}
	pen.write(picture, margin, footer+margin/2, legend)
	return picture
}
