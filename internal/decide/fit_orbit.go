package decide

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/internal/measure/fit"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

// laminography is a beam that is not square to the axis.
type laminography struct{}

func (laminography) parameter() *fit.Parameter { return fit.LaminoAngle }
func (laminography) row() *setting.Row         { return setting.LaminoAngle.Row }
func (laminography) near(c *check) bool        { return c.best.Convergence == 0 || c.best.LaminoAngle != 0 }

func (laminography) starts(c *check) (angles []float64) {
	for _, angle := range []float64{-60, -48, -37, -27, -18, -9, 9, 18, 27, 37, 48, 60} {
		// In a cone, a small angle is a center row on the detector. Few rows fit any large one.
		size, height := math.Abs(angle*degree), float64(c.stated.Rows)*c.stated.PixelHeight
		if size > 0.6*height*c.stated.Convergence && size < 2.5*height/float64(c.stated.Columns) && c.stated.Pitch == 0 {
			angles = append(angles, angle*degree)
		}
	}
	return angles
}

func (l laminography) judge(ctx context.Context, c *check) bool {
	e := c.evidence(ctx, fit.LaminoAngle)
	if c.searches(l) || !e.gross() || !c.beyondBeam(ctx, e) {
		adopt(ctx, c, l, setting.LaminoAngle, inDegrees, same)
		return false
	}
	m, cropped := toError(e.Value/degree, e.Accuracy/degree), ""
	if c.stated.Convergence != 0 && c.stated.LaminoAngle == 0 {
		cropped = "; if the frames are a cone's that were cropped, give --center-row"
	}
	c.found[l.row().JSON] = m
	c.Warnf(notice.Geometry, "the frames fit laminography at %g degrees far better than the geometry in use: give --lamino-angle %[1]g, or auto%s",
		m.Value, cropped)
	return true
}

// helix is a sample that moves along the axis at an even pace.
type helix struct{}

func (helix) parameter() *fit.Parameter { return fit.Pitch }
func (helix) row() *setting.Row         { return setting.Pitch.Row }
func (helix) near(c *check) bool        { return c.best.LaminoAngle == 0 }

func (h helix) starts(c *check) (pitches []float64) {
	for _, share := range []float64{0.15, 0.35, 0.55, 0.8, 1.05} {
		if pitch := share * float64(c.stated.Rows) * c.stated.PixelHeight; h.near(c) && c.stated.Turns() > 0.9 {
			pitches = append(pitches, -pitch, pitch)
		}
	}
	return pitches
}

func (h helix) judge(ctx context.Context, c *check) bool {
	const leastTurns = 0.9
	leastShare := map[bool]float64{false: 0.1, true: 0.3}[setting.Shifts.Searches(c.given)] // of the detector's height
	e := c.evidence(ctx, fit.Pitch)
	rows := e.Value / c.stated.PixelHeight
	drift := c.stated.Pitch == 0 && (c.best.Turns() < leastTurns || math.Abs(rows) < leastShare*float64(c.stated.Rows))
	switch {
	case c.searches(h) || !drift && !e.gross() && c.pixel() > 0:
		adopt(ctx, c, h, setting.Pitch, func(columns float64) float64 { return columns * c.pixel() }, length)
		return false
	case !e.notable() && !(drift && e.gain > 0.5 && e.pixels > 0.1 && math.Abs(rows)*c.best.Turns() > 1.5): // a half turn shows it only where its ends meet
		return false
	case drift || !e.gross():
		return c.warnOfMotion("the sample drifts along the axis")
	}
	h.stop(c, Measurement{e.Value, e.Accuracy})
	return true
}

// stop names the flags for a pitch in columns.
func (h helix) stop(c *check, pitch Measurement) {
	flags := fmt.Sprintf("--pixel-size, and --pitch with %.4g times that", pitch.Value)
	if c.pixel() > 0 {
		m := toError(pitch.Value*c.pixel(), pitch.Error*c.pixel())
		flags, c.found[h.row().JSON] = fmt.Sprintf("--pitch %v, or auto", length(m.Value)), m
	}
	c.Warnf(notice.Geometry, "the frames fit a helix of %.3g rows a turn far better than the geometry in use: give %s", pitch.Value/c.stated.PixelHeight, flags)
}
