package sweep

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

const mostTrials, mostDecimals = 10000, 9

// Trial is one slice of a sweep.
type Trial struct {
	// Value is the setting's, as its flag takes it.
	Value string `json:"value"`
	Path  string `json:"file"`
}

// Sweep is the trials of one setting.
type Sweep struct {
	Setting *setting.Row
	Trials  []Trial
	// Sheet is the picture of all of them, or empty.
	Sheet string
}

const sheetName = "sheet.png"

// trialName matches the names that [Parse] gives, with their setting, and those of [Centers].
var trialName = regexp.MustCompile(`^(?:\d{2,}_([a-z-]+)_.*|center_\d{4,}\.\d{2,})\.tif$`)

var unfit = regexp.MustCompile(`[^\pL\pN.,+-]+`)

// Parse returns the sweep that FLAG=VALUES asks for, into dir. The files' names sort as the values come.
func Parse(text, dir string) (Sweep, error) {
	name, list, _ := strings.Cut(text, "=")
	row, err := setting.Find(strings.ReplaceAll(strings.ToLower(strings.Trim(name, "- ")), "_", "-"))
	switch {
	case strings.TrimSpace(list) == "":
		err = errors.New("give FLAG=VALUES, such as delta-beta=100:500:100 or filter=ramp,hann")
	case err == nil && (!row.Decisive() && row.Group != setting.InputGroup || row.Arranges()):
		err = fmt.Errorf("--%s changes no slice", row.Name)
	}
	if err != nil {
		return Sweep{}, fmt.Errorf("--vary %s: %w", text, err)
	}
	values, err := valuesOf(list, row)
	if err != nil {
		return Sweep{}, fmt.Errorf("--vary %s: %w", text, err)
	}
	s := Sweep{Setting: row, Sheet: filepath.Join(dir, sheetName)}
	for i, value := range values {
		if _, err := (setting.Values{}).With(row.Name, value); err != nil {
			return s, fmt.Errorf("--vary: --%s %q: %w", row.Name, value, err)
		}
		label := value
		if row.IsPath {
			label = filepath.Base(value)
		}
		name := fmt.Sprintf("%0*d_%s_%.100s.tif", max(2, len(strconv.Itoa(len(values)-1))), i, row.Name, unfit.ReplaceAllString(label, "_"))
		s.Trials = append(s.Trials, Trial{value, filepath.Join(dir, name)})
	}
	return s, nil
}

var measure = regexp.MustCompile(`^\s*([-+−]?[\d.]+(?:[eE][-+]?\d+)?)\s*(\pL*)\s*$`)

// valuesOf returns the values of a range or a list. Semicolons part values that have commas of their own.
func valuesOf(list string, row *setting.Row) (values []string, err error) {
	ends, unit := strings.Split(list, ":"), ""
	var numbers []float64
	for _, end := range ends {
		if match := measure.FindStringSubmatch(end); match != nil && (unit == "" || match[2] == "" || match[2] == unit) {
			if x, err := units.ParseNumber(match[1]); err == nil {
				numbers, unit = append(numbers, x), max(unit, match[2])
			}
		}
	}
	switch {
	case len(ends) == 3 && len(numbers) == 3:
		numbers, _, err = steps([3]float64(numbers))
		for _, x := range numbers {
			values = append(values, strconv.FormatFloat(x, 'f', -1, 64)+unit)
		}
		return values, err
	case len(ends) > 1 && !strings.ContainsAny(list, ",;") && !row.IsPath:
		return nil, errors.New("give FIRST:LAST:STEP in one unit, or a list with commas")
	}
	separator := ","
	if strings.Contains(list, ";") {
		separator = ";"
	}
	for value := range strings.SplitSeq(strings.TrimRight(list, separator+" "), separator) {
		values = append(values, strings.TrimSpace(value))
	}
	if len(values) > mostTrials {
		return nil, fmt.Errorf("there are more than %d values", mostTrials)
	}
	return values, nil
}

// steps returns the numbers of FIRST:LAST:STEP, each of which its decimals spell exactly, and how many those are.
func steps(r [3]float64) (numbers []float64, decimals int, err error) {
	first, last, step := r[0], r[1], math.Copysign(r[2], r[1]-r[0])
	if !((last-first)/step < mostTrials) {
		return nil, 0, fmt.Errorf("that has more than %d trials: take a larger step", mostTrials)
	}
	for _, number := range []float64{first, step} {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(number, 'f', -1, 64), ".")
		decimals = min(max(decimals, len(fraction)), mostDecimals)
	}
	for i := range int(math.Floor((last-first)/step+1e-6)) + 1 {
		x, _ := strconv.ParseFloat(strconv.FormatFloat(first+float64(float64(i)*step), 'f', decimals, 64), 64) // parses whatever was formatted
		numbers = append(numbers, x+0)
	}
	return numbers, decimals, nil
}

// Centers returns the sweep of the center that FIRST:LAST[:STEP] asks for, and its centers. It has no sheet,
// and its files are named by their center alone.
func Centers(text, dir string) (Sweep, []float64, error) {
	parts, numbers := strings.Split(text, ":"), [3]float64{0, 0, 1}
	var err error
	for i := 0; i < min(len(parts), 3) && err == nil; i++ {
		numbers[i], err = units.ParseNumber(parts[i])
	}
	first, last, step := numbers[0], numbers[1], numbers[2]
	switch {
	case err != nil || len(parts) < 2 || len(parts) > 3:
		return Sweep{}, nil, fmt.Errorf("--sweep %q: give the first and the last center and the step, such as 290:300:0.5", text)
	case first < 0 || last < first || last > recon.MaxColumns || step < 1e-3:
		return Sweep{}, nil, fmt.Errorf("--sweep %s: the centers must be columns that rise, in steps of at least 0.001", text)
	}
	centers, decimals, err := steps(numbers)
	if err != nil {
		return Sweep{}, nil, fmt.Errorf("--sweep %s: %w", text, err)
	}
	decimals = min(max(2, decimals), 6)
	s, width := Sweep{Setting: setting.Center.Row}, max(4, len(strconv.Itoa(int(last))))+1+decimals
	for i, center := range centers {
		name := fmt.Sprintf("%0*.*f", width, decimals, center)
		centers[i], _ = strconv.ParseFloat(name, 64) // parses whatever was formatted
		s.Trials = append(s.Trials, Trial{fmt.Sprint(centers[i]), filepath.Join(dir, "center_"+name+".tif")})
	}
	return s, centers, nil
}
