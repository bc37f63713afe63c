package input

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// TimeAxes is the order that a series assumes for four axes.
const TimeAxes = "time,angle,row,column"

func axisNames(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(",: ", r) })
}

func isTime(name string) bool { return name == "time" || name == "t" || name == "tof" }

// HasTime reports whether a value of --axes names an axis of time.
func HasTime(axes string) bool { return slices.ContainsFunc(axisNames(axes), isTime) }

// TimeAxis returns the place in a value of --axes of the axis along which time passes: its own, or else the angle's.
func TimeAxis(axes string) int {
	if order, dims, ok := parseAxes(axes); ok {
		return order[0] + dims - 3
	}
	return slices.IndexFunc(axisNames(axes), isTime)
}

// orientInTime is orient for frames with an axis of time. It puts the views of each step after those of the step before.
func (o *opener) orientInTime(a *store.Array, stated string) (oriented, error) {
	text, lengths := o.options.Axes, a.Lengths
	switch {
	case text != "":
	case HasTime(stated):
		text = stated
	case !o.options.Series:
		return oriented{}, fmt.Errorf("%s has the shape %v, with four axes: for a time series give --axes, such as %s; or save one scan, with 2 or 3",
			a.Name, lengths, TimeAxes)
	default:
		text = TimeAxes
	}
	steps, order, err := unfold(a, text)
	if err != nil {
		return oriented{}, err
	}
	frames, err := store.Join(a.Name, steps)
	o.scan.Steps, o.scan.AxesGuessed = len(steps), o.options.Axes == "" && !HasTime(stated)
	return oriented{frames, order, text}, err
}

// unfold returns the frames of each step of an array with some axes, and the permutation that made them.
func unfold(a *store.Array, text string) (steps []*store.Array, order [3]int, _ error) {
	names, lengths := axisNames(text), a.Lengths
	if len(names) == len(lengths) && len(names) > 3 && a.Outer == 0 { // the format has dropped an axis of length 1
		_, kept, _, _ := store.Fit(lengths)
		names = []string{names[kept[0]], names[kept[1]], names[kept[2]]}
	}
	fits := len(names) == a.Dims+min(1, a.Outer) && a.Dims == 3
	for _, name := range []string{"time", "row", "angle"} { // the one that is missing has the length 1
		whole := slices.Insert(slices.Clone(names), 0, name)
		if _, dims, ok := parseAxes(strings.Join(slices.DeleteFunc(slices.Clone(whole), isTime), ",")); len(names) == 3 && ok && dims == 3 {
			names = whole
		}
	}
	at := slices.IndexFunc(names, isTime)
	order, dims, ok := parseAxes(strings.Join(slices.DeleteFunc(slices.Clone(names), isTime), ","))
	if !fits || !ok || dims != 3 || len(names) != 4 || at < 0 {
		return nil, order, fmt.Errorf("--axes %s does not fit %s, which has %d axes: name each once and the slowest first, such as %s",
			text, a.Name, a.Dims+min(1, a.Outer), either(a.Outer > 0, TimeAxes, "time,angle,column"))
	}
	steps = a.Unfold(max(1, a.Outer), at)
	for i, step := range steps {
		steps[i] = step.Permute(order)
		steps[i].Files, steps[i].Warnings = nil, nil
	}
	return steps, order, nil
}

// fitInTime is fit for flats or darks that have the scan's four axes. It returns a group for each step of flats.
func (o *opener) fitInTime(f oriented, what role, a *store.Array) (groups []flats, err error) {
	steps, _, err := unfold(a, f.axes)
	if err == nil && (len(steps) != o.scan.Steps || [2]int(steps[0].Shape[1:]) != [2]int(f.Shape[1:])) {
		err = fmt.Errorf("the %s %s have the shape %v, which does not fit %d steps with frames of %d x %d", what, a.Name, a.Lengths, o.scan.Steps, f.Shape[1], f.Shape[2])
	}
	if err != nil {
		return nil, err
	}
	if what == roleDark {
		return oneGroup(store.Join(a.Name, steps))
	}
	return o.flatsOfSteps(steps), nil
}

func (o *opener) flatsOfSteps(steps []*store.Array) (groups []flats) {
	o.scan.FlatsOfSteps = true
	o.note("flats: each step has its own")
	for step, frames := range steps {
		groups = append(groups, flats{frames: frames, after: step})
	}
	return groups
}

// ofEachStep reports whether flats are one for each step, as the open beam of a time-of-flight scan is: there
// are as many, and their levels differ by more than a beam flickers.
func (o *opener) ofEachStep(a *store.Array) bool {
	const flicker = 0.03
	if o.scan.Steps < 2 || a.Shape[0] != o.scan.Steps {
		return false
	}
	box := stack.Box{{Stop: a.Shape[0]}, stack.One(a.Shape[1] / 2), {Stop: a.Shape[2]}}
	read, err := a.Read(o.ctx, o.options.Threads, mem.Aligned[byte](box.Len()*a.Type.Size()), box)
	if err != nil { // it will show again
		return false
	}
	levels := make([]float64, a.Shape[0])
	for i, sample := range read.Float32s() {
		levels[i/a.Shape[2]] += float64(sample)
	}
	return spread(levels) > flicker*slices.Max(levels)
}

// setTimes finds the time of each view, if anything gives it. Views holds their places among all the frames.
func (o *opener) setTimes(s *parts, views []int, frames int) error {
	var times []float64
	name := o.options.Times
	switch period, err := units.ParseNumber(strings.TrimSuffix(name, "s")); {
	case !o.options.Series || name == "" && s.times == nil:
		return nil
	case name == "":
		times = s.times()
	case err == nil && period > 0:
		for i := range cmp.Or(o.scan.Steps, len(views)) {
			times = append(times, float64(i)*period)
		}
	default:
		l, err := o.beside(name)
		if err != nil {
			return fmt.Errorf("--times takes seconds above 0, or a list: %w", err)
		}
		list, err := o.readList(l)
		if err != nil {
			return fmt.Errorf("--times: %w", err)
		}
		times = list.Values
	}
	var each []float64
	for view, frame := range views {
		switch len(times) {
		case len(views):
			each = append(each, times[view])
		case frames:
			each = append(each, times[frame])
		case o.scan.Steps:
			each = append(each, times[view*o.scan.Steps/len(views):][:min(1, len(times))]...)
		}
	}
	switch {
	case each != nil && !slices.ContainsFunc(each, func(t float64) bool { return math.IsNaN(t - t) }):
		o.scan.Times = each
	case name != "":
		return fmt.Errorf("--times %s has %d values: give a finite one for each of the %d %s", name, len(times),
			cmp.Or(o.scan.Steps, len(views)), either(o.scan.Steps > 0, "steps", "views"))
	}
	return nil
}

// Window returns the scan that has only some consecutive views. Closing it does nothing.
func (s *Source) Window(views stack.Range) *Source {
	w := *s
	w.Projections, w.Flats, w.Steps = stack.Part{Stack: s.Projections, Images: views}, slices.Clone(s.Flats), 0
	if s.FlatsOfSteps {
		w.Flats = w.Flats[views.Start*s.Steps/s.Projections.Info().Shape[0]:][:1]
	}
	for i := range w.Flats {
		w.Flats[i].View -= float64(views.Start)
	}
	for _, list := range []*[]float64{&w.Angles, &w.Beam, &w.Times} {
		if *list != nil {
			*list = (*list)[views.Start:views.Stop]
		}
	}
	w.Shifts = s.Shifts.Window(views)
	return &w
}
