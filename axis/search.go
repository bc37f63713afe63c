package axis

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/axis/internal/mirror"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// searcher holds the tables and each goroutine's scratch space for one scan.
type searcher struct {
	Scan
	plan    *mirror.Plan
	workers []worker
	even    bool // it leaves out the lopsided columns
}

type worker struct {
	matcher      *mirror.Matcher
	lines, pairs []float32
	rebinned     []float32
}

// finding is what one row says.
type finding struct {
	row      float64
	evidence []float32
	peaks    []mirror.Peak // the highest first
	lopsided []bool        // nil but in a full turn
}

func newSearcher(scan Scan, even bool) *searcher {
	// Each worker takes about 2 kB for each column.
	const mostColumns = 1 << 15
	threads := min(parallel.Threads(scan.Threads), len(scan.Rows), max(1, mostColumns/scan.Columns))
	return &searcher{Scan: scan, plan: mirror.NewPlan(scan.Columns), workers: make([]worker, threads), even: even}
}

func findParallel(ctx context.Context, search *searcher) (Result, error) {
	scan := search.Scan
	turn := newCircle(scan.Angles, Views(scan, mostViews))
	method := newMethod(turn, scan.Columns, 1)
	sinogram := func(_ *worker, row int) []float32 { return scan.sinogram(row) }
	result, err := search.run(ctx, method, sinogram)
	if err == nil && result.Doubt != "" && method.gap > 2*turn.step {
		balanced, ok := balance(scan, turn)
		if ok && balanced.Error < max(result.Error, math.Abs(result.Center-balanced.Center)/4) {
			balanced.Scores, balanced.Doubt = result.Scores, lacking(method.gap)+", so the axis is taken from the object's center of mass"
			return balanced, nil
		}
	}
	if err != nil || !method.seam || !scan.truncated(turn) {
		return result, err
	}
	wide, err := search.run(ctx, newMethod(turn, scan.Columns, wideObject), sinogram)
	return result.checkedBy(wide), err
}

func lacking(gap float64) string {
	return fmt.Sprintf("the views lack %.3g degrees of a half turn", gap/degree)
}

// run applies a method to the sinogram of each row.
func (s *searcher) run(ctx context.Context, m *method, sinogram func(w *worker, row int) []float32) (Result, error) {
	if !m.bridged || m.gap > 60*degree {
		if m.gap > 0 {
			return s.nothing(lacking(m.gap)), nil
		}
		return s.nothing("no views are near enough to opposite"), nil
	}
	findings := make([]finding, len(s.Rows))
	err := parallel.For(ctx, len(s.workers), len(findings), func(worker, row int) error {
		w := &s.workers[worker]
		if w.matcher == nil {
			w.matcher = s.plan.NewMatcher()
		}
		findings[row] = w.examine(m, sinogram(w, row), s.Columns)
		findings[row].row = s.Rows[row]
		return nil
	})
	if err != nil {
		return Result{}, err
	}
	if m.closed {
		return s.concludeTurn(findings), nil
	}
	return s.conclude(findings, m.gap), nil
}

func resize(buffer *[]float32, n int) []float32 {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer
}

func (w *worker) examine(m *method, sinogram []float32, columns int) finding {
	lines := resize(&w.lines, len(m.lines)*columns)
	for i, views := range m.lines {
		views.sum(lines[i*columns:][:columns], sinogram)
	}
	w.matcher.Reset()
	var f finding
	if rescale(lines) {
		if removeStripes(lines, m.widths); m.closed {
			f.lopsided = lopsided(lines, m.widths)
		}
		for i := range m.tests {
			w.matcher.Add(w.comparison(m, i, columns))
		}
	}
	f.evidence = w.matcher.Evidence()
	for _, point := range summits(f.evidence, 12) {
		f.peaks = append(f.peaks, w.matcher.Refine(f.evidence, point))
	}
	return f
}

// comparison makes the lines of one of a method's tests.
func (w *worker) comparison(m *method, index, columns int) mirror.Comparison {
	t := m.tests[index]
	space := resize(&w.pairs, (len(t.blends)+1)*columns)
	t.Lines = slices.Collect(slices.Chunk(space[columns:], columns))
	for i, views := range t.blends {
		views.sum(t.Lines[i], w.lines)
	}
	for side := 0; side < 2 && t.centred; side++ {
		m.tests[index-1].blends[side].sum(space[:columns], w.lines)
		for i := side; i < len(t.Lines); i += 2 {
			for k, mean := range space[:columns] {
				t.Lines[i][k] -= mean
			}
		}
	}
	return t.Comparison
}

// summits returns the points of up to n positive local maxima, the highest first.
func summits(curve []float32, n int) (points []int) {
	for i := 1; i < len(curve)-1; i++ {
		if curve[i] > 0 && curve[i] > curve[i-1] && curve[i] >= curve[i+1] {
			points = append(points, i)
		}
	}
	slices.SortFunc(points, func(a, b int) int { return cmp.Or(cmp.Compare(curve[b], curve[a]), a-b) })
	return points[:min(n, len(points))]
}

// nearest returns the highest peak that is within its error and some slack of a column.
func (f finding) nearest(column, slack float64) (mirror.Peak, bool) {
	for _, peak := range f.peaks {
		if !math.IsInf(peak.Error, 0) && math.Abs(peak.Column-column) <= slack+float64(3*peak.Error) {
			return peak, true
		}
	}
	return mirror.Peak{}, false
}
