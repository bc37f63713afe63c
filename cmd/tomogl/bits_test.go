package main

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

func TestOneScanInEachFormatGivesOneDigest(t *testing.T) {
	w := newWorkplace(t)
	w.python(rawScan + `
import fabio, mrcfile
from astropy.io import fits
exchange("plain.h5")
exchange("frames.h5", chunks=(1, 37, 75), compression="gzip", shuffle=True)
exchange("sinograms.h5", chunks=(90, 1, 75), compression="gzip")
exchange("cubes.h5", chunks=(16, 16, 16), compression="lzf")
with h5py.File("a.nxs", "w") as f:
    f.create_group("entry").attrs["NX_class"] = "NXentry"
    f["entry/definition"] = "NXtomo"
    f["entry/instrument/detector/data"] = np.concatenate([darks, flats, counts, counts[:2]])
    f["entry/instrument/detector/image_key"] = [2] * 3 + [1] * 5 + [0] * 90 + [3] * 2
    f["entry/sample/rotation_angle"] = np.concatenate([[0] * 8, angles, [90, 0]])
    f["entry/sample/rotation_angle"].attrs["units"] = "degree"
np.save("flats.npy", flats), np.save("darks.npy", darks)
np.save("a.npy", counts), np.save("big.npy", counts.astype(">u2")), np.save("fortran.npy", np.asfortranarray(counts.astype("f4")))
counts.tofile("a.raw")
tifffile.imwrite("a.tif", counts), tifffile.imwrite("packed.tif", counts, compression="zlib", predictor=True, byteorder=">", bigtiff=True)
mrcfile.new("a.mrc", counts).close()
writers = {"tif": tifffile.imwrite, "edf": lambda name, a: fabio.edfimage.EdfImage(a).write(name), "fits": fits.writeto}
for ending, write in writers.items():
    os.mkdir(ending)
    for kind, frames in (("p", counts), ("flat_", flats), ("dark_", darks)):
        for i, frame in enumerate(frames):
            write(f"{ending}/{kind}{i + 1}.{ending}", frame)
for stray in ("p_180deg.tif", "Thumbs.db", "._p1.tif"):
    tifffile.imwrite("tif/" + stray, counts[0])`)
	const flags, fields = " --center 35.25 --pixel-size none", " --flats flats.npy --darks darks.npy"
	want := w.recon("plain.h5" + flags)
	for _, input := range []string{
		"frames.h5", "sinograms.h5", "cubes.h5", "a.nxs", "tif", "edf", "fits", "tif/p*[0-9].tif" + fields,
		"plain.h5:/exchange/data" + fields, "a.npy" + fields, "big.npy" + fields, "fortran.npy" + fields, "a.tif" + fields,
		"packed.tif" + fields, "a.mrc" + fields, "a.raw --shape 90,37,75 --input-dtype uint16" + fields,
	} {
		for _, memory := range []string{"", " --memory " + w.leastMemory(input+flags)} {
			if got := w.recon(input + flags + memory); got.SHA256 != want.SHA256 || got.Repaired != 90 {
				t.Errorf("%s%s: digest %s with %d repairs, want %s", input, memory, got.SHA256, got.Repaired, want.SHA256)
			}
		}
	}
	w.expect(0, "info tif", "p_180deg.tif")
}

// leastMemory returns the size that recon names when it refuses a tiny budget.
func (w workplace) leastMemory(line string) string {
	w.Helper()
	refusal := w.expect(2, "recon --backend cpu -o out.npy --overwrite --memory 1KiB "+line, "would do").stderr
	return regexp.MustCompile(`--memory (\S+) would do`).FindStringSubmatch(refusal)[1]
}

func TestTheDigestIsOfTheSlicesDigests(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.npy --rows 3 --columns 40 --views 50")
	m := w.recon("a.npy")
	all := sha256.New()
	for slice := range slices.Chunk(m.samples, 40*40) {
		digest := sha256.Sum256(mem.Cast[byte](slice))
		all.Write(digest[:])
	}
	if want := fmt.Sprintf("%x", all.Sum(nil)); m.SHA256 != want || w.recon("a.npy --dtype uint8 -o b.mrc").SHA256 != want {
		t.Errorf("the digest is %s, want %s for every type", m.SHA256, want)
	}
}

func TestAxesSelectionThreadsAndMemoryChangeNoBit(t *testing.T) {
	w := newWorkplace(t)
	random := rand.New(rand.NewPCG(2, 3))
	orders := []struct {
		axes  string
		order [3]int
	}{{"angle,row,column", [3]int{0, 1, 2}}, {"row,angle,column", [3]int{1, 0, 2}}, {"angle,column,row", [3]int{0, 2, 1}}}
	for trial := range 30 {
		shape := [3]int{[]int{1, 7, 90, 257}[trial%4], 3 + random.IntN(70), []int{6, 17, 64, 129}[random.IntN(4)]}
		samples := make([]float32, shape[0]*shape[1]*shape[2])
		for i := range samples {
			samples[i] = float32(random.IntN(200)) / 200 // with zeros to repair
		}
		bin := []int{1, 1, 2, 3}[random.IntN(4)]
		common := fmt.Sprintf(" --accept one-view,axes --signal transmission --bin %d --center %g%s", bin, float64(shape[2])*(0.3+0.3*random.Float64()), []string{"", " --air 0:2"}[trial%3/2])
		common += []string{" --method fourier", "", ""}[trial/2%3]
		w.save("a.npy", samples, shape[:]...)
		whole := w.recon("a.npy" + common)

		order := orders[random.IntN(len(orders))]
		stored := array.Of(samples, shape).Permute(order.order)
		w.save("b.npy", stored.Float32s(), stored.Shape[:]...)
		side, depth := whole.Shape[1], whole.Shape[0]
		first, step, x, y := random.IntN(depth)/2, 1+random.IntN(3), random.IntN(side), random.IntN(side)
		width, height := 1+random.IntN(side-x), 1+random.IntN(side-y)
		line := fmt.Sprintf("b.npy%s --axes %s --slices %d::%d --roi %d,%d,%d,%d --threads %d",
			common, order.axes, first*bin, step*bin, x, y, width, height, 1+random.IntN(5))
		if withGPU && trial%5 == 0 {
			line += " --backend gpu"
		} else {
			line += " --kernel " + cpu.Kernels()[random.IntN(len(cpu.Kernels()))]
		}
		if random.IntN(2) == 0 {
			line += " --memory " + w.leastMemory(line)
		}
		want := array.Of(whole.samples, [3]int(whole.Shape)).Slice(0, first, depth, step).Slice(1, y, y+height, 1).Slice(2, x, x+width, 1)
		if got := w.recon(line); !slices.Equal(mem.Cast[uint32](got.samples), mem.Cast[uint32](want.Float32s())) {
			t.Errorf("trial %d, of shape %v: other bits with %s", trial, shape, line)
		}
	}
}

func TestATransposedSinogramGivesTheSameBits(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.npy --rows 1 --columns 65 --views 50")
	w.python(`np.save("b.npy", np.load("a.npy").T.copy())`)
	if a, b := w.recon("a.npy"), w.reconOnBoth("b.npy --axes column,angle"); a.SHA256 != b.SHA256 || len(b.Shape) != 2 {
		t.Errorf("digests %s and %s, shape %v", a.SHA256, b.SHA256, b.Shape)
	}
}
