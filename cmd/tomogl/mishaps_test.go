package main

import (
	"bytes"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

func TestTheSpanOfTheAnglesIsChecked(t *testing.T) {
	w := newWorkplace(t)
	w.python(`
a, t = np.deg2rad(np.arange(181.))[:, None], np.arange(128) - 63.5
q = (40 * np.cos(a))**2 + (10 * np.sin(a))**2
ellipse = 800 / q * np.sqrt(np.maximum(q - t * t, 0))
np.save("ellipse.npy", ellipse)
np.save("striped.npy", ellipse[:180] + 60 * np.isin(np.arange(128), [50, 82]))`)
	object := append(phantom.Disc(25, 10, 12), phantom.Disc(-8, -20, 6)...)
	w.sinogram("half.npy", object, asIs)
	w.save("full.npy", object.Scan(recon.EvenAngles(90, 2*math.Pi), 1, 128, 63.5), 90, 128)
	// A lone disc's views all mirror each other, about some column.
	w.save("lone.npy", phantom.Disc(6, 3, 30).Scan(recon.EvenAngles(90, 2*math.Pi), 1, 128, 63.5), 90, 128)
	w.sinogram("lone-half.npy", phantom.Disc(6, 3, 30), asIs)
	for line, warning := range map[string]string{
		"lone.npy --angles 0:360": "", "lone.npy": "--angles 0:360", "lone-half.npy": "", "lone-half.npy --angles 0:360": "give --",
		"ellipse.npy --angles 0:180 --endpoint": "", "striped.npy --signal attenuation": "", "half.npy": "", "full.npy --angles 0:360": "",
		"full.npy": "--angles 0:360", "half.npy --angles 0:360": "give --angles 0:180",
	} {
		for _, center := range []string{"", " --center 63.5"} {
			if line == "half.npy --angles 0:360" { // a lone disc near the axis might have drifted
				w.expect(2, "recon -o wrong.npy "+line+center, warning)
			} else if m := w.recon(line + center); warning == "" && len(m.Warnings) > 0 || !m.warns(warning) {
				t.Errorf("%s: warnings %q, want %q", line+center, m.Warnings, warning)
			}
		}
	}
}

func TestATransposedSinogramNamesAxes(t *testing.T) {
	w := newWorkplace(t)
	w.sinogram("a.npy", phantom.Disc(20, 10, 25), asIs)
	w.python(`np.save("t.npy", np.load("a.npy").T.copy())`)
	if o := w.expect(0, "info t.npy --signal attenuation", "give --axes, such as column,angle"); strings.Contains(o.stderr+o.stdout, "full turn") {
		t.Error(o.stderr, o.stdout)
	}
	if m := w.recon("t.npy --axes column,angle"); len(m.Warnings) > 0 || m.SHA256 != w.recon("a.npy").SHA256 {
		t.Errorf("another slice, or warnings %q", m.Warnings)
	}
}

func TestMishapsWithTheBeamAreNamed(t *testing.T) {
	w := newWorkplace(t)
	w.sinogram("t.npy", phantom.Disc(0, 0, 40), transmitted)
	w.python(`
random, beam = np.random.default_rng(1), 20000 * np.exp(-np.linspace(-0.5, 0.5, 128)**2) * np.ones((4, 1))
def save(name, change):
    means = np.load("t.npy")[:, None] * beam, beam * np.ones((9, 1, 1)), np.zeros((9, 4, 128))
    views, flats, darks = frames = [random.poisson(mean + 100).astype("u4") for mean in means]
    exec(change)
    with h5py.File(name + ".h5", "w") as f:
        f["exchange/data"], f["exchange/data_white"], f["exchange/data_dark"] = frames
save("clean", "")
save("sample", "flats[-1] = views[0]")
save("shutter", "darks[0] = flats[0]")
save("lost", "views[50:53] = darks[:3]")
save("bright", "for a in frames: a[a > 16383] = 16383")
save("gaps", "for a in frames[:2]: a[:, :, 60:63] = 2**32 - 1")`)
	for line, warning := range map[string]string{
		"sample.h5": "the flats differ", "shutter.h5": "the darks differ", "bright.h5": "saturated, at 16383",
		"lost.h5": "3 views (50:53)", "lost.h5 --bin 2 --views 10:180": "3 views (50:53)",
	} {
		if m := w.recon(line); !m.warns(warning) {
			t.Errorf("%s: warnings %q, want %q", line, m.Warnings, warning)
		}
	}
	for _, line := range []string{"clean.h5", "clean.h5 --bin 2", "lost.h5 --views 0:50,53:180"} {
		if m := w.recon(line); len(m.Warnings) > 0 {
			t.Errorf("%s: warnings %q", line, m.Warnings)
		}
	}
	m := w.reconOnBoth("gaps.h5 --center 63.5 --darks none")
	if w.near("the disc behind a gap", m.mean(0, 0, 30), 0.01, 2e-4); m.Repaired != 180*4*3 {
		t.Errorf("%d repairs", m.Repaired)
	}
}

func TestDiffWarnsOfAbsentChunks(t *testing.T) {
	w := newWorkplace(t)
	w.save("a.npy", make([]float32, 2*8*8), 2, 8, 8)
	w.save("a.zarr", make([]float32, 2*8*8), 2, 8, 8)
	if o := w.expect(0, "diff a.npy a.zarr"); strings.Contains(o.stderr, "warning") {
		t.Error(o.stderr)
	}
	w.sinogram("s.npy", phantom.Disc(0, 0, 40), asIs)
	w.expect(0, "recon s.npy -o u.tif --dtype uint8")
	if o := w.expect(0, "diff u.tif u.tif"); strings.Contains(o.stderr, "warning") {
		t.Error(o.stderr)
	}
	if err := os.Remove(w.path("a.zarr/0/0/0/0")); err != nil {
		t.Fatal(err)
	}
	w.write("a.zarr/.zattrs", bytes.ReplaceAll(w.read("a.zarr/.zattrs"), []byte("tomogl"), []byte("another"))) // which may leave chunks out
	w.expect(0, "diff a.npy a.zarr", "warning: a.zarr has only", "fill value")
}

func TestAnUncertainTiltIsAWarning(t *testing.T) {
	w := newWorkplace(t)
	// Only a short stretch of a tall detector shows the axis, which zigzags there.
	const views, rows, columns = 90, 300, 64
	samples := make([]float32, views*rows*columns)
	for view, angle := range recon.EvenAngles(views, math.Pi) {
		for row := 120; row < 180; row++ {
			center := 31.5 + 0.5*math.Sin(float64(row)/3)
			phantom.Disc(6, 3, 15).Project(samples[(view*rows+row)*columns:][:columns], angle, center, 0)
		}
	}
	w.save("a.npy", samples, views, rows, columns)
	w.expect(0, "center a.npy --tilt auto", "too uncertain to correct")
}
