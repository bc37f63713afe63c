package decide

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/axis"
	"github.com/tomogl/tomogl/internal/decide/survey"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// provenOr returns a code that stops the run if its cause is proven, and otherwise the one for its suspicion.
func provenOr(proven bool, stop, doubt notice.Code) notice.Code {
	if proven {
		return stop
	}
	return doubt
}

// checkAxes warns, and returns true, if the first axis of a plain array does not seem to be the angle.
func checkAxes(q inquiry, raw survey.Sample) bool {
	// A helix starts and ends beyond the object.
	if !q.scan.AxesGuessed || !q.bench.Level() || setting.OffsetAxis.In(q.given) || !survey.EndsAreBlank(raw) {
		return false
	}
	order := "row,angle,column for a stack of sinograms"
	if q.scan.Projections.Info().Dims == 2 {
		order = "column,angle as scikit-image and MATLAB store a sinogram"
	}
	code := provenOr(survey.EndsSeeAir(raw), notice.Axes, notice.DoubtfulAxes)
	q.Warnf(code, "the first and last views see no object, so the first axis may not be the angle: "+
		"give --axes, such as %s; if those views are flats, give --keys", order)
	return true
}

// checkUpright warns, and returns true, if the axis seems to lie along the frames' rows.
func checkUpright(ctx context.Context, q inquiry, s signal) bool {
	const fewestRows, closerRows, closerViews = 16, 96, 11
	views, rows, _ := q.shape()
	if s.unknown != nil || s.blankEnds || !q.bench.Level() || rows < fewestRows || setting.Axes.Given(q.given) ||
		!survey.SwayOf(s.surveyed).RowsChange() {
		return false
	}
	// This look may read what the run leaves out, so its failure is not the run's.
	seen := subset.Spread(closerViews, views)
	frames, err := s.sample(ctx, seen, closerRows)
	if err != nil || !survey.SwayOf(frames).Lying() {
		return false
	}
	proven := q.scan.Angles != nil && len(seen) == closerViews && survey.TurnsUpAndDown(frames, pick(q.scan.Angles, seen))
	q.Warnf(provenOr(proven, notice.Axes, notice.DoubtfulAxes), "as the sample turns, it moves up and down the frames and not across them, so its axis "+
		"seems to be horizontal: give --axes angle,column,row")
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

// checkTurn warns if the frames ask for --offset-axis, or turn against their angles. It reports the latter.
func checkTurn(ctx context.Context, q inquiry, f finder, a Alignment, surveyed survey.Sample) (reversed bool) {
	suggestOffsetAxis(q, f, a, surveyed)
	if reversed = f.seemsReversed(ctx, a); reversed {
		q.Warnf(notice.Direction, "the scan seems to turn the other way than its angles say, which smears the slices "+
			"of a point source: give --angles with the opposite sign, such as 0:-360 for 0:360")
	}
	return reversed
}

// checkSpan holds a parallel beam's survey against its angles. It returns the scan, which has a full turn in
// place of a half that was only assumed, if the frames show one. Angles that were stated stay, and may be in doubt.
func checkSpan(ctx context.Context, q inquiry, s signal) (_ *input.Source, doubt bool, _ error) {
	seen := pick(q.scan.Angles, subset.Spread(surveyViews, len(q.scan.Angles)))
	if readable := s.unknown == nil; seen == nil || !readable || s.blankEnds {
		return q.scan, false, nil
	}
	spans := func(angle float64) bool {
		return math.Abs(math.Abs(seen[len(seen)-1]-seen[0])-angle) <= 20*degree
	}
	const advice = "the scan looks like %s, since its views agree far better as one, but its angles cover %s: " +
		"give --angles 0:%d, with --endpoint if the last view is at %[3]d"
	code := func(proven bool) notice.Code { return provenOr(proven, notice.WrongSpan, notice.AngleSpan) }
	switch {
	case spans(math.Pi) && survey.FitsBetter(s.surveyed, seen, 2):
		if q.scan.AnglesGuessed {
			scan, err := takeFullTurn(ctx, q, s)
			return scan, false, err
		}
		q.Warnf(code(survey.InSight(s.surveyed)), advice, "a full turn", "half of one", 360)
	case spans(math.Pi) && survey.CirclesTwiceAsFast(s.surveyed, seen):
		// A sample that drifts can look so too, but nothing speaks for angles that were only assumed.
		q.Warnf(code(q.scan.AnglesGuessed), "the object circles the axis twice as fast as the angles say, so the scan looks like "+
			"a full turn: give --angles 0:360, and for a point source --geometry with its distances")
	case spans(2*math.Pi) && !setting.OffsetAxis.In(q.given) && survey.FitsBetter(s.surveyed, seen, 0.5):
		q.Warnf(code(survey.NotAFullTurn(s.surveyed)), advice, "half a turn", "a full one", 180)
	default:
		return q.scan, false, nil
	}
	return q.scan, true, nil
}

// takeFullTurn returns the scan with its views spread over a full turn.
func takeFullTurn(ctx context.Context, q inquiry, s signal) (*input.Source, error) {
	views, _, _ := q.shape()
	endpoint := setting.Endpoint.In(q.given)
	if !setting.Endpoint.Given(q.given) {
		ends, err := s.sample(ctx, survey.ViewsForEnds(views), surveyRows)
		if err != nil {
			return nil, err
		}
		endpoint = survey.EndsCoincide(ends, views)
		settle(q, setting.Endpoint, endpoint, setting.Guessed)
	}
	settle(q, setting.Angles, fullTurn, setting.Guessed)
	scan, taken, err := overFullTurn(q, endpoint, "a guess")
	q.Warnf(notice.AngleSpan, "nothing states the angles, and the scan looks like a full turn, so %s is taken in "+
		"place of %s: check that, and give --angles, with --endpoint if the last view repeats the first",
		taken, input.UsualAngles)
	return scan, err
}

// sample returns the attenuation of some views, in that many rows from all over the frames.
func (s sampler) sample(ctx context.Context, views []int, count int) (survey.Sample, error) {
	var space prepare.Space
	var buffer mem.Buffer
	defer space.Free()
	defer buffer.Free()
	_, rows, columns := s.shape()
	lines, err := s.lines(ctx, &space, &buffer, views, fixedRows(count, rows))
	if err != nil {
		return survey.Sample{}, err
	}
	return survey.NewSample(lines.Rows.Len(), len(views), stack.Range{Stop: columns}, lines.Line), nil
}

// suggestOffsetAxis warns of a full turn whose axis is so near an edge that it was surely put there.
// That stops the run if the object reaches past the near edge alone, since the flag would then give its true values,
// unless the flag was turned off.
func suggestOffsetAxis(q inquiry, f finder, a Alignment, surveyed survey.Sample) {
	const narrowest = 16
	s := f.selection
	if setting.OffsetAxis.In(q.given) || !f.ready || s.Width < narrowest || !q.rowsCrossAxis() {
		return
	}
	left, width := s.inLine(a.Center)+0.5, float64(s.Width)
	if _, full := s.widestGap(); !full || min(left, width-left) > width/4 {
		return
	}
	near, far := survey.Covered(surveyed)
	if left > width/2 {
		near, far = far, near
	}
	proven := near && !far && (a.Axis == nil || !a.Axis.Doubtful) && !setting.OffsetAxis.Given(q.given)
	q.Warnf(provenOr(proven, notice.OffsetAxis, notice.Truncated),
		"the axis of this full turn is near the detector's edge: --offset-axis joins opposite "+
			"views into the doubled field of view, and without it an object that reaches past the near edge "+
			"gives no true values")
}

// seemsReversed reports whether a point source seems to turn against its angles.
func (f finder) seemsReversed(ctx context.Context, a Alignment) bool {
	const rows = 3
	if a.Axis != nil {
		return a.Axis.reversed
	}
	// Only the rows of a level fan hold opposite rays.
	if !f.ready || !f.bench.Level() || f.bench.OppositesMirror() {
		return false
	}
	var buffer mem.Buffer
	defer buffer.Free()
	// This look may read what the run leaves out, so its failure is not the run's.
	scan, err := f.read(ctx, &buffer, f.quickProbe(f.selection.Views, f.columns(), rows))
	if err != nil {
		return false
	}
	if f.bench.Curved || f.bench.Slant != 0 {
		found, err := f.searchStraightened(ctx, scan, f.columns().Start)
		return err == nil && found.Reversed()
	}
	reversed, err := axis.Reversed(ctx, scan, a.Center-float64(f.columns().Start))
	return reversed && err == nil
}
