package output

import (
	"errors"
	"io"
	"math"
	"os"
	"testing"

	"github.com/tomogl/tomogl/array"
)

var small = [3]int{4, 3, 5}

// wantRefusal checks that both Check and Create refuse spec, and leave dir as it was.
func wantRefusal(t *testing.T, dir string, spec Spec, words ...string) {
	t.Helper()
	before := snapshot(t, dir)
	refused(t, check(spec), append(words, spec.Path)...)
	_, err := Create(t.Context(), spec)
	refused(t, err, words...)
	sameFiles(t, snapshot(t, dir), before)
}

func TestBadRequestsAreRefusedByName(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"file", "folder.tif/x", "mine.npy.json", "mine.tif.partial/x", "other/slice_00000.tif", "other.zarr/.zattrs"} {
		put(t, in(dir, name), "{}")
	}
	must(t, os.Symlink("nowhere", in(dir, "broken.tif")))
	for name, want := range map[string]string{
		"v.png": ".tif, .npy", "other": "in / for a folder", "absent/v.tif": "does not exist", "file/v.tif": "cannot use the folder",
		"file/": "is a file", "folder.tif": "is a folder", "mine.npy": "mine.npy.json", "mine.tif": "mine.tif.partial",
		"other/": "slice_00000.tif", "other.zarr": ".zattrs", "broken.tif": "leads nowhere",
	} {
		wantRefusal(t, dir, Spec{Path: in(dir, name), Shape: small, Overwrite: true}, want)
	}
	for want, spec := range map[string]Spec{
		"is empty":     {Shape: [3]int{0, 3, 5}},
		"too large":    {Shape: [3]int{1 << 30, 1 << 30, 1 << 30}},
		"disk space":   {Shape: [3]int{1 << 16, 1 << 17, 1 << 17}},
		"2 dimensions": {Shape: small, Dims: 2},
		"--dtype":      {Shape: small, Type: array.Int32},
		"range 1:1":    {Shape: small, Type: array.Uint8, Range: [2]float64{1, 1}},
		"range 0:NaN":  {Shape: small, Type: array.Uint8, Range: [2]float64{0, math.NaN()}},
	} {
		spec.Path = in(dir, "v.tif")
		wantRefusal(t, dir, spec, want)
	}
}

func TestEndingsPickTheFormat(t *testing.T) {
	for path, want := range map[string]string{"A.TIFF": ".tif", "a.b.hdf5": ".h5", "a.ome.zarr/": ".zarr"} {
		if f, err := formatOf(path); err != nil || f.endings[0] != want {
			t.Errorf("%s gives %v, %v; want %s", path, f, err, want)
		}
	}
	for _, path := range []string{"./", "../", "a.tif/", "a.b/"} {
		if f, _ := formatOf(path); f != tiffFolder {
			t.Errorf("%s is not a TIFF folder", path)
		}
	}
}

func TestEarlierOutputStaysUntilTheNewOneIsComplete(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir, name string) {
		save(t, testSpec(in(dir, name), resumeShape, array.Uint8), noise(resumeShape, 1))
		earlier := snapshot(t, dir)
		spec, samples := testSpec(in(dir, name), small, array.Float32), noise(small, 2)
		wantRefusal(t, dir, spec, "exists", "--overwrite")
		refused(t, check(Spec{Path: spec.Path}), "exists")

		spec.Overwrite = true
		must(t, create(t, spec).Close())
		sameFiles(t, snapshot(t, dir), earlier)

		w := create(t, spec)
		writeSlices(t, w, samples, 0, 3)
		_, err := w.Commit(t.Context())
		refused(t, err, "slice 3")
		sameFiles(t, visible(t, dir), earlier)

		finish(t, w, samples)
		want, _ := unbroken(t, spec, name, samples)
		sameFiles(t, snapshot(t, dir), want)
	})
}

func TestInputsAreNeverReplaced(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"scan.tif", "out/deep/scan.h5", "v.tif.partial/lock", "v.raw.json"} {
		put(t, in(dir, name), "measured")
	}
	must(t, os.Symlink("scan.tif", in(dir, "soft.tif")))
	must(t, os.Link(in(dir, "scan.tif"), in(dir, "hard.tif")))
	must(t, os.Symlink("out/deep/scan.h5", in(dir, "into.h5")))
	must(t, os.Symlink("../scan.tif", in(dir, "out/outward.tif")))
	must(t, os.Symlink("out/deep", in(dir, "deep")))
	for _, pair := range [][2]string{
		{"scan.tif", "scan.tif"}, {"soft.tif", "scan.tif"}, {"scan.tif", "soft.tif"}, {"hard.tif", "scan.tif"},
		{"deep/../../scan.tif", "scan.tif"}, {"out/", "out"}, {"out/", "out/deep/scan.h5"}, {"out/", "into.h5"},
		{"out/", "out/outward.tif"}, {"out/", "deep/scan.h5"}, {"./", "scan.tif"}, {"v.tif", "v.tif.partial/lock"}, {"v.raw", "v.raw.json"},
	} {
		f := Files{Volumes: []Spec{{Path: in(dir, pair[0]), Shape: small, Overwrite: true}}, Reads: []string{in(dir, pair[1])}}
		refused(t, f.Check(), "the input "+f.Reads[0], pair[0])
	}
	// Beside the frames of a scan is a usual place for its slices.
	must(t, Files{Volumes: []Spec{{Path: in(dir, "out/rec/")}}, Reads: []string{in(dir, "out")}}.Check())
}

func TestFolderKeepsWhatIsNotOurs(t *testing.T) {
	for _, name := range []string{"v/", "v.zarr/"} {
		for _, fromInside := range []bool{false, true} {
			dir := t.TempDir()
			must(t, os.Mkdir(in(dir, name), 0o750))
			spec := testSpec(in(dir, name), resumeShape, array.Float32)
			folder, err := os.Stat(spec.Path)
			must(t, err)
			if fromInside {
				t.Chdir(spec.Path)
			}
			save(t, spec, noise(resumeShape, 1))

			spec.Shape, spec.Overwrite = small, true
			want, _ := unbroken(t, spec, name, noise(small, 2))
			w := create(t, spec)
			for _, foreign := range []string{"notes.txt", "slice_best.tif"} {
				put(t, spec.Path+foreign, foreign)
				want["/"+name+foreign] = foreign
			}
			finish(t, w, noise(small, 2))
			sameFiles(t, snapshot(t, dir), want)
			if now, err := os.Stat(spec.Path); err != nil || now.Mode() != folder.Mode() || fromInside && !os.SameFile(now, folder) {
				t.Errorf("%s lost its permissions, or the shell inside it its folder (%v)", name, err)
			}
		}
	}
}

func TestStraySliceIsNeitherRemovedNorMixedIn(t *testing.T) {
	dir := t.TempDir()
	spec := testSpec(in(dir, "v/"), small, array.Float32)
	save(t, spec, noise(small, 1))
	put(t, spec.Path+"slice_00008.tif", "another program's")
	spec.Overwrite = true
	wantRefusal(t, dir, spec, "slice_00008.tif")
}

func TestLinkedOutputIsWrittenWhereItLeads(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(in(dir, "scratch"), 0o777))
	must(t, os.Symlink("scratch", in(dir, "v")))
	save(t, Spec{Path: in(dir, "v/"), Shape: small}, noise(small, 1))
	if _, ok := snapshot(t, dir)["/scratch/slice_00003.tif"]; !ok {
		t.Error("the slices are not behind the link")
	}
}

func TestSecondRunIsRefused(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir, name string) {
		spec, samples := testSpec(in(dir, name), small, array.Float32), noise(small, 1)
		want, _ := unbroken(t, spec, name, samples)
		w := create(t, spec)
		writeSlices(t, w, samples, 0, 1)
		spec.Overwrite = true
		_, err := Create(t.Context(), spec)
		refused(t, err, "another run")
		finish(t, w, samples)
		sameFiles(t, snapshot(t, dir), want)
	})
}

func TestFileMadeDuringTheRunIsKept(t *testing.T) {
	dir := t.TempDir()
	w := create(t, Spec{Path: in(dir, "v.tif"), Shape: small})
	writeSlices(t, w, noise(small, 1), 0, small[0])
	put(t, in(dir, "v.tif"), "new")
	_, err := w.Commit(t.Context())
	refused(t, err, "--overwrite")
	sameFiles(t, visible(t, dir), map[string]string{"": "", "/v.tif": "new"})
}

func TestWriteRefusesWrongSlabs(t *testing.T) {
	w, samples := create(t, Spec{Path: in(t.TempDir(), "v.raw"), Shape: small}), noise(small, 1)
	writeSlices(t, w, samples, 1, 2)
	refused(t, w.Write(t.Context(), 0, samples[:16], nil), "whole slices")
	refused(t, w.Write(t.Context(), 3, samples[:30], nil), "outside")
	refused(t, w.Write(t.Context(), 0, samples[:30], nil), "before")
	must(t, w.Close())
	refused(t, w.Write(t.Context(), 0, samples[:15], nil), "closed")
}

func TestSmallFileAppearsOnlyWhenComplete(t *testing.T) {
	dir := t.TempDir()
	writing := func(text string, result error) func(io.Writer) error {
		return func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, result)
		}
	}
	file := File{Path: in(dir, "a.png")}
	must(t, file.Write(writing("first", nil)))
	refused(t, file.Write(writing("second", nil)), "a.png", "--overwrite")
	file.Overwrite = true
	refused(t, file.Write(writing("half", io.ErrShortWrite)), "short write")
	refused(t, Files{Small: []File{file}, Reads: []string{file.Path}}.Check(), "the input")
	sameFiles(t, snapshot(t, dir), map[string]string{"": "", "/a.png": "first"})
	must(t, file.Write(writing("third", nil)))
	sameFiles(t, snapshot(t, dir), map[string]string{"": "", "/a.png": "third"})
}
