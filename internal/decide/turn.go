package decide

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/axis"
	"github.com/tomogl/tomogl/internal/decide/survey"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// checkAxes warns, and returns true, if the first axis of a plain array does not seem to be the angle.
func checkAxes(q inquiry, raw survey.Sample) bool {
	if !q.scan.AxesGuessed || setting.OffsetAxis.In(q.given) || !survey.EndsAreBlank(raw) {
		return false
	}
	order := "row,angle,column for a stack of sinograms"
	if q.scan.Projections.Info().Dims == 2 {
		order = "column,angle as scikit-image and MATLAB store a sinogram"
	}
	q.Warnf(notice.Axes, "the first and last views see no object, so the first axis may not be the angle: "+
		"give --axes, such as %s", order)
	return true
}

// checkOffsetAxis refuses --offset-axis for less than a full turn.
func checkOffsetAxis(q inquiry, s Selection) error {
	if !setting.OffsetAxis.In(q.given) || s.Angles == nil {
		return nil
	}
	gap, full := s.widestGap()
	if full {
		return nil
	}
	return fmt.Errorf("--offset-axis needs a full turn, but the views cover %.4g degrees (%s): "+
		"if they do go all round, give --angles 0:360; otherwise leave the flag out", 360-gap/degree, q.scan.AngleSource)
}

// checkTurn warns if the frames contradict the angles, or ask for --offset-axis.
func checkTurn(ctx context.Context, q inquiry, f finder, s signal, a Alignment) error {
	// Only a parallel beam's opposite views are mirror images.
	if f.ready && !f.beam.Divergent() && !s.blankEnds {
		checkSpan(q, s.surveyed, a)
	}
	suggestOffsetAxis(q, f.selection, a.Center)
	if f.seemsReversed(ctx, a) {
		q.Warnf(notice.Direction, "the scan seems to turn the other way than its angles say, which smears the slices "+
			"of a point source: give --angles with the opposite sign, such as 0:-360 for 0:360")
	}
	return ctx.Err()
}

// checkSpan warns of a full turn whose angles say that it is half of one, and of the reverse.
func checkSpan(q inquiry, lines survey.Sample, a Alignment) {
	angles := pick(q.scan.Angles, subset.Spread(surveyViews, len(q.scan.Angles)))
	spans := func(angle float64) bool {
		return math.Abs(math.Abs(angles[len(angles)-1]-angles[0])-angle) <= 20*degree
	}
	const (
		full = "%s, so the scan looks like a full turn, but its angles cover half of one: " +
			"give --angles 0:360, with --endpoint if the last view is at 360"
		half = "%s, so the scan looks like half a turn, but its angles cover a full one: " +
			"give --angles 0:180, with --endpoint if the last view is at 180"
	)
	switch {
	case spans(math.Pi) && survey.Sways(lines, angles, 1, 2): // the angles are right, whatever the ends seem to say
	case spans(math.Pi) && endsMatch(q, lines, a):
		q.Warnf(notice.AngleSpan, full, "the first and last views match unmirrored")
	case spans(math.Pi) && survey.Sways(lines, angles, 2, 1):
		q.Warnf(notice.AngleSpan, full, "the object circles the axis twice as fast as the angles say")
	case !spans(2*math.Pi) || setting.OffsetAxis.In(q.given):
	case endsMirror(q, lines, a):
		q.Warnf(notice.AngleSpan, half, "the last view is the mirror image of the first")
	case survey.Sways(lines, angles, 0.5, 1):
		q.Warnf(notice.AngleSpan, half, "the object circles the axis half as fast as the angles say")
	}
}

func centerIsGiven(q inquiry) bool { return setting.Center.In(q.given).Word == "" }

// centerReach returns how many columns the axis may be from the center, if the angles are wrong.
func centerReach(q inquiry) float64 {
	_, _, columns := q.shape()
	if centerIsGiven(q) {
		return float64(columns) / 32
	}
	return float64(columns) / 8
}

// endsMatch reports whether the last view repeats the first, and does not mirror it.
func endsMatch(q inquiry, lines survey.Sample, a Alignment) bool {
	const sureReach = 2
	if a.Axis == nil || a.Axis.Doubtful {
		return survey.LooksLikeFullTurn(lines, a.Center, centerReach(q))
	}
	_, rows, _ := q.shape()
	if a.Axis.Tilted && math.Abs(Drift(a.Axis.Tilt, recon.Middle(rows))) > 1 {
		return false // no one column mirrors all the rows
	}
	return survey.LooksLikeFullTurn(lines, a.Center, sureReach)
}

// endsMirror reports whether the last view mirrors the first, and does not repeat it.
func endsMirror(q inquiry, lines survey.Sample, a Alignment) bool {
	_, _, columns := q.shape()
	center := a.Center
	if !centerIsGiven(q) && a.Axis != nil && a.Axis.Doubtful {
		center = recon.Middle(columns)
	}
	return survey.LooksLikeHalfTurn(lines, center, centerReach(q))
}

// suggestOffsetAxis warns of a full turn whose axis is so near an edge that it was surely put there.
func suggestOffsetAxis(q inquiry, s Selection, center float64) {
	const narrowest = 16
	if setting.OffsetAxis.In(q.given) || s.Angles == nil || s.Width < narrowest {
		return
	}
	left, width := s.inLine(center)+0.5, float64(s.Width)
	_, full := s.widestGap()
	if full && min(left, width-left) <= width/4 {
		q.Warnf(notice.OffsetAxis, "the axis of this full turn is near the detector's edge: --offset-axis joins opposite "+
			"views into the doubled field of view, and without it an object that reaches past the near edge "+
			"gives no true values")
	}
}

// seemsReversed reports whether a point source seems to turn against its angles.
func (f finder) seemsReversed(ctx context.Context, a Alignment) bool {
	const rows = 3
	if a.Axis != nil {
		return a.Axis.reversed
	}
	if !f.ready || !f.beam.Divergent() {
		return false
	}
	var buffer mem.Buffer
	defer buffer.Free()
	// This look may read what the run leaves out, so its failure is not the run's.
	scan, err := f.read(ctx, &buffer, f.quickProbe(f.selection.Views, f.columns(), rows))
	if err != nil {
		return false
	}
	reversed, err := axis.Reversed(ctx, scan, a.Center-float64(f.columns().Start))
	return reversed && err == nil
}
