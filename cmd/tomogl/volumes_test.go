package main

import (
	"cmp"
	"os"
	"testing"
)

func TestEveryViewOfAProjectionHoldsTheCorners(t *testing.T) {
	w := newWorkplace(t)
	w.python(`
v = np.zeros((3, 48, 48), "f4")
v[2] = np.random.default_rng(1).uniform(0.9, 1.1, (48, 48))
np.save("square.npy", v)
np.save("disc.npy", v * (np.hypot(*(np.mgrid[:48, :48] - 23.5)) < 24))`)
	const project = "project --backend cpu --views 36 --overwrite -o p.npy "
	w.expect(0, project+"square.npy")
	w.near("the least share of the picture in a view",
		w.number(`print(np.load("p.npy").sum((1, 2)).min() / np.load("square.npy").sum())`), 1, 0.005)
	for _, name := range []string{"square.npy", "disc.npy"} {
		w.expect(0, project+name+" --geometry fan --source-axis 10mm --source-detector 20mm")
		w.near(name+": the end columns of a fan", w.number(`print(abs(np.load("p.npy")[..., [0, -1]]).max())`), 0, 0)
	}
	w.expect(0, project+"disc.npy", "36 x 3 x 48")
	w.expect(0, project+"disc.npy --center 20", "36 x 3 x 48")
	w.expect(0, project+"square.npy --columns 48", "36 x 3 x 48")
	w.expect(2, project+"square.npy --center 20", "--columns")
}

func TestProjectReadsOurOwnOutputsWithoutFlags(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o s.npy --columns 32 --rows 2 --views 40 --object disc --value 0.02")
	const recon, project = "recon s.npy --backend cpu --center middle --signal attenuation -o ", "project --backend cpu --views 8 --strict --overwrite "
	w.expect(0, recon+"v.npy")
	w.expect(0, project+"v.npy -o want.npy")
	for name, as := range map[string]string{
		"v.raw": "", "u.raw --dtype uint16": "u.raw", "u.tif --dtype uint16": "u.tif", "u/ --dtype uint16": "u",
		"u.h5 --dtype uint16": "u.h5:/exchange/data",
	} {
		w.expect(0, recon+name)
		w.expect(0, project+"-o got.npy "+cmp.Or(as, name))
		w.expect(0, "diff got.npy want.npy --tolerance 1e-4")
	}
}

func TestAVolumeThatLacksASliceIsRefused(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o s.npy --columns 32 --rows 12 --views 40")
	remove := func(name string) {
		t.Helper()
		if err := os.Remove(w.path(name)); err != nil {
			t.Fatal(err)
		}
	}
	const recon = "recon s.npy --backend cpu --center middle --slices 2::2 --overwrite -o "
	for _, slice := range []string{"slice_00002.tif", "slice_00010.tif", "slice_00006.tif"} {
		w.expect(0, recon+"v/")
		remove("v/" + slice)
		for _, line := range []string{"diff v v", "project v/ -o p.npy", "info v"} {
			w.expect(2, line, "lacks "+slice)
		}
	}
	w.expect(2, "diff v/slice_*.tif v/slice_*.tif", "missing 6")
	w.expect(0, "diff v/slice_0000[24].tif v/slice_0000[24].tif")
	remove("v/tomogl.json")
	w.expect(2, "diff v v", "missing 6")

	w.expect(0, recon+"v.zarr")
	remove("v.zarr/0/0/0/0")
	w.expect(2, "diff v.zarr v.zarr", "not whole")
}
