package input

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// aps is Data Exchange as tomoscan writes it at the Advanced Photon Source. Its fields were renamed over the years.
type aps struct {
	exchange
	*opener
}

func findAPS(f *hdf5.File, group string) (layout, bool) {
	e, ok := exchangeAt(f, group)
	ok = ok && e.raw() && (f.Has(e.acquisition) || first(f, e.instrument, "detector/different_flat_exposure") != "")
	return e.layout(func(o *opener, s *parts) { aps{e, o}.complete(s) }), ok
}

// field returns the path of the first of some fields that the acquisition has, or "".
func (a aps) field(names ...string) string { return first(a.file, a.acquisition, names...) }

func (a aps) says(word string, names ...string) bool {
	return strings.EqualFold(textOf(a.file, a.field(names...)), word)
}

func (a aps) complete(s *parts) {
	views, flat := a.exposures()
	s.exposures = exposures{views}
	s.flats = a.readFlats(flat, a.placeByRoute, a.placeByAngle, a.placeByMode)
	a.replaceFlats(s)
	a.replaceDarks(s)
	if a.angles == "" {
		s.angles = a.evenAngles(s)
	}
	if a.says("helical", "scan_type") {
		s.travel = func([]int, int) { a.readHelix(s) }
	}
	s.instrument = func() error {
		if a.says("yes", "flip_stitch") {
			a.scan.OffsetAxisSource = a.field("flip_stitch")
		}
		unknown := (views == 0 || flat == 0) && strings.EqualFold(a.flatExposureMode(), "different")
		if unknown && a.options.Flats == "" && !a.options.Levelled {
			a.warn(notice.Uncalibrated, "%s says that its flats have another exposure than its views, "+
				"but does not give both: --air levels each view by columns that see only air", a.file.Path)
		}
		a.readInstrument(a.opener)
		return nil
	}
}

func (a aps) flatExposureMode() string {
	return textOf(a.file, cmp.Or(first(a.file, a.instrument, "detector/different_flat_exposure"),
		a.field("flat_fields/different_flat_exposure")))
}

// exposures returns the seconds of a view and of a flat. The flats' own field is stale while they are marked Same.
func (a aps) exposures() (views, flat float64) {
	views, _ = a.measure(a.file, duration, a.instrument, "detector/exposure_time")
	if strings.EqualFold(a.flatExposureMode(), "same") {
		return views, views
	}
	flat, _ = a.measure(a.file, duration, "/", path.Join(a.instrument, "detector/exposure_time_flat"),
		path.Join(a.acquisition, "flat_fields/flat_exposure_time"),
		path.Join(a.instrument, "detector/brightfield_exposure_time"))
	return views, flat
}

// routes returns the dataset that each of the camera's frames went to, in the order in which they were taken.
func (a aps) routes() []string {
	return strings.Split(a.file.Value(path.Join(path.Dir(a.group), "defaults/HDF5FrameLocation")).Text, ":")
}

func (a aps) placeByRoute(count int) (after []int) {
	views := 0
	for _, route := range a.routes() {
		switch route {
		case a.data:
			views++
		case a.flats:
			after = append(after, views)
		}
	}
	if len(after) != count {
		return nil
	}
	return after
}

func (a aps) placeByMode(count int) []int {
	if !a.says("both", "flat_fields/flat_field_mode", "flat_fields/mode") {
		return nil
	}
	each, stated := numberOf(a.file, a.field("flat_fields/num_flat_fields", "flat_fields/number"))
	switch {
	case count%2 == 0 && (!stated || 2*each == float64(count)):
		return slices.Concat(make([]int, count/2), slices.Repeat([]int{atEnd}, count/2))
	case float64(count) > each:
		a.warn(notice.Uncorrected, "%s has flats from before and after the scan, but its %d do not part into those two "+
			"groups: they are averaged, so a beam that drifts will draw rings", a.file.Path, count)
	}
	return nil
}

// unwritten reports whether a dataset has room for at most one frame, and nothing in it to read.
func (a aps) unwritten(dataset string) bool {
	if _, err := a.file.Array(dataset); err == nil || dataset == "" {
		return false
	}
	return slices.ContainsFunc(a.file.Walk(), func(e hdf5.Entry) bool {
		return slices.Contains(e.Paths, dataset) && len(e.Shape) == 3 && e.Shape[0] <= 1
	})
}

// placeholder reports whether a dataset of flats or darks is absent, or is what the camera's software leaves when
// none were taken: nothing, or one frame of zeros.
func (a aps) placeholder(dataset string) bool {
	if dataset == "" || a.unwritten(dataset) {
		return true
	}
	frames, err := a.file.Array(dataset)
	return err == nil && frames.Shape[0] == 1 && a.blank(frames, 0, stack.Range{Stop: frames.Shape[1]})
}

// level returns a frame that has a field's value in every pixel.
func (a aps) level(s *parts, what role, field string, value float64) (*store.Array, error) {
	frames, err := s.frames()
	if err != nil {
		return nil, err
	}
	a.note(fmt.Sprintf("no %s were taken, so %s stands in: %g in every pixel", what, field, value))
	return constantFrame(fmt.Sprintf("%s %g", path.Base(field), value), value, frames.Shape[1], frames.Shape[2]), nil
}

func (a aps) replaceFlats(s *parts) {
	if !a.placeholder(a.flats) {
		return
	}
	field := a.field("flat_fields/flat_field_value", "flat_fields/value")
	switch value, _ := numberOf(a.file, field); {
	case usable(value):
		s.flats = func() ([]flats, error) { return oneGroup(a.level(s, roleFlat, field, value)) }
	case a.flats != "":
		s.flats = func() ([]flats, error) {
			return nil, fmt.Errorf("%s:%s holds no flat, and the file states no flat_field_value", a.file.Path, a.flats)
		}
	}
}

func (a aps) replaceDarks(s *parts) {
	if !a.placeholder(a.darks) {
		return
	}
	field := a.field("dark_fields/dark_field_value", "dark_fields/value")
	value, stated := numberOf(a.file, field)
	noneTaken := stated || a.says("none", "dark_fields/dark_field_mode", "dark_fields/mode")
	switch {
	case usable(value):
		s.darks = func() (*store.Array, error) { return a.level(s, roleDark, field, value) }
	case noneTaken && a.unwritten(a.darks):
		s.darks = nil
	}
}

// evenAngles returns the part for the angles that were planned, or nil. Tomoscan adds theta only once a scan has ended.
func (a aps) evenAngles(s *parts) func() (angles.List, error) {
	startField := a.field("rotation/rotation_start", "rotation/start")
	stepField := a.field("rotation/rotation_step", "rotation/step")
	start, _ := numberOf(a.file, startField)
	step, _ := numberOf(a.file, stepField)
	if step == 0 {
		return nil
	}
	return func() (angles.List, error) {
		frames, err := s.frames()
		if err != nil {
			return angles.List{}, err
		}
		unit, _ := angles.ParseUnit(unitOf(a.file, stepField))
		list := angles.List{
			Source: fmt.Sprintf("the start and the step in %s:%s", a.file.Path, path.Dir(stepField)),
			Unit:   cmp.Or(unit, angles.Degrees),
		}
		for _, steps := range a.triggers(frames.Shape[0]) {
			list.Values = append(list.Values, start+float64(steps*step))
		}
		return list, nil
	}
}

// triggers returns how many steps the stage had made at each view. The camera's counter shows lost frames.
func (a aps) triggers(views int) (steps []float64) {
	counter := a.file.Value(path.Join(path.Dir(a.group), "defaults/NDArrayUniqueId")).Numbers
	if routes := a.routes(); len(routes) == len(counter) {
		start := slices.Index(routes, a.data)
		for frame, route := range routes {
			if route == a.data {
				steps = append(steps, counter[frame]-counter[start])
			}
		}
	}
	if len(steps) == views && slices.IsSorted(steps) && len(slices.Compact(slices.Clone(steps))) == views {
		return steps
	}
	if planned, _ := numberOf(a.file, a.field("rotation/num_angles")); planned > 0 && planned != float64(views) {
		a.warn(notice.Incomplete, "%s has %d of the %g views that were planned, and no theta: they are taken for "+
			"the first ones, so if frames were lost on the way, give --angles a list", a.file.Path, views, planned)
	}
	steps = make([]float64, views)
	for view := range steps {
		steps[view] = float64(view)
	}
	return steps
}
