package prepare

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// Air gives each line an attenuation of zero in some columns.
type Air struct {
	Columns []int
	// Intensity averages the columns' transmission, as dividing counts by their
	// mean in air does. Otherwise their attenuation is averaged, whatever its unit.
	Intensity bool
	// Spot is the width of the bright spots that are left out of the average, or 0.
	// They stand out by Threshold, or if that is 0 by much more than the noise.
	Spot      int
	Threshold float32
}

// Stage returns the stage that levels every line.
func (a Air) Stage() Stage {
	return Stage{Apply: func(_ context.Context, t Task) error {
		a.Level(t.Dst, t.Src.Line(t.Rows.Start, t.View))
		return nil
	}}
}

// Level stores a levelled line in dst, which may be src itself.
func (a Air) Level(dst, src []float32) {
	level, out := a.mean(src), dst[:len(src)]
	for k, value := range src {
		out[k] = value - level
	}
}

func (a Air) mean(line []float32) float32 {
	var sum, count float64
	limit := float32(-1)
	for i, k := range a.Columns {
		switch {
		case a.Spot > 0 && a.inSpot(line, i, &limit):
			continue
		case a.Intensity:
			sum += exact.Exp(-float64(line[k]))
		default:
			sum += float64(line[k])
		}
		count++
	}
	if a.Intensity {
		return float32(-exact.Log(sum / count))
	}
	return float32(sum / count)
}

// inSpot reports whether each run of air that holds the i-th column, and is wider than two spots, has one far darker.
// It works out the limit for that when it first needs it.
func (a Air) inSpot(line []float32, i int, limit *float32) bool {
	const least, deviations = 0.05, 7
	own, width := line[a.Columns[i]], min(2*a.Spot+1, len(a.Columns))
	darker := func(by float32) bool {
		run := 1
		for k := i - 1; k >= 0 && run < width && line[a.Columns[k]]-own <= by; k-- {
			run++
		}
		for k := i + 1; k < len(a.Columns) && run < width && line[a.Columns[k]]-own <= by; k++ {
			run++
		}
		return run < width
	}
	if a.Threshold > 0 || !darker(least) {
		return a.Threshold > 0 && darker(a.Threshold)
	}
	if *limit < 0 {
		*limit = max(least, deviations*noise(line))
	}
	return darker(*limit)
}

// noise estimates a line's standard deviation from the steps between its samples.
func noise(line []float32) float32 {
	const probes, perDeviation = 48, 0.954 // the median step
	var space [probes]float32
	steps := space[:min(probes, len(line)-1)]
	for i := range steps {
		k := i * (len(line) - 1) / len(steps)
		steps[i] = max(line[k+1]-line[k], line[k]-line[k+1])
	}
	slices.Sort(steps)
	return steps[len(steps)/2] / perDeviation
}

// Dose has, for each view, the attenuation that it shows in air.
type Dose []float32

// Stage returns the stage that takes it off.
func (d Dose) Stage() Stage {
	return Stage{Apply: func(_ context.Context, t Task) error {
		d.Level(t.Dst, t.Src.Line(t.Rows.Start, t.View), t.View)
		return nil
	}}
}

// Level stores a view's line without its dose in dst, which may be src itself.
func (d Dose) Level(dst, src []float32, view int) {
	level, out := d[view], dst[:len(src)]
	for k, value := range src {
		out[k] = value - level
	}
}

// Beam is how each view's flat differs from the mean, as attenuation. A nil one does not.
type Beam struct {
	Eigenflats   [][]float32 // whole frames
	Width        int
	Coefficients [][]float64 // of each view: a level, and one for each eigenflat
}

// Level takes a view's difference off a line that starts at some column.
func (b *Beam) Level(line []float32, view, row, first int) {
	if b == nil {
		return
	}
	level := float32(b.Coefficients[view][0] * BeamLevel)
	for k := range line {
		line[k] -= level
	}
	for i, image := range b.Eigenflats {
		share := float32(b.Coefficients[view][i+1])
		for k, x := range image[row*b.Width+first:][:len(line)] {
			line[k] -= float32(share * x)
		}
	}
}

// Memory returns the bytes that it holds.
func (b *Beam) Memory() int64 {
	if b == nil {
		return 0
	}
	return 4 * int64(len(b.Eigenflats)) * int64(len(b.Eigenflats[0]))
}

// BeamLevel is the attenuation of the even image that joins the eigenflats, for a beam that fades.
const BeamLevel = 0.02

// Stage returns the stage that levels some of the file's views, whose lines start at a column.
func (b *Beam) Stage(views []int, first int) Stage {
	return Stage{DetectorRows: true, Apply: func(_ context.Context, t Task) error {
		copy(t.Dst, t.Src.Line(t.Rows.Start, t.View))
		b.Level(t.Dst, views[t.View], t.Rows.Start, first)
		return nil
	}}
}

// MoveStage returns the stage that undoes a move of each view in an input's frames, in lines of some columns.
func MoveStage(moves []correct.Move, in Input, columns stack.Range) (Stage, error) {
	rows, width := in.Projections.Info().Shape[1], in.Projections.Info().Shape[2]
	stage := Stage{Unit: Frames, Moves: true}
	if !slices.ContainsFunc(moves, LeavesItsRow) {
		rows, stage.Unit = 1, Lines
	}
	mover, err := correct.NewMover(moves, recon.Middle(width)-float64(columns.Start), rows, columns.Len())
	if err != nil {
		return stage, fmt.Errorf("--shifts: %w", err)
	}
	if stage.Unit == Lines {
		stage.Apply = func(_ context.Context, t Task) error {
			return mover.Apply(t.Dst, t.Src.Line(t.Rows.Start, t.View), t.View, 0, 0, 1)
		}
		return stage, nil
	}
	stage.Rows = mover.Needs
	stage.Apply = func(_ context.Context, t Task) error {
		for _, run := range t.Wanted {
			dst := t.Dst[(run.Start-t.Rows.Start)*columns.Len():][:run.Len()*columns.Len()]
			if err := mover.Apply(dst, t.Src.Frame(t.View, t.Src.Rows), t.View, t.Src.Rows.Start, run.Start, run.Stop); err != nil {
				return err
			}
		}
		return nil
	}
	return stage, nil
}

// LeavesItsRow reports whether a move does.
func LeavesItsRow(m correct.Move) bool { return m.Shift[1] != 0 || m.Warp != [2][2]float64{} }

// Bin takes every Step-th column from Start, and averages blocks of Rows by Columns of them
// into lines of Width samples.
type Bin struct {
	Start, Step, Width int
	Rows, Columns      int
}

// Stage returns the stage that bins, which must be the last.
func (b Bin) Stage() Stage { return Stage{Apply: b.apply, Moves: true, Merge: b.Rows, Width: b.Width} }

func (b Bin) apply(_ context.Context, t Task) error {
	count, stride, out := float32(b.Rows*b.Columns), b.Columns*b.Step, t.Dst
	clear(out)
	for i := range b.Rows {
		for j := range b.Columns {
			line := t.Src.Line(t.Rows.Start*b.Rows+i, t.View)[b.Start+j*b.Step:]
			for k := range out {
				out[k] += line[k*stride]
			}
		}
	}
	for k := range out {
		out[k] /= count
	}
	return nil
}
