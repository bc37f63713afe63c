package decide

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/measure/fit"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// axesOrder is a horizontal rotation axis, or a stack of sinograms that is taken for frames.
type axesOrder struct{}

func (axesOrder) judge(ctx context.Context, c *check) bool {
	const explained, farBetter, round, stays = 0.03, 10, 0.01, 0.6
	const sags = 0.6 // the share of motion from which half a turn of a sinking sample looks the same
	own := c.best
	if own.Pitch != 0 { // which may have taken a horizontal axis for drift
		own = c.first
	}
	if setting.Axes.Given(c.given) || !c.bench.Level() || own.Misfit < grossMisfit {
		return false
	}
	// Views that differ only by noise show a round object, which is its own mirror image.
	left := own.Misfit * (1 - own.Motion().Share)
	if odd, _ := c.copy.Asymmetry(own.Bench); !c.aboveNoise(ctx, own.Misfit) && (own.Misfit < 0.2 || odd < round) {
		return false
	}
	fits := func(scan fit.Scan, limit float64, stretches ...float64) bool {
		other := c.load(ctx, scan, quickScale)
		if other == nil {
			return false
		}
		defer other.Close()
		best := fit.Solution{Misfit: 1}
		for _, stretch := range stretches {
			best = best.Or(other.Solve(other.Recentered(ctx, fit.Stretch.With(scan.Bench, stretch))))
		}
		best = other.Refine(ctx, best, []*fit.Parameter{fit.Center}, []*fit.Parameter{fit.Tilt})
		// The frame of a ball is smooth enough to fit, but has no object that stays in view.
		return best.Misfit < min(explained, limit) && (scan.Wide || other.Wanes() > stays) && best.Misfit < best.Strictness()/farBetter
	}
	ofStack := left / farBetter
	if c.scan.Wide {
		ofStack /= 2
	} else if c.copy.KeepsSumsAlongRows() {
		ofStack = own.Misfit
	}
	const fewestViews = 40 // since the few rows of any frame fit some object
	switch _, rows, _ := c.shape(); {
	case fits(c.transposed(), left/farBetter, 1):
		proven := own.Turns() > 0.9 || own.Motion().Share < sags
		c.Warnf(notice.StopIf(proven, notice.Axes, notice.DoubtfulAxes), "as the sample turns, it moves up and down the frames and not across them, "+
			"so its axis seems to be horizontal: give --axes angle,column,row")
		return proven
	case (c.inquiry.scan.AxesGuessed || c.inquiry.scan.AnglesGuessed) && rows >= fewestViews && fits(c.sinograms(), ofStack, 1, 2):
		c.Warnf(notice.Axes, "the sample turns along the input's second axis and not its first, as in a stack of sinograms: "+
			"give --axes row,angle,column")
	default:
		return false
	}
	return true
}

// transposed returns the scan whose columns are the file's rows.
func (c *check) transposed() fit.Scan {
	b := c.stated
	b.Columns, b.Rows, b.PixelHeight = b.Rows, b.Columns, 1/b.PixelHeight
	b.Center, b.RowOffset, b.Tilt, b.Slant, b.Tip, b.Curved = geometry.Middle(b.Columns), 0, 0, 0, 0, false
	return fit.Scan{
		Bench: b, Columns: geometry.Span{To: b.Columns}, Row: b.Rows / 2, Wide: true, Memory: c.scan.Memory,
		Read: func(ctx context.Context, views []int, columns, rows geometry.Sampling) ([]float32, error) {
			stored, err := c.scan.Read(ctx, views, rows, columns)
			frames, pixels := make([]float32, len(stored)), rows.Count*columns.Count
			for i, value := range stored {
				frames[i-i%pixels+i%rows.Count*columns.Count+i%pixels/rows.Count] = value
			}
			return frames, err
		},
	}
}

// sinograms returns the scan whose views are the file's rows, over half a turn, and whose only row is its middle view.
func (c *check) sinograms() fit.Scan {
	views, rows, _ := c.shape()
	scan, b := c.scan, &c.stated
	scan.Bench.Angles, scan.Bench.Rows, scan.Bench.RowOffset, scan.Bench.Tilt, scan.Row = recon.EvenAngles(rows, math.Pi), 1, 0, 0, 0
	scan.Bench.Center = geometry.Middle(b.Columns)
	scan.Read = func(ctx context.Context, lines []int, columns, _ geometry.Sampling) (sinogram []float32, err error) {
		stored, err := c.read(ctx, []int{views / 2}, columns, geometry.Sampling{Step: 1, Bin: 1, Count: rows})
		for i := 0; i < len(lines) && err == nil; i++ {
			sinogram = append(sinogram, stored[lines[i]*columns.Count:][:columns.Count]...)
		}
		return sinogram, err
	}
	return scan
}
