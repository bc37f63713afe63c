package job

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// Trial is one slice of a sweep.
type Trial struct {
	Center float64 `json:"center"`
	Path   string  `json:"file"`
}

// ParseSweep returns the trials that FIRST:LAST[:STEP] asks for, as files in dir.
// Each center is exactly the number in its file's name, and the names sort as the centers do.
func ParseSweep(text, dir string) ([]Trial, error) {
	const mostTrials, mostDecimals = 10000, 6
	parts, numbers := strings.Split(text, ":"), [3]float64{0, 0, 1}
	var err error
	for i := 0; i < min(len(parts), 3) && err == nil; i++ {
		numbers[i], err = config.ParseNumber(parts[i])
	}
	first, last, step := numbers[0], numbers[1], numbers[2]
	switch {
	case err != nil || len(parts) < 2 || len(parts) > 3:
		return nil, fmt.Errorf("--sweep %q: give the first and the last center and the step, such as 290:300:0.5", text)
	case first < 0 || last < first || last > recon.MaxColumns || step < 1e-3:
		return nil, fmt.Errorf("--sweep %s: the centers must be columns that rise, in steps of at least 0.001", text)
	case (last-first)/step >= mostTrials:
		return nil, fmt.Errorf("--sweep %s has more than %d trials: take a larger step", text, mostTrials)
	}
	decimals := 2
	for _, number := range []float64{first, step} {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(number, 'f', -1, 64), ".")
		decimals = min(max(decimals, len(fraction)), mostDecimals)
	}
	trials := make([]Trial, int(math.Floor((last-first)/step+1e-6))+1)
	for i := range trials {
		name := fmt.Sprintf("%0*.*f", max(4, len(strconv.Itoa(int(last))))+1+decimals, decimals, first+float64(float64(i)*step))
		if trials[i].Center, err = strconv.ParseFloat(name, 64); err != nil {
			return nil, err
		}
		trials[i].Path = filepath.Join(dir, "center_"+name+".tif")
	}
	return trials, nil
}

// Sweep reconstructs the middle one of the selected slices at each trial's
// center, into the file that a run of that slice at that center would write.
// It returns the slice's first row.
func (j *Job) Sweep(ctx context.Context, backend recon.Backend, trials []Trial) (row int, err error) {
	slice := j.slices.At(j.slices.Len() / 2)
	widest, err := j.checkTrials(backend, slice, trials)
	if err != nil {
		return 0, err
	}
	done, together := 0, len(trials)
	if j.Tilt != 0 {
		together = 1 // frames are turned about the center, so each trial has its own sinogram
	}
	for group := range slices.Chunk(trials, together) {
		reader, _, err := j.trial(backend, slice, group[0])
		if err != nil {
			return 0, err
		}
		pass := NewPass("", backend, widest, []int{slice})
		pass.Store = func(context.Context, stack.Range, []float32, prepare.Repairs) error { return nil }
		pass.Compute = func(ctx context.Context, dst []float32, scan recon.Scan) (stats recon.Stats, err error) {
			for i := 0; i < len(group) && err == nil; i++ {
				j.report.Progress("sweeping", done, len(trials))
				done, err = done+1, j.writeTrial(ctx, backend, dst, scan, slice, group[i])
			}
			return stats, err
		}
		if err := reader.Afford(pass); err != nil {
			return 0, err
		}
		if _, err := reader.Stream(ctx, pass); err != nil {
			return 0, err
		}
	}
	j.report.Progress("sweeping", done, done)
	return slice * j.rowBin, nil
}

// checkTrials refuses a sweep before any of it is written, and returns its largest plan.
func (j *Job) checkTrials(backend recon.Backend, slice int, trials []Trial) (widest *recon.Plan, err error) {
	// The slice is widest, and the center nearest to an edge, at one of the ends.
	for _, t := range []Trial{trials[0], trials[len(trials)-1]} {
		one, _, err := j.trial(backend, slice, t)
		if err != nil {
			return nil, err
		}
		if widest == nil || one.Plan.Pixels() > widest.Pixels() {
			widest = one.Plan
		}
	}
	if err := os.MkdirAll(filepath.Dir(trials[0].Path), 0o777); err != nil {
		return nil, err
	}
	for _, t := range trials {
		if err := output.Check(output.Spec{Path: t.Path, Inputs: j.Scan.Files, Overwrite: j.settings.Overwrite}); err != nil {
			return nil, err
		}
	}
	return widest, nil
}

// trial returns the silent job of one slice at a trial's center, and its output.
func (j *Job) trial(backend recon.Backend, slice int, t Trial) (*Job, output.Spec, error) {
	one, settings := *j, *j.settings
	settings.Output, settings.Center, settings.JSON = t.Path, &t.Center, false
	settings.Slices = config.Span{Start: slice * j.rowBin, Stop: slice*j.rowBin + 1, Step: 1}
	one.settings, one.report, one.Center = &settings, Silent{}, t.Center
	_, height, _ := j.shape()
	if err := errors.Join(one.chooseSlices(height), one.checkCenter()); err != nil {
		return nil, output.Spec{}, fmt.Errorf("--sweep: %w", err)
	}
	if err := one.decideGeometry(); err != nil {
		return nil, output.Spec{}, fmt.Errorf("--sweep at %g: %w", t.Center, err)
	}
	if err := one.decideCorrections(); err != nil {
		return nil, output.Spec{}, err
	}
	spec, err := one.outputSpec(backend)
	return &one, spec, err
}

func (j *Job) writeTrial(ctx context.Context, backend recon.Backend, space []float32, scan recon.Scan, slice int, t Trial) error {
	one, spec, err := j.trial(backend, slice, t)
	if err != nil {
		return err
	}
	samples := space[:one.Plan.Pixels()]
	if _, err := backend.Reconstruct(ctx, samples, one.Plan, scan); err != nil {
		return err
	}
	_, err = output.Save(ctx, spec, samples)
	return err
}
