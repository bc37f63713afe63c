package config

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/correct"
)

// None is the value of a correction that is left out.
const None = "none"

// Correcting holds the settings of the group [Corrections].
type Correcting struct {
	Tilt     float64 // in degrees
	AutoTilt bool

	Rings correct.Rings // with the method None for none
	// Zingers is the threshold: 0 is automatic, and nil is no removal.
	Zingers *float64

	Phase     string
	DeltaBeta float64 // 0 if not given
	Energy    float64 // in keV; 0 is the file's own
	Distance  float64 // in cm; 0 is the file's own
}

var corrections = []setting{
	{group: Corrections, name: "rings", value: "METHOD", preset: None, choices: ringMethods(),
		help: "remove rings; all is the one to try first",
		set:  text(func(s *Settings) *correct.RingMethod { return &s.Rings.Method })},
	{group: Corrections, name: "ring-size", value: "N", preset: "21",
		help: "the width in columns of the median of sorting and all: odd, and over twice a narrow stripe's",
		set:  into(func(s *Settings) *int { return &s.Rings.Size }, parseWindow)},
	{group: Corrections, name: "ring-large-size", value: "N", preset: "61",
		help: "the same for the median of large, dead and all, which finds wide stripes",
		set:  into(func(s *Settings) *int { return &s.Rings.LargeSize }, parseWindow)},
	{group: Corrections, name: "ring-snr", value: "RATIO", preset: "3",
		help: "how far a large or dead stripe must stand out; lower finds more",
		set:  into(func(s *Settings) *float64 { return &s.Rings.SNR }, between(1, 1e6))},
	{group: Corrections, name: "ring-level", value: "N", preset: "4",
		help: "the levels of wavelet, which reaches stripes about 2^N columns wide",
		set:  into(func(s *Settings) *int { return &s.Rings.Level }, count(16))},
	{group: Corrections, name: "ring-sigma", value: "CYCLES", preset: "1",
		help: "the width of the damping of wavelet, in cycles per scan; more removes stripes that drift, and more of the object",
		set:  into(func(s *Settings) *float64 { return &s.Rings.Sigma }, between(0.01, 32))},
	{group: Corrections, name: "zingers", value: "THRESHOLD", preset: None, hints: []string{None, Auto},
		help: "remove spots from single frames, flats too: none, auto, or a change of attenuation such as 0.1, which is about 10% of the intensity",
		set:  into(func(s *Settings) **float64 { return &s.Zingers }, parseZingers)},
	{group: Corrections, name: "phase", value: "METHOD", preset: None, choices: []string{None, "paganin"},
		help: "single-distance phase retrieval; it needs --delta-beta, the energy, the distance and the pixel size",
		set:  text(func(s *Settings) *string { return &s.Phase })},
	{group: Corrections, name: "delta-beta", value: "RATIO", example: "500",
		help: "the material's delta/beta, for --phase; more is smoother",
		set:  into(func(s *Settings) *float64 { return &s.DeltaBeta }, between(1e-3, 1e6))},
	{group: Corrections, name: "energy", value: "ENERGY", preset: Auto,
		help: "the photons' energy, such as 25keV, for --phase; auto is the file's own",
		set:  into(func(s *Settings) *float64 { return &s.Energy }, orAuto(parseEnergy))},
	{group: Corrections, name: "propagation-distance", value: "LENGTH", preset: Auto,
		help: "from the sample to the detector, such as 100mm, for --phase; auto is the file's own",
		set:  into(func(s *Settings) *float64 { return &s.Distance }, orAuto(parseLength))},
	{group: Corrections, name: "tilt", value: "DEGREES", preset: "0", hints: []string{Auto},
		help: "the axis's lean in the detector's plane, or auto; positive if its column grows with the row, and --center holds at the detector's middle row",
		set:  setTilt},
}

func ringMethods() []string {
	names := []string{None}
	for _, method := range correct.RingMethods() {
		names = append(names, string(method))
	}
	return names
}

// between returns a parser of numbers from low to high.
func between(low, high float64) func(string) (float64, error) {
	return func(text string) (float64, error) {
		x, err := ParseNumber(text)
		if err != nil || x < low || x > high {
			return 0, fmt.Errorf("give a number from %g to %g", low, high)
		}
		return x, nil
	}
}

func parseWindow(text string) (int, error) {
	n, err := count(1001)(text)
	if err != nil || n < 3 || n%2 == 0 {
		return 0, errors.New("give an odd number from 3 to 1001")
	}
	return n, nil
}

func parseZingers(text string) (*float64, error) {
	if strings.EqualFold(text, None) {
		return nil, nil
	}
	threshold, err := orAuto(between(1e-9, 1e9))(text)
	if err != nil {
		return nil, errors.New("give none, auto, or a positive change of attenuation such as 0.1")
	}
	return &threshold, nil
}

// parseEnergy returns keV.
func parseEnergy(text string) (float64, error) {
	energy, ok := parseQuantity(text, map[string]float64{"ev": 1e-3, "kev": 1})
	if !ok {
		return 0, errors.New("give an energy with its unit (eV or keV), such as 25keV")
	}
	// Twelve digits make 8050eV and 8.05keV the same number.
	return strconv.ParseFloat(strconv.FormatFloat(energy, 'e', 11, 64), 64)
}

func setTilt(s *Settings, text string) error {
	const most = correct.MaxTilt * 180 / math.Pi
	tilt, err := orAuto(between(-most, most))(text)
	if err != nil {
		return fmt.Errorf("%w, in degrees, or auto", err)
	}
	s.Tilt, s.AutoTilt = tilt+0, strings.EqualFold(text, Auto) // the sum turns -0 into 0
	return nil
}
