package output

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
)

var resumeShape = [3]int{9, 40, 70}

// interrupt leaves slabs 0:3, 3:4 and 6:8 of spec for another run, and returns the work folder.
func interrupt(t *testing.T, spec Spec, samples []float32) string {
	t.Helper()
	w := create(t, spec)
	for _, slab := range [][2]int{{0, 3}, {3, 4}, {6, 8}} {
		writeSlices(t, w, samples, slab[0], slab[1])
	}
	must(t, w.Close())
	return w.Partial()
}

func wantDone(t *testing.T, w *Writer, want ...int) {
	t.Helper()
	var got []int
	for k, done := range w.Done() {
		if done {
			got = append(got, k)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("slices %v are done, want %v", got, want)
	}
}

func TestResumedRunEqualsUnbrokenRun(t *testing.T) {
	samples := noise(resumeShape, 4)
	eachFormat(t, func(t *testing.T, _, name string) {
		for _, kind := range types {
			dir := t.TempDir()
			spec := testSpec(in(dir, name), resumeShape, kind)
			files, want := unbroken(t, spec, name, samples)
			spec.Digest = false
			interrupt(t, spec, samples)
			sameFiles(t, visible(t, dir), map[string]string{"": ""})

			// The second round finds the output finished.
			spec.Digest, spec.Resume = true, true
			for _, want.Resumed = range []int{6, 9} {
				if got := finish(t, create(t, spec), samples); !reflect.DeepEqual(got, want) {
					t.Errorf("%v: the summary is %+v, want %+v", kind, got, want)
				}
				sameFiles(t, snapshot(t, dir), files)
			}
		}
	})
}

func TestResumeRedoesSlabsThatAPowerCutDamaged(t *testing.T) {
	samples, size := noise(resumeShape, 5), int64(4*resumeShape[1]*resumeShape[2])
	// Each place lies in slice 1.
	places := map[string]struct {
		file   string
		offset int64
	}{
		"v.raw": {"data", size + 100}, "v.zarr": {"data/0/0/0/0", size + 100},
		"v/": {"data/slice_00009.tif", 100}, "head/": {"data/slice_00009.tif", 4}, "tail/": {"data/slice_00009.tif", size + 64},
	}
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			spec := testSpec(in(dir, name), resumeShape, array.Float32)
			files, _ := unbroken(t, spec, name, samples)
			file, err := os.OpenFile(in(interrupt(t, spec, samples), place.file), os.O_WRONLY, 0)
			must(t, err)
			_, err = file.WriteAt(make([]byte, 512), place.offset)
			must(t, err)
			must(t, file.Close())

			spec.Resume = true
			w := create(t, spec)
			wantDone(t, w, 3, 6, 7)
			finish(t, w, samples)
			sameFiles(t, snapshot(t, dir), files)
		})
	}
}

func TestResumeSurvivesATornRecord(t *testing.T) {
	dir, samples := t.TempDir(), noise(resumeShape, 6)
	spec := testSpec(in(dir, "v.tif"), resumeShape, array.Float32)
	files, _ := unbroken(t, spec, "v.tif", samples)
	path := in(interrupt(t, spec, samples), "record")
	info, err := os.Stat(path)
	must(t, err)
	must(t, os.Truncate(path, info.Size()-9))

	// What is appended after the tear must count too.
	spec.Resume = true
	w := create(t, spec)
	wantDone(t, w, 0, 1, 2, 3)
	writeSlices(t, w, samples, 8, 9)
	must(t, w.Close())
	w = create(t, spec)
	wantDone(t, w, 0, 1, 2, 3, 8)
	finish(t, w, samples)
	sameFiles(t, snapshot(t, dir), files)
}

func TestResumeRefusesChangesAndKeepsTheSlabs(t *testing.T) {
	dir, samples := t.TempDir(), noise(resumeShape, 7)
	spec := testSpec(in(dir, "v.h5"), resumeShape, array.Uint16)
	spec.Resume = true
	refuseChanges := func() {
		before := snapshot(t, dir)
		for want, change := range map[string]func(*Spec){
			`center was "295.5" and is now "296"`: func(s *Spec) { s.Identity = map[string]string{"center": "296"} },
			"output shape":                        func(s *Spec) { s.Shape[0]++ },
			"output type":                         func(s *Spec) { s.Type = array.Uint8 },
			"output range":                        func(s *Spec) { s.Range[1] = 2 },
			"first slice":                         func(s *Spec) { s.FirstSlice++ },
		} {
			changed := spec
			change(&changed)
			refused(t, check(changed), want)
			_, err := Create(t.Context(), changed)
			refused(t, err, want, "v.h5")
			sameFiles(t, snapshot(t, dir), before)
		}
	}
	interrupt(t, spec, samples)
	refuseChanges()
	finish(t, create(t, spec), samples)
	refuseChanges()

	spec.FirstSlice, spec.Overwrite = 0, true
	wantDone(t, create(t, spec))
}

func TestRecordOfAnotherVersionIsKept(t *testing.T) {
	dir := t.TempDir()
	line := `{"tomogl_record":2}`
	put(t, in(dir, "v.raw.partial/record"), fmt.Sprintf("%08x %s\n", crc32.ChecksumIEEE([]byte(line)), line))
	put(t, in(dir, "v.raw.partial/data"), "hours of work")
	_, err := Create(t.Context(), Spec{Path: in(dir, "v.raw"), Shape: resumeShape, Resume: true})
	refused(t, err, "another version", "--resume")
	if snapshot(t, dir)["/v.raw.partial/data"] != "hours of work" {
		t.Error("the data is gone")
	}
}

func TestOnlyOverwriteDiscardsAnotherRun(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir, name string) {
		interrupt(t, testSpec(in(dir, name), resumeShape, array.Float32), noise(resumeShape, 8))
		spec := testSpec(in(dir, name), [3]int{2, 3, 4}, array.Float32)
		samples := noise(spec.Shape, 9)
		files, _ := unbroken(t, spec, name, samples)
		wantRefusal(t, dir, spec, "an interrupted run", "output shape", "--overwrite")
		spec.Overwrite = true
		w := create(t, spec)
		if notes := strings.Join(w.Notes(), ""); !strings.Contains(notes, "discarded") {
			t.Errorf("the notes are %q", notes)
		}
		finish(t, w, samples)
		sameFiles(t, snapshot(t, dir), files)
	})
}

func TestResumeRemembersOverwrite(t *testing.T) {
	spec, samples := testSpec(in(t.TempDir(), "v.tif"), resumeShape, array.Float32), noise(resumeShape, 10)
	put(t, spec.Path, "earlier")
	spec.Overwrite = true
	interrupt(t, spec, samples)
	spec.Overwrite, spec.Resume = false, true
	if got := finish(t, create(t, spec), samples); got.Resumed != 6 {
		t.Errorf("%d slices were resumed, want 6", got.Resumed)
	}
}

func TestFinishedFolderWithALostSliceIsNotTakenAsDone(t *testing.T) {
	spec := testSpec(in(t.TempDir(), "v/"), resumeShape, array.Uint8)
	save(t, spec, noise(resumeShape, 11))
	must(t, os.Remove(spec.Path+"slice_00011.tif"))
	spec.Resume = true
	_, err := Create(t.Context(), spec)
	refused(t, err, "slice_00011.tif", "--overwrite")
}

func TestCancelledCommitCanBeResumed(t *testing.T) {
	samples := noise(resumeShape, 13)
	eachFormat(t, func(t *testing.T, dir, name string) {
		spec := testSpec(in(dir, name), resumeShape, array.Float32)
		files, _ := unbroken(t, spec, name, samples)
		w := create(t, spec)
		writeSlices(t, w, samples, 0, resumeShape[0])
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := w.Commit(ctx)
		refused(t, err, "canceled")
		must(t, w.Close())
		sameFiles(t, visible(t, dir), map[string]string{"": ""})
		spec.Resume = true
		finish(t, create(t, spec), nil)
		sameFiles(t, snapshot(t, dir), files)
	})
}
