package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tomogl/tomogl/recon"
)

// Beam holds the settings of a beam from a point source. Each is zero where it is the scanner's own.
type Beam struct {
	Geometry                   recon.Geometry
	SourceAxis, SourceDetector float64 // in cm
	// CenterRow is nil if it is the scanner's own, or with MiddleRow the detector's middle.
	CenterRow *float64
	MiddleRow bool
}

var beamSettings = []setting{
	{group: Slice, name: "geometry", value: "BEAM", preset: Auto, choices: []string{Auto, string(recon.Parallel), string(recon.Fan), string(recon.Cone)},
		help: "the beam's shape; auto is cone for a Nikon or SkyScan file, else parallel; fan and cone need both distances, --pixel-size and --angles",
		set:  into(func(s *Settings) *recon.Geometry { return &s.Geometry }, orAuto(verbatim[recon.Geometry]))},
	{group: Slice, name: "source-axis", value: "LENGTH", preset: Auto,
		help: "from the source of a fan or cone beam to the rotation axis, such as 400mm; auto is the scanner's own",
		set:  into(func(s *Settings) *float64 { return &s.SourceAxis }, orAuto(parseDistance))},
	{group: Slice, name: "source-detector", value: "LENGTH", preset: Auto,
		help: "from that source to the detector, such as 900mm; auto is the scanner's own",
		set:  into(func(s *Settings) *float64 { return &s.SourceDetector }, orAuto(parseDistance))},
	{group: Slice, name: "center-row", value: "ROW", preset: Auto, hints: []string{Auto, "middle"},
		help: "the file's row that a cone beam's central ray meets, such as 1011.5, or middle; auto is the scanner's own, else the middle",
		set:  setCenterRow},
}

func parseDistance(text string) (float64, error) {
	length, err := parseLength(text)
	if err != nil {
		return 0, errors.New("give a length above 0 with its unit (nm, um, mm, cm or m), such as 400mm")
	}
	return length, nil
}

func setCenterRow(s *Settings, text string) error {
	if middle := strings.EqualFold(text, "middle"); middle || strings.EqualFold(text, Auto) {
		s.CenterRow, s.MiddleRow = nil, middle
		return nil
	}
	row, err := ParseNumber(text)
	if err != nil {
		return fmt.Errorf("%w; give auto, middle, or a row such as 1011.5", err)
	}
	s.CenterRow, s.MiddleRow = &row, false
	return nil
}
