package preview

import (
	"image"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// pen writes a picture's labels.
type pen struct {
	face font.Face
	line int // the height of a line of text
}

// newPen returns the pen whose letters can still be read when a picture of that width is shrunk to fit a page.
func newPen(width int) pen {
	const least, lettersAcross = 16, 72
	size := max(least, width/lettersAcross)
	// Neither call can fail on the embedded font.
	letters, _ := opentype.Parse(gomedium.TTF)
	face, _ := opentype.NewFace(letters, &opentype.FaceOptions{Size: float64(size), DPI: 72})
	return pen{face, size * 3 / 2}
}

func (p pen) width(text string) int { return font.MeasureString(p.face, text).Ceil() }

// write draws a line of text whose top left is at (x, y).
func (p pen) write(on Picture, x, y int, text string) {
	(&font.Drawer{Dst: on, Src: image.White, Face: p.face, Dot: fixed.P(x, y+p.line*3/4)}).DrawString(text)
}
