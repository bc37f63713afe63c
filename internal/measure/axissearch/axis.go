package axissearch

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/axis"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/format/units"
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

	probe      probe   // the lines that showed it
	aspect     float64 // a pixel's height over its width
	driftError float64 // in degrees, as in [axis.Result]
}

// AxisRow is the axis in one row.
type AxisRow struct {
	Row    float64 `json:"row"`
	Center float64 `json:"center"`
	Error  float64 `json:"center_error"`
}

func errorInDegrees(radians float64) float64 { return math.Ceil(radians/degree*1000) / 1000 }

// newAxis describes the result of searching a probe, whose rows were counted in columns of pixels with that aspect.
func newAxis(r axis.Result, p probe, aspect float64) *Axis {
	origin := float64(p.columns.Start)
	a := &Axis{
		Center: units.Round(r.Center+origin, 100), Row: units.Round(r.Row/aspect, 10), Error: math.Ceil(r.Error*100) / 100,
		Confidence: r.Confidence, Doubtful: r.Doubt != "", Doubt: r.Doubt,
		Tilt: units.Round(r.Tilt/degree, 1000), TiltError: errorInDegrees(r.TiltError), Tilted: r.Tilted,
		Rows: []AxisRow{}, Scores: r.Scores, FirstColumn: p.columns.Start, probe: p,
		driftError: errorInDegrees(r.DriftError), aspect: aspect,
	}
	for _, row := range r.Rows {
		if row.Used {
			a.Rows = append(a.Rows, AxisRow{row.Row / aspect, units.Round(row.Center+origin, 100), units.Round(row.Error, 100)})
		}
	}
	return a
}

// Drift returns the columns that an axis with a tilt in degrees moves by over some rows.
func Drift(tilt, rows float64) float64 {
	sin, cos := exact.SincosTurns(tilt / 360)
	return rows * sin / cos
}

// CenterAt returns the column of the axis in a row, if it has that tilt.
func (a *Axis) CenterAt(row, tilt float64) float64 {
	return units.Round(a.Center+Drift(tilt, (row-a.Row)*a.aspect), 100)
}

// evidence returns the best score, or 0 if no line shows the axis.
func (a *Axis) evidence() float32 {
	if len(a.Rows) == 0 || a.Scores == nil {
		return 0
	}
	return slices.Max(a.Scores)
}

// or returns a later search's result, unless it is doubtful and no better than a. Before the first search a is nil.
func (a *Axis) or(later *Axis) *Axis {
	if a == nil || !later.Doubtful || later.Confidence > a.Confidence {
		return later
	}
	return a
}

// Drifts reports whether it clearly leaves that of some tilt, by so many columns between the rows that show it.
func (a *Axis) Drifts(tilt float64, columns int) bool {
	left := a.Tilt - tilt
	if a.TiltError == 0 || math.Abs(left) <= (4+float64(math.Abs(left)/2))*a.driftError { // noise in a few rows looks steep
		return false
	}
	return math.Abs(Drift(left, (a.Rows[len(a.Rows)-1].Row-a.Rows[0].Row)*a.aspect)) >= float64(columns)
}
