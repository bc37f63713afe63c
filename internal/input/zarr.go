package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/format/zarr"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/store"
)

var zarrFormat = &format{
	name:  "Zarr",
	holds: func(l location) bool { return l.kind == aFolder && zarr.Recognise(l.path) },
	array: func(_ *opener, t *target) (*store.Array, error) { return zarr.Open(t.path, t.options.volume) },
	scan:  (*opener).openZarr,
}

// openZarr opens an array with what its metadata say of its axes: their order, the angles and the pixel size.
func (o *opener) openZarr(t *target) (*parts, error) {
	a, err := zarr.Open(t.path, false)
	if err != nil {
		return nil, err
	}
	axes, err := zarr.Axes(t.path)
	if err != nil {
		return nil, err
	}
	s, text := &parts{frames: opened(a), bare: true}, o.options.Axes
	// An axis of time is set aside, and what the others say holds for each step.
	names, time := axisNames(text), -1
	if text == "" {
		for _, axis := range axes {
			names = append(names, axis.Name)
		}
	}
	if a.Outer > 0 {
		if time = slices.IndexFunc(names, func(name string) bool { return isTime(strings.ToLower(name)) }); time < 0 || len(names) != len(axes) {
			return s, nil
		}
		lengths := []int{a.Outer, a.Shape[0] / a.Outer, a.Shape[1], a.Shape[2]}
		s.times = timesAlong(axes[time], lengths[time])
		a = &store.Array{Dims: 3, Shape: [3]int(slices.Delete(lengths, time, time+1))}
		names, axes = slices.Delete(names, time, time+1), slices.Delete(axes, time, time+1)
		text = either(text == "", "", strings.Join(names, ","))
	}
	if text == "" && a.Dims > 1 {
		if s.axes, err = axesNamed(names); err != nil {
			return nil, fmt.Errorf("%s: %w", t.path, err)
		}
		s.bare, text = s.axes == "", either(s.axes == "", UsualAxes(a.Dims), s.axes)
		if time >= 0 {
			s.axes = strings.Join(slices.Insert(axisNames(text), time, "time"), ",")
		}
	}
	order, dims, ok := parseAxes(text)
	if !ok || dims != a.Dims { // orient says what is wrong
		return s, nil
	}
	axes = append(make([]zarr.Axis, 3-dims), axes...)
	view, row, column := axes[order[0]], axes[order[1]], axes[order[2]]
	s.angles = o.anglesAlong(t.path, view, a.Shape[order[0]])
	width, height := float64(column.Step*units.Centimetres(column.Unit)), float64(row.Step*units.Centimetres(row.Unit))
	if usable(width) {
		o.scan.PixelSize, o.scan.PixelSizeSource = units.Tidy(width), "the scale of "+t.path
		o.scan.Bench.SetPixel(width, height, a.Shape[order[1]], o.scan.PixelSizeSource)
	}
	return s, nil
}

// timesAlong returns how to read the seconds that an axis of so many steps states, or nil.
func timesAlong(axis zarr.Axis, steps int) func() []float64 {
	seconds := map[string]float64{"second": 1, "millisecond": 1e-3, "microsecond": 1e-6, "minute": 60, "hour": 3600}[axis.Unit]
	if seconds == 0 || axis.Step == 0 {
		return nil
	}
	return func() (times []float64) {
		for step := range steps {
			times = append(times, seconds*(axis.Start+float64(float64(step)*axis.Step)))
		}
		return times
	}
}

// anglesAlong returns how to read the angles that an axis of so many views states, or nil.
func (o *opener) anglesAlong(name string, axis zarr.Axis, views int) func() (angles.List, error) {
	unit, isAngle := angles.ParseUnit(axis.Unit)
	switch {
	case axis.Coordinates != "" && (isAngle || slices.Contains(angleNames, strings.ToLower(axis.Name))):
		return func() (angles.List, error) {
			a, err := zarr.Open(axis.Coordinates, false)
			if err != nil {
				return angles.List{}, err
			}
			list, err := o.listOf(a)
			list.Unit = unit
			return list, err
		}
	case isAngle && axis.Step != 0:
		list := angles.List{Source: "the scale of " + name, Unit: unit}
		for view := range views {
			list.Values = append(list.Values, axis.Start+float64(float64(view)*axis.Step))
		}
		return func() (angles.List, error) { return list, nil }
	}
	return nil
}

// angleNames are those of an axis whose coordinates are angles, and not the views' numbers.
var angleNames = []string{"angle", "angles", "theta", "phi", "omega", "tilt", "rotation", "rotation_angle"}

// axesNamed returns the value of --axes for axes of some names, or nothing if those leave the usual order open.
func axesNamed(names []string) (string, error) {
	usual := strings.Split(UsualAxes(len(names)), ",")
	roles := make([]string, len(names))
	assign := func(role string, words ...string) {
		i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(words, strings.ToLower(name)) })
		if i >= 0 && roles[i] == "" && slices.Contains(usual, role) && !slices.Contains(roles, role) {
			roles[i] = role
		}
	}
	assign("angle", append([]string{"view", "views", "projection", "projections", "proj", "frame", "frames"}, angleNames...)...)
	hasAngle := slices.Contains(roles, "angle")
	assign("row", "row", "rows", "slice", "slices", "vertical", "height", "v", "detector_y")
	assign("column", "column", "columns", "col", "cols", "horizontal", "width", "u", "detector_x", "x")
	if hasAngle { // else z runs through a stack of images
		assign("row", "z")
	}
	assign("row", "y")
	open := slices.DeleteFunc(slices.Clone(usual), func(role string) bool { return slices.Contains(roles, role) })
	for _, role := range open {
		roles[slices.Index(roles, "")] = role
	}
	switch {
	case slices.Equal(roles, usual) && (!hasAngle || len(open) > 1):
		return "", nil
	case len(open) > 1:
		return "", fmt.Errorf("its axes are named %s, which leaves their order open: give --axes, such as %s",
			strings.Join(names, ", "), strings.Join(roles, ","))
	}
	return strings.Join(roles, ","), nil
}
