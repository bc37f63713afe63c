package main

import (
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

// grainyScan defines scan(degrees, rows, columns, place), the attenuation of a lump with grains and pores, and
// exchange(name, p, degrees). Place takes a view and a detector's place, from its middle, to that in an ideal frame.
const grainyScan = `
r = np.random.default_rng(7)
balls = [(0, 0, 0, 44, 0.008)] + [(*r.uniform(-22, 22, 3), r.uniform(2.5, 6), r.choice([0.03, -0.008])) for _ in range(30)]
def scan(degrees, rows, columns, place=lambda view, u, v: (u, v)):
    p = np.zeros((len(degrees), rows, columns))
    for view, a in enumerate(np.radians(degrees)):
        for part in -0.25, 0.25:
            u, v = place(view, np.arange(columns) - (columns - 1) / 2 + part, np.arange(rows)[:, None] - (rows - 1) / 2 + part)
            for x, y, z, radius, value in balls:
                p[view] += value * np.sqrt(np.maximum(0, radius**2 - (u - x * np.cos(a) - y * np.sin(a))**2 - (v - z)**2))
    return p
def exchange(name, p, degrees, photons=2e4):
    with h5py.File(name, "w") as f:
        f["exchange/data"] = r.poisson(photons * np.exp(-p)).astype("u2")
        f["exchange/data_white"], f["exchange/theta"] = r.poisson(photons, (20, *p.shape[1:])).astype("u2"), degrees
def moved(by): return lambda view, u, v: (u - by[view, 0], v - by[view, 1])
`

// shakenScan writes still.h5, shaken.h5 with its true.csv, and ideal.npy, which has neither motion nor noise.
const shakenScan = grainyScan + `
degrees, by = np.arange(240) * 0.75, r.normal(0, 2, (240, 2)).round(3)
still = scan(degrees, 56, 112)
np.save("ideal.npy", still.astype("f4"))
exchange("still.h5", still, degrees), exchange("shaken.h5", scan(degrees, 56, 112, moved(by)), degrees)
np.savetxt("true.csv", by, "%.3f", ",")`

// removed returns the share of a fault's error that a correction removes, beyond the error of a scan without the fault.
func removed(ideal, clean, faulty, corrected made) float64 {
	floor, before := rootMeanSquare(clean.samples, ideal.samples), rootMeanSquare(faulty.samples, ideal.samples)
	return (before - rootMeanSquare(corrected.samples, ideal.samples)) / (before - floor)
}

func TestShiftsUndoMotion(t *testing.T) {
	w := newWorkplace(t)
	w.python(shakenScan)
	const flags = " --center middle --slices 12:44:4"
	ideal, still, shaken := w.recon("ideal.npy --signal attenuation"+flags), w.recon("still.h5"+flags), w.recon("shaken.h5"+flags)
	found := w.recon("shaken.h5 --shifts auto --save-shifts found.csv" + flags)
	byTable, bySearch := removed(ideal, still, shaken, w.recon("shaken.h5 --shifts true.csv"+flags)), removed(ideal, still, shaken, found)
	t.Logf("the table removes %.3f of the error, and auto %.3f", byTable, bySearch)
	if byTable < 0.85 || bySearch < 0.75 || len(found.Warnings) > 0 {
		t.Errorf("the table removes %.3f of the error, and auto %.3f, with the warnings %q", byTable, bySearch, found.Warnings)
	}
	if again := w.recon("shaken.h5 --shifts found.csv" + flags); again.SHA256 != found.SHA256 {
		t.Error("the saved table does not repeat the run")
	}
	// A shift of the whole object leaves no trace in the frames.
	w.near("the error of the shifts found", w.number(`
e, a = np.loadtxt("found.csv", delimiter=",", skiprows=1) - np.loadtxt("true.csv", delimiter=","), np.radians(np.arange(240) * 0.75)
unseen = np.c_[np.cos(a), np.sin(a), a * 0 + 1]
print(max((e[:, 0] - unseen @ np.linalg.lstsq(unseen, e[:, 0], rcond=None)[0]).std(), e[:, 1].std()))`), 0, 0.15)

	w.recon("still.h5 --shifts auto --save-shifts none.csv" + flags)
	w.near("the largest shift of a still scan", w.number(`print(abs(np.loadtxt("none.csv", delimiter=",", skiprows=1)).max())`), 0, 0.1)
	w.near("the center of a shaken scan", w.recon("shaken.h5 --shifts true.csv --slices 28").Center, 55.5, 0.15)
}

func TestAutomaticShiftsLeaveMeasuredScansAlone(t *testing.T) {
	w := newWorkplace(t)
	w.link("tooth.h5", "neutron-360.tif")
	// One rod of the neutron scan is so dark that its views disagree.
	const neutron = "neutron-360.tif --angles 0:360 --endpoint --air 0:30"
	for _, line := range []string{"tooth.h5", neutron, neutron + " --views ::3"} {
		if w.recon(line+" --shifts auto").SHA256 != w.recon(line).SHA256 {
			t.Errorf("%s has changed", line)
		}
	}
}

func TestASlowDriftIsFoundThroughNoise(t *testing.T) {
	w := newWorkplace(t)
	w.python(grainyScan + `
degrees, by = np.arange(240) * 1.5, np.linspace([-3, 1], [3, -1], 240)
exchange("a.h5", scan(degrees, 24, 112, moved(by)), degrees, 1000)
np.save("true.npy", by)`)
	w.recon("a.h5 --shifts auto --save-shifts found.csv --slices 12")
	w.near("the error of the shifts found", w.number(`
e, a = np.loadtxt("found.csv", delimiter=",", skiprows=1) - np.load("true.npy"), np.radians(np.arange(240) * 1.5)
unseen = np.c_[np.cos(a), np.sin(a), a * 0 + 1]
print(max((e[:, 0] - unseen @ np.linalg.lstsq(unseen, e[:, 0], rcond=None)[0]).std(), e[:, 1].std()))`), 0, 0.15)
}

func TestTablesOfShiftsAsPeopleSaveThem(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --columns 48 --rows 12 --views 30 --faults motion=1 --save-shifts plain.csv")
	w.python(`
by = np.loadtxt("plain.csv", delimiter=",", skiprows=1)
def save(name, head, line, **how): open(name, "w", **how).write(head + "".join(line % dict(n=n, x=x, y=y) for n, (x, y) in enumerate(by)))
save("spaces.txt", "# drift\n", "  %(x)9.3f %(y)9.3f\n")
save("excel.csv", "view,dy (px),dx (px)\n", "%(n)d,%(y).3f,%(x).3f\n", encoding="utf-8-sig", newline="\r\n")
save("pandas.csv", ",column,row\n", "%(n)d,%(x).3f,%(y).3f\n")
save("wide.txt", "", "%(x).3f\t%(y).3f\n", encoding="utf-16")
save("points.csv", "x;y\n", "%(x).3f;%(y).3f\n"), open("german.csv", "w").write(open("points.csv").read().replace(".", ","))
np.save("array.npy", by)
save("lengths.csv", "x (um),y (um)\n", "%(x).3f,%(y).3f\n")
save("three.txt", "", "%(x).3f %(y).3f %(x).3f\n")
np.savetxt("short.txt", by[:29]), np.savetxt("far.txt", by * 100)`)
	const line = "a.h5 --center middle --shifts "
	want := w.recon(line + "plain.csv").SHA256
	for _, name := range strings.Fields("spaces.txt excel.csv pandas.csv wide.txt german.csv array.npy") {
		if w.recon(line+name).SHA256 != want {
			t.Errorf("%s gives other samples", name)
		}
	}
	for name, phrase := range map[string]string{
		"short.txt": "short.txt has the shifts of 29 views, but a.h5 has 30", "far.txt": "off the detector", "lengths.csv": "give them in pixels",
		"three.txt": "nothing says which", "missing.csv": "missing.csv", "scanner": "no shifts of its own",
		"plain.csv --save-shifts plain.csv --overwrite": "plain.csv",
	} {
		w.expect(2, "recon -o new.npy --backend cpu "+line+name, phrase)
	}
}

func TestAScannersOwnShiftsAreHeldAgainstItsFrames(t *testing.T) {
	w := newWorkplace(t)
	w.python(grainyScan + formattest.Zeiss + `
degrees, by = np.arange(120) * 1.5, r.normal(0, 1.5, (120, 2)).round(2).astype("f4")
np.save("true.npy", by)
views = (2e4 * np.exp(-scan(degrees, 40, 104, moved(by)))).astype("u2")
facts = {"ImageInfo/Angles": list(degrees), "ImageInfo/PixelSize": 2.5, "ImageInfo/XrayGeometry": 2,
    "ReferenceData/Image": np.full((40, 104), 2e4, "f4"), "ReferenceData/DataType": 10}
for name, x, y in ("back", -by[:, 0], -by[:, 1]), ("mixed", by[:, 0], -by[:, 1]), ("other", *r.normal(0, 1.5, (2, 120))):
    txrm(name + ".txrm", views, facts | {"Alignment/X-Shifts": list(x), "Alignment/Y-Shifts": list(y)})
open("a_TS.csv", "w").write("Thermal shifts\n" + "".join("a%08d.tif, %r, %r\n" % (n, -float(x), -float(y)) for n, (x, y) in enumerate(by)))`)
	const flags = " --center middle --slices 20 --shifts "
	want := w.recon("back.txrm" + flags + "true.npy").SHA256
	for _, line := range []string{"back.txrm" + flags + "scanner", "mixed.txrm" + flags + "scanner", "back.txrm" + flags + "a_TS.csv"} {
		if m := w.recon(line); m.SHA256 != want || len(m.Warnings) > 0 {
			t.Errorf("%s gives other samples, or warns: %q", line, m.Warnings)
		}
	}
	if !w.recon("other.txrm" + flags + "scanner").warns("do not confirm") {
		t.Error("shifts that the frames contradict give no warning")
	}
	w.expect(2, "recon -o left.npy back.txrm --center middle", "--shifts scanner", "--accept uncalibrated")
	for _, line := range []string{"back.txrm" + flags + "none", "other.txrm --center middle --slices 20"} {
		if !w.recon(line).warns("--shifts scanner") {
			t.Errorf("%s does not warn of the shifts that are left out", line)
		}
	}
}

func TestShiftsInAConeBeam(t *testing.T) {
	w := newWorkplace(t)
	const scan = "phantom --geometry cone --object porous --columns 96 --rows 48 --views 200 --value 2" + labBeam
	w.expect(0, scan+"-o ideal.h5")
	w.expect(0, scan+"-o still.h5 --noise 0.005")
	w.expect(0, scan+"-o shaken.h5 --noise 0.005 --faults motion")
	run := func(name string) made {
		return w.recon(name + " --geometry cone --center middle --slices 16:32:3" + labBeam)
	}
	if share := removed(run("ideal.h5"), run("still.h5"), run("shaken.h5"), run("shaken.h5 --shifts auto")); !(share >= 0.75) {
		t.Errorf("auto removes %.3f of the error", share)
	}
}
