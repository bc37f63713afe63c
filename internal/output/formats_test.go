package output

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/oracle"
)

var types = []array.Type{array.Float32, array.Uint16, array.Uint8}

func TestUsersReadersSeeTheVolume(t *testing.T) {
	// Sides of 3 and 4 pass for colours, and the large shapes have odd sides,
	// several bands, and several chunks along each axis.
	shapes := [][]int{{3, 5, 4}, {4, 6, 3}, {1, 9, 7}, {9, 7}, {70, 301}, {3, 515, 259}, {67, 33, 65}, {2, 2, 1100}}
	dir := t.TempDir()
	var cases []map[string]any
	for i, stored := range shapes {
		shape := [3]int{1, 1, 1}
		copy(shape[3-len(stored):], stored)
		samples, source := noise(shape, uint64(i)), in(dir, fmt.Sprint(i))
		must(t, os.WriteFile(source, mem.Cast[byte](samples), 0o666))
		for _, kind := range types {
			for _, name := range names {
				spec := testSpec(in(dir, fmt.Sprint(i, kind, name)), shape, kind)
				spec.Dims = len(stored)
				cases = append(cases, map[string]any{
					"Path": spec.Path, "Samples": source, "Shape": stored, "Type": kind.String(),
					"Settings": spec.Settings, "Summary": save(t, spec, samples),
				})
			}
		}
	}
	listing, err := json.Marshal(cases)
	must(t, err)
	put(t, in(dir, "cases.json"), string(listing))
	readBack, err := os.ReadFile("../../testdata/oracles/read_back.py")
	must(t, err)
	if got := oracle.Python(t, string(readBack), in(dir, "cases.json")); strings.TrimSpace(got) != strconv.Itoa(len(cases)) {
		t.Errorf("Python checked %q outputs of %d", got, len(cases))
	}
}

func TestUnknownVoxelSizeClaimsNoLength(t *testing.T) {
	dir, shape := t.TempDir(), [3]int{2, 3, 5}
	for _, name := range names {
		save(t, Spec{Path: in(dir, name), Shape: shape}, noise(shape, 1))
	}
	oracle.Python(t, `
import os, sys, json, h5py, mrcfile, tifffile, zarr
os.chdir(sys.argv[1])
assert "unit" not in tifffile.TiffFile("v.tif").imagej_metadata
assert "element_size_um" not in h5py.File("v.h5")["exchange/data"].attrs
assert mrcfile.validate("v.mrc") and mrcfile.open("v.mrc").voxel_size.tolist() == (0, 0, 0)
assert all("unit" not in axis for axis in zarr.open("v.zarr", "r").attrs["multiscales"][0]["axes"])
assert "voxel_size_cm" not in json.load(open("v.npy.json"))
`, dir)
}

func TestScanIsDataExchange(t *testing.T) {
	path := in(t.TempDir(), "scan.h5")
	save(t, Spec{
		Path: path, Shape: [3]int{3, 1, 2}, Type: array.Uint16, Range: [2]float64{0, 65535}, VoxelSize: 0.65e-4,
		Scan: &Scan{
			Flats:   array.Of([]float32{1.5, 2, 3, 4}, [3]int{2, 1, 2}).Flip(2),
			Darks:   array.Of([]int16{-5, 6}, [3]int{1, 1, 2}),
			Degrees: []float64{0, 60, 120.5},
		},
	}, []float32{0, 1, 2, 40000, 65534, 65535})
	oracle.Python(t, `
import sys, h5py
with h5py.File(sys.argv[1], "r+") as f:
    e = f["exchange"]
    assert e["data"].dtype == "u2" and e["data"][()].tolist() == [[[0, 1]], [[2, 40000]], [[65534, 65535]]]
    assert "scale_factor" not in e["data"].attrs and e["data"].attrs["axes"] == "theta:y:x"
    assert e["data_white"][()].tolist() == [[[2, 1.5]], [[4, 3]]] and e["data_dark"][()].tolist() == [[[-5, 6]]]
    assert e["theta"][()].tolist() == [0, 60, 120.5] and e["theta"].attrs["units"] == "degrees"
    assert f["measurement/instrument/detection_system/objective/resolution"][()] == 0.65
    # Users add their own results to the file.
    for i in range(40):
        e[f"mask{i}"] = [i]
        e["data"].attrs[f"note{i}"] = "text" * i
with h5py.File(sys.argv[1], "r") as f:
    assert f["exchange/mask39"][0] == 39 and f["exchange/data"].attrs["note2"] == "texttext"
    assert f["exchange/data"][2, 0, 1] == 65535 and f["exchange/theta"].attrs["units"] == "degrees"
`, path)
}

func TestBytesDoNotDependOnSlabs(t *testing.T) {
	shape := [3]int{37, 70, 261}
	samples, size := noise(shape, 2), shape[1]*shape[2]
	eachFormat(t, func(t *testing.T, dir, name string) {
		for seed, kind := range types[:2] {
			spec := testSpec(in(dir, name), shape, kind)
			want, _ := unbroken(t, spec, name, samples)
			spec.Overwrite, spec.Digest, spec.Threads = true, false, 5
			w, random := create(t, spec), rand.New(rand.NewPCG(uint64(seed), 3))
			var group errgroup.Group
			for end := shape[0]; end > 0; {
				first, last := max(0, end-1-random.IntN(6)), end
				group.Go(func() error {
					return w.Write(t.Context(), first, samples[first*size:last*size], Counters{"repaired": int64(last - first)})
				})
				end = first
			}
			must(t, group.Wait())
			finish(t, w, samples)
			sameFiles(t, snapshot(t, dir), want)
		}
	})
}

func TestQuantizeKeepsOrderAndCountsClipping(t *testing.T) {
	infinity := float32(math.Inf(1))
	src := []float32{-infinity, -0.6, -0.5, 0, 0.25, 1, 1.1, infinity, float32(math.NaN())}
	got := make([]uint16, len(src))
	clipped := quantize(got, src, [2]float64{-0.5, 1}, 0)
	if want := []uint16{0, 0, 0, 21845, 32768, 65535, 65535, 65535, 0}; !slices.Equal(got, want) || clipped != 5 {
		t.Errorf("got %v with %d clipped, want %v with 5", got, clipped, want)
	}
	// float32(0.1) lies just above the limit 0.1, and float32(-0.1) just below -0.1.
	if clipped := quantize(got, []float32{-0.1, 0.1}, [2]float64{-0.1, 0.1}, 0); clipped != 0 || got[0] != 0 || got[1] != 65535 {
		t.Errorf("the limits themselves give %v with %d clipped", got[:2], clipped)
	}
}

func TestNonFiniteSamplesAreStored(t *testing.T) {
	samples := []float32{float32(math.NaN()), float32(math.Inf(-1)), math.MaxFloat32, 1}
	eachFormat(t, func(t *testing.T, dir, name string) {
		save(t, Spec{Path: in(dir, name), Shape: [3]int{1, 1, 4}}, samples)
		for _, contents := range snapshot(t, dir) {
			if strings.Contains(contents, string(mem.Cast[byte](samples))) {
				return
			}
		}
		t.Error("no file holds the samples")
	})
}

func FuzzFindMetadata(f *testing.F) {
	j, err := newJob(testSpec(in(f.TempDir(), "v.tif"), [3]int{2, 3, 4}, array.Uint8))
	must(f, err)
	seed, err := j.metadata().encode()
	must(f, err)
	f.Add(seed)
	f.Add(seed[:len(seed)/2])
	f.Fuzz(func(t *testing.T, text []byte) {
		m, ok := findMetadata(text)
		if !ok {
			return
		}
		m.lists("slice_00009.tif")
		m.Settings = nil
		again, err := m.encode()
		must(t, err)
		if back, ok := findMetadata(again); ok && changes(m.parts(), back.parts()) != "" {
			t.Errorf("%s changes when it is stored", again)
		}
	})
}

func BenchmarkSave(b *testing.B) {
	for _, shape := range [][3]int{{1, 640, 640}, {16, 2048, 2048}} {
		samples := noise(shape, 1)
		for _, name := range names {
			for _, kind := range types[:2] {
				b.Run(fmt.Sprint(shape[0], "/", strings.Replace(name, "/", "-folder", 1), "/", kind), func(b *testing.B) {
					b.SetBytes(int64(4 * len(samples)))
					for b.Loop() {
						b.StopTimer()
						dir := b.TempDir()
						b.StartTimer()
						save(b, Spec{Path: in(dir, name), Shape: shape, Type: kind, Range: [2]float64{-1, 2}}, samples)
						b.StopTimer()
						must(b, os.RemoveAll(dir))
						b.StartTimer()
					}
				})
			}
		}
	}
}
