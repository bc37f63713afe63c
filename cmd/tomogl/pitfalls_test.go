package main

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/tools/phantom"
)

func asIs(_ int, attenuation float64) float64 { return attenuation }

func transmitted(_ int, attenuation float64) float64 { return math.Exp(-0.01 * attenuation) }

func TestTheLogarithmIsTakenOrMissed(t *testing.T) {
	w := newWorkplace(t)
	w.sinogram("t.tif", phantom.Disc(0, 0, 40), transmitted)
	w.sinogram("c.tif", phantom.Disc(0, 0, 40), func(i int, x float64) float64 { return (3e4 - float64(i/128*20)) * transmitted(i, x) })
	w.sinogram("a.tif", phantom.Disc(0, 0, 40), asIs)
	for line, signal := range map[string]string{"t.tif": "transmission", "t.tif --signal transmission": "transmission", "c.tif": "counts"} {
		m := w.reconOnBoth(line)
		w.near(line, m.mean(0, 0, 30), 0.01, 5e-5)
		w.near(line+" outside", m.mean(0, 46, 60), 0, 2e-5)
		if m.Signal != signal || len(m.Warnings) > 0 {
			t.Errorf("%s: signal %s, warnings %q", line, m.Signal, m.Warnings)
		}
	}
	w.expect(0, "recon t.tif -o 1.tif --signal attenuation", "warning: --signal attenuation takes no logarithm")
	w.expect(0, "recon a.tif -o 2.tif --signal transmission", "look like attenuation")
	w.sinogram("blank.tif", nil, transmitted)
	w.expect(2, "recon blank.tif -o 3.tif", "give --signal")
	w.expect(0, "info blank.tif", "recon would stop", "give --signal")
}

func TestInvalidSamplesAreFilledAndCounted(t *testing.T) {
	w := newWorkplace(t)
	spoiled := map[int]float64{70: 0, 128*9 + 64: math.NaN(), 128*9 + 65: -1, 128 * 20: math.Inf(1)}
	for k := range 128 {
		spoiled[128*100+k] = 0
	}
	w.sinogram("t.npy", phantom.Disc(0, 0, 40), func(i int, x float64) float64 {
		if value, ok := spoiled[i]; ok {
			return value
		}
		return transmitted(i, x)
	})
	m := w.reconOnBoth("t.npy")
	w.near("the disc", m.mean(0, 0, 30), 0.01, 5e-5)
	w.near("the sum", sum(m.samples), 0.01*math.Pi*40*40, 0.5)
	if m.Repaired != 132 || m.Blank != 1 || !m.warns("repaired 132") || !m.warns("1 line") {
		t.Errorf("%d repairs, %d blank lines, warnings %q", m.Repaired, m.Blank, m.Warnings)
	}
}

func TestAWideObjectHasNoBrightRimButAWarning(t *testing.T) {
	w := newWorkplace(t)
	w.sinogram("a.npy", phantom.Disc(0, 0, 100), asIs)
	m := w.reconOnBoth("a.npy")
	w.near("the middle", m.mean(0, 0, 5), 0.82, 0.01)
	if m.mean(0, 58, 63) > m.mean(0, 0, 5) || !m.warns("wider than the detector") {
		t.Errorf("the rim is %g, with warnings %q", m.mean(0, 58, 63), m.Warnings)
	}
	w.sinogram("b.npy", phantom.Disc(0, 0, 40), asIs)
	w.expect(0, "info b.npy --columns 40:90", "wider than the detector")
}

func TestAirLevelsAFadingBeam(t *testing.T) {
	w := newWorkplace(t)
	w.sinogram("t.npy", phantom.Disc(0, 0, 40), func(i int, x float64) float64 { return (1 - 0.002*float64(i/128)) * transmitted(i, x) })
	w.expect(0, "info t.npy", "far from 1", "--air")
	// Zero padding shows any offset. The air may lie outside the columns in use.
	m := w.reconOnBoth("t.npy --air 0:10 --columns 14:114 --pad zero")
	w.near("the disc", m.mean(0, 0, 30), 0.01, 5e-5)
	w.near("the air", m.mean(0, 43, 49), 0, 2e-5)
	if len(m.Warnings) > 0 {
		t.Errorf("warnings %q", m.Warnings)
	}
}

func TestAnglesInTheWrongUnitOrFile(t *testing.T) {
	w := newWorkplace(t)
	w.sinogram("a.npy", phantom.Disc(30, 0, 10), asIs)
	var lines []string
	for view := range 180 {
		lines = append(lines, strconv.Itoa(view))
	}
	w.write("good.txt", []byte(strings.Join(lines, "\n")))
	w.write("short.txt", []byte(strings.Join(lines[:177], "\n")))
	lines[6] = "nan"
	w.write("nan.txt", []byte(strings.Join(lines, "\n")))
	if m := w.recon("a.npy --angles good.txt --angle-unit rad"); !m.warns("radians") {
		t.Errorf("degrees as radians: warnings %q", m.Warnings)
	}
	w.expect(2, "recon a.npy -o b.tif --angles 0:3.14159 --angle-unit deg", "give --angle-unit rad")
	if m := w.recon("a.npy --angles good.txt"); m.samples[63*128+93] < 0.95 || len(m.Warnings) > 0 {
		t.Errorf("the disc right of the middle is %g, with warnings %q", m.samples[63*128+93], m.Warnings)
	}
	w.expect(2, "recon a.npy -o b.tif --angles nan.txt", "line 7")
	w.expect(2, "recon a.npy -o b.tif --angles short.txt", "177", "180")
	w.expect(0, "recon a.npy -o b.tif --views 0:136", "wedge")
}

func TestNegativesKeepTheirOrderInIntegers(t *testing.T) {
	w := newWorkplace(t)
	w.python(`
t = np.arange(128) - 63.5
disc = 2 * np.sqrt(np.maximum(0, 40**2 - t * t))
np.save("a.npy", np.broadcast_to(np.array([-0.5, 1, 0.25])[:, None] * disc, (180, 3, 128)).astype("f4"))`)
	whole := w.reconOnBoth("a.npy --dtype uint16")
	w.python(`
import json
v, about = np.load("out.npy"), json.load(open("out.npy.json"))
assert v.dtype == np.uint16 and np.allclose(v[:, 50:78, 50:78].mean((1, 2)) * about["scale"] + about["offset"], [-0.5, 1, 0.25], atol=0.005)`)
	if cramped := w.recon("a.npy --dtype uint16 --memory 12MiB --threads 2"); *cramped.Range != *whole.Range || whole.Clipped != 0 {
		t.Errorf("the range is %v in little memory and else %v, which clips %d", *cramped.Range, *whole.Range, whole.Clipped)
	}
	if m := w.recon("a.npy --dtype uint8 --range 0:0.5 --roi 60,60,4,4"); m.Clipped != 32 || !m.warns("clipped 32") {
		t.Errorf("%d clipped, warnings %q", m.Clipped, m.Warnings)
	}
}

// rawScan is a Data Exchange scan with an uneven beam, dead pixels and the sizes of both camera and sample.
const rawScan = `
random = np.random.default_rng(4)
angles = np.arange(90) * 2.0
t = np.arange(75) - 35.25 - 8 * np.cos(np.radians(angles))[:, None, None]
radius = 10 + np.arange(37)[:, None] / 4
flats = random.integers(20000, 30000, (37, 75)) + random.integers(0, 99, (5, 37, 75))
darks = random.integers(90, 110, (3, 37, 75))
counts = np.round(100 + flats.mean(0) * np.exp(-0.04 * np.sqrt(np.maximum(0, radius**2 - t * t))))
counts[:, 5, 30] = 0
flats, darks, counts = (a.astype("u2") for a in (flats, darks, counts))
def exchange(name, **storage):
    with h5py.File(name, "w") as f:
        for key, value in (("data", counts), ("data_white", flats), ("data_dark", darks)):
            f.create_dataset("exchange/" + key, data=value, **{k: tuple(np.minimum(v, value.shape)) if k == "chunks" else v for k, v in storage.items()})
        f["exchange/theta"] = angles
        for key, size in (("detector/pixel_size", 6.5), ("objective/resolution", 0.65)):
            f["measurement/instrument/" + key] = size
            f["measurement/instrument/" + key].attrs["units"] = "um"
`

func TestBinningCroppingAndUnitsAgreeWithNumPy(t *testing.T) {
	w := newWorkplace(t)
	w.python(rawScan + `exchange("a.h5")`)
	const lines = rawScan + "lines = fbp.attenuation(counts, flats.mean(0), darks.mean(0))\n"
	for flags, script := range map[string]string{
		"--slices 3:30:13": `print(fbp.error("out.npy", lines[:, 3:30:13], angles, 35.25, 0.65e-4))`,
		"--bin 3 --columns 2:73 --slices 4:12 --views 1::2 --pixel-size none": `
print(fbp.error("out.npy", lines[1::2, 3:12, 2:71].reshape(45, 3, 3, 23, 3).mean((2, 4)), angles[1::2], (35.25 - 2 - 1) / 3, 3))`,
		"--columns 1::2 --slices 9 --views 0:40,41:90 --pixel-size 1mm --air 0:5": `
keep = np.arange(90) != 40
print(fbp.error("out.npy", fbp.level(lines, slice(0, 5))[keep, 9:10, 1::2], angles[keep], (35.25 - 1) / 2, 0.2))`,
	} {
		w.reconOnBoth("a.h5 --center 35.25 " + flags)
		w.near(flags, w.number(lines+script), 0, 1e-3)
	}
	w.expect(0, "info a.h5", "0.65um", "objective/resolution", "1/cm")
}

func TestFlatsAreInterpolatedAndReturnFramesLeftOut(t *testing.T) {
	w := newWorkplace(t)
	// The beam fades unevenly across the detector, in two straight stretches.
	w.python(`
t = np.arange(128) - 63.5
beam = lambda view: 1000 * (1 - np.interp(view, [-0.5, 59.5, 179.5], [0, 0.5, 0.6]) * np.cos(t / 9) ** 2)
view = lambda v: beam(v) * np.exp(-0.02 * np.sqrt(np.maximum(0, 40**2 - t * t)))
frames = [(2, 0 * t), (1, beam(-0.5))] + [(0, view(v)) for v in range(60)] + [(1, beam(59.5))] * 2
frames += [(0, view(v)) for v in range(60, 180)] + [(1, beam(179.5)), (3, 0 * t + 7)]
np.save("frames.npy", np.array([frame + 50 for _, frame in frames], "f4")[:, None])
np.savetxt("keys.txt", [key for key, _ in frames], "%d")`)
	w.sinogram("t.npy", phantom.Disc(0, 0, 40), transmitted)
	for _, views := range []string{"", "--views 0:50:2,50:70,70:180:3"} {
		got, want := w.reconOnBoth("frames.npy --keys keys.txt "+views), w.recon("t.npy "+views)
		if !slices.EqualFunc(got.samples, want.samples, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
			t.Errorf("%s: the slice differs from that of an even beam", views)
		}
	}
}
