package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/tools/phantom"
)

// The scans are those of testdata/oracles/poses.py.
func TestEveryTrajectoryGivesTheBallsOfItsExactScan(t *testing.T) {
	w := newWorkplace(t)
	var scans map[string]string
	w.decode(outcome{stdout: w.python("import poses; poses.save_all()")}, &scans)
	var names []string
	for _, name := range slices.Sorted(maps.Keys(scans)) {
		if o := w.try("recon --backend cpu --strict --accept truncated -o " + name + "-volume.npy " + scans[name]); o.status != 0 {
			t.Errorf("%s: recon %s\n%s", name, scans[name], o.stderr)
		} else {
			names = append(names, name)
		}
	}
	var errors map[string][2]float64
	w.decode(outcome{stdout: w.python("import poses; poses.judge_all(*sys.argv[1:])", names...)}, &errors)
	known := map[string]float64{
		// The errors of a float64 backprojection, which gives 0.098 for a perfect circle.
		"jitter": 0.097, "matrices": 0.097, "slant-and-tip": 0.095, "curved": 0.12, "helix-curved": 0.12, "helix": 0.088,
		"laminography": 0.091, "fine-grid": 0.121,
		// Those of the same scans on a circle with a square detector.
		"moved-stage": 0.130, "offset-axis-with-slant": 0.107, "short-scan-with-slant": 0.130, "irregular": 0.130,
	}
	for _, name := range names {
		t.Logf("%-24s error %.3f, values %+.2f%%", name, errors[name][0], 100*errors[name][1])
		w.near(name+": the relative RMS error", errors[name][0], 0, 1.15*cmp.Or(known[name], 0.098))
		w.near(name+": the error of the values", errors[name][1], 0, 0.015)
	}
}

// A voxel that took a sample at its centre would lie inside a ball, and have six times the mean.
func TestCoarseVoxelsDoNotAlias(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import poses
lattice = np.mgrid[-2:3, -2:3, -1:2].reshape(3, -1).T * 4.4
scan = poses.Scan(source=0, span=180, rows=20, balls=np.c_[lattice, np.full(len(lattice), 1.5)])
np.save("lattice.npy", scan.frames())`)
	w.recon("lattice.npy --signal attenuation --center middle --pixel-size 1mm --voxel-size 4mm --size 5 --height 3")
	const mean = 0.5 * 14.137 / (4.4 * 4.4 * 4.4) // each ball has that volume, in a cell of that side
	w.near("the inner voxels' distance from the mean",
		w.number(`print(abs(np.load("out.npy")[1, 1:4, 1:4] - float(sys.argv[1])).max())`, fmt.Sprint(mean)), 0, 0.4*mean)
}

// The sinograms and their vectors were made by testdata/oracles/astra_vectors.py, from an image with these discs.
func TestASTRAsVectorsGiveItsProjections(t *testing.T) {
	w := newWorkplace(t)
	w.python(`
row, column = np.mgrid[:64, :64]
np.save("image.npy", (np.hypot(row - 20, column - 42) < 8) + np.float32(2) * (np.hypot(row - 44, column - 30) < 6))
for beam, both in zip(["cone", "parallel"], np.load(sys.argv[1])):
    vectors = np.zeros((len(both), 4, 3))
    vectors[:, :3, :2], vectors[:, 3, 2] = 10 * both[:, :6].reshape(-1, 3, 2), 10
    np.save(beam + "-vectors.npy", vectors.reshape(-1, 12)), np.save(beam + ".npy", both[:, 6:])`, filepath.Join(testdata, "astra-vectors.npy"))
	for _, beam := range []string{"cone", "parallel"} {
		poses := " --geometry " + beam + " --vectors " + beam + "-vectors.npy --voxel-size 1cm"
		w.expect(0, "project image.npy --backend cpu --overwrite -o made.npy --rows 1 --columns 72"+poses)
		// The rays of ASTRA's fan cross square pixels, and do not interpolate.
		w.near(beam+": the distance from ASTRA's projections", w.distance("made.npy", beam+".npy"), 0, 0.03)
		m := w.recon(beam + ".npy --signal attenuation --size 64 --height 1" + poses)
		w.ball(beam, m, phantom.Ellipsoid{Value: 1, X: 42 - 31.5, Y: 31.5 - 20, A: 8}, 0.015)
		w.ball(beam, m, phantom.Ellipsoid{Value: 2, X: 30 - 31.5, Y: 31.5 - 44, A: 6}, 0.015)
	}
}

func TestPhantomsAndProjectionsAgreeOnEveryTrajectory(t *testing.T) {
	const cone = "--geometry cone --source-axis 30mm --source-detector 60mm "
	for _, bench := range []string{
		cone + "--pitch -2mm --angles 0:720 --views 120 --slant 3",
		cone + "--detector curved --pixel-size 0.2mm,0.15mm",
		cone + "--stage-offset 0.5mm --tip 4 --tilt -3 --center-row 13",
		"--geometry fan --source-axis 10mm --source-detector 20mm --slant 8",
		"--lamino-angle 4 --pixel-size 0.2mm --voxel-size 0.15mm --origin 0.3,-0.2,0.1",
	} {
		t.Run(bench, func(t *testing.T) {
			w := newWorkplace(t)
			const detector = " --columns 48 --rows 28 --views 90 "
			var scan struct {
				Flags []string `json:"recon_flags"`
			}
			w.decode(w.expect(0, "phantom --json -o exact.npy --truth truth.npy --object sphere --radius 8 --position 6,-4,1"+detector+bench), &scan)
			w.recon("exact.npy --signal attenuation " + strings.Join(scan.Flags, " "))
			w.near("the error of the exact scan's slices", w.distance("out.npy", "truth.npy"), 0, 0.2)
			w.expect(0, "project truth.npy --backend cpu -o made.npy"+detector+bench)
			w.near("the error of the projections", w.distance("made.npy", "exact.npy"), 0, 0.06)
			w.recon("made.npy")
			w.near("the error of their slices", w.distance("out.npy", "truth.npy"), 0, 0.25)
		})
	}
}

// distance returns the relative L2 norm of the difference between two arrays of one shape.
func (w workplace) distance(got, want string) float64 {
	w.Helper()
	var result struct {
		L2 *float64 `json:"relative_l2"`
	}
	if w.decode(w.try("diff --json "+got+" "+want), &result); result.L2 == nil {
		w.Fatalf("%s and %s cannot be compared", got, want)
	}
	return *result.L2
}

func TestAnOblongVolumeProjectsAboutItsMiddle(t *testing.T) {
	w := newWorkplace(t)
	for _, depth := range []int{12, 13} {
		w.save("slab.npy", slices.Repeat([]float32{1}, 3*depth*20), 3, depth, 20)
		want := make([]float32, 2*3*40) // from the front, and from the side
		for i := range want {
			width, value := []int{20, depth}[i/120], []int{depth, 20}[i/120]
			want[i] = float32(float64(value) * min(max(float64(width+1)/2-math.Abs(float64(i%40)-19.5), 0), 1))
		}
		w.save("want.npy", want, 2, 3, 40)
		w.expect(0, "project slab.npy --backend cpu --overwrite -o made.npy --views 2 --columns 40 --rows 3")
		// A circle's projector overshoots at an edge. A shift by half a pixel would give 0.15.
		w.near("the distance from the slab's shadows", w.distance("made.npy", "want.npy"), 0, []float64{0.06, 1e-5}[depth%2])
	}
}

func TestNikonsLeaningAxisAndMovedStage(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import labscan
labscan.nikon("leaning", 3, 120, offset=0.45, roll=1.5, tilt=4)
labscan.SOURCE, labscan.DETECTOR, labscan.BALL[2] = 15.0, 60.0, 0
labscan.nikon("moved", 3, 120, offset=-1.2)`)
	w.ball("leaning", w.recon("leaning --strict --height 64"), phantom.Ellipsoid{Value: 4, X: 20, Y: 10, Z: -8, A: 12}, 0.06)
	w.ball("moved", w.recon("moved --height 64 --offset-axis"), phantom.Ellipsoid{Value: 4, X: 20, Y: 10, A: 12}, 0.015)
}
