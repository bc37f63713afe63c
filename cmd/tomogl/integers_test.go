package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// rods saves scans of a rod of 0.01 times a factor, with a grain of that much more in row 2 alone.
const rods = `
chord = lambda r: 2 * np.sqrt(np.maximum(r * r - (np.arange(64) - 31.5) ** 2, 0))
def rod(name, factor, grain):
    scan = np.tile(0.01 * factor * chord(25), (60, 40, 1)).astype('f4')
    scan[:, 2] += grain * chord(4)
    np.save(name, scan)
`

const ofRods = " --backend cpu --center middle --signal attenuation "

// middleValue returns the value that the integers in the middle of a slice of an .npy stand for.
func (w workplace) middleValue(name, slice string) float64 {
	w.Helper()
	return w.number(`import json
m = json.load(open(sys.argv[1] + ".json"))
print(np.load(sys.argv[1])[int(sys.argv[2]), 31:33, 31:33].mean() * m["scale"] + m["offset"])`, name, slice)
}

func TestTheDefaultRangeHoldsAGrainInOneSlice(t *testing.T) {
	w := newWorkplace(t)
	w.python(rods + `rod("scan.npy", 1, 0.1)`)
	for _, kind := range []string{"uint16", "uint8"} {
		line := "scan.npy --strict --dtype " + kind + ofRods
		m := w.recon(line)
		w.near("the grain in "+kind, w.middleValue("out.npy", "2"), 0.11, 0.003)
		w.expect(0, fmt.Sprintf("recon -o given.npy --overwrite --range=%g:%g %s", m.Range[0], m.Range[1], line))
		if m.Clipped != 0 || !bytes.Equal(w.read("out.npy"), w.read("given.npy")) || w.exists("out.npy.partial") {
			t.Errorf("%d voxels are clipped, or the same range gives other integers, or the work folder stays", m.Clipped)
		}
	}
	const line = "recon scan.npy --dtype uint8" + ofRods + "-o "
	w.stopHalfway(line+"resumed/", "resumed")
	w.refuses(line+"resumed/ --range 0:1", `output range was "auto"`)
	if got := w.resumed(line + "resumed/"); got != 20 {
		t.Errorf("%d slices were kept, want 20", got)
	}
	w.expect(0, line+"shards.zarr --shard 0/2")
	w.expect(0, line+"shards.zarr --shard 1/2")
	w.expect(0, line+"taken.zarr --shard 0/2")
	if got := w.resumed(line + "taken.zarr --resume"); got != 20 {
		t.Errorf("%d slices were taken over, want 20", got)
	}
	for _, name := range []string{"resumed/", "shards.zarr", "taken.zarr"} {
		w.expect(0, "diff out.npy "+name)
		w.expect(0, line+name+" --resume", "already finished")
	}

	// A range that was given is never taken for the default.
	w.stopHalfway(line+"narrow/ --range 0:0.02", "narrow")
	w.refuses(line+"narrow/", "output range")
	w.expect(0, line+"narrow/ --range 0:0.02")
	w.refuses(line+"narrow/ --resume", "output range")
}

func TestABatchHasOneGreyScale(t *testing.T) {
	w := newWorkplace(t)
	w.python(rods + `rod("a.npy", 1, 0); rod("b.npy", 2, 0); rod("c.npy", 1.5, 0); rod("d.npy", 1, 0.1)`)
	const flags = ofRods + "--dtype uint8 -o out/{name}.npy"
	w.expect(2, "recon a.npy absent.npy b.npy"+flags, "2 of 3 scans done")
	w.expect(0, "recon a.npy b.npy c.npy"+flags, "3 of 3 scans done", "earlier outputs")
	grey := strings.Fields(w.python(`
air = int(np.load("out/a.npy")[9, 0, 0])
for name in "abc":
    v = np.load(f"out/{name}.npy")[9]
    print(int(v[0, 0]) == air, round((v[28:36, 28:36].mean() - air) / (np.load("out/a.npy")[9, 28:36, 28:36].mean() - air), 1))`))
	if got := strings.Join(grey, " "); got != "True 1.0 True 2.0 True 1.5" {
		t.Errorf("air is alike, and the rods' greys are: %s", got)
	}
	w.refuses("recon a.npy b.npy d.npy"+flags, "d.npy reaches", "--overwrite")
	w.refuses("recon a.npy b.npy"+flags+" -o {name}/ --shard 0/2", "--range")
	w.expect(0, "recon a.npy d.npy --overwrite"+flags)
	w.near("the grain", w.middleValue("out/d.npy", "2"), 0.11, 0.003)

	w.expect(0, "prepare a.npy --center middle --signal attenuation --pixel-size 1um -o sized.h5")
	w.refuses("recon c.npy sized.h5 --overwrite"+flags, "no range suits both")
}
