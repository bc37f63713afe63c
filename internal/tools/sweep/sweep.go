// Package sweep writes one slice for each of some trial centers.
package sweep

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
	"github.com/tomogl/tomogl/recon"
)

// Trial is one slice of a sweep.
type Trial struct {
	Center float64 `json:"center"`
	Path   string  `json:"file"`
}

// Parse returns the trials that FIRST:LAST[:STEP] asks for, as files in dir.
// Each center is exactly the number in its file's name, and the names sort as the centers do.
func Parse(text, dir string) ([]Trial, error) {
	const mostTrials, mostDecimals = 10000, 6
	parts, numbers := strings.Split(text, ":"), [3]float64{0, 0, 1}
	var err error
	for i := 0; i < min(len(parts), 3) && err == nil; i++ {
		numbers[i], err = units.ParseNumber(parts[i])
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
	width := max(4, len(strconv.Itoa(int(last)))) + 1 + decimals
	trials := make([]Trial, int(math.Floor((last-first)/step+1e-6))+1)
	for i := range trials {
		name := fmt.Sprintf("%0*.*f", width, decimals, first+float64(float64(i)*step))
		if trials[i].Center, err = strconv.ParseFloat(name, 64); err != nil {
			return nil, err
		}
		trials[i].Path = filepath.Join(dir, "center_"+name+".tif")
	}
	return trials, nil
}

// Write reconstructs the middle one of the recipe's slices at each trial's
// center, into the file that a run of that slice at that center would write.
func Write(ctx context.Context, r *decide.Recipe, on *device.Opened, trials []Trial, observer notice.Observer) error {
	s := &sweep{recipe: r, device: on, observer: observer, total: len(trials)}
	widest, err := s.check(trials)
	if err != nil {
		return err
	}
	together := len(trials)
	if r.CorrectsAboutCenter() {
		together = 1 // each trial has its own sinogram
	}
	for group := range slices.Chunk(trials, together) {
		first, _, err := s.trial(group[0])
		if err != nil {
			return err
		}
		streamer := stream.New(first, notice.Silent{})
		pass := stream.Pass{
			Slices: first.Selection.Slices.Indices(), Method: eachTrial{streamer.Method(on, widest), s, group},
		}
		if err := streamer.Afford(pass); err != nil {
			return err
		}
		if _, err := streamer.Run(ctx, pass); err != nil {
			return err
		}
	}
	observer.Progress("sweeping", s.total, s.total)
	observer.Note(fmt.Sprintf("sweep: wrote the slice of row %d at each center from %g to %g in %s",
		r.Selection.MiddleSlice()*r.Selection.RowBin, trials[0].Center, trials[len(trials)-1].Center,
		filepath.Dir(trials[0].Path)))
	return nil
}

type sweep struct {
	recipe      *decide.Recipe
	device      *device.Opened
	observer    notice.Observer
	done, total int
}

// check refuses a sweep before any of it is written, and returns its largest plan.
func (s *sweep) check(trials []Trial) (widest *recon.Plan, err error) {
	// The slice is widest, and the center nearest to an edge, at one of the ends.
	for _, t := range []Trial{trials[0], trials[len(trials)-1]} {
		one, _, err := s.trial(t)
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
		if err := output.Check(s.target(t)); err != nil {
			return nil, err
		}
	}
	return widest, nil
}

func (s *sweep) target(t Trial) output.Spec {
	return output.Spec{Path: t.Path, Inputs: s.recipe.Scan.Files, Overwrite: setting.Overwrite.In(s.recipe.Settings)}
}

// trial returns a trial's recipe and its output.
func (s *sweep) trial(t Trial) (*decide.Recipe, output.Spec, error) {
	one, err := s.recipe.Trial(s.recipe.Selection.MiddleSlice(), t.Center, t.Path)
	if err != nil {
		return nil, output.Spec{}, fmt.Errorf("--sweep: %w", err)
	}
	spec, err := stream.Describe(s.target(t), one, s.device)
	return one, spec, err
}

// eachTrial is the method that makes and writes several trials from one slab. It has the traits of the widest.
type eachTrial struct {
	stream.Method
	*sweep
	trials []Trial
}

// Compute implements [stream.Method].
func (e eachTrial) Compute(ctx context.Context, space []float32, scan recon.Scan) (recon.Stats, error) {
	for _, t := range e.trials {
		e.observer.Progress("sweeping", e.done, e.total)
		if err := e.write(ctx, t, space, scan); err != nil {
			return recon.Stats{}, err
		}
		e.done++
	}
	return recon.Stats{}, nil
}

func (s *sweep) write(ctx context.Context, t Trial, space []float32, scan recon.Scan) error {
	one, spec, err := s.trial(t)
	if err != nil {
		return err
	}
	samples := space[:one.Plan.Pixels()]
	if _, err := stream.New(one, notice.Silent{}).Method(s.device, one.Plan).Compute(ctx, samples, scan); err != nil {
		return err
	}
	_, err = output.Save(ctx, spec, samples)
	return err
}
