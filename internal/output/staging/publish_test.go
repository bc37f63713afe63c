package staging

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var errStopped = errors.New("stopped")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func putAll(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, contents := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(contents), 0o666))
	}
}

func readAll(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(contents)
		return err
	}))
	return files
}

// scenario is one way in which an output replaces another.
type scenario struct {
	kind                Kind
	before, data, after map[string]string
	marker              string // if this file exists, the output claims to be complete
	inside, noExchange  bool
}

func scenarios() map[string]scenario {
	folder := scenario{
		kind:   Kind{Owns: func(name string) bool { return len(name) == 1 }, Manifest: "m"},
		before: map[string]string{"v/m": "old", "v/1": "old", "v/2/3": "old", "v/2/deep": "mine", "v/notes": "mine", "v/sub/1": "mine"},
		data:   map[string]string{"data/m": "new", "data/1": "new", "data/4": "new"},
		after:  map[string]string{"v/m": "new", "v/1": "new", "v/4": "new", "v/2/deep": "mine", "v/notes": "mine", "v/sub/1": "mine"},
		marker: "v/m",
	}
	folder.data["data/2/5"], folder.after["v/2/5"] = "new", "new"
	alone := folder
	alone.before, alone.after = ours(folder.before), ours(folder.after)
	inPlace, twoSteps := folder, alone
	inPlace.inside, twoSteps.noExchange = true, true
	return map[string]scenario{
		"exchange": alone, "among others": folder, "in place": inPlace, "two steps": twoSteps,
		"sidecar": {
			kind:   Kind{Sidecar: true},
			before: map[string]string{"v": "old", "v.json": "old"},
			data:   map[string]string{"data": "new"},
			after:  map[string]string{"v": "new", "v.json": "new"},
			marker: "v.json",
		},
	}
}

// ours keeps the output's own files.
func ours(files map[string]string) map[string]string {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(name, contents string) bool { return contents == "mine" || strings.Contains(name, ".partial") })
	return files
}

// publishUntil publishes as a run that dies before renaming number stop, and reports whether it did.
func publishUntil(t *testing.T, w *Work, s scenario, stop int) (stopped bool) {
	realRename, realExchange, realRemove := rename, exchange, remove
	defer func() {
		rename, exchange, remove = realRename, realExchange, realRemove
		if stopped = recover() != nil; stopped {
			must(t, w.lock.Close())
		}
	}()
	counted := func(step func(a, b string) error) func(a, b string) error {
		return func(a, b string) error {
			if stop--; stop < 0 {
				panic(errStopped)
			}
			return step(a, b)
		}
	}
	rename, exchange = counted(realRename), counted(realExchange)
	remove = func(path string) error { return counted(func(a, _ string) error { return realRemove(a) })(path, "") }
	if s.noExchange {
		exchange = func(string, string) error { return errors.ErrUnsupported }
	}
	must(t, w.Publish([]byte("new")))
	must(t, w.Release(false))
	return false
}

func TestDeathAtEveryStepOfPublishingLosesNothing(t *testing.T) {
	for name, s := range scenarios() {
		t.Run(name, func(t *testing.T) {
			for stop, stopped := 0, true; stopped; stop++ {
				dir := t.TempDir()
				putAll(t, dir, s.before)
				lock := func() *Work {
					place, err := Locate(filepath.Join(dir, "v"), s.kind)
					must(t, err)
					w, err := place.Lock()
					must(t, err)
					return w
				}
				if s.inside {
					t.Chdir(filepath.Join(dir, "v"))
				}
				w := lock()
				putAll(t, w.Dir, s.data)
				stopped = publishUntil(t, w, s, stop)

				got := readAll(t, dir)
				if _, claims := got[s.marker]; claims && !maps.Equal(ours(got), ours(s.before)) && !maps.Equal(ours(got), ours(s.after)) {
					t.Errorf("stopped before step %d, a mixture looks complete: %v", stop, got)
				}
				for name, contents := range s.before {
					if contents == "mine" && got[name] != contents {
						t.Errorf("stopped before step %d, %s has left its place: %v", stop, name, got)
					}
				}
				if !stopped && (stop < 2 || !maps.Equal(got, s.after)) {
					t.Errorf("publishing took %d steps and left %v", stop, got)
				}
				// The next run tidies up, wherever it is started.
				t.Chdir(dir)
				must(t, lock().Release(false))
				if got := readAll(t, dir); !maps.Equal(got, s.before) && !maps.Equal(got, s.after) {
					t.Errorf("stopped before step %d, the next run leaves %v", stop, got)
				}
			}
		})
	}
}
