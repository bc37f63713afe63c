package job

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/report"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Account is what only the caller of [Job.Run] knows of a run.
type Account struct {
	Version         string
	Seconds         float64
	Notes, Warnings []string
}

// SaveReport follows [Job.Run]. It writes the report, if one is wanted and the output is complete.
func (j *Job) SaveReport(s Summary, a Account) error {
	e := j.exhibits
	if e == nil || unfinished(s.Shard) {
		return nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	page := report.Page{
		Input: j.Input, Version: a.Version, Made: time.Now(), Unit: j.Unit, Notes: a.Notes, Warnings: a.Warnings,
		Result: resultRows(s), Counts: j.countRows(s), Timings: timingRows(s, a.Seconds), Decisions: j.Decisions,
		Command: report.Command(dir, j.Input, j.repeatFlags(s)),
		Slices:  e.sections.Picture(j.VoxelSize, j.Unit), Sinogram: e.sinogram, Voxels: e.voxels, Axis: j.reportAxis(e.axis),
	}
	return extraFile(j.settings.Report, j.settings, j.Scan.Files).Write(page.Write)
}

// repeatFlags returns the flags that make the whole output again in one run, with nothing left to guess.
func (j *Job) repeatFlags(summary Summary) []string {
	s := j.settings
	values := s.Given()
	maps.Copy(values, j.searched())
	set := func(wanted bool, name, value string) {
		if wanted {
			values[name] = value
		}
	}
	// These may have been patterns, for several scans.
	set(true, "output", s.Output)
	set(true, "report", s.Report)
	set(s.Preview != "", "preview", s.Preview)

	set(j.Scan.Layout == "array" && s.Axes == "", "axes", assumedAxes(j.Scan.Projections.Info().Dims))
	set(j.Scan.AnglesGuessed, "angles", "0:180")
	set(j.Scan.AnglesGuessed || strings.Contains(j.Angles, ", in degrees (told from "), "angle-unit", "deg")
	set(strings.Contains(j.Angles, ", in radians (told from "), "angle-unit", "rad")
	if j.CenterRow != nil {
		values["center-row"] = fmt.Sprint(*j.CenterRow)
	}
	if r := summary.Range; r != nil {
		values["range"] = fmt.Sprintf("%g:%g", r[0], r[1])
	}
	return config.Arguments(values, config.Shards, "resume")
}

func assumedAxes(dims int) string {
	return map[int]string{2: "angle,column", 3: "angle,row,column"}[dims]
}

func (j *Job) reportAxis(a *Axis) report.Axis {
	shown := report.Axis{Center: j.Center, Row: j.middleRow(), Slope: drift(j.Tilt, 1), Verdict: fmt.Sprintf("The run used the center %g", j.Center)}
	if j.Tilt != 0 {
		shown.Verdict += fmt.Sprintf(" at row %g, and a tilt of %g degrees", j.middleRow(), j.Tilt)
	}
	if shown.Verdict += "."; a == nil {
		return shown
	}
	if a.Doubtful {
		shown.Verdict += fmt.Sprintf(" The search is doubtful, with confidence %.2f: %s.", a.Confidence, a.Doubt)
	} else {
		shown.Verdict += fmt.Sprintf(" The search finds %g ± %g, with confidence %.2f.", a.centerAt(j.middleRow(), j.Tilt), a.Error, a.Confidence)
	}
	if a.TiltError > 0 && !a.Doubtful {
		shown.Verdict += fmt.Sprintf(" It measures a tilt of %g ± %g degrees.", a.Tilt, a.TiltError)
	}
	shown.Scores, shown.FirstColumn = a.Scores, a.FirstColumn
	for _, row := range a.Rows {
		shown.Rows = append(shown.Rows, report.AxisRow(row))
	}
	return shown
}

func tableRow(name, format string, values ...any) report.Row {
	return report.Row{Name: name, Value: fmt.Sprintf(format, values...)}
}

func resultRows(s Summary) []report.Row {
	shape := [3]int(append([]int{1}, s.Shape...)[len(s.Shape)-2:])
	volume := tableRow("Volume", "%s %s, in %s", store.ShapeText(shape, len(s.Shape)), s.Type, s.Unit)
	if s.Range != nil {
		volume.Value += fmt.Sprintf(" from %g to %g", s.Range[0], s.Range[1])
	}
	if s.VoxelSize > 0 {
		volume.Value += ", with voxels of " + config.FormatLength(s.VoxelSize)
	}
	return []report.Row{
		tableRow("Output", "%s", s.Output), volume, tableRow("Backend", "%s, kernel %s, on %s", s.Backend, s.Kernel, s.Device),
		tableRow("SHA-256", "%s", cmp.Or(s.SHA256, "computed only with --json")),
	}
}

func (j *Job) countRows(s Summary) (rows []report.Row) {
	add := func(name string, on bool, n int64) {
		if rows = append(rows, tableRow(name, "%d", n)); !on {
			rows[len(rows)-1].Value = "not looked for"
		}
	}
	add("Invalid samples repaired", true, s.Repaired)
	add("Lines without a valid sample", true, s.Blank)
	add("Zingers in projections", j.filters.zingers != nil, s.ZingersRemoved)
	add("Zingers in flats and darks", j.filters.zingers != nil, s.FlatZingers)
	add("Columns of dead or large stripes", j.mendsStripes(), s.Stripes)
	if j.filters.phase != nil {
		add("Opaque samples", true, s.Opaque)
	}
	if s.Range != nil {
		add("Voxels clipped", true, s.Clipped)
	}
	return rows
}

func timingRows(s Summary, seconds float64) []report.Row {
	t := s.Timing
	timed := func(name string, spent time.Duration) report.Row { return tableRow(name, "%.3f s", spent.Seconds()) }
	rows := []report.Row{
		tableRow("Whole run", "%.3f s", seconds), timed("Streaming the slices", t.Wall),
		timed("Reading and correcting", t.Read), timed("Computing", t.Compute),
	}
	for _, stage := range slices.Sorted(maps.Keys(t.Stages)) {
		rows = append(rows, timed("Computing: "+stage, t.Stages[stage]))
	}
	if rows = append(rows, timed("Writing", t.Store)); s.Resumed > 0 || s.Shard != nil {
		rows = append(rows, tableRow("Not counted", "the slices that other runs wrote"))
	}
	return rows
}
