// Package angles reads projection angles, as ranges and as lists in text files,
// and decides their unit.
package angles

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// List is angles as their source gives them.
type List struct {
	Source string // such as a file's name
	Values []float64
	Lines  []int // each value's line in a text file, or nil
	Unit   Unit  // what the source says
	// Helix is set if the scan has a pitch, and Series if it is one. Both may make any number of turns.
	Helix, Series bool
}

// Range is START:STOP, or START:STOP:STEP.
type Range struct {
	text              string
	start, stop, step float64
	stepped           bool
	unit              Unit
}

// ParseRange reads a range such as 0:180, -90:90deg, 0:2pi or -60:60:3.
func ParseRange(text string) (r Range, ok bool) {
	ends := strings.Split(text, ":")
	if len(ends) != 2 && len(ends) != 3 {
		return r, false
	}
	r.text, r.stepped = text, len(ends) == 3
	for i, into := range []*float64{&r.start, &r.stop, &r.step}[:len(ends)] {
		end, factor := strings.TrimSpace(ends[i]), 1.0
		if pi := regexp.MustCompile(`^([-+]?)([\d.]*)\*?(?:pi|π)$`).FindStringSubmatch(end); pi != nil {
			if end, factor = pi[1]+pi[2]+"rad", math.Pi; pi[2] == "" {
				end = pi[1] + "1rad"
			}
		}
		value, unit, ok := parseNumber(end)
		if !ok || unit != "" && r.unit != "" && unit != r.unit {
			return r, false
		}
		if *into = float64(value * factor); unit != "" {
			r.unit = unit
		}
	}
	return r, true
}

// List divides the range into n angles, as NumPy's linspace does.
// A range with a STEP has as many angles as reach STOP, which is left out only where it would repeat START.
func (r Range) List(n int, endpoint bool) (List, error) {
	if !r.stepped {
		return r.divided(n, endpoint), nil
	}
	const most, slack = 1 << 20, 1e-6
	span := math.Abs(r.stop - r.start)
	steps := span / math.Abs(r.step)
	if !(steps < most) {
		return List{}, fmt.Errorf("--angles %s: STEP is too small for the range", r.text)
	}
	count := int(steps+slack) + 1
	turn := map[bool]float64{false: 180, true: math.Pi}[r.unit == Radians]
	if n == count-1 && !endpoint && math.Abs(math.Remainder(span, turn)) < slack && math.Abs(steps-float64(n)) < slack {
		count = n
	}
	list := List{Source: r.text, Values: make([]float64, count), Unit: r.unit}
	for i := range list.Values {
		list.Values[i] = float64(float64(i)*math.Copysign(r.step, r.stop-r.start)) + r.start
	}
	return list, nil
}

func (r Range) divided(n int, endpoint bool) List {
	list, steps := List{Source: r.text, Values: make([]float64, n), Unit: r.unit}, n
	if endpoint {
		list.Source, steps = r.text+" with both ends", max(n-1, 1)
	}
	step := (r.stop - r.start) / float64(steps)
	for i := range list.Values {
		list.Values[i] = float64(float64(i)*step) + r.start
	}
	if endpoint && n > 1 {
		list.Values[n-1] = r.stop
	}
	return list
}

// Select returns the list of the given entries.
func (l List) Select(indices []int) List {
	selected := List{Source: l.Source, Unit: l.Unit}
	for _, i := range indices {
		selected.Values = append(selected.Values, l.Values[i])
		if l.Lines != nil {
			selected.Lines = append(selected.Lines, l.Lines[i])
		}
	}
	return selected
}

// Check returns an error that names the first value that is not finite.
func (l List) Check() error {
	for i, value := range l.Values {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			place := "view " + strconv.Itoa(i)
			if l.Lines != nil {
				place = "line " + strconv.Itoa(l.Lines[i])
			}
			return fmt.Errorf("%s, %s: the angle is %v: give every view a number", l.Source, place, value)
		}
	}
	return nil
}

// Resolved is a list whose unit has been decided.
type Resolved struct {
	Radians []float64
	Source  string // the list's source, its unit, and what decided that
	Guess   Unit   // the unit, if only the values told it
	Warning string // empty unless the unit looks wrong
}

// Spans that tell the unit. Nobody scans less than thirty degrees, and few scan
// more than two turns; in between, neither unit is likely.
const (
	oneTurn      = 2*math.Pi + 0.2
	twoTurns     = 4*math.Pi + 0.2
	leastDegrees = 30
)

// Resolve converts a list that is not empty to radians. Its unit is the given
// one, else the list's own, else is told from its span.
func (l List) Resolve(given Unit) (Resolved, error) {
	if err := l.Check(); err != nil {
		return Resolved{}, err
	}
	if given == "" {
		l = l.inWholeUnits()
	}
	span := spanOf(l.Values)
	if span == 0 && len(l.Values) > 1 {
		return Resolved{}, fmt.Errorf("%s: all %d angles are %g: give the real ones with --angles", l.Source, len(l.Values), l.Values[0])
	}
	const finestDegrees, coarsestRadians = 0.02, 0.2
	golden, step := goldenSteps(l.Values), span/float64(len(l.Values))
	unit, why := given, "by --angle-unit"
	switch {
	case given != "":
	case l.Unit != "":
		unit, why = l.Unit, "as stated"
	case l.Series && (wholeHalfTurns(span) || wholeHalfTurns(span+span/float64(max(1, len(l.Values)-1)))):
		unit, why = Radians, "told from a span of whole half turns"
	case l.Series && span > twoTurns && step < finestDegrees && math.Abs(l.Values[len(l.Values)-1]-l.Values[0]) > 0.99*span && (span < 170 || span > 190):
		return Resolved{}, fmt.Errorf("the angles of %s span %.4g in steps of %.2g, which for a series may be degrees or radians: give --angle-unit deg or rad", l.Source, span, step)
	case l.Helix && (span < 180 || step < finestDegrees): // in degrees that would give no slice, or be too fine a step
		unit, why = Radians, "told from the span of a helix"
	case l.Helix && span < 350 && step < coarsestRadians:
		return Resolved{}, fmt.Errorf("the angles of %s span %.4g, which for a helix may be degrees or radians: give --angle-unit deg or rad", l.Source, span)
	case golden:
		unit, why = Radians, "told from the golden-angle steps"
	case span <= twoTurns && span > 0 && narrowDegrees(l.Values):
		unit, why = Degrees, "told from the values"
	case span <= twoTurns && span > 0:
		unit, why = Radians, "told from the span"
	default:
		unit, why = Degrees, "told from the span"
	}
	r := Resolved{Radians: slices.Clone(l.Values), Source: fmt.Sprintf("%s, in %s (%s)", l.Source, unit, why)}
	guessed := given == "" && l.Unit == ""
	if guessed {
		r.Guess = unit
	}
	switch {
	case span == 0 || (golden || l.Helix || l.Series) && unit == Radians:
	case unit == Degrees && (span <= oneTurn || guessed && span < leastDegrees):
		r.Warning = fmt.Sprintf("the angles of %s span only %.4g degrees: if they are radians, give --angle-unit rad", l.Source, span)
	case unit == Radians && (span >= leastDegrees || guessed && span > oneTurn):
		r.Warning = fmt.Sprintf("the angles of %s span %.4g radians, or %.1f turns: if they are degrees, give --angle-unit deg", l.Source, span, span/(2*math.Pi))
	}
	if unit == Degrees {
		for i := range r.Radians {
			r.Radians[i] *= math.Pi / 180
		}
	}
	return r, nil
}

// inWholeUnits returns the list in degrees or radians, if it states a part of those.
func (l List) inWholeUnits() List {
	part, ok := parts[l.Unit]
	if !ok {
		return l
	}
	whole := List{Source: fmt.Sprintf("%s, from %s", l.Source, l.Unit), Lines: l.Lines, Unit: part.of}
	for _, value := range l.Values {
		whole.Values = append(whole.Values, value/part.count)
	}
	return whole
}

func wholeHalfTurns(span float64) bool {
	return span > 1 && math.Abs(math.Remainder(span, math.Pi)) < 1e-7*span
}

func spanOf(values []float64) float64 { return slices.Max(values) - slices.Min(values) }

// narrowDegrees reports whether values are degrees, though their span suits radians: they are whole or half numbers,
// or would lie turns away from zero without making whole half turns, as one scan of a time series does.
func narrowDegrees(values []float64) bool {
	const fewest = 16
	if !slices.ContainsFunc(values, func(x float64) bool { return math.Remainder(x, 0.5) != 0 }) {
		return true
	}
	span := spanOf(values)
	halfTurns := len(values) >= fewest && span > math.Pi/2 && math.Abs(math.Remainder(span, math.Pi)) <= 2*span/float64(len(values))
	return max(slices.Max(values), -slices.Min(values)) > twoTurns && !halfTurns
}

// goldenSteps reports whether values rise by a golden angle in radians. Over
// their many turns they would pass for degrees.
func goldenSteps(values []float64) bool {
	step := math.Abs(values[len(values)-1]-values[0]) / float64(len(values)-1)
	return slices.ContainsFunc([]float64{math.Pi / math.Phi, math.Pi / math.Phi / math.Phi, 2 * math.Pi / math.Phi, 2 * math.Pi / math.Phi / math.Phi},
		func(golden float64) bool { return math.Abs(step-golden) < 1e-5 })
}
