package setting

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/format/units"
)

func parseZingers(text string) (Threshold, error) {
	threshold, err := orWords(between(1e-9, 1e9), "", None, Auto)(text)
	if err != nil {
		return Threshold{}, errors.New("give none, auto, or a positive change of attenuation such as 0.1")
	}
	return Threshold{threshold}, nil
}

func parseTilt(text string) (Number, error) {
	return orWords(between(-360, 360), ", in degrees, or auto", Auto)(text)
}

func parsePatch(text string) (Patch, error) {
	region, err := parseRegion(text)
	if err != nil && !strings.EqualFold(text, None) {
		return Patch{}, errors.New("give X,Y,WIDTH,HEIGHT: the first column and row of the detector, and how many of each")
	}
	return Patch(region), nil
}

// wordOrPath returns a parser of file names, which knows some words in any case.
func wordOrPath(words ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if word := strings.ToLower(strings.TrimSpace(text)); slices.Contains(words, word) {
			return word, nil
		}
		return text, nil
	}
}

func parseRings(text string) (methods RingMethods, err error) {
	if strings.EqualFold(strings.TrimSpace(text), None) {
		return nil, nil
	}
	known := names(correct.RingMethods()...)
	for name := range strings.SplitSeq(strings.ToLower(text), ",") {
		name = strings.TrimSpace(name)
		switch {
		case !slices.Contains(known, name):
			return nil, fmt.Errorf("use one of none, %s, or a list of methods%s", strings.Join(known, ", "), Suggest(name, known))
		case slices.Contains(methods, correct.RingMethod(name)):
			return nil, fmt.Errorf("%s is named twice: name each method once", name)
		}
		methods = append(methods, correct.RingMethod(name))
	}
	return methods, nil
}

func parseCurve(text string) (curve Curve, err error) {
	const mostTerms, largest = 8, 1e6
	if word := strings.ToLower(strings.TrimSpace(text)); slices.Contains([]string{None, Auto, Scanner}, word) {
		return Curve{Word: word}, nil
	}
	for part := range strings.SplitSeq(strings.Trim(text, "()[] "), ",") {
		term, err := units.ParseNumber(part)
		if err != nil || math.Abs(term) > largest || len(curve.Terms) == mostTerms {
			return Curve{}, fmt.Errorf("give none, auto, scanner, or up to %d coefficients such as 0.2,0.01", mostTerms)
		}
		curve.Terms = append(curve.Terms, term+0) // the sum turns -0 into 0
	}
	// Nobody means a coefficient of 25, and a decimal comma cannot be told from the list's.
	if whole, fraction, _ := strings.Cut(text, ","); len(curve.Terms) == 2 && strings.TrimPrefix(whole, "-") == "0" &&
		fraction != "0" && strings.Trim(fraction, "0123456789") == "" {
		return Curve{}, fmt.Errorf("the comma parts coefficients: write %s.%s for one, or %[1]s,%[2]s.0 for two", whole, fraction)
	}
	return curve, nil
}
