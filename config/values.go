package config

import (
	"errors"
	"fmt"
	"image"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Span is START:STOP:STEP as the user gave it, before the length of its axis is known.
type Span struct {
	Start int
	Stop  int // -1 is the end of the axis
	Step  int
}

// All is the span of a whole axis.
var All = Span{Stop: -1, Step: 1}

// Within returns the span with its end filled in, or an error if it selects
// nothing or reaches beyond an axis of length n. Noun names the axis's elements.
func (s Span) Within(n int, noun string) (Span, error) {
	if s.Stop < 0 {
		s.Stop = n
	}
	if s.Start >= n || s.Stop > n {
		return s, fmt.Errorf("the input has %d %s, numbered 0 to %d: stay within 0:%d", n, noun, n-1, n)
	}
	return s, nil
}

// Len returns the number of indices in a span whose end is filled in.
func (s Span) Len() int { return (s.Stop-s.Start-1)/s.Step + 1 }

// At returns the i-th index of the span.
func (s Span) At(i int) int { return s.Start + i*s.Step }

func (s Span) String() string {
	text := strconv.Itoa(s.Start) + ":"
	if s.Stop >= 0 {
		text += strconv.Itoa(s.Stop)
	}
	if s.Step != 1 {
		text += ":" + strconv.Itoa(s.Step)
	}
	return text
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
		if part = strings.TrimSpace(part); part == "" && len(parts) > 1 {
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

func parseSpans(text string) ([]Span, error) {
	var spans []Span
	for part := range strings.SplitSeq(text, ",") {
		span, err := parseSpan(part)
		if err != nil {
			return nil, err
		}
		spans = append(spans, span)
	}
	return spans, nil
}

// groupedDigits matches what is a thousand or more in English and less in German.
var groupedDigits = regexp.MustCompile(`^[+-]?[1-9]\d{0,2},\d{3}$`)

// ParseNumber reads a finite number, with a decimal point or comma.
func ParseNumber(text string) (float64, error) {
	text = strings.TrimSpace(text)
	if groupedDigits.MatchString(text) {
		return 0, errors.New("the comma could mark decimals or thousands: write a decimal point, or no separator")
	}
	x, err := strconv.ParseFloat(strings.NewReplacer(",", ".", "−", "-").Replace(text), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, errors.New("it is not a number")
	}
	return x, nil
}

func parseFraction(text string) (float64, error) {
	x, err := ParseNumber(text)
	if err != nil || x <= 0 || x > 1 {
		return 0, errors.New("give a fraction above 0 and at most 1")
	}
	return x, nil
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

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("give true or false")
}

func parseIntegers(text string) ([]int, bool) {
	var numbers []int
	for part := range strings.SplitSeq(strings.Trim(text, "()[] "), ",") {
		n, err := strconv.Atoi(strings.TrimSpace(part))
		if err != nil || n < 0 || n > maxIndex {
			return nil, false
		}
		numbers = append(numbers, n)
	}
	return numbers, true
}

func parseRegion(text string) (image.Rectangle, error) {
	n, ok := parseIntegers(text)
	if !ok || len(n) != 4 || n[2] < 1 || n[3] < 1 {
		return image.Rectangle{}, errors.New("give X,Y,WIDTH,HEIGHT in pixels, counted from the slice's top left")
	}
	return image.Rect(n[0], n[1], n[0]+n[2], n[1]+n[3]), nil
}

func parseRange(text string) (*[2]float64, error) {
	first, second, _ := strings.Cut(text, ":")
	low, errLow := ParseNumber(first)
	high, errHigh := ParseNumber(second)
	if errLow != nil || errHigh != nil || low >= high {
		return nil, errors.New("give LOW:HIGH with LOW below HIGH, such as -0.002:0.01")
	}
	return &[2]float64{low, high}, nil
}

func setCenter(s *Settings, text string) error {
	if middle := strings.EqualFold(text, "middle"); middle || strings.EqualFold(text, Auto) {
		s.Center, s.Middle = nil, middle
		return nil
	}
	column, err := ParseNumber(text)
	if err != nil {
		return fmt.Errorf("%w; give auto, middle, or a column such as 295.5", err)
	}
	s.Center, s.Middle = &column, false
	return nil
}

var quantity = regexp.MustCompile(`^(.*[\d.])\s*(\pL*)$`)

// parseQuantity reads a positive number followed by one of the units, in any
// case, and returns it times that unit's value.
func parseQuantity(text string, units map[string]float64) (float64, bool) {
	match := quantity.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, false
	}
	x, err := ParseNumber(match[1])
	x *= units[strings.ToLower(match[2])]
	return x, err == nil && x > 0 && !math.IsInf(x, 0)
}

// parseLength returns centimetres.
func parseLength(text string) (float64, error) {
	length, ok := parseQuantity(text, map[string]float64{
		"nm": 1e-7, "um": 1e-4, "\u00b5m": 1e-4, "\u03bcm": 1e-4, "micron": 1e-4, "microns": 1e-4, "mm": 0.1, "cm": 1, "m": 100,
	})
	if !ok {
		return 0, errors.New("give a length with its unit (nm, um, mm, cm or m), such as 0.65um")
	}
	// Twelve digits make 650nm and 0.65um the same number.
	return strconv.ParseFloat(strconv.FormatFloat(length, 'e', 11, 64), 64)
}

// parseBytes takes K, M, G and T alone as powers of 1024, as Slurm and Docker do.
func parseBytes(text string) (int64, error) {
	size, ok := parseQuantity(text, map[string]float64{
		"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
		"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
	})
	if !ok || size < 1 || size > 1<<60 {
		return 0, errors.New("give a size with its unit, such as 512MiB or 4GiB")
	}
	return int64(size), nil
}

// FormatBytes writes a size as --memory takes it, rounded up.
func FormatBytes(size int64) string {
	switch {
	case size >= 10<<30:
		return fmt.Sprintf("%gGiB", math.Ceil(float64(size)/(1<<30)*10)/10)
	case size >= 1<<20:
		return fmt.Sprintf("%dMiB", (size+1<<20-1)>>20)
	}
	return fmt.Sprintf("%dKiB", (size+1<<10-1)>>10)
}

// FormatLength writes a length in cm as --pixel-size takes it.
func FormatLength(cm float64) string {
	switch {
	case cm >= 0.1:
		return fmt.Sprintf("%.6gmm", cm*10)
	case cm >= 1e-5:
		return fmt.Sprintf("%.6gum", cm*1e4)
	}
	return fmt.Sprintf("%.6gnm", cm*1e7)
}
