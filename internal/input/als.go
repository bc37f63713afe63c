package input

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input/angles"
)

// als is Data Exchange as beamline 8.3.2 of the Advanced Light Source writes it.
type als struct {
	exchange
	*opener
}

var (
	alsLength = quantity{units.Centimetres, func(float64) string { return "mm" }}
	alsEnergy = quantity{units.Kiloelectronvolts, func(float64) string { return "eV" }}
)

// findALS goes by a field that only this beamline has, or else by its habit of logging the camera's motors for each
// frame, beside a pixel size in millimetres and no objective.
func findALS(f *hdf5.File, group string) (layout, bool) {
	e, ok := exchangeAt(f, group)
	if !ok || !e.raw() {
		return layout{}, false
	}
	logged := len(f.Value(path.Join(e.instrument, "camera_motor_stack/setup/camera_distance")).Numbers) > 1
	inMillimetres := units.Centimetres(unitOf(f, path.Join(e.instrument, "detector/pixel_size"))) == 0.1
	objective := first(f, e.instrument, "objective/resolution", "detection_system/objective/resolution",
		"objective/magnification", "detection_system/objective/magnification")
	ok = first(f, e.acquisition, "flat_fields/i0cycle") != "" || logged && inMillimetres && objective == ""
	return e.layout(func(o *opener, s *parts) { als{e, o}.complete(s) }), ok
}

func (a als) complete(s *parts) {
	var flat float64
	if own, _ := numberOf(a.file, path.Join(a.acquisition, "flat_fields/usebrightexpose")); own != 0 {
		views, _ := a.measure(a.file, duration, a.instrument, "detector/exposure_time")
		s.exposures = exposures{views}
		flat, _ = a.measure(a.file, duration, a.acquisition, "flat_fields/flat_field_exposure")
	}
	s.flats = a.readFlats(flat, a.placeByAngle, a.placeByCycle)
	s.instrument = func() error {
		// Here the detector's pixel size is the one at the sample.
		a.scan.PixelSize, a.scan.PixelSizeSource = a.measure(a.file, alsLength, a.instrument, "detector/pixel_size")
		a.scan.Distance, _ = a.measure(a.file, alsLength, a.instrument, "camera_motor_stack/setup/camera_distance")
		keV, _ := a.measure(a.file, alsEnergy, a.instrument, "monochromator/energy")
		a.stateALSEnergy(keV)
		return nil
	}
}

func (o *opener) stateALSEnergy(keV float64) {
	const whiteLight = 100 // the monochromator reads more when it is out of the beam
	if keV > whiteLight {
		o.note(fmt.Sprintf("an energy of %g keV marks white light, and is not used", keV))
		return
	}
	o.scan.Energy = keV
}

// placeByCycle knows that flats are taken at both ends of a scan, and after every i0cycle views unless that is 0.
func (a als) placeByCycle(count int) (after []int) {
	cycle, stated := numberOf(a.file, path.Join(a.acquisition, "flat_fields/i0cycle"))
	each, _ := numberOf(a.file, path.Join(a.acquisition, "flat_fields/num_flat_fields"))
	views := len(a.file.Value(a.angles).Numbers)
	places := []int{0}
	for view := cycle; cycle >= 1 && view < float64(views-1); view += cycle {
		places = append(places, int(view))
	}
	places = append(places, atEnd)
	if !stated || each*float64(len(places)) != float64(count) || count%len(places) != 0 {
		return nil
	}
	for _, place := range places {
		after = append(after, slices.Repeat([]int{place}, count/len(places))...)
	}
	return after
}

// alsFolder is the beamline's older scans: TIFF files with flats named NAMEbak_COUNTER_VIEW, and perhaps NAME.sct.
var alsFolder = facility{
	describes: func(path string) bool { return readSCT(path).count("-nangles") > 0 },
	recognises: func(f *folder, sct string) bool {
		return sct != "" && f.kind == aFolder || slices.ContainsFunc(f.series, (*series).namedAsAtALS)
	},
	open: (*opener).openALSFolder,
}

func readSCT(path string) record { return parseRecord(textWith(path, ".sct"), " \t") }

func (s *series) namedAsAtALS() bool { return strings.HasSuffix(stem(s.pattern), "bak_*_*") }

func (o *opener) openALSFolder(f *folder, path string) (*parts, error) {
	const mm, eV, halfTurn = 0.1, 1e-3, 180
	s, err := o.folderParts(f)
	if err != nil {
		return nil, err
	}
	sct, views := readSCT(path), f.frames.Shape[0]
	o.statePixelSize(sct.positive("-pxsize")*mm, "-pxsize of "+path)
	o.stateALSEnergy(sct.positive("-senergy") * eV)
	switch planned, span := sct.count("-nangles"), sct.positive("-arange"); {
	case planned > 0 && planned != views:
		s.stateAngles(func() (angles.List, error) {
			return angles.List{}, fmt.Errorf("%s describes %d views, but there are %d: "+
				"if the scan is complete, give --angles", path, planned, views)
		})
	case span > 0:
		s.stateAngles(evenly("from "+path, 0, span, views))
	default:
		s.stateAngles(evenly("as is usual at the ALS (assumed)", 0, halfTurn, views))
	}
	return s, nil
}
