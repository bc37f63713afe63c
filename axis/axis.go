package axis

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/recon"
)

// Scan is the sinograms of a few detector rows.
type Scan struct {
	// Columns is the detector's width.
	Columns int
	// Angles holds each view's angle in radians, as in [recon.Settings].
	Angles []float64
	// Sinograms holds attenuation in (row, view, column) order, as cpu.Normalize
	// stores it. Rows that see no object do no harm.
	Sinograms []float32
	// Rows holds the place of each sinogram on the detector, in the unit of the
	// columns. Nil means 0, 1, 2 and so on.
	Rows []float64
	// SourceDetector is the distance from the source of a fan beam to its flat
	// detector, in columns; 0 means a parallel beam. At the angle a the columns run
	// along (cos a, sin a), and the source lies towards (sin a, -cos a). Of a cone
	// beam, pass the rows next to the plane of the source.
	SourceDetector float64
	// Threads is the number of goroutines; 0 means one for each processor.
	Threads int
}

// Result is where the axis is, and how sure that is.
type Result struct {
	// Center is the axis's column at the row Row, to a hundredth. It is the
	// detector's middle if the scan tells nothing.
	Center, Row float64
	// Error is an estimate of the standard error of Center, in columns.
	Error float64
	// Confidence runs from 0 to 1. It is below one half exactly if there is a Doubt.
	Confidence float64
	// Doubt says why Center may be wrong. It is empty if the result is sound.
	Doubt string

	// Tilt is the angle of the axis in the detector's plane, in radians. It is
	// positive if the axis's column grows with the row. TiltError is its standard
	// error, or 0 if fewer than three rows show the axis, which leaves Tilt 0.
	// The rows of a round object hide a tilt or overstate it, which TiltError allows for.
	Tilt, TiltError float64
	// DriftError is TiltError without that: a Tilt well beyond it shows that the axis leans, if not how much.
	DriftError float64
	// Tilted is set if Tilt is well beyond DriftError, and moves the axis by half a
	// column or more between the rows.
	Tilted bool

	// Scores[i] is the evidence for an axis at column i/2 of the row Row, as the
	// logarithm of a likelihood ratio. It is nil if no views could be compared.
	Scores []float32
	// Rows has what each sinogram says on its own, in their order.
	Rows []Row

	// lopsided is set if the mean of a full turn is far from symmetric about Center.
	fullTurn, lopsided bool
}

// Row is the axis in one sinogram.
type Row struct {
	// Row is the sinogram's place on the detector.
	Row float64
	// Center and its Error are 0 unless the row is Used.
	Center, Error float64
	// Used is set if the row shows the axis, and agrees with the others.
	Used bool
}

// The search needs this much to try at all, and gains nothing from more views than mostViews.
const (
	fewestColumns = 8
	fewestViews   = 4
	mostViews     = 4096
)

// Find searches a scan for its axis. A scan that does not show it is no error,
// but gives a result with a Doubt.
func Find(ctx context.Context, scan Scan) (Result, error) {
	if err := scan.check(); err != nil {
		return Result{}, err
	}
	scan = scan.withRows()
	find := findParallel
	if scan.SourceDetector > 0 {
		find = findFan
	}
	result, err := scan.nothing(fmt.Sprintf("the search needs %d columns and %d views", fewestColumns, fewestViews)), error(nil)
	if !scan.tooSmall() {
		result, err = find(ctx, newSearcher(scan, false))
	}
	if err == nil && result.fullTurn && (result.lopsided || result.Doubt != "" && !result.Reversed()) {
		var even Result
		even, err = find(ctx, newSearcher(scan, true))
		result = result.orEven(even, scan.chance())
	}
	if result.DriftError > 0 {
		result.TiltError = tiltError(result, scan.tiltShare(result.Rows))
	}
	// A simulated or a well aligned scan gets its exact middle.
	if middle := recon.Middle(scan.Columns); math.Abs(result.Center-middle) <= min(max(2*result.Error, 0.055), 0.1) {
		result.Center = middle
	}
	result.Center = math.Round(result.Center*100) / 100
	return result, err
}

// Views returns about limit of a scan's views, rising: those that tell most of
// the axis. A caller that has yet to read the scan can pass [Find] only these.
// Of the scan, it uses the angles, and whether the beam is a fan.
func Views(scan Scan, limit int) []int {
	all := make([]int, len(scan.Angles))
	for i := range all {
		all[i] = i
	}
	limit = max(limit, 16)
	if len(all) <= limit || slices.ContainsFunc(scan.Angles, notFinite) {
		return all
	}
	turn := newCircle(scan.Angles, all)
	var views []int
	switch {
	case scan.SourceDetector > 0:
		views = turn.evenViews(limit)
	case turn.overlaps():
		views = turn.oppositeViews(limit)
	default:
		views = turn.seamViews(limit)
	}
	slices.Sort(views)
	return slices.Compact(views)
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

// size returns the number of samples in a sinogram.
func (s Scan) size() int { return len(s.Angles) * s.Columns }

func (s Scan) sinogram(row int) []float32 { return s.Sinograms[row*s.size():][:s.size()] }

func (s Scan) tooSmall() bool { return s.Columns < fewestColumns || len(s.Angles) < fewestViews }

// withRows returns the scan with its Rows spelled out.
func (s Scan) withRows() Scan {
	if s.Rows == nil {
		s.Rows = make([]float64, len(s.Sinograms)/s.size())
		for i := range s.Rows {
			s.Rows[i] = float64(i)
		}
	}
	return s
}

func (s Scan) check() error {
	switch {
	case s.Columns < 1 || s.Columns > recon.MaxColumns || len(s.Angles) < 1 || len(s.Angles) > recon.MaxViews:
		return fmt.Errorf("axis: a scan has 1 to %d columns and 1 to %d views, not %d and %d", recon.MaxColumns, recon.MaxViews, s.Columns, len(s.Angles))
	case len(s.Sinograms) == 0 || len(s.Sinograms)%s.size() != 0:
		return fmt.Errorf("axis: %d samples are not sinograms of %d views and %d columns", len(s.Sinograms), len(s.Angles), s.Columns)
	case s.Rows != nil && len(s.Rows) != len(s.Sinograms)/s.size():
		return fmt.Errorf("axis: there are %d rows for %d sinograms", len(s.Rows), len(s.Sinograms)/s.size())
	case slices.ContainsFunc(s.Angles, notFinite) || slices.ContainsFunc(s.Rows, notFinite):
		return errors.New("axis: an angle or a row is not finite")
	case notFinite(s.SourceDetector) || s.SourceDetector < 0:
		return fmt.Errorf("axis: the distance from source to detector is %g columns, and must be positive, or 0 for a parallel beam", s.SourceDetector)
	}
	return nil
}

// nothing returns the result of a scan that tells nothing, for that reason.
func (s Scan) nothing(doubt string) Result {
	result := Result{Center: recon.Middle(s.Columns), Error: float64(s.Columns) / 2, Doubt: doubt + ", so the detector's middle is taken"}
	result.Row = (slices.Min(s.Rows) + slices.Max(s.Rows)) / 2
	for _, row := range s.Rows {
		result.Rows = append(result.Rows, Row{Row: row})
	}
	return result
}
