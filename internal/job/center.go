package job

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/axis"
	"github.com/tomogl/tomogl/recon"
)

// Axis is what the search for the rotation axis found, in the file's own pixels.
type Axis struct {
	// Center is the axis's column at the row Row.
	Center     float64 `json:"center"`
	Row        float64 `json:"row"`
	Error      float64 `json:"center_error"`
	Confidence float64 `json:"confidence"`
	Doubtful   bool    `json:"doubtful"`
	Doubt      string  `json:"doubt"`
	// Tilt is positive if the axis's column grows with the row. Tilted is set if it is significant.
	Tilt      float64 `json:"tilt_deg"`
	TiltError float64 `json:"tilt_error_deg"`
	Tilted    bool    `json:"tilted"`
	// Rows are those that show the axis.
	Rows []AxisRow `json:"rows"`
	// Scores[i] is the evidence for an axis at the column FirstColumn + i/2. It may be nil.
	Scores      []float32 `json:"-"`
	FirstColumn int       `json:"-"`

	probe    probe // the lines that showed it
	reversed bool  // as [axis.Result.Reversed] tells
}

// AxisRow is the axis in one row.
type AxisRow struct {
	Row    float64 `json:"row"`
	Center float64 `json:"center"`
	Error  float64 `json:"center_error"`
}

func rounded(x, parts float64) float64 { return math.Round(x*parts)/parts + 0 } // the sum drops the sign of a zero

// newAxis describes the result of searching a probe.
func newAxis(r axis.Result, p probe) *Axis {
	origin := float64(p.columns.Start)
	a := &Axis{
		Center: rounded(r.Center+origin, 100), Row: rounded(r.Row, 10), Error: math.Ceil(r.Error*100) / 100,
		Confidence: r.Confidence, Doubtful: r.Doubt != "", Doubt: r.Doubt,
		Tilt: rounded(r.Tilt/degree, 1000), TiltError: math.Ceil(r.TiltError/degree*1000) / 1000, Tilted: r.Tilted,
		Rows: []AxisRow{}, Scores: r.Scores, FirstColumn: p.columns.Start, probe: p, reversed: r.Reversed(),
	}
	for _, row := range r.Rows {
		if row.Used {
			a.Rows = append(a.Rows, AxisRow{row.Row, rounded(row.Center+origin, 100), rounded(row.Error, 100)})
		}
	}
	return a
}

// presetCenter takes the center that the settings give. Until a search has run, that is the middle.
func (j *Job) presetCenter() error {
	_, _, columns := j.shape()
	if j.Center = recon.Middle(columns); j.settings.Center != nil {
		j.Center = *j.settings.Center
	}
	if j.settings.Center == nil && !j.settings.Middle {
		return nil
	}
	return j.checkCenter()
}

func (j *Job) checkCenter() error {
	if _, _, columns := j.shape(); j.Center < -0.5 || j.Center > float64(columns)-0.5 {
		return fmt.Errorf("--center %g is off the detector: give a column from 0 to %d", j.Center, columns-1)
	}
	if !j.centerInUse() {
		return fmt.Errorf("the center %g is outside the columns in use, %v: --center counts the file's own columns, before --columns and --bin", j.Center, j.columns)
	}
	return nil
}

func (j *Job) centerInUse() bool {
	center := j.lineCenter()
	return center >= -0.5 && center <= float64(j.width)-0.5
}

// decideCenter searches for the axis, if the settings leave its place or its
// tilt open and the scan can be read as attenuation.
func (j *Job) decideCenter(ctx context.Context) error {
	s := j.settings
	if open := s.Center == nil && !s.Middle || s.AutoTilt; open && j.Signal != "" && j.Scan.Angles != nil {
		if err := j.searchAxis(ctx); err != nil {
			return err
		}
		if err := j.decideTilt(ctx); err != nil {
			return err
		}
	}
	switch {
	case s.Center != nil:
		j.report.Note(fmt.Sprintf("center: %g (as given)", j.Center))
	case s.Middle:
		j.report.Note(fmt.Sprintf("center: %g (the detector's middle, as given)", j.Center))
	case j.hasScannerCenter():
		return j.takeScannerCenter()
	case j.Axis == nil:
		j.keepCenterInUse()
		j.report.Note(fmt.Sprintf("center: %g (the middle, since the search needs the signal and the angles)", j.Center))
	default:
		return j.takeCenter()
	}
	return nil
}

// takeCenter makes the search's result the center.
func (j *Job) takeCenter() error {
	a := j.Axis
	if a.Confidence > 0 || len(a.Rows) > 0 {
		j.Center = a.centerAt(j.middleRow(), j.Tilt)
	}
	if a.Doubtful {
		j.keepCenterInUse()
		j.report.Note(fmt.Sprintf("center: %g (a doubtful guess, with confidence %.2f)", j.Center, a.Confidence))
		j.report.Warn(fmt.Sprintf("the center %g is doubtful: %s; compare slices with tomogl center --sweep, and give --center", j.Center, a.Doubt))
		return nil
	}
	j.report.Note(fmt.Sprintf("center: %g (found in %s, to about %g columns, with confidence %.2f)", j.Center, count(len(a.Rows), "row"), a.Error, a.Confidence))
	if !j.centerInUse() {
		return fmt.Errorf("the axis is at column %g, outside the columns in use, %v: widen --columns", j.Center, j.columns)
	}
	j.warnOfTilt()
	return nil
}

// keepCenterInUse replaces a guess that is outside the columns in use with their middle.
func (j *Job) keepCenterInUse() {
	if !j.centerInUse() {
		j.Center = float64(j.columns.Start+j.columns.At(j.width*j.Bin-1)) / 2
	}
}

// widestGap returns the widest angle that no view in use lies in, and whether that leaves a full turn.
func (j *Job) widestGap() (gap float64, full bool) {
	angles := j.anglesOf(j.views)
	for i, angle := range angles {
		angles[i] = math.Mod(math.Mod(angle, 2*math.Pi)+2*math.Pi, 2*math.Pi)
	}
	slices.Sort(angles)
	gaps := []float64{angles[0] + 2*math.Pi - angles[len(angles)-1]}
	for i := 1; i < len(angles); i++ {
		gaps = append(gaps, angles[i]-angles[i-1])
	}
	slices.Sort(gaps)
	gap = gaps[len(gaps)-1]
	return gap, gap < math.Pi/2 && gap <= max(5*degree, 3*gaps[len(gaps)*9/10-min(1, len(gaps)*9/10)])
}

// checkOffsetAxis refuses --offset-axis for less than a full turn.
func (j *Job) checkOffsetAxis() error {
	if j.OffsetAxis = j.settings.OffsetAxis; !j.OffsetAxis || j.Scan.Angles == nil {
		return nil
	}
	if gap, full := j.widestGap(); !full {
		return fmt.Errorf("--offset-axis needs a full turn, but the views cover %.4g degrees (%s): "+
			"if they do go all round, give --angles 0:360; otherwise leave the flag out", 360-gap/degree, j.Scan.AngleSource)
	}
	return nil
}

// suggestOffsetAxis warns of a full turn whose axis is so near an edge that it was surely put there.
func (j *Job) suggestOffsetAxis() {
	const narrowest = 16
	center := j.lineCenter() + 0.5
	if j.OffsetAxis || j.Scan.Angles == nil || j.width < narrowest || min(center, float64(j.width)-center) > float64(j.width)/4 {
		return
	}
	if _, full := j.widestGap(); full {
		j.report.Warn("the axis of this full turn is near the detector's edge: --offset-axis joins opposite views into the doubled field of view, " +
			"and without it an object that reaches past the near edge gives no true values")
	}
}
