// Package job joins a scan and the user's settings. It first decides everything
// that the settings leave open, from fixed rows of the whole input, and tells
// the user. Then it streams slabs through a backend.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/decide/survey"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// Reporter passes a job's messages on to the user. It is used concurrently.
type Reporter interface {
	// Note tells of a decision.
	Note(text string)
	// Warn tells of something that may be wrong.
	Warn(text string)
	// Progress tells how far a task is. The last call has done equal to total.
	Progress(task string, done, total int)
}

// Silent is the [Reporter] that drops every message.
type Silent struct{}

// Note implements [Reporter].
func (Silent) Note(string) {}

// Warn implements [Reporter].
func (Silent) Warn(string) {}

// Progress implements [Reporter].
func (Silent) Progress(string, int, int) {}

// Decisions are the settings that make a volume, with nothing left open. They
// are printed with --json and stored in the output. Detector positions count the file's own pixels.
type Decisions struct {
	Input      string     `json:"input"`
	Signal     string     `json:"signal"`
	Air        string     `json:"air"`
	Flats      int        `json:"flats"` // frames that are used
	Darks      int        `json:"darks"`
	Angles     string     `json:"angle_source"`
	Span       [2]float64 `json:"angle_range_deg"`
	Views      string     `json:"views"`
	Slices     string     `json:"slices"`
	Columns    string     `json:"columns"`
	Bin        int        `json:"bin"`
	Center     float64    `json:"center"`
	OffsetAxis bool       `json:"offset_axis"`
	Filter     string     `json:"filter"`
	Cutoff     float64    `json:"cutoff"`
	Pad        string     `json:"pad"`
	Mask       string     `json:"mask"`
	Size       int        `json:"size"`
	Region     [4]int     `json:"roi"`
	PixelSize  float64    `json:"pixel_size_cm"` // 0 if unknown
	VoxelSize  float64    `json:"voxel_size_cm"`
	Unit       string     `json:"unit"`
	Shape      []int      `json:"shape"`
	Beam
	Corrections
}

// Job is a scan that is ready to be reconstructed.
type Job struct {
	Decisions
	Scan *input.Scan
	// Plan is for the slices that the settings ask for.
	Plan *recon.Plan
	// Axis is nil unless the axis was searched for.
	Axis *Axis

	settings *config.Settings
	report   Reporter
	budget   int64 // bytes of memory
	held     int64 // of them, what backends keep from earlier passes

	projections subset.Source
	flats       []subset.Source // those that the signal uses
	darks       *subset.Source
	selection
	air      []stack.Range // columns of the file
	filters  filters
	checksum uint32         // of the lines that were surveyed
	surveyed *survey.Sample // their attenuation; nil if the signal is unknown
	// blankEnds is set if the first and last views see no object.
	blankEnds bool
	exhibits  *exhibits // nil unless a run gathers them for a report
}

// Options returns the settings that say how to read an input.
func Options(s *config.Settings) input.Options {
	return input.Options{
		Axes: s.Axes, Shape: s.Shape, Type: s.InputType, Flats: s.Flats, Darks: s.Darks, Keys: s.Keys,
		Angles: s.Angles, AngleUnit: s.AngleUnit, Endpoint: s.Endpoint,
	}
}

// Budget returns the bytes of memory that the settings allow.
func Budget(s *config.Settings) int64 {
	if s.Memory > 0 {
		return s.Memory
	}
	return limits.Budget()
}

// Open opens the named input and decides. The caller must Close the job.
func Open(ctx context.Context, name string, settings *config.Settings, report Reporter) (*Job, error) {
	scan, err := input.Open(ctx, name, Options(settings))
	if err != nil {
		return nil, err
	}
	j, err := Decide(ctx, name, scan, settings, report)
	if err != nil {
		return nil, errors.Join(err, scan.Close())
	}
	return j, nil
}

// Close closes the scan.
func (j *Job) Close() error { return j.Scan.Close() }

// UndecidedError is the error for what only the user can tell. The rest of a job
// that comes with it is decided, but it cannot run.
type UndecidedError struct{ error }

// Decide makes the job for an open scan. It returns a job with an [UndecidedError] error too.
func Decide(ctx context.Context, name string, scan *input.Scan, settings *config.Settings, report Reporter) (*Job, error) {
	j := &Job{Decisions: Decisions{Input: name}, Scan: scan, settings: settings, report: report, budget: Budget(settings)}
	info := scan.Projections.Info()
	report.Note(fmt.Sprintf("input: %s, %s of %s %v samples (%s)", name, count(info.Shape[0], "view"),
		store.ShapeText(info.Shape, info.Dims-1), info.Type, scan.Layout))
	if scan.Layout == "array" && settings.Axes == "" {
		report.Note(fmt.Sprintf("axes: %s (assumed: --axes names another order)", assumedAxes(info.Dims)))
	}
	for _, note := range scan.Notes {
		report.Note(note)
	}
	for _, warning := range scan.Warnings {
		report.Warn(warning)
	}
	if err := errors.Join(checkLimits(info), j.chooseSelection(info.Shape), j.checkCorrections()); err != nil {
		return nil, err
	}
	if err := j.decideBeam(); err != nil {
		return nil, err
	}
	if err := errors.Join(j.presetCenter(), j.checkOffsetAxis(), j.takeScannerTilt()); err != nil {
		return nil, err
	}
	var undecided UndecidedError
	err := j.survey(ctx)
	if err != nil && !errors.As(err, &undecided) {
		return nil, err
	}
	if err := j.decideCenter(ctx); err != nil {
		return nil, err
	}
	j.checkTurn()
	j.suggestOffsetAxis()
	if err := j.checkDirection(ctx); err != nil {
		return nil, err
	}
	if err := j.decideGeometry(); err != nil {
		return nil, err
	}
	if err = errors.Join(scan.AngleError, undecided.error); err != nil {
		return j, UndecidedError{err}
	}
	if err := j.decideCorrections(); err != nil {
		return nil, err
	}
	return j, nil
}

func checkLimits(info stack.Info) error {
	const remedy = "if its axes are in another order, give --axes"
	switch {
	case info.Shape[0] > recon.MaxViews:
		return fmt.Errorf("%s has %d views, and the limit is %d: %s", info.Name, info.Shape[0], recon.MaxViews, remedy)
	case info.Shape[2] > recon.MaxColumns:
		return fmt.Errorf("%s has %d columns, and the limit is %d: %s", info.Name, info.Shape[2], recon.MaxColumns, remedy)
	}
	return nil
}

// count words a number of things.
func count[N int | int64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// shape returns the lengths of the file's views, rows and columns.
func (j *Job) shape() (views, rows, columns int) {
	shape := j.Scan.Projections.Info().Shape
	return shape[0], shape[1], shape[2]
}

// orNone words an empty list.
func orNone(text string) string { return cmp.Or(text, "none") }
