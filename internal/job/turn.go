package job

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/axis"
	"github.com/tomogl/tomogl/internal/decide/survey"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// checkAxes warns of a plain array whose first axis does not seem to be the angle.
func (j *Job) checkAxes(raw survey.Sample) {
	if j.Scan.Layout != "array" || j.settings.Axes != "" || j.OffsetAxis || !survey.EndsAreBlank(raw) {
		return
	}
	order := "row,angle,column for a stack of sinograms"
	if j.Scan.Projections.Info().Dims == 2 {
		order = "column,angle as scikit-image and MATLAB store a sinogram"
	}
	j.blankEnds = true
	j.report.Warn("the first and last views see no object, so the first axis may not be the angle: give --axes, such as " + order)
}

// checkTurn warns of a full turn whose angles say that it is half of one, and of the reverse.
func (j *Job) checkTurn() {
	// Only a parallel beam's opposite views are mirror images.
	if j.surveyed == nil || j.Scan.Angles == nil || j.divergent() || j.blankEnds {
		return
	}
	angles := j.anglesOf(subset.Spread(surveyViews, len(j.Scan.Angles)))
	spans := func(angle float64) bool {
		return math.Abs(math.Abs(angles[len(angles)-1]-angles[0])-angle) <= 20*degree
	}
	const (
		full = ", so the scan looks like a full turn, but its angles cover half of one: give --angles 0:360, with --endpoint if the last view is at 360"
		half = ", so the scan looks like half a turn, but its angles cover a full one: give --angles 0:180, with --endpoint if the last view is at 180"
	)
	switch {
	case spans(math.Pi) && survey.Sways(*j.surveyed, angles, 1, 2): // the angles are right, whatever the ends seem to say
	case spans(math.Pi) && j.endsMatch():
		j.report.Warn("the first and last views match unmirrored" + full)
	case spans(math.Pi) && survey.Sways(*j.surveyed, angles, 2, 1):
		j.report.Warn("the object circles the axis twice as fast as the angles say" + full)
	case !spans(2*math.Pi) || j.OffsetAxis:
	case j.endsMirror():
		j.report.Warn("the last view is the mirror image of the first" + half)
	case survey.Sways(*j.surveyed, angles, 0.5, 1):
		j.report.Warn("the object circles the axis half as fast as the angles say" + half)
	}
}

// centerReach returns how many columns the axis may be from the center, if the angles are wrong.
func (j *Job) centerReach() float64 {
	_, _, columns := j.shape()
	if j.settings.Center != nil {
		return float64(columns) / 32
	}
	return float64(columns) / 8
}

// endsMatch reports whether the last view repeats the first, and does not mirror it.
func (j *Job) endsMatch() bool {
	reach := j.centerReach()
	if a := j.Axis; a != nil && !a.Doubtful {
		if reach = 2; a.Tilted && math.Abs(drift(a.Tilt, j.middleRow())) > 1 {
			return false // no one column mirrors all the rows
		}
	}
	return survey.LooksLikeFullTurn(*j.surveyed, j.Center, reach)
}

// endsMirror reports whether the last view mirrors the first, and does not repeat it.
func (j *Job) endsMirror() bool {
	center := j.Center
	if _, _, columns := j.shape(); j.settings.Center == nil && j.Axis != nil && j.Axis.Doubtful {
		center = recon.Middle(columns)
	}
	return survey.LooksLikeHalfTurn(*j.surveyed, center, j.centerReach())
}

// seemsReversed reports whether a point source seems to turn against its angles.
func (j *Job) seemsReversed(ctx context.Context) bool {
	const rows = 3
	if j.Axis != nil {
		return j.Axis.reversed
	}
	if !j.divergent() || j.Signal == "" || j.Scan.Angles == nil {
		return false
	}
	var buffer mem.Buffer
	defer buffer.Free()
	// This look may read what the run leaves out, so its failure is not the run's.
	scan, err := j.probeScan(ctx, &buffer, j.quickProbe(j.views, stack.Range{Start: j.columns.Start, Stop: j.columns.Stop}, rows))
	if err != nil {
		return false
	}
	reversed, err := axis.Reversed(ctx, scan, j.Center-float64(j.columns.Start))
	return reversed && err == nil
}

func (j *Job) checkDirection(ctx context.Context) error {
	if j.seemsReversed(ctx) {
		j.report.Warn("the scan seems to turn the other way than its angles say, which smears the slices of a point source: " +
			"give --angles with the opposite sign, such as 0:-360 for 0:360")
	}
	return ctx.Err()
}
