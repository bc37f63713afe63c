package angles

import (
	"math"
	"slices"
	"strings"
)

// angleColumns returns the columns that the table's own words leave for the angles.
func (t table) angleColumns() []int {
	for _, wanted := range []meaning{anAngle, inAngleUnits} {
		named := t.where(func(column int) bool {
			said := meaningOf(t.name(column))
			return said == wanted || wanted == inAngleUnits && said == unnamed && t.cellUnit(column) != ""
		})
		if len(named) > 0 {
			return t.distinct(named)
		}
	}
	varying := t.where(func(column int) bool {
		values := t.numbers(column)
		return len(values) > 0 && spanOf(values) != 0
	})
	unexplained := slices.DeleteFunc(slices.Clone(varying), t.isIndex)
	if len(varying) == 2 && len(unexplained) == 2 && t.numbersLines(varying[0], varying[1]) {
		unexplained = varying[1:]
	}
	if len(unexplained) == 1 && meaningOf(t.name(unexplained[0])) != unnamed {
		return nil
	}
	return unexplained
}

// isIndex reports whether a column is named as an index, and has whole numbers without gaps.
func (t table) isIndex(column int) bool {
	values := t.numbers(column)
	return meaningOf(t.name(column)) == anIndex && len(values) > 0 && allDiffer(values) &&
		spanOf(values) == float64(len(values)-1)
}

// distinct drops from columns of angles those of a stage that stood still, and those that repeat an earlier one.
func (t table) distinct(columns []int) (kept []int) {
	const wobble, rounding = 1, 1e-4 // in degrees; of the span
	degrees, spans, widest := map[int][]float64{}, map[int]float64{}, 0.0
	for _, column := range columns {
		l := List{Values: t.numbers(column), Unit: t.unit(column)}.inWholeUnits()
		for i := 0; l.Unit == Radians && i < len(l.Values); i++ {
			l.Values[i] *= 180 / math.Pi
		}
		if degrees[column] = l.Values; len(l.Values) > 0 {
			spans[column] = spanOf(l.Values)
			widest = max(widest, spans[column])
		}
	}
	for _, column := range columns {
		same := func(a, b float64) bool { return math.Abs(a-b) <= rounding*widest }
		repeats := func(earlier int) bool { return slices.EqualFunc(degrees[earlier], degrees[column], same) }
		if still := spans[column] < min(wobble, widest/100); !still && !slices.ContainsFunc(kept, repeats) {
			kept = append(kept, column)
		}
	}
	return kept
}

// numbersLines reports whether a column numbers the lines of another. Angles one degree apart count up too, so
// something more must show it: its name, a colon, a count that is no scan's in degrees, or the other's span.
func (t table) numbersLines(column, other int) bool {
	const mostDegrees = 2*360 + 1
	counter, first := t.numbers(column), t.rows[0]
	if meaningOf(t.name(column)) == anIndex { // with a step, or with gaps
		return !slices.ContainsFunc(counter, func(n float64) bool { return n != math.Trunc(n) })
	}
	if meaningOf(t.name(column)) != unnamed || !isCounter(counter) || column >= len(first.fields) {
		return false
	}
	marked := t.names != nil && t.names[column] == "" || strings.HasPrefix(first.text, first.fields[column]+":")
	return marked || len(counter) < leastDegrees || len(counter) > mostDegrees || coversTurn(t.numbers(other))
}

// coversTurn reports whether values span half a turn or a whole one, in either unit, with or without its end.
func coversTurn(values []float64) bool {
	span := spanOf(values)
	return slices.ContainsFunc([]float64{math.Pi, 2 * math.Pi, 180, 360}, func(turn float64) bool {
		step := turn / float64(len(values))
		return span > turn-float64(2*step) && span < turn+float64(step/2)
	})
}

// keyColumns returns the columns whose values are keys, and not all the same.
func (t table) keyColumns() []int {
	isNoKey := func(value float64) bool { return !slices.Contains([]float64{-1, 0, 1, 2, 3}, value) }
	return t.where(func(column int) bool {
		values := t.numbers(column)
		return len(values) > 0 && spanOf(values) != 0 && !slices.ContainsFunc(values, isNoKey) &&
			meaningOf(t.name(column)) != anIndex
	})
}
