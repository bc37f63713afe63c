package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/textfile"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/store"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// UsualAngles are assumed if nothing gives others.
const UsualAngles = "0:180"

// setAngles finds the angle of each view. Views holds their places among all the frames.
func (o *opener) setAngles(s *parts, views []int, frames int) error {
	unit, _ := angles.ParseUnit(o.options.AngleUnit)
	guessed := o.options.Angles == "" && s.angles == nil
	var list angles.List
	var err error
	r, isRange := angles.ParseRange(cmp.Or(o.options.Angles, UsualAngles))
	steps := max(1, o.scan.Steps)
	switch {
	case guessed:
		list, err = r.List(len(views)/steps, o.options.Endpoint)
		unit = angles.Degrees
	case o.options.Angles == "":
		list, err = s.angles()
	case isRange:
		list, err = r.List(len(views)/steps, o.options.Endpoint)
	default:
		list, err = o.readAngles(o.options.Angles)
	}
	if err != nil {
		return err
	}
	if o.options.Endpoint && !guessed && (o.options.Angles == "" || !isRange) {
		o.warn(notice.UnusedSetting, "--endpoint has no effect, since the angles are those of %s", list.Source)
	}
	if n := len(list.Values); n*steps == frames || n*steps == len(views) { // each step has the same
		list = list.Select(slices.Repeat(subset.Count(0, n), steps))
	}
	if len(list.Values) == frames {
		list = list.Select(views)
	}
	if len(list.Values) != len(views) {
		return errors.Join(list.Check(), o.countError(list, len(views), frames))
	}
	list.Series = o.options.Series && o.scan.Steps == 0
	list.Helix = o.options.Helix || o.scan.Bench.Pitch != 0 || o.scan.Bench.PitchRows != 0 || o.scan.Prepared != nil && o.scan.Prepared.ManyTurns()
	resolved, err := list.Resolve(unit)
	if err != nil {
		return err
	}
	if resolved.Warning != "" {
		o.warn(notice.AngleUnit, "%s", resolved.Warning)
	}
	o.scan.Angles, o.scan.AngleSource, o.scan.AnglesGuessed = resolved.Radians, resolved.Source, guessed
	o.scan.GuessedUnit = resolved.Guess
	if guessed {
		o.scan.AngleSource, o.scan.GuessedUnit = list.Source+", in degrees (assumed)", angles.Degrees
	}
	return nil
}

// Angles returns the options' angles for a scan that is yet to be made, in a source that has nothing else.
// A range without a step is divided among so many views.
func Angles(ctx context.Context, options Options, views int) (*Source, error) {
	options.browsed = new(browsed)
	o := &opener{ctx: ctx, options: options}
	var list angles.List
	var err error
	if r, isRange := angles.ParseRange(options.Angles); isRange {
		list, err = r.List(views, options.Endpoint)
	} else {
		list, err = o.readAngles(options.Angles)
	}
	if err != nil {
		return nil, err
	}
	views = len(list.Values)
	return &o.scan, o.setAngles(&parts{}, subset.Count(0, views), views)
}

func (o *opener) countError(list angles.List, views, frames int) error {
	have := fmt.Sprintf("%d views", views)
	if frames != views {
		have = fmt.Sprintf("%d views among %d frames", views, frames)
	}
	lines := ""
	if len(list.Lines) > 0 { // shows a first angle that was taken for a header, or the reverse
		lines = fmt.Sprintf(" (lines %d to %d)", list.Lines[0], list.Lines[len(list.Lines)-1])
	}
	remedy := "give --angles a list with one for each, or a range such as 0:180"
	if o.scan.AxesGuessed && o.scan.Projections.Info().Shape[1] == len(list.Values) {
		remedy = "for a stack of sinograms give --axes row,angle,column, or else " + remedy
	}
	return fmt.Errorf("%s has %d angles%s, but %s has %s: %s", list.Source, len(list.Values), lines, o.input.path, have, remedy)
}

func (o *opener) readAngles(name string) (angles.List, error) {
	l, err := o.beside(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `/\`):
		return angles.List{}, fmt.Errorf("--angles %s is neither a file that exists nor a range START:STOP, such as 0:180", name)
	case err != nil:
		return angles.List{}, fmt.Errorf("--angles: %w", err)
	}
	return o.readList(l)
}

// readList reads numbers from a text file or a column in it, an NPY file or an HDF5 dataset.
func (o *opener) readList(l location) (angles.List, error) {
	return o.readListBy(angles.ParseColumn, l)
}

// textParser reads a list from a text, or from one column of it.
type textParser func(source, text, column string) (angles.List, error)

func (o *opener) readListBy(parse textParser, l location) (angles.List, error) {
	if l.kind == aLoan {
		return o.lentList(l)
	}
	if l.kind != aFile {
		return angles.List{}, fmt.Errorf("%s is not a file: name a text, CSV or NPY file, or FILE:/path", l.path)
	}
	file, err := store.Stat(l.path)
	if err != nil {
		return angles.List{}, err
	}
	head, err := readHead(file)
	if err != nil {
		return angles.List{}, err
	}
	// A list's ending promises nothing, so only its content counts.
	t := &target{location: l, options: o.options, file: file, format: formatByContent(file, head)}
	defer t.close()
	switch {
	case t.format != nil && t.format.list != nil:
		return t.format.list(o, t)
	case t.format != nil:
		return angles.List{}, file.Errorf("it is no list of numbers: " +
			"name a text, CSV or NPY file, or FILE:/path in an HDF5 file")
	}
	text, err := textfile.Read(l.path)
	if err != nil {
		return angles.List{}, err
	}
	o.scan.Files = append(o.scan.Files, l.path)
	return parse(l.path, text, strings.TrimPrefix(l.object, "/"))
}

func (o *opener) listOf(a *store.Array) (angles.List, error) {
	if a.Shape[0]*a.Shape[1]*a.Shape[2] != max(a.Shape[0], a.Shape[1], a.Shape[2]) {
		return angles.List{}, fmt.Errorf("%s has the shape %s: a list has one axis", a.Name, store.ShapeText(a.Shape, a.Dims))
	}
	o.use(a)
	values, err := a.Float64s(o.ctx)
	return angles.List{Source: a.Name, Values: values}, err
}
