package input_test

import (
	"slices"
	"testing"

	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

type flags = input.Options

func TestEveryFormatGivesOneScan(t *testing.T) {
	generate(t, `
import mrcfile, zarr
from astropy.io import fits
from fabio.edfimage import EdfImage
for name, a in ('scan', views), ('flat', flats), ('dark', darks):
    np.save(name + '.npy', a)
    np.save(name + '.fortran.npy', np.asfortranarray(a))
    a.tofile(name + '.raw')
    tifffile.imwrite(name + '.tif', a, compression='zlib')
    tifffile.imwrite(name + '.unnamed', a)
    mrcfile.new(name + '.mrc', a).close()
    fits.writeto(name + '.fits', a)
    zarr.save_array(name + '.zarr', a)
    frames(name + '.edf/%d.edf', a, write=lambda n, f: EdfImage(data=f).write(n))
    frames(name + '.folder/%d.fits', a, write=fits.writeto)
    hdf5(name + '.h5', {'a/b': a})
`)
	for _, ending := range words(".npy", ".fortran.npy", ".raw", ".tif", ".unnamed", ".mrc", ".fits", ".zarr", ".edf", ".folder/*.fits", ".h5:/a/b") {
		options := flags{Flats: "flat" + ending, Darks: "dark" + ending}
		if ending == ".raw" {
			options.Shape, options.Type = "12,5,7", "uint16"
		}
		check(t, expectation{name: "scan" + ending, options: options, flats: oneGroup, darks: "darks", guessed: true})
		volume, err := input.OpenVolume(t.Context(), "scan"+ending, options)
		if err != nil {
			t.Fatal(err)
		}
		formattest.Equal(t, volume, "views")
	}
}

func TestAxes(t *testing.T) {
	generate(t, `
import itertools
for order in itertools.permutations(range(3)):
    name = ','.join(['angle', 'row', 'column'][i] for i in order)
    np.save(name + '.npy', mixed.transpose(order).copy())
    np.save(name + '.flats.npy', flats.transpose(order).copy())
np.savetxt('keys.txt', keys)
np.save('sinogram.npy', views[:, 0]), np.save('turned.npy', views[:, 0].T.copy())
np.save('rows.npy', flats[:, 0]), np.save('row.npy', flats[0, 0]), np.save('image.npy', flats[0].T.copy())
want('sinogram', views[:, :1]), want('rows', flats[:, :1]), want('row', flats[:1, :1]), want('image', flats[:1])
`)
	for _, axes := range words("angle,row,column", "angle,column,row", "row,angle,column", "row,column,angle", "column,angle,row", "column,row,angle") {
		check(t,
			expectation{name: axes + ".npy", options: flags{Axes: axes, Keys: "keys.txt"}, flats: map[float64]string{-0.5: "before", 7.5: "after"}, darks: "darks", guessed: true},
			expectation{name: axes + ".npy", options: flags{Axes: axes, Keys: "keys.txt", Flats: axes + ".flats.npy", Darks: "none"}, flats: oneGroup, guessed: true})
	}
	check(t,
		expectation{name: "sinogram.npy", options: flags{Flats: "rows.npy", Darks: "row.npy"}, views: "sinogram", flats: map[float64]string{-0.5: "rows"}, darks: "row", guessed: true},
		expectation{name: "turned.npy", options: flags{Axes: "column,angle", Darks: "rows.npy"}, views: "sinogram", darks: "rows", guessed: true},
		expectation{name: "angle,column,row.npy", options: flags{Axes: "angle,column,row", Keys: "keys.txt", Flats: "image.npy"}, flats: map[float64]string{-0.5: "image"}, darks: "darks", guessed: true},
		expectation{name: "sinogram.npy", options: flags{Flats: "image.npy"}, refusal: words("flats image.npy", "7 x 5", "1 x 7")},
		expectation{name: "sinogram.npy", options: flags{Axes: "angle,row,column"}, refusal: words("3 axes", "has 2")},
		expectation{name: "sinogram.npy", options: flags{Axes: "angle,angle"}, refusal: words("each once")},
		expectation{name: "sinogram.npy", options: flags{Axes: "row,column"}, refusal: words("each once")},
		expectation{name: "row.npy", refusal: words("list of 7 numbers")},
	)
}

func TestAngles(t *testing.T) {
	generate(t, `
np.save('a.npy', views), np.save('mixed.npy', mixed), np.save('keys.npy', keys)
np.save('radians.npy', np.deg2rad(theta)), np.save('column.npy', theta[:, None].astype('f4')), np.save('frames.npy', turn)
np.savetxt('degrees.txt', theta), np.savetxt('short.txt', theta[:-1])
np.savetxt('nan.txt', np.where(theta == 60, np.nan, theta), header='angles')
open('excel.csv', 'w', encoding='utf-16', newline='').write('Nr;Winkel\r\n' + ''.join('%d;%d,0\r\n' % p for p in enumerate(theta)))
hdf5('a.h5', {'theta': theta / 15, 'theta@units': np.bytes_('rad')})
`)
	keyed := map[float64]string{-0.5: "before", 7.5: "after"}
	check(t,
		expectation{name: "a.npy", options: flags{Angles: "0:360"}, step: 30},
		expectation{name: "a.npy", options: flags{Angles: "0:165", Endpoint: true}},
		expectation{name: "a.npy", options: flags{Endpoint: true}, step: 180. / 11, guessed: true},
		expectation{name: "a.npy", options: flags{Angles: "radians.npy"}},
		expectation{name: "a.npy", options: flags{Angles: "column.npy"}},
		expectation{name: "a.npy", options: flags{Angles: "excel.csv"}},
		expectation{name: "a.npy", options: flags{Angles: "degrees.txt", Endpoint: true}, warnings: words("--endpoint has no effect")},
		expectation{name: "a.npy", options: flags{Angles: "a.h5:/theta"}, step: 57.29577951308232},
		expectation{name: "a.npy", options: flags{Angles: "a.h5:/theta", AngleUnit: "deg"}, step: 1},
		expectation{name: "mixed.npy", options: flags{Keys: "keys.npy", Angles: "frames.npy"}, flats: keyed, darks: "darks"},
		expectation{name: "mixed.npy", options: flags{Keys: "keys.npy", Angles: "degrees.txt"}, flats: keyed, darks: "darks"},
		expectation{name: "mixed.npy", options: flags{Keys: "keys.npy", Angles: "short.txt"}, refusal: words("11 angles", "12 views among 22 frames")},
		expectation{name: "mixed.npy", options: flags{Keys: "short.txt"}, refusal: words("11 keys", "22 frames")},
		expectation{name: "a.npy", options: flags{Keys: "degrees.txt"}, refusal: words("frame 1 the key 15")},
		expectation{name: "a.npy", options: flags{Angles: "short.txt"}, refusal: words("short.txt has 11 angles", "12 views")},
		expectation{name: "a.npy", options: flags{Angles: "nan.txt"}, refusal: words("nan.txt, line 6")},
		expectation{name: "a.npy", options: flags{Angles: "0-180"}, refusal: words("START:STOP")},
		expectation{name: "a.npy", options: flags{Angles: "a.npy"}, refusal: words("one axis")},
		expectation{name: "a.npy", options: flags{Angles: "a.h5"}, refusal: words("FILE:/path", "/theta  12")},
		expectation{name: "a.npy", options: flags{AngleUnit: "gon"}, refusal: words("deg or rad")},
	)
	described, err := input.Describe(t.Context(), "a.npy", flags{Angles: "short.txt"})
	if err != nil || described.AngleError == nil || described.Angles != nil || !slices.Equal(described.Files, words("a.npy", "short.txt")) {
		t.Errorf("got %+v, %v", described, err)
	}
}

func TestWrongFiles(t *testing.T) {
	generate(t, `
from PIL import Image
Image.fromarray(views[0]).save('picture.tif', 'PNG')
np.save('a.npy', views), np.savez('a.npz', views), np.save('wide.npy', np.zeros((2, 70000), 'u1'))
cut('a.npy', 'numpy.tif', None), cut('a.npy', 'empty.npy', 0), cut('a.npy', 'stub.npy', 3)
views.tofile('a.raw'), views.tofile('a.dat'), views.tofile('noise.h5')
open('page.mrc', 'w').write('<html>Not found</html>')
`)
	for name, cause := range map[string]string{
		"picture.tif": "PNG", "numpy.tif": "holds NPY", "empty.npy": "empty", "stub.npy": "cut off", "a.npz": "NPZ", "a.raw": "--shape",
		"a.dat": "--shape", "noise.h5": "named as HDF5", "page.mrc": "text", "absent.tif": "does not exist", "absent*.tif": "no file matches", "wide.npy": "65536",
	} {
		check(t, expectation{name: name, refusal: words(name, cause)})
	}
	check(t, expectation{name: "a.npy:/data", refusal: words("only MATLAB or HDF5")}, expectation{name: "absent.h5:/data", refusal: words("absent.h5: ")})
}

func TestScanThatWasMadeAtFullSizeAndNotFilled(t *testing.T) {
	generate(t, `
views[9:] = 0
exchange('a.h5')
`)
	got, err := input.Open(t.Context(), "a.h5", flags{})
	if err != nil {
		t.Fatal(err)
	}
	contains(t, got.Warnings, "views 9 to 11")
	if _, err := formattest.Packed(t, got.Projections, stack.Whole([3]int{9, 5, 7})); err != nil {
		t.Error(err)
	}
	if _, err := formattest.Packed(t, got.Projections, stack.Whole([3]int{10, 5, 7})); err == nil {
		t.Error("a view that was never written reads as zeros")
	}
}
