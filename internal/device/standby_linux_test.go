//go:build cgo

package device_test

import (
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-gl/gl/v4.3-core/gl"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/testkit/gllayer"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/internal/tools/project"
	"github.com/tomogl/tomogl/recon"
)

func init() { gllayer.Install() }

type replacements = map[string]func(gllayer.Call) uintptr

func settingsOf(t *testing.T, line string) (s config.Settings) {
	for _, pair := range strings.Fields(line) {
		name, value, _ := strings.Cut(pair, "=")
		if err := s.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// open returns a device that has passed the self-test of its kernel for parallel beams.
func open(t *testing.T, backend string) *device.Opening {
	opening := device.Start(device.Request{Backend: backend}.WithSoftware())
	t.Cleanup(func() { _ = opening.Close() })
	if on, err := opening.Wait(notice.Silent{}); err != nil || (on.Describe().Backend == "gpu") != (backend != "cpu") {
		t.Fatalf("--backend %s opens %v, %v", backend, on, err)
	}
	return opening
}

// reconstruct takes a scan through to a file.
func reconstruct(t *testing.T, on *device.Opening, line string, observer tomogl.Observer) (*tomogl.Summary, error) {
	const columns, views, rows = 96, 64, 200
	angles := recon.EvenAngles(views, 2*math.Pi)
	samples := phantom.SheppLogan(columns, rows).Scan(angles, rows, columns, recon.Middle(columns))
	settings := settingsOf(t, "json=true center=middle output="+filepath.Join(t.TempDir(), "v.npy")+" "+line)
	scan, err := tomogl.OpenArrays(t.Context(), tomogl.Arrays{Projections: array.Of(samples, [3]int{views, rows, columns}), Angles: angles},
		tomogl.Options{Settings: settings, Device: (*tomogl.Device)(on), Observer: observer})
	if err != nil {
		t.Fatal(err)
	}
	defer scan.Close()
	recipe, err := scan.Decide(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return recipe.Run(t.Context())
}

// reporting returns the options under which a device gives that value for one of its limits.
func reporting(limit uint32, value int64) gllayer.Options {
	return gllayer.Options{Replace: replacements{"glGetInteger64v": func(c gllayer.Call) uintptr {
		if c.Pass(); uint32(c.Args[0]) == limit {
			*(*int64)(c.Pointer(1)) = value
		}
		return 0
	}}}
}

func TestTheCPUDoesWhatTheGPUCannot(t *testing.T) {
	const cone = "geometry=cone source-axis=200mm source-detector=400mm pixel-size=1mm "
	var armed atomic.Bool
	after := func(name string, result uintptr) gllayer.Options {
		return gllayer.Options{Replace: replacements{name: func(c gllayer.Call) uintptr {
			if armed.Load() {
				return result
			}
			return c.Check()
		}}}
	}
	gllayer.Use(t, reporting(gl.MAX_SHADER_STORAGE_BLOCK_SIZE, 4<<20))
	gpu := open(t, "auto") // it serves each case, until the last gives it up
	for _, c := range []struct {
		name, line string
		layer      gllayer.Options
		reason     string
	}{
		{"cone", cone + "slices=90:94", gllayer.Fault(t, "cone", "rise = reciprocal(depth)", "rise = 1.0 / depth"), "cone fails the self-test"},
		{"fourier", "method=fourier slices=90:94", gllayer.Fault(t, "gather", "tapsAt(position)", "tapsAt(position) / (2 * WIDTH) * (2 * WIDTH)"), "fourier fails the self-test"},
		{"projector", "method=sirt iterations=2 slices=90:92", gllayer.Fault(t, "dot", "first[at] *", "2.0 * first[at] *"), "projector fails the self-test"},
		{"size", "method=fourier size=3000 roi=0,0,8,8 slices=90:91", gllayer.Options{}, "does not fit"},
		{"budget", "size=1500 slices=90:91 memory=40MiB", gllayer.Options{}, "exceeds --memory"},
		{"no memory", "size=200 memory=64MiB", after("glGetError", gl.OUT_OF_MEMORY), "out of memory"},
		{"reset", "size=200 memory=64MiB", after("glGetGraphicsResetStatus", gl.GUILTY_CONTEXT_RESET), "was reset"},
		{"afterwards", "slices=90:94", gllayer.Options{}, "was reset"},
	} {
		t.Run(c.name, func(t *testing.T) {
			want, err := reconstruct(t, open(t, "cpu"), c.line, tomogl.Observer{})
			if err != nil {
				t.Fatal(err)
			}
			armed.Store(false)
			gllayer.Use(t, c.layer)
			var told atomic.Bool
			got, err := reconstruct(t, gpu, c.line, tomogl.Observer{
				Note: func(text string) {
					told.CompareAndSwap(false, strings.HasPrefix(text, "using the CPU, because") && strings.Contains(text, c.reason))
				},
				Progress: func(task string, done, _ int) { armed.CompareAndSwap(false, task == "reconstructing" && done > 0) },
			})
			if err != nil {
				t.Fatal(err)
			}
			text, _ := json.Marshal(got)
			if got.SHA256 != want.SHA256 || !strings.Contains(string(text), `"backend":"cpu"`) || !told.Load() || !slices.Equal(got.Warnings, want.Warnings) {
				t.Errorf("want the digest %s from the CPU; told %v; got %s", want.SHA256, told.Load(), text)
			}
			if on, _ := gpu.Wait(notice.Silent{}); c.name == "no memory" && on.Check(trial.Head(16, 16, 1).Plan(t)) != nil {
				t.Error("the GPU is not used for what it can do")
			}
		})
	}
}

func TestAGPUThatWasAskedForIsNotReplaced(t *testing.T) {
	gllayer.Use(t, gllayer.Fault(t, "gather", "tapsAt(position)", "tapsAt(position) / (2 * WIDTH) * (2 * WIDTH)"))
	if _, err := reconstruct(t, open(t, "gpu"), "method=fourier slices=0:1", tomogl.Observer{}); err == nil ||
		!strings.Contains(err.Error(), "fails the self-test") || !strings.Contains(err.Error(), "--backend cpu") {
		t.Errorf("got %v", err)
	}
}

func TestTheCPUProjectsWhatTheGPUCannot(t *testing.T) {
	volume := filepath.Join(t.TempDir(), "volume.npy")
	writer, err := output.Create(t.Context(), output.Spec{Path: volume, Shape: [3]int{1, 24, 24}})
	if err == nil {
		defer writer.Close()
		err = writer.Write(t.Context(), 0, slices.Repeat([]float32{1, 2, 4}, 24*8), nil)
	}
	if err == nil {
		_, err = writer.Commit(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	gllayer.Use(t, gllayer.Fault(t, "shear", "second += weights.y * pixel", "second += weights.x * pixel"))
	var sinograms [2][]float32
	for i, backend := range []string{"cpu", "auto"} {
		log := notice.NewLog(notice.Policy{}, notice.Silent{})
		job, err := project.Open(t.Context(), volume, setting.Values(settingsOf(t, "angles=0:180")), project.Counts{Views: 20}, log)
		if err != nil {
			t.Fatal(err)
		}
		defer job.Close()
		if err := job.Run(t.Context(), open(t, backend), func(_ int, lines []float32) error {
			sinograms[i] = slices.Clone(lines)
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	}
	if len(sinograms[0]) == 0 || !slices.Equal(sinograms[0], sinograms[1]) {
		t.Error("the projections differ")
	}
}
