// Package decide joins a scan and the user's settings into a [Recipe]. It settles whatever the
// settings leave open, from the input's own fields and from fixed rows of the whole input, and tells the user.
package decide

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/input/shifts"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// inquiry is what every decision starts from, and where it is recorded.
type inquiry struct {
	scan      *input.Source
	given     setting.Values
	resources limits.Resources
	notice.Teller
	// decided starts as given, and takes each decision with its source.
	decided *setting.Values
	memo    *Memo // or nil
	// calibrated is nil until the fit is made.
	calibrated *calibration
	// poses are those that were given one by one, or nil. Bench is those, or else the trajectory that is known before
	// any search, without a tilt. Both have the whole frames of all views.
	poses, bench *geometry.Trajectory
}

func (q inquiry) shape() (views, rows, columns int) {
	shape := q.scan.Projections.Info().Shape
	return shape[0], shape[1], shape[2]
}

// settle records a value that the user did not give.
func settle[T any](q inquiry, key setting.Key[T], value T, source setting.Source) {
	*q.decided = key.Set(*q.decided, value, source)
}

// complete records what a given or default value comes to for this scan.
func complete[T any](q inquiry, key setting.Key[T], value T) {
	*q.decided = key.Complete(*q.decided, value)
}

// drop records that some settings play no part.
func (q inquiry) drop(rows ...*setting.Row) {
	for _, row := range rows {
		*q.decided = row.Drop(*q.decided)
	}
}

// givenOr returns a setting's value, or if that is zero, records and returns what the input states.
func givenOr[T comparable](q inquiry, key setting.Key[T], stated T) T {
	var zero T
	if given := key.In(q.given); given != zero {
		return given
	}
	settle(q, key, stated, setting.Stated)
	return stated
}

// origin words where a decided value came from, given the words for the input's own.
func (q inquiry) origin(row *setting.Row, stated string) string {
	switch row.Source(*q.decided) {
	case setting.Given:
		return "as given"
	case setting.Guessed:
		return "from the fit"
	default:
		return stated
	}
}

// UndecidedError lists what only the user can tell. The recipe that comes with it describes the scan, but cannot run.
type UndecidedError struct{ Problems []error }

func (e *UndecidedError) Error() string { return errors.Join(e.Problems...).Error() }

// Open opens the named input, and decides. The caller must close the recipe's Scan.
func Open(ctx context.Context, name string, given setting.Values, observer notice.Observer) (*Recipe, error) {
	scan, err := input.Open(ctx, name, given.Reading())
	if err != nil {
		return nil, err
	}
	recipe, err := Decide(ctx, scan, given, observer)
	if err != nil {
		return nil, errors.Join(err, scan.Close())
	}
	return recipe, nil
}

// Decide makes the recipe for an open scan. With an [*UndecidedError] it returns a recipe too.
func Decide(ctx context.Context, scan *input.Source, given setting.Values, observer notice.Observer) (*Recipe, error) {
	return (*Memo)(nil).Decide(ctx, scan, given, observer)
}

// Decide is the function of that name, without the work that m has seen done for the same scan.
func (m *Memo) Decide(ctx context.Context, scan *input.Source, given setting.Values, observer notice.Observer) (*Recipe, error) {
	decided := given
	q := inquiry{scan: scan, given: given, resources: given.Resources(), Teller: notice.Teller{Observer: observer}, decided: &decided}
	q.memo = cmp.Or(m, &Memo{})
	joined, err := q.join(ctx)
	if err != nil {
		return nil, err
	}
	if q.calibrated, err = calibrate(ctx, q); err != nil {
		return nil, err
	}
	q.given = q.calibrated.settled.Over(q.given)
	r, table, err := q.begin(ctx)
	if err != nil {
		return nil, err
	}
	work := q.examine
	if !setting.Series.AtPreset(q.given) {
		work = q.decideSeries
	}
	recipe, err := work(ctx, r, table)
	if recipe != nil {
		recipe.Parts, recipe.Settings = joined.parts, joined.apart.Over(recipe.Settings)
	}
	return recipe, err
}

// examine makes the decisions that need the scan's samples.
func (q inquiry) examine(ctx context.Context, r Recipe, table *shifts.Table) (*Recipe, error) {
	search, err := r.locate(ctx, q, table)
	if err != nil {
		return nil, err
	}
	r.Resources.Memory -= min(r.signal.Beam.Memory(), r.Resources.Memory/2)
	suggestOffsetAxis(q, search, r.Alignment, r.signal.surveyed)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r.Scan, r.given, r.bench, r.signal.Moves = q.scan, q.given, q.bench, search.Moves
	finished, err := r.finished(ctx, q)
	if err != nil || !setting.Method.In(q.given).Iterative() {
		return finished, err
	}
	return finished.withIteration(ctx, q)
}

// locate decides the signal, the axis and the views' shifts. It returns what searched for those.
func (r *Recipe) locate(ctx context.Context, q inquiry, table *shifts.Table) (search finder, err error) {
	if r.signal, err = remember(ctx, q, signalStep, func(q inquiry) (signal, error) { return decideSignal(ctx, q, r.Selection) }); err != nil {
		return search, err
	}
	if q.calibrated != nil {
		r.Fit = q.calibrated.fit
		if q.calibrated.said.Play(q.Observer); q.calibrated.said.Stops() {
			q.Observer = withoutTilt{q.Observer}
		}
	}
	search = newFinder(q, r.Selection, r.signal)
	r.Alignment, search.Moves, err = alignViews(ctx, q, search, r.Alignment, table)
	return search, err
}

// open joins the settings with what the input states, and selects its part, still without the slices.
// It also returns the table of shifts, or nil.
func (q *inquiry) open(ctx context.Context) (s Selection, table *shifts.Table, err error) {
	var repeated []string
	if q.given, repeated, err = withoutApplied(q.scan, q.given); err != nil {
		return s, nil, err
	}
	if q.scan.Steps > 0 && setting.Series.AtPreset(q.given) {
		q.given = setting.Series.Set(q.given, setting.Windows{Auto: true}, setting.Stated)
	}
	*q.decided = q.given
	table, files, err := readShifts(ctx, *q)
	if err != nil {
		return s, nil, err
	}
	for _, file := range files {
		q.scan = q.scan.Guarding(file)
	}
	notes, err := q.readPoses(ctx)
	if err != nil {
		return s, nil, err
	}
	if repeated != nil {
		notes = append(notes, "prepared: the scan has had "+strings.Join(repeated, " ")+", which is not repeated")
	}
	introduce(*q, table, notes)
	if q.scan, err = upright(*q, table); err != nil {
		return s, nil, err
	}
	if q.given, err = withPrepared(*q); err != nil {
		return s, nil, err
	}
	if err := q.withStatedBench(); err != nil {
		return s, nil, err
	}
	s, err = choose(*q)
	return s, table, err
}

// begin decides all that needs none of the scan's samples. It also returns the table of shifts, or nil.
func (q *inquiry) begin(ctx context.Context) (r Recipe, table *shifts.Table, err error) {
	r.Resources = q.resources
	r.Selection, table, err = q.open(ctx)
	if err = errors.Join(err, checkMethod(*q)); err != nil {
		return r, nil, err
	}
	var files []string
	if r.support, files, err = readSupport(ctx, *q); err != nil {
		return r, nil, err
	}
	for _, file := range files {
		q.scan = q.scan.Guarding(file)
	}
	q.given = withStatedOffset(*q, r.Selection)
	q.given = withMiddleAxis(*q, table)
	if err := q.decideBench(r.Selection); err != nil {
		return r, nil, err
	}
	if err := checkCorrections(*q); err != nil {
		return r, nil, err
	}
	r.Alignment, err = presetAlignment(*q, r.Selection)
	return r, table, errors.Join(err, checkOffsetAxis(*q, r.Selection), checkPlanes(*q, r.Selection), checkPitchSearch(*q), checkSaveVectors(*q))
}

// finished returns the recipe with its plan and its chain, which follow from the other decisions.
func (r Recipe) finished(ctx context.Context, q inquiry) (_ *Recipe, err error) {
	if err := r.decidePlan(q); err != nil {
		return nil, err
	}
	r.Settings = *q.decided
	problems := slices.DeleteFunc([]error{q.scan.AngleError, r.signal.unknown}, func(e error) bool { return e == nil })
	if len(problems) > 0 {
		return &r, &UndecidedError{problems}
	}
	if r.hardening, err = decideHardening(ctx, q, r); err != nil {
		return nil, err
	}
	if r.chain, err = decideChain(q, &r); err != nil {
		return nil, err
	}
	r.Settings = *q.decided // a correction may settle values of its own
	if r.Metal, err = decideMetal(ctx, q, &r); err != nil {
		return nil, err
	}
	return &r, nil
}

// introduce tells what was read, and records what the reader had to assume.
func introduce(q inquiry, table *shifts.Table, notes []string) {
	scan, info := q.scan, q.scan.Projections.Info()
	q.Notef("input: %s, %s of %s %v samples (%s)", scan.Name, notice.Count(info.Shape[0], "view"),
		store.ShapeText(info.Shape, info.Dims-1), info.Type, scan.Layout)
	if axes := map[bool]string{true: input.TimeAxes, false: input.UsualAxes(info.Dims)}[scan.Steps > 0]; scan.AxesGuessed {
		settle(q, setting.Axes, axes, setting.Assumed)
		q.Notef("axes: %s (assumed: --axes names another order)", axes)
	}
	if scan.AnglesGuessed && setting.Angles.Source(q.given) != setting.Guessed {
		settle(q, setting.Angles, input.UsualAngles, setting.Assumed)
	}
	if scan.GuessedUnit != "" {
		settle(q, setting.AngleUnit, scan.GuessedUnit.Flag(), setting.Assumed)
	}
	for _, note := range slices.Concat(scan.Notes, notes) {
		q.Note(note)
	}
	for _, warning := range scan.Warnings {
		if !mends(q, table, warning) {
			q.Warn(warning)
		}
	}
}

// mends reports whether the settings give what a warning of the input asks for.
func mends(q inquiry, table *shifts.Table, warning notice.Warning) bool {
	row, _ := setting.Find(warning.Setting)
	if q.poses != nil && (slices.Contains(setting.BenchRows(), row) || slices.Contains(benchRows, row) ||
		slices.Contains([]notice.Code{notice.AngleUnit, notice.AngleList, notice.DoubtfulDirection}, warning.Code)) {
		return true
	}
	return row != nil && (!row.AtPreset(q.given) || row.Given(q.given) && slices.Contains(benchRows, row)) ||
		row == setting.Tilt.Row && table != nil && table.Transforms
}
