package input

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// NeXus image keys. ESRF's image_key_control adds the one for alignment frames.
const (
	keyAlignment  = -1
	keyProjection = 0
	keyFlat       = 1
	keyDark       = 2
	keyInvalid    = 3
)

// sorted is the input's frames, by their keys.
type sorted struct {
	projections *store.Array
	views       []int // the frame of each view
	flats       []flats
	darks       *store.Array
	exposure    float64 // of the views; 0 if unknown
}

func (o *opener) readKeys(s *parts) (keys []float64, name string, err error) {
	switch {
	case o.options.Keys == none || o.options.Keys == "" && s.keys == nil:
		return nil, "", nil
	case o.options.Keys == "":
		keys, err = s.keys()
		return keys, "the image_key of " + o.input.path, err
	}
	l, err := o.beside(o.options.Keys)
	if err != nil {
		return nil, "", fmt.Errorf("--keys: %w", err)
	}
	list, err := o.readListBy(angles.ParseKeys, l)
	return list.Values, list.Source, err
}

func (o *opener) sortByKeys(s *parts, frames *store.Array) (sorted, error) {
	keys, name, err := o.readKeys(s)
	if err != nil {
		return sorted{}, err
	}
	if keys == nil {
		keys = make([]float64, frames.Shape[0])
	}
	if len(keys) != frames.Shape[0] {
		return sorted{}, fmt.Errorf("%s has %d keys, but %s has %d frames: if the scan is still being written, wait until it is complete; else give one key a frame with --keys",
			name, len(keys), frames.Name, frames.Shape[0])
	}
	var result sorted
	var darks []int
	groups, skipped := map[int][]int{}, 0 // flats, by the number of views before them
	for frame, key := range keys {
		switch key {
		case keyProjection:
			result.views = append(result.views, frame)
		case keyFlat:
			groups[len(result.views)] = append(groups[len(result.views)], frame)
		case keyDark:
			darks = append(darks, frame)
		case keyInvalid, keyAlignment:
			skipped++
		default:
			return sorted{}, fmt.Errorf("%s gives frame %d the key %g: keys are 0 (projection), 1 (flat), 2 (dark), and 3 or -1 (left out)", name, frame, key)
		}
	}
	if len(result.views) == 0 {
		return sorted{}, fmt.Errorf("%s marks no frame as a projection (key 0): if this scan holds only flats or darks, give it to --flats or --darks", name)
	}
	if skipped > 0 {
		o.note(fmt.Sprintf("left out %d frame(s) that their keys mark as invalid or for alignment", skipped))
	}
	if result.projections = frames; len(result.views) < len(keys) {
		result.projections = frames.Select(result.views)
	}
	for after, group := range groups {
		result.flats = append(result.flats, flats{frames.Select(group), after, s.exposures.of(group, len(keys)).mean()})
	}
	slices.SortFunc(result.flats, func(a, b flats) int { return a.after - b.after })
	result.exposure = o.viewExposure(s.exposures.of(result.views, len(keys)), s.exposures.of(darks, len(keys)).mean())
	if darks != nil {
		result.darks = frames.Select(darks)
	}
	return result, nil
}

// blank reports whether some rows of a frame are all zero. An error will show when it is read for its samples.
func (o *opener) blank(a *store.Array, frame int, rows stack.Range) bool {
	box := stack.Box{{Start: frame, Stop: frame + 1}, rows, {Stop: a.Shape[2]}}
	buf := make([]byte, box.Len()*a.Type.Size())
	_, err := a.Read(o.ctx, o.options.Threads, buf, box)
	return err == nil && !slices.ContainsFunc(buf, func(b byte) bool { return b != 0 })
}

// guardBlankEnd makes it an error to read the views at a scan's end that are all
// zero. A file that is made at its full size looks so until it has been filled.
func (o *opener) guardBlankEnd(a *store.Array) *store.Array {
	views, middle := a.Shape[0], a.Shape[1]/2
	row, band := stack.Range{Start: middle, Stop: middle + 1}, stack.Range{Start: max(0, middle-32), Stop: min(a.Shape[1], middle+32)}
	// One blank view is a dropped frame, which is repaired like any other zero.
	if views < 3 || !o.blank(a, views-1, row) || !o.blank(a, views-2, band) {
		return a
	}
	first := sort.Search(views-2, func(view int) bool { return o.blank(a, view, band) })
	problem := fmt.Errorf("%s: views %d to %d hold only zeros: if the scan is still being written, wait until it is complete; if it stopped early, choose what it has with --views",
		a.Name, first, views-1)
	o.warn(notice.Incomplete, "%v", problem)
	guarded := *a
	guarded.Fill = func(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
		if origin[0]+dst.Shape[0] > first {
			return problem
		}
		return a.Fill(ctx, threads, dst, origin)
	}
	return &guarded
}
