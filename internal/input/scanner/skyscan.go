package scanner

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/format/textfile"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/recon"
)

// The keys that are read in more than one place.
const (
	objectToSource = "Object to Source (mm)"
	cameraToSource = "Camera to Source (mm)"
	rotationStep   = "Rotation Step (deg)"
	direction      = "Rotation Direction"
)

// SkyScan reads the .log files of Bruker's SkyScan scanners.
var SkyScan = Maker{Wrote: isSkyScan, read: (*Scan).readSkyScan}

// isSkyScan goes by the content, since any program may write a log.
func isSkyScan(path string) bool {
	if !strings.EqualFold(filepath.Ext(path), ".log") {
		return false
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := textfile.Read(path)
	if err != nil {
		return false
	}
	file := parseINI(path, text)
	keys := file.section("Acquisition")
	return keys.has(objectToSource) || keys.has(rotationStep) || file.section("System").is("Scanner", "skyscan")
}

func (s *Scan) readSkyScan(file *ini) error {
	keys := file.section("Acquisition")
	s.checkSkyScanKind(keys)
	s.readDetector(keys, "Number of Rows", "Number of Columns")
	s.readSkyScanBeam(keys, file.section("System"))
	if keys.is("Flat Field Correction", "off") {
		s.warn(notice.NoFlats, "%s says that Flat Field Correction was off: give --flats, or expect rings", s.Path)
	} else {
		s.White = max(0, keys.number("Reference Intensity"))
	}
	reconstruction := file.section("Reconstruction")
	s.asksFor(reconstruction, "Beam Hardening Correction (%)", 0, "a correction of beam hardening", "--hardening auto")
	s.asksFor(reconstruction, "Ring Artifact Correction", 0, "NRecon's correction of rings", "--rings all")
	count := keys.count("Number of Files", recon.MaxViews)
	if file.err != nil {
		return file.err
	}
	if err := s.findSkyScanFrames(keys, count); err != nil {
		return err
	}
	s.skyScanAngles(keys, count)
	return file.err
}

// checkSkyScanKind stops all but one circle with one position of the camera.
func (s *Scan) checkSkyScanKind(keys section) {
	const trajectory, positions, parts = "Scanning Trajectory", "Number Of Horizontal Offset Positions", connectedScans
	if keys.has(trajectory) && !keys.is(trajectory, "round") {
		s.notFollowed(fmt.Sprintf("another path than a circle (%s=%s)", trajectory, keys.text(trajectory)), givePitch)
	}
	for _, key := range []string{"Scanning position", "Vertical Object Position (mm)"} {
		if mm, ok := parseNumber(strings.TrimSpace(strings.TrimSuffix(keys.text(key), "mm"))); ok {
			s.Height = new(mm / 10)
		}
	}
	switch {
	case keys.number(positions) > 1:
		keys.fail("%s is %s: scans that join several positions of the camera are not supported", positions, keys.text(positions))
	case keys.number(parts) > 1 && !keys.has("Current scan number"):
		keys.fail("%s is %s: the parts of an oversize scan are not joined unless their own logs, such as NAME~00.log, lie beside it", parts, keys.text(parts))
	case keys.number(parts) > 1:
		s.warn(notice.Uncorrected, "%s is one of %s connected scans, so the volume is of this part alone: name its folder, or give --join", s.Path, keys.text(parts))
		s.Warnings[len(s.Warnings)-1].Setting = "join"
	}
}

func (s *Scan) readSkyScanBeam(keys, system section) {
	const (
		mm, um           = 0.1, 1e-4
		parallelDistance = 1000 // cm; optical scanners and synchrotrons write a source beyond it
		cameraPixel      = "Camera Pixel Size (um)"
		opticalAxis      = "Optical Axis (line)"
	)
	imagePixel := "Scaled Image Pixel Size (um)" // the calibrated one
	if !keys.has(imagePixel) {
		imagePixel = "Image Pixel Size (um)"
	}
	switch {
	case keys.positive(objectToSource)*mm > parallelDistance:
	case keys.has(cameraToSource) || !keys.has(imagePixel):
		s.readDistances(keys, objectToSource, cameraToSource, mm)
	default:
		s.readDistances(keys, objectToSource, objectToSource, mm)
		s.note("%s has no %s, so the detector is taken to be at the axis, with pixels of the image's size; that changes no slice", filepath.Base(s.Path), cameraToSource)
	}
	if !keys.has(imagePixel) && system.has(cameraPixel) {
		across, down, _ := strings.Cut(canonical(cmp.Or(keys.text("Camera binning"), "1x1")), "x")
		binning, ok := parseNumber(across)
		if !ok || binning < 1 || across != down {
			keys.fail("Camera binning is %q, and must be the same both ways, such as 2x2", keys.text("Camera binning"))
		}
		s.PixelSize = system.positive(cameraPixel) * um * binning
	} else {
		s.PixelSize = keys.positive(imagePixel) * um * s.Magnification()
	}
	if keys.has(opticalAxis) {
		// SkyScan numbers lines and slices from the bottom.
		s.CenterRow = float64(s.Rows-1) - keys.number(opticalAxis)
		s.notApplied(keys, "Image crop origin Y", 0, "a crop that may have moved its optical axis", "--center-row")
	}
}

func (s *Scan) findSkyScanFrames(keys section, count int) error {
	folder, prefix := filepath.Dir(s.Path), cmp.Or(keys.text("Filename Prefix"), stem(s.Path))
	frames, err := s.findSeries([]string{folder}, []string{prefix, stem(s.Path), prefix + "_"})
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(folder, prefix+"_TS.csv")); err == nil {
		s.ShiftsFile, s.ShiftsUndone = filepath.Join(folder, prefix+"_TS.csv"), keys.has("TS modified at")
	}
	if s.ShiftsFile != "" && !s.ShiftsUndone {
		s.Warnings = append(s.Warnings, notice.Uncorrected.Asked(s.ShiftsFile, "a correction of thermal drift", "--shifts scanner"))
	}
	first := 0
	switch {
	case frames.paths[0] == "" && frames.paths[count] != "":
		first = 1
	case count > 1 && len(frames.paths) == count-1 && frames.paths[count-1] == "":
		count--
		s.note("%s counts one file more than there are frames, as some versions do", filepath.Base(s.Path))
	}
	return s.takeFrames(frames, first, count)
}

func (s *Scan) skyScanAngles(keys section, files int) {
	const rounding = 0.0005 // of a step with three decimals
	step := keys.positive(rotationStep)
	if steps := math.Round(360 / step); keys.is("Use 360 Rotation", "yes") {
		for _, n := range []float64{float64(files), float64(files - 1)} {
			if math.Abs(float64(steps*step)-360) > 1e-6 && math.Abs(360/n-step) <= rounding {
				step = 360 / n
				s.note("%s is rounded: a full turn of %.0f steps is used", rotationStep, n)
				break
			}
		}
	}
	sense := 1.0
	switch way := canonical(keys.text(direction)); way {
	case "cc", "ccw":
	case "cw":
		sense = -1
	case "":
		s.warn(notice.DoubtfulDirection, "%s has no %s, so the usual CC is assumed: if slices are smeared, give --angles that fall",
			s.Path, direction)
	default:
		keys.fail("%s is %q, and must be CC or CW", direction, keys.text(direction))
	}
	s.evenAngles(0+float64(sense*keys.number("Scanning Start Angle")), sense*step)
	s.AngleSource = "Rotation Step and Direction of " + s.Path
}
