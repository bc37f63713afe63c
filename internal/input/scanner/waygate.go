package scanner

import (
	"cmp"
	"math"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/recon"
)

// Waygate reads the .pca files of phoenix scanners, which were GE's before. The keys and the direction are those that
// Tomviz found on real scans.
var Waygate = Maker{
	Wrote: func(path string) bool { return strings.EqualFold(filepath.Ext(path), ".pca") },
	read:  (*Scan).readWaygate,
}

func (s *Scan) readWaygate(file *ini) error {
	const mm = 0.1
	geometry, scan, image := file.section("Geometry"), file.section("CT"), file.section("Image")
	for _, name := range []string{"Trajectory", "Helix"} {
		if file.section(name).number("Active") != 0 {
			file.fail("its [%s] is active: helical and other paths are not supported, only circular ones", name)
		}
	}
	s.readDistances(geometry, "FOD", "FDD", mm)
	s.readDetector(image, "DimY", "DimX")
	if geometry.has("cy") {
		s.CenterRow = geometry.number("cy")
	}
	s.PixelSize, s.White = s.waygatePixel(file)*mm, max(0, image.number("FreeRay"))
	s.notApplied(geometry, "DetectorRot", 0, "a turn of the detector")
	s.notApplied(geometry, "Tilt", 0, "a tilt of the axis")
	s.notApplied(file.section("Multiscan"), "Active", 0, "[Multiscan], the joining of several scans")
	count, sector := scan.count("NumberImages", recon.MaxViews), scan.number("RotationSector")
	if sector == 0 {
		file.fail("RotationSector is missing or 0: the file may be cut off; add its line to a copy")
	}
	if file.err != nil {
		return file.err
	}
	frames, err := s.findSeries([]string{filepath.Dir(s.Path)}, []string{stem(s.Path), stem(s.Path) + "_"})
	if err != nil {
		return err
	}
	if err := s.takeFrames(frames, frames.first(), count); err != nil {
		return err
	}
	s.evenAngles(0, sector/float64(count))
	s.AngleSource = "RotationSector over NumberImages of " + s.Path
	path, turns, err := s.firstList(stem(s.Path) + ".pcp")
	if turns != nil && !even(turns, sector/float64(count)) {
		s.Angles, s.AngleSource = turns, path
	}
	return err
}

// waygatePixel returns the size of the stored frames' pixels, in mm. Only the voxel's size takes binning into account.
func (s *Scan) waygatePixel(file *ini) float64 {
	keys, across, down, scale := file.section("Geometry"), "VoxelSizeX", "VoxelSizeY", s.Magnification()
	binned := file.section("Detector").number("Binning") != 0 || file.section("ImgProc").number("SwBin") != 0
	if !keys.has(across) && !binned {
		keys, across, down, scale = file.section("Detector"), "PixelsizeX", "PixelsizeY", 1
	}
	width := keys.positive(across)
	if height := cmp.Or(keys.number(down), width); math.Abs(height-width)*float64(s.Rows) > width {
		file.fail("%s is %g and %s is %g, and only square pixels are supported", across, width, down, height)
	}
	return width * scale
}
