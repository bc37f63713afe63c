package txrm_test

import (
	"testing"

	"github.com/tomogl/tomogl/internal/format/txrm"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/testkit/oracle"
	"github.com/tomogl/tomogl/internal/volume/store"
)

var open formattest.Opener = func(file *store.File) (*store.Array, error) {
	f, err := txrm.Open(file)
	if err != nil {
		return nil, err
	}
	if references, _, err := f.References(); references != nil || err != nil {
		return references, err
	}
	return f.Frames()
}

const sound = formattest.Zeiss + `
for name, a in {'small': data((3, 5, 7)), 'many': data((205, 2, 3)), 'wide': data((2, 40, 900), 'f4')}.items():
    txrm(name, a), want(name, a)
    txrm(name + '-scattered', a, scatter=True), want(name + '-scattered', a)
a, flat = data((3, 5, 7)), data((1, 5, 7), 'f4')
txrm('stopped', a, {'ImageInfo/NoOfImages': 9, 'ImageInfo/ImagesTaken': 3}), want('stopped', a)
txrm('reference', a, {'referencedata/image': flat, 'referencedata/DataType': 10}), want('reference', flat)
`

func TestFramesAndReferences(t *testing.T) {
	formattest.CheckAll(t, formattest.Generate(t, sound), open.Path)
}

// The sum is the one that olefile gives.
func TestAMeasuredFile(t *testing.T) {
	a, err := open.Path(oracle.Data(t, "chip.txrm"))
	if err != nil {
		t.Fatal(err)
	}
	samples, err := a.Float64s(t.Context())
	var sum float64
	for _, sample := range samples {
		sum += sample
	}
	if err != nil || a.Shape != [3]int{7, 256, 256} || sum != 39_490_161 {
		t.Errorf("got the shape %v and the sum %g, %v", a.Shape, sum, err)
	}
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, formattest.Zeiss+`
a = data((3, 5, 7))
txrm('whole', a), cut('whole', 'short', 900)
txrm('lost', a, {'ImageData1/Image2': None})
txrm('narrow', a, {'ImageInfo/ImageWidth': 6})
txrm('huge', a, {'ImageInfo/NoOfImages': 10**7})
txrm('odd', a, {'ImageInfo/DataType': 77})
ole('letter', {'WordDocument': b'text'})
`)
	formattest.CheckRefused(t, folder, open.Path, map[string]string{
		"short": "cut off", "lost": "Image2 is missing", "narrow": "5 x 6", "huge": "cut off", "odd": "DataType 77",
		"letter": "not a Zeiss",
	})
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), open) }
