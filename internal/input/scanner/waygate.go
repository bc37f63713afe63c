package scanner

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/notice"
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
	helix := slices.ContainsFunc([]string{"Helixscan", "Helix"}, func(name string) bool { return file.section(name).number("Active") != 0 })
	if helix {
		s.notFollowed("a helical path (an active [Helixscan])", givePitch)
	} else if file.section("Trajectory").number("Active") != 0 {
		s.notFollowed("another path than a circle (an active [Trajectory])", "--vectors with each view's pose")
	}
	if scan.number("NoRotation") != 0 {
		file.fail("NoRotation is set, so its frames are radiographs from one side")
	}
	s.readDistances(geometry, "FOD", "FDD", mm)
	s.readDetector(image, "DimY", "DimX")
	if geometry.has("cy") {
		s.CenterRow = geometry.number("cy")
	}
	s.PixelSize, s.White = s.waygatePixel(file)*mm, max(0, image.number("FreeRay"))
	s.notTurned(geometry, "DetectorRot", "a turn of the detector", "--tilt auto")
	s.notTurned(geometry, "Tilt", "a tilt of the axis", "--lamino-angle with that angle, and the sign that gives sharp slices")
	s.notApplied(image, "Rotation", 0, "a turn of the frames", "")
	s.notApplied(image, "MirrorX", 0, "mirrored frames", "")
	s.notApplied(image, "MirrorY", 0, "mirrored frames", "")
	s.asksFor(file.section("Multiscan"), "Active", 0, "[Multiscan], the joining of several scans", "")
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
	if err == nil && turns != nil {
		err = s.readWaygateLog()
	}
	return cmp.Or(err, s.readWaygateCorrections(file), file.err)
}

// readWaygateLog reads from the .pcp file, which has a line for each frame, their levels and whether they are used.
func (s *Scan) readWaygateLog() error {
	path, text, err := s.beside(stem(s.Path) + ".pcp")
	columns := map[string][]float64{}
	var names []string
	for line := range strings.Lines(text) {
		cells := strings.Fields(line)
		if slices.Contains(cells, "ImgNr") {
			names, columns = cells, map[string][]float64{}
			continue
		}
		for i, cell := range cells[:min(len(cells), len(names))] {
			if value, ok := parseNumber(cell); ok {
				columns[names[i]] = append(columns[names[i]], value)
			}
		}
	}
	column := func(name string) []float64 {
		if len(columns[name]) < len(s.Frames) {
			return nil
		}
		return columns[name][:len(s.Frames)]
	}
	if shifts := column("CValue"); shifts != nil && slices.Max(shifts)-slices.Min(shifts) > 2*harmless {
		s.Warnings = append(s.Warnings, notice.Uncalibrated.Asked(path, "a center that changes from frame to frame (CValue)", "--shifts auto"))
	}
	levels := column("MeanGV")
	if use := column("Use"); slices.Contains(use, 0) && slices.Max(use) > 0 {
		all := len(s.Frames)
		s.Frames, s.Angles, levels = used(s.Frames, use), used(s.Angles, use), used(levels, use)
		s.note("%s marks %d of %d frames as not to be used, and they are left out", filepath.Base(path), all-len(s.Frames), all)
	}
	switch {
	case levels == nil || slices.Max(levels) <= 0:
	case slices.Min(levels) <= 0:
		s.Warnings = append(s.Warnings, notice.Uncorrected.Asked(path, "a level for each frame (MeanGV, which is 0 in some)", "--air"))
	default:
		s.White, s.Levels = cmp.Or(s.White, slices.Max(levels)), levels
	}
	return err
}

// used returns the items whose mark is not 0.
func used[T any](items []T, marks []float64) (kept []T) {
	for i, item := range items {
		if marks[i] != 0 {
			kept = append(kept, item)
		}
	}
	return kept
}

// readWaygateCorrections warns of what the maker's reconstruction would add. Its .pcr file has the last word on that.
func (s *Scan) readWaygateCorrections(file *ini) error {
	path, text, err := s.beside(stem(s.Path) + ".pcr")
	reconstruction := parseINI(path, text)
	if path != "" {
		s.Consulted = append(s.Consulted, path)
	}
	if reconstruction.section("BHC_Values").has("BHC_Param") {
		file = reconstruction
	}
	s.asksFor(file.section("BHC_Values"), "BHC_Param", 0, "a correction of beam hardening", "--hardening auto")
	var drift float64
	keys := reconstruction.section("SCO_Values")
	for point := 0; keys.has(fmt.Sprintf("SCO_%d_X", point)); point++ {
		drift = max(drift, math.Abs(keys.number(fmt.Sprintf("SCO_%d_X", point))), math.Abs(keys.number(fmt.Sprintf("SCO_%d_Y", point))))
	}
	if drift > 2*harmless {
		s.Warnings = append(s.Warnings, notice.Uncorrected.Asked(path, fmt.Sprintf("a correction of drift by up to %g pixels", drift), "--shifts auto"))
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
	s.Bench.SetPixel(width, keys.number(down), s.Rows, s.Path)
	return width * scale
}
