package decide

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// Selection is the part of the scan that is reconstructed.
type Selection struct {
	Views []int
	// Angles are those of Views, in radians. They are nil if the scan's are unknown.
	Angles  []float64
	Columns setting.Span
	Bin     int
	Width   int // of a line, after the crop and binning
	// RowBin of the file's rows make one of the Rows that the plan has. They are counted from the file's row 0,
	// so that a selection never changes their samples.
	RowBin, Rows int
	// Slices are some of those rows, or if Free is set, some of the Height slices of a free grid.
	Slices setting.Span
	Free   bool
	Height int

	air []int // the columns that were given for it
}

func choose(q inquiry) (s Selection, err error) {
	views, height, width := q.shape()
	s.Bin = setting.Bin.In(q.given)
	s.RowBin = min(s.Bin, height)
	s.Rows, s.Height, s.Free = height/s.RowBin, height/s.RowBin, q.freeGrid() && !forFrames(q.given)
	if s.Views, err = indices(q, setting.Views, views, "views"); err != nil {
		return s, err
	}
	if s.Views == nil {
		s.Views = subset.Count(0, views)
	}
	s.Angles = subset.Pick(q.scan.Angles, s.Views)
	if s.Columns, err = within(setting.Columns.Row, setting.Columns.In(q.given), width, "columns"); err != nil {
		return s, err
	}
	s.Width = s.Columns.Len() / s.Bin
	if s.Width == 0 {
		return s, fmt.Errorf("--bin %d is more than the %s in use", s.Bin, notice.Count(s.Columns.Len(), "column"))
	}
	if s.air, err = indices(q, setting.Air, width, "columns"); err != nil {
		return s, err
	}
	if !s.Free { // or they wait for the plan
		if s.Slices, err = chooseSlices(q, setting.Slices.In(q.given), s.RowBin); err != nil {
			return s, err
		}
	}
	complete(q, setting.Views, setting.SpansOf(s.Views))
	complete(q, setting.Columns, s.Columns)
	complete(q, setting.Air, setting.SpansOf(s.air))
	if s.Bin > 1 {
		q.Notef("bin: %d x %d pixels into one, which leaves over %s and %s", s.RowBin, s.Bin,
			notice.Count(height%s.RowBin, "row"), notice.Count(s.Columns.Len()%s.Bin, "column"))
	}
	return s, nil
}

// chooseSlices returns each slice that holds one of some rows of the file.
func chooseSlices(q inquiry, asked setting.Span, bin int) (setting.Span, error) {
	_, height, _ := q.shape()
	rows, err := within(setting.Slices.Row, asked, height, "rows")
	if err != nil {
		return rows, err
	}
	if rows.Len() > 1 && rows.Step > bin && rows.Step%bin != 0 {
		return rows, fmt.Errorf("--slices %v counts the file's rows, so with --bin %d its step must be a multiple of %[2]d",
			asked, bin)
	}
	chosen := setting.Span{
		Start: rows.Start / bin, Stop: min(rows.At(rows.Len()-1)/bin+1, height/bin), Step: max(1, rows.Step/bin),
	}
	if chosen.Start >= chosen.Stop {
		return rows, fmt.Errorf("--slices %v has only rows that --bin %d leaves over: stay within 0:%d",
			asked, bin, height-height%bin)
	}
	used := setting.Span{Start: chosen.Start * bin, Stop: chosen.Stop * bin, Step: 1}
	if chosen.Step > 1 {
		used.Step = chosen.Step * bin
	}
	complete(q, setting.Slices, used)
	if used.Start != rows.Start {
		q.Notef("slices: rows %v, since bins are counted from row 0", used)
	}
	return chosen, nil
}

// inGrid returns the selection with its slices among those of a free grid of that height.
func (s Selection) inGrid(q inquiry, height int) (Selection, error) {
	asked := setting.Slices.In(q.given)
	if asked.Start >= height || asked.Stop > height {
		return s, fmt.Errorf("--slices %v: the volume has %s, which --slices counts here in place of the detector's rows: stay within 0:%d",
			asked, notice.Count(height, "slice"), height)
	}
	s.Height = height
	s.Slices, _ = asked.Within(height, "") // it is
	complete(q, setting.Slices, s.Slices)
	return s, nil
}

// Number returns the number that --slices and the output give a slice: that of its first row, unless the grid is free.
func (s Selection) Number(slice int) int {
	if s.Free {
		return slice
	}
	return slice * s.RowBin
}

// ColumnsPerPixel returns the side of a slice's pixel in the file's columns.
func (s Selection) ColumnsPerPixel() int { return s.Columns.Step * s.Bin }

// MiddleSlice returns the slice in the middle of the output.
func (s Selection) MiddleSlice() int { return s.Slices.At(s.Slices.Len() / 2) }

// SlicesAt returns the slices at some positions in the output.
func (s Selection) SlicesAt(positions []int) []int { return subset.Pick(s.Slices.Indices(), positions) }

// samples returns how many of the file's samples the selected slices stand for.
func (s Selection) samples() float64 {
	return float64(s.Slices.Len()) / float64(s.Height) * float64(s.Rows*s.RowBin) * float64(len(s.Views)) * float64(s.Columns.Len())
}

// span returns the file's columns from the first to the last that is selected.
func (s Selection) span() stack.Range {
	return stack.Range{Start: s.Columns.Start, Stop: s.Columns.Stop}
}

// lastColumn returns the last of the file's columns that a line is made from.
func (s Selection) lastColumn() int { return s.Columns.At(s.Width*s.Bin - 1) }

// inLine returns the place of one of the file's columns in the samples of a line that is cropped and binned.
func (s Selection) inLine(column float64) float64 {
	cropped := (column - float64(s.Columns.Start)) / float64(s.Columns.Step)
	return (cropped - float64(float64(s.Bin-1)/2)) / float64(s.Bin)
}

// holds reports whether a column of the file lies within the lines.
func (s Selection) holds(column float64) bool {
	place := s.inLine(column)
	return place >= -0.5 && place <= float64(s.Width)-0.5
}

// widestGap returns the widest angle that no view lies in, and whether that leaves a full turn.
func (s Selection) widestGap() (gap float64, full bool) {
	angles := make([]float64, len(s.Angles))
	for i, angle := range s.Angles {
		angles[i] = math.Mod(math.Mod(angle, 2*math.Pi)+2*math.Pi, 2*math.Pi)
	}
	slices.Sort(angles)
	gaps := []float64{angles[0] + 2*math.Pi - angles[len(angles)-1]}
	for i := 1; i < len(angles); i++ {
		gaps = append(gaps, angles[i]-angles[i-1])
	}
	slices.Sort(gaps)
	gap, usual := gaps[len(gaps)-1], gaps[max(0, len(gaps)*9/10-1)]
	return gap, gap < math.Pi/2 && gap <= max(5*degree, 3*usual)
}

func within(row *setting.Row, span setting.Span, n int, noun string) (setting.Span, error) {
	filled, err := span.Within(n, noun)
	if err != nil {
		return filled, fmt.Errorf("--%s %v: %w", row.Name, span, err)
	}
	return filled, nil
}

// indices returns every index of a setting's spans once, rising.
func indices(q inquiry, key setting.Key[setting.Spans], n int, noun string) ([]int, error) {
	var all []int
	for _, span := range key.In(q.given) {
		span, err := within(key.Row, span, n, noun)
		if err != nil {
			return nil, err
		}
		all = append(all, span.Indices()...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// Select returns the part of a scan that some settings select. It reads no samples, unless it must join parts.
func (m *Memo) Select(ctx context.Context, scan *input.Source, given setting.Values) (Selection, error) {
	decided := given
	q := inquiry{scan: scan, given: given, Teller: notice.Teller{Observer: notice.Silent{}}, decided: &decided, memo: m}
	if scan.Parts != nil {
		q.resources = given.Resources()
		if _, err := q.join(ctx); err != nil {
			return Selection{}, err
		}
	}
	s, _, err := q.open(ctx)
	if err != nil || !s.Free {
		return s, err
	}
	// Only a plan tells a free grid's height, which hardly depends on the center.
	r := Recipe{Selection: s}
	if err := q.decideBench(s); err != nil {
		return s, err
	}
	r.Center = keptInUse(s, q.bench.Center)
	q.given = setting.Thickness.Drop(setting.ROI.Drop(q.given))
	err = r.decidePlan(q)
	return r.Selection, err
}

// OneSlice returns the settings that select only the middle one of the slices that some others select.
func (m *Memo) OneSlice(ctx context.Context, scan *input.Source, given setting.Values) (setting.Values, error) {
	s, err := m.Select(ctx, scan, given)
	if err != nil {
		return given, err
	}
	given = given.Only(func(row *setting.Row) bool { return !row.Arranges() })
	if scan.Projections.Info().Dims == 2 && !s.Free && s.Rows == 1 {
		return given, nil
	}
	return given.With(setting.Slices.Name, strconv.Itoa(s.Number(s.MiddleSlice())))
}
