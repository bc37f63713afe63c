package angles

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// row is a line's fields.
type row struct {
	line
	fields []string
	values []float64
	kinds  string // for each field, 'n' if it is a number, else 't'
	unit   Unit   // of the last number that has one
}

func newRow(l line, separator rune) row {
	r := row{line: l, fields: splitFields(l.text, separator)}
	kinds := make([]byte, len(r.fields))
	for i, field := range r.fields {
		value, unit, ok := parseNumber(field)
		if r.values, kinds[i] = append(r.values, value), 't'; ok {
			kinds[i], r.unit = 'n', cmp.Or(unit, r.unit)
		}
	}
	r.kinds = string(kinds)
	return r
}

func (r row) onlyNumbers() bool { return r.kinds != "" && !strings.Contains(r.kinds, "t") }

// Parse reads the angles in a text: a list, down or across, or a column of a
// table. Titles, headers and comments are skipped, and a header may name the
// column and the unit. The values are not checked for being finite.
func Parse(source, text string) (List, error) {
	lines := splitLines(text)
	separator := findSeparator(lines)
	rows := make([]row, len(lines))
	for i, l := range lines {
		rows[i] = newRow(l, separator)
	}
	start, errEmpty := findData(rows), fmt.Errorf("%s holds no angles: write one number on each line", source)
	if start < 0 {
		return List{}, errEmpty
	}
	var header row
	if start > 0 {
		header = rows[start-1]
		header.fields = splitFields(cmp.Or(header.text, header.comment), separator)
	}
	data := slices.DeleteFunc(rows[start:], func(r row) bool { return r.text == "" || r.text == header.text })
	list := List{Source: source, Unit: cmp.Or(data[0].unit, unitIn(header.text+" "+header.comment))}
	if len(data) == 0 {
		return List{}, errEmpty
	}
	if len(data) == 1 && strings.HasPrefix(data[0].kinds, "tnn") { // a name, and the angles across
		list.Unit, data[0].values, data[0].kinds = unitIn(data[0].fields[0]), data[0].values[1:], data[0].kinds[1:]
	}
	if isRunningList(data) {
		for _, r := range data {
			list.Values, list.Lines = append(list.Values, r.values...), append(list.Lines, slices.Repeat([]int{r.number}, len(r.values))...)
		}
		return list, nil
	}
	return list, list.takeColumn(header.fields, data, separator != ' ')
}

// findData returns the first row of numbers, or of the table's usual form, or -1.
func findData(rows []row) int {
	counts, usual := map[string]int{}, ""
	for _, r := range rows {
		if strings.Contains(r.kinds, "n") {
			if counts[r.kinds]++; counts[r.kinds] >= counts[usual] {
				usual = r.kinds
			}
		}
	}
	if usual == "" {
		return -1
	}
	start := slices.IndexFunc(rows, func(r row) bool { return r.kinds == usual || r.onlyNumbers() })
	for start > 0 && len(rows[start-1].kinds) == len(usual) && rows[start-1].kinds[0] == 'n' {
		start-- // no header, but a row with a bad cell
	}
	return start
}

// isRunningList reports whether the rows are one list that runs across: a single
// row, or several whose numbers keep rising or falling from one to the next.
func isRunningList(data []row) bool {
	var all []float64
	for _, r := range data {
		if !r.onlyNumbers() {
			return false
		}
		all = append(all, r.values...)
	}
	falling := func(a, b float64) int { return cmp.Compare(b, a) }
	return len(data) == 1 || len(data[0].values) > 2 && data[0].values[0] != data[0].values[1] && (slices.IsSorted(all) || slices.IsSortedFunc(all, falling))
}

func (l *List) takeColumn(names []string, data []row, separated bool) error {
	column, width := -1, len(data[0].fields)
	// Words of a title need not line up with the columns, but more names than fields can mean empty cells.
	if len(names) == width || separated && len(names) > width {
		column, width = findAngleColumn(names), len(names)
	}
	if column < 0 {
		if column = onlyLikelyColumn(data); column < 0 {
			return fmt.Errorf("%s has several columns of numbers: keep only the angles, or name their column \"angle\" in a header line", l.Source)
		}
	}
	if width > 1 {
		l.Source, l.Unit = fmt.Sprintf("%s (column %d)", l.Source, column+1), ""
		if column < len(data[0].fields) {
			_, l.Unit, _ = parseNumber(data[0].fields[column])
		}
		if len(names) == width {
			l.Unit = cmp.Or(l.Unit, unitIn(names[column]))
		}
	}
	for _, r := range data {
		if column >= len(r.kinds) || r.kinds[column] != 'n' || strings.Contains(r.kinds[min(width, len(r.kinds)):], "n") {
			return fmt.Errorf("%s, line %d: %.40q has no angle where the other lines have one: correct it, or start it with #", l.Source, r.number, r.text)
		}
		l.Values, l.Lines = append(l.Values, r.values[column]), append(l.Lines, r.number)
	}
	return nil
}

// findAngleColumn returns the first column whose name suggests angles, or -1.
func findAngleColumn(names []string) int {
	for _, pattern := range []string{`angle|theta|θ|winkel`, `rot|omega|phi\b|tilt|deg|°|\brad(ians?)?\b`} {
		if i := slices.IndexFunc(names, regexp.MustCompile("(?i)"+pattern).MatchString); i >= 0 {
			return i
		}
	}
	return -1
}

// onlyLikelyColumn returns the one column of numbers that is neither constant
// nor a counter, or -1. Angles that are 1 degree apart look like a counter, so
// where there is nothing else the last of those is taken.
func onlyLikelyColumn(data []row) int {
	var likely []int
	fallback := strings.LastIndex(data[0].kinds, "n")
	for column := range data[0].kinds {
		var values []float64
		for _, r := range data {
			if column < len(r.kinds) && r.kinds[column] == 'n' {
				values = append(values, r.values[column])
			}
		}
		switch {
		case len(values) == 0 || slices.Min(values) == slices.Max(values):
		case isCounter(values):
			fallback = column
		default:
			likely = append(likely, column)
		}
	}
	switch {
	case len(likely) == 0:
		return fallback
	case len(likely) == 1:
		return likely[0]
	}
	return -1
}

// unitIn returns the unit that a header names, unless it names both.
func unitIn(header string) Unit {
	var found Unit
	header = strings.ReplaceAll(header, "°", " deg ")
	for _, word := range strings.FieldsFunc(header, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if unit, ok := ParseUnit(word); ok {
			if found != "" && unit != found {
				return ""
			}
			found = unit
		}
	}
	return found
}
