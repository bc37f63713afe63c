package angles

import (
	"encoding/csv"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// parseNumber reads a number with a decimal point or comma, and maybe a unit.
func parseNumber(field string) (value float64, unit Unit, ok bool) {
	field = strings.Trim(strings.ReplaceAll(field, "−", "-"), `"' =`)
	digits := strings.TrimRightFunc(field, isUnitRune)
	if unit, ok = ParseUnit(field[len(digits):]); ok {
		field = strings.TrimSpace(digits)
	}
	// With both marks, the first one groups thousands.
	if comma, point := strings.LastIndex(field, ","), strings.LastIndex(field, "."); comma > point {
		field = strings.ReplaceAll(strings.ReplaceAll(field, ".", ""), ",", ".")
	} else if comma >= 0 && point-comma == 4 {
		field = strings.ReplaceAll(field, ",", "")
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(field, "D", "E"), 64) // Fortran's exponent
	return value, unit, err == nil && !strings.ContainsAny(field, "xX_")
}

func isUnitRune(r rune) bool { return unicode.IsLetter(r) || r == '°' }

// line is a line of a file that has more than spaces and separators.
type line struct {
	number  int
	text    string // without its comment
	comment string
}

func splitLines(text string) []line {
	comment := regexp.MustCompile(`(^|\s)(%|//|!)|#($|[^A-Z]|[A-Z]+[a-z\s])`) // but not a spreadsheet's #N/A
	bracketed := regexp.MustCompile(`\[([\pL°][\pL°/]*)\]`)                   // a unit, and not a list
	var lines []line
	number := 0
	for text := range strings.Lines(text) {
		number++
		l := line{number: number, text: strings.Map(plainSpace, bracketed.ReplaceAllString(text, "($1)"))}
		if strings.ContainsAny(text, "#%/!") {
			if at := comment.FindStringIndex(l.text); at != nil {
				l.text, l.comment = l.text[:at[0]], strings.Trim(l.text[at[0]:], "#%/! \t")
			}
		}
		if l.text = strings.Trim(l.text, " "); strings.Trim(l.text, ",;|\t\" -") == "" {
			l.text = ""
		}
		if l.text != "" || l.comment != "" {
			lines = append(lines, l)
		}
	}
	return lines
}

// plainSpace turns brackets and all spaces but tabs into plain spaces, and drops what is invisible.
func plainSpace(r rune) rune {
	switch {
	case r == '\t':
		return r
	case unicode.IsSpace(r) || r == '[' || r == ']':
		return ' '
	case unicode.IsControl(r) || unicode.Is(unicode.Cf, r):
		return -1
	}
	return r
}

// findSeparator returns what parts the fields of most lines: ';', '\t', '|', ',' or ' '.
func findSeparator(lines []line) rune {
	var texts []string // the lines that could be data
	for _, l := range lines {
		if strings.ContainsAny(l.text, "0123456789") {
			texts = append(texts, strings.Trim(l.text, "\t"))
		}
	}
	most := func(separator string) bool {
		n := 0
		for _, text := range texts {
			if strings.Contains(text, separator) {
				n++
			}
		}
		return 2*n >= len(texts) && n > 0
	}
	for _, separator := range ";\t|" {
		if most(string(separator)) {
			return separator
		}
	}
	if most(",") && !decimalCommas(lines) {
		return ','
	}
	return ' '
}

// decimalCommas reports whether the commas of lines that have no other separator
// than spaces are decimal marks, as in "0,5", or part fields, as in "1,30".
func decimalCommas(lines []line) bool {
	decimal := regexp.MustCompile(`^[-−+]?\d+(,\d+)?([eE][-+]?\d+)?(°|deg|rad)?$`)
	var wholes []float64
	fractions, header, counted := map[string]bool{}, "", true
	widths, padded := map[int]bool{}, false
	for _, l := range lines {
		words := strings.Fields(l.text)
		if len(wholes) == 0 && (len(words) == 0 || !strings.ContainsAny(words[0][:1], `0123456789-+."`+"−"[:1])) {
			header = l.text + l.comment
			continue
		}
		for _, word := range words {
			if !decimal.MatchString(word) && strings.Contains(word, ",") {
				return false
			}
			whole, fraction, found := strings.Cut(word, ",")
			value, _, _ := parseNumber(whole)
			counted = counted && found && !fractions[fraction] && (len(fraction) == 1 || fraction[0] != '0')
			wholes, fractions[fraction] = append(wholes, value), true
			if found && !strings.ContainsAny(fraction, "eE") {
				widths[len(fraction)], padded = true, padded || len(fraction) > 1 && strings.HasSuffix(fraction, "0")
			}
		}
	}
	// Decimals end in a zero only to have one width.
	if !fractions[""] && (namesTwoColumns(header) || padded && len(widths) > 1) {
		return false
	}
	return len(wholes) > 0 && (!counted || !isCounter(wholes))
}

// namesTwoColumns reports whether a line is two names with a comma, and neither a title nor a name with its unit.
func namesTwoColumns(header string) bool {
	names := strings.Split(header, ",")
	if len(names) != 2 {
		return false
	}
	if _, isUnit := ParseUnit(strings.TrimPrefix(strings.Trim(names[1], " ()"), "in ")); isUnit {
		return false
	}
	return !strings.HasPrefix(names[1], " ") || namesAngle(names)
}

// isCounter reports whether values count up by one from 0 or 1.
func isCounter(values []float64) bool {
	for i, value := range values {
		if value != values[0]+float64(i) {
			return false
		}
	}
	return len(values) > 0 && (values[0] == 0 || values[0] == 1)
}

// isBracketed reports whether a word is one such as (s) or (deg), which belongs to the name before it.
func isBracketed(word string) bool {
	inner, opens := strings.CutPrefix(word, "(")
	return opens && strings.HasSuffix(inner, ")") && !strings.ContainsAny(inner, "0123456789")
}

// splitFields returns a line's fields, without any empty ones at its end.
func splitFields(text string, separator rune) []string {
	var fields []string
	if separator == ' ' {
		for _, word := range strings.Fields(text) {
			_, isUnit := ParseUnit(word)
			if (isUnit || isBracketed(word)) && len(fields) > 0 {
				fields[len(fields)-1] += " " + word
			} else {
				fields = append(fields, strings.TrimRight(word, ":,;"))
			}
		}
		return fields
	}
	fields = strings.Split(text, string(separator))
	if strings.Contains(text, `"`) {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
		if record, err := reader.Read(); err == nil {
			fields = record
		}
	}
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}
