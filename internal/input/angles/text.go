package angles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// row is a line's fields.
type row struct {
	line
	fields []string
	values []float64
	kinds  string // for each field, 'n' if it is a number, else 't'
	unit   Unit   // of the last number that has one
}

func rowOf(l line, fields []string) row {
	r := row{line: l, fields: fields}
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

// Parse reads the angles in a text: a list, down or across, a column of a table, or
// the values of a label in a log. Titles and comments are skipped. It refuses a table
// that leaves the column in doubt. The values are not checked for being finite.
func Parse(source, text string) (List, error) { return ParseColumn(source, text, "") }

// ParseColumn is [Parse] for the column or label of that name, or of that number from 1, unless it is empty.
func ParseColumn(source, text, choice string) (List, error) {
	return parse(source, text, request{choice, "--angles", table.angleColumns})
}

// ParseKeys is [ParseColumn] for NeXus image keys.
func ParseKeys(source, text, choice string) (List, error) {
	return parse(source, text, request{choice, "--keys", table.keyColumns})
}

// request says which column is wanted.
type request struct {
	choice, flag string
	// candidates returns the columns that could be meant without a choice.
	candidates func(table) []int
}

func parse(source, text string, wanted request) (List, error) {
	lines := splitLines(text)
	separator := findSeparator(lines)
	if t, ok := labelled(source, lines, separator, wanted.choice); ok {
		return t.list(wanted)
	}
	rows := make([]row, len(lines))
	for i, l := range lines {
		rows[i] = rowOf(l, splitFields(l.text, separator))
	}
	start, errEmpty := findData(rows), fmt.Errorf("%s holds no angles: write one number on each line", source)
	if start < 0 {
		return List{}, errEmpty
	}
	above := rows[max(0, start-2):start]
	var header row
	if start > 0 {
		header = rows[start-1]
	}
	data := slices.DeleteFunc(rows[start:], func(r row) bool { return r.text == "" || r.text == header.text })
	if len(data) == 0 {
		return List{}, errEmpty
	}
	heading := strings.TrimSpace(header.text + " " + header.comment)
	if len(data) == 1 && strings.HasPrefix(data[0].kinds, "tnn") { // a name, and the angles across
		heading, data[0].values, data[0].kinds = data[0].fields[0], data[0].values[1:], data[0].kinds[1:]
	}
	if wanted.choice != "" || !isRunningList(data) {
		return newTable(source, heading, namesIn(above, separator), data, separator).list(wanted)
	}
	list := List{Source: source, Unit: cmp.Or(data[0].unit, unitIn(heading))}
	for _, r := range data {
		list.Values = append(list.Values, r.values...)
		list.Lines = append(list.Lines, slices.Repeat([]int{r.number}, len(r.values))...)
	}
	return list, nil
}

// namesIn returns the names in the last of the rows above a table, or in the two last if the lower has the units.
func namesIn(above []row, separator rune) (names []string) {
	isUnit := func(name string) bool {
		_, ok := ParseUnit(strings.Trim(name, "()"))
		return ok
	}
	for _, r := range above {
		upper := names
		names = splitFields(cmp.Or(r.text, r.comment), separator)
		// Empty cells at a line's end are dropped, and in a title with spaces any word could line up.
		belowNames := separator != ' ' && len(upper) > 1 && len(upper) >= len(names) &&
			namesAngle(upper) && !namesAngle(names)
		if belowNames || len(upper) == len(names) && slices.ContainsFunc(names, isUnit) {
			for i, unit := range names {
				upper[i] += " (" + strings.Trim(unit, "()") + ")"
			}
			names = upper
		}
	}
	return names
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
	first, sorted := data[0].values, slices.IsSorted(all) || slices.IsSortedFunc(all, falling)
	return len(data) == 1 || len(first) > 2 && first[0] != first[1] && sorted
}
