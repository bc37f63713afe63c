package zarr_test

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tomogl/tomogl/internal/format/zarr"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// version3 adds to a folder the arrays that zarr-python 3 wrote.
func version3(t testing.TB, folder string) string {
	t.Helper()
	archive, err := zip.OpenReader("../../../testdata/zarr/version3.zip")
	must(t, err)
	defer archive.Close()
	must(t, os.CopyFS(folder, archive))
	return folder
}

func openScan(path string) (*store.Array, error) { return zarr.Open(path, false) }

func TestReadsVersion3(t *testing.T) {
	folder := version3(t, formattest.Generate(t, `
a = (np.arange(105) * 37 % 251).reshape(3, 5, 7)
for name, t in {'default': 'f4', 'plain': 'u1', 'big-endian': 'f8', 'blosc': 'i4', 'lz4': 'f2'}.items():
    want(name, a.astype(t))
a = a.astype('u2')
for name in 'dots old-keys transposed transposed-twice shards shards-transposed shards-index-first ome'.split():
    want(name, a)
want('image', a.reshape(15, 7))
a[:2, :2, :4] = 9
want('gap', a)
`))
	formattest.CheckAll(t, folder, func(path string) (*store.Array, error) { return zarr.Open(path, true) })
}

func TestRefusalsOfVersion3(t *testing.T) {
	folder := version3(t, t.TempDir())
	must(t, os.Truncate(filepath.Join(folder, "shards/c/1/0/0"), 150))
	must(t, os.Truncate(filepath.Join(folder, "shards-index-first/c/1/0/0"), 120))
	must(t, os.Remove(filepath.Join(folder, "ome/s0/c/0/0/1/0/0")))
	must(t, os.WriteFile(filepath.Join(folder, "blosc/c/0/0/0"), []byte("12345678"), 0o600))
	formattest.CheckRefused(t, folder, openScan, map[string]string{
		"gap": "chunk [0 0 0] was never written", "delta": "numcodecs.delta", "complex": "complex64",
		"group": "name the folder", "shards": "index is damaged", "shards-index-first": "cut off",
		"ome": "1 of its 2 shards", "blosc": "checksum",
	})
}

func TestArrayThatChangesIsNotMixed(t *testing.T) {
	folder := version3(t, t.TempDir())
	rewrite := func(path string) error { return os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)) }
	appear := func(path string) error { return os.WriteFile(path, []byte("new"), 0o600) }
	must(t, os.Remove(filepath.Join(folder, "plain/c/1/0/0")))
	for name, change := range map[string]func(string) error{
		"default": rewrite, "shards": rewrite, "transposed": os.Remove, "plain": appear,
	} {
		a, err := zarr.Open(filepath.Join(folder, name), true)
		must(t, err)
		chunk := filepath.Join(folder, name, "c/1/0/0")
		must(t, change(chunk))
		if _, err := formattest.Packed(t, a, stack.Whole(a.Shape)); err == nil || !strings.Contains(err.Error(), chunk) {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}

func FuzzVersion3(f *testing.F) {
	const first = "c/0/0/0"
	seeds := os.DirFS(version3(f, f.TempDir()))
	names, _ := fs.Glob(seeds, "*/"+first)
	for _, name := range names {
		metadata, _ := fs.ReadFile(seeds, strings.TrimSuffix(name, first)+"zarr.json")
		chunk, _ := fs.ReadFile(seeds, name)
		f.Add(metadata, chunk)
	}
	folder := f.TempDir()
	must(f, os.MkdirAll(filepath.Join(folder, filepath.Dir(first)), 0o700))
	f.Fuzz(func(t *testing.T, metadata, chunk []byte) {
		must(t, os.WriteFile(filepath.Join(folder, "zarr.json"), metadata, 0o600))
		must(t, os.WriteFile(filepath.Join(folder, first), chunk, 0o600))
		a, err := zarr.Open(folder, true)
		if err != nil || slices.Max(a.Chunk[:]) > 100 {
			return
		}
		box := stack.Whole([3]int{min(a.Shape[0], 3), min(a.Shape[1], 5), min(a.Shape[2], 7)})
		if samples, err := formattest.Packed(t, a, box); err == nil && len(samples) == 0 {
			t.Fatal("an array without a type opened")
		}
	})
}
