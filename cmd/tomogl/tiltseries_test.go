package main

import (
	"fmt"
	"math"
	"testing"
)

// tiltSeries writes one series of -60 to 60 degrees in several ways, with pixels of 5 Å.
const tiltSeries = grainyScan + `
import mrcfile
balls = [(20, 6, -12, 5, 0.05), (-25, -7, 9, 5, 0.05), (3, 0, 24, 5, 0.05)]
degrees = np.arange(-60, 61, 3)
def series(name, rows, columns, place=lambda view, u, v: (u, v)):
    with mrcfile.new(name, (1000 * np.exp(-scan(degrees, rows, columns, place))).astype("f4")) as f: f.voxel_size = 5
def turned(a): return lambda view, u, v: (u * np.cos(np.radians(a)) - v * np.sin(np.radians(a)), u * np.sin(np.radians(a)) + v * np.cos(np.radians(a)))
series("upright.mrc", 80, 96)
for a in 30, -175: series("%d.mrc" % a, 80, 96, turned(a))
for a in 85, 90, -100: series("%d.mrc" % a, 96, 80, turned(a))
a, scale, by = np.radians(r.normal(-84, 1, 41)), r.normal(1, 0.01, 41), r.normal(0, 3, (41, 2))
xf = np.c_[scale * np.cos(a), -scale * np.sin(a), scale * np.sin(a), scale * np.cos(a), by]
series("raw.mrc", 96, 80, lambda view, u, v: (xf[view, 0] * u + xf[view, 1] * v + xf[view, 4], xf[view, 2] * u + xf[view, 3] * v + xf[view, 5]))
np.savetxt("raw.xf", xf, "%12.7f")`

func TestATiltSeriesWithItsAxisAtAnyAngle(t *testing.T) {
	w := newWorkplace(t)
	w.python(tiltSeries)
	const flags = " --angles -60:60:3 --signal counts --dose 0,0,8,8 --center middle --thickness 32 --planes specimen --mask none"
	want := w.reconOnBoth("upright.mrc" + flags)
	if fmt.Sprint(want.Shape) != "[32 80 96]" || math.Abs(want.VoxelSize/5e-8-1) > 1e-6 {
		t.Fatalf("the shape is %v, and a voxel %g cm", want.Shape, want.VoxelSize)
	}
	// Planes rise with y, so that x, the frames' rows and the planes keep the specimen's hand.
	w.near("the beads' distance from their places", w.number(`
a, worst = np.load("out.npy"), 0
at = np.indices(a.shape) - (np.array(a.shape)[:, None, None, None] - 1) / 2
for bead in (6, -12, 20), (-7, 9, -25), (0, 24, 3):
    off = at - np.array(bead)[:, None, None, None]
    inside = (a > a.max() / 2) & ((off**2).sum(0) < 100)
    worst = max(worst, abs(off[:, inside].mean(1)).max())
print(worst)`), 0, 0.3)
	size := rootMeanSquare(want.samples, make([]float32, len(want.samples)))
	for _, line := range []string{
		"30.mrc --tilt 30", "85.mrc --tilt 85", "90.mrc --tilt 90", "./-100.mrc --tilt -100", "./-175.mrc --tilt 185", "raw.mrc --shifts raw.xf",
	} {
		got := w.recon(line + flags)
		w.near(line+": the difference from the upright series", rootMeanSquare(got.samples, want.samples)/size, 0, 0.15)
		if small := w.recon(line + flags + " --memory " + w.leastMemory(line+flags)); small.SHA256 != got.SHA256 {
			t.Errorf("%s: other bits in the least memory", line)
		}
	}
	for _, length := range []string{"5Å", "5A", "0.5nm", "500pm"} {
		w.near("a voxel of "+length, w.recon("upright.mrc --pixel-size "+length+flags).VoxelSize, 5e-8, 1e-20)
	}
	for more, phrase := range map[string]string{
		"--thickness 97": "more than the slice's side", "--slices ::2": "one pixel apart", "--angles -60:60:2": "41",
		"--shifts raw.xf --tilt 85": "already turns", "--resume": "--planes", "--shard 0/2": "--planes",
	} {
		w.expect(2, "recon upright.mrc -o new/ --backend cpu"+flags+" "+more, phrase)
	}
}

func TestThicknessAndPlanesOnlyCutAndTurnTheVolume(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --columns 64 --rows 20 --angles -60:60:3")
	const line = "recon a.h5 --backend cpu --center middle -o "
	w.expect(0, line+"whole.npy")
	w.expect(0, line+"slab.npy --thickness 20")
	w.expect(0, line+"planes.mrc --thickness 20 --planes specimen --preview a.png --report a.html")
	w.expect(0, line+"planes/ --thickness 20 --planes specimen --roi 4,2,40,10")
	w.python(`
import glob, mrcfile
slab = np.load("whole.npy")[:, 22:42]
assert np.array_equal(np.load("slab.npy"), slab)
assert np.array_equal(mrcfile.read("planes.mrc"), slab[:, ::-1].transpose(1, 0, 2))
assert np.array_equal(tifffile.imread(sorted(glob.glob("planes/*.tif*"))), slab[:, 2:12, 4:44][:, ::-1].transpose(1, 0, 2))`)
}
