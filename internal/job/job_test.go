package job

import (
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/tools/simulate"
	"github.com/tomogl/tomogl/recon"
)

// writeScan returns the path of a new scan of the head, of shape (views, rows, columns).
func writeScan(t testing.TB, name, signal string, shape [3]int) string {
	t.Helper()
	path, radius := filepath.Join(t.TempDir(), name), float64(shape[2])/2
	scan := simulate.Scan{
		Object: simulate.SheppLogan, Radius: radius, Value: 1 / radius, Rows: shape[1], Columns: shape[2],
		Angles: recon.EvenAngles(shape[0], math.Pi), Center: recon.Middle(shape[2]), Signal: signal, Noise: 0.01,
	}
	if _, err := scan.Write(t.Context(), simulate.Target{Path: path, Progress: func(int, int) {}}); err != nil {
		t.Fatal(err)
	}
	return path
}

// open decides on a scan with settings given as names and values in turn.
func open(t testing.TB, path string, settings ...string) *Job {
	t.Helper()
	s := config.Defaults()
	for pair := range slices.Chunk(settings, 2) {
		if err := s.Set(pair[0], pair[1]); err != nil {
			t.Fatal(err)
		}
	}
	j, err := Open(t.Context(), path, s, Silent{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = j.Close() })
	return j
}

func run(t testing.TB, j *Job) Summary {
	t.Helper()
	backend, err := cpu.New(cpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	summary, err := j.Run(t.Context(), backend)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func TestSlicesSelectTheBinsThatHoldTheirRows(t *testing.T) {
	path := writeScan(t, "a.npy", "attenuation", [3]int{20, 11, 32})
	for _, c := range []struct {
		bin, rows string
		want      []int
	}{
		{"1", "2:9:3", []int{2, 5, 8}}, {"2", ":", []int{0, 1, 2, 3, 4}}, {"2", "3:7", []int{1, 2, 3}},
		{"2", "5", []int{2}}, {"2", "1::4", []int{0, 2, 4}}, {"3", "::2", []int{0, 1, 2}}, {"16", "7", []int{0}},
	} {
		if got := open(t, path, "bin", c.bin, "slices", c.rows).Selected(); !slices.Equal(got, c.want) {
			t.Errorf("--bin %s --slices %s: got %v, want %v", c.bin, c.rows, got, c.want)
		}
	}
}

func TestGuessesIgnoreTheSelection(t *testing.T) {
	path := writeScan(t, "a.npy", "counts", [3]int{40, 30, 128})
	whole, part := open(t, path), open(t, path, "slices", "29", "views", "3:9", "columns", "50:80", "memory", "1MiB")
	if whole.Signal != "counts" || whole.Air == "" || part.Signal != whole.Signal || part.Air != whole.Air {
		t.Errorf("the whole has %+v, and the part %+v", whole.Decisions, part.Decisions)
	}
}

// It runs in this process, so the race detector sees the whole pipeline.
func TestARunReportsItsStages(t *testing.T) {
	dir := t.TempDir()
	summary := run(t, open(t, writeScan(t, "a.npy", "counts", [3]int{60, 70, 64}),
		"output", filepath.Join(dir, "b.tif"), "preview", filepath.Join(dir, "b.png"), "bin", "2", "dtype", "uint8", "slices", "4:"))
	if timing := summary.Timing; min(timing.Wall, timing.Read, timing.Compute, timing.Store, timing.Stages["backproject"]) <= 0 ||
		summary.Updates != 33*32*32*60 || summary.Range == nil {
		t.Errorf("got %+v", summary)
	}
}

func BenchmarkDecide(b *testing.B) {
	path := writeScan(b, "a.npy", "counts", [3]int{256, 32, 2048})
	for b.Loop() {
		open(b, path)
	}
}

// BenchmarkRun compares ready sinograms with raw counts, which should be nearly as fast.
func BenchmarkRun(b *testing.B) {
	for name, signal := range map[string]string{"a.npy": "attenuation", "a.h5": "counts"} {
		b.Run(signal, func(b *testing.B) {
			path, dir := writeScan(b, name, signal, [3]int{1024, 64, 1024}), b.TempDir()
			var updates int64
			for i := 0; b.Loop(); i++ {
				updates += run(b, open(b, path, "output", filepath.Join(dir, strconv.Itoa(i)+".raw"))).Updates
			}
			b.ReportMetric(float64(updates)/1e9/b.Elapsed().Seconds(), "GU/s")
		})
	}
}
