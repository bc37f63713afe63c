package npy_test

import (
	"slices"
	"testing"

	"github.com/tomogl/tomogl/internal/format/npy"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

var open = formattest.Opener(npy.Open).Path

const sound = `
def save(name, a, version=None):
    with open(name, 'wb') as f:
        np.lib.format.write_array(f, a, version)
    want(name, a.squeeze() if a.ndim > 3 else a)
for t in TYPES:
    save('little-' + t, data((3, 5, 7), t))
    save('big-' + t, data((5, 7), '>' + t))
save('fortran3', np.asfortranarray(data((4, 5, 6))))
save('fortran2', np.asfortranarray(data((5, 6))))
save('fortran4', np.asfortranarray(data((4, 1, 5, 6))))
save('list', data((9,), 'f8'))
save('version2', data((5, 7)), (2, 0))
save('version3', data((5, 7)), (3, 0))
`

// The other tests take their expected arrays from NPY files, so this one does not.
func TestValuesAreThoseSaved(t *testing.T) {
	folder := formattest.Generate(t, `np.save('a.npy', np.asfortranarray(np.arange(-2, 4, dtype='>i2').reshape(2, 3)))`)
	a, err := open(folder + "/a.npy")
	if err != nil {
		t.Fatal(err)
	}
	got, err := a.Float64s(t.Context())
	if err != nil || a.Shape != [3]int{1, 2, 3} || a.Dims != 2 || !slices.Equal(got, []float64{-2, -1, 0, 1, 2, 3}) {
		t.Fatal(a.Info(), got, err)
	}
}

func TestReadsWhatNumPyWrites(t *testing.T) {
	formattest.CheckAll(t, formattest.Generate(t, sound), open)
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, `
np.save('complex.npy', np.zeros((3, 3), 'c8'))
np.save('objects.npy', np.array([{}, {}]))
np.save('records.npy', np.zeros(3, 'u2,f4'))
np.save('five.npy', np.zeros((2, 2, 2, 2, 2)))
np.save('none.npy', np.zeros((0, 2)))
np.save('a.npy', np.zeros((30, 30)))
cut('a.npy', 'cut.npy', -1)
cut('a.npy', 'header.npy', 40)
for name, shape in ('huge.npy', (10**4, 10**4, 10**5)), ('overflow.npy', (2**24,) * 3):
    with open(name, 'wb') as f:
        np.lib.format.write_array_header_1_0(f, dict(descr='<f4', fortran_order=False, shape=shape))
`)
	formattest.CheckRefused(t, folder, open, map[string]string{
		"complex.npy": "<c8", "objects.npy": "|O", "records.npy": "type", "five.npy": "5 axes", "none.npy": "no samples",
		"cut.npy": "cut off", "header.npy": "cut off", "huge.npy": "36.4 TiB", "overflow.npy": "no disk",
	})
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), npy.Open) }
