package main

import (
	"fmt"
	"strings"
	"testing"
)

// movingRod defines save(by, ...), which writes the exact chords through a long rod with grains as a.npy, with noise,
// for views that have moved by some columns and rows. Error() is the root mean square by which found.csv misses those
// shifts along each axis, but for a shift of the axis or of the whole object. Lengths are pixels at the axis.
const movingRod = `
r = np.random.default_rng(3)
def turn(p, q, t): return p * np.cos(np.radians(t)) + q * np.sin(np.radians(t)), q * np.cos(np.radians(t)) - p * np.sin(np.radians(t))
def save(by, span=360, rows=20, grains=24, reach=12, pitch=0, lamino=0, slant=0, tip=0, tilt=0, high=1, curved=False, length=1e3, gains=0):
    bodies = [(0, 0, 0, 19, 16, length, 0.02)] + [(*r.uniform(-10, 10, 2), r.uniform(-reach, reach), *[r.uniform(2, 3.5)] * 3, 0.04) for _ in range(grains)]
    bodies, degrees, poses, scan = np.array(bodies), np.arange(len(by)) * span / len(by), [], np.zeros((len(by), rows, 48))
    for frame, d, lean, (dx, dy) in zip(scan, degrees, np.broadcast_to(lamino, len(by)), by):
        u, b = turn(*np.eye(3)[:2], d)
        b, v = turn(b, np.eye(3)[2], lean)
        u, normal = turn(u, b, slant)
        u, v = turn(u, turn(v, normal, tip)[0], tilt)
        source = np.array([0, 0, pitch * (d - degrees[-1] / 2) / 360]) - 100 * b
        poses.append(np.r_[source, source + 200 * b, 2 * u, 2 * high * v])
        for part in -0.25, 0.25:
            x, y = (np.arange(48)[:, None] - 23.5 - dx + part) / 100, (np.arange(rows)[:, None, None] - (rows - 1) / 2 - dy + part) / 100
            ray = (b * np.cos(x) + u * np.sin(x) if curved else b + u * x) + v * high * y
            ray /= np.linalg.norm(ray, axis=-1, keepdims=True)
            o, w = source - bodies[:, :3], bodies[:, 3:6] ** -2
            A, B = ray**2 @ w.T, ray @ (o * w).T
            frame += np.sqrt(np.maximum(B * B - A * ((o * o * w).sum(1) - 1), 0)) / A @ bodies[:, 6]
    light = 1e4 * (1 + gains * r.normal(size=scan.shape[1:]))
    np.save("a.npy", -np.log(r.poisson(light * np.exp(-scan)) / 1e4).astype("f4")), np.save("poses.npy", poses), np.save("true.npy", by)
def error():
    e = (np.loadtxt("found.csv", delimiter=",", skiprows=1) - np.load("true.npy")).T
    whole = np.stack([np.linalg.inv(np.c_[u, v, d - s])[:2] for s, d, u, v in np.load("poses.npy").reshape(-1, 4, 3)], 1)
    unseen = np.c_[whole.reshape(-1, 3), np.repeat([1, 0], e.shape[1])]
    return np.sqrt(((e.ravel() - unseen @ np.linalg.lstsq(unseen, e.ravel(), rcond=None)[0]).reshape(2, -1) ** 2).mean(1))
jumps, still = r.normal(0, 1, (120, 2)), np.zeros((120, 2))
`

const (
	movingBench = " --geometry cone --source-axis 100mm --source-detector 200mm --pixel-size 2mm --angles 0:360 "
	movingRun   = "recon a.npy -o a.tif --overwrite --backend cpu --signal attenuation --slices 0 --shifts auto --save-shifts found.csv "
)

func TestShiftsAreFoundOnEveryTrajectory(t *testing.T) {
	for _, c := range []struct {
		name, scan, flags string
		rows              float64 // the largest error
	}{
		{"a cone", "", movingBench, 0.1},
		{"a turned detector", "slant=6, tip=-5, tilt=2", movingBench + "--slant 6 --tip=-5 --tilt 2", 0.1},
		{"a curved detector of oblong pixels", "curved=True, high=1.5", movingBench + "--detector curved --pixel-size 2mm,3mm", 0.1},
		// The part of the jumps that is slower than a turn stays.
		{"a helix", "span=720, pitch=14, reach=22, grains=40", movingBench + "--angles 0:720 --pitch 14mm", 0.25},
		{"laminography", "lamino=30, rows=32, length=5, reach=2", movingBench + "--lamino-angle 30", 0.1},
		{"a saddle", "lamino=15 * np.sin(np.arange(120) * np.pi / 30)", "--vectors poses.npy --method cgls --iterations 1", 0.1},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorkplace(t)
			w.python(movingRod + "save(jumps, " + c.scan + ")")
			w.expect(0, movingRun+c.flags)
			w.near("the error, as a share of its limit", w.number(fmt.Sprintf("%sprint(max(error() / [0.1, %g]))", movingRod, c.rows)), 0, 1)
		})
	}
}

func TestMotionIsWarnedOfWithARemedyThatTheRunTakes(t *testing.T) {
	w := newWorkplace(t)
	const phantom = "phantom --overwrite -o a.h5 --radius 36 --length 24 --columns 96 --rows 64 --noise 0.003 "
	for _, c := range []struct{ scan, flags, remedy string }{
		{"--views 120 --lamino-angle 30 --faults motion=2", "--lamino-angle 30", "--shifts auto"},
		{"--views 120 --lamino-angle 30 --faults rings,flicker,hardening", "--lamino-angle 30", ""},
		{"--views 300 --angles 0:540 --faults motion=1", "--series auto", "--shifts a table"},
	} {
		w.expect(0, phantom+c.scan)
		if m := w.recon("a.h5 --slices 30 " + c.flags); m.warns("smears the slices: give "+c.remedy) != (c.remedy != "") {
			t.Errorf("%s has the warnings %q", c.scan, m.Warnings)
		}
	}
}

func TestRoundSamplesSpotsAndAMovingBeamPassForNoOtherGeometry(t *testing.T) {
	w := newWorkplace(t)
	const far, near = " --geometry cone --pixel-size 0.2mm --source-axis 400mm --source-detector 800mm", " --geometry fan --pixel-size 0.2mm --source-axis 40mm --source-detector 80mm"
	const between = " --geometry cone --pixel-size 0.2mm --source-axis 100mm --source-detector 200mm"
	for scan, bench := range map[string]string{
		"--object disc --radius 68 --position 2.7,0.1,0 --center 71.06 --columns 150 --rows 8 --views 200 --noise 0.003 --seed 87 --faults hardening":  far,
		"--object disc --radius 70 --position 0,-1.4,0 --center 77.23 --columns 150 --rows 48 --views 200 --noise 0.003 --seed 621":                    far,
		"--object disc --radius 27 --position 3.9,2.9,0 --center 28.71 --columns 64 --rows 48 --views 90 --noise 0.003 --seed 204 --faults wander=0.2": near,
		"--radius 26 --position 2,-1,0 --columns 64 --rows 24 --views 90 --noise 0.02 --angles 0:720 --faults wander=0.2":                              "",
		"--object sphere --radius 54 --position 0.3,-2,1.9 --center 74.18 --columns 150 --rows 24 --views 90 --noise 0.003 --seed 170":                 between,
		"--object sphere --radius 50 --position=-1.5,1.5,1.2 --center 50.24 --columns 96 --rows 48 --views 90 --noise 0.003":                           near,
		"--object disc --radius 22 --position=-0.4,-3,0 --columns 96 --rows 8 --views 90 --noise 0.003 --seed 525 --faults zingers=0.001,spots":        "",
		"--radius 17 --position 2.4,2.9,-1.3 --columns 64 --rows 24 --views 90 --noise 0.003 --angles 0:720 --seed 466 --faults spots":                 "",
	} {
		w.expect(0, "phantom --overwrite -o a.h5 "+scan+bench)
		said := w.expect(0, "recon a.h5 -o a.npy --overwrite --backend cpu --slices 4 --strict --accept moving-flats,air-level,truncated"+bench).stderr
		if strings.Contains(said, "fit: --") {
			t.Errorf("%s changes a setting:\n%s", scan, said)
		}
	}
}

func TestShiftsClaimNoAgreementThatTheViewsCannotShow(t *testing.T) {
	w := newWorkplace(t)
	const blind, agrees = "cannot show motion up or down", "pixels up or down"
	for _, c := range []struct{ scan, flags, phrase string }{
		{"jumps * [0, 1], grains=0, gains=0.02", "", blind},
		{"jumps, grains=0", "", "columns only (the views " + blind},
		{"still, rows=1", "", blind},
		{"still", "", agrees},
		{"still, span=720, pitch=14, reach=22, grains=40", "--angles 0:720 --pitch 14mm", agrees},
	} {
		w.python(fmt.Sprintf("%ssave(%s)", movingRod, c.scan))
		if said := w.expect(0, movingRun+movingBench+c.flags).stderr; !strings.Contains(said, c.phrase) || strings.Contains(said, "rows only") {
			t.Errorf("a scan of %s does not say %q:\n%s", c.scan, c.phrase, said)
		}
	}
}
