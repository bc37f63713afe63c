package input

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// exchange is a scan in the Data Exchange layout. Its strings are paths, and empty for parts that it lacks.
type exchange struct {
	file                    *hdf5.File
	group, data             string
	flats, darks, angles    string
	instrument, acquisition string // the groups beside it, which need not exist
}

// exchangeAt recognises a group such as /exchange or /exchange_2.
func exchangeAt(f *hdf5.File, group string) (exchange, bool) {
	data := path.Join(group, "data")
	if !strings.HasPrefix(path.Base(group), "exchange") || !f.Has(data) {
		return exchange{}, false
	}
	return exchange{
		file: f, group: group, data: data,
		flats:       first(f, group, "data_white", "data_flat", "data_bright"),
		darks:       first(f, group, "data_dark"),
		angles:      first(f, group, "theta"),
		instrument:  path.Join(path.Dir(group), "measurement/instrument"),
		acquisition: path.Join(path.Dir(group), "process/acquisition"),
	}, true
}

// raw reports whether the frames are the camera's, and not the result of some later step.
func (e exchange) raw() bool { return path.Base(e.group) == "exchange" }

func findExchange(f *hdf5.File, group string) (layout, bool) {
	e, ok := exchangeAt(f, group)
	return e.layout(func(_ *opener, s *parts) {
		s.flats = e.readFlats(0, e.placeByAngle)
	}), ok
}

// layout returns what all dialects share, amended by one of them.
func (e exchange) layout(amend func(*opener, *parts)) layout {
	return layout{
		data: []string{e.data}, flats: e.flats, darks: e.darks, angles: e.angles,
		complete: func(o *opener, s *parts) {
			s.axes = e.file.Attribute(e.data, "axes").Text
			s.instrument = func() error {
				e.readInstrument(o)
				return nil
			}
			amend(o, s)
		},
	}
}

// placement returns how many views came before each of that many flats, or nil if it cannot tell.
type placement func(count int) []int

// readFlats returns the part for the flats, in the groups of the first placement that finds several.
func (e exchange) readFlats(exposure float64, placements ...placement) func() ([]flats, error) {
	if e.flats == "" {
		return nil
	}
	return func() ([]flats, error) {
		frames, err := openDataset(e.file, e.flats)
		if err != nil {
			return nil, err
		}
		order, _, known := parseAxes(e.file.Attribute(e.data, "axes").Text)
		if !known || order[0] == 0 { // else the first axis need not count the flats
			for _, place := range placements {
				if groups := groupFlats(frames, place(frames.Shape[0]), exposure); len(groups) > 1 {
					return groups, nil
				}
			}
		}
		return []flats{{frames: frames, exposure: exposure}}, nil
	}
}

// groupFlats cuts a stack wherever the number of views before its frames changes.
func groupFlats(frames *store.Array, after []int, exposure float64) (groups []flats) {
	var members []int
	for frame, views := range after {
		members = append(members, frame)
		if frame+1 == len(after) || after[frame+1] != views {
			groups = append(groups, flats{frames.Select(members), views, exposure})
			members = nil
		}
	}
	return groups
}

// placeByAngle finds theta_white among angles that run one way. Flats that are close together form one group.
func (e exchange) placeByAngle(count int) (after []int) {
	const mostGroups = 50
	white, theta := e.file.Value(path.Join(e.group, "theta_white")).Numbers, e.file.Value(e.angles).Numbers
	if len(white) != count || len(theta) < 2 {
		return nil
	}
	if theta[0] > theta[len(theta)-1] {
		for _, list := range [][]float64{white, theta} {
			for i := range list {
				list[i] = -list[i]
			}
		}
	}
	if !slices.IsSorted(theta) || slices.ContainsFunc(white, math.IsNaN) {
		return nil
	}
	last := len(theta) - 1
	halfStep := (theta[last] - theta[0]) / float64(2*last)
	var group, previous int
	for i, angle := range white {
		views, _ := slices.BinarySearch(theta, angle-halfStep)
		if views == last { // at the last view's angle, they followed it
			views++
		}
		if i == 0 || max(views-previous, previous-views) > max(1, len(theta)/mostGroups) {
			group = views
		}
		after, previous = append(after, group), views
	}
	if !slices.IsSorted(after) { // the stage was turned back, so its angle does not tell the time
		return nil
	}
	return after
}

func (e exchange) readInstrument(o *opener) {
	e.readPixelSize(o)
	o.scan.Energy, _ = o.measure(e.file, energy, e.instrument, "monochromator/energy")
	o.scan.Distance, _ = o.measure(e.file, distance, e.instrument, "sample/detector_distance",
		"camera_motor_stack/setup/camera_distance", "sample_motor_stack/detector_distance")
}

// readPixelSize finds the size at the sample. The detector's pixel_size is the camera's, behind the objective.
func (e exchange) readPixelSize(o *opener) {
	f, instrument := e.file, e.instrument
	o.scan.PixelSize, o.scan.PixelSizeSource = o.measure(f, exchangePixel, instrument,
		"objective/resolution", "detection_system/objective/resolution",
		"detector/actual_pixel_size_x", "detector/x_actual_pixel_size")
	if o.scan.PixelSize > 0 {
		return
	}
	camera, field := o.measure(f, exchangePixel, instrument,
		"detector/pixel_size", "detector/pixel_size_x", "detector/x_pixel_size")
	if camera == 0 {
		return
	}
	magnification, magnificationField := o.measure(f, factor, instrument,
		"objective/magnification", "detection_system/objective/magnification")
	if magnification == 0 {
		o.note(fmt.Sprintf("%s is the camera's pixel size, and the file does not give the one at the sample: "+
			"for values in 1/cm, give --pixel-size", field))
		return
	}
	binning, _ := o.measure(f, factor, instrument, "detector/binning_x", "detector/x_binning")
	o.scan.PixelSize, o.scan.PixelSizeSource = camera*max(binning, 1)/magnification, field+" over "+magnificationField
}
