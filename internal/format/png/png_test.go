package png_test

import (
	"testing"

	"github.com/tomogl/tomogl/internal/format/png"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

var open = formattest.Opener(png.Open)

const sound = `
from PIL import Image
for name, kind, mode in ('grey', 'u1', 'L'), ('deep', 'u2', 'I;16'), ('rgb', 'u1', 'RGB'), ('opaque', 'u1', 'RGBA'), ('palette', 'u1', 'P'):
    a = data((5, 7), kind)
    Image.fromarray(a).convert(mode).save(name, 'PNG')
    want(name, a)
`

func TestReadsGreyPictures(t *testing.T) {
	formattest.CheckAll(t, formattest.Generate(t, sound), open.Path)
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, sound+`
cut('deep', 'short', -30)
Image.fromarray(data((5, 7, 3), 'u1')).save('plot', 'PNG')`)
	formattest.CheckRefused(t, folder, open.Path, map[string]string{"short": "cut off", "plot": "colours"})
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), open) }
