package decide

import (
	"fmt"

	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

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
	code := notice.StopIf(survey.EndsSeeAir(raw), notice.Axes, notice.DoubtfulAxes)
	q.Warnf(code, "the first and last views see no object, so the first axis may not be the angle: "+
		"give --axes, such as %s; if those views are flats, give --keys", order)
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
	q.Warnf(notice.StopIf(proven, notice.OffsetAxis, notice.Truncated),
		"the axis of this full turn is near the detector's edge: --offset-axis joins opposite "+
			"views into the doubled field of view, and without it an object that reaches past the near edge "+
			"gives no true values")
}
