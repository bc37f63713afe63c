package scanner

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/recon"
)

// TESCAN reads the settings of TESCAN's scanners, which were XRE's before.
var TESCAN = Maker{
	Wrote: func(path string) bool { return strings.HasSuffix(canonical(filepath.Base(path)), "settingsxre.txt") },
	read:  (*Scan).readTESCAN,
}

// tescanKeys finds keys that have moved between sections, and changed their names, from one version to the next.
type tescanKeys struct{ *ini }

func (k tescanKeys) find(names ...string) (section, string) {
	return k.holding("CT-parameters IN", names...)
}

func (k tescanKeys) number(names ...string) float64 {
	keys, name := k.find(names...)
	return keys.number(name)
}

func (s *Scan) readTESCAN(file *ini) error {
	const mm = 0.1
	k := tescanKeys{file}
	s.checkTESCANKind(k)
	distances, _ := k.find("SOD")
	s.readDistances(distances, "SOD", "SDD", mm)
	if camera, _ := k.find("Rows"); camera.has("Rows") {
		s.readDetector(camera, "Rows", "Columns")
	}
	if row := k.number("VC"); row > 0 && s.Rows > 0 {
		s.CenterRow = row - 0.5 // it counts from the first row's edge
	}
	s.PixelSize = cmp.Or(max(0, k.number("Binned pixelsize (mm)", "Pixel size")), k.magnifiedVoxel(s.Magnification())) * mm
	s.readTESCANCorrections(k)
	first, last := k.number("CT start angle", "Start angle"), k.number("CT stop angle", "Last angle")
	if first == last {
		file.fail("it has no CT stop angle or Last angle apart from the first: the file may be cut off")
	}
	count := 0
	if keys, name := k.find("total projections"); keys.has(name) {
		count = keys.count(name, recon.MaxViews)
	}
	if file.err != nil {
		return file.err
	}
	keys, name := k.find("basename")
	if err := s.findTESCANFrames(cmp.Or(keys.text(name), "scan_"), count); err != nil {
		return err
	}
	s.evenAngles(first, (last-first)/float64(max(len(s.Frames)-1, 1)))
	s.AngleSource = "the first and the last angle of " + s.Path
	return file.err
}

// checkTESCANKind stops all but one circle.
func (s *Scan) checkTESCANKind(k tescanKeys) {
	keys, mode := k.find("Vertical mode")
	switch speed := k.number("vertical speed"); {
	case k.number("nr of sections") > 1:
		k.fail("nr of sections is %g: stacked scans are not joined", k.number("nr of sections"))
	case speed != 0:
		s.notFollowed(fmt.Sprintf("a helical path (vertical speed=%g)", speed), givePitch)
	case keys.has(mode) && !keys.is(mode, "cone"):
		s.notFollowed(fmt.Sprintf("another path than a circle (%s=%s)", mode, keys.text(mode)), givePitch)
	}
}

// magnifiedVoxel returns the pixel's size in mm that the voxel's gives. That is in mm, or in um in older files.
func (k tescanKeys) magnifiedVoxel(magnification float64) float64 {
	const largest = 2 // mm; no detector's pixels are larger, or a thousand times smaller
	size := max(0, k.number("Voxel size")) * magnification
	if size > largest {
		return size / 1000
	}
	return size
}

func (s *Scan) readTESCANCorrections(k tescanKeys) {
	keys, _ := k.find("SOD")
	s.notTurned(keys, "Skew", "a turn of the detector", "--tilt auto")
	s.notTurned(keys, "Slant", "a turn of the detector", "--slant with that angle, and the sign that gives sharp slices")
	s.notTurned(keys, "Tilt", "a turn of the detector", "--tip with that angle, and the sign that gives round sections")
	s.notApplied(keys, "EFOV axis", 0, "an extended field of view", "--offset-axis")
	s.asksFor(keys, "bhc", 0, "a correction of beam hardening", "--hardening auto")
	s.asksFor(keys, "bhc2", 0, "a correction of beam hardening", "--hardening auto")
	s.asksFor(keys, "Scatter", 0, "a correction of scattering", "")
	s.asksFor(keys, "Phase delta", 0, "phase retrieval", "--phase paganin")
	if keys.number("Direction") != 0 {
		s.warn(notice.DoubtfulDirection, "%s has Direction=%s, which may reverse its angles: if slices are smeared, give --angles "+
			"with the opposite sign", s.Path, keys.text("Direction"))
	}
	if data, use := k.find("import use slope/offset"); data.is(use, "true") {
		s.notApplied(data, "Offset", 0, "an offset of its samples", "")
	}
	if info, key := k.find("Succeeded"); info.is(key, "false") {
		s.warn(notice.Incomplete, "%s says that the scan did not succeed (%s): check its last frames", s.Path, info.text("Error"))
	}
}

// findTESCANFrames takes that many frames, or if the count is 0 all up to the highest number.
func (s *Scan) findTESCANFrames(prefix string, count int) error {
	folder := []string{filepath.Dir(s.Path)}
	frames, err := s.findSeries(folder, []string{prefix, prefix + "_", "scan_"})
	if err != nil {
		return err
	}
	highest := slices.Max(slices.Collect(maps.Keys(frames.paths)))
	if err := s.takeFrames(frames, frames.first(), cmp.Or(count, highest+1-frames.first())); err != nil {
		return err
	}
	entries, err := os.ReadDir(folder[0])
	for _, entry := range entries {
		switch match := tescanReference.FindStringSubmatch(strings.ToLower(entry.Name())); {
		case match == nil:
		case match[1] == "io":
			s.Flats = append(s.Flats, filepath.Join(folder[0], entry.Name()))
		default:
			s.Darks = append(s.Darks, filepath.Join(folder[0], entry.Name()))
		}
	}
	return err
}

// tescanReference matches the names of flats and darks, which have one number or two.
var tescanReference = regexp.MustCompile(`^(io|di)(_?\d+)+\.tiff?$`)
