package main

import (
	"slices"
	"testing"
)

func TestAPreparedScanGivesTheBitsOfTheDirectRun(t *testing.T) {
	const (
		cone  = " --geometry cone --source-axis 90mm --source-detector 200mm --pixel-size 0.13mm"
		phase = " --phase paganin --delta-beta 50 --energy 25keV --propagation-distance 50mm --pixel-size 0.65um"
	)
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --columns 66 --rows 21 --views 70 --angles 0:360 --center 33.7 --radius 28 --noise 0.01")
	w.expect(0, "phantom -o line.npy --columns 50 --rows 1 --views 40")
	w.expect(0, "phantom -o long.npy --columns 20 --rows 2 --views 5000")
	outputs := []string{"p.h5", "p.tif", "p.npy", "p.raw", "p.mrc", "p.zarr", "p/"}
	for i, scan := range []string{
		"a.h5 --rings all --zingers auto", "line.npy", "long.npy",
		"a.h5 --bin 3 --columns 1: --views 3:60,62: --slices 3::6 --pixel-size none",
		"a.h5 --columns 20: --offset-axis --tilt 0.7 --air 63:66", "a.h5 --bin 3" + phase,
		"a.h5 --bin 3 --center-row 9.3" + cone, "a.h5 --slices 4:9 --rings sorting" + cone + " --geometry fan",
	} {
		const slice = " --filter hann --roi 1,2,9,8"
		want, tried := w.recon(scan+slice), outputs
		if i > 2 {
			tried = outputs[i%len(outputs):][:1]
		}
		for _, output := range tried {
			w.expect(0, "prepare "+scan+" --overwrite -o "+output)
			got := w.recon(output + slice)
			if got.SHA256 != want.SHA256 || i != 1 && !slices.Equal(got.Shape, want.Shape) {
				t.Errorf("%s through %s: %v with the digest %s, want %v with %s",
					scan, output, got.Shape, got.SHA256, want.Shape, want.SHA256)
			}
		}
	}
	w.expect(2, "prepare a.h5 -o b.h5 --slices 4:9"+cone, "leave out --slices")
	w.expect(2, "prepare a.h5 -o a.h5 --overwrite", "never overwritten")
	w.expect(2, "prepare a.h5 -o b.h5 --filter hann", "--filter")
}

func TestAPreparedScanIsForOtherProgramsToo(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --columns 200 --rows 150 --views 120 --center 101.5 --noise 0.01")
	w.expect(0, "prepare a.h5 -o p.h5 --center 101.5 --memory 6MiB") // under half of the frames
	w.near("the largest error", w.number(`
a, p = (h5py.File(name)["exchange"] for name in ("a.h5", "p.h5"))
dark, flat = a["data_dark"][:].mean(0), a["data_white"][:].mean(0)
print(max(abs(p["data"] + np.log((a["data"] - dark) / (flat - dark))).max(), abs(p["theta"][:] - a["theta"]).max()))`),
		0, 1e-5)
	w.expect(0, "info p.h5", "prepared scan", "center: 101.5 (as the file says)")
	if m := w.recon("p.h5 --center 100 --slices 0"); m.Center != 100 {
		t.Errorf("a center that is given becomes %g", m.Center)
	}
}

func TestAPreparedScanIsNotTakenForTheScanBesideIt(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o scan/frames/ --columns 30 --rows 4 --views 20")
	want := w.recon("scan")
	w.expect(0, "prepare scan --bin 2 -o scan/clean.tif")
	if got := w.recon("scan"); got.SHA256 != want.SHA256 {
		t.Errorf("the folder now gives the shape %v, and not %v", got.Shape, want.Shape)
	}
}
