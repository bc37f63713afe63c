package angles

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// table is rows of fields, of which one column holds the angles.
type table struct {
	source string
	// heading is the line above the rows, and names has its name for each column if it has one for all.
	heading string
	names   []string
	rows    []row
	width   int
	// isLog is set if the names are labels in each line.
	isLog bool
}

func newTable(source, heading string, names []string, rows []row, separator rune) table {
	t := table{source: source, heading: heading, rows: rows, width: len(rows[0].fields)}
	// Words of a title need not line up with the columns, but more names than fields can mean empty cells.
	if len(names) == t.width || separator != ' ' && len(names) > t.width {
		t.names, t.width = names, len(names)
	}
	return t
}

func (t table) name(column int) string {
	if t.names == nil {
		return ""
	}
	return t.names[column]
}

// numbers returns the numbers that a column has.
func (t table) numbers(column int) (values []float64) {
	for _, r := range t.rows {
		if column < len(r.kinds) && r.kinds[column] == 'n' {
			values = append(values, r.values[column])
		}
	}
	return values
}

// unit returns the unit that a column's first cell or its name states.
func (t table) unit(column int) Unit {
	// A heading that does not line up may give the unit of anything, but a rare one is hardly there by chance.
	stated := unitIn(t.heading)
	if _, rare := parts[stated]; t.width > 1 && (t.names != nil || !rare) {
		stated = unitIn(t.name(column))
	}
	return cmp.Or(t.cellUnit(column), stated)
}

// list returns the chosen column, or without a choice the one that holds the angles.
func (t table) list(wanted request) (List, error) {
	column, err := t.choose(wanted)
	if err != nil {
		return List{}, err
	}
	l := List{Source: t.source, Unit: t.unit(column)}
	if t.isLog {
		l.Source = fmt.Sprintf("%s (label %q)", t.source, t.names[column])
	} else if t.width > 1 {
		l.Source = fmt.Sprintf("%s (column %d)", t.source, column+1)
	}
	for _, r := range t.rows {
		tooWide := strings.Contains(r.kinds[min(t.width, len(r.kinds)):], "n")
		if column >= len(r.kinds) || r.kinds[column] != 'n' || tooWide {
			return l, fmt.Errorf("%s, line %d: %.40q has no angle where the other lines have one: "+
				"correct it, or start it with #", l.Source, r.number, r.text)
		}
		l.Values, l.Lines = append(l.Values, r.values[column]), append(l.Lines, r.number)
	}
	return t.inFrameOrder(l, column)
}

func (t table) choose(wanted request) (int, error) {
	choice := wanted.choice
	var found []int
	problem := "has several columns, and nothing says which one to read"
	switch number, err := strconv.Atoi(choice); {
	case choice == "" && t.width == 1:
		if otherUnit.MatchString(strings.Join(wordsOf(t.heading), " ")) {
			return 0, fmt.Errorf("%s has the heading %q: give the angles in degrees or radians", t.source, t.heading)
		}
		if meaningOf(t.heading) == anIndex && isCounter(t.numbers(0)) {
			return 0, fmt.Errorf("%s has only the column %q, which counts its lines: add the angles",
				t.source, t.heading)
		}
		return 0, nil
	case choice == "":
		found = wanted.candidates(t)
	case err == nil:
		problem = "has no column " + choice
		found = t.where(func(column int) bool { return column+1 == number })
	default:
		problem = fmt.Sprintf("does not have exactly one column named %q", choice)
		found = t.where(func(column int) bool { return isCalled(t.name(column), choice) })
	}
	if len(found) != 1 {
		return 0, fmt.Errorf("%s %s: name one as in %s %[1]s:COLUMN, by its name or its number. It has %[4]s",
			t.source, problem, wanted.flag, t.describe())
	}
	return found[0], nil
}

// isCalled reports whether a name is the chosen one, with or without its unit.
func isCalled(name, choice string) bool {
	bare, _, _ := strings.Cut(name, "(")
	return strings.EqualFold(name, choice) || strings.EqualFold(strings.TrimSpace(bare), choice)
}

func (t table) where(keep func(column int) bool) (columns []int) {
	for column := range t.width {
		if keep(column) {
			columns = append(columns, column)
		}
	}
	return columns
}

// describe lists the columns of numbers.
func (t table) describe() string {
	const most = 20
	var texts []string
	for column := range min(t.width, most) {
		values := t.numbers(column)
		if len(values) == 0 {
			continue
		}
		var words []string
		if !t.isLog {
			words = append(words, "column "+strconv.Itoa(column+1))
		}
		if t.name(column) != "" {
			words = append(words, strconv.Quote(t.name(column)))
		}
		texts = append(texts, fmt.Sprintf("%s, %g to %g", strings.Join(words, " "), values[0], values[len(values)-1]))
	}
	return strings.Join(texts, "; ")
}

// cellUnit returns the unit that a column's first cell has.
func (t table) cellUnit(column int) (unit Unit) {
	if fields := t.rows[0].fields; column < len(fields) {
		_, unit, _ = parseNumber(fields[column])
	}
	return unit
}
