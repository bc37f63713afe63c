package angles

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Unit is a unit of angles, as it is printed. The empty one is not known.
type Unit string

// The units in which angles are resolved.
const (
	Degrees Unit = "degrees"
	Radians Unit = "radians"
)

// The smaller units, which only a source can state.
const (
	millidegrees Unit = "millidegrees"
	arcminutes   Unit = "arcminutes"
	arcseconds   Unit = "arcseconds"
	milliradians Unit = "milliradians"
	microradians Unit = "microradians"
)

// parts tells how many of each smaller unit make a degree or a radian.
var parts = map[Unit]struct {
	count float64
	of    Unit
}{
	millidegrees: {1e3, Degrees}, arcminutes: {60, Degrees}, arcseconds: {3600, Degrees},
	milliradians: {1e3, Radians}, microradians: {1e6, Radians},
}

// Flag returns degrees or radians as --angle-unit takes them.
func (u Unit) Flag() string { return string(u[:len("deg")]) }

// ParseUnit reads a unit in its usual spellings.
func ParseUnit(text string) (unit Unit, ok bool) {
	switch strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "s") {
	case "deg", "degree", "°", "º":
		return Degrees, true
	case "rad", "radian":
		return Radians, true
	case "mdeg", "m°", "millideg", "millidegree":
		return millidegrees, true
	case "arcmin", "arcminute":
		return arcminutes, true
	case "arcsec", "arcsecond":
		return arcseconds, true
	case "mrad", "millirad", "milliradian":
		return milliradians, true
	case "urad", "µrad", "μrad", "microrad", "microradian":
		return microradians, true
	}
	return "", false
}

var camelHump = regexp.MustCompile(`(\p{Ll}{2})(\p{Lu})`)

// wordsOf returns the words of a name in lower case, as in rotationAngle or rotation_angle.
func wordsOf(name string) []string {
	name = strings.ToLower(camelHump.ReplaceAllString(name, "$1 $2"))
	name = strings.NewReplacer("°c", " celsius ", "m°", " mdeg ", "°", " deg ", "/s", " per ").Replace(name)
	return strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
}

var quantity = regexp.MustCompile(`\d ?[\pL°]+`)

// unitIn returns the unit that a header names, unless it names several.
func unitIn(header string) Unit {
	// In a title, "0.5 mrad" is the beam's divergence or the like.
	header = quantity.ReplaceAllStringFunc(header, func(text string) string {
		if unit, _ := ParseUnit(text[1:]); parts[unit].count != 0 {
			return ""
		}
		return text
	})
	var found Unit
	for _, word := range wordsOf(header) {
		if unit, ok := ParseUnit(word); ok {
			if found != "" && unit != found {
				return ""
			}
			found = unit
		}
	}
	return found
}

// meaning is what a column's name says that it holds.
type meaning int

const (
	unnamed meaning = iota // or named by a word that could stand for anything, such as position
	anAngle
	inAngleUnits
	anIndex
	somethingElse
)

// The words by which a name is understood. They match a name's words, joined by spaces.
var (
	angleWords = regexp.MustCompile(`angle|theta|θ|winkel|(^|[^p])rot|omega|ω|phi\b|φ|tilt`)
	indexWords = regexp.MustCompile(`^((frame|view|proj|projection|image|img|line|row|file) ?)?` +
		`(index|idx|id|i|n|no|nr|num|number|counter)?$|\b(index|idx|number|counter)$`)
	otherWords = regexp.MustCompile(`\b(time\w*|zeit|date|exposure|speed|velocity|vel|rate|per|steps?|increment|delta|` +
		`err|error|offset|cent(er|re)|current|temp\w*|celsius|counts?|monitor|charge|energy|intensity|dose)\b|` +
		`. (` + otherUnits + `)$`)
	// otherUnit matches a short name that ends in a unit which is not read.
	otherUnit = regexp.MustCompile(`^\S+ (` + otherUnits + `|steps|counts)$`)
)

const otherUnits = `s|ms|sec|mm|um|µm|rpm|turns|revs?|revolutions|gon`

func meaningOf(name string) meaning {
	switch words := strings.Join(wordsOf(name), " "); {
	case words == "":
		return unnamed
	case indexWords.MatchString(words):
		return anIndex
	case otherWords.MatchString(words):
		return somethingElse
	case angleWords.MatchString(words):
		return anAngle
	case unitIn(name) != "":
		return inAngleUnits
	}
	return unnamed
}

func namesAngle(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return meaningOf(name) == anAngle })
}
