package input_test

import (
	"math"
	"testing"

	"github.com/tomogl/tomogl/internal/input"
)

func TestMATLABFilesStateTheirAnglesAlikeInEachVersion(t *testing.T) {
	generate(t, `
from scipy.io import savemat
def version73(name, variables):
    with h5py.File(name, 'w', userblock_size=512) as f:
        for key, value in variables.items():
            f[key] = np.atleast_2d(value).T
            f[key].attrs['MATLAB_class'] = np.bytes_('double')
        f['title'] = np.ones((12, 2), 'u2')
        f['title'].attrs['MATLAB_class'] = np.bytes_('char')
    with open(name, 'r+b') as f:
        f.write(b'MATLAB 7.3 MAT-file'.ljust(124) + b'\0\2IM')
line = views[:, 0]
want('line', line[:, None])
for folder, save in ('5/', savemat), ('7/', version73):
    os.mkdir(folder)
    save(folder + 'stack.mat', {'p': views, 'angles': np.radians(2 * theta), 'xp': np.arange(12)})
    save(folder + 'radon.mat', {'R': line.T, 'theta': 2 * theta, 'xp': np.arange(7)})
    save(folder + 'square.mat', {'R': line[:7], 'theta': theta[:7]})
    save(folder + 'last.mat', {'p': views.transpose(1, 2, 0), 'theta': 2 * theta})
    save(folder + 'short.mat', {'p': views, 'theta': theta[:9]})
    save(folder + 'two.mat', {'p': views, 'theta': theta, 'phi': 2 * theta})
`)
	for _, folder := range []string{"5/", "7/"} {
		check(t,
			expectation{name: folder + "stack.mat", step: 30},
			expectation{name: folder + "stack.mat", options: flags{Angles: "0:180"}},
			expectation{name: folder + "radon.mat", views: "line", step: 30, notes: words("column,angle")},
			expectation{name: folder + "square.mat", refusal: words("--axes", "radon")},
			expectation{name: folder + "last.mat", refusal: words("--axes", "12 angles")},
			expectation{name: folder + "last.mat", options: flags{Axes: "row,column,angle"}, step: 30},
			expectation{name: folder + "short.mat", refusal: words("9 angles", "12 views")},
			expectation{name: folder + "two.mat", refusal: words("several lists", "/phi", "/theta")},
			expectation{name: folder + "two.mat", options: flags{Angles: "/phi"}, step: 30},
		)
	}
}

func TestZarrStatesItsAxesAnglesAndScale(t *testing.T) {
	generate(t, `
import json, zarr
def version3(name, a, names):
    os.makedirs(name + '/c/0/0')
    a.tofile(name + '/c/0/0/0')
    json.dump(dict(zarr_format=3, node_type='array', shape=a.shape, data_type=a.dtype.name, fill_value=0, dimension_names=names,
        chunk_grid=dict(name='regular', configuration=dict(chunk_shape=a.shape)), chunk_key_encoding='default',
        codecs=[dict(name='bytes', configuration=dict(endian='little'))]), open(name + '/zarr.json', 'w'))
sinograms = views.swapaxes(0, 1)
version3('rows.zarr', sinograms, ['row', 'angle', 'column'])
version3('z.zarr', sinograms, ['z', 'theta', 'y'])
version3('images.zarr', views, ['z', 'y', 'x'])
version3('unnamed.zarr', views, [None, None, None])
version3('open.zarr', sinograms, ['a', 'theta', 'b'])

g = zarr.open_group('xarray.zarr')
g['data'], g['theta'] = views.T, 2 * theta
g['data'].attrs['_ARRAY_DIMENSIONS'], g['theta'].attrs['units'] = ['x', 'y', 'theta'], 'degrees'

def ome(name, first, scale, **more):
    g = zarr.open_group(name)
    g['0'] = views[None]
    axes = [dict(name='c'), first, dict(name='y', unit='micrometer'), dict(name='x', unit='micrometer')]
    g.attrs['multiscales'] = [dict(axes=axes, datasets=[dict(path='0', coordinateTransformations=[dict(type='scale', scale=scale)])], **more)]
ome('ome.zarr', dict(name='z', unit='micrometer'), [1, 1, 2, 2], coordinateTransformations=[dict(type='scale', scale=[1, 1, 3, 3])])
ome('turn.zarr', dict(name='theta', unit='degree'), [1, 30, 2, 2])
ome('oblong.zarr', dict(name='z'), [1, 1, 8, 2])
`)
	check(t,
		expectation{name: "rows.zarr", guessed: true, notes: words("row,angle,column")},
		expectation{name: "z.zarr", guessed: true},
		expectation{name: "images.zarr", guessed: true},
		expectation{name: "unnamed.zarr", guessed: true},
		expectation{name: "open.zarr", refusal: words("a, theta, b", "--axes")},
		expectation{name: "open.zarr", options: flags{Axes: "row,angle,column"}, guessed: true},
		expectation{name: "xarray.zarr/data", step: 30},
		expectation{name: "ome.zarr", guessed: true, pixelSize: 6e-4},
		expectation{name: "ome.zarr/0", guessed: true, pixelSize: 6e-4},
		expectation{name: "turn.zarr", step: 30, pixelSize: 2e-4},
		expectation{name: "oblong.zarr", guessed: true, pixelSize: 2e-4},
	)
	near(t, "the aspect", []float64{open(t, "oblong.zarr", flags{}).Bench.Aspect}, 4)
}

func TestAnMdocStatesWhatTheHeaderLacks(t *testing.T) {
	generate(t, `
import mrcfile
def series(name, head, size=0, label=None):
    with mrcfile.new(name, views) as f:
        f.voxel_size = size
        if label:
            f.header.label[1], f.header.nlabl = label, 2
    open(name + '.mdoc', 'w').write(head + ''.join(f'\n[ZValue = {i}]\nTiltAngle = {a}\n' for i, a in enumerate(theta)))
axis = '\n[T =     Tilt axis angle = 85.3, binning = 4  spot = 8]\n'
series('raw.mrc', 'PixelSpacing = 5.4\nImageSize = 7 5\n' + axis)
series('cell.mrc', 'PixelSpacing = 5.4\n', size=2)
series('binned.mrc', 'PixelSpacing = 5.4\nImageSize = 14 10\n')
series('aligned.mrc', axis, label='NEWSTACK: Images copied, transformed')
series('listed.mrc', 'PixelSpacing = 5.4\n' + axis)
np.savetxt('listed.tlt', 2 * theta)
`)
	check(t,
		expectation{name: "raw.mrc", pixelSize: 5.4e-8, warnings: words("raw.mrc.mdoc", "--tilt -85.3")},
		expectation{name: "cell.mrc", pixelSize: 2e-8},
		expectation{name: "binned.mrc"},
		expectation{name: "aligned.mrc"},
		expectation{name: "listed.mrc", step: 30, pixelSize: 5.4e-8, warnings: words("--tilt -85.3")},
	)
}

func TestTheAdvisedDatasetOpens(t *testing.T) {
	generate(t, `
hdf5('five.h5', {'a/data': views, 'a/theta': 2 * theta, 'b/data': np.zeros((2, 2, 2, 30, 30)), 'b/theta': [0, 3], 'map': np.zeros((50, 50))})
hdf5('views.h5', {f'view_{i}/{k}': v for i in range(12) for k, v in dict(image=views[i], angle=2 * theta[i]).items()})
hdf5('views.h5', {f'flat/{i}': flat for i, flat in enumerate(flats)})
hdf5('gap.h5', {f'at_{i + (i > 5)}': view for i, view in enumerate(views)})
`)
	check(t,
		expectation{name: "five.h5", refusal: words("  five.h5:/a/data --angles five.h5:/a/theta")},
		expectation{name: "five.h5:/a/data", options: flags{Angles: "five.h5:/a/theta"}, step: 30},
		expectation{name: "views.h5", refusal: words("'views.h5:/view_*/image' --angles 'views.h5:/view_*/angle' --flats 'views.h5:/flat/*'")},
		expectation{
			name: "views.h5:/view_*/image", options: flags{Angles: "views.h5:/view_*/angle", Flats: "/flat/*"},
			step: 30, flats: oneGroup, notes: words("/view_0/image to image (12 datasets)"),
		},
		expectation{name: "views.h5:/view_*/image", guessed: true, warnings: words("--angles 'views.h5:/view_*/angle'")},
		expectation{name: "views.h5:/view_*/*", refusal: words("several series")},
		expectation{name: "views.h5:/frame_*", refusal: words("images and stacks")},
		expectation{name: "gap.h5:/at_*", guessed: true, warnings: words("missing 6")},
	)
}

func TestANarrowListIsInRadiansOnlyIfItsValuesSuitThem(t *testing.T) {
	generate(t, `
for name, values in dict(side=[88, 90, 92], tilts=[-2, 0, 2], fine=[44.9, 45.03, 45.2], radians=[0, 0.7, 1.4],
        later=np.arange(90) * np.pi / 90 + 20 * np.pi).items():
    np.savetxt(name, values)
`)
	const degree = math.Pi / 180
	for name, want := range map[string]float64{"side": 88 * degree, "tilts": -2 * degree, "fine": 44.9 * degree, "later": 20 * math.Pi} {
		if got, err := input.Angles(t.Context(), flags{Angles: name}, 0); err != nil || math.Abs(got.Angles[0]-want) > 1e-12 {
			t.Errorf("%s: got %v, %v; want %g first", name, got, err, want)
		}
	}
	if got, err := input.Angles(t.Context(), flags{Angles: "radians"}, 0); err != nil || got.Angles[2] != 1.4 {
		t.Errorf("got %v, %v", got, err)
	}
}
