package input_test

import (
	"math"
	"testing"

	"github.com/tomogl/tomogl/internal/input"
)

func TestDataExchange(t *testing.T) {
	generate(t, `
I = 'measurement/instrument/'
exchange('plain.h5')
exchange('radians.h5', {'exchange/theta': np.deg2rad(theta)})
exchange('mislabelled.h5', {'exchange/theta@units': 'rad'})
exchange('bare.h5', {'exchange/theta': None, 'exchange/data_white': None, 'exchange/data_dark': None})
exchange('sinograms.h5', {'exchange/data': views.swapaxes(0, 1), 'exchange/data_white': flats.swapaxes(0, 1), 'exchange/data@axes': 'y:theta:x'})
exchange('objective.h5', {I + 'detector/pixel_size': 6.5, I + 'objective/resolution': np.float32(0.65)})
exchange('units.h5', {I + 'detection_system/objective/resolution': [650], I + 'detection_system/objective/resolution@units': 'nm'})
exchange('magnified.h5', {I + 'detector/pixel_size': 6.5e-6, I + 'objective/magnification': '10x'})
exchange('camera.h5', {I + 'detector/pixel_size': 6.5})
exchange('odd-flats.h5', {'exchange/data_white': flats[:, :4]})
exchange('lost-darks.h5', {'exchange/data_dark': h5py.ExternalLink('gone.h5', '/d')})
exchange('still.h5', {'exchange/theta': 0 * theta})
exchange('two.h5'), exchange('two.h5', group='exchange_2')
`)
	whole := func(e expectation) expectation {
		e.flats, e.darks = oneGroup, "darks"
		return e
	}
	check(t,
		whole(expectation{name: "plain.h5"}),
		whole(expectation{name: "plain.h5:/exchange/data"}),
		whole(expectation{name: "two.h5:/exchange_2"}),
		whole(expectation{name: "radians.h5"}),
		whole(expectation{name: "mislabelled.h5", step: 15 * 180 / math.Pi, warnings: words("radians", "--angle-unit deg")}),
		whole(expectation{name: "mislabelled.h5", options: flags{AngleUnit: "deg"}}),
		whole(expectation{name: "sinograms.h5", notes: words("y:theta:x")}),
		whole(expectation{name: "objective.h5", pixelSize: 0.65e-4, notes: words("objective/resolution")}),
		whole(expectation{name: "units.h5", pixelSize: 0.65e-4}),
		whole(expectation{name: "magnified.h5", pixelSize: 0.65e-4, notes: words("magnification")}),
		whole(expectation{name: "camera.h5", notes: words("--pixel-size")}),
		whole(expectation{name: "bare.h5", options: flags{Flats: "plain.h5", Darks: "plain.h5"}, guessed: true}),
		whole(expectation{name: "still.h5", options: flags{Angles: "0:180"}}),
		expectation{name: "bare.h5", guessed: true},
		expectation{name: "lost-darks.h5", options: flags{Darks: "none"}, flats: oneGroup},
		expectation{name: "lost-darks.h5", refusal: words("gone.h5", "--darks none")},
		expectation{name: "odd-flats.h5", refusal: words("/exchange/data_white", "6 x 4 x 7", "5 x 7")},
		expectation{name: "still.h5", refusal: words("all 12 angles are 0")},
		expectation{name: "two.h5", refusal: words("2 scans", "two.h5:/exchange ", "two.h5:/exchange_2")},
	)
}

func TestNXtomo(t *testing.T) {
	generate(t, `
D = 'instrument/detector/'
def half_turn(name, vector, value=180):
    at = D + 'transformations/' + name
    return {at: value, at + '@vector': vector, at + '@transformation_type': 'rotation', at + '@units': 'degree'}
nxtomo('plain.nx', {D + 'x_flipped': False})
nxtomo('subentry.nx', {'definition': np.array([b'NXtomo']), D + 'image_key': keys.astype('f8')}, 'entry1/tomo_entry')
nxtomo('undeclared.nx', {'definition': None})
nxtomo('control.nx', {D + 'image_key': np.where(keys == 3, 0, keys), D + 'image_key_control': np.where(keys == 3, -1, keys)})
nxtomo('radians.nx', {'sample/rotation_angle': np.deg2rad(turn), 'sample/rotation_angle@units': 'radian'})
nxtomo('flags.nx', {D + 'data': mixed[:, ::-1, ::-1], D + 'x_flipped': True, D + 'y_flipped': 'True'})
nxtomo('esrf.nx', {D + 'data': mixed[:, :, ::-1]} | half_turn('rz', (0, 0, 1)) | half_turn('ry', (0, 1, 0), 0))
nxtomo('esrf-rows.nx', {D + 'data': mixed[:, ::-1]} | half_turn('ry', (0, 1, 0)))
nxtomo('mcstas.nx', {D + 'data': mixed[:, :, ::-1], '@NeXus_Coordinate_System': 'McStas'} | half_turn('ry', (0, 1, 0)))
nxtomo('sizes.nx', {D + 'x_pixel_size': 6.5e-6, 'sample/x_pixel_size': 0.65, 'sample/x_pixel_size@units': 'µm',
    D + 'distance': 120, D + 'distance@units': 'mm', 'instrument/beam/incident_energy': 25000, 'instrument/beam/incident_energy@units': 'eV'})
nxtomo('two.nx', entry='entry0000'), nxtomo('two.nx', entry='entry0001')
nxtomo('growing.nx', {D + 'data': mixed[:10]})
nxtomo('flats.nx', {D + 'data': flats, D + 'image_key': [1] * 6})
np.save('views.npy', views)
`)
	for _, name := range words("plain.nx", "subentry.nx", "subentry.nx:/entry1", "undeclared.nx", "control.nx", "radians.nx",
		"flags.nx", "esrf.nx", "esrf-rows.nx", "mcstas.nx", "two.nx:/entry0001", "two.nx:entry0001/instrument/detector/data") {
		check(t, expectation{name: name, flats: map[float64]string{-0.5: "before", 7.5: "after"}, darks: "darks", notes: words("left out 2 frame")})
	}
	check(t,
		expectation{name: "views.npy", options: flags{Flats: "flats.nx", Darks: "plain.nx"}, flats: oneGroup, darks: "darks", guessed: true},
		expectation{name: "views.npy", options: flags{Darks: "flats.nx"}, refusal: words("no frames as darks")},
		expectation{name: "two.nx", refusal: words("two.nx:/entry0000", "two.nx:/entry0001", "22 x 5 x 7")},
		expectation{name: "growing.nx", refusal: words("22 keys", "10 frames", "still being written")},
		expectation{name: "flats.nx", refusal: words("no frame as a projection")},
	)
	got, err := input.Open(t.Context(), "sizes.nx", flags{})
	if err != nil || math.Abs(got.PixelSize-0.65e-4) > 1e-15 || got.PixelSizeSource != "/entry/sample/x_pixel_size" || got.Energy != 25 || got.Distance != 12 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOtherLayouts(t *testing.T) {
	generate(t, `
hdf5('own.h5', {'scan/images': views, 'scan/motors/omega': theta, 'scan/motors/x': theta, 'ref/flat': flats, 'ref/dark': darks, 'loop': h5py.SoftLink('/')})
hdf5('volume.h5', {'volume': views, 'size': 1.5})
`)
	check(t,
		expectation{name: "own.h5", refusal: words("/scan/images  12 x 5 x 7 uint16", "own.h5:/scan/images --angles own.h5:/scan/motors/omega --flats own.h5:/ref/flat --darks own.h5:/ref/dark")},
		expectation{name: "own.h5:/scan/images", options: flags{Angles: "own.h5:/scan/motors/omega", Flats: "/ref/flat", Darks: "own.h5:ref/dark"}, flats: oneGroup, darks: "darks"},
		expectation{name: "own.h5:/scan/images", guessed: true, warnings: words("--flats own.h5:/ref/flat")},
		expectation{name: "own.h5:/scan/imagez", refusal: words("does not exist", "/scan/images")},
		expectation{name: "own.h5:/scan", refusal: words("is a group", "/scan/images")},
		expectation{name: "volume.h5", refusal: words("volume.h5:/volume")},
	)
	if got, err := input.Describe(t.Context(), "volume.h5", flags{}); err != nil || got.Projections.Info().Shape != [3]int{12, 5, 7} {
		t.Errorf("a plain volume is described as %+v, %v", got, err)
	}
	if _, err := input.OpenVolume(t.Context(), "volume.h5", flags{}); err != nil {
		t.Error(err)
	}
	if _, err := input.OpenVolume(t.Context(), "own.h5", flags{}); err == nil {
		t.Error("one of several stacks was chosen in silence")
	}
}
