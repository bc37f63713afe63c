package mrc

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/internal/format/units"
)

// MdocTilts returns the angle of each section, in degrees, from the text of SerialEM's .mdoc file.
func MdocTilts(text string) ([]float64, error) {
	const outside = -1
	bySection, section := map[int]float64{}, outside
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(strings.Trim(line, "[]"), "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		var err error
		switch _, twice := bySection[section]; {
		case key == "ZValue":
			section, err = strconv.Atoi(value)
		case strings.HasPrefix(line, "["):
			section = outside
		case key == "TiltAngle" && twice:
			return nil, fmt.Errorf("line %d: ZValue %d has a second TiltAngle", i+1, section)
		case key == "TiltAngle" && section != outside:
			bySection[section], err = strconv.ParseFloat(strings.Replace(value, ",", ".", 1), 64)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %s is %q, and must be a number", i+1, key, value)
		}
	}
	if len(bySection) == 0 {
		return nil, errors.New("it has no [ZValue] with a TiltAngle")
	}
	tilts := make([]float64, len(bySection))
	for section := range tilts {
		tilt, ok := bySection[section]
		if !ok {
			return nil, fmt.Errorf("it has no TiltAngle for ZValue %d", section)
		}
		tilts[section] = tilt
	}
	return tilts, nil
}

var tiltAxis = regexp.MustCompile(`(?i)tilt ?axis ?angle *= *(-?\d+\.?\d*)`)

// TiltAxis returns the angle from upright, in degrees, that SerialEM gives the axis in a header's labels or an
// .mdoc file. It no longer holds once IMOD has transformed the frames.
func TiltAxis(labels string) (angle float64, stated bool) {
	match := tiltAxis.FindStringSubmatch(labels)
	if match == nil || strings.Contains(labels, "transformed") {
		return 0, false
	}
	angle, err := strconv.ParseFloat(match[1], 64)
	return angle, err == nil
}

var (
	pixelSpacing = regexp.MustCompile(`(?m)^\s*PixelSpacing *= *(\S+)`)
	imageSize    = regexp.MustCompile(`(?m)^\s*ImageSize *= *(\d+) +(\d+)`)
)

// MdocPixelSize returns the size in cm that an .mdoc file gives the pixels of frames with so many rows and columns.
// It is 0 if the file states none, or is about frames of another size.
func MdocPixelSize(text string, rows, columns int) float64 {
	size, spacing := imageSize.FindStringSubmatch(text), pixelSpacing.FindStringSubmatch(text)
	if spacing == nil || size != nil && size[1]+" "+size[2] != fmt.Sprint(columns, rows) && size[1]+" "+size[2] != fmt.Sprint(rows, columns) {
		return 0
	}
	angstroms, err := units.ParseNumber(spacing[1])
	if err != nil || angstroms <= 0 || angstroms == 1 { // as in a header, 1 stands for unknown
		return 0
	}
	return units.Tidy(angstroms / 1e8)
}
