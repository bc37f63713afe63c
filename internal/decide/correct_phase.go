package decide

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
)

const opaque = "opaque"

func init() {
	register(setting.Phase.Row, correction{
		check: checkPhase, stage: phaseStage, tell: tellOpaque,
		counters: []counter{{name: opaque, json: "opaque_samples", label: "Opaque samples"}},
	})
}

// checkPhase takes what the input states, and names all that is missing at once.
func checkPhase(q inquiry) error {
	var missing []string
	need := func(has bool, example string) {
		if !has {
			missing = append(missing, example)
		}
	}
	need(setting.DeltaBeta.In(q.given) > 0, "--delta-beta 500")
	need(givenOr(q, setting.Energy, q.scan.Energy) > 0, "--energy 25keV")
	need(givenOr(q, setting.Distance, setting.Length(q.scan.Distance)) > 0, "--propagation-distance 100mm")
	need(knowsPixelSize(q), "--pixel-size 0.65um")
	if missing != nil {
		return fmt.Errorf("--phase paganin needs more than the input and the settings tell: add your own values for %s",
			strings.Join(missing, " "))
	}
	return nil
}

func phaseStage(q inquiry, r *Recipe) (prepare.Stage, error) {
	_, rows, _ := q.shape()
	columns, distance := r.readColumns().Len(), float64(setting.Distance.In(r.Settings))
	// A point source gives the fringes of a parallel beam in which both lengths are smaller by the magnification.
	t := r.Trajectory
	magnification := units.Tidy(t.Magnification())
	p := correct.Paganin{
		DeltaBeta: setting.DeltaBeta.In(r.Settings), Energy: setting.Energy.In(r.Settings),
		Distance: distance / magnification, PixelSize: t.PixelWidth / magnification, Aspect: t.Aspect(),
	}
	filter, err := correct.NewPhaseFilter(p, rows, columns)
	if err != nil {
		return prepare.Stage{}, fmt.Errorf("--phase: %w", err)
	}
	q.Notef("phase: Paganin with delta/beta %g, %.6gkeV (%s) and a distance of %s (%s), which smooths over %.3g pixels",
		p.DeltaBeta, p.Energy, q.origin(setting.Energy.Row, "the file's own"),
		units.FormatLength(distance), q.origin(setting.Distance.Row, "the file's own"), p.Length())
	if p.Length() < 0.1 || p.Length() > float64(columns)/4 {
		q.Warnf(notice.PhaseLength, "phase retrieval smooths over %.3g of the %d columns, which is unusual: "+
			"check --energy, --propagation-distance and --pixel-size", p.Length(), columns)
	}
	_, tile := filter.Needs(0, 1)
	return prepare.Stage{
		Unit: prepare.Frames, Rows: filter.Needs, Costly: true, Counter: opaque,
		// The scratch space grows with the rows that are read, from that of one tile.
		Memory: func(rows, _ int) int64 { return 4 * int64(filter.Scratch(0, 1)) * int64(max(tile, rows)) / int64(tile) },
		Apply:  func(_ context.Context, t prepare.Task) error { return retrieve(filter, t) },
	}, nil
}

func retrieve(filter *correct.PhaseFilter, t prepare.Task) error {
	scratch, err := t.Scratch(filter.Scratch(t.Rows.Start, t.Rows.Stop))
	if err != nil {
		return err
	}
	found, err := filter.Apply(t.Dst, t.Src.Frame(t.View, t.Src.Rows), scratch, t.Rows.Start, t.Rows.Stop)
	if found == 0 {
		return err
	}
	row := t.Rows.Start
	for line := range slices.Chunk(t.Dst, t.Src.Columns) {
		for _, value := range line {
			if value == correct.Opaque {
				t.Count(row, 1)
			}
		}
		row++
	}
	return err
}

func tellOpaque(t notice.Teller, r *Recipe, counts prepare.Counts) {
	if n := counts[opaque]; n > 0 {
		t.Warnf(notice.Opaque, "phase retrieval found no beam in %s (%.2g%%), and gave them an attenuation of %d: "+
			"it needs true transmission, so check --signal and the flats",
			notice.Count(n, "sample"), r.percent(n), correct.Opaque)
	}
}
