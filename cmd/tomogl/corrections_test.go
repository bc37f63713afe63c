package main

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// faultyScan writes a.h5, of 75 shuffled views of 300 x 40 pixels, with two groups of flats and every
// kind of fault. b.h5 is the same, compressed frame by frame.
const faultyScan = `
r = np.random.default_rng(1)
theta, row, column = r.permutation(75) * 2.4, np.arange(300)[:, None], np.arange(40)
t = column - 19.5 - 6 * np.cos(np.radians(theta))[:, None, None]
gain = 4000 * r.normal(1, 0.02, (300, 40))
def frames(seen, n): return r.poisson(np.broadcast_to(100 + gain * seen, (n, 300, 40)))
data, flats, darks = frames(np.exp(-0.1 * np.sqrt(np.maximum(0, 64 + 20 * np.sin(row / 9) - t * t))), 75), frames(1, 8), frames(0, 4)
for a, n in (data, 300), (flats, 40): a.reshape(-1)[r.choice(a.size, n, replace=False)] += 20000
data[:, ::7, 18] = flats[:, ::7, 18] = 2000
data.reshape(-1)[::1009] = data[31:33, 200] = data[:, 3] = 0
for name, options in ("a.h5", {}), ("b.h5", dict(chunks=(1, 300, 40), compression="gzip")):
    with h5py.File(name, "w") as f:
        f.create_dataset("frames", data=np.concatenate([darks, flats[:4], data, flats[4:]]).astype("u2"), **options)
        f["keys"], f["theta"] = [2] * 4 + [1] * 4 + [0] * 75 + [1] * 4, theta
np.save("shifts.npy", r.normal(0, 2, (75, 2)))
`

func TestCorrectionsDoNotDependOnSlabsSlicesOrThreads(t *testing.T) {
	w := newWorkplace(t)
	w.python(faultyScan)
	const phase = " --phase paganin --delta-beta 100 --energy 25keV --propagation-distance 10mm --pixel-size 1um"
	for _, corrections := range []string{
		"--rings all --zingers auto", "--tilt 3 --rings wavelet --air 0:3", "--zingers 0.5 --views 0:20,23:75:2" + phase,
		"--tilt -20 --zingers auto --rings all --bin 2" + phase,
		"--dose 0,10,4,200 --zingers auto --zinger-size 6 --shifts auto --rings all,wavelet --hardening 0.1",
		"--shifts shifts.npy --hardening auto --tilt 1 --bin 2",
	} {
		common := ".h5:/frames --keys a.h5:/keys --angles a.h5:/theta --center 19.5 " + corrections
		whole := w.reconOnBoth("a" + common)
		bin, pixels := whole.Bin, whole.Shape[1]*whole.Shape[2]
		for _, other := range []string{"a%s --threads 1", "b%s --threads 3"} {
			line := fmt.Sprintf(other, common)
			got := w.recon(line + " --memory " + w.leastMemory(line))
			if got.SHA256 != whole.SHA256 || got.Corrected != whole.Corrected || got.Repaired != whole.Repaired || got.Blank != whole.Blank {
				t.Errorf("%s in the least memory gives\n%+v, want\n%+v", line, got.Summary, whole.Summary)
			}
		}
		for _, some := range [][3]int{{200, 202, 1}, {0, 2, 1}, {2, 300, 48}} {
			got, want := w.recon(fmt.Sprintf("b%s --slices %d:%d:%d", common, some[0], some[1], some[2]*bin)), []float32{}
			for row := some[0]; row < some[1]; row += some[2] * bin {
				want = append(want, whole.samples[row/bin*pixels:][:pixels]...)
			}
			if !slices.Equal(got.samples, want) {
				t.Errorf("%s: other bits for the slices %v", corrections, some)
			}
		}
	}
}

func TestZingersAndStripesAreCountedAlikeWithAndWithoutTilt(t *testing.T) {
	w := newWorkplace(t)
	w.python(faultyScan)
	const line = "a.h5:/frames --keys a.h5:/keys --angles a.h5:/theta --center 19.5 --zingers auto --rings dead"
	plain, tilted := w.recon(line), w.recon(line+" --tilt 1e-6")
	w.near("the zingers", float64(plain.ZingersRemoved), 300, 15)
	w.near("the flats' zingers", float64(plain.FlatZingers), 40, 2)
	w.near("the dead columns", float64(plain.Stripes), 43, 3)
	// So slight a tilt moves no sample, but takes the frames the other way.
	if plain.Corrected != tilted.Corrected || plain.Repaired != tilted.Repaired || plain.SHA256 != tilted.SHA256 {
		t.Errorf("frames give\n%+v, and sinograms\n%+v", tilted.Summary, plain.Summary)
	}
}

func TestCorrectedFramesGoThroughAScratchFileIfTheyMust(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --rows 150 --columns 128 --views 180")
	const line = "a.h5 --center middle --phase paganin --delta-beta 100 --energy 25keV --propagation-distance 10mm --pixel-size 1um"
	w.expect(0, "recon --backend cpu -o small.npy "+line+" --memory "+w.leastMemory(line), "go through a scratch file")
	w.recon(line)
	w.expect(0, "diff small.npy out.npy")
}

func TestTiltSetsALeaningCylinderUpright(t *testing.T) {
	w := newWorkplace(t)
	// A rod of radius 8 turns 20 pixels from an axis that is at column 60 in row 50, and further right below.
	w.python(`
tilt, theta = np.radians(4), np.radians(np.arange(180))[:, None, None]
t = (np.arange(128) - 60) * np.cos(tilt) - (np.arange(101)[:, None] - 50) * np.sin(tilt) - 20 * np.cos(theta)
np.save("a.npy", 2 * np.sqrt(np.maximum(0, 64 - t * t)).astype("f4"))`)
	worst := func(flags string) float64 {
		w.recon("a.npy --signal attenuation --center 60 --slices 10:91:40 " + flags)
		return w.number(`
y, x = np.mgrid[:128, :128] - 63.5
print(abs(np.load("out.npy")[:, np.hypot(x - 20, y) < 6.5] - 1).max())`)
	}
	w.near("the error with the tilt that the frames show", worst(""), 0, 0.05)
	if right, none, wrong := worst("--tilt 4"), worst("--tilt 0"), worst("--tilt -4 --columns 0:128"); right > 0.05 || none < 0.2 || wrong < none {
		t.Errorf("the rod is off by %.2g with the right tilt, %.2g with none and %.2g with the opposite", right, none, wrong)
	}
	w.near("the error with cropped columns", worst("--tilt 4 --columns 10:120 --size 128"), 0, 0.05)
}

func TestPhaseTakesTheFilesOwnEnergyDistanceAndPixelSize(t *testing.T) {
	w := newWorkplace(t)
	w.python(`
wavelength, distance, pixel = 12.39842e-8 / 25, 5.0, 1e-4
t = (np.arange(4096) - 2047.5) * pixel / 8
wave = np.exp(-2.0 * np.sqrt(np.maximum(0, (80 * pixel)**2 - t**2)) * (1 + 500j))
wave = np.fft.ifft(np.fft.fft(wave) * np.exp(-1j * np.pi * wavelength * distance * np.fft.fftfreq(4096, pixel / 8)**2))
with h5py.File("a.h5", "w") as f:
    f["exchange/data"] = np.tile(3e4 * (abs(wave)**2).reshape(-1, 8).mean(1)[128:384], (360, 5, 1)).astype("f4")
    f["exchange/data_white"], f["exchange/theta"] = np.full((2, 5, 256), 3e4, "f4"), np.arange(360) / 2
    for name, value, unit in ("monochromator/energy", 25, "keV"), ("sample/detector_distance", 50, "mm"), ("objective/resolution", 1, "um"):
        f["measurement/instrument/" + name] = float(value)
        f["measurement/instrument/" + name].attrs["units"] = unit`)
	const line = "a.h5 --center middle --phase paganin --delta-beta 500"
	w.expect(0, "info "+line, "25keV (the file's own) and a distance of 50mm (the file's own)")
	m := w.recon(line)
	w.near("the absorption coefficient", m.mean(2, 0, 72), 2, 0.06)
	w.near("the air", m.mean(2, 100, 120), 0, 0.02)
	if given := w.recon(line + " --energy 25000eV --propagation-distance 5cm"); given.SHA256 != m.SHA256 || m.Energy != 25 || m.Distance != 5 {
		t.Errorf("the file gives %+v, and the flags %+v", m.Corrections, given.Corrections)
	}
}

func TestRingsOfTheNeutronScanAreRemoved(t *testing.T) {
	w := newWorkplace(t)
	w.link("neutron-360.tif")
	// Columns 314 and 346 draw rings with these radii, clearest in the plain part below the rods.
	contrast := func(flags string) (float64, made) {
		m := w.recon("neutron-360.tif --angles 0:360 --endpoint --air 0:30 --center 245 " + flags)
		return w.number(`
a = np.load("out.npy")
y, x = np.mgrid[:503, :503] - 251
def arc(radius): return a[(abs(np.hypot(x, y) - radius) < 0.5) & (y > 2 * abs(x))].mean()
print(max(abs(arc(r) - (arc(r - 1.5) + arc(r + 1.5)) / 2) for r in (69, 101)))`), m
	}
	before, plain := contrast("")
	after, mended := contrast("--rings all")
	if after > before/10 || mended.Stripes != 2 {
		t.Errorf("the rings' contrast goes from %.2g to %.2g, with %d columns repaired", before, after, mended.Stripes)
	}
	w.near("the change of the mean", math.Abs(mended.mean(0, 0, 240)/plain.mean(0, 0, 240)-1), 0, 0.01)
}

func TestCorrectionsThatCannotBeMadeAreRefusedByName(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.npy --rows 1 --columns 40 --views 50")
	const recon = "recon a.npy -o out.npy --overwrite --backend cpu --center middle "
	for flags, phrase := range map[string]string{
		"--phase paganin": "--delta-beta 500 --energy 25keV --propagation-distance 100mm --pixel-size 0.65um",
		"--phase paganin --delta-beta 9 --pixel-size 1um --propagation-distance 1m":                  "values for --energy 25keV\n",
		"--phase paganin --delta-beta 1e6 --pixel-size 1nm --propagation-distance 1m --energy 25keV": "check the units",
		"--energy 25": "with its unit", "--rings wavelets": `did you mean "wavelet"`, "--ring-size 20": "odd number",
		"--zingers -1": "positive change", "--tilt 400": "from -360 to 360", "--tilt 90": "on their side", "--tilt 1": "only one row",
	} {
		w.expect(2, recon+flags, phrase)
	}
	w.expect(0, recon+"--ring-size 11 --delta-beta 3", "--ring-size does nothing without --rings", "--delta-beta does nothing without --phase")
	w.write("bright.raw", slices.Repeat([]byte{80}, 50*40))
	w.expect(0, "recon bright.raw --shape 50,40 --input-dtype uint8 --signal attenuation --center middle -o b.npy --backend cpu "+
		"--phase paganin --delta-beta 9 --pixel-size 1um --propagation-distance 1mm --energy 25keV", "no beam in 2000 samples")
}
