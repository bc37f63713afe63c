package report

import (
	"fmt"
	"math"
)

// Axis is the evidence for the rotation axis, in the file's own pixels.
type Axis struct {
	// Verdict says in words what was used, and what the search found.
	Verdict string
	// Center is the column that the run used in the row Row, and Slope its growth from row to row.
	Center, Row, Slope float64
	// Scores[i] is the evidence for an axis at the column FirstColumn + i/2. It may be nil.
	Scores      []float32
	FirstColumn int
	Rows        []AxisRow
}

// AxisRow is the axis's column in one row, and its standard error.
type AxisRow struct{ Row, Center, Error float64 }

func (a Axis) charts() (charts []*chart) {
	const near = 12 // columns
	if len(a.Scores) > 0 {
		first := float64(a.FirstColumn)
		last := first + float64(len(a.Scores)-1)/2
		charts = append(charts,
			a.scoreChart("scores", "Score of each center", first, last),
			a.scoreChart("scores-near", "Score near the center in use", max(first, a.Center-near), min(last, a.Center+near)))
	}
	if len(a.Rows) > 1 {
		charts = append(charts, a.rowChart())
	}
	return charts
}

// scoreChart draws the scores between two columns.
func (a Axis) scoreChart(id, title string, from, to float64) *chart {
	var points [][2]float64
	low, high := math.Inf(1), math.Inf(-1)
	// Of the scores that share a place, the highest is drawn, so that no peak is lost.
	together, previous := max(0.5, (to-from)/plotWidth/2), -1
	for i, score := range a.Scores {
		p := [2]float64{float64(a.FirstColumn) + float64(i)/2, float64(score)}
		if p[0] < from || p[0] > to || !finite(score) {
			continue
		}
		low, high = min(low, p[1]), max(high, p[1])
		if place := int((p[0] - from) / together); place != previous {
			points, previous = append(points, p), place
		} else if p[1] > points[len(points)-1][1] {
			points[len(points)-1] = p
		}
	}
	if points == nil {
		return nil
	}
	low, high = padded(low, high)
	c := &chart{
		ID: id, Title: title, X: across("column", from, to), Y: upward("log likelihood ratio", low, high),
		Caption: fmt.Sprintf("How well opposite views mirror each other about a column. The dashed line is the center in use, %g.", a.Center),
	}
	c.Line, c.Guide = c.path(points...), c.path([2]float64{a.Center, c.Y.low}, [2]float64{a.Center, c.Y.high})
	return c
}

func (a Axis) rowChart() *chart {
	top, bottom := padded(a.Rows[0].Row, a.Rows[len(a.Rows)-1].Row)
	used := func(row float64) [2]float64 { return [2]float64{row, a.Center + a.Slope*(row-a.Row)} }
	// At least a column in height, or the noise of an upright axis would look like a lean.
	low, high := min(a.Center-0.5, used(top)[1], used(bottom)[1]), max(a.Center+0.5, used(top)[1], used(bottom)[1])
	for _, r := range a.Rows {
		low, high = min(low, r.Center-r.Error), max(high, r.Center+r.Error)
	}
	low, high = padded(low, high)
	c := &chart{
		ID: "rows", Title: "Center in each row", X: across("detector row", top, bottom), Y: upward("column", low, high),
		Caption: "Each row's own center, with its standard error. The dashed line is the axis in use: points that cross it on a slope ask for --tilt auto.",
	}
	for _, r := range a.Rows {
		c.Dots += c.path([2]float64{r.Row, r.Center}) + "h0"
		c.Line += c.path([2]float64{r.Row, r.Center - r.Error}, [2]float64{r.Row, r.Center + r.Error})
	}
	c.Guide = c.path(used(top), used(bottom))
	return c
}
