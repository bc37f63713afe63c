package decide

import (
	"errors"
	"iter"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/jsonobject"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// correction is what a setting does to the samples. It is on unless the setting has its default.
// Each has a file correct_NAME.go, which registers it. Only stage or place must be set.
type correction struct {
	// check refuses, before anything is read, what cannot be done.
	check func(q inquiry) error
	// stated reports whether the input turns it on, though its setting has its default.
	stated func(r *Recipe) bool
	// stage returns the correction's work, for lines with the columns of [Recipe.readColumns].
	// It is empty if there turns out to be none.
	stage func(q inquiry, r *Recipe) (prepare.Stage, error)
	// place returns the chain so far with its stages, if those may come before others.
	place func(q inquiry, r *Recipe, chain prepare.Chain) (prepare.Chain, error)
	// facts returns what the decisions say of it, beyond its settings.
	facts func(settings setting.Values) jsonobject.Object
	// counters are those of its stage, and tell words their totals.
	counters []counter
	tell     func(t notice.Teller, r *Recipe, counts prepare.Counts)
}

var corrections = map[*setting.Row]correction{}

func register(row *setting.Row, c correction) { corrections[row] = c }

// inOrder yields the corrections in the order of their rows in the table, and whether each is on.
func inOrder(settings setting.Values) iter.Seq2[correction, bool] {
	return func(yield func(correction, bool) bool) {
		for _, row := range setting.Table() {
			c, registered := corrections[row]
			if registered && !yield(c, !row.AtPreset(settings)) {
				return
			}
		}
	}
}

func checkCorrections(q inquiry) (err error) {
	for _, row := range setting.Table() {
		if row.Of != nil && row.Of.AtPreset(q.given) && row.Given(q.given) && !row.AtPreset(q.given) {
			q.Warnf(notice.UnusedSetting, "--%s does nothing without --%s", row.Name, row.Of.Name)
		}
	}
	for c, on := range inOrder(q.given) {
		if on && c.check != nil {
			err = errors.Join(err, c.check(q))
		}
	}
	return err
}

// decideChain returns the corrections that are on, followed by the crop and the binning.
func decideChain(q inquiry, r *Recipe) (chain prepare.Chain, err error) {
	for c, on := range inOrder(r.Settings) {
		if !on && (c.stated == nil || !c.stated(r)) {
			continue
		}
		var stage prepare.Stage
		if c.place != nil {
			chain, err = c.place(q, r, chain)
		} else {
			stage, err = c.stage(q, r)
		}
		if err != nil {
			return nil, err
		}
		if stage.Apply != nil {
			chain = append(chain, stage)
		}
	}
	if s, columns := r.Selection, r.readColumns(); columns.Len() != s.Width {
		bin := prepare.Bin{
			Start: s.Columns.Start - columns.Start, Step: s.Columns.Step, Width: s.Width, Rows: s.RowBin, Columns: s.Bin,
		}
		chain = append(chain, bin.Stage())
	}
	return chain, chain.Check()
}

// order returns the angles by which the selected views are neighbours. Those of an irregular orbit or a stack follow each other.
func (r *Recipe) order() []float64 {
	if r.Trajectory.Orbit == geometry.Irregular || r.Trajectory.Orbit == geometry.Stack {
		return recon.EvenAngles(len(r.Selection.Views), 2*math.Pi)
	}
	return r.Selection.Angles
}

// readColumns returns the file's columns that are read: from the first to the last that is used, the air's too.
func (r *Recipe) readColumns() stack.Range {
	columns := stack.Range{Start: r.Selection.Columns.Start, Stop: r.Selection.lastColumn() + 1}
	for _, column := range r.signal.Air {
		columns = stack.Range{Start: min(columns.Start, column), Stop: max(columns.Stop, column+1)}
	}
	return columns
}

func correctionFacts(settings setting.Values) (facts jsonobject.Object) {
	for c, on := range inOrder(settings) {
		if on && c.facts != nil {
			facts = append(facts, c.facts(settings)...)
		}
	}
	return facts
}
