package tomogl_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
	"github.com/tomogl/tomogl/internal/testkit/oracle"
	"github.com/tomogl/tomogl/internal/tools/simulate"
	"github.com/tomogl/tomogl/recon"
)

// options returns those of a line such as "bin=2 center=middle". They are for the CPU, and ask for the digest.
func options(t testing.TB, line string) tomogl.Options {
	t.Helper()
	return tomogl.Options{Settings: config.Settings(beamline.Settings(t, "backend=cpu json=true "+line))}
}

func decide(ctx context.Context, a input.Arrays, o tomogl.Options) (*tomogl.Recipe, error) {
	scan, err := tomogl.OpenArrays(ctx, tomogl.Arrays(a), o)
	if err != nil {
		return nil, err
	}
	return scan.Decide(ctx)
}

func toFile(ctx context.Context, a input.Arrays, o tomogl.Options) (*tomogl.Summary, error) {
	recipe, err := decide(ctx, a, o)
	if err != nil {
		return nil, err
	}
	return recipe.Run(ctx)
}

func toMemory(ctx context.Context, a input.Arrays, o tomogl.Options) ([]float32, *tomogl.Summary, error) {
	recipe, err := decide(ctx, a, o)
	if err != nil {
		return nil, nil, err
	}
	shape := recipe.Shape()
	volume := make([]float32, shape[0]*shape[1]*shape[2])
	summary, err := recipe.RunInto(ctx, volume)
	return volume, summary, err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// flawed returns a scan with a zinger, a stripe and a dead pixel.
func flawed(views, rows, columns int) input.Arrays {
	a := beamline.Head(views, rows, columns, float64(columns)/2)
	*beamline.Sample(a, 5, 2, 20), *beamline.Sample(a, 9, 3, 25) = 60000, 0
	for i := range views * rows {
		*beamline.Sample(a, i/rows, i%rows, 17) -= 900
	}
	return a
}

const (
	cone  = "geometry=cone source-axis=90mm source-detector=200mm pixel-size=0.2mm "
	phase = "phase=paganin delta-beta=50 energy=25keV propagation-distance=50mm pixel-size=2um "
)

func TestFilesAndArraysAreEquals(t *testing.T) {
	t.Chdir(t.TempDir())
	a := flawed(48, 10, 40)
	for name, frames := range map[string]array.Array{"scan": a.Projections, "flats": a.Flats, "darks": a.Darks} {
		must(t, os.WriteFile(name+".raw", frames.Data, 0o666))
	}
	const file = " shape=48,10,40 input-dtype=uint16 flats=flats.raw darks=darks.raw angles=0:360 " +
		"output=out.raw overwrite=true"
	// The same samples, stored as sinograms with their columns backwards.
	reordered := a
	reordered.Projections = array.New(make([]byte, len(a.Projections.Data)), array.Uint16, [3]int{10, 48, 40}).
		Permute([3]int{1, 0, 2}).Flip(2)
	array.Copy(reordered.Projections, a.Projections)
	for _, line := range []string{"", "bin=2 slices=2: rings=all zingers=auto", phase + "tilt=0.5", cone + "slices=::3"} {
		want, err := tomogl.Reconstruct(t.Context(), "scan.raw", options(t, line+file))
		must(t, err)
		stored, err := os.ReadFile("out.raw")
		must(t, err)
		for _, arrays := range []input.Arrays{a, reordered} {
			volume, got, err := toMemory(t.Context(), arrays, options(t, line+" angles=0:360"))
			must(t, err)
			if got.SHA256 != want.SHA256 || !slices.Equal(array.Of(volume, [3]int{1, 1, len(volume)}).Data, stored) {
				t.Errorf("%s: the arrays give %v, and the file %v", line, got.SHA256, want.SHA256)
			}
			if !slices.Equal(got.Warnings, want.Warnings) || len(got.Warnings) == 0 {
				t.Errorf("%s: the arrays give %q, and the file %q", line, got.Warnings, want.Warnings)
			}
		}
	}
}

func TestARunInMemoryWritesOnlyItsPreviewAndReport(t *testing.T) {
	t.Chdir(t.TempDir())
	o := options(t, "preview=a.png report=a.html output=a.tif dtype=uint8 slices=2:9 views=1: bin=2")
	_, summary, err := toMemory(t.Context(), flawed(48, 10, 40), o)
	must(t, err)
	var printed struct {
		Updates       int
		Output, Dtype string
	}
	text, err := json.Marshal(summary)
	must(t, errors.Join(err, json.Unmarshal(text, &printed)))
	if !exists("a.png") || !exists("a.html") || exists("a.tif") || printed.Output != "" || printed.Dtype != "float32" {
		t.Errorf("got %s", text)
	}
	page, err := os.ReadFile("a.html")
	if err != nil || strings.Contains(string(page), "tomogl recon") {
		t.Errorf("the report has a command, though none could repeat this run: %v", err)
	}
	busy := summary.StageSeconds
	if printed.Updates != 4*20*20*47 ||
		min(busy["read"], busy["compute"], busy["write"], busy["compute.backproject"]) <= 0 {
		t.Errorf("got %s", text)
	}
}

func TestARecipesSettingsRepeatItWithoutGuessing(t *testing.T) {
	a := flawed(48, 10, 40)
	a.Flats, a.Darks, a.Angles = array.Array{}, array.Array{}, nil
	recipe, err := decide(t.Context(), a, options(t, "views=:24 tilt=auto"))
	must(t, err)
	want, err := recipe.RunInto(t.Context(), make([]float32, 10*40*40))
	must(t, err)
	again := tomogl.Options{Settings: recipe.Settings(), Observer: tomogl.Observer{Note: func(text string) {
		if strings.Contains(text, "guess") || strings.Contains(text, "found") || strings.Contains(text, "assumed") {
			t.Errorf("%q leave something open: %s", recipe.Settings().Flags(), text)
		}
	}}}
	_, got, err := toMemory(t.Context(), a, again)
	if err != nil || got.SHA256 != want.SHA256 {
		t.Errorf("%q give other samples: %v", recipe.Settings().Flags(), err)
	}
}

func TestBadArraysAreRefused(t *testing.T) {
	good := beamline.Head(20, 2, 16, 7.5)
	for want, spoil := range map[string]func(*input.Arrays){
		"projections is empty": func(a *input.Arrays) { a.Projections = array.Array{} },
		"array of projections": func(a *input.Arrays) { a.Projections.Data = a.Projections.Data[:9] },
		"has 19 angles":        func(a *input.Arrays) { a.Angles = a.Angles[1:] },
		"does not fit frames":  func(a *input.Arrays) { a.Flats = a.Flats.Slice(2, 0, 9, 1) },
	} {
		a := good
		spoil(&a)
		if _, err := decide(t.Context(), a, options(t, "")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	recipe, err := decide(t.Context(), good, options(t, ""))
	must(t, err)
	if _, err := recipe.RunInto(t.Context(), make([]float32, 7)); err == nil || !strings.Contains(err.Error(), "has 512") {
		t.Errorf("a short dst gives %v", err)
	}
}

func TestOneChangedSampleOfAnArrayForbidsResuming(t *testing.T) {
	a, o := flawed(48, 30, 40), options(t, "center=20 resume=true output="+filepath.Join(t.TempDir(), "a.npy"))
	for range 2 {
		_, err := toFile(t.Context(), a, o)
		must(t, err)
	}
	*beamline.Sample(a, 1, 0, 20)++ // which the survey does not see
	if _, err := toFile(t.Context(), a, o); err == nil || !strings.Contains(err.Error(), "input files changed") {
		t.Errorf("got %v", err)
	}
}

// Each run waits in its first slab for the others, so that they surely overlap.
func TestRunsInOneProcessDoNotDisturbEachOther(t *testing.T) {
	a := flawed(64, 120, 64)
	const line = "center=32 rings=sorting zingers=auto tilt=0.4 "
	budgets := []string{"threads=1 memory=4MiB", "threads=7 memory=1GiB", "threads=3 memory=7MiB"}
	shared := tomogl.OpenDevice(options(t, "").Settings)
	defer shared.Close()
	// run returns the digest, and how the slices were cut into slabs.
	run := func(i int, meet func()) (string, error) {
		o, slabs := options(t, line+budgets[i]), 0
		if i > 0 {
			o.Device = shared
		}
		o.Observer.Progress = func(task string, done, _ int) {
			if task == "reconstructing" && done > 0 {
				slabs++
				meet()
			}
		}
		_, summary, err := toMemory(t.Context(), a, o)
		if err != nil {
			return "", err
		}
		return fmt.Sprint(summary.SHA256, " in slabs: ", slabs), nil
	}
	processors, heap := runtime.GOMAXPROCS(0), debug.SetMemoryLimit(-1)
	alone := make([]string, len(budgets))
	for i := range budgets {
		var err error
		alone[i], err = run(i, func() {})
		must(t, err)
	}
	if alone[0][:64] != alone[1][:64] || alone[0] == alone[1] {
		t.Fatalf("the budgets should give one digest, in other slabs: %q", alone)
	}
	var arrived, finished sync.WaitGroup
	arrived.Add(len(budgets))
	for i := range budgets {
		finished.Go(func() {
			arrive := sync.OnceFunc(arrived.Done)
			defer arrive() // even if it fails
			got, err := run(i, func() { arrive(); arrived.Wait() })
			if err != nil || got != alone[i] {
				t.Errorf("%s: got %s, and alone %s: %v", budgets[i], got, alone[i], err)
			}
		})
	}
	finished.Wait()
	if runtime.GOMAXPROCS(0) != processors || debug.SetMemoryLimit(-1) != heap {
		t.Error("a run changed the runtime's settings")
	}
}

func TestAStrictRunFinishesNoOutput(t *testing.T) {
	clean, dead, dim := beamline.Head(48, 10, 40, 20), flawed(48, 10, 40), beamline.Head(48, 10, 40, 20)
	for i := range 10 * 40 {
		*beamline.Sample(dim, 7, i/40, i%40) = 130
	}
	for _, c := range []struct {
		scan       input.Arrays
		line, code string
	}{
		{clean, "views=:15", "missing-angles"}, // found in deciding
		{dim, "", "dim-views"},                 // in streaming
		{dead, "", "repaired"},                 // in the counts
		{dead, "shard=0/1", "repaired"},
		{clean, "dtype=uint8 range=0:0.001", "clipped"},
	} {
		t.Chdir(t.TempDir())
		line := "strict=true center=20 output=v/ preview=v.png resume=true " + c.line
		_, err := toFile(t.Context(), c.scan, options(t, line))
		if err == nil || !strings.Contains(err.Error(), "--accept "+c.code) || exists("v") || exists("v.png") {
			t.Errorf("%s: got %v", c.code, err)
		}
		summary, err := toFile(t.Context(), c.scan, options(t, line+" accept="+c.code))
		if err != nil || len(summary.Warnings) > 0 || !exists("v") || !exists("v.png") {
			t.Errorf("%s, accepted: got %v", c.code, err)
		}
	}
}

func TestTheNameOfAnEntryChangesNoValue(t *testing.T) {
	t.Chdir(t.TempDir())
	a := beamline.Head(48, 6, 40, 19.5)
	must(t, os.WriteFile("frames.raw", a.Projections.Data, 0o666))
	entries := []string{"entry", "my_sample", "sample", "tooth over night"}
	oracle.Python(t, `
import h5py, numpy as np, sys
frames = -np.log(np.fromfile("frames.raw", np.uint16).reshape(48, 6, 40) / 20100).astype(np.float32)
for i, name in enumerate(sys.argv[1:]):
    with h5py.File(f"{i}.nxs", "w") as file:
        entry = file.create_group(name)
        entry["definition"] = "NXtomo"
        entry["instrument/detector/data"] = frames
        entry["instrument/detector/image_key"] = np.zeros(48, int)
        entry["instrument/detector/x_pixel_size"] = 0.2
        entry["instrument/detector/x_pixel_size"].attrs["units"] = "mm"
        entry["sample/rotation_angle"] = np.arange(48) * 7.5
`, entries...)
	const line = "geometry=cone source-axis=90mm source-detector=200mm center=middle output=out.npy overwrite=true "
	want, err := tomogl.Reconstruct(t.Context(), "0.nxs", options(t, line+"pixel-size=0.2mm"))
	must(t, err)
	for i, entry := range entries {
		got, err := tomogl.Reconstruct(t.Context(), strconv.Itoa(i)+".nxs", options(t, line))
		if err != nil || got.SHA256 != want.SHA256 {
			t.Errorf("the entry %q does not give the values of the detector's pixel size: %v", entry, err)
		}
	}
}

// BenchmarkRun compares ready sinograms with raw counts, which should be nearly as fast.
func BenchmarkRun(b *testing.B) {
	for name, signal := range map[string]string{"a.npy": "attenuation", "a.h5": "counts"} {
		b.Run(signal, func(b *testing.B) {
			const views, rows, columns = 1024, 64, 1024
			b.Chdir(b.TempDir())
			scan := simulate.Scan{
				Object: simulate.SheppLogan, Radius: columns / 2, Value: 2.0 / columns, Rows: rows, Columns: columns,
				Angles: recon.EvenAngles(views, math.Pi), Signal: signal, Noise: 0.01,
			}
			circle, err := geometry.New(geometry.Setup{Columns: columns, Rows: rows, Angles: scan.Angles, Center: recon.Middle(columns)})
			must(b, err)
			scan.Follow(circle, false)
			_, err = scan.Write(b.Context(), simulate.Target{Path: name, Progress: func(int, int) {}})
			must(b, err)
			for b.Loop() {
				_, err := tomogl.Reconstruct(b.Context(), name, options(b, "json=false output=out.raw overwrite=true"))
				must(b, err)
			}
			b.ReportMetric(float64(b.N)*rows*columns*columns*views/1e9/b.Elapsed().Seconds(), "GU/s")
		})
	}
}
