package output

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tomogl/tomogl/array"
)

var childShape = [3]int{48, 70, 90}

func childSpec(path string) Spec {
	spec := testSpec(path, childShape, array.Uint16)
	spec.Overwrite, spec.Resume = true, true
	return spec
}

// TestMain turns the test binary into a run that other tests can kill.
func TestMain(m *testing.M) {
	path := os.Getenv("TOMOGL_TEST_OUTPUT")
	if path == "" {
		os.Exit(m.Run())
	}
	if err := runChild(path); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

// runChild prints a line before each step.
func runChild(path string) error {
	if os.Getenv("TOMOGL_TEST_FULL") != "" {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100_000, Max: 100_000}); err != nil {
			return err
		}
	}
	ctx, samples, size := context.Background(), noise(childShape, 1), childShape[1]*childShape[2]
	fmt.Println()
	w, err := Create(ctx, childSpec(path))
	if err != nil {
		return err
	}
	defer w.Close()
	for k, done := 0, w.Done(); k < len(done) && err == nil; k += 2 {
		if fmt.Println(); !done[k] {
			err = w.Write(ctx, k, samples[k*size:][:2*size], Counters{"repaired": 2})
		}
	}
	if fmt.Println(); err == nil {
		_, err = w.Commit(ctx)
	}
	return err
}

func child(t *testing.T, path string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), "TOMOGL_TEST_OUTPUT="+path)
	return cmd
}

func TestKilledTwentyTimesAndResumed(t *testing.T) {
	samples := noise(childShape, 1)
	eachFormat(t, func(t *testing.T, dir, name string) {
		spec, random := childSpec(in(dir, name)), rand.New(rand.NewPCG(20, 1))
		want, wantSummary := unbroken(t, spec, name, samples)
		save(t, Spec{Path: spec.Path, Shape: small}, noise(small, 2))
		earlier := snapshot(t, dir)
		for kill := range 20 {
			cmd := child(t, spec.Path)
			steps, err := cmd.StdoutPipe()
			must(t, err)
			must(t, cmd.Start())
			// The kills move through the run, and the last ones fall in Commit.
			lines := bufio.NewScanner(steps)
			for range 1 + min(25, random.IntN(3)+kill*3/2) {
				lines.Scan()
			}
			time.Sleep(time.Duration(random.IntN(300)) * time.Microsecond)
			must(t, cmd.Process.Kill())
			_ = cmd.Wait() // it was killed, unless it had ended
			if code := cmd.ProcessState.ExitCode(); code > 0 {
				t.Fatalf("run %d failed with status %d", kill, code)
			}
			// A sidecar may be missing for a moment, but is never the other volume's.
			got := visible(t, dir)
			holds := func(files map[string]string) bool {
				files = maps.Clone(files)
				if _, ok := got["/"+name+".json"]; !ok {
					delete(files, "/"+name+".json")
				}
				return maps.Equal(got, files)
			}
			if !holds(earlier) && !holds(want) {
				t.Fatalf("after kill %d the output is neither the earlier nor the new one", kill)
			}
		}
		if got := finish(t, create(t, spec), samples); got.SHA256 != wantSummary.SHA256 || got.Clipped != wantSummary.Clipped {
			t.Errorf("the summary is %+v, want %+v", got, wantSummary)
		}
		sameFiles(t, snapshot(t, dir), want)
	})
}

// A limit on the size of files fails a write as a full disk does, and needs no mount.
func TestFailedWriteKeepsTheEarlierOutputAndTheSlabs(t *testing.T) {
	samples := noise(childShape, 1)
	for _, name := range []string{"v.tif", "v.zarr"} {
		dir := t.TempDir()
		spec := childSpec(in(dir, name))
		want, _ := unbroken(t, spec, name, samples)
		save(t, Spec{Path: spec.Path, Shape: small}, noise(small, 2))
		earlier := snapshot(t, dir)

		cmd := child(t, spec.Path)
		cmd.Env = append(cmd.Env, "TOMOGL_TEST_FULL=1")
		if message, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(message), "file too large") {
			t.Fatalf("the run ended with %v: %s", err, message)
		}
		sameFiles(t, visible(t, dir), earlier)
		if got := finish(t, create(t, spec), samples); got.Resumed != 6 {
			t.Errorf("%d slices were resumed, want the 6 of the slabs that fit", got.Resumed)
		}
		sameFiles(t, snapshot(t, dir), want)
	}
}

func TestMemoryBoundsWhatAWriterHolds(t *testing.T) {
	shape := [3]int{6, 700, 900}
	samples := noise(shape, 1)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	eachFormat(t, func(t *testing.T, dir, name string) {
		spec := testSpec(in(dir, name), shape, array.Uint16)
		before := heap()
		w := create(t, spec)
		writeSlices(t, w, samples, 0, shape[0])
		const slack = 256 << 10 // the test's own garbage
		if held, bound := heap()-before, Memory(spec); held > bound+slack || bound > int64(len(samples)) {
			t.Errorf("the writer holds %d bytes and Memory says %d, for a volume of %d", held, bound, 4*len(samples))
		}
	})
}
