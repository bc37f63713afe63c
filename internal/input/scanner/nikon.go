package scanner

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/recon"
)

// Nikon publishes no conventions, so the signs here are those of the Core
// Imaging Library's reader. Its source turns anticlockwise with the file's angle
// while its columns run against ours, which makes our angle the negative one.

const degree = math.Pi / 180

// Nikon reads .xtekct files.
var Nikon = Maker{Wrote: isNikon, read: (*Scan).readNikon}

// isNikon takes the endings of helical scans too, so that they are refused for that reason.
func isNikon(path string) bool {
	ending := strings.ToLower(filepath.Ext(path))
	return strings.HasPrefix(ending, ".xtek") && strings.HasSuffix(ending, "ct")
}

func (s *Scan) readNikon(file *ini) error {
	s.FromBehind = true
	keys := file.section("XTekCT")
	for name := range file.sections {
		if strings.Contains(name, "heli") || strings.Contains(strings.ToLower(filepath.Ext(s.Path)), "heli") {
			file.fail("it describes a helical scan, whose keys are not published: name its frames with a pattern, and give --geometry cone, " +
				"the distances, --pixel-size, --angles and --pitch")
		}
	}
	if keys.keys == nil {
		file.fail("it has no [XTekCT] section, so it is not the .xtekct file of a circular Nikon scan")
	}
	unit := units.Centimetres(cmp.Or(keys.text("Units"), "mm"))
	if unit == 0 {
		file.fail("Units is %q, and must be um, mm, cm or m", keys.text("Units"))
	}
	s.readDistances(keys, "SrcToObject", "SrcToDetector", unit)
	s.readDetector(keys, "DetectorPixelsY", "DetectorPixelsX")
	pixel := keys.positive("DetectorPixelSizeX")
	s.Bench.SetPixel(pixel, keys.number("DetectorPixelSizeY"), s.Rows, s.Path)
	s.PixelSize, s.White = pixel*unit, max(0, keys.number("WhiteLevel"))
	count := keys.count("Projections", recon.MaxViews)
	if file.err != nil {
		return file.err
	}
	s.placeNikonAxis(keys, pixel)
	s.readNikonCorrections(keys)
	if file.err != nil {
		return file.err
	}
	if err := s.findNikonFrames(keys, count); err != nil {
		return err
	}
	return cmp.Or(s.nikonAngles(keys, file.section("CTPro")), file.err)
}

// placeNikonAxis reads the offsets and tilts, which are in the unit of pixel.
// Newer files place the axis at the object, and older ones on the detector.
func (s *Scan) placeNikonAxis(keys section, pixel float64) {
	half, aspect := float64(s.Columns)/2, cmp.Or(s.Bench.Aspect, 1)
	if tilt := keys.number("ObjectTilt"); math.Abs(tilt)*degree*half > harmless {
		s.Bench.LaminoAngle, s.Bench.Source = -tilt, s.Path // the axis's upper end leans towards the detector
	} else if tilt != 0 {
		s.note("ObjectTilt is %g degrees, which moves nothing by half a pixel, and is ignored", tilt)
	}
	if math.Abs(keys.number("ObjectOffsetY"))*half > harmless*keys.number("SrcToObject") {
		s.notApplied(keys, "ObjectOffsetY", 0, "a shift of the axis along the beam", "--source-axis with its true distance")
	}
	s.CenterRow += keys.number("DetectorOffsetY") / pixel / aspect

	top, bottom := keys.number("CentreOfRotationTop")/pixel, keys.number("CentreOfRotationBottom")/pixel
	if !keys.has("CentreOfRotationBottom") {
		bottom = top
	}
	shift := float64((top + bottom) / 2)
	if s.Tilt = keys.number("ObjectRoll"); !keys.has("ObjectRoll") {
		s.Tilt = exact.Atan((bottom-top)/float64(s.Rows)/aspect) / degree
	}
	if keys.has("ObjectOffsetX") {
		shift = float64(keys.number("ObjectOffsetX") * s.Magnification() / pixel)
	}
	// Scanners leave zeros for their own software's search to fill in.
	if shift == 0 && s.Tilt == 0 {
		return
	}
	sin, cos := exact.Sincos(s.Tilt * degree)
	center := recon.Middle(s.Columns) + shift - keys.number("DetectorOffsetX")/pixel + (recon.Middle(s.Rows)-s.CenterRow)*aspect*sin/cos
	s.Center = &center

	// Taking an axis beside the central ray to lie on it turns the detector, which blurs a slice's rim.
	distance := s.SourceDetector / s.PixelSize
	if blur := math.Abs(shift) * half * half / (distance * distance); blur > harmless {
		s.Bench.StageOffset, s.Bench.Source = units.Tidy(shift*s.PixelSize/s.Magnification()), s.Path
	}
}

// readNikonCorrections reads, and warns of, what Nikon's own reconstruction would add.
func (s *Scan) readNikonCorrections(keys section) {
	var terms []string
	scale := cmp.Or(keys.number("Scale"), 1)
	for power, term := range []float64{0, 1, 0, 0, 0} {
		if key := fmt.Sprint("CoefX", power); keys.has(key) && keys.number(key) != term {
			term, terms = keys.number(key), append(terms, key+"="+keys.text(key))
		}
		s.Hardening = append(s.Hardening, scale*term)
	}
	if scale != 1 {
		terms = append(terms, "Scale="+keys.text("Scale"))
	}
	if terms != nil {
		what := fmt.Sprintf("a correction of beam hardening (%s)", strings.Join(terms, ", "))
		s.Warnings = append(s.Warnings, notice.Uncorrected.Asked(s.Path, what, "--hardening scanner"))
	}
	if table := keys.text("BeamHardeningLUTFile"); table != "" {
		s.Warnings = append(s.Warnings, notice.Uncorrected.Asked(s.Path, "a correction of beam hardening by the table "+table, "--hardening auto"))
	}
	s.asksFor(keys, "Scattering", 0, "a correction of scattering", "")
}

// nikonName returns that of the frames. Where there is an InputName, Name may be that of a reconstruction.
func nikonName(keys section) string { return cmp.Or(keys.text("InputName"), keys.text("Name")) }

func (s *Scan) findNikonFrames(keys section, count int) error {
	folders := []string{filepath.Dir(s.Path)}
	if inside := filepath.FromSlash(strings.ReplaceAll(keys.text("InputFolderName"), `\`, "/")); inside != "" {
		folders = []string{filepath.Join(folders[0], inside), folders[0]}
	}
	name, separator := cmp.Or(nikonName(keys), stem(s.Path)), cmp.Or(keys.text("InputSeparator"), "_")
	frames, err := s.findSeries(folders, []string{name + separator, keys.text("Name") + separator, stem(s.Path) + separator, name})
	if err != nil {
		return err
	}
	return s.takeFrames(frames, frames.first(), count)
}
