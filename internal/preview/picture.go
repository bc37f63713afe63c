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

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

// The picture's measures, in its own pixels.
const (
	margin     = 10
	lineHeight = 18
	smallest   = 384 // a smaller slice is enlarged
	background = 32
)

// Picture is a finished preview.
type Picture struct{ *image.Gray }

// Encode writes the picture as PNG.
func (p Picture) Encode(w io.Writer) error {
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, p.Gray)
}

// panel is a plane and its place in the picture.
type panel struct {
	plane
	title string
	place image.Rectangle
}

// Picture draws the sections at one scale, from black to white over their values
// apart from outliers. Voxel is a pixel's side in cm, or 0, and unit is that of the values.
func (s *Sections) Picture(voxel float64, unit string) Picture {
	panels, zoom := s.arrange()
	low, high := window(panels)
	legend := fmt.Sprintf("black %.3g, white %.3g (%s)", low, high, unit)
	bounds := image.Rect(0, 0, margin+len(legend)*basicfont.Face7x13.Advance, 0)
	for _, p := range panels {
		bounds.Max = image.Pt(max(bounds.Max.X, p.place.Max.X, p.place.Min.X+len(p.title)*basicfont.Face7x13.Advance), max(bounds.Max.Y, p.place.Max.Y))
	}
	footer := bounds.Max.Y + margin
	picture := Picture{image.NewGray(image.Rect(0, 0, bounds.Max.X+margin, footer+2*lineHeight+margin/2))}
	picture.fill(picture.Rect, background)
	for _, p := range panels {
		picture.paint(p, low, high)
		picture.write(p.place.Min.X, p.place.Min.Y-lineHeight, p.title)
	}
	length, label := scaleBar(float64(max(s.shape[1], s.shape[2]))/4, voxel)
	bar := image.Rect(0, 5, int(math.Round(length*zoom)), 11).Add(image.Pt(margin, footer))
	picture.fill(bar, 255)
	picture.write(bar.Max.X+margin, footer, label)
	picture.write(margin, footer+lineHeight, legend)
	return picture
}

// arrange puts the panels side by side. Zoom is the picture's pixels for one of the volume's.
func (s *Sections) arrange() (panels []panel, zoom float64) {
	enlarge := divideUp(smallest, max(s.across.width, s.across.height))
	zoom = float64(enlarge) / float64(s.shrink)
	depth := max(1, int(math.Round(float64(s.shape[0])*s.spacing*zoom)))
	squeezed := ""
	if depth > 2*longestSide {
		depth, squeezed = 2*longestSide, ", height not to scale"
	}
	middle, x := s.Middle(), margin
	add := func(p plane, height int, title string) {
		place := image.Rect(0, 0, p.width*enlarge, height).Add(image.Pt(x, margin/2+lineHeight))
		panels = append(panels, panel{p, title, place})
		x += max(place.Dx(), len(title)*basicfont.Face7x13.Advance) + margin
	}
	add(s.across, s.across.height*enlarge, fmt.Sprintf("slice %d", middle[0]))
	if s.shape[0] > 1 {
		add(s.rows, depth, fmt.Sprintf("row %d%s", middle[1], squeezed))
		add(s.columns, depth, fmt.Sprintf("column %d%s", middle[2], squeezed))
	}
	return panels, zoom
}

// window returns the values to draw as black and as white.
func window(panels []panel) (low, high float32) {
	const enough, outliers = 1 << 15, 1000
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
	if low == high { // all but a few are equal, as in a picture of differences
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
	for number >= 1000 && len(units) > 1 {
		number, units = number/1000, units[1:]
	}
	return nanometres / 1e7 / voxel, fmt.Sprintf("%.3g %s", number, units[0])
}

func (p Picture) fill(r image.Rectangle, grey uint8) {
	draw.Draw(p, r, image.NewUniform(color.Gray{Y: grey}), image.Point{}, draw.Src)
}

// write draws a line of text whose top left is at (x, y).
func (p Picture) write(x, y int, text string) {
	face := basicfont.Face7x13
	(&font.Drawer{Dst: p, Src: image.White, Face: face, Dot: fixed.P(x, y+face.Ascent+1)}).DrawString(text)
}

func (p Picture) paint(from panel, low, high float32) {
	size := from.place.Size()
	for y := range size.Y {
		values, pixels := from.row(y*from.height/size.Y), p.Pix[p.PixOffset(from.place.Min.X, from.place.Min.Y+y):]
		for x := range size.X {
			pixels[x] = 0
			if value := values[x*from.width/size.X]; value > low {
				pixels[x] = uint8(255*min(1, (value-low)/(high-low)) + 0.5)
			}
		}
	}
}
