package angles

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// labelled returns the table of a log whose lines have values such as "angle: 0.9". It has a column for
// each label of an angle, or for the chosen label. It reports whether the text is such a log.
func labelled(source string, lines []line, separator rune, choice string) (table, bool) {
	if _, err := strconv.Atoi(choice); err == nil {
		return table{}, false
	}
	find := newLabelFinder(separator)
	cells, counts, plain := make([]map[string]string, len(lines)), map[string]int{}, 0
	for i, l := range lines {
		cells[i] = find(l.text)
		for label := range cells[i] {
			counts[label]++
		}
		if len(cells[i]) == 0 && strings.ContainsAny(l.text, "0123456789") {
			plain++
		}
	}
	t := table{source: source, isLog: true}
	for _, label := range slices.Sorted(maps.Keys(counts)) {
		wanted := meaningOf(label) == anAngle
		if choice != "" {
			_, lastWord, _ := strings.Cut(label, " ")
			wanted = isCalled(label, choice) || isCalled(lastWord, choice)
		}
		// A title may well have a line such as "start angle: 0".
		if wanted && counts[label] > max(1, plain) {
			t.names, t.width = append(t.names, label), t.width+1
		}
	}
	for i, l := range lines {
		fields := make([]string, t.width)
		for column, label := range t.names {
			fields[column] = cells[i][label]
		}
		if strings.Join(fields, "") != "" {
			t.rows = append(t.rows, rowOf(l, fields))
		}
	}
	return t, t.width > 0
}

// newLabelFinder returns a function that finds a line's values, each with its unit, by their labels.
// A label is one or two words, and perhaps a unit in brackets, before a colon or an equals sign.
func newLabelFinder(separator rune) func(text string) map[string]string {
	pair := regexp.MustCompile(`((?:\pL+ )?\pL[\pL\d_]*(?: ?\([^()]*\))?)"?\s*[:=]\s*"?` +
		`([^\s;|"}` + regexp.QuoteMeta(string(separator)) + `]+)`)
	return func(text string) map[string]string {
		cells := map[string]string{}
		for strings.ContainsAny(text, ":=") {
			at := pair.FindStringSubmatchIndex(text)
			if at == nil {
				break
			}
			label, value := text[at[2]:at[3]], strings.TrimRight(text[at[4]:at[5]], ",")
			text = text[at[5]:]
			next := strings.TrimPrefix(text, " ")
			rest := strings.TrimLeftFunc(next, isUnitRune)
			if unit := next[:len(next)-len(rest)]; unitIn(unit) != "" {
				value, text = value+unit, rest
			}
			cells[label] = value
		}
		return cells
	}
}
