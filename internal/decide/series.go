package decide

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input/shifts"
	"github.com/tomogl/tomogl/internal/measure/audit"
	"github.com/tomogl/tomogl/internal/measure/flats"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/cache"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// Series is the steps of a time series that a recipe makes. The recipe's own selection and plan are those of the middle one.
type Series struct {
	// Windows has the views of each step. It is nil for a single volume.
	Windows [][]int
	// Numbers are theirs among All the steps.
	Numbers setting.Span
	All     int
	// Times has each one's, in TimeUnit. The recipe of a single step has its own.
	Times    []float64
	TimeUnit string

	flats []prepare.FlatGroup // of all steps
}

// Steps returns how many volumes are made.
func (s Series) Steps() int { return max(1, len(s.Windows)) }

// decideSeries decides all that the samples must tell on the middle step of the whole series, as if that were the scan.
func (q inquiry) decideSeries(ctx context.Context, r Recipe, table *shifts.Table) (*Recipe, error) {
	windows, err := chooseWindows(q, r.Selection.Views)
	if err != nil {
		return nil, err
	}
	series := Series{All: len(windows)}
	if series.Numbers, err = setting.Steps.In(q.given).Within(len(windows), "steps"); err != nil {
		return nil, fmt.Errorf("--steps %v: %w", setting.Steps.In(q.given), err)
	}
	complete(q, setting.Steps, series.Numbers)
	series.Windows = subset.Pick(windows, series.Numbers.Indices())
	for _, views := range series.Windows {
		time, unit := timeOf(q.scan, views)
		series.Times, series.TimeUnit = append(series.Times, units.Tidy(time)), unit
	}
	one, hull := q.middleStep(&r, windows)
	q.Notef("what follows is decided on step %d, for all; its views count from the scan's view %d", len(windows)/2, hull.Start)
	if err := checkOffsetAxis(one, r.Selection); err != nil {
		return nil, err
	}
	decided, err := one.examine(ctx, r, table.Window(hull))
	if err != nil {
		return decided, err
	}
	decided.Series = series
	if err := errors.Join(decided.widenFlats(ctx, q), decided.widen(ctx, q, hull, table)); err != nil {
		return nil, err
	}
	shown, err := decided.Step(series.Steps()/2, notice.Silent{})
	if err != nil {
		return nil, err
	}
	shown.Series, shown.Settings = decided.Series, decided.Settings
	return shown, nil
}

// middleStep returns the inquiry into the views from the first to the last of the middle step, and those. It selects that step.
func (q inquiry) middleStep(r *Recipe, windows [][]int) (inquiry, stack.Range) {
	middle := windows[len(windows)/2]
	hull := stack.Range{Start: middle[0], Stop: middle[len(middle)-1] + 1}
	one := q
	one.scan, one.bench = q.scan.Window(hull), q.bench.Select(subset.Count(hull.Start, hull.Stop))
	one.given = setting.Steps.Drop(q.given) // or every search would be taken to depend on it
	if q.poses != nil {
		one.poses = one.bench
	}
	r.Selection.Views, r.Selection.Angles = nil, subset.Pick(q.scan.Angles, middle)
	for _, view := range middle {
		r.Selection.Views = append(r.Selection.Views, view-hull.Start)
	}
	return one, hull
}

// widen gives a recipe that was decided on some views the whole scan of an inquiry. Its selection is then of no use.
func (r *Recipe) widen(ctx context.Context, q inquiry, views stack.Range, table *shifts.Table) (err error) {
	scan := q.scan
	r.Scan, r.given, r.bench = scan, setting.Steps.Complete(r.given, setting.Steps.In(q.given)), q.bench
	q, memo, tilt := r.reopen(), q.memo, r.Tilt
	if q.turnsFrames() {
		tilt = 0
	}
	if r.Trajectory, err = q.trajectory(setting.Number{Value: r.Center}, tilt); err != nil {
		return err
	}
	if r.signal.Input.Flats = r.flats; scan.FlatsOfSteps && !setting.Dose.AtPreset(r.Settings) {
		return fmt.Errorf("--dose cannot follow the flats that each step of %s has of its own: give --air", scan.Name)
	}
	if r.signal.Input.Projections, err = subset.Probe(ctx, scan.Projections); err != nil {
		return err
	}
	if found := r.signal.Moves; found != nil {
		if r.signal.Moves, err = movesOf(q, table); err != nil {
			return err
		}
		followSigns(r.signal.Moves, views.Start, found)
	}
	type levels struct {
		dose prepare.Dose
		beam *prepare.Beam
	}
	q.memo, q.given = memo, setting.Steps.Drop(q.given)
	all, err := remember(ctx, q, signalStep.given("of a series"), func(q inquiry) (all levels, err error) {
		all.dose, err = measureDose(ctx, q, Selection{Views: []int{views.Start}}, r.signal.Reader)
		if err == nil && r.signal.Beam != nil {
			all.beam, err = flats.ModelBeam(ctx, q.Teller, sample.Reader{Input: r.signal.Input, Resources: q.resources, Dose: all.dose})
		}
		return all, err
	})
	r.signal.Dose, r.signal.Beam = all.dose, all.beam
	return err
}

// widenFlats gives the series all the flats of an inquiry's scan.
func (r *Recipe) widenFlats(ctx context.Context, q inquiry) error {
	own := r.signal.Input
	for i, group := range q.scan.Flats {
		switch {
		case own.Flats == nil:
			return nil
		case !q.scan.FlatsOfSteps:
			r.flats = append(r.flats, own.Flats[i])
		default:
			frames, err := subset.Probe(ctx, group.Frames)
			if own.Flats = []prepare.FlatGroup{{Frames: frames}}; err == nil {
				own, err = audit.VetFields(ctx, q.Teller, own, q.resources, !setting.FlatModel.AtPreset(q.given))
			}
			if err != nil {
				return err
			}
			r.flats = append(r.flats, own.Flats[0])
		}
		r.flats[i].View = group.View
	}
	return nil
}

// flatsOf returns the groups of flats that some views lie among.
func (r *Recipe) flatsOf(views []int) []prepare.FlatGroup {
	before := func(view int) int {
		return sort.Search(len(r.flats), func(i int) bool { return r.flats[i].View > float64(view) })
	}
	first, stop := max(0, before(views[0])-1), min(len(r.flats), before(views[len(views)-1])+1)
	if r.Scan.FlatsOfSteps {
		stop = min(stop, first+1)
	}
	return r.flats[first:stop]
}

// followSigns gives a table's moves the signs that the frames showed for those from first on, or drops them likewise.
func followSigns(moves []correct.Move, first int, found []correct.Move) {
	for axis := range 2 {
		i := slices.IndexFunc(moves[first:][:len(found)], func(m correct.Move) bool { return m.Shift[axis] != 0 })
		if i < 0 {
			continue
		}
		factor := found[i].Shift[axis] / moves[first+i].Shift[axis]
		for view := range moves {
			moves[view].Shift[axis] = 0 + float64(factor*moves[view].Shift[axis])
		}
	}
}

// Step returns the recipe of one of a series' volumes, which is that of a single run with its views.
// It warns of those views' angles. A recipe that is no series is its own only step.
func (r *Recipe) Step(i int, observer notice.Observer) (_ *Recipe, err error) {
	if r.Windows == nil {
		return r, nil
	}
	step, views := *r, r.Windows[i]
	step.Series = Series{Times: r.Times[i : i+1], TimeUnit: r.TimeUnit}
	step.signal.Input.Flats = r.flatsOf(views)
	step.Selection.Views, step.Selection.Angles = views, subset.Pick(r.Scan.Angles, views)
	step.Settings = setting.Steps.Set(r.Settings, setting.Span{Start: r.Numbers.At(i), Stop: r.Numbers.At(i) + 1, Step: 1}, setting.Given)
	step.Settings = setting.Views.Complete(step.Settings, setting.SpansOf(views))
	settings := r.Plan.Settings()
	settings.Trajectory = step.Selection.sampled(r.Trajectory)
	if step.Plan, err = recon.NewPlan(settings); err != nil {
		return nil, fmt.Errorf("step %d: %w", r.Numbers.At(i), err)
	}
	// The parts of a joined scan have had their own levels.
	q, own := step.reopen(), step
	own.Settings = step.Settings.Only(func(row *setting.Row) bool { return r.Parts == nil || !row.Among(ofParts...) })
	if step.chain, err = decideChain(q, &own); err != nil {
		return nil, fmt.Errorf("step %d: %w", r.Numbers.At(i), err)
	}
	if r.Metal != nil {
		if step.Metal, err = step.newMetal(); err != nil {
			return nil, err
		}
	}
	if q.Observer = observer; r.Numbers.At(i) != r.All/2 { // which has been judged
		warnOfAngles(q, step.Selection, step.Plan)
	}
	return &step, nil
}

// Sliding returns the recipe that keeps what the next step reads again, within a share of the budget:
// the flats, the darks, and the views of windows that overlap or share chunks. Release gives that memory back.
func (r *Recipe) Sliding() (_ *Recipe, release func()) {
	const share = 4
	sliding, rings := *r, []*cache.Ring{}
	if r.Steps() == 1 {
		return r, func() {}
	}
	s, in := r.Selection, &sliding.signal.Input
	rows := stack.Range{Stop: in.Projections.Info().Shape[1]}
	if !s.Free {
		rows = stack.Range{Start: r.InputRows(s.Slices.Start).Start, Stop: r.InputRows(s.Slices.At(s.Slices.Len() - 1)).Stop}
	}
	keep := func(from *subset.Source, window int) {
		if ring := cache.NewRing(from.Stack, window, rows); sliding.Resources.Memory-ring.Memory() >= r.Resources.Memory-r.Resources.Memory/share {
			from.Stack, rings = ring, append(rings, ring)
			sliding.Resources.Memory -= ring.Memory()
		}
	}
	longest, shared, chunk := 0, false, in.Projections.Info().Chunk[0]
	for i, views := range r.Windows {
		last := views[len(views)-1]
		longest, shared = max(longest, last+1-views[0]), shared || i+1 < len(r.Windows) && r.Windows[i+1][0]/chunk <= last/chunk
	}
	if shared {
		keep(&in.Projections, longest)
	}
	sliding.flats = slices.Clone(r.flats)
	for i := 0; i < len(r.flats) && len(r.flats) < r.Steps(); i++ {
		keep(&sliding.flats[i].Frames, r.flats[i].Frames.Info().Shape[0])
	}
	if in.Darks != nil {
		in.Darks = new(*in.Darks)
		keep(in.Darks, in.Darks.Info().Shape[0])
	}
	return &sliding, func() {
		for _, ring := range rings {
			_ = ring.Close() // which cannot fail
		}
	}
}
