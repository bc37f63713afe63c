package decide

import (
	"context"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/measure/cupping"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

func init() {
	register(setting.Hardening.Row, correction{check: checkHardening, stage: hardeningStage})
}

func checkHardening(q inquiry) error {
	if setting.Hardening.In(q.given).Word == setting.Scanner && scannerOf(q).Hardening == nil {
		return fmt.Errorf("--hardening scanner: %s states no polynomial, as only Nikon's files do: give auto, or coefficients", q.scan.Name)
	}
	return nil
}

func hardeningStage(q inquiry, r *Recipe) (prepare.Stage, error) {
	p := r.hardening
	if p == nil {
		return prepare.Stage{}, nil
	}
	// The survey shows most of the range. The rest is checked as it comes.
	limit := p.RisesTo()
	refuse := func(largest float64) error {
		return fmt.Errorf("--hardening %s rises only up to an attenuation of %.3g, and the scan reaches %.3g: "+
			"thicker parts would read as thinner ones, so give other coefficients", setting.Hardening.Text(*q.decided), limit, largest)
	}
	if _, largest := r.signal.surveyed.Extremes(); largest > limit && setting.Zingers.AtPreset(r.Settings) && setting.Phase.AtPreset(r.Settings) {
		return prepare.Stage{}, refuse(largest)
	}
	return prepare.Stage{Apply: func(_ context.Context, t prepare.Task) error {
		if largest := float64(p.Apply(t.Dst, t.Src.Line(t.Rows.Start, t.View))); largest > limit {
			return refuse(largest)
		}
		return nil
	}}, nil
}

// decideHardening returns the polynomial that the setting comes to, or nil. The recipe still lacks its chain.
func decideHardening(ctx context.Context, q inquiry, r Recipe) (correct.Polynomial, error) {
	curve, source := setting.Hardening.In(q.given), "as given"
	switch curve.Word {
	case setting.None:
		return nil, nil
	case setting.Scanner:
		own := scannerOf(q)
		q.Notef("hardening: %s (from %s)", polynomialText(own.Hardening), own.Path)
		return own.Hardening, nil
	case setting.Auto:
		fit, err := remember(ctx, q, hardeningStep, func(inquiry) (cupping.Fit, error) { return r.fitHardening(ctx) })
		if err != nil {
			return nil, err
		}
		if curve = (setting.Curve{Terms: fit.Terms}); fit.Terms == nil {
			curve.Word = setting.None
		}
		settle(q, setting.Hardening, curve, setting.Guessed)
		switch {
		case fit.Doubt != "":
			q.Warnf(notice.Hardening, "--hardening auto does nothing, since %s: try coefficients, as with "+
				"tomogl sweep --vary hardening=0:0.4:0.05", fit.Doubt)
			return nil, nil
		case fit.Terms == nil:
			q.Notef("hardening: --hardening none (the material is flat to %.2g%%)", 100*math.Abs(fit.Cupping))
			return nil, nil
		}
		source = fmt.Sprintf("--hardening %v, fitted to %.3g%% of cupping", curve, 100*fit.Cupping)
	}
	p := slices.Concat(correct.Polynomial{0, 1}, curve.Terms)
	q.Notef("hardening: %s (%s)", polynomialText(p), source)
	return p, nil
}

func polynomialText(p correct.Polynomial) string {
	text := ""
	for power, term := range p {
		if term != 0 {
			name := map[int]string{0: "", 1: " p"}[power]
			if power > 1 {
				name = fmt.Sprint(" p^", power)
			}
			text += fmt.Sprintf(" %c %.6g%s", map[bool]rune{true: '+', false: '-'}[term > 0], math.Abs(term), name)
		}
	}
	return "p becomes" + strings.TrimPrefix(strings.Replace(text, " + 1 p ", " + p ", 1), " +")
}

// fitHardening fits the polynomial to fixed rows, after every other correction.
func (r Recipe) fitHardening(ctx context.Context) (_ cupping.Fit, err error) {
	const count, few = 5, 0.02
	t, offsetAxis := r.Selection.sampled(r.Trajectory), r.Plan.Settings().OffsetAxis
	switch {
	case t.Orbit == geometry.Laminography || t.Orbit == geometry.Irregular:
		return cupping.Fit{}, fmt.Errorf("--hardening auto needs rays that run across the axis, and this scan's orbit is %s: give it coefficients", t.Orbit)
	case len(r.Plan.Warnings()) > 0:
		return cupping.Fit{Doubt: "the missing angles leave no material flat"}, nil
	}
	q := r.reopen()
	rows, err := newFinder(q, r.Selection, r.signal).Telling(ctx, count)
	if err != nil {
		return cupping.Fit{}, err
	}
	_, height, _ := q.shape()
	for i := range rows {
		rows[i] = min(rows[i]/r.Selection.RowBin, height/r.Selection.RowBin-1)
	}
	rows = slices.Compact(rows)
	planes, held := len(rows), int64(0)
	var rebinning *cupping.Rebinning
	if !t.Level() || !t.Square() {
		rebinning = cupping.NewRebinning(t, rows, offsetAxis)
		t, rows, held = rebinning.Trajectory, rebinning.Rows, rebinning.Memory()
		r.Selection.Views, r.Selection.Angles = subset.Pick(r.Selection.Views, rebinning.Views), subset.Pick(r.Selection.Angles, rebinning.Views)
	}
	if r.chain, err = decideChain(q, &r); err != nil {
		return cupping.Fit{}, err
	}
	settings := recon.RowSettings(t)
	settings.OffsetAxis = offsetAxis
	search, err := cupping.New(settings, planes, r.Resources.Threads, r.Resources.Memory/4)
	if err != nil {
		return cupping.Fit{}, err
	}
	defer debug.FreeOSMemory() // or the collector would keep its garbage beside the slabs
	defer search.Close()
	reading, fitting := search.Memory()
	lines, need := r.openSinograms(rows, reading+held)
	defer lines.Close()
	if err := sample.Afford(r.Resources, "--hardening auto", max(need, fitting+held), "its coefficients"); err != nil {
		return cupping.Fit{}, err
	}
	each := func(visit func(sinogram []float32) error) error {
		return lines.Each(ctx, func(sinogram []float32, _ recon.Scan) error { return visit(sinogram) })
	}
	if rebinning != nil {
		if err := each(rebinning.Take); err != nil {
			return cupping.Fit{}, err
		}
		each = rebinning.Each
	}
	edges, largest := survey.EdgeMeter{Settings: settings}, float32(0)
	err = each(func(sinogram []float32) error {
		edges.Add(sinogram)
		largest = max(largest, slices.Max(sinogram))
		return nil
	})
	if err != nil {
		return cupping.Fit{}, err
	}
	if edges.Share() > few {
		return cupping.Fit{Doubt: "the detector's edge does not read as air, which cups a slice too"}, nil
	}
	if err := each(func(sinogram []float32) error { return search.Add(ctx, sinogram, largest) }); err != nil {
		return cupping.Fit{}, err
	}
	lines.Close()
	return search.Fit(ctx)
}
