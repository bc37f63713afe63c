package angles

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	fileEnding = regexp.MustCompile(`\.[A-Za-z]\w{1,4}$`)
	fileHeader = regexp.MustCompile(`(?i)file|name`)
	digitRun   = regexp.MustCompile(`(_-)?\d+(\.\d+)?`)
)

// inFrameOrder puts a table's angles in the order of the frames that its rows name or number.
// A spreadsheet or a shell puts p_10.tif before p_2.tif, and the scan does not.
func (t table) inFrameOrder(l List, angles int) (List, error) {
	for column := range t.width {
		if column == angles {
			continue
		}
		frames, err := t.frameNumbers(column)
		if err != nil || frames != nil && slices.IsSorted(frames) {
			return l, err
		}
		if frames == nil {
			continue
		}
		order := make([]int, len(frames))
		for i := range order {
			order[i] = i
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(frames[a], frames[b]) })
		l.Source = fmt.Sprintf("%s, in the order of column %d", l.Source, column+1)
		return l.Select(order), nil
	}
	return l, nil
}

// frameNumbers returns the number of each row's frame, or nil if the column does not tell them.
func (t table) frameNumbers(column int) ([]float64, error) {
	if values := t.numbers(column); len(values) == len(t.rows) {
		if t.isIndex(column) {
			return values, nil
		}
		return nil, nil
	}
	// Names that differ only in their numbers form a series.
	series, ofFiles := map[string][][]float64{}, fileHeader.MatchString(t.name(column))
	for _, r := range t.rows {
		if column >= len(r.fields) || !ofFiles && !fileEnding.MatchString(r.fields[column]) {
			return nil, nil
		}
		var numbers []float64
		pattern := digitRun.ReplaceAllStringFunc(r.fields[column], func(text string) string {
			number, _ := strconv.ParseFloat(strings.TrimPrefix(text, "_"), 64) // too many digits give infinity
			numbers = append(numbers, number)
			return strings.Repeat("_", strings.Count(text, "_")) + "0"
		})
		series[pattern] = append(series[pattern], numbers)
	}
	for _, names := range series {
		counter := counterOf(names)
		if len(series) == 1 {
			return counter, nil
		}
		if !slices.IsSorted(counter) {
			return nil, fmt.Errorf("%s lists several series of files in column %d, "+
				"and not in the order of their numbers: put its lines in the order of the frames", t.source, column+1)
		}
	}
	return nil, nil
}

// counterOf returns the densest of the numbers that tell all names apart, as for a folder's files, or nil.
func counterOf(names [][]float64) (counter []float64) {
	narrowest := math.Inf(1)
	for i := range names[0] {
		values := make([]float64, len(names))
		for j, numbers := range names {
			values[j] = numbers[i]
		}
		if allDiffer(values) && spanOf(values) <= narrowest {
			counter, narrowest = values, spanOf(values)
		}
	}
	return counter
}

func allDiffer(values []float64) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(values)))) == len(values)
}
