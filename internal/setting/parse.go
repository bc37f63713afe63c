package setting

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
)

func text[T ~string](text string) (T, error) { return T(text), nil }

// names returns the choices of a setting.
func names[T ~string](values ...T) []string {
	all := make([]string, len(values))
	for i, value := range values {
		all[i] = string(value)
	}
	return all
}

// orAuto extends a parser, so that auto gives the zero value.
func orAuto[T any](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (value T, err error) {
		if strings.EqualFold(text, Auto) {
			return value, nil
		}
		return parse(text)
	}
}

// orWords extends a parser of numbers with words that may stand in their place. Its errors end with the advice.
func orWords(parse func(string) (float64, error), advice string, words ...string) func(string) (Number, error) {
	return func(text string) (Number, error) {
		if slices.Contains(words, strings.ToLower(text)) {
			return Number{Word: strings.ToLower(text)}, nil
		}
		x, err := parse(text)
		if err != nil {
			return Number{}, fmt.Errorf("%w%s", err, advice)
		}
		return Number{Value: x}, nil
	}
}

// place returns the parser of a position on the detector.
func place(example string) func(string) (Number, error) {
	return orWords(units.ParseNumber, "; give auto, middle, or "+example, Auto, Middle)
}

// between returns a parser of numbers from low to high.
func between(low, high float64) func(string) (float64, error) {
	return func(text string) (float64, error) {
		x, err := units.ParseNumber(text)
		if err != nil || x < low || x > high {
			return 0, fmt.Errorf("give a number from %g to %g", low, high)
		}
		return x + 0, nil // the sum turns -0 into 0
	}
}

// count returns a parser of whole numbers from 1 to limit.
func count(limit int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < 1 || n > limit {
			return 0, fmt.Errorf("give a whole number from 1 to %d", limit)
		}
		return n, nil
	}
}

// matching returns a parser that accepts what a pattern matches as a whole.
func matching(pattern, wanted string) func(string) (string, error) {
	return func(text string) (string, error) {
		if !regexp.MustCompile("^(" + pattern + ")$").MatchString(text) {
			return "", errors.New("give " + wanted)
		}
		return text, nil
	}
}

// maxIndex is above any axis's length, and keeps sums of indices from overflowing.
const maxIndex = 1 << 30

func parseSpan(text string) (Span, error) {
	parts := strings.Split(text, ":")
	numbers := []int{0, -1, 1}
	if len(parts) > len(numbers) {
		return Span{}, errors.New("give START:STOP, START:STOP:STEP or one index")
	}
	for i, part := range parts {
		part = strings.TrimSpace(part)
		if part == "" && len(parts) > 1 {
			continue
		}
		n, err := strconv.Atoi(part)
		if err != nil || n < 0 || n > maxIndex {
			return Span{}, errors.New("give START:STOP, START:STOP:STEP or one index, as whole numbers from 0")
		}
		numbers[i] = n
	}
	span := Span{numbers[0], numbers[1], numbers[2]}
	switch {
	case len(parts) == 1:
		span.Stop = span.Start + 1
	case span.Step == 0:
		return Span{}, errors.New("STEP must be at least 1")
	case span.Stop >= 0 && span.Stop <= span.Start:
		return Span{}, errors.New("it selects nothing: STOP is left out, so it must be above START")
	}
	return span, nil
}

func parseSpans(text string) (Spans, error) {
	var spans Spans
	for part := range strings.SplitSeq(text, ",") {
		span, err := parseSpan(part)
		if err != nil {
			return nil, err
		}
		spans = append(spans, span)
	}
	return spans, nil
}

func parseWindows(text string) (Windows, error) {
	if word := strings.ToLower(strings.TrimSpace(text)); word == None || word == Auto {
		return Windows{Auto: word == Auto}, nil
	}
	first, second, strided := strings.Cut(text, ":")
	if !strided {
		second = first
	}
	views, errViews := count(maxIndex)(first)
	stride, errStride := count(maxIndex)(second)
	if errViews != nil || errStride != nil || views < 2 {
		return Windows{}, errors.New("give none, auto, or the views of one step, from 2, perhaps with the views from one step to the next, as in 500:100")
	}
	return Windows{Views: views, Stride: stride}, nil
}

func parseDirections(text string) (d Directions, _ error) {
	if text = strings.ToLower(text); text == Auto || text == None {
		return Directions{Set: text == None}, nil
	}
	for _, letter := range strings.NewReplacer(",", "", " ", "").Replace(text) {
		axis := strings.IndexRune("xyz", letter)
		if axis < 0 || d.Marked[axis] {
			return d, errors.New("give none, or any of x, y and z once, as in x,z")
		}
		d.Marked[axis] = true
	}
	d.Set = true
	return d, nil
}

func parseFraction(text string) (float64, error) {
	x, err := units.ParseNumber(text)
	if err != nil || x <= 0 || x > 1 {
		return 0, errors.New("give a fraction above 0 and at most 1")
	}
	return x, nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("give true or false")
}

func parseRegion(text string) (Region, error) {
	var region Region
	parts := strings.Split(strings.Trim(text, "()[] "), ",")
	valid := len(parts) == len(region)
	for i := 0; valid && i < len(parts); i++ {
		n, err := strconv.Atoi(strings.TrimSpace(parts[i]))
		region[i], valid = n, err == nil && n >= 0 && n <= maxIndex
	}
	if !valid || region.Rectangle().Empty() {
		return Region{}, errors.New("give X,Y,WIDTH,HEIGHT in pixels, counted from the slice's top left")
	}
	return region, nil
}

func parseInterval(text string) (Interval, error) {
	first, second, _ := strings.Cut(text, ":")
	low, errLow := units.ParseNumber(first)
	high, errHigh := units.ParseNumber(second)
	if errLow != nil || errHigh != nil || low >= high {
		return Interval{}, errors.New("give LOW:HIGH with LOW below HIGH, such as -0.002:0.01")
	}
	return Interval{low, high}, nil
}

func parseBounds(text string) (Limits, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case Auto:
		return Limits{}, nil
	case None:
		return Unlimited, nil
	}
	limits, ends := Unlimited, strings.Split(text, ":")
	for i, end := range ends {
		x, err := units.ParseNumber(end)
		open := slices.Contains([]string{"", "inf", "-inf"}, strings.ToLower(strings.TrimSpace(end)))
		if len(ends) != len(limits) || err != nil && !open {
			return limits, errors.New("give auto, none, or LOW:HIGH with either end left out, such as 0: or 0:0.5")
		}
		if !open {
			limits[i] = x + 0 // the sum turns -0 into 0
		}
	}
	if limits[0] >= limits[1] {
		return limits, errors.New("LOW must be below HIGH")
	}
	return limits, nil
}

func parseLength(text string) (Length, error) {
	cm, err := units.ParseLength(text)
	return Length(cm), err
}

// parseTravel reads a length that may be 0 or negative.
func parseTravel(text string) (Length, error) {
	size, negative := strings.CutPrefix(strings.TrimSpace(text), "-")
	if x, err := units.ParseNumber(strings.TrimRight(size, "Aµμumcn ")); err == nil && x == 0 {
		return 0, nil
	}
	length, err := parseLength(size)
	if err != nil {
		return 0, errors.New("give a length with its sign and its unit (nm, um, mm, cm or m), such as -2.5mm")
	}
	if negative {
		return -length, nil
	}
	return length, nil
}

func parsePixelSize(text string) (Pixel, error) {
	if strings.EqualFold(text, None) {
		return NoPixel, nil
	}
	if side, err := parseLength(text); err == nil || !strings.Contains(text, ",") {
		return Pixel{Width: side}, err
	}
	first, second, _ := strings.Cut(strings.Trim(text, "()[] "), ",")
	width, errWidth := units.ParseLength(first)
	height, errHeight := units.ParseLength(second)
	if errWidth != nil || errHeight != nil {
		return Pixel{}, errors.New("give one length, or WIDTH,HEIGHT, each above 0 and with its unit, such as 0.65um or 0.2mm,0.4mm")
	}
	return PixelOf(width, height), nil
}

// parseOptionalPath reads the name of a file, or none, which gives no name.
func parseOptionalPath(text string) (string, error) {
	if strings.EqualFold(text, None) {
		return "", nil
	}
	return text, nil
}

func parsePoint(text string) (Point, error) {
	point, parts := Point{Set: true}, strings.Split(strings.Trim(text, "()[] "), ",")
	for i, part := range parts {
		mm, err := between(-1e9, 1e9)(part)
		if length, unread := parseTravel(part); unread == nil {
			mm, err = units.Tidy(float64(length)*10), nil
		}
		if err != nil || len(parts) != len(point.Millimetres) {
			return Point{}, errors.New("give X,Y,Z in mm, such as 1.5,0,-20")
		}
		point.Millimetres[i] = mm
	}
	return point, nil
}

func parseWindow(text string) (int, error) {
	n, err := count(1001)(text)
	if err != nil || n < 3 || n%2 == 0 {
		return 0, errors.New("give an odd number from 3 to 1001")
	}
	return n, nil
}

func parseShard(text string) (Part, error) {
	if strings.EqualFold(text, Finish) {
		return Part{Finish: true}, nil
	}
	left, right, _ := strings.Cut(text, "/")
	index, err := strconv.Atoi(strings.TrimSpace(left))
	n, uncounted := count(output.MaxShards)(right)
	switch {
	case err != nil || uncounted != nil:
		return Part{}, fmt.Errorf("give I/N, such as 0/4, with N up to %d, or finish", output.MaxShards)
	case index < 0 || index >= n:
		return Part{}, fmt.Errorf("shards count from 0: give I from 0 to %d", n-1)
	}
	return Part{Shard: output.Shard{Index: index, Count: n}}, nil
}

func parseCodes(text string) ([]notice.Code, error) {
	var codes []notice.Code
	for name := range strings.SplitSeq(strings.ToLower(text), ",") {
		name = strings.TrimSpace(name)
		if !slices.Contains(notice.Codes(), name) {
			return nil, fmt.Errorf("no warning has the code %q; each prints its own, in brackets%s",
				name, Suggest(name, notice.Codes()))
		}
		codes = append(codes, notice.Code(name))
	}
	return codes, nil
}
