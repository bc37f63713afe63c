// Package scanner reads the files in which laboratory CT scanners describe a
// scan: Nikon's .xtekct, Bruker SkyScan's .log, Waygate's .pca and TESCAN's settings.
// It finds the frames beside them, and turns their geometry into that of package recon.
package scanner

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/textfile"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/recon"
)

// Bench is how a scan departs from a circle with a square detector. Its zero value departs in nothing.
// Lengths are in cm and angles in degrees, with the signs of the flags.
type Bench struct {
	Pitch, LaminoAngle, Slant, Tip float64
	// PitchRows is the pitch in the detector's rows at the axis, for a file that states it so.
	PitchRows float64
	// StageOffset is how far the axis stands towards higher columns from the ray that is square to the detector.
	// The source's distances then run along that ray.
	StageOffset float64
	// Aspect is a pixel's height over its width, or 0 for a square one.
	Aspect float64
	Curved bool
	// Source names the file or field that says so. It is only for display.
	Source string
}

// SetPixel sets the aspect of a pixel whose sides a source states, unless so many rows differ from square ones by under a pixel in all.
func (b *Bench) SetPixel(width, height float64, rows int, source string) {
	if height > 0 && !math.IsInf(height, 0) && math.Abs(height-width)*float64(rows) > width {
		b.Aspect, b.Source = units.Tidy(height/width), source
	}
}

// Scan is what a scanner's file says. Lengths are in cm, and detector positions
// count the frames' own pixels.
type Scan struct {
	Path string
	// Frames are the projections' files, in the order of Angles.
	Frames []string
	// Flats and Darks are files too. Most scanners apply them, and leave none.
	Flats, Darks []string
	// Rows and Columns are 0 if the description leaves them to the frames.
	Rows, Columns int

	// SourceAxis and SourceDetector are 0 for a parallel beam.
	SourceAxis, SourceDetector float64
	PixelSize                  float64 // on the detector; 0 if it is not stated
	// Center is the axis's column at the middle row. It is nil if it was not measured.
	Center    *float64
	CenterRow float64
	// Tilt is in degrees, and positive if the axis's column grows with the row.
	Tilt  float64
	Bench Bench
	// FromBehind is set if the frames are known to be seen from the detector, which mirrors the volume.
	FromBehind bool
	// Height is that of the stage, or nil if it is not stated.
	Height *float64
	// White is the count without sample, or 0 if it is not known.
	White float64
	// Levels has each frame's own count without sample, or is nil if that is White in all.
	Levels []float64
	// Hardening has the coefficients of the polynomial against beam hardening, from the power 0 on, or is nil.
	Hardening []float64
	// ShiftsFile is the table of each view's drift, if there is one.
	ShiftsFile string
	// ShiftsUndone is set if the description reads as if the frames had been moved back by that table.
	ShiftsUndone bool

	// Angles are in degrees, and AngleSource says what gave them.
	Angles      []float64
	AngleSource string

	// Files are the descriptions that were read, without the frames.
	Files []string
	// Consulted are the other files that were read, which gave only warnings.
	Consulted []string
	Notes     []string
	Warnings  []notice.Warning
}

func (s *Scan) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (s *Scan) warn(code notice.Code, format string, args ...any) {
	s.Warnings = append(s.Warnings, code.Warningf(format, args...))
}

// asksFor warns of a correction that the maker's own reconstruction would make, if its key is not at rest.
// A flag, such as "--rings all", may stand in for it.
func (s *Scan) asksFor(keys section, key string, rest float64, what, flag string) {
	s.unlessAtRest(notice.Uncorrected, keys, key, rest, what, flag)
}

// notApplied is asksFor for a key without which the slices are wrong, so that the run stops.
func (s *Scan) notApplied(keys section, key string, rest float64, what, flag string) {
	s.unlessAtRest(notice.Uncalibrated, keys, key, rest, what, flag)
}

func (s *Scan) unlessAtRest(code notice.Code, keys section, key string, rest float64, what, flag string) {
	if value, ok := parseNumber(keys.text(key)); ok && value != rest {
		s.Warnings = append(s.Warnings, code.Asked(keys.path, fmt.Sprintf("%s (%s=%s)", what, key, keys.text(key)), flag))
	}
}

// notFollowed stops a scan on another path than a circle, unless a flag describes that. No maker publishes the keys that do.
func (s *Scan) notFollowed(what, flag string) {
	s.Warnings = append(s.Warnings, notice.Uncalibrated.Asked(s.Path, what, flag))
}

const givePitch = "--pitch with the travel in one turn"

// harmless is how far, in pixels, a key that is ignored may move the detector's edge.
const harmless = 0.5

// notTurned is notApplied for an angle in degrees, unless that is harmless.
func (s *Scan) notTurned(keys section, key, what, flag string) {
	half := float64(max(s.Rows, s.Columns)) / 2
	if angle, _ := parseNumber(keys.text(key)); half == 0 || math.Abs(angle)*degree*half > harmless {
		s.notApplied(keys, key, 0, what, flag)
	}
}

// beside reads a file that may lie beside the description. It returns no path if there is none.
func (s *Scan) beside(name string) (path, text string, err error) {
	path = filepath.Join(filepath.Dir(s.Path), name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", "", nil //nolint:nilerr // it need not exist
	}
	text, err = textfile.Read(path)
	return path, text, err
}

// Magnification returns the size of a detector pixel over that of a voxel.
func (s *Scan) Magnification() float64 {
	if s.SourceAxis == 0 {
		return 1
	}
	return s.SourceDetector / s.SourceAxis
}

// Maker is how one maker's scanners describe a scan.
type Maker struct {
	// Wrote reports whether a file is such a description.
	Wrote func(path string) bool
	read  func(*Scan, *ini) error
}

// Among returns the descriptions among a folder's files. It leaves out the copies that a reconstruction makes, such as
// a_rec.log beside a.log, or a_01.xtekct that says the same of the same frames as a.xtekct.
func (m Maker) Among(files []string) []string {
	found := slices.DeleteFunc(slices.Clone(files), func(path string) bool { return !m.Wrote(path) })
	if len(found) == 0 {
		return nil
	}
	slices.SortStableFunc(found, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	own := stem(found[0])
	found = slices.DeleteFunc(found, func(path string) bool {
		more, sameStart := strings.CutPrefix(stem(path), own)
		return sameStart && strings.HasPrefix(strings.ToLower(strings.TrimLeft(more, "_- ")), "rec")
	})
	if len(found) == 1 {
		return found
	}
	var scans []*Scan
	return slices.DeleteFunc(found, func(path string) bool {
		s, err := m.Read(path)
		if err != nil { // it shows if this one is named
			return false
		}
		repeats := slices.ContainsFunc(scans, s.sameAs)
		scans = append(scans, s)
		return repeats
	})
}

// sameAs reports whether two descriptions differ only in what a reconstruction finds or chooses.
func (s *Scan) sameAs(other *Scan) bool {
	return slices.Equal(s.Frames, other.Frames) && slices.Equal(s.Angles, other.Angles) &&
		s.SourceAxis == other.SourceAxis && s.SourceDetector == other.SourceDetector && s.PixelSize == other.PixelSize
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// Read reads a description, and finds its frames.
func (m Maker) Read(path string) (*Scan, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	s := &Scan{Path: path, Files: []string{path}}
	if err := m.read(s, parseINI(path, text)); err != nil {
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
