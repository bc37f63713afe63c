package input_test

import (
	"math"
	"testing"

	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/testkit/oracle"
)

func TestMeasuredScans(t *testing.T) {
	data := oracle.Data(t, "") + "/"
	t.Setenv("DATA", data)
	generate(t, `
import glob, mrcfile
D = os.environ['DATA']
with h5py.File(D + 'tooth.h5') as f:
    for name in 'data', 'data_white', 'data_dark':
        want(name, f['exchange'][name][()])
for name in 'tooth-sinogram.tif', 'neutron-360.tif':
    want(name, tifffile.imread(D + name)[:, None])
want('fan', np.load(D + 'fan-60-degrees.npy')[:, None])
for name in 'transmission.mrc', 'fei-header.mrc':
    want(name, mrcfile.read(D + name))
want('tiffs', tifffile.imread(sorted(glob.glob(D + 'tiff-scan/tiffs/*'))))
for name in 'flat', 'dark':
    want(name, tifffile.imread(D + 'tiff-scan/' + name + '_00001.tiff'))
with h5py.File(D + 'nexus-scan/k11-18014.nxs') as f:
    images, keys = f['entry/imaging/data'][()], f['entry/instrument/imaging/image_key'][()]
    for key, name in enumerate(['k11', 'k11-flats', 'k11-darks']):
        want(name, images[keys == key])
`)
	nexus := data + "nexus-scan/k11-18014.nxs"
	check(t,
		expectation{name: data + "tooth.h5", views: "data", flats: map[float64]string{-0.5: "data_white"}, darks: "data_dark", step: 180. / 181},
		expectation{name: data + "tooth-sinogram.tif", views: "tooth-sinogram.tif", step: 180. / 181, guessed: true},
		expectation{name: data + "neutron-360.tif", options: flags{Angles: "0:360", Endpoint: true}, views: "neutron-360.tif", step: 360. / 458},
		expectation{name: data + "fan-60-degrees.npy", options: flags{Angles: "0:60", Endpoint: true}, views: "fan", step: 0.5},
		expectation{name: data + "transmission.mrc", views: "transmission.mrc", step: 180. / 91, guessed: true},
		expectation{name: data + "fei-header.mrc", views: "fei-header.mrc", step: 180. / 43, guessed: true},
		expectation{name: data + "tiff-scan", options: flags{Angles: "0:180", Endpoint: true}, views: "tiffs", flats: map[float64]string{-0.5: "flat"}, darks: "dark", step: 2},
		expectation{name: data + "tiff-scan", refusal: words("angles.txt has 111 angles", "91 views")},
		expectation{name: data + "missing-frames.nxs", refusal: words("pco1-24888.hdf")},
		expectation{name: nexus, refusal: words(nexus+":/entry/imaging/data", "--keys "+nexus+":/entry/instrument/imaging/image_key", "gts_theta_value")},
	)
	got, err := input.Open(t.Context(), nexus+":/entry/imaging/data",
		flags{Keys: nexus + ":/entry/instrument/imaging/image_key", Angles: nexus + ":/entry/imaging_sum/gts_theta_value"})
	if err != nil {
		t.Fatal(err)
	}
	formattest.Equal(t, got.Projections, "k11")
	formattest.Equal(t, got.Darks, "k11-darks")
	flats := 0
	for _, group := range got.Flats {
		flats += group.Frames.Info().Shape[0]
	}
	if span := math.Abs(got.Angles[3000] - got.Angles[0]); flats != 100 || math.Abs(span-math.Pi) > 0.01 || got.Warnings != nil || len(got.Files) != 3 {
		t.Errorf("got %d flats, a span of %g, the warnings %q and the files %q", flats, span, got.Warnings, got.Files)
	}
}
