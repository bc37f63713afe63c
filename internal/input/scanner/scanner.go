// Package scanner reads the files in which laboratory CT scanners describe a
// scan: Nikon's .xtekct and Bruker SkyScan's .log. It finds the frames beside
// them, and turns their geometry into that of package recon.
package scanner

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/textfile"
	"github.com/tomogl/tomogl/recon"
)

// Scan is what a scanner's file says. Lengths are in cm, and detector positions
// count the frames' own pixels.
type Scan struct {
	Path, Maker string
	// Frames are the projections' files, in the order of Angles.
	Frames        []string
	Rows, Columns int

	// SourceAxis and SourceDetector are 0 for a parallel beam.
	SourceAxis, SourceDetector float64
	PixelSize                  float64 // on the detector
	// Center is the axis's column at the middle row. It is nil if it was not measured.
	Center    *float64
	CenterRow float64
	// Tilt is in degrees, and positive if the axis's column grows with the row.
	Tilt float64
	// White is the count without sample, or 0 if it is not known.
	White float64

	// Angles are in degrees, and AngleSource says what gave them.
	Angles      []float64
	AngleSource string

	// Files are the descriptions that were read, without the frames.
	Files           []string
	Notes, Warnings []string
}

func (s *Scan) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (s *Scan) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// Magnification returns the size of a detector pixel over that of a voxel.
func (s *Scan) Magnification() float64 {
	if s.SourceAxis == 0 {
		return 1
	}
	return s.SourceDetector / s.SourceAxis
}

// Is reports whether a file is a scanner's description: a Nikon file by its
// name, and a log, which any program may write, by its content.
func Is(path string) bool {
	ending := strings.ToLower(filepath.Ext(path))
	if ending != ".log" {
		return strings.HasPrefix(ending, ".xtek") && strings.HasSuffix(ending, "ct")
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := textfile.Read(path)
	return err == nil && isSkyScan(parseINI(path, text))
}

// In returns the description in a folder, or "" if it has none. Of several that
// are named after the same scan, such as a.log and a_rec.log, it takes the scan's own.
func In(folder string) (string, error) {
	entries, _ := os.ReadDir(folder) // whoever lists the frames reports an error
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && !strings.HasPrefix(name, ".") && Is(filepath.Join(folder, name)) {
			names = append(names, name)
		}
	}
	if names == nil {
		return "", nil
	}
	first := slices.MinFunc(names, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	for _, name := range names {
		more, sameStart := strings.CutPrefix(stem(name), stem(first))
		if name != first && !(sameStart && strings.HasPrefix(strings.ToLower(strings.TrimLeft(more, "_- ")), "rec")) {
			return "", fmt.Errorf("%s describes several scans (%s): name one of these files in place of the folder", folder, strings.Join(names, ", "))
		}
	}
	return filepath.Join(folder, first), nil
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// Read reads a description, and finds its frames.
func Read(path string) (*Scan, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	s, file := &Scan{Path: path, Files: []string{path}}, parseINI(path, text)
	if strings.EqualFold(filepath.Ext(path), ".log") {
		err = s.readSkyScan(file)
	} else {
		err = s.readNikon(file)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// evenAngles gives each frame its angle.
func (s *Scan) evenAngles(first, step float64) {
	s.Angles = make([]float64, len(s.Frames))
	for i := range s.Angles {
		s.Angles[i] = first + float64(float64(i)*step)
	}
}

// readDetector reads the frames' size from two keys.
func (s *Scan) readDetector(keys section, rows, columns string) {
	s.Rows, s.Columns = keys.count(rows, recon.MaxRows), keys.count(columns, recon.MaxColumns)
	s.CenterRow = recon.Middle(s.Rows)
}

// readDistances reads the source's distances from two keys, in a unit of that many cm.
func (s *Scan) readDistances(keys section, axis, detector string, unit float64) {
	s.SourceAxis, s.SourceDetector = keys.positive(axis)*unit, keys.positive(detector)*unit
	if s.SourceDetector < s.SourceAxis {
		keys.fail("the detector is nearer to the source than the axis is: %s must be at least %s", detector, axis)
	}
}
