package main

import (
	"fmt"
	"regexp"
	"testing"
)

func TestOneConfigServesPrepareAndRecon(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --object disc --radius 24 --columns 64 --rows 12 --views 60 --faults hardening,motion=1 --save-shifts s.txt")
	w.python(`
f = h5py.File("a.h5")["exchange"]
np.save("rows.npy", f["data"][:].swapaxes(0, 1)), np.save("flat.npy", f["data_white"][0])`)
	for i, c := range []struct{ scan, config string }{
		{"a.h5", "hardening: 0.2\nshifts: s.txt\ntilt: 0.4\nbin: 2\ncenter: 31.2\ncolumns: '2:62'\nslices: '2:10'\npixel-size: 1um\nangle-unit: deg"},
		{"a.h5", "phase: paganin\ndelta-beta: 50\nenergy: 25keV\npropagation-distance: 50mm\npixel-size: 0.65um\nviews: '0:58'\nangles: '0:180'"},
		{"a.h5", "hardening: auto\nrings: sorting\nring-size: 5\nzingers: auto\nair: '0:3'\ncolumns: '2:'\ncenter: middle"},
		{"rows.npy", "axes: row,angle,column\nflats: flat.npy\nsignal: counts\nangles: '0:177'\nendpoint: true\nviews: '1:'"},
	} {
		w.write("c.yaml", []byte(c.config+"\n"))
		want := w.recon(c.scan + " --config c.yaml")
		w.expect(0, "prepare "+c.scan+" --config c.yaml --overwrite -o p.npy")
		w.expect(0, "prepare p.npy --config c.yaml --overwrite -o again.npy", "is not repeated")
		names := []string{"p.npy", "again.npy"}
		if i < 2 { // earlier versions recorded only their decisions
			w.expect(0, "prepare "+c.scan+" --config c.yaml --overwrite -o old.npy")
			w.write("old.npy.json", regexp.MustCompile(`,"applied":{[^}]*}`).ReplaceAll(w.read("old.npy.json"), nil))
			names = append(names, "old.npy")
		}
		for _, name := range names {
			if got := w.recon(name + " --config c.yaml"); got.SHA256 != want.SHA256 {
				t.Errorf("%s with %q: %v with the digest %s, want %v with %s", name, c.config, got.Shape, got.SHA256, want.Shape, want.SHA256)
			}
		}
		switch i {
		case 0:
			w.expect(2, "recon p.npy -o b.npy --hardening 0.3", "prepared with --hardening 0.2", "original scan")
			w.expect(2, "recon old.npy -o b.npy --tilt 0.5", "prepared with --tilt 0.4")
			w.expect(2, "recon p.npy -o b.npy --axes angle,column,row", "leave out --axes")
		case 1:
			w.expect(2, "recon p.npy -o b.npy --config c.yaml --delta-beta 60", "prepared with --phase paganin")
		}
	}
}

func TestAnNXtomoSourceMagnifiesThePixelAndShortensTheDistance(t *testing.T) {
	const phase = " --phase paganin --delta-beta 50 --center middle"
	w := newWorkplace(t)
	w.python(`
u = np.arange(64) - 31.5
frames = np.tile(np.exp(-0.02 * np.sqrt(np.maximum(400 - u * u, 0))), (60, 4, 1)).astype("f4")
near = {"instrument/source/distance": (-50, "mm"), "instrument/detector/distance": (450, "mm"), "instrument/detector/x_pixel_size": (10, "um")}
for name, more in enumerate([{}, {"sample/x_pixel_size": (1, "um")}, {"sample/propagation_distance": (45, "mm")}, {"sample/propagation_distance": (450, "mm")}]):
    with h5py.File(f"{name}.nx", "w") as f:
        e = f.create_group("entry")
        e["instrument/detector/data"], e["instrument/detector/image_key"] = np.concatenate([frames[:1] * 0 + 1, frames]), [1] + [0] * 60
        for path, (value, unit) in (near | more | {"sample/rotation_angle": (np.arange(-1, 60) * 6, "deg"), "beam/incident_energy": (25, "keV")}).items():
            e[path] = value
            e[path].attrs["units"] = unit`)
	w.near("the disc's attenuation in 1/cm", w.recon("0.nx --center middle").mean(1, 0, 15), 0.01/1e-4, 1)
	want := w.recon("0.nx --pixel-size 1um --propagation-distance 45mm" + phase)
	cone := w.recon("0.nx --geometry cone --propagation-distance 450mm" + phase)
	for name := range 4 {
		if scan := fmt.Sprint(name, ".nx", phase); w.recon(scan).SHA256 != want.SHA256 || w.recon(scan+" --geometry cone").SHA256 != cone.SHA256 {
			t.Errorf("%s is not taken for pixels of 1um at 45mm", scan)
		}
	}
	w.expect(0, "prepare 0.nx --center middle -o p.h5")
	if w.recon("p.h5"+phase).SHA256 != want.SHA256 {
		t.Error("a prepared scan loses the magnification")
	}
}

func TestEachWaygateFrameIsDividedByItsOwnLevel(t *testing.T) {
	w := newWorkplace(t)
	w.python(`
u = np.arange(48) - 23.5
p, levels = np.tile(0.06 * np.sqrt(np.maximum(196 - u * u, 0)), (8, 1)), np.linspace(24000, 30000, 40)
np.save("true.npy", p)
for i, level in enumerate(levels):
    tifffile.imwrite(f"p{i + 1:05d}.tif", np.rint(level * np.exp(-p)).astype("u2"))
open("p.pca", "w").write("[Geometry]\nFDD=800\nFOD=100\nVoxelSizeX=0.025\n[CT]\nNumberImages=40\nRotationSector=360\n[Image]\nDimX=48\nDimY=8\nFreeRay=30000\n")
open("p.pcp", "w").write("ImgNr\tRotPos\tMeanGV\n" + "".join(f"{i + 1}\t{9 * i}\t{level:.1f}\n" for i, level in enumerate(levels)))`)
	for _, flags := range []string{"", " --views 5::3", " --air 0:4", " --dose 0,0,4,8"} {
		w.expect(0, "prepare p.pca --center middle --overwrite --strict -o a.npy"+flags)
		w.near("the largest error with"+flags, w.number(`print(abs(np.load("a.npy") - np.load("true.npy")).max())`), 0, 2e-4)
	}
}

func TestTheFramesDecideWhetherASkyScansDriftWasUndone(t *testing.T) {
	w := newWorkplace(t)
	w.python(grainyScan + `
degrees = np.arange(120) * 3
by = np.stack([3 * np.sin(np.arange(120) / 8), np.arange(120) / 40], 1).round(2)
np.save("true.npy", by)
for name, p in ("still", scan(degrees, 40, 104)), ("moved", scan(degrees, 40, 104, moved(by))):
    os.mkdir(name)
    for i, frame in enumerate(p):
        tifffile.imwrite(f"{name}/s_{i:04d}.tif", r.poisson(2e4 * np.exp(-frame)).astype("u2"))
    open(name + "/s_.log", "w").write("[Acquisition]\nNumber Of Files=120\nNumber Of Rows=40\nNumber Of Columns=104\nObject to Source (mm)=1e5\n"
        "Image Pixel Size (um)=10\nReference Intensity=20000\nRotation Step (deg)=3\nRotation Direction=CC\nTS modified at=May01 --- 120 of 120 projections\n")
    open(name + "/s__TS.csv", "w").write("".join(f"s_{i:04d}.tif, {-x}, {-y}\n" for i, (x, y) in enumerate(by)))`)
	const flags = " --center middle --slices 20"
	want := w.recon("still --shifts none" + flags).SHA256
	for _, line := range []string{"still", "still --shifts scanner"} {
		if m := w.recon(line + flags); m.SHA256 != want || len(m.Warnings) > 0 {
			t.Errorf("%s moves frames that are in place, or warns: %q", line, m.Warnings)
		}
	}
	if !w.recon("moved"+flags).warns("give --shifts scanner") ||
		w.recon("moved --shifts scanner"+flags).SHA256 != w.recon("moved --shifts true.npy"+flags).SHA256 {
		t.Error("a drift that the frames show is not named, or not undone")
	}
}

func TestOneViewStopsARun(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.npy --columns 32 --rows 1 --views 20")
	w.expect(2, "recon a.npy -o b.npy --center middle --views 3", "a single view", "--accept one-view")
}
