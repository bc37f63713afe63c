package job

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/report/preview"
	"github.com/tomogl/tomogl/internal/stream/pipeline"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// Summary describes a finished run. Its counts include the slabs of the runs that it resumed.
type Summary struct {
	Decisions
	Axis     *Axis       `json:"axis"` // nil unless the axis was searched for
	Output   string      `json:"output"`
	Type     string      `json:"dtype"`
	Range    *[2]float64 `json:"range"` // nil for float32
	SHA256   string      `json:"sha256"`
	Backend  string      `json:"backend"`
	Device   string      `json:"device"`
	Kernel   string      `json:"kernel"`
	Repaired int64       `json:"repaired"`
	Blank    int64       `json:"blank_lines"`
	Clipped  int64       `json:"clipped"`
	Corrected
	Resumed int `json:"resumed"`
	// Updates counts this run's work: pixels times views, over the slices that it made.
	Updates int64           `json:"updates"`
	Timing  pipeline.Timing `json:"-"`
	// Shard is nil without --shard I/N. Unless it is Finished, the counts are its own and SHA256 is empty.
	Shard *output.ShardSummary `json:"shard,omitempty"`
}

// CheckOutputs refuses what can be refused of the outputs before the input is opened.
func CheckOutputs(s *config.Settings, inputs ...string) error {
	switch {
	case s.Output == "":
		return errors.New("no output is named: add -o FILE.tif, or -o FOLDER/ for one TIFF per slice")
	case s.Range != nil && s.Type == array.Float32:
		return errors.New("--range is for an integer output: add --dtype uint16 or uint8, or leave it out")
	case s.Preview != "" && !strings.EqualFold(filepath.Ext(s.Preview), ".png"):
		return fmt.Errorf("--preview %s: the name must end in .png", s.Preview)
	case s.Report != "" && !strings.EqualFold(filepath.Ext(s.Report), ".html") && !strings.EqualFold(filepath.Ext(s.Report), ".htm"):
		return fmt.Errorf("--report %s: the name must end in .html", s.Report)
	}
	if err := output.Check(output.Spec{Path: s.Output, Inputs: inputs, Overwrite: s.Overwrite, Resume: s.Resume, Shard: s.Shard, Finish: s.Finish}); err != nil {
		return err
	}
	return checkPreview(s, inputs)
}

// Run reconstructs the selected slices into the output. It computes their digest only for --json.
func (j *Job) Run(ctx context.Context, backend recon.Backend) (Summary, error) {
	if err := checkPreview(j.settings, j.Scan.Files); err != nil {
		return Summary{}, err
	}
	spec, err := j.outputSpec(backend)
	if err != nil {
		return Summary{}, err
	}
	view := j.newPreview()
	if err := j.gatherExhibits(ctx, view); err != nil {
		return Summary{}, err
	}
	pass := NewPass("reconstructing", backend, j.Plan, j.Selected())
	pass.Memory = output.Memory(spec) + view.Memory() + j.exhibits.memory()
	if err := j.prepareOutput(ctx, &spec, pass); err != nil {
		return Summary{}, err
	}
	writer, err := output.Create(ctx, spec)
	if err != nil {
		return Summary{}, err
	}
	for _, note := range writer.Notes() {
		j.report.Note(note)
	}
	summary, err := j.write(ctx, writer, pass, view)
	if err != nil && writer.Partial() != "" {
		j.report.Warn(fmt.Sprintf("the slices that are finished stay in %s: add --resume to continue", writer.Partial()))
	}
	if err = errors.Join(err, writer.Close()); err != nil {
		return Summary{}, err
	}
	if summary.Output, summary.Type = spec.Path, spec.Type.String(); spec.Type != array.Float32 {
		summary.Range = &spec.Range
	}
	if j.reportCounts(summary); unfinished(summary.Shard) {
		return summary, nil
	}
	return summary, j.savePreview(view)
}

func (j *Job) outputSpec(backend recon.Backend) (output.Spec, error) {
	s := j.settings
	identity, err := j.identity(backend)
	rows, columns := j.Plan.Shape()
	return output.Spec{
		Path: s.Output, Shape: [3]int{j.slices.Len(), rows, columns}, Dims: len(j.Shape),
		Type: s.Type, Range: [2]float64{0, 1},
		VoxelSize: j.VoxelSize, SliceSpacing: j.sliceSpacing(), Unit: j.Unit,
		FirstSlice: j.slices.Start * j.rowBin, SliceStep: j.slices.Step * j.rowBin,
		Settings: j.Decisions, Identity: identity, Inputs: j.Scan.Files,
		Overwrite: s.Overwrite, Resume: s.Resume, Digest: s.JSON, Threads: s.Threads,
		Shard: s.Shard, Finish: s.Finish, Sync: s.Sync,
	}, err
}

// sliceSpacing returns the distance between the output's slices, in its pixels.
func (j *Job) sliceSpacing() float64 {
	if len(j.Shape) == 2 {
		return 1
	}
	return float64(j.slices.Step*j.rowBin) / float64(j.columnsPerPixel())
}

// prepareOutput checks memory and disk, and then gives spec its range.
func (j *Job) prepareOutput(ctx context.Context, spec *output.Spec, pass Pass) error {
	if given := j.settings.Range; given != nil || spec.Type == array.Float32 {
		if given != nil {
			spec.Range = *given
		}
		return j.Afford(pass)
	}
	finder, err := j.newRangeFinder(pass.Backends[0])
	if err != nil {
		return err
	}
	// Only a fresh run can be checked without its range.
	if !spec.Resume && !spec.Finish {
		err = output.Check(*spec)
	}
	if err = errors.Join(err, j.Afford(pass, finder.Pass)); err != nil {
		return err
	}
	spec.Range, err = j.findRange(ctx, finder)
	return err
}

// write makes the slices that the writer lacks, and completes the output.
func (j *Job) write(ctx context.Context, writer *output.Writer, pass Pass, view *preview.Sections) (Summary, error) {
	var missing, kept []int // positions in the output
	for position, done := range writer.Done() {
		if done {
			kept = append(kept, position)
		} else {
			missing = append(missing, position)
		}
	}
	pass.Slices, pass.exhibits, pass.watchBeam = j.slicesAt(missing), j.exhibits, true
	pass.Disk = int64(len(missing)) * int64(pass.Samples) * int64(j.settings.Type.Size())
	pass.Apart = func(i int) bool { return missing[i] != missing[i-1]+1 }
	pass.Store = func(ctx context.Context, slices stack.Range, results []float32, repairs prepare.Repairs) error {
		view.AddSlab(missing[slices.Start], results)
		j.exhibits.addSlab(missing[slices.Start], results)
		return writer.Write(ctx, missing[slices.Start], results, counters(repairs))
	}
	timing, err := j.Stream(ctx, pass)
	if err != nil {
		return Summary{}, err
	}
	written, err := writer.Commit(ctx)
	if err == nil && !unfinished(written.Shard) {
		if err = j.completeExhibits(ctx, pass, kept); err == nil {
			err = j.completePreview(ctx, view, pass, kept)
		}
	}
	about := pass.Backends[0].Describe()
	return Summary{
		Decisions: j.Decisions, Axis: j.Axis, SHA256: written.SHA256, Backend: about.Backend, Device: about.Device, Kernel: j.KernelOf(about),
		Repaired: written.Counters["repaired"], Blank: written.Counters["blank_lines"], Clipped: written.Clipped, Resumed: written.Resumed,
		Updates: int64(len(missing)) * int64(j.Plan.Pixels()) * int64(len(j.views)), Timing: timing, Corrected: corrected(written.Counters),
		Shard: written.Shard,
	}, err
}

// slicesAt returns the slices at some positions in the output.
func (j *Job) slicesAt(positions []int) []int {
	slices := make([]int, len(positions))
	for i, position := range positions {
		slices[i] = j.slices.At(position)
	}
	return slices
}

// ReportRepairs tells the user of samples that were not valid.
func (j *Job) ReportRepairs(stats recon.Stats) {
	if stats.Repaired > 0 {
		all := float64(j.slices.Len()*j.rowBin) * float64(len(j.views)) * float64(j.columns.Len())
		cause := "dead, zero or NaN"
		if j.signal() == recon.Attenuation {
			cause = "NaN or infinite"
		}
		j.report.Warn(fmt.Sprintf("repaired %s (%.2g%%) from their neighbours", count(stats.Repaired, cause+" sample"), min(100, 100*float64(stats.Repaired)/all)))
	}
	if stats.Blank > 0 {
		j.report.Warn(fmt.Sprintf("%s of the detector had no valid sample at all: nearby views, or else zeros, stand in; --views and --slices can leave them out",
			count(stats.Blank, "line")))
	}
}

func (j *Job) reportCounts(s Summary) {
	j.ReportRepairs(recon.Stats{Repaired: s.Repaired, Blank: s.Blank})
	j.reportCorrected(s.Corrected)
	if s.Clipped == 0 {
		return
	}
	const harmless = 1e-3
	share := float64(s.Clipped) / float64(j.slices.Len()) / float64(j.Plan.Pixels())
	text := fmt.Sprintf("clipped %s (%.2g%%) to the range %g:%g", count(s.Clipped, "voxel"), 100*share, s.Range[0], s.Range[1])
	if share > harmless {
		j.report.Warn(text + "; a wider --range keeps them")
	} else {
		j.report.Note(text)
	}
}
