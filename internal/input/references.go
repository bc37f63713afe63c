package input

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/store"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// role is what a frame shows. The values are the flags' names.
type role string

const (
	roleProjection role = ""
	roleFlat       role = "flats"
	roleDark       role = "darks"
)

func (o *opener) setFlats(s *parts, frames oriented, keyed sorted) error {
	groups, err := o.choose(roleFlat, o.options.Flats, frames, keyed.flats, s.flats)
	if err != nil {
		return err
	}
	byView := map[int][]flats{}
	for _, group := range groups {
		if o.scan.FlatsOfSteps {
			group.after *= len(keyed.views) / o.scan.Steps
		}
		if group.after == atEnd || group.after > len(keyed.views) {
			group.after = len(keyed.views)
		}
		byView[group.after] = append(byView[group.after], group)
	}
	for _, after := range slices.Sorted(maps.Keys(byView)) {
		var stacks []*store.Array
		for _, group := range byView[after] {
			stacks = append(stacks, group.frames)
		}
		joined, err := store.Join(stacks[0].Name, stacks)
		if err != nil {
			return err
		}
		o.scan.Flats = append(o.scan.Flats, FlatGroup{
			View: float64(after) - 0.5, Frames: o.flip(joined), Gain: o.gain(byView[after], keyed.exposure),
		})
	}
	return nil
}

func (o *opener) setDarks(s *parts, frames oriented, keyed sorted) error {
	var byKey []flats
	var own func() ([]flats, error)
	if keyed.darks != nil {
		byKey = []flats{{frames: keyed.darks}}
	}
	if s.darks != nil {
		own = func() ([]flats, error) { return oneGroup(s.darks()) }
	}
	groups, err := o.choose(roleDark, o.options.Darks, frames, byKey, own)
	if len(groups) > 0 {
		o.scan.Darks = o.flip(groups[0].frames)
	}
	return err
}

// constantFrame returns one frame that has a value in every pixel.
func constantFrame(name string, value float64, rows, columns int) *store.Array {
	frame := store.New(name, "constant", array.Float32, [3]int{1, rows, columns}, 3)
	frame.Fill = func(_ context.Context, _ int, dst array.Array, _ [3]int) error {
		store.Set(dst, mem.Cast[byte]([]float32{float32(value)}))
		return nil
	}
	return frame
}

func oneGroup(frames *store.Array, err error) ([]flats, error) {
	return []flats{{frames: frames}}, err
}

// choose returns the flats or darks that a flag names, else those that have the
// key, else the input's own, with the axes (frame, row, column).
func (o *opener) choose(what role, flag string, frames oriented, byKey []flats, own func() ([]flats, error)) ([]flats, error) {
	var groups []flats
	var err error
	switch {
	case flag == none:
	case flag != "":
		if groups, err = o.openNamed(what, flag, frames); err != nil {
			return nil, fmt.Errorf("--%s: %w", what, err)
		}
	case byKey != nil:
		return byKey, nil
	case own != nil:
		if groups, err = own(); err != nil {
			return nil, fmt.Errorf("%w (or give other %s with --%[2]s, or --%[2]s none)", err, what)
		}
	}
	for i, group := range groups {
		o.use(group.frames)
		if len(groups) == 1 && len(group.frames.Lengths) == 4 && len(axisNames(frames.axes)) == 4 {
			return o.fitInTime(frames, what, group.frames)
		}
		if groups[i].frames, err = o.fit(frames, what, group.frames); err != nil {
			return nil, err
		}
		if a := groups[i].frames; len(groups) == 1 && what == roleFlat && o.ofEachStep(a) {
			return o.flatsOfSteps(a.Unfold(a.Shape[0], 0)), nil
		}
	}
	return groups, nil
}

// openNamed opens the value of --flats or --darks.
func (o *opener) openNamed(what role, name string, frames oriented) ([]flats, error) {
	l, err := o.beside(name)
	if err != nil {
		return nil, err
	}
	options := o.options
	if options.Shape != "" { // raw flats have as many frames as fit
		rows, columns := frames.Shape[1], frames.Shape[2]
		if frames.transposed() {
			rows, columns = columns, rows
		}
		options.Shape = fmt.Sprintf("-1,%d,%d", rows, columns)
	}
	t := inspect(l, options)
	defer t.close()
	switch {
	case t.format == nil:
		return nil, t.err
	case t.format.references != nil:
		return t.format.references(o, t, what)
	}
	return oneGroup(t.format.array(o, t))
}

// lend returns a scan's flats or darks for another scan. If it marks no frames as anything else than projections,
// they are all its frames.
func (s *parts) lend(what role, name string) ([]flats, error) {
	switch {
	case what == roleFlat && s.flats != nil:
		groups, err := s.flats()
		for i := range groups {
			groups[i].after = 0 // their places are among another scan's views
		}
		return groups, err
	case what == roleDark && s.darks != nil:
		return oneGroup(s.darks())
	}
	frames, err := s.frames()
	if err != nil {
		return nil, err
	}
	count := frames.Shape[0]
	keys := []float64{keyProjection}
	if s.keys != nil {
		if keys, err = s.keys(); err != nil {
			return nil, err
		}
	}
	if slices.Max(keys) == keyProjection {
		return []flats{{frames: frames, exposure: s.exposures.of(subset.Count(0, count), count).mean()}}, nil
	}
	wanted := map[role]float64{roleFlat: keyFlat, roleDark: keyDark}[what]
	var marked []int
	for frame, key := range keys[:min(len(keys), count)] {
		if key == wanted {
			marked = append(marked, frame)
		}
	}
	if marked == nil {
		return nil, fmt.Errorf("the image keys of %s mark no frames as %s: to use all its frames, name %s",
			name, what, frames.Name)
	}
	return []flats{{frames: frames.Select(marked), exposure: s.exposures.of(marked, count).mean()}}, nil
}
