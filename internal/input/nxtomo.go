package input

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/notice"
)

// nxtomoEntry is an entry or subentry that may be NXtomo. Its strings are paths, and empty for parts that it lacks.
type nxtomoEntry struct {
	file              *hdf5.File
	group, detector   string
	keys, keysControl string
}

// findNXtomo recognises an entry or subentry that says it is NXtomo, or has all the parts of one.
func findNXtomo(f *hdf5.File, group string) (layout, bool) {
	const definition = "NXtomo"
	declared := strings.EqualFold(f.Value(path.Join(group, "definition")).Text, definition) ||
		strings.EqualFold(f.Attribute(group, "definition").Text, definition)
	detector := path.Join(group, "instrument/detector")
	if declared && !f.Has(detector) {
		parts := f.Children(path.Dir(detector))
		i := slices.IndexFunc(parts, func(part string) bool { return f.Has(part+"/image_key") && f.Has(part+"/data") })
		if i >= 0 {
			detector = parts[i]
		}
	}
	e := nxtomoEntry{
		file: f, group: group, detector: detector,
		keys:        cmp.Or(first(f, detector, "image_key"), first(f, group, "data/image_key")),
		keysControl: first(f, detector, "image_key_control"),
	}
	data := []string{first(f, detector, "data"), first(f, group, "data/data")}
	l := layout{
		data:     slices.DeleteFunc(data, func(p string) bool { return p == "" }),
		angles:   first(f, group, "sample/rotation_angle", "data/rotation_angle"),
		complete: e.complete,
	}
	return l, len(l.data) > 0 && (declared || e.keys != "" && l.angles != "")
}

func (e nxtomoEntry) complete(o *opener, s *parts) {
	if e.keys != "" || e.keysControl != "" {
		s.keys = func() ([]float64, error) { return o.readImageKeys(e) }
	}
	s.exposures = readExposures(e.file, path.Join(e.detector, "count_time"))
	s.times = func() []float64 {
		field := cmp.Or(first(e.file, e.detector, "start_time", "frame_start_time", "time"), first(e.file, e.group, "sample/time", "data/time"))
		if field == "" || !slices.Contains([]string{"s", "second", "seconds"}, strings.ToLower(unitOf(e.file, field))) {
			return nil
		}
		return e.file.Value(field).Numbers
	}
	s.instrument = func() error {
		if s.keys == nil && o.options.Keys == "" {
			o.warn(notice.NoKeys, "%s:%s has no image_key, so every frame counts as a projection: "+
				"if some are not, give --keys", e.file.Path, e.group)
		}
		o.readNXtomoInstrument(e.file, e.group, e.detector)
		return nil
	}
	s.travel = func(views []int, frames int) {
		o.readPixelHeight(e.file)
		o.followSample(e, views, frames)
	}
}

func (o *opener) readNXtomoInstrument(f *hdf5.File, entry, detector string) {
	inEntry := strings.TrimPrefix(detector, entry) + "/"
	o.scan.PixelSize, o.scan.PixelSizeSource = o.measure(f, nexusPixel, entry, "sample/x_pixel_size")
	if o.scan.PixelSize == 0 {
		o.scan.PixelSize, o.scan.PixelSizeSource = o.measure(f, nexusPixel, detector, "x_pixel_size")
		o.scan.PixelOnDetector = true
	}
	o.scan.Energy, _ = o.measure(f, energy, entry,
		"instrument/beam/incident_energy", "beam/incident_energy", "instrument/monochromator/energy")
	o.scan.Distance, _ = o.measure(f, distance, entry, "sample/propagation_distance", inEntry+"distance")
	// NeXus counts the source's place from the sample, against the beam.
	source := path.Join(entry, "instrument/source/distance")
	place, _ := numberOf(f, source)
	o.scan.SourceAxis = math.Abs(place) * units.Centimetres(unitOf(f, source))
	if behind, _ := o.measure(f, distance, detector, "distance"); behind > 0 && o.scan.SourceAxis > 0 {
		o.scan.SourceDetector = o.scan.SourceAxis + behind
		// A propagation_distance may be the detector's, or already that over the magnification: the nearer counts.
		if m := o.scan.Magnification(); m > 1 && o.scan.Distance*math.Sqrt(m) < behind {
			o.scan.Distance = units.Tidy(o.scan.Distance * m)
		}
	}
	if field := path.Join(detector, "field_of_view"); strings.EqualFold(textOf(f, field), "half") {
		o.scan.OffsetAxisSource = field
	}
	if field := path.Join(detector, "half_acquisition"); isSet(f, field) {
		o.scan.OffsetAxisSource = field
	}
	o.readFlips(f, entry, detector)
}

// readPixelHeight reads the y_pixel_size beside the field that gave the width.
func (o *opener) readPixelHeight(f *hdf5.File) {
	group, _, found := strings.Cut(o.scan.PixelSizeSource, "/x_pixel_size")
	if found {
		height, field := o.measure(f, nexusPixel, group, "y_pixel_size")
		o.scan.Bench.SetPixel(o.scan.PixelSize, height, o.scan.Projections.Info().Shape[1], field)
	}
}

func isMcStas(system string) bool { return strings.EqualFold(system, "McStas") }

func isSet(f *hdf5.File, flag string) bool {
	v := f.Value(flag)
	return strings.EqualFold(v.Text, "true") || len(v.Numbers) == 1 && v.Numbers[0] != 0
}

// readImageKeys returns image_key, with the frames that image_key_control marks as for alignment.
func (o *opener) readImageKeys(e nxtomoEntry) ([]float64, error) {
	keys, err := o.readDataset(e.file, cmp.Or(e.keys, e.keysControl))
	if err != nil || e.keysControl == "" {
		return keys.Values, err
	}
	control, err := o.readDataset(e.file, e.keysControl)
	if err != nil {
		return nil, err
	}
	if len(control.Values) != len(keys.Values) {
		return nil, fmt.Errorf("%s has %d keys, but %s has %d: give the right one with --keys",
			control.Source, len(control.Values), keys.Source, len(keys.Values))
	}
	for i, key := range control.Values {
		if key == keyAlignment || key == keyInvalid {
			keys.Values[i] = key
		}
	}
	return keys.Values, nil
}

// readFlips finds whether the detector mirrors its frames. Older files have two
// flags. Newer ones have half turns among the detector's transformations.
func (o *opener) readFlips(f *hdf5.File, entry, detector string) {
	flag := func(name string) bool { return isSet(f, path.Join(detector, name)) }
	transformations := path.Join(detector, "transformations")
	turned := o.halfTurns(f, transformations)
	// In NeXus's own axes, x is horizontal, y vertical and z along the beam. Files
	// that do not claim those, and have no turn about x, are in ESRF's: y, z and x.
	horizontal, vertical, beam := turned[0], turned[1], turned[2]
	system := f.Attribute(entry, "NeXus_Coordinate_System").Text
	if !isMcStas(system) && (system != "" || !f.Has(transformations+"/rx")) {
		horizontal, vertical, beam = turned[1], turned[2], turned[0]
	}
	o.scan.FlippedColumns = flag("x_flipped") || vertical != beam
	o.scan.FlippedRows = flag("y_flipped") || horizontal != beam
	if o.scan.FlippedColumns {
		o.note("the detector is marked as flipped left to right, which is undone: " +
			"columns, and the centre, count in the restored frames")
	}
	if o.scan.FlippedRows {
		o.note("the detector is marked as flipped upside down, which is undone: " +
			"rows and slices count in the restored frames")
	}
}

// halfTurns returns about which of the axes x, y and z a group of transformations turns by 180 degrees.
// It warns of any other turn.
func (o *opener) halfTurns(f *hdf5.File, group string) (turned [3]bool) {
	for _, step := range f.Children(group) {
		value, vector := f.Value(step).Numbers, f.Attribute(step, "vector").Numbers
		if len(value) != 1 || len(vector) != 3 || f.Attribute(step, "transformation_type").Text != "rotation" {
			continue
		}
		half := 180.0
		if unit, _ := angles.ParseUnit(unitOf(f, step)); unit == angles.Radians {
			half = math.Pi
		}
		const slight = 1e-4 // of a half turn
		if math.Abs(math.Remainder(value[0]/half, 1)) > slight {
			o.warnUnless("tilt", notice.Uncalibrated, "%s:%s turns the detector by %.4g degrees, which is not undone: "+
				"--tilt corrects a lean of the axis, and --axes a quarter turn", f.Path, step, 180*value[0]/half)
		}
		for axis, component := range vector {
			if math.Abs(component) == 1 && math.Abs(math.Abs(value[0])/half-1) < slight {
				turned[axis] = !turned[axis]
			}
		}
	}
	return turned
}
