package output

import (
	"slices"
	"testing"

	"github.com/tomogl/tomogl/array"
)

func TestReplacedNamesAllThatARunWouldLose(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir, name string) {
		spec, samples := testSpec(in(dir, name), resumeShape, array.Float32), noise(resumeShape, 1)
		f := Files{Volumes: []Spec{spec}, Small: []File{{Path: in(dir, "p.png")}, {Path: in(dir, "r.html")}}}
		want := func(paths ...string) {
			t.Helper()
			if got := f.Replaced(); !slices.Equal(got, paths) {
				t.Errorf("got %v, want %v", got, paths)
			}
		}
		want()
		save(t, spec, samples)
		put(t, in(dir, "r.html"), "earlier")
		spec.Overwrite = true
		work := interrupt(t, spec, samples)
		want(spec.Path, in(dir, "r.html"))
		f.Volumes[0].Identity = map[string]string{"center": "1"}
		want(spec.Path, work, in(dir, "r.html"))
	})
}
