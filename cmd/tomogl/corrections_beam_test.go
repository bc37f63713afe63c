package main

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
)

// hardenedScans writes, for each shape of one material with pores, a scan in a tube's spectrum and one at a single
// energy. Its inside.npy marks the material away from any edge.
const hardenedScans = grainyScan + `
degrees, t = np.arange(300) * 0.6, np.arange(256) - 127.5
y, x = -t[:, None], t
def ellipse(cx, cy, a, b):
    c, s = np.cos(np.radians(degrees))[:, None], np.sin(np.radians(degrees))[:, None]
    w = (a * c)**2 + (b * s)**2
    return 2 * a * b / w * np.sqrt(np.maximum(0, w - (t - cx * c - cy * s)**2)), lambda d: ((x - cx) / (a + d))**2 + ((y - cy) / (b + d))**2 < 1
def box(a, b):
    c, s = abs(np.cos(np.radians(degrees)))[:, None] + 1e-9, abs(np.sin(np.radians(degrees)))[:, None] + 1e-9
    return np.clip((a * c + b * s - abs(t)) / (c * s), 0, np.minimum(2 * a / s, 2 * b / c)), lambda d: (abs(x) < a + d) & (abs(y) < b + d)
energy = np.linspace(25, 100, 16)
share, mu = (100 - energy + 3) / (100 - energy + 3).sum(), 0.003 + 0.022 * (45 / energy)**3
def hardened(length): return -np.log(np.exp(-length[..., None] * mu) @ share)
pores = [ellipse(cx, cy, size, size) for cx, cy, size in [(30, 20, 7), (-40, 5, 4), (0, -35, 9), (-15, 30, 3), (45, -20, 5)]]
for name, (length, within) in dict(disc=ellipse(0, 0, 100, 100), oval=ellipse(8, -5, 105, 65), box=box(88, 62)).items():
    length = length - sum(pore[0] for pore in pores)
    np.save(name + "-inside.npy", within(-4) & ~np.any([pore[1](4) for pore in pores], 0))
    exchange(name + ".h5", hardened(length)[:, None], degrees), exchange(name + "-mono.h5", 0.01 * length[:, None], degrees)
exchange("coated.h5", (0.008 * ellipse(0, 0, 100, 100)[0] + 0.012 * ellipse(20, 10, 35, 25)[0] - 0.003 * ellipse(0, 0, 85, 85)[0])[:, None], degrees)`

// cupping returns how far the material in out.npy is from flat: the range of its local means, as a share of the highest.
func (w workplace) cupping(shape string) float64 {
	return w.number(`
from scipy.ndimage import distance_transform_edt, binary_fill_holes
a, inside = np.load("out.npy")[0], np.load(sys.argv[1] + "-inside.npy")
depth = distance_transform_edt(binary_fill_holes(inside)) // 8
means = [a[inside & (depth == d)].mean() for d in range(12) if (inside & (depth == d)).sum() > 600]
print(1 - min(means) / max(means))`, shape)
}

func TestAutomaticHardeningFlattensOneMaterial(t *testing.T) {
	w := newWorkplace(t)
	w.python(hardenedScans)
	for _, shape := range []string{"disc", "oval", "box"} {
		line := shape + ".h5 --center middle "
		w.recon(line)
		before := w.cupping(shape)
		m := w.recon(line + "--hardening auto")
		after := w.cupping(shape)
		t.Logf("%s: cupping goes from %.3f to %.4f", shape, before, after)
		if before < 0.2 || after > 0.02 || len(m.Warnings) > 0 {
			t.Errorf("%s: cupping goes from %.3f to %.3f, with the warnings %q", shape, before, after, m.Warnings)
		}
		flag := regexp.MustCompile(`--hardening [-0-9.e,]+\d`).FindString(w.expect(0, "info "+line+"--hardening auto").stdout)
		if w.recon(line+flag).SHA256 != m.SHA256 {
			t.Errorf("%s: %q does not repeat the run", shape, flag)
		}
		line = shape + "-mono.h5 --center middle "
		w.near(shape+": the change at one energy", rootMeanSquare(w.recon(line+"--hardening auto").samples, w.recon(line).samples)/0.01, 0, 0.01)
	}
	for _, line := range []string{"coated.h5", "disc.h5 --columns 60:196", "disc.h5 --views 0:200"} {
		line += " --center middle"
		if m := w.recon(line + " --hardening auto"); !m.warns("--hardening auto does nothing") || m.SHA256 != w.recon(line).SHA256 {
			t.Errorf("%s is changed, or has only the warnings %q", line, m.Warnings)
		}
	}
}

func TestAutomaticHardeningServesCrookedBenchesAndHelices(t *testing.T) {
	w := newWorkplace(t)
	const cone = " --geometry cone --source-axis 60mm --source-detector 120mm --pixel-size 0.2mm "
	for _, bench := range []string{cone + "--slant 5 --tip -3 --tilt 2", cone + "--detector curved --pitch -2mm", " --pixel-size 0.2mm --pitch 5mm"} {
		const phantom = "phantom --overwrite -o a.h5 --object disc --radius 36 --position 5,3,0 --columns 96 --rows 20 --views 420 --noise 0.003"
		line := "a.h5 --center middle --slices 10" + bench
		w.expect(0, phantom+bench)
		want := w.recon(line)
		if w.recon(line+" --hardening auto").SHA256 != want.SHA256 {
			t.Errorf("%s: a scan at one energy is changed", bench)
		}
		w.expect(0, phantom+" --faults hardening"+bench)
		before, after := misshapen(w.recon(line).samples, want.samples), misshapen(w.recon(line+" --hardening auto").samples, want.samples)
		if after > 0.15*before {
			t.Errorf("%s: the error goes from %.3g only to %.3g", bench, before, after)
		}
	}
}

// misshapen returns the sine of the angle between two slices, which no factor changes.
func misshapen(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return math.Sqrt(1 - ab*ab/aa/bb)
}

func TestAHardeningPolynomialIsAppliedAsWritten(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.npy --object porous --columns 64 --rows 2 --views 50 --faults hardening")
	w.expect(0, "prepare a.npy --signal attenuation --center middle --hardening 0.2,-0.03,0.01 -o b.npy", "p + 0.2 p^2 - 0.03 p^3 + 0.01 p^4")
	w.near("the error", w.number(`
p = np.load("a.npy").astype(float)
print(abs(np.load("b.npy") - (p + 0.2 * p**2 - 0.03 * p**3 + 0.01 * p**4)).max())`), 0, 1e-6)
	for flags, phrase := range map[string]string{
		"--hardening -0.6": "rises only up to an attenuation of 0.83", "--hardening -0.6 --zingers auto": "rises only",
		"--hardening scanner": "states no polynomial", "--hardening 0.1,x": "--hardening",
		"--dose 60,0,8,2": "does not lie on the detector of 64 columns and 2 rows", "--dose 0,0,8": "--dose",
	} {
		w.expect(2, "recon a.npy -o out.npy --backend cpu --signal attenuation --center middle "+flags, phrase)
	}
	if w.exists("out.npy") {
		t.Error("a refused run left its output")
	}
}

func TestScannersOwnCorrectionsAreAskedForAndApplied(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import labscan
labscan.nikon("nikon", 6, 60), labscan.skyscan("skyscan", 6, 60)
open("nikon/part.xtekct", "a").write("\nCoefX0=0\nCoefX1=0.75\nCoefX2=0.25\nScale=1.32\n")
open("skyscan/bone__TS.csv", "w").write("".join("bone_%04d.tif, 0.5, 0.25\n" % view for view in range(60)))
np.save("undone.npy", [[-0.5, -0.25]] * 60)`)
	w.expect(0, "prepare nikon -o plain.npy", "give --hardening scanner")
	if o := w.expect(0, "prepare nikon -o own.npy --hardening scanner"); strings.Contains(o.stderr, "not applied") {
		t.Error(o.stderr)
	}
	w.near("the error of Nikon's polynomial", w.number(`
p = np.load("plain.npy").astype(float)
print(abs(np.load("own.npy") - 1.32 * (0.75 * p + 0.25 * p**2)).max())`), 0, 1e-5)
	const line = "skyscan --center 49 --slices 30 --shifts "
	if !w.recon(line+"none").warns("--shifts scanner") || w.recon(line+"scanner").SHA256 != w.recon(line+"undone.npy").SHA256 {
		t.Error("the SkyScan's drifts are not asked for, or not applied")
	}
}

// spottedScan writes a neutron scan with a dense grain of radius 2, and the same with gamma spots and a wavering beam.
const spottedScan = grainyScan + `
balls.append((-30, 14, 0.5, 2, 0.25))
degrees = np.arange(240) * 0.75
p = scan(degrees, 32, 128)
np.save("ideal.npy", p.astype("f4"))
exchange("clean.h5", p, degrees)
light = np.exp(-p) * r.uniform(0.9, 1.1, (240, 1, 1))
exchange("wavering.h5", -np.log(light), degrees)
for _ in range(500):
    view, row, column, high, wide = *r.integers(0, p.shape), *r.integers(1, 7, 2)
    light[view, row:row + high, column:column + wide] += r.uniform(0.3, 1)
exchange("spotted.h5", -np.log(light), degrees)`

func TestSpotsAndAWaveringBeamAreRemoved(t *testing.T) {
	w := newWorkplace(t)
	w.python(spottedScan)
	const flags, spots = " --center middle", " --zingers auto --zinger-size 6"
	ideal, clean, spotted := w.recon("ideal.npy --signal attenuation"+flags), w.recon("clean.h5"+flags), w.recon("spotted.h5"+flags)
	grain := func(m made) (sum float64) { // the four pixels at its middle
		for _, at := range []int{49*128 + 33, 49*128 + 34, 50*128 + 33, 50*128 + 34} {
			sum += float64(m.samples[16*128*128+at])
		}
		return sum
	}
	w.near("the clean grain", grain(clean)/4, 0.25, 0.04)
	for _, beam := range []string{" --dose 0,0,16,32", " --air 0:16"} {
		m := w.recon("spotted.h5" + flags + spots + beam)
		share := removed(ideal, clean, spotted, m)
		t.Logf("%s removes %.3f of the error, and the grain keeps %.3f", beam, share, grain(m)/grain(clean))
		if !(share >= 0.85) || m.warns("dose") {
			t.Errorf("%s removes %.3f of the error, with the warnings %q", beam, share, m.Warnings)
		}
		w.near(beam+": the grain's contrast", grain(m)/grain(clean), 1, 0.03)
	}
	harmed := w.recon("clean.h5" + flags + spots)
	w.near("the clean scan's error", rootMeanSquare(harmed.samples, ideal.samples)/rootMeanSquare(clean.samples, ideal.samples), 1, 0.03)

	w.expect(0, "prepare spotted.h5 --dose 0,0,16,32 -o level.npy"+flags)
	w.near("the air far from the dose's region", w.number(`print(abs(np.median(np.load("level.npy")[:, :, 112:], (1, 2))).max())`), 0, 0.004)
	w.python(`
f = h5py.File("wavering.h5", "r+")
f["exchange/data"][100:150, :, 8:12] //= 2`)
	if !w.recon("wavering.h5 --dose 0,0,16,32" + flags).warns("seems to pass through it") {
		t.Error("an object in the dose's region gives no warning")
	}
}

func TestChainedRingMethodsRunInTurn(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --columns 128 --rows 2 --views 120 --noise 0.01 --faults rings")
	w.expect(0, "prepare a.h5 --center middle --rings all -o b.h5")
	if w.recon("a.h5 --center middle --rings all,wavelet").SHA256 != w.recon("b.h5 --rings wavelet").SHA256 {
		t.Error("all,wavelet is not all and then wavelet")
	}
	for columns, level := range map[int]int{256: 4, 2048: 7} {
		w.expect(0, fmt.Sprint("phantom -o c.npy --overwrite --rows 1 --views 16 --columns ", columns))
		const line = "c.npy --center middle --size 16 --rings wavelet --ring-level "
		w.expect(0, "info "+line+"auto", fmt.Sprint("--ring-level ", level))
		if w.recon(line+"auto").SHA256 != w.recon(fmt.Sprint(line, level)).SHA256 {
			t.Errorf("%d columns: auto is not level %d", columns, level)
		}
	}
}
