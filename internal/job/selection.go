package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// selection is the part of the scan that is reconstructed.
type selection struct {
	views   []int
	columns config.Span
	width   int // of a line, after the crop and binning
	// A slice is made of rowBin rows. Slices are numbered from the file's row 0,
	// so that a selection never changes their samples.
	rowBin int
	slices config.Span
}

func (j *Job) chooseSelection(shape [3]int) (err error) {
	s := j.settings
	if j.views, err = indices(s.Views, shape[0], "views", "views"); err != nil {
		return err
	}
	if j.views == nil {
		j.views = subset.Count(0, shape[0])
	}
	if j.columns, err = within(s.Columns, shape[2], "columns", "columns"); err != nil {
		return err
	}
	if j.width = j.columns.Len() / s.Bin; j.width == 0 {
		return fmt.Errorf("--bin %d is more than the %s in use", s.Bin, count(j.columns.Len(), "column"))
	}
	air, err := indices(s.Air, shape[2], "air", "columns")
	if err != nil {
		return err
	}
	j.air = runs(air)
	if err := j.chooseSlices(shape[1]); err != nil {
		return err
	}
	j.Views, j.Columns, j.Bin = spansText(j.views), j.columns.String(), s.Bin
	if s.Bin > 1 {
		j.report.Note(fmt.Sprintf("bin: %d x %d pixels into one, which leaves over %s and %s",
			j.rowBin, s.Bin, count(shape[1]%j.rowBin, "row"), count(j.columns.Len()%s.Bin, "column")))
	}
	return nil
}

// chooseSlices selects each slice that holds one of the rows of --slices.
func (j *Job) chooseSlices(height int) error {
	rows, err := within(j.settings.Slices, height, "slices", "rows")
	if err != nil {
		return err
	}
	j.rowBin = min(j.settings.Bin, height)
	if rows.Len() > 1 && rows.Step > j.rowBin && rows.Step%j.rowBin != 0 {
		return fmt.Errorf("--slices %v counts the file's rows, so with --bin %d its step must be a multiple of %[2]d", j.settings.Slices, j.rowBin)
	}
	j.slices = config.Span{
		Start: rows.Start / j.rowBin, Step: max(1, rows.Step/j.rowBin),
		Stop: min(rows.At(rows.Len()-1)/j.rowBin+1, height/j.rowBin),
	}
	if j.slices.Start >= j.slices.Stop {
		return fmt.Errorf("--slices %v has only rows that --bin %d leaves over: stay within 0:%d", j.settings.Slices, j.rowBin, height-height%j.rowBin)
	}
	used := config.Span{Start: j.slices.Start * j.rowBin, Stop: j.slices.Stop * j.rowBin, Step: 1}
	if j.slices.Step > 1 {
		used.Step = j.slices.Step * j.rowBin
	}
	if j.Slices = used.String(); used.Start != rows.Start {
		j.report.Note(fmt.Sprintf("slices: rows %v, since bins are counted from row 0", used))
	}
	return nil
}

// Selected returns the slices to reconstruct, as [Pass] numbers them.
func (j *Job) Selected() []int {
	all := make([]int, j.slices.Len())
	for i := range all {
		all[i] = j.slices.At(i)
	}
	return all
}

func within(span config.Span, n int, flag, noun string) (config.Span, error) {
	filled, err := span.Within(n, noun)
	if err != nil {
		return filled, fmt.Errorf("--%s %v: %w", flag, span, err)
	}
	return filled, nil
}

// indices returns every index of some spans once, rising.
func indices(spans []config.Span, n int, flag, noun string) ([]int, error) {
	var all []int
	for _, span := range spans {
		span, err := within(span, n, flag, noun)
		if err != nil {
			return nil, err
		}
		for i := range span.Len() {
			all = append(all, span.At(i))
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// runs joins rising indices into ranges.
func runs(indices []int) []stack.Range {
	var ranges []stack.Range
	for _, i := range indices {
		if n := len(ranges); n > 0 && ranges[n-1].Stop == i {
			ranges[n-1].Stop++
		} else {
			ranges = append(ranges, stack.Range{Start: i, Stop: i + 1})
		}
	}
	return ranges
}

// expand is the inverse of runs. It counts the indices from origin.
func expand(ranges []stack.Range, origin int) []int {
	var all []int
	for _, r := range ranges {
		all = append(all, subset.Count(r.Start-origin, r.Stop-origin)...)
	}
	return all
}

// spansText writes rising indices as --views and --air take them.
func spansText(indices []int) string {
	var parts []string
	for len(indices) > 0 {
		n, step := subset.EvenRun(indices)
		if n == 2 && step > 1 {
			n, step = 1, 1
		}
		parts = append(parts, config.Span{Start: indices[0], Stop: indices[n-1] + 1, Step: step}.String())
		indices = indices[n:]
	}
	return strings.Join(parts, ",")
}
