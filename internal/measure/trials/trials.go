// Package trials chooses an iterative method's settings from a few fixed rows: by what their attenuation shows,
// and by how well the method predicts views that are held out.
package trials

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// fixedRows is the number of those that the settings are chosen from.
const fixedRows = 5

// Trials tries an iterative method's settings on a few sinograms, each with some of its views held out.
type Trials struct {
	// Possible is set if a detector row is a slice's sinogram, or nearly, and has views to spare. Its settings are then those of one.
	Possible  bool
	plan      *recon.Plan
	resources limits.Resources
	fixed     []recon.Trial
	settings  recon.Settings
	rows      []recon.Trial
	// held is the bytes of the sinograms and their marks.
	held           int64
	samples, marks mem.Buffer
}

// Free gives the memory back.
func (t *Trials) Free() {
	t.samples.Free()
	t.marks.Free()
}

// New reads the fixed rows among so many, and those that are tried. The trials must be freed, even after an error.
func New(ctx context.Context, plan *recon.Plan, height int, open sample.Opener, resources limits.Resources) (t *Trials, err error) {
	s := plan.Settings()
	t = &Trials{plan: plan, resources: resources}
	var best []int
	t.settings, best, t.Possible = plan.RowSettings()
	t.Possible = t.Possible && len(s.Angles) >= 2*recon.HeldOut
	even := sample.FixedRows(fixedRows, height)
	rows := slices.Compact(slices.Sorted(slices.Values(slices.Concat(even, best))))
	size := len(s.Angles) * s.Columns
	t.held = 5 * int64(len(rows)) * int64(size)
	lines, need := open(rows, t.held+16*int64(min(len(rows)*size, 2*mostBends)))
	defer lines.Close()
	if err := t.afford(need); err != nil {
		return t, err
	}
	samples, errSamples := mem.Get[float32](&t.samples, len(rows)*size)
	marks, errMarks := mem.Get[bool](&t.marks, len(rows)*size)
	if err := cmp.Or(errSamples, errMarks); err != nil {
		return t, err
	}
	var near []recon.Trial
	i := 0
	err = lines.Each(ctx, func(sinogram []float32, read recon.Scan) error {
		row := recon.Trial{Sinogram: samples[i*size:][:size], Unmeasured: marks[i*size:][:size]}
		copy(row.Sinogram, sinogram)
		read.MarkUnmeasured(row.Unmeasured)
		if slices.Contains(even, rows[i]) {
			t.fixed = append(t.fixed, row)
		}
		if slices.Contains(best, rows[i]) {
			near = append(near, row)
		}
		i++
		return nil
	})
	if err == nil {
		t.keep(near, t.fixed)
	}
	return t, err
}

func (t *Trials) afford(need int64) error {
	return sample.Afford(t.resources, "the guesses of --method "+string(t.plan.Settings().Method), need, "--bin or --views")
}

// keep takes the rows that show the most, and of those the preferred ones if there are any. Each holds out other views.
func (t *Trials) keep(preferred, others []recon.Trial) {
	const most, faint = 4, 1.0 / 16
	variation := func(row recon.Trial) float64 {
		var sum, squares float64
		for _, sample := range row.Sinogram {
			sum, squares = sum+float64(sample), squares+float64(float64(sample)*float64(sample))
		}
		return max(0, squares-sum*sum/float64(len(row.Sinogram)))
	}
	var top float64
	for _, row := range slices.Concat(preferred, others) {
		top = max(top, variation(row))
	}
	isFaint := func(row recon.Trial) bool { return variation(row) < faint*top }
	rows := slices.DeleteFunc(slices.Clone(preferred), isFaint)
	if len(rows) == 0 {
		rows = slices.DeleteFunc(slices.Clone(others), isFaint)
	}
	slices.SortStableFunc(rows, func(a, b recon.Trial) int { return cmp.Compare(variation(b), variation(a)) })
	for i, row := range rows[:min(most, len(rows))] {
		row.Fold = [most]int{1, 5, 3, 7}[i]
		t.rows = append(t.rows, row)
	}
}

// run tries some variants of an iteration, which differ only in their weights and bounds, on every row. It returns each variant's
// scores, summed over the rows. A row whose scores have stopped falling ends early, and keeps its last.
func (t *Trials) run(ctx context.Context, method recon.Method, l ladder, variants ...recon.Iteration) ([][]recon.Score, error) {
	s := t.settings
	s.Method, s.Iteration = method, variants[0]
	plan, err := recon.NewPlan(s)
	if err != nil {
		return nil, err
	}
	// Views that are under a pixel apart share what pixels cannot follow, and would reward a TV so weak that it fits that.
	run := 1
	if method == recon.TV {
		run = min(5*len(s.Angles)/(2*s.Columns), len(s.Angles)/(3*recon.HeldOut))
	}
	var all []recon.Trial
	for _, variant := range variants {
		for _, row := range t.rows {
			row.Weight, row.Bounds, row.Run = variant.Weight, variant.Bounds, run
			all = append(all, row)
		}
	}
	scores, err := t.spread(ctx, plan, all, l)
	if err != nil {
		return nil, err
	}
	sums := make([][]recon.Score, len(variants))
	for i, own := range scores {
		if i%len(t.rows) == 0 {
			sums[i/len(t.rows)] = make([]recon.Score, len(l.counts))
		}
		for k, count := range l.counts {
			sum, score := &sums[i/len(t.rows)][k], own[min(k, len(own)-1)]
			*sum = recon.Score{Count: count, Plain: sum.Plain + score.Plain, Sharp: sum.Sharp + score.Sharp}
		}
	}
	return sums, nil
}

// spread runs trials on the processor, as many at once as the budget holds.
func (t *Trials) spread(ctx context.Context, plan *recon.Plan, all []recon.Trial, l ladder) ([][]recon.Score, error) {
	resources := t.resources
	backend, err := cpu.New(cpu.Options{Threads: resources.Threads})
	if err != nil {
		return nil, err
	}
	defer backend.Close()
	together := min(len(all), max(resources.Threads, rays.Lanes[len(rays.Lanes)-1]))
	for together > 1 && t.held+backend.Memory(plan, together) > sample.Spare(resources) {
		together /= 2
	}
	if err := t.afford(t.held + backend.Memory(plan, together)); err != nil {
		return nil, err
	}
	return backend.Try(ctx, plan, all, together, l.counts, l.hasSettled)
}

// ladder has the counts that are tried of a method, and the share of a score that is not worth twice as many iterations.
type ladder struct {
	counts []int
	slight float64
}

// Fewer than their first would be best only for a featureless object, and would hide whatever feature it has.
var ladders = map[recon.Method]ladder{
	recon.SIRT: {[]int{14, 20, 28, 40, 56, 80, 112, 160, 224, 320, 448, 640, 900}, 0.003},
	recon.CGLS: {[]int{3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 24, 28, 34, 40, 56, 80}, 0.003},
	recon.TV:   {[]int{50, 100, 200}, 0.1},
}

// only returns the ladder of one count, or of fewer if that is more than trials need.
func (l ladder) only(count int) ladder {
	return ladder{[]int{min(count, max(slices.Max(l.counts), 3*tvCount))}, l.slight}
}

// upTo returns the ladder without the counts above some number, but with its first.
func (l ladder) upTo(most int) ladder {
	end, _ := slices.BinarySearch(l.counts, most+1)
	return ladder{l.counts[:max(1, end)], l.slight}
}

// mostIterations returns how many it takes SIRT or CGLS to fit the finest detail that the views and the columns sample. Later ones only
// fit what pixels cannot follow, in patterns that held-out views hardly see.
func mostIterations(plan *recon.Plan) int {
	s := plan.Settings()
	views, columns := float64(len(s.Angles))/max(covered(plan), 0.1), float64(s.Columns)
	slowness := views * columns / (views + columns)
	return map[recon.Method]int{recon.SIRT: int(5 * slowness), recon.CGLS: int(2 * math.Sqrt(slowness)), recon.TV: recon.MaxIterations}[s.Method]
}

// hasSettled reports whether the last doubling of the count has gained next to nothing.
func (l ladder) hasSettled(scores []recon.Score) bool {
	last := scores[len(scores)-1]
	for _, earlier := range slices.Backward(scores) {
		if 2*earlier.Count <= last.Count {
			return last.Sharp >= (1-l.slight)*earlier.Sharp
		}
	}
	return false
}

// best returns the first score that is about as good as any.
func (l ladder) best(scores []recon.Score) recon.Score {
	least := slices.MinFunc(scores, func(a, b recon.Score) int { return cmp.Compare(a.Sharp, b.Sharp) })
	return scores[max(0, slices.IndexFunc(scores, func(s recon.Score) bool { return s.Sharp <= (1+l.slight/3)*least.Sharp }))]
}

// tolerated is how much worse the held-out views may be predicted under a constraint that holds.
const tolerated = 1.02

// ChooseThickness solves the whole slice if the object does not keep to --thickness, which then only crops.
// It depends on no other guess, so giving those as flags changes nothing.
func (t *Trials) ChooseThickness(ctx context.Context, q notice.Teller, i *recon.Iteration) error {
	if i.Thickness == 0 || !t.Possible {
		return nil
	}
	slab := *i
	slab.Bounds, slab.Blur = [2]float64{}, 0
	whole := slab
	whole.Thickness = 0
	within, errWithin := t.run(ctx, recon.CGLS, ladders[recon.CGLS], slab)
	without, errWithout := t.run(ctx, recon.CGLS, ladders[recon.CGLS], whole)
	if err := errors.Join(errWithin, errWithout); err != nil {
		return err
	}
	plain := func(a, b recon.Score) int { return cmp.Compare(a.Plain, b.Plain) }
	if slices.MinFunc(within[0], plain).Plain > tolerated*slices.MinFunc(without[0], plain).Plain {
		q.Notef("thickness: the scan does not fit a slab of %d pixels, so the whole slice is solved and then cropped", i.Thickness)
		i.Thickness = 0
	}
	return nil
}

// Open marks the settings that are left to the trials.
type Open struct{ Count, Bounds, Weight bool }

// Choose returns the iteration with the count, the bounds and the weight that are still open.
func (t *Trials) Choose(ctx context.Context, open Open, i recon.Iteration, seen Traits) (recon.Iteration, error) {
	plan := t.plan
	s := plan.Settings()
	if open.Weight {
		i.Weight = seen.weight(s) * covered(plan)
	}
	counts := ladders[s.Method]
	switch {
	case !open.Count:
		counts = counts.only(i.Count)
	case s.Method == recon.TV && len(plan.Warnings()) > 0:
		i.Count = 3 * tvCount // only the penalty fills a missing wedge, slowly, and no held-out view lies there
		counts = counts.only(i.Count)
	case i.Inner > 0:
		i.Count = seen.innerCount(s, i.Inner)
		counts.counts = []int{i.Count / 2, i.Count, 2 * i.Count}
	default:
		counts = counts.upTo(mostIterations(plan))
		i.Count = min(seen.count(s), slices.Max(counts.counts))
	}
	variants := []recon.Iteration{i}
	if open.Bounds {
		i.Bounds, variants[0].Bounds = [2]float64{0, math.Inf(1)}, [2]float64{math.Inf(-1), math.Inf(1)}
		if !seen.negative {
			variants = []recon.Iteration{i, variants[0]}
		}
	}
	var err error
	i = variants[0]
	if bin := t.binning(i); bin > 1 {
		i, err = t.bestOfBinned(ctx, bin, variants, open.Weight)
	} else if t.Possible {
		i, err = t.bestOf(ctx, s.Method, counts, variants, open.Weight)
	}
	if open.Weight {
		i.Weight = min(i.Weight, seen.mostWeight(s))
	}
	return i, err
}

// tvCount is the least number of TV's iterations without inner steps. More never fit the noise, and fewer leave values off where few rays tell.
const tvCount = 100

// bestOf returns the first of one or two variants unless the other is clearly better, at the best of some counts, and if
// asked with the best weight.
func (t *Trials) bestOf(ctx context.Context, method recon.Method, l ladder, variants []recon.Iteration, weigh bool) (
	i recon.Iteration, err error,
) {
	if len(variants) == 1 && len(l.counts) == 1 {
		if i = variants[0]; weigh {
			i.Weight, err = t.bestWeight(ctx, i, l, map[int]float64{})
		}
		return i, err
	}
	scores, err := t.run(ctx, method, l, variants...)
	if err != nil {
		return i, err
	}
	which := 0
	if l.best(scores[0]).Plain > tolerated*l.best(scores[len(scores)-1]).Plain {
		which = 1
	}
	i, best := variants[which], l.best(scores[which])
	if len(l.counts) > 1 {
		if method == recon.TV && best.Count < l.counts[1] { // the first only shows whether the second has settled
			best = scores[which][1]
		}
		if i.Count = best.Count; method == recon.CGLS && t.plan.Whole() {
			i.Count = (14*i.Count + 5) / 10 // it gets as far in a volume in 1.4 times as many as in a slice
		}
	}
	if weigh {
		i.Weight, err = t.bestWeight(ctx, i, l.only(best.Count), map[int]float64{0: best.Sharp})
	}
	return i, err
}

// bestWeight tries TV's weights in steps of a factor of three from a guess, until it has passed the best.
// A parabola finds that between them. Scores has those of the steps that were tried.
func (t *Trials) bestWeight(ctx context.Context, guess recon.Iteration, count ladder, scores map[int]float64) (float64, error) {
	const weakest, strongest = -4, 3
	weight := func(step float64) float64 { return guess.Weight * exact.Exp(step*exact.Log(3)) }
	untried := func(best int) []int {
		return slices.DeleteFunc([]int{best, best - 1, best + 1}, func(step int) bool {
			_, tried := scores[step]
			return tried || step < weakest || step > strongest
		})
	}
	best := 0
	for next := untried(best); len(next) > 0; next = untried(best) {
		variants := slices.Repeat([]recon.Iteration{guess}, len(next))
		for k, step := range next {
			variants[k].Weight = weight(float64(step))
		}
		sums, err := t.run(ctx, recon.TV, count, variants...)
		if err != nil {
			return 0, err
		}
		for k, step := range next {
			if scores[step] = sums[k][0].Sharp; scores[step] < scores[best] {
				best = step
			}
		}
	}
	below, above := scores[best-1]-scores[best], scores[best+1]-scores[best]
	if best == weakest || best == strongest || below+above == 0 {
		return weight(float64(best)), nil
	}
	const skew = 0.15 // scores rise faster on the strong side, which moves the parabola's vertex to the weak
	return weight(float64(best) + skew + (below-above)/(2*(below+above))), nil
}
