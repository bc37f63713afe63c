package angles

import (
	"fmt"
	"slices"
	"strings"
)

// Column is the numbers in one column of a table.
type Column struct {
	Name   string // empty if the table has no header
	Values []float64
	Lines  []int // of the text, if there is one
}

// Counts reports whether the column only counts the lines.
func (c Column) Counts() bool { return isCounter(c.Values) }

// Columns reads any table as one of angles is read, and returns its columns of numbers.
// A lone comma in each line parts two columns.
func Columns(source, text string) ([]Column, error) {
	lines := splitLines(text)
	read := func(separator rune) (t table, found bool) {
		rows := make([]row, len(lines))
		for i, l := range lines {
			rows[i] = rowOf(l, splitFields(l.text, separator))
		}
		start := findData(rows)
		if start < 0 {
			return t, false
		}
		names := namesIn(rows[max(0, start-1):start], separator)
		return newTable(source, "", names, slices.DeleteFunc(rows[start:], func(r row) bool { return r.text == "" }), separator), true
	}
	t, found := read(findSeparator(lines))
	if found && t.width == 1 && slices.ContainsFunc(t.rows, func(r row) bool { return strings.Contains(r.text, ",") }) {
		t, found = read(',')
	}
	if !found {
		return nil, fmt.Errorf("%s holds no numbers", source)
	}
	var numbers []int
	for _, r := range t.rows {
		if numbers = append(numbers, r.number); r.kinds != t.rows[0].kinds {
			return nil, fmt.Errorf("%s, line %d: %.40q does not have its numbers where line %d has them: "+
				"correct it, or start it with #", source, r.number, r.text, t.rows[0].number)
		}
	}
	var columns []Column
	for i, kind := range t.rows[0].kinds {
		if kind == 'n' {
			columns = append(columns, Column{t.name(i), t.numbers(i), numbers})
		}
	}
	return columns, nil
}
