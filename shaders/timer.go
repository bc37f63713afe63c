package shaders

import (
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/recon"
)

// timer times the ways in which a device can run.
type timer struct {
	side int           // of the smallest slices that are tried
	run  time.Duration // that one run should last
	// A candidate runs for at least the first time, and then until it is steady or has run for the second.
	least, most time.Duration
}

var fullTimer = timer{side: 256, run: 20 * time.Millisecond, least: 100 * time.Millisecond, most: time.Second}

// spread is the ratio within which times count as equal.
const spread = 1.03

// measure times each variant by the device's own clock, and leaves out those that cannot
// run. It then times whole calls of the fastest, in each way to copy.
func (t timer) measure(e engine) tuning {
	const retry = 24 * time.Hour
	result := tuning{
		Version: tuningVersion, Device: e.info().Renderer, Driver: e.info().Version, Rates: map[string]float64{},
	}
	l, err := t.calibrate(e)
	if err != nil {
		return result
	}
	settle := func(run func() time.Duration) time.Duration {
		spent, steady := t.settle(run)
		if !steady {
			result.Expires = time.Now().Add(retry)
		}
		return spent
	}
	for _, v := range variants {
		spent := settle(func() time.Duration { return l.kernelTime(e, v) })
		if spent > 0 {
			result.Rates[v.String()] = l.updates() / spent.Seconds()
		}
	}
	best := result.candidates()[0]
	// faster times a load in two ways. In doubt, the first stays.
	faster := func(l *load, first, second copying) bool {
		var spent [2]time.Duration
		for i, way := range []copying{first, second} {
			best.copying = way
			spent[i] = settle(func() time.Duration { return l.streamTime(e, best) })
		}
		return spent[1] > 0 && spread*float64(spent[1]) < float64(spent[0])
	}
	// With few views, the copies and the host's use of the staging areas take the time.
	if copies, err := newLoad(l.plan.Settings().Size, contract.Block); err == nil {
		result.Anywhere = faster(copies, copying{}, copying{anywhere: true})
	}
	result.Overlap = faster(l, copying{anywhere: result.Anywhere}, copying{true, result.Anywhere})
	return result
}

// settle repeats a run until its last three times agree, since a GPU raises its clock
// under load, and returns their median. A run that fails takes no time, and ends it.
func (t timer) settle(run func() time.Duration) (spent time.Duration, steady bool) {
	var times []time.Duration
	for total := time.Duration(0); ; {
		spent = run()
		if spent <= 0 {
			return 0, true
		}
		times, total = append(times, spent), total+spent
		if len(times) < 3 || total < t.least {
			continue
		}
		last := slices.Sorted(slices.Values(times[len(times)-3:]))
		steady = float64(last[2]) <= spread*float64(last[0])
		if steady || total >= t.most && len(times) > 3 { // the first may have included the compiler
			return last[1], steady
		}
	}
}

// calibrate returns a load that keeps the device busy for one run's time. It grows
// first to enough tiles for the largest GPU, and then in views.
func (t timer) calibrate(e engine) (l *load, err error) {
	const widest, mostViews = 1024, 32 * contract.Block
	for side, views := t.side, contract.Block; ; {
		l, err = newLoad(side, views)
		if err != nil {
			return nil, err
		}
		spent := min(l.kernelTime(e, variants[0]), l.kernelTime(e, variants[0])) // one includes the compiler
		switch {
		case spent <= 0 || spent >= t.run || views == mostViews:
			return l, nil
		case side < widest:
			side *= 2
		default:
			views *= 2
		}
	}
}

// load is a batch of slices to time. Its samples are all zero, since speed does not depend on them.
type load struct {
	plan *recon.Plan
	scan recon.Scan
	dst  [jobSlots][]float32
}

func newLoad(side, views int) (*load, error) {
	plan, err := recon.NewPlan(recon.Settings{
		Columns: side, Angles: recon.EvenAngles(views, math.Pi), Center: recon.Middle(side), Mask: recon.MaskNone,
	})
	if err != nil {
		return nil, err
	}
	frame := array.Of(make([]uint16, mostBatch*side), [3]int{views, mostBatch, side})
	frame.Strides[0] = 0 // every view is this one
	l := &load{plan: plan, scan: recon.Scan{Samples: frame}}
	for i := range l.dst {
		l.dst[i] = make([]float32, mostBatch*plan.Pixels())
	}
	return l, nil
}

func (l *load) updates() float64 { return float64(len(l.dst[0])) * float64(l.scan.Samples.Shape[0]) }

// kernelTime returns how long a variant backprojects, or 0 if it cannot.
func (l *load) kernelTime(e engine, v variant) time.Duration {
	stats, err := runCandidate(e, candidate{variant: v, rate: timingRate}, l.dst[0], l.plan, l.scan)
	if err != nil {
		return 0
	}
	return stats.Stages["backproject"]
}

// timingRate stands for a rate that is still to be timed. Its dispatches fill the
// largest GPU, and take under half a second on a weak integrated one.
const timingRate = 150e9

// streamTime returns how long a few calls take that follow each other as in a real run, or 0 if they fail.
func (l *load) streamTime(e engine, c candidate) time.Duration {
	var calls errgroup.Group
	start := time.Now()
	for _, dst := range l.dst {
		calls.Go(func() (err error) {
			for call := 0; call < 2 && err == nil; call++ {
				_, err = runCandidate(e, c, dst, l.plan, l.scan)
			}
			return err
		})
	}
	if calls.Wait() != nil {
		return 0
	}
	return time.Since(start)
}
