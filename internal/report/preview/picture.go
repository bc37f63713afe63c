package preview

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"
	"slices"
)

// The picture's measures, in its own pixels.
const (
	margin     = 10
	smallest   = 384 // a smaller slice is enlarged
	background = 32
)

// Picture is a finished preview.
type Picture struct{ *image.Gray }

// Encode writes the picture as PNG.
func (p Picture) Encode(w io.Writer) error {
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, p.Gray)
}

// panel is a plane, and how it is drawn.
type panel struct {
	plane
	title     string
	height    int     // in the picture
	low, high float32 // black and white
}

// enlarge returns the picture's pixels for one of a plane's.
func (s *Sections) enlarge() int { return divideUp(smallest, max(s.across.width, s.across.height)) }

// zoom returns the picture's pixels for one of the volume's.
func (s *Sections) zoom() float64 { return float64(s.enlarge()) / float64(s.shrink) }

// Picture draws the sections at one scale, from black to white over their values
// apart from outliers. Voxel is a pixel's side in cm, or 0, and unit is that of the values.
// Middle has the numbers by which the user knows the slice, row and column of [Sections.Middle].
func (s *Sections) Picture(middle [3]int, voxel float64, unit string) Picture {
	panels := []panel{{plane: s.across, title: fmt.Sprintf("slice %d", middle[0]), height: s.across.height * s.enlarge()}}
	if s.shape[0] > 1 {
		depth, squeezed := max(1, int(math.Round(float64(s.shape[0])*s.spacing*s.zoom()))), ""
		if depth > 2*longestSide {
			depth, squeezed = 2*longestSide, ", height not to scale"
		}
		panels = append(panels,
			panel{plane: s.rows, title: fmt.Sprintf("row %d%s", middle[1], squeezed), height: depth},
			panel{plane: s.columns, title: fmt.Sprintf("column %d%s", middle[2], squeezed), height: depth})
	}
	return s.draw(panels, voxel, share(panels, " ("+unit+")"))
}

// share gives panels one window, and returns it in words.
func share(panels []panel, suffix string) string {
	low, high := window(panels)
	for i := range panels {
		panels[i].low, panels[i].high = low, high
	}
	return fmt.Sprintf("black %.3g, white %.3g%s", low, high, suffix)
}

// draw puts panels side by side, above a scale bar and a legend.
func (s *Sections) draw(panels []panel, voxel float64, legend string) Picture {
	var width int
	for _, p := range panels {
		width += p.width * s.enlarge()
	}
	pen, places := newPen(width), make([]image.Rectangle, len(panels))
	x, footer := margin, 0
	for i, p := range panels {
		places[i] = image.Rect(0, 0, p.width*s.enlarge(), p.height).Add(image.Pt(x, margin/2+pen.line))
		x, footer = x+max(places[i].Dx(), pen.width(p.title))+margin, max(footer, places[i].Max.Y+margin)
	}
	picture := blank(max(x, pen.width(legend)+2*margin), footer+2*pen.line+margin/2)
	for i, p := range panels {
		picture.paint(p, places[i])
		pen.write(picture, places[i].Min.X, places[i].Min.Y-pen.line, p.title)
	}
	length, label := scaleBar(float64(s.shape[2])/4, voxel)
	bar := image.Rect(0, pen.line*3/8, int(math.Round(length*s.zoom())), pen.line*5/8).Add(image.Pt(margin, footer))
	picture.fill(bar, 255)
	pen.write(picture, bar.Max.X+margin, footer, label)
	pen.write(picture, margin, footer+pen.line, legend)
	return picture
}

func blank(width, height int) Picture {
	picture := Picture{image.NewGray(image.Rect(0, 0, width, height))}
	picture.fill(picture.Rect, background)
	return picture
}

// window returns the values to draw as black and as white.
func window(panels []panel) (low, high float32) {
	const outliers = 1000
	enough := max(1, min(1<<15, 1<<17/len(panels))) // from each panel
	var values []float32
	for _, p := range panels {
		for i := 0; i < len(p.values); i += len(p.values)/enough | 1 {
			if value := p.values[i]; math.Abs(float64(value)) <= math.MaxFloat32 {
				values = append(values, value)
			}
		}
	}
	if len(values) == 0 {
		return 0, 1
	}
	slices.Sort(values)
	low, high = values[len(values)/outliers], values[len(values)-1-len(values)/outliers]
	if low == high { // all but a few are equal
		for _, p := range panels {
			low, high = min(low, slices.Min(p.values)), max(high, slices.Max(p.values))
		}
	}
	return low, high
}

// scaleBar returns a round length of at most that many pixels, in pixels and in words.
func scaleBar(pixels, voxel float64) (float64, string) {
	round := func(limit float64) float64 {
		decade := math.Pow(10, math.Floor(math.Log10(limit)))
		for _, digit := range []float64{5, 2} {
			if digit*decade <= limit {
				return digit * decade
			}
		}
		return decade
	}
	if voxel == 0 {
		length := round(max(1, pixels))
		return length, fmt.Sprintf("%g px", length)
	}
	nanometres := round(pixels * voxel * 1e7)
	number, units := nanometres, []string{"nm", "um", "mm", "m"}
	if nanometres < 1 {
		number, units = 10*nanometres, []string{"Å"}
	}
	for number >= 1000 && len(units) > 1 {
		number, units = number/1000, units[1:]
	}
	return nanometres / 1e7 / voxel, fmt.Sprintf("%.3g %s", number, units[0])
}

func (p Picture) fill(r image.Rectangle, grey uint8) {
	draw.Draw(p, r, image.NewUniform(color.Gray{Y: grey}), image.Point{}, draw.Src)
}

func (p Picture) paint(from panel, place image.Rectangle) {
	for y := range place.Dy() {
		values, pixels := from.row(y*from.plane.height/place.Dy()), p.Pix[p.PixOffset(place.Min.X, place.Min.Y+y):]
		for x := range place.Dx() {
			pixels[x] = 0
			if value := values[x*from.width/place.Dx()]; value > from.low {
				pixels[x] = uint8(255*min(1, (value-from.low)/(from.high-from.low)) + 0.5)
			}
		}
	}
}
