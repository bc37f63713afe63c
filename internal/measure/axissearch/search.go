// Package axissearch finds the rotation axis in a scan's frames. It chooses the lines that package axis is given,
// for every trajectory, and repeats the search on upright frames for a tilt.
package axissearch

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/axis"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// What the search for the axis reads depends on the input's shape alone, never
// on its format or the memory budget. These bound it.
const (
	searchSamples = 2 << 20 // held at once, in sinograms
	// A compressed frame is decoded whole for a few of its rows. So the first look
	// takes the views that hold quickPixels, but at least quickViews.
	quickPixels, quickViews = 16 << 20, 96
	// The second look averages closerDepth rows in each of closerBands places.
	closerBands, closerDepth = 13, 4
	preciseEnough            = 0.2 // in columns
)

const degree = math.Pi / 180

// Finder searches for the rotation axis.
type Finder struct {
	sample.Reader
	Bench  *geometry.Trajectory
	Angles []float64 // of all the file's views
	// Views are those in use, and InUse the file's columns from the first to the last that is.
	Views []int
	InUse stack.Range
	// FullTurn is set if those views go all round, and AutoTilt if the tilt is to be found too.
	FullTurn, AutoTilt bool
}

// MiddleRow returns the row at which the center holds if frames are turned.
func (f Finder) MiddleRow() float64 {
	_, rows, _ := f.Shape()
	return recon.Middle(rows)
}

// CenterRow returns the row that the central ray meets.
func (f Finder) CenterRow() int { return int(units.Round(f.Bench.CenterRow(), 1e6)) }

// Telling returns up to that many rows that show the object, and whose rays are nearly level.
func (f Finder) Telling(ctx context.Context, count int) ([]int, error) {
	if f.Bench.RowSlope() > 0 {
		return f.rowsNearSource(count), nil
	}
	return f.busyBands(ctx, count, probe{views: f.Views, depth: 1, columns: f.InUse})
}

// find searches the views and columns in use. If those leave a doubt it
// tries all of them, since the selection may have cut away what shows the axis.
func (f Finder) find(ctx context.Context) (*Axis, error) {
	views, _, width := f.Shape()
	best, err := f.findIn(ctx, nil, f.Views, f.InUse)
	if err != nil || !best.Doubtful || len(f.Views) == views && f.InUse.Len() == width {
		return best, err
	}
	return f.findIn(ctx, best, subset.Count(0, views), stack.Range{Stop: width})
}

// findIn looks at a few of some views in fixed rows, and only if that is not enough,
// at more of them in the rows with most signal. It returns best unless it does better.
func (f Finder) findIn(ctx context.Context, best *Axis, views []int, columns stack.Range) (*Axis, error) {
	_, height, width := f.Shape()
	// Very wide lines leave room for fewer rows.
	rows := func(most int) int { return min(most, max(3, searchSamples/(quickViews*width))) }
	quick := f.quickProbe(views, columns, rows(sample.FirstRows))
	a, err := f.search(ctx, quick)
	if err != nil {
		return nil, err
	}
	best = best.or(a)
	if a.Scores == nil || !a.Doubtful && a.Error <= preciseEnough && len(a.Rows) >= min(3, height/closerBands) {
		return best, nil
	}
	closer := probe{views: views, depth: max(1, min(closerDepth, height/closerBands)), columns: columns}
	if closer.bands, err = f.busyBands(ctx, rows(closerBands), closer); err != nil {
		return nil, err
	}
	closer.views = f.tellingViews(views, 2*searchSamples/len(closer.bands)/width)
	if len(closer.views) <= len(quick.views) && slices.Equal(closer.bands, quick.bands) {
		return best, nil
	}
	if a, err = f.search(ctx, closer); err != nil {
		return nil, err
	}
	return best.or(a), nil
}

// quickProbe returns a few of some views in that many fixed rows.
func (f Finder) quickProbe(views []int, columns stack.Range, rows int) probe {
	_, height, width := f.Shape()
	p := probe{bands: f.firstRows(rows), depth: 1, columns: columns}
	p.views = f.tellingViews(views, min(max(quickViews, quickPixels/height/width), searchSamples/len(p.bands)/width))
	return p
}

// firstRows returns that many rows for the first look. The rows of a cone beam are
// fans only near the source's plane. Over a full turn their errors cancel, and the
// whole height shows a tilt, so only a short scan keeps to that plane.
func (f Finder) firstRows(count int) []int {
	_, height, _ := f.Shape()
	if f.FullTurn || f.AutoTilt {
		return sample.FixedRows(count, height)
	}
	return f.rowsNearSource(count)
}

// rowsNearSource returns that many of the rows whose rays are nearly level. Only a cone has others.
func (f Finder) rowsNearSource(count int) []int {
	const slope, leastReach = 0.035, 8 // 2 degrees; rows
	_, height, _ := f.Shape()
	near := int(min(2*max(leastReach, slope/f.Bench.RowSlope()), float64(height)))
	rows := sample.FixedRows(count, near)
	for i := range rows {
		rows[i] += min(max(f.CenterRow()-near/2, 0), height-near)
	}
	return rows
}

// geometry returns that of some views, for package axis.
func (f Finder) geometry(views []int) axis.Scan {
	return axis.Scan{Angles: subset.Pick(f.Angles, views), SourceDetector: f.Bench.Distance(), Threads: f.Resources.Threads}
}

// tellingViews returns about limit of some views, those that tell most of the axis.
func (f Finder) tellingViews(views []int, limit int) []int {
	return subset.Pick(views, axis.Views(f.geometry(views), max(limit, quickViews/2)))
}

// search returns what a probe shows.
func (f Finder) search(ctx context.Context, p probe) (*Axis, error) {
	var buffer mem.Buffer
	defer buffer.Free()
	scan, err := f.read(ctx, &buffer, p)
	if err != nil {
		return nil, err
	}
	var result axis.Result
	if f.Bench.Curved || f.Bench.Slant != 0 {
		result, err = f.searchStraightened(ctx, scan, p.columns.Start)
	} else {
		result, err = axis.Find(ctx, scan)
	}
	return newAxis(result, p, f.Bench.Aspect()), err
}

// read reads a probe into buffer, for package axis.
func (f Finder) read(ctx context.Context, buffer *mem.Buffer, p probe) (axis.Scan, error) {
	lines, err := p.read(ctx, f.Reader, buffer)
	scan := f.geometry(p.views)
	scan.Columns, scan.Sinograms = p.columns.Len(), lines.Data
	for _, first := range p.bands {
		scan.Rows = append(scan.Rows, float64(2*first+p.depth-1)/2*f.Bench.Aspect())
	}
	return scan, err
}

// busyBands returns up to count bands of the probe's depth, spread over the rows that see an object.
func (f Finder) busyBands(ctx context.Context, count int, p probe) ([]int, error) {
	const glances, mostBands = 4, 128
	_, height, width := f.Shape()
	all := sample.FixedRows(min(mostBands, max(count, searchSamples/glances/width)), height/p.depth)
	for i := range all {
		all[i] *= p.depth
	}
	if len(all) <= count {
		return all, nil
	}
	glance := probe{views: subset.Pick(p.views, subset.Spread(glances, len(p.views))), bands: all, depth: 1, columns: p.columns}
	var buffer mem.Buffer
	defer buffer.Free()
	lines, err := glance.read(ctx, f.Reader, &buffer)
	if err != nil {
		return nil, err
	}
	reliefs := make([]float64, len(all))
	for band := range all {
		for view := range glance.views {
			reliefs[band] += relief(lines.Line(band, view))
		}
	}
	var busy []int
	for band, least := 0, min(slices.Max(reliefs), slices.Max(reliefs)/4); band < len(all); band++ {
		if !(reliefs[band] < least) {
			busy = append(busy, all[band])
		}
	}
	return subset.Pick(busy, subset.Spread(count, len(busy))), nil
}

// relief returns how much a line rises and falls from block to block, beyond what its noise explains.
func relief(line []float32) (sum float64) {
	const blocks = 32
	size := max(2, len(line)/blocks) &^ 1
	var level, noise float64
	for first := 0; first+size <= len(line); first += size {
		// The difference of even and odd columns has the noise of their sum, without the object.
		var even, odd float64
		for k := first; k < first+size; k += 2 {
			even, odd = even+float64(line[k]), odd+float64(line[k+1])
		}
		if first > 0 {
			sum += math.Abs(even+odd-level) - math.Abs(even-odd-noise)
		}
		level, noise = even+odd, even-odd
	}
	return sum
}
