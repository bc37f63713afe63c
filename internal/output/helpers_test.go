package output

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
)

// names has one output name for each format.
var names = []string{"v.tif", "v.npy", "v.raw", "v.h5", "v.mrc", "v.zarr", "v/"}

// in joins without cleaning, which would drop a folder's trailing separator.
func in(dir, name string) string { return dir + "/" + name }

func testSpec(path string, shape [3]int, t array.Type) Spec {
	return Spec{
		Path: path, Shape: shape, Type: t, Range: [2]float64{-0.5, 1}, Digest: true, Threads: 3,
		VoxelSize: 0.65e-4, SliceSpacing: 2, FirstSlice: 7, SliceStep: 2, Unit: "1/cm",
		Settings: map[string]any{"center": 295.5, "input": "a=b \"µ\" \\u 🦷\n.h5"},
		Identity: map[string]string{"center": "295.5", "input": "scan\xff.h5"},
	}
}

// noise returns samples from -0.6 to 1.1, so that some are clipped at either end.
func noise(shape [3]int, seed uint64) []float32 {
	random := rand.New(rand.NewPCG(seed, 1))
	samples := make([]float32, shape[0]*shape[1]*shape[2])
	for i := range samples {
		samples[i] = float32(random.Float32()*1.7) - 0.6
	}
	return samples
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t testing.TB, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("error %q lacks %q", err, word)
		}
	}
}

func save(t testing.TB, spec Spec, samples []float32) Summary {
	t.Helper()
	summary, err := Save(t.Context(), spec, samples)
	must(t, err)
	return summary
}

func create(t testing.TB, spec Spec) *Writer {
	t.Helper()
	must(t, check(spec))
	w, err := Create(t.Context(), spec)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

// writeSlices writes slices from:to as one slab, with one repair for each.
func writeSlices(t testing.TB, w *Writer, samples []float32, from, to int) {
	t.Helper()
	size := w.job.sliceSamples()
	must(t, w.Write(t.Context(), from, samples[from*size:to*size], Counters{"repaired": int64(to - from)}))
}

// finish writes the slices that are not done, one by one, and commits.
func finish(t testing.TB, w *Writer, samples []float32) Summary {
	t.Helper()
	for k, done := range w.Done() {
		if !done {
			writeSlices(t, w, samples, k, k+1)
		}
	}
	summary, err := w.Commit(t.Context())
	must(t, err)
	return summary
}

// snapshot returns the contents of everything below dir, by relative path.
func snapshot(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var contents []byte
		if err == nil && entry.Type().IsRegular() {
			contents, err = os.ReadFile(path)
		}
		files[strings.TrimPrefix(path, dir)] = string(contents)
		return err
	}))
	return files
}

// visible is snapshot without work folders.
func visible(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := snapshot(t, dir)
	maps.DeleteFunc(files, func(path, _ string) bool { return strings.Contains(path, ".partial") })
	return files
}

func sameFiles(t testing.TB, got, want map[string]string) {
	t.Helper()
	gotNames, wantNames := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))
	if !slices.Equal(gotNames, wantNames) {
		t.Fatalf("the files are %v, want %v", gotNames, wantNames)
	}
	for name := range want {
		if got[name] != want[name] {
			t.Errorf("%s differs", name)
		}
	}
}

func put(t testing.TB, path, contents string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(contents), 0o666))
}

// eachFormat runs a subtest for every format, in an empty folder.
func eachFormat(t *testing.T, test func(t *testing.T, dir, name string)) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(t, t.TempDir(), name) })
	}
}

// unbroken returns the files and the summary of a run that nothing interrupted.
func unbroken(t testing.TB, spec Spec, name string, samples []float32) (map[string]string, Summary) {
	t.Helper()
	dir := t.TempDir()
	spec.Path, spec.Digest = in(dir, name), true
	summary := finish(t, create(t, spec), samples)
	return snapshot(t, dir), summary
}
