package input_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

var (
	bothEnds   = map[float64]string{-0.5: "start", 11.5: "end"}
	withinScan = map[float64]string{-0.5: "before", 7.5: "after"}
)

const halves = `
want('start', flats[:3]), want('end', flats[3:])
P, I = 'process/acquisition/', 'measurement/instrument/'
`

func open(t *testing.T, name string, options flags) *input.Source {
	t.Helper()
	scan, err := input.Open(t.Context(), name, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = scan.Close() })
	return scan
}

func near(t *testing.T, what string, got []float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*math.Abs(b) }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func degrees(scan *input.Source) (all []float64) {
	for _, angle := range scan.Angles {
		all = append(all, angle*180/math.Pi)
	}
	return all
}

func gains(scan *input.Source) (all []float64) {
	for _, group := range scan.Flats {
		all = append(all, group.Gain)
	}
	return all
}

func TestAPSPlaceholders(t *testing.T) {
	generate(t, halves+`
zero = np.zeros((1, 5, 7), 'u2')
want('100', np.full((1, 5, 7), 100, 'f4')), want('9000', np.full((1, 5, 7), 9000, 'f4'))
dark, flat = {P + 'dark_fields/dark_field_value': [100.]}, {P + 'flat_fields/flat_field_value': [9000.]}
exchange('zeros.h5', dark | flat | {'exchange/data_dark': zero, 'exchange/data_white': zero})
exchange('absent.h5', dark | flat | {'exchange/data_dark': None, 'exchange/data_white': None})
exchange('stale.h5', dark | flat)
exchange('no-flat.h5', dark | {'exchange/data_white': zero})
for name, value, chunks in ('unwritten.h5', 100, None), ('no-offset.h5', 0, (1, 5, 7)):
    exchange(name, {'exchange/data_dark': None, P + 'dark_fields/dark_field_value': [value]})
    with h5py.File(name, 'a') as f:
        f.create_dataset('exchange/data_dark', (1, 5, 7), 'u2', chunks=chunks)
hdf5('processed.h5', dark | {'exchange_2/data': views, 'exchange_2/theta': theta})
`)
	constant := map[float64]string{-0.5: "9000"}
	check(t,
		expectation{name: "zeros.h5", flats: constant, darks: "100", notes: words("dark_field_value")},
		expectation{name: "absent.h5", flats: constant, darks: "100"},
		expectation{name: "stale.h5", flats: oneGroup, darks: "darks"},
		expectation{name: "unwritten.h5", flats: oneGroup, darks: "100"},
		expectation{name: "no-offset.h5", flats: oneGroup},
		expectation{name: "no-flat.h5", refusal: words("holds no flat", "--flats none")},
		expectation{name: "processed.h5"},
	)
}

func TestFlatsBeforeAndAfter(t *testing.T) {
	generate(t, halves+`
F = P + 'flat_fields/'
exchange('old.h5', {F + 'flat_field_mode': [b'Both'], F + 'num_flat_fields': [3], 'exchange/theta_white': [0] * 6})
exchange('new.h5', {F + 'mode': [b'Both'], F + 'number': [3]})
exchange('angles.h5', {'exchange/theta_white': [0.01, 0, -0.01, 165, 165, 165]})
exchange('falling.h5', {'exchange/theta': -theta, 'exchange/theta_white': [0, 0, -120, -120, -120, -120]})
exchange('routes.h5', {F + 'mode': [b'Both'], 'defaults/HDF5FrameLocation':
    np.array(['/exchange/data' + ['', '_white', '_dark'][k] for k in keys[:-2]], 'S256')})
exchange('als.h5', {F + 'i0cycle': [0], F + 'num_flat_fields': [3]})
exchange('start.h5', {F + 'mode': [b'Start']})
exchange('stopped.h5', {F + 'mode': [b'Both'], F + 'number': [6]})
exchange('uneven.h5', {F + 'mode': [b'Both'], F + 'number': [4]})
exchange('turning.h5', {'exchange/theta_white': theta[:6]})
np.save('views.npy', views)
`)
	for _, name := range words("old.h5", "new.h5", "angles.h5", "als.h5") {
		check(t, expectation{name: name, flats: bothEnds, darks: "darks"})
	}
	for _, name := range words("start.h5", "stopped.h5", "turning.h5") {
		check(t, expectation{name: name, flats: oneGroup, darks: "darks"})
	}
	check(t,
		expectation{name: "falling.h5", flats: withinScan, darks: "darks", step: -15},
		expectation{name: "routes.h5", flats: withinScan, darks: "darks"},
		expectation{name: "uneven.h5", flats: oneGroup, darks: "darks", warnings: words("averaged")},
		expectation{name: "views.npy", options: flags{Flats: "new.h5"}, flats: oneGroup, guessed: true},
	)
}

func TestExposures(t *testing.T) {
	generate(t, halves+`
F, D = P + 'flat_fields/', I + 'detector/'
times = {D + 'exposure_time': [0.06], F + 'flat_exposure_time': [30], F + 'flat_exposure_time@units': 'ms'}
exchange('different.h5', times | {F + 'different_flat_exposure': [b'Different']})
exchange('same.h5', times | {F + 'different_flat_exposure': [b'Same']})
exchange('old.h5', {D + 'exposure_time': [0.06], D + 'exposure_time_flat': [0.12],
    D + 'different_flat_exposure': np.frombuffer(b'Different\0\0', 'u1')[None]})
exchange('unstated.h5', {F + 'different_flat_exposure': [b'Different']})
exchange('als.h5', {F + 'i0cycle': [0], F + 'usebrightexpose': [1], F + 'flat_field_exposure': [100],
    D + 'exposure_time': [0, 300, 300]})
C = 'instrument/detector/count_time'
nxtomo('groups.nx', {C: np.repeat([1, 0.5, 1, 0.25, 1, 9], [2, 2, 8, 4, 4, 2])})
nxtomo('jitter.nx', {C: 1 + 1e-4 * rng.random(22)})
nxtomo('views.nx', {C: np.where(np.arange(22) == 5, 2, 1)})
nxtomo('lender.nx', {C: [0.5]})
`)
	for name, want := range map[string][]float64{
		"different.h5": {2}, "same.h5": {0}, "old.h5": {0.5}, "als.h5": {3}, "groups.nx": {2, 4}, "jitter.nx": {0, 0},
	} {
		scan := open(t, name, flags{})
		if near(t, name, gains(scan), want...); scan.Warnings != nil {
			t.Errorf("%s: the warnings are %q", name, scan.Warnings)
		}
	}
	near(t, "lent flats", gains(open(t, "groups.nx", flags{Flats: "lender.nx"})), 2)
	near(t, "named flats", gains(open(t, "different.h5", flags{Flats: "/exchange/data_white"})), 0)
	contains(t, open(t, "unstated.h5", flags{}).Warnings, "another exposure")
	contains(t, open(t, "views.nx", flags{}).Warnings, "1 to 2 s")
}

func TestAPSAnglesAndKinds(t *testing.T) {
	generate(t, halves+`
R, none = P + 'rotation/', {'exchange/theta': None}
exchange('old.h5', none | {R + 'rotation_start': [0.], R + 'rotation_step': [-2.], R + 'num_angles': [12]})
exchange('stopped.h5', none | {R + 'start': [0.], R + 'step': [15.], R + 'num_angles': [24]})
exchange('dropped.h5', none | {R + 'start': [-90.], R + 'step': [10.], R + 'num_angles': [13],
    'defaults/HDF5FrameLocation': [b'/exchange/data_dark'] + [b'/exchange/data'] * 12,
    'defaults/NDArrayUniqueId': np.r_[1, 5:8, 9:18]})
exchange('helical.h5', {P + 'scan_type': [b'Helical']})
exchange('pitch.h5', {P + 'scan_type': [b'Helical'], P + 'pixels_y_per_360_deg': [-4.]})
exchange('stitch.h5', {P + 'pixels_y_per_360_deg': [9.], P + 'scan_type': [b'Single'], P + 'flip_stitch': [b'Yes'],
    I + 'sample_motor_stack/detector_distance': [100.], I + 'sample_motor_stack/detector_distance@units': 'mm'})
`)
	check(t,
		expectation{name: "old.h5", flats: oneGroup, darks: "darks", step: -2},
		expectation{name: "stopped.h5", flats: oneGroup, darks: "darks", warnings: words("12 of the 24")},
		expectation{name: "helical.h5", flats: oneGroup, darks: "darks", warnings: words("scan_type", "--pitch")},
	)
	for angles, want := range map[string]float64{"": -4, "0:-180": 4} {
		near(t, "the pitch", []float64{open(t, "pitch.h5", flags{Angles: angles}).Bench.PitchRows}, want)
	}
	near(t, "the angles", degrees(open(t, "dropped.h5", flags{}))[1:5], -80, -70, -50, -40)
	if scan := open(t, "stitch.h5", flags{}); scan.Distance != 10 || scan.Bench.PitchRows != 0 || scan.OffsetAxisSource == "" {
		t.Errorf("got %+v", scan)
	}
}

func TestALSAndFXI(t *testing.T) {
	generate(t, halves+`
def als(name, energy):
    fields = {'camera_motor_stack/setup/camera_distance': ([0, 100, 100], 'mm'), 'detector/pixel_size': ([0.002], 'mm'),
        'monochromator/energy': ([0, energy, energy], 'eV')}
    exchange(name, {I + k: v for k, (v, _) in fields.items()} | {I + k + '@units': u for k, (_, u) in fields.items()})
als('als.h5', 25000), als('white.h5', 500000)
exchange('cycle.h5', {P + 'flat_fields/i0cycle': [8], P + 'flat_fields/num_flat_fields': [2]})
want('middle', flats[2:4]), want('last', flats[4:])
hdf5('fxi.h5', {'img_tomo': views, 'img_bkg': flats, 'img_bkg_avg': flats[:1], 'img_dark': darks, 'angle': theta / 7.5,
    'X_eng': 8.5, 'Pixel Size': '20.0nm'})
`)
	for name, energy := range map[string]float64{"als.h5": 25, "white.h5": 0} {
		scan := open(t, name, flags{})
		near(t, name, []float64{scan.PixelSize, scan.Energy, scan.Distance}, 2e-4, energy, 10)
	}
	cycles := map[float64]string{-0.5: "before", 7.5: "middle", 11.5: "last"}
	check(t,
		expectation{name: "cycle.h5", flats: cycles, darks: "darks"},
		expectation{name: "fxi.h5", flats: oneGroup, darks: "darks", step: 2, pixelSize: 2e-6},
	)
}

func TestNXtomosTranslations(t *testing.T) {
	generate(t, `
def moved(name, system=None, **along):
    fields = {'instrument/detector/x_pixel_size': 1., 'instrument/detector/y_pixel_size': 2.}
    fields |= {'sample/%s_translation' % axis: places for axis, places in along.items()}
    nxtomo(name, fields | {k + '@units': 'um' for k in fields} | ({'@NeXus_Coordinate_System': system} if system else {}))
jumps = np.where(np.isnan(turn), 0, 4. * (turn // 15 % 2))
moved('esrf.nx', z=-turn / 36), moved('nexus.nx', y=theta / 36), moved('beam.nx', 'McStas', z=turn)
moved('jumps.nx', 'McStas', x=jumps, y=-2 * jumps)
`)
	for name, pitch := range map[string]float64{"esrf.nx": -1e-3, "nexus.nx": 1e-3} {
		if scan := open(t, name, flags{}); scan.Bench.Pitch != pitch || scan.Bench.Aspect != 2 || scan.Warnings != nil {
			t.Errorf("%s: got %+v, %q", name, scan.Bench, scan.Warnings)
		}
		if scan := open(t, name, flags{Shifted: true}); scan.Bench.Pitch != 0 {
			t.Errorf("%s: what --shifts undoes is a pitch too", name)
		}
	}
	contains(t, open(t, "beam.nx", flags{}).Warnings, "z_translation", "165um", "--shifts auto")
	scan := open(t, "jumps.nx", flags{})
	contains(t, scan.Warnings, "x_translation", "y_translation", "--shifts scanner")
	near(t, "the second view's shift", append(scan.Shifts.Moves[1].Shift[:], scan.Bench.Pitch), -2, 2, 0)
}

// The files are written by ESRF's own package, which scripts/setup.sh installs.
func TestWhatESRFsNXtomoWrites(t *testing.T) {
	python, err := filepath.Abs("../../.tools/nxtomo/bin/python")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TOMOGL_TEST_PYTHON", python)
	t.Chdir(formattest.Generate(t, `
import pint
from nxtomo.application.nxtomo import NXtomo
from nxtomo.nxobject.nxdetector import ImageKey
from nxtomo.utils.transformation import DetXFlipTransformation, DetYFlipTransformation
u = pint.get_application_registry()
views, flats, darks = data((12, 5, 7)), data((6, 5, 7)), data((2, 5, 7))
want('views', views), want('darks', darks), want('before', flats[:2]), want('after', flats[2:])
mixed = np.concatenate([darks, flats[:2], views[:8], flats[2:], views[8:], views[:2]])
keys = np.repeat([2, 1, 0, 1, 0, -1], [2, 2, 8, 4, 4, 2])
turn = np.zeros(22)
turn[keys == 0] = np.arange(12) * 15

def save(name, frames=mixed, flip=None, rise=0, version=None, entry='entry0000', at_sample=True, **fields):
    scan = NXtomo()
    detector = scan.instrument.detector
    detector.data, detector.image_key_control = frames, [ImageKey(k) for k in keys]
    detector.count_time = np.where(keys == 1, 50, 100) * u.millisecond
    detector.x_pixel_size = detector.y_pixel_size = 6.5 * u.micrometer
    detector.distance, scan.instrument.source.distance = 60 * u.millimeter, -0.02 * u.meter
    scan.energy, scan.sample.rotation_angle = 25 * u.keV, turn * u.degree
    scan.sample.y_translation = (np.where(keys == 1, 5, 0) + rise * turn) * u.millimeter
    if at_sample:
        scan.sample.x_pixel_size = scan.sample.y_pixel_size = 0.65 * u.micrometer
    if flip:
        detector.transformations.add_transformation(flip(flip=True))
    for field, value in fields.items():
        setattr(detector, field, value)
    scan.save(name, entry, nexus_path_version=version)

save('plain.nx', half_acquisition=False)
save('columns.nx', mixed[:, :, ::-1], DetYFlipTransformation)
save('rows.nx', mixed[:, ::-1], DetXFlipTransformation)
save('half.nx', half_acquisition=True), save('older-half.nx', version=2.0, field_of_view='Half')
save('helical.nx', rise=0.01)
save('named.nx', entry='my_sample', at_sample=False)
`))
	for _, name := range words("plain.nx", "columns.nx", "rows.nx", "half.nx", "older-half.nx") {
		check(t, expectation{name: name, flats: withinScan, darks: "darks", pixelSize: 0.65e-4})
		scan := open(t, name, flags{})
		near(t, name, gains(scan), 2, 2)
		near(t, name, []float64{scan.Energy, scan.Distance, scan.SourceAxis, scan.SourceDetector}, 25, 6, 2, 8)
		if half := name == "half.nx" || name == "older-half.nx"; half != (scan.OffsetAxisSource != "") {
			t.Errorf("%s: the offset axis is stated by %q", name, scan.OffsetAxisSource)
		}
	}
	if scan := open(t, "helical.nx", flags{}); scan.Bench.Pitch != 0.36 || scan.Warnings != nil {
		t.Errorf("got %+v, %q", scan.Bench, scan.Warnings)
	}
	if scan := open(t, "named.nx", flags{}); !scan.PixelOnDetector {
		t.Errorf("the pixel size from %s is taken for the one at the sample", scan.PixelSizeSource)
	}
}
