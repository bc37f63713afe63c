package mrc_test

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/format/mrc"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/store"
)

var open formattest.Opener = func(file *store.File) (*store.Array, error) {
	s, err := mrc.Open(file)
	return s.Array, err
}

const sound = `
import mrcfile, mrcfile.dtypes
def save(name, a, extended=None, kind=b'', size=0):
    with mrcfile.new(name) as f:
        f.set_data(a)
        f.voxel_size = size
        if extended is not None:
            f.set_extended_header(extended)
            f.header.exttyp = kind
    want(name, a)
def patch(name, at, value):
    with open(name, 'r+b') as f:
        f.seek(at)
        f.write(value.tobytes())
for t in 'i1', 'i2', 'u2', 'f2', 'f4', '>i2', '>f4':
    save('mode-' + t.replace('>', 'big'), data((3, 5, 7), t))
save('image', data((5, 7)), size=1)
records = np.zeros(3, mrcfile.dtypes.get_ext_header_dtype(b'FEI1'))
records['Metadata size'], records['Alpha tilt'] = records.itemsize, (-60, 0.5, 60)
save('fei', data((3, 5, 7)), records, b'FEI1', 6500)
save('serialem', data((3, 5, 7)), np.array([-6000, 50, 6000], 'i2'), b'SERI')
patch('serialem', 128, np.array([2, 1], 'i2'))
a = data((3, 5, 7), 'u1')
save('imod', a.view('i1'))
patch('imod', 152, np.array([1146047817, 0], 'i4'))
want('imod', a)
save('old-bytes', a.view('i1'))
patch('old-bytes', 76, np.array([3, 250], 'f4')), patch('old-bytes', 108, np.array([0], 'i4'))
want('old-bytes', a)
save('old-signed', a.view('i1'))
patch('old-signed', 108, np.array([0], 'i4'))
for name, size in ('old-serialem', 8), ('not-serialem', 6):
    save(name, data((3, 5, 7)), np.array([[-6000, 1, 2, 3], [50, 1, 2, 3], [6000, 1, 2, 3]], 'i2'))
    patch(name, 128, np.array([size, 0b1101], 'i2'))
`

func TestReadsWhatMrcfileWrites(t *testing.T) {
	folder := formattest.Generate(t, sound)
	formattest.CheckAll(t, folder, open.Path)
	tilts := []float64{-60, 0.5, 60}
	for name, want := range map[string]mrc.Stack{
		"fei": {PixelSize: 0.65e-4, Tilts: tilts}, "serialem": {Tilts: tilts}, "old-serialem": {Tilts: tilts},
		"not-serialem": {}, "image": {}, "mode-f4": {},
	} {
		file, err := store.Stat(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		got, err := mrc.Open(file)
		if err != nil || math.Abs(got.PixelSize-want.PixelSize) > 1e-12 || !slices.Equal(got.Tilts, want.Tilts) || (got.Dims == 2) != (name == "image") {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, sound+`
cut('fei', 'short', -1)
cut('fei', 'header', 500)
save('spectrum', np.zeros((3, 3), 'c8'))
save('huge', data((3, 5, 7)))
patch('huge', 0, np.array([20000] * 3, 'i4'))
`)
	formattest.CheckRefused(t, folder, open.Path, map[string]string{"short": "cut off", "header": "cut off", "spectrum": "mode 4", "huge": "14.6 TiB"})
}

const mdoc = `PixelSpacing = 5.4
[T = SerialEM: Tilt axis angle = 85.3, binning = 1]

[ZValue = 1]
TiltAngle = 3.01
[ZValue = 0]
TiltAngle = -0.02
[FrameSet = 0]
TiltAngle = 7
`

func TestMdoc(t *testing.T) {
	if got, err := mrc.MdocTilts(mdoc); err != nil || !slices.Equal(got, []float64{-0.02, 3.01}) {
		t.Errorf("got %v, %v", got, err)
	}
	for text, cause := range map[string]string{
		"":                                   "no [ZValue]",
		mdoc + "[ZValue = 3]\nTiltAngle = 9": "for ZValue 2",
		mdoc + "[ZValue = 1]\nTiltAngle = 9": "second TiltAngle",
		mdoc + "[ZValue = 2]\nTiltAngle = x": "line 11",
	} {
		if _, err := mrc.MdocTilts(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func FuzzMdoc(f *testing.F) {
	f.Add(mdoc)
	f.Fuzz(func(t *testing.T, text string) {
		mrc.TiltAxis(text)
		if size := mrc.MdocPixelSize(text, 5, 7); !(size >= 0) {
			t.Errorf("got the pixel size %g", size)
		}
		if tilts, err := mrc.MdocTilts(text); err == nil && len(tilts) == 0 {
			t.Error("there are neither angles nor an error")
		}
	})
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), open) }
