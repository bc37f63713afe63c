package input

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// oriented is the input's frames with the axes (frame, row, column).
type oriented struct {
	*store.Array
	order [3]int // the permutation that made it from the stored array
	axes  string // all of them, if one is of time
}

// parseAxes returns the stored axis of view, row and column, and how many axes
// text names. An image's axes are stored as 1 and 2.
func parseAxes(text string) (order [3]int, dims int, ok bool) {
	logical := map[string]int{
		"angle": 0, "view": 0, "theta": 0, "projection": 0,
		"row": 1, "y": 1, "slice": 1,
		"column": 2, "col": 2, "x": 2,
	}
	names := axisNames(text)
	if len(names) == 2 {
		names, dims = append([]string{"row"}, names...), -1
	}
	order = [3]int{-1, -1, -1}
	for stored, name := range names {
		axis, known := logical[strings.TrimSuffix(name, "s")]
		if !known || order[axis] >= 0 {
			return order, 0, false
		}
		order[axis] = stored
	}
	return order, dims + len(names), len(names) == 3
}

// RowAxis returns the place of the rows in a value of --axes, or -1 if it has none.
func RowAxis(axes string) int {
	if names := axisNames(axes); HasTime(axes) {
		return slices.IndexFunc(names, func(name string) bool {
			return slices.Contains([]string{"row", "y", "slice"}, strings.TrimSuffix(name, "s"))
		})
	}
	if order, dims, ok := parseAxes(axes); ok && dims == 3 {
		return order[1]
	}
	return -1
}

// UsualAxes returns the order that is assumed for an array with that many axes.
func UsualAxes(dims int) string {
	return map[int]string{2: "angle,column", 3: "angle,row,column"}[dims]
}

// orient puts the frames' axes in their logical order. Stated is the order that the input gives, if any.
func (o *opener) orient(a *store.Array, stated string) (oriented, error) {
	if a.Outer > 0 || HasTime(o.options.Axes) {
		return o.orientInTime(a, stated)
	}
	if _, dims, ok := parseAxes(stated); !ok || dims != a.Dims {
		stated = ""
	}
	if a.Dims < 2 {
		return oriented{}, fmt.Errorf("%s is a list of %d numbers, not a scan, which has 2 or 3 axes", a.Name, a.Shape[2])
	}
	usual := UsualAxes(a.Dims)
	text := cmp.Or(o.options.Axes, stated, usual)
	order, dims, ok := parseAxes(text)
	if !ok {
		return oriented{}, fmt.Errorf("--axes %q: name angle, column and, for three axes, row, each once and the slowest first, such as %s", text, usual)
	}
	if dims != a.Dims {
		return oriented{}, fmt.Errorf("--axes %s names %d axes, but %s has %d (%s): give an order such as %s", text, dims, a.Name, a.Dims, store.ShapeText(a.Shape, a.Dims), usual)
	}
	if o.options.Axes == "" && stated != "" && order != map[int][3]int{2: {1, 0, 2}, 3: {0, 1, 2}}[dims] {
		o.note(fmt.Sprintf("%s has the axes %s, as its file says", a.Name, text))
	}
	a = a.Permute(order)
	if a.Fastest() == 1 {
		// A few rows cost as much as all those in the same disk page.
		a.Chunk[1] = max(a.Chunk[1], min(a.Shape[1], store.GapBytes/a.Type.Size()))
	}
	return oriented{Array: a, order: order}, nil
}

// transposed reports whether the input stores a frame column by column.
func (f oriented) transposed() bool { return f.Dims == 3 && f.order[2] < f.order[1] }

// fit gives stored flats or darks the axes (frame, row, column). They may be
// stored like the scan, or frame by frame.
func (o *opener) fit(f oriented, what role, a *store.Array) (*store.Array, error) {
	if a.Outer > 0 {
		return nil, fmt.Errorf("the %s %s have the shape %v, with four axes: give a stack of frames", what, a.Name, a.Lengths)
	}
	orders := [][3]int{{0, 1, 2}}
	if f.transposed() {
		orders[0] = [3]int{0, 2, 1}
	}
	if a.Dims == f.Dims {
		orders = slices.Insert(orders, 0, f.order)
	}
	if a.Dims == 2 && f.Shape[1] == 1 {
		orders = append(orders, [3]int{1, 0, 2})
	}
	orders = slices.DeleteFunc(slices.Compact(orders), func(order [3]int) bool { return a.Shape[order[1]] != f.Shape[1] || a.Shape[order[2]] != f.Shape[2] })
	if len(orders) > 1 && f.Shape[1] > 1 {
		o.warn(notice.FieldAxes,
			"the %s %s are read in the scan's axis order, but their shape would also fit frame by frame: "+
				"if they are stored so, reorder them", what, a.Name)
	}
	if len(orders) > 0 {
		return a.Permute(orders[0]), nil
	}
	sinograms := o.scan.AxesGuessed && a.Shape[1] == f.Shape[0] && a.Shape[2] == f.Shape[2]
	return nil, fmt.Errorf("the %s %s have the shape %s, which does not fit frames of %d x %d: %sgive others with --%s, or --%[1]s none",
		what, a.Name, store.ShapeText(a.Shape, max(a.Dims, 1)), f.Shape[1], f.Shape[2],
		either(sinograms, "for a stack of sinograms give --axes row,angle,column, or else ", ""), what)
}
