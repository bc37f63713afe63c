package decide

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/measure/trials"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

var iterationStep = step{"iteration", []string{
	"slices", "roi", "planes", "flip", "water", setting.OutputGroup, setting.MachineGroup, setting.WarningGroup, setting.MessageGroup,
}}

// withIteration returns the recipe with what its settings leave open of an iterative method.
func (r Recipe) withIteration(ctx context.Context, q inquiry) (_ *Recipe, err error) {
	s := r.Plan.Settings()
	if given := setting.Extent.In(q.given); given > 0 && given < s.Size {
		return nil, fmt.Errorf("--extent %d is less than the slice's side, %d: make --size smaller, or leave it out", given, s.Size)
	}
	s.Iteration, err = remember(ctx, q, iterationStep, func(q inquiry) (recon.Iteration, error) { return r.chooseIteration(ctx, q) })
	if err != nil {
		return nil, err
	}
	r.Settings = *q.decided
	r.Plan, err = recon.NewPlan(s)
	return &r, err
}

// isOpen reports whether the method uses a setting, and the user has left it to the scan.
func (q inquiry) isOpen(row *setting.Row) bool {
	return row.Source(*q.decided) != setting.Unused && row.AtPreset(*q.decided)
}

// chooseIteration settles an iterative method's settings, each from the fixed rows and those before it.
func (r Recipe) chooseIteration(ctx context.Context, q inquiry) (recon.Iteration, error) {
	t, err := trials.New(ctx, r.Plan, r.Selection.Rows, r.openSinograms, r.Resources)
	defer t.Free()
	if err != nil {
		return recon.Iteration{}, err
	}
	s := r.Plan.Settings()
	saturates := r.signal.Input.FullScale > 0
	seen := t.Traits(0, saturates)
	if q.isOpen(setting.StrengthScale.Row) {
		settle(q, setting.StrengthScale, threeDigits(max(seen.RMS, 1e-20)), setting.Guessed)
	}
	if q.isOpen(setting.AirLevel.Row) {
		var level float64
		if !saturates { // saturated air reads evenly too
			level = threeDigits(t.AirLevel(seen))
		}
		if settle(q, setting.AirLevel, setting.Number{Value: level}, setting.Guessed); level != 0 {
			q.Notef("air level: %g is taken off the attenuation (a guess from the detector's ends: --air-level sets another)", level)
		}
	}
	if air := setting.AirLevel.In(*q.decided).Value; air != 0 {
		seen = t.Traits(air, saturates)
	}
	r.chooseWeights(q, seen)
	r.chooseExtent(q, seen)

	decided := iterationOf(*q.decided, s.Size, r.support)
	decided.Noise = max(seen.Noise, seen.RMS/100)
	decided.Fourier = trials.TransformsPay(r.Plan, decided.Extent)
	if s.Method == recon.TV && t.Possible {
		decided.Inner = trials.InnerSteps(r.Plan)
	}
	if subsets := setting.Subsets.In(*q.decided); subsets > 1 && (!r.Plan.TakesSubsets() || subsets > len(s.Angles)) {
		return decided, fmt.Errorf("--subsets %d is only for a cone on a circle, with a square detector and at least that many views: "+
			"leave it out", subsets)
	}
	if err := t.ChooseThickness(ctx, q.Teller, &decided); err != nil {
		return decided, err
	}
	chosen, err := t.Choose(ctx, trials.Open{
		Count: q.isOpen(setting.Iterations.Row), Bounds: q.isOpen(setting.Bounds.Row), Weight: q.isOpen(setting.Strength.Row),
	}, decided, seen)
	if err != nil {
		return decided, err
	}
	origin := "from the scan's noise"
	if t.Possible {
		origin = "from views that were held out of a trial"
	}
	guessed := func(row *setting.Row) string {
		if q.isOpen(row) {
			return fmt.Sprintf(" (a guess %s: --%s sets another)", origin, row.Name)
		}
		return ""
	}
	q.Notef("method: %s, %s%s", s.Method, notice.Count(chosen.Count, "iteration"), guessed(setting.Iterations.Row))
	if q.isOpen(setting.Iterations.Row) {
		settle(q, setting.Iterations, chosen.Count, setting.Guessed)
	}
	chosen.Subsets = r.chooseSubsets(q, chosen.Count)
	if q.isOpen(setting.Bounds.Row) {
		settle(q, setting.Bounds, chosen.Bounds, setting.Guessed)
		q.Notef("bounds: %v (a guess, since the scan %s: --bounds sets others)",
			setting.Limits(chosen.Bounds), map[bool]string{true: "shows nothing below zero", false: "fits better without a bound of zero"}[chosen.Bounds[0] == 0])
	}
	if scale := setting.StrengthScale.In(*q.decided); q.isOpen(setting.Strength.Row) {
		strength := threeDigits(min(chosen.Weight/scale, 1e6))
		q.Notef("strength: %g%s", strength, guessed(setting.Strength.Row))
		settle(q, setting.Strength, setting.Number{Value: strength}, setting.Guessed)
		chosen.Weight = strength * scale
	}
	return chosen, nil
}

// chooseSubsets returns the most subsets with which SIRT ends where it would without.
func (r Recipe) chooseSubsets(q inquiry, iterations int) int {
	const leastViews, leastTurns = 12, 8
	if !r.Plan.TakesSubsets() {
		q.drop(setting.Subsets.Row)
		return 0
	}
	if !q.isOpen(setting.Subsets.Row) {
		return setting.Subsets.In(*q.decided)
	}
	subsets := max(1, min(len(r.Selection.Views)/leastViews, iterations/leastTurns))
	if settle(q, setting.Subsets, subsets, setting.Guessed); subsets > 1 {
		q.Notef("subsets: each iteration uses one view in %d (--subsets 1 uses all, and takes that much longer)", subsets)
	}
	return subsets
}

// chooseWeights weights the darker half of the shadow by its counts, where the samples tell them.
func (r Recipe) chooseWeights(q inquiry, seen trials.Traits) {
	switch {
	case !q.isOpen(setting.Weights.Row):
	case !r.hasCounts() || seen.Shadow == 0:
		settle(q, setting.Weights, setting.Number{Word: setting.Even}, setting.Guessed)
	default:
		full := threeDigits(seen.Shadow)
		settle(q, setting.Weights, setting.Number{Value: full}, setting.Guessed)
		q.Notef("weights: beyond an attenuation of %g they fall with the counts (--weights sets another, or even)", full)
	}
}

// hasCounts reports whether the attenuation is the logarithm of intensities, which this run takes or which a prepared scan has had taken.
func (r Recipe) hasCounts() bool {
	if prepared := r.Scan.Prepared; prepared != nil {
		return slices.ContainsFunc(prepared.Applied[setting.Signal.Keyword()], func(kind string) bool {
			return kind == survey.Counts || kind == survey.Transmission
		})
	}
	return r.signal.Input.Signal == recon.Intensity
}

func (r Recipe) chooseExtent(q inquiry, seen trials.Traits) {
	switch s := r.Plan.Settings(); {
	case !q.isOpen(setting.Extent.Row):
	case r.support != nil:
		complete(q, setting.Extent, s.Size)
	default:
		extent := seen.Extent(r.Plan)
		if settle(q, setting.Extent, extent, setting.Guessed); extent > s.Iteration.Extent {
			q.Notef("extent: %d pixels are solved, since the object is wider than the detector (a guess: --extent sets another)", extent)
		}
	}
}

// tellUnfitted warns of slices that do not fit the scan, and names the settings that may keep them from it.
func (r *Recipe) tellUnfitted(t notice.Teller, count int64) {
	if count == 0 {
		return
	}
	i, suspects := r.Plan.Settings().Iteration, ""
	for _, row := range []*setting.Row{
		setting.Bounds.Row, setting.Support.Row, setting.Thickness.Row, setting.Extent.Row, setting.AirLevel.Row,
		setting.Strength.Row, setting.Iterations.Row,
	} {
		idle := row == setting.Bounds.Row && setting.Limits(i.Bounds) == setting.Unlimited || row == setting.Thickness.Row && i.Thickness == 0
		if given := row.Given(r.Settings) && !row.AtPreset(r.given); given && !idle {
			suspects += fmt.Sprintf("--%s %s, ", row.Name, row.Flag(r.Settings))
		} else if row == setting.Bounds.Row && !idle {
			suspects += "the bound of zero, which --bounds none lifts, "
		}
	}
	t.Warnf(notice.Misfit, "the projections of %s stay much further from the scan than its noise explains, so their values are in doubt: "+
		"check %sthe center and the geometry", notice.Count(count, "slice"), suspects)
}

// threeDigits rounds a number, so that what is printed can be given as a flag.
func threeDigits(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64) // parses whatever was formatted
	return x
}
