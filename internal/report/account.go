package report

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream/pipeline"
	"github.com/tomogl/tomogl/recon"
)

// Account is what a run did. Its counts include the slabs of the runs that it resumed.
type Account struct {
	// Settings are the recipe's, with what the run decided.
	Settings setting.Values
	Written  output.Summary
	// Device has the kernel that this beam uses.
	Device  recon.Description
	Timing  pipeline.Timing
	Seconds float64
	Said    notice.Messages
}

// SaveReport writes the report, if one is wanted.
func (e *Exhibits) SaveReport(a Account) error {
	r := e.recipe
	if e.voxels == nil {
		return nil
	}
	command, err := repeatCommand(r.Scan, a.Settings)
	if err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	page := Page{
		Input: r.Scan.Name, Version: a.Said.Version, Made: time.Now(), Unit: r.Unit,
		Notes: a.Said.Notes, Warnings: a.Said.Warnings,
		Result: resultRows(r, a), Counts: countRows(r, a), Timings: timingRows(a), Decisions: r,
		Command: command,
		Slices:  e.picture(), Frames: e.frames, Fit: fitFrames(r.Fit), Sinogram: e.sinogram, Voxels: e.voxels, Axis: shownAxis(r, e.axis),
		Residuals: a.Timing.Residuals(),
	}
	return inventory.Beside(setting.Report, r.Settings).Write(page.Write)
}

// repeatCommand returns the command that makes the whole output again in one run.
// There is none if the scan or the volume was in memory.
func repeatCommand(scan *input.Source, settings setting.Values) (string, error) {
	if scan.InMemory() || setting.Output.In(settings) == "" {
		return "", nil
	}
	dir, err := os.Getwd()
	flags := settings.Flags(func(row *setting.Row) bool { return row.Among(setting.ShardGroup, setting.Resume.Name) })
	return Command(dir, cmp.Or(scan.Named, scan.Name), flags), err
}

func shownAxis(r *decide.Recipe, a *axissearch.Axis) Axis {
	middle := recon.Middle(r.Scan.Projections.Info().Shape[1])
	shown := Axis{Center: r.Center, Row: middle, Slope: axissearch.Drift(r.Tilt, 1)}
	shown.Verdict = fmt.Sprintf("The run used the center %g", r.Center)
	if r.Tilt != 0 {
		shown.Verdict += fmt.Sprintf(" at row %g, and a tilt of %g degrees", middle, r.Tilt)
	}
	shown.Verdict += "."
	switch {
	case a == nil:
		return shown
	case a.Doubtful:
		shown.Verdict += fmt.Sprintf(" The search is doubtful, with confidence %.2f: %s.", a.Confidence, a.Doubt)
	default:
		shown.Verdict += fmt.Sprintf(" The search finds %g ± %g, with confidence %.2f.",
			a.CenterAt(middle, r.Tilt), a.Error, a.Confidence)
	}
	if a.TiltError > 0 && !a.Doubtful {
		shown.Verdict += fmt.Sprintf(" It measures a tilt of %g ± %g degrees.", a.Tilt, a.TiltError)
	}
	shown.Scores, shown.FirstColumn = a.Scores, a.FirstColumn
	for _, row := range a.Rows {
		shown.Rows = append(shown.Rows, AxisRow(row))
	}
	return shown
}

func resultRows(r *decide.Recipe, a Account) []Row {
	volume := fmt.Sprintf("%s %v, in %s", units.FormatShape(r.Shape()), a.Settings.SampleType(), r.Unit)
	if !setting.Range.AtPreset(a.Settings) {
		limits := setting.Range.In(a.Settings)
		volume += fmt.Sprintf(" from %g to %g", limits[0], limits[1])
	}
	if r.VoxelSize > 0 {
		volume += ", with voxels of " + units.FormatLength(r.VoxelSize)
	}
	return []Row{
		{"Output", cmp.Or(setting.Output.In(a.Settings), "in memory")},
		{"Volume", volume},
		{"Backend", fmt.Sprintf("%s, kernel %s, on %s", a.Device.Backend, a.Device.Kernel, a.Device.Device)},
		{"SHA-256", cmp.Or(a.Written.SHA256, "computed only with --json")},
	}
}

func countRows(r *decide.Recipe, a Account) (rows []Row) {
	for _, finding := range r.Findings(prepare.Counts(a.Written.Counters)) {
		row := Row{finding.Label, "not looked for"}
		if finding.Sought {
			row.Value = fmt.Sprint(finding.Count)
		}
		rows = append(rows, row)
	}
	if !setting.Range.AtPreset(a.Settings) {
		rows = append(rows, Row{"Voxels clipped", fmt.Sprint(a.Written.Clipped)})
	}
	return rows
}

func timingRows(a Account) []Row {
	t := a.Timing
	timed := func(name string, seconds float64) Row { return Row{name, fmt.Sprintf("%.3f s", seconds)} }
	rows := []Row{
		timed("Whole run", a.Seconds), timed("Streaming the slices", t.Wall.Seconds()),
		timed("Reading and correcting", t.Read.Seconds()), timed("Computing", t.Compute.Seconds()),
	}
	for _, stage := range slices.Sorted(maps.Keys(t.Stages)) {
		rows = append(rows, timed("Computing: "+stage, t.Stages[stage].Seconds()))
	}
	rows = append(rows, timed("Writing", t.Store.Seconds()))
	if a.Written.Resumed > 0 || a.Written.Shard != nil {
		rows = append(rows, Row{"Not counted", "the slices that other runs wrote"})
	}
	return rows
}
