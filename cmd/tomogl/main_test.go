package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/oracle"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// The tests run the built command, as users do.
var program, testdata string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "tomogl-test")
	if err != nil {
		panic(err)
	}
	program = filepath.Join(dir, "tomogl.exe")
	testdata, _ = filepath.Abs("../../testdata/oracles")
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TOMOGL_") && !strings.HasPrefix(name, "TOMOGL_TEST_") {
			_ = os.Unsetenv(name)
		}
	}
	status := 1
	if out, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		fmt.Printf("go build: %v\n%s", err, out)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// workplace is a folder in which a test runs commands.
type workplace struct {
	*testing.T
	dir string
	env []string
}

func newWorkplace(t *testing.T) workplace {
	t.Helper()
	t.Parallel()
	return workplace{T: t, dir: t.TempDir()}
}

func (w workplace) path(name string) string { return filepath.Join(w.dir, name) }

// command returns the command for a line whose arguments hold no spaces.
func (w workplace) command(line string) *exec.Cmd {
	command := exec.CommandContext(w.Context(), program, strings.Fields(line)...)
	command.Dir, command.Env = w.dir, append(os.Environ(), w.env...)
	return command
}

type outcome struct {
	status         int
	stdout, stderr string
}

func (w workplace) try(line string) outcome {
	w.Helper()
	var stdout, stderr strings.Builder
	command := w.command(line)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		w.Fatal(err)
	}
	return outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// expect runs a line, and checks its status and that it prints each phrase.
func (w workplace) expect(status int, line string, phrases ...string) outcome {
	w.Helper()
	o := w.try(line)
	if o.status != status || strings.Contains(o.stderr, "goroutine ") {
		w.Fatalf("tomogl %s: status %d, want %d\n%s%s", line, o.status, status, o.stderr, o.stdout)
	}
	for _, phrase := range phrases {
		if !strings.Contains(o.stdout+o.stderr, phrase) {
			w.Errorf("tomogl %s does not say %q:\n%s%s", line, phrase, o.stderr, o.stdout)
		}
	}
	return o
}

func (w workplace) decode(o outcome, value any) {
	w.Helper()
	if err := json.Unmarshal([]byte(o.stdout), value); err != nil {
		w.Fatalf("%v in\n%s", err, o.stdout)
	}
}

// recon reconstructs into out.npy, on the CPU unless the line says otherwise.
func (w workplace) recon(line string) (m made) {
	w.Helper()
	w.decode(w.expect(0, "recon --backend cpu -o out.npy --overwrite --json "+line), &m)
	if m.Output == "out.npy" && m.Type == "float32" {
		size := 4
		for _, length := range m.Shape {
			size *= length
		}
		data := w.read("out.npy")
		m.samples = mem.Cast[float32](data[len(data)-size:])
	}
	return m
}

// reconOnBoth is recon, and checks that the GPU gives the same bits and counts.
func (w workplace) reconOnBoth(line string) made {
	w.Helper()
	var gpu made
	if withGPU {
		gpu = w.recon(line + " --backend gpu")
	}
	cpu := w.recon(line)
	if withGPU && (gpu.Backend != "gpu" || gpu.SHA256 != cpu.SHA256 || gpu.Repaired != cpu.Repaired || gpu.Blank != cpu.Blank) {
		w.Errorf("recon %s: the GPU gives %+v, and the CPU %+v", line, gpu.Summary, cpu.Summary)
	}
	return cpu
}

func (m made) warns(phrase string) bool {
	return strings.Contains(strings.Join(m.Warnings, "\n"), phrase)
}

// mean returns the mean of a slice's pixels between two distances from its middle.
func (m made) mean(slice int, from, to float64) float64 {
	side := m.Shape[len(m.Shape)-1]
	var sum, n float64
	for i, value := range m.samples[slice*side*side:][:side*side] {
		if r := math.Hypot(float64(i%side)-recon.Middle(side), float64(i/side)-recon.Middle(side)); r >= from && r < to {
			sum, n = sum+float64(value), n+1
		}
	}
	return sum / n
}

func (w workplace) near(what string, got, want, tolerance float64) {
	w.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		w.Errorf("%s is %g, want %g +- %g", what, got, want, tolerance)
	}
}

func (w workplace) read(name string) []byte {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	if err != nil {
		w.Fatal(err)
	}
	return data
}

func (w workplace) write(name string, data []byte) {
	w.Helper()
	if err := os.WriteFile(w.path(name), data, 0o666); err != nil {
		w.Fatal(err)
	}
}

func (w workplace) exists(name string) bool {
	_, err := os.Lstat(w.path(name))
	return err == nil
}

// save stores samples of the given shape, which has two or three lengths.
func (w workplace) save(name string, samples []float32, shape ...int) {
	w.Helper()
	spec := output.Spec{Path: w.path(name), Dims: len(shape), Shape: [3]int(append([]int{1}, shape...)[len(shape)-2:]), Overwrite: true}
	if _, err := output.Save(w.Context(), spec, samples); err != nil {
		w.Fatal(err)
	}
}

// sinogram saves 180 views of 128 columns of an object, each passed through change.
func (w workplace) sinogram(name string, object phantom.Phantom, change func(index int, attenuation float64) float64) {
	w.Helper()
	samples := object.Scan(recon.EvenAngles(180, math.Pi), 1, 128, 63.5)
	for i, value := range samples {
		samples[i] = float32(change(i, float64(value)))
	}
	w.save(name, samples, 180, 128)
}

// python runs a script in the folder, with NumPy, h5py, tifffile and the oracle fbp.py imported.
func (w workplace) python(script string, args ...string) string {
	w.Helper()
	const start = "import os, sys; sys.dont_write_bytecode = True; os.chdir(sys.argv.pop(1)); sys.path.append(sys.argv.pop(1))\n" +
		"import fbp, h5py, numpy as np, tifffile\n"
	return oracle.Python(w, start+script, append([]string{w.dir, testdata}, args...)...)
}

// number returns what a script prints.
func (w workplace) number(script string, args ...string) float64 {
	w.Helper()
	x, err := strconv.ParseFloat(strings.TrimSpace(w.python(script, args...)), 64)
	if err != nil {
		w.Fatal(err)
	}
	return x
}

// link makes measured data appear in the folder under its own name.
func (w workplace) link(names ...string) {
	w.Helper()
	for _, name := range names {
		if err := os.Symlink(oracle.Data(w, name), w.path(name)); err != nil {
			w.Fatal(err)
		}
	}
}
