package nifti_test

import (
	"path/filepath"
	"testing"

	"github.com/tomogl/tomogl/internal/format/nifti"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

var open = formattest.Opener(nifti.Open)

const sound = `
import nibabel
def save(name, a, values=None, order='<'):
    image = nibabel.Nifti1Image(a.T, np.diag([0.5, 0.25, 2, 1]), nibabel.Nifti1Header(endianness=order), dtype=a.dtype)
    image.header.set_xyzt_units('micron')
    if values is not None:
        image.header.set_slope_inter(0.5, -3)
    image.to_filename(name)
    want(name, a if values is None else values)
for kind in 'u1 i2 u2 i4 f4 f8'.split():
    save(kind + '.nii', data((3, 5, 7), kind), order='>' if kind == 'u2' else '<')
a = data((3, 5, 7), 'i2')
save('image.nii', a[0])
save('scaled.nii.gz', a, (a / 2 - 3).astype('f4'))
`

func TestReadsWhatNibabelWrites(t *testing.T) {
	folder := formattest.Generate(t, sound)
	formattest.CheckAll(t, folder, open.Path)
	if a, err := open.Path(filepath.Join(folder, "f4.nii")); err != nil || a.Voxel != [3]float64{2e-4, 0.25e-4, 0.5e-4} {
		t.Errorf("got %+v, %v", a, err)
	}
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, sound+`
cut('f4.nii', 'short.nii', 500)
cut('scaled.nii.gz', 'short.nii.gz', -20)
save('complex.nii', np.ones((2, 2, 2), 'c8'))`)
	formattest.CheckRefused(t, folder, open.Path, map[string]string{"short.nii": "cut off", "short.nii.gz": "cut off", "complex.nii": "complex"})
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), open) }
