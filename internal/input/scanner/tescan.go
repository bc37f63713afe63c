package scanner

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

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
	const mm, um = 0.1, 1e-4
	k := tescanKeys{file}
	distances, _ := k.find("SOD")
	s.readDistances(distances, "SOD", "SDD", mm)
	if camera, _ := k.find("Rows"); camera.has("Rows") {
		s.readDetector(camera, "Rows", "Columns")
	}
	if row := k.number("VC"); row > 0 && s.Rows > 0 {
		s.CenterRow = row
	}
	s.PixelSize = cmp.Or(max(0, k.number("Binned pixelsize (mm)", "Pixel size"))*mm,
		max(0, k.number("Voxel size"))*um*s.Magnification())
	for _, key := range []string{"Tilt", "Skew", "Slant"} {
		s.notApplied(distances, key, 0, "a turn of the detector")
	}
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
	// A scan without flats or darks is read as any other that has none.
	flats, _ := s.findSeries(folder, []string{"io"})
	darks, _ := s.findSeries(folder, []string{"di"})
	s.Flats, s.Darks = flats.inOrder(), darks.inOrder()
	return nil
}
