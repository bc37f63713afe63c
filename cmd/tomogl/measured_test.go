package main

import (
	"math"
	"slices"
	"testing"
)

// noisyBound is the relative L2 error that measured data may have against float64.
const noisyBound = 5e-3

func sum(samples []float32) (total float64) {
	for _, value := range samples {
		total += float64(value)
	}
	return total
}

func TestTooth(t *testing.T) {
	w := newWorkplace(t)
	w.link("tooth.h5", "tooth-sinogram.tif")
	scan := w.recon("tooth.h5 --center 295.5")
	w.near("the error", w.number(`
f = h5py.File("tooth.h5")["exchange"]
lines = fbp.attenuation(f["data"][:], f["data_white"][:].mean(0, float), f["data_dark"][:].mean(0, float))
print(fbp.error("out.npy", lines, f["theta"][:].astype(float), 295.5))`), 0, noisyBound)
	sinogram := w.recon("tooth-sinogram.tif --center 295.5")
	w.near("the sinogram's error", w.number(`
print(fbp.error("out.npy", tifffile.imread("tooth-sinogram.tif")[:, None].astype(float), np.arange(181) * 180 / 181, 295.5))`), 0, noisyBound)
	w.near("the scan's sum", sum(scan.samples[:640*640]), 289, 3)
	w.near("the sinogram's sum", sum(sinogram.samples), 289, 3)
	if !slices.Equal(scan.Shape, []int{2, 640, 640}) || !slices.Equal(sinogram.Shape, []int{640, 640}) || len(scan.Warnings)+len(sinogram.Warnings) > 0 {
		t.Errorf("shapes %v and %v, warnings %q and %q", scan.Shape, sinogram.Shape, scan.Warnings, sinogram.Warnings)
	}
	if withGPU {
		w.expect(0, "compare tooth-sinogram.tif --center 295.5", "0 samples differ", "gpu, kernel")
	}
}

func TestNeutronCountsWithoutAFlat(t *testing.T) {
	w := newWorkplace(t)
	w.link("neutron-360.tif")
	w.expect(0, "info neutron-360.tif", "--angles 0:360 --endpoint, which is taken", "center: 244.")
	for _, air := range []string{"--air 0:30", ""} {
		m := w.recon("neutron-360.tif --angles 0:360 --endpoint --center 245 " + air)
		if m.Signal != "counts" || m.Repaired != 214 || len(m.Warnings) != 1 || !m.warns("repaired 214") {
			t.Errorf("%s: signal %s, %d repairs, warnings %q", air, m.Signal, m.Repaired, m.Warnings)
		}
		w.near("the error with "+air, w.number(`
lines = fbp.level(fbp.attenuation(tifffile.imread("neutron-360.tif")[:, None]), slice(0, 30))
print(fbp.error("out.npy", lines, np.linspace(0, 360, 459), 245))`), 0, noisyBound)
	}
}

func TestFolderOfFramesAndItsTransmission(t *testing.T) {
	w := newWorkplace(t)
	w.link("tiff-scan", "transmission.mrc")
	w.expect(2, "recon tiff-scan -o a.tif --angles tiff-scan/angles.txt", "111", "91")
	const flags = " --angles -88.2:91.8 --endpoint --center 85.6 --slices 0:135:22"
	frames := w.reconOnBoth("tiff-scan" + flags)
	w.near("the folder's error", w.number(`
import glob
read = lambda name: tifffile.imread(name).astype(float)[::22]
counts = np.array([read(name) for name in sorted(glob.glob("tiff-scan/tiffs/*.tiff"))])
lines = fbp.attenuation(counts, read("tiff-scan/flat_00001.tiff"), read("tiff-scan/dark_00001.tiff"))
print(fbp.error("out.npy", lines, np.linspace(-88.2, 91.8, 91), 85.6))`), 0, noisyBound)
	mrc := w.recon("transmission.mrc" + flags)
	w.near("the MRC's error", w.number(`
import mrcfile
lines = fbp.attenuation(mrcfile.open("transmission.mrc", permissive=True).data[:, ::22])
print(fbp.error("out.npy", lines, np.linspace(-88.2, 91.8, 91), 85.6))`), 0, noisyBound)
	var squares, norm float64
	for i, value := range frames.samples {
		squares, norm = squares+math.Pow(float64(mrc.samples[i]-value), 2), norm+math.Pow(float64(value), 2)
	}
	// The MRC's own samples differ from the folder's transmission, by 0.5% in the median.
	w.near("the distance between the two", math.Sqrt(squares/norm), 0, 0.1)
	if frames.Repaired != 91 || mrc.Repaired != 91 || mrc.Signal != "transmission" || !frames.warns("far from 1") {
		t.Errorf("%d and %d repairs, signal %s, warnings %q", frames.Repaired, mrc.Repaired, mrc.Signal, frames.Warnings)
	}
}

func TestNeXusWithFlatsBeforeAndAfter(t *testing.T) {
	w := newWorkplace(t)
	w.link("nexus-scan")
	const file = "nexus-scan/k11-18014.nxs"
	w.expect(2, "recon -o a.tif "+file, "/entry/imaging/data", "--keys")
	m := w.recon(file + ":/entry/imaging/data --center middle --slices 0:22:7 --keys " + file + ":/entry/instrument/imaging/image_key --angles " + file + ":/entry/imaging_sum/gts_theta_value")
	if m.Views != "0:3001" || m.Flats != 100 || m.Darks != 100 {
		t.Errorf("views %s, %d flats, %d darks", m.Views, m.Flats, m.Darks)
	}
	w.near("the error", w.number(`
f = h5py.File(os.path.realpath(sys.argv[1]))
frames, keys = f["entry/imaging/data"][:, ::7].astype(float), f["entry/instrument/imaging/image_key"][:].ravel()
early = np.arange(len(keys)) < np.flatnonzero(keys == 0)[0]
before, after = frames[(keys == 1) & early].mean(0), frames[(keys == 1) & ~early].mean(0)
blend = ((np.arange(3001) + 0.5) / 3001)[:, None, None]
lines = fbp.attenuation(frames[keys == 0], before + blend * (after - before), frames[keys == 2].mean(0))
print(fbp.error("out.npy", lines, f["entry/imaging_sum/gts_theta_value"][:].ravel()[keys == 0], 12.5))`, file), 0, noisyBound)
}

func TestMRCBehindAnExtendedHeader(t *testing.T) {
	w := newWorkplace(t)
	w.link("fei-header.mrc")
	w.expect(0, "info fei-header.mrc", "43 x 100 x 100", "int16")
	w.recon("fei-header.mrc --signal attenuation --angles 0:180 --slices 40:43 --pixel-size none")
	w.near("the error", w.number(`
import mrcfile
print(fbp.error("out.npy", mrcfile.open("fei-header.mrc", permissive=True).data[:, 40:43].astype(float), np.arange(43) * 180 / 43, 49.5))`), 0, noisyBound)
}

func TestAMissingLinkedFileIsNamed(t *testing.T) {
	w := newWorkplace(t)
	w.link("missing-frames.nxs")
	w.expect(2, "recon missing-frames.nxs -o a.tif", "pco1-24888.hdf")
}
