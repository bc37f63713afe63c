package decide

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/measure/fit"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// The scales of the copies: the one that every scan gets, the one on which far values are tried, and the one for settings.
var (
	quickScale = fit.Scale{Columns: 64, Rows: 16, Height: 128, Turns: 1, RowsToSlice: 2, Iterations: 12}
	tallScale  = fit.Scale{Columns: 48, Rows: 20, Height: math.MaxInt32, Turns: 1, RowsToSlice: 2, Iterations: 10}
	fineScale  = fit.Scale{Columns: 96, Rows: 18, Height: 512, Turns: 1, RowsToSlice: 1, Iterations: 14}
)

// describe sets the scan that is fitted, and the geometry that is stated for it.
func (c *check) describe(ctx context.Context, r Recipe) error {
	q, f := c.inquiry, c.finder
	q.decided = &c.trial
	t, err := q.trajectory(setting.Number{Value: r.Center}, 0)
	if err != nil {
		return err
	}
	c.stated = fit.NewBench(t.Select(f.Views))
	c.stated = fit.Tilt.With(c.stated, r.Tilt*degree)
	c.best.Bench = c.stated
	left, right := survey.Covered(r.signal.surveyed)
	if setting.OffsetAxis.In(c.given) { // whose near edge is always covered
		left, right = left && right, false
	}
	c.scan = fit.Scan{
		Bench: c.stated, Columns: geometry.Span{From: f.InUse.Start, To: f.InUse.Stop}, Row: f.CenterRow(),
		Fan: t.Beam == geometry.Fan, Wide: left || right, BeamMoves: r.signal.beamMoves, Memory: min(sample.Spare(c.resources)/2, 128<<20),
		Read: func(ctx context.Context, views []int, columns, rows geometry.Sampling) ([]float32, error) {
			return c.read(ctx, subset.Pick(f.Views, views), columns, rows)
		},
	}
	if _, rows, _ := c.shape(); c.bench.PlanarRows() && rows > quickScale.Height {
		busy, err := remember(ctx, q, readStep, func(inquiry) ([]int, error) { return f.Telling(ctx, 1) })
		if err != nil {
			return err
		}
		c.scan.Row = busy[0]
	}
	return nil
}

// read returns some of the file's views, shrunk.
func (c *check) read(ctx context.Context, views []int, columns, rows geometry.Sampling) ([]float32, error) {
	return remember(ctx, c.inquiry, readStep.given(fmt.Sprint(views, columns, rows)), func(inquiry) ([]float32, error) {
		var buffer mem.Buffer
		defer buffer.Free()
		samples, err := c.finder.Coarse(ctx, &buffer, views, columns, rows)
		return slices.Clone(samples), err
	})
}

// opposites returns how those match, from the best solution on. Its errors are infinite unless the coarse copy may fit a wrong tilt
// or slant: in a parallel beam, whose few opposite views cost little, and about an offset axis.
func (c *check) opposites(ctx context.Context) axissearch.Match {
	if c.match != nil {
		return *c.match
	}
	c.match = &axissearch.Match{TiltError: math.Inf(1), SlantError: math.Inf(1)}
	s, row := c.bench.Setup, c.scan.Row
	s.Center, s.RowOffset, s.Tilt = c.best.Center, c.best.RowOffset, c.best.Tilt
	if s.Beam == geometry.Cone {
		row = int(math.Round(s.CenterRow()))
	}
	if c.err == nil && c.bench.Level() && math.Abs(c.best.Stretch-1) < 0.02 && (s.Beam == geometry.Parallel || setting.OffsetAxis.In(c.given) && c.finder.FullTurn) {
		*c.match, c.err = c.finder.MatchOpposites(ctx, s, row)
	}
	return *c.match
}

// load returns a scan's copy at some scale, or nil if there is none. It must be closed.
func (c *check) load(ctx context.Context, scan fit.Scan, scale fit.Scale) *fit.Copy {
	made := fit.NewCopy(scan, scale)
	if made == nil || c.err != nil {
		return nil
	}
	if c.err = made.Load(ctx); c.err != nil {
		made.Close()
		return nil
	}
	return made
}

// look goes on with a copy at some scale, and with the solution for a bench there. It reports whether there is one.
func (c *check) look(ctx context.Context, scale fit.Scale, b fit.Bench) bool {
	scan := c.scan
	scan.Bench = b
	made := c.load(ctx, scan, scale)
	if made == nil {
		return false
	}
	c.copy.Close()
	solution := made.Solve(b)
	if !solution.Solved() {
		made.Close()
		return false
	}
	solution.Estimates = c.best.Estimates
	c.copy, c.best, c.noise = made, solution, math.NaN()
	return true
}
