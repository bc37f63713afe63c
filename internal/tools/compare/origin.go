package compare

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"sync"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/trace"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// tracedStages are those that report lines, in their order.
var tracedStages = []trace.Stage{trace.Normalise, trace.Filter, trace.Quantise}

// Origin is where two backends first differ on a slab.
type Origin struct {
	Stage trace.Stage `json:"stage"`
	// Sample is nil for the backprojection, whose output is the slices.
	Sample *OriginSample `json:"sample"`
}

// OriginSample is the first sample that differs in a stage's output. Its view and
// column count within the selection, and its row in the detector, after binning.
type OriginSample struct {
	View   int       `json:"view"`
	Row    int       `json:"row"`
	Column int       `json:"column"`
	Values [2]Number `json:"values"`
	// Lines counts the views of a row that differ, out of the stage's AllLines.
	Lines    int `json:"lines_differing"`
	AllLines int `json:"lines"`
}

// verdict names the stage. The origin may be nil.
func (o *Origin) verdict() string {
	if o == nil {
		return "no stage differs when the slab is made again: the fault comes and goes, as a race or bad memory does"
	}
	return "first stage that differs: " + string(o.Stage)
}

func (o *Origin) String() string {
	text := o.verdict() + "\n"
	if o != nil && o.Sample != nil {
		s := o.Sample
		text += fmt.Sprintf("  in %d of %d lines, first at view %d, row %d, column %d: %.9g against %.9g\n",
			s.Lines, s.AllLines, s.View, s.Row, s.Column, s.Values[0], s.Values[1])
	}
	return text
}

// lineID names what a stage makes of one view of one of a slab's rows.
type lineID struct{ stage, view, row int }

func (a lineID) compare(b lineID) int {
	return cmp.Or(a.stage-b.stage, a.view-b.view, a.row-b.row)
}

// tracer makes one slab on two backends.
type tracer struct {
	backends [2]recon.Backend
	dst      [2][]float32
	plan     *recon.Plan
	scan     recon.Scan
	seed     maphash.Seed
}

// Locate makes a slab on two backends, each into its half of dst, and returns where they
// first differ, or nil. The sample's row counts within the slab.
func Locate(ctx context.Context, a, b recon.Backend, dst []float32, plan *recon.Plan, scan recon.Scan) (
	*Origin, error,
) {
	t := tracer{
		[2]recon.Backend{a, b}, [2][]float32{dst[:len(dst)/2], dst[len(dst)/2:]}, plan, scan, maphash.MakeSeed(),
	}
	// Only a hash is kept of each of B's lines, so a slab of any size can be traced.
	hashes := map[lineID]uint64{}
	counts := make([]int, len(tracedStages))
	err := t.run(ctx, 1, func(id lineID, line []float32) {
		hashes[id] = t.hash(line)
		counts[id.stage]++
	})
	if err != nil {
		return nil, err
	}

	var first lineID
	var firstLine []float32
	wrong := make([]int, len(tracedStages))
	err = t.run(ctx, 0, func(id lineID, line []float32) {
		if want := hashes[id]; want == 0 || want == t.hash(line) {
			return
		}
		delete(hashes, id) // another copy of the line does not count again
		wrong[id.stage]++
		if firstLine == nil || id.compare(first) < 0 {
			first, firstLine = id, slices.Clone(line)
		}
	})
	switch {
	case err != nil:
		return nil, err
	case firstLine != nil:
		sample := &OriginSample{
			View: first.view, Row: first.row, Lines: wrong[first.stage], AllLines: counts[first.stage],
		}
		return &Origin{tracedStages[first.stage], sample}, t.findColumn(ctx, sample, first, firstLine)
	case firstDifference(t.dst[0], t.dst[1]) >= 0:
		return &Origin{Stage: trace.Backproject}, nil
	}
	return nil, nil
}

func (t tracer) hash(line []float32) uint64 { return maphash.Bytes(t.seed, mem.Cast[byte](line)) | 1 }

// run makes the slab on one side, and gives visit its lines one at a time.
func (t tracer) run(ctx context.Context, side int, visit func(lineID, []float32)) error {
	var mutex sync.Mutex
	ctx = trace.With(ctx, func(stage trace.Stage, view, row int, line []float32) {
		mutex.Lock()
		defer mutex.Unlock()
		visit(lineID{slices.Index(tracedStages, stage), view, row}, line)
	})
	_, err := t.backends[side].Reconstruct(ctx, t.dst[side], t.plan, t.scan)
	return err
}

// findColumn makes B's side again, for the samples of the one line in which A's differ.
func (t tracer) findColumn(ctx context.Context, sample *OriginSample, wanted lineID, got []float32) error {
	tables := contract.Of(t.plan)
	starts := map[trace.Stage]int{trace.Filter: tables.Kept().From, trace.Quantise: tables.Used.From}
	return t.run(ctx, 1, func(id lineID, line []float32) {
		if id != wanted {
			return
		}
		k := max(firstDifference(got, line), 0)
		sample.Column, sample.Values = starts[tracedStages[id.stage]]+k, [2]Number{Number(got[k]), Number(line[k])}
	})
}

// firstDifference returns the first index at which the bits differ, or -1.
func firstDifference(a, b []float32) int {
	for i := range a {
		if math.Float32bits(a[i]) != math.Float32bits(b[i]) {
			return i
		}
	}
	return -1
}
