// Package fit tells whether a geometry explains a scan's frames, and whether another explains them better.
//
// It solves a coarse copy of the scan by least squares, and measures what is left. So coarse a volume cannot absorb a wrong
// geometry. A real scan leaves more than its noise, so what counts is how much a change of the geometry lowers that misfit.
// Every result has the same bits on every machine.
package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// Scan is the frames that are fitted.
type Scan struct {
	// Bench is the geometry that is stated for them.
	Bench Bench
	// Columns are those in use, and Row is the middle of the band that is looked at first.
	Columns geometry.Span
	Row     int
	// Fan is set if each row has a source of its own, and Wide if the object reaches beyond the field of view.
	Fan, Wide bool
	// BeamMoves is set if the views have patterns of a moving beam, which count as noise.
	BeamMoves bool
	// Memory is the bytes that may go into tables. Fewer only cost time.
	Memory int64
	// Read returns the attenuation of some rising views in (view, row, column) order. It shrinks the frames by a
	// triangle that is twice as wide as a new pixel.
	Read func(ctx context.Context, views []int, columns, rows geometry.Sampling) ([]float32, error)
}

// Scale is how much of a scan is copied.
type Scale struct {
	// Columns and Rows are the most that the copy has, and Height the most of the detector's rows that go into those.
	Columns, Rows, Height int
	// Turns is the most that its views span, about the middle of the scan, unless so few turns have too few views.
	Turns float64
	// RowsToSlice is 2, or for twice the work 1, which measures small moves across the rows without bias.
	RowsToSlice int
	// Iterations are those of each solution.
	Iterations int
}

// Copy is some views of a scan, shrunk. One goroutine uses it at a time, and it must be closed.
type Copy struct {
	Scan
	views         []int
	columns, rows geometry.Sampling
	flat          bool // each row is a slice of its own
	scale         Scale
	weights       *weights
	samples       []float32
	// waves has the frames as they are compared, and slopes what a shift by one of the detector's columns, or rows, adds to those.
	waves  []float32
	slopes [2][]float32

	cells, frame []float32
	buffer       mem.Buffer
}

// NewCopy chooses the samples of a copy, which are still to be read. It returns nil if the scan is too small for a fit.
func NewCopy(s Scan, scale Scale) *Copy {
	const fewestColumns, fewestViews, fewestRows, flatRows, unshrunk = 24, 18, 8, 3, 56
	c, b := &Copy{Scan: s, scale: scale}, s.Bench
	views, width := window(b.Angles, scale.Turns, scale.Columns*3/4), s.Columns.To-s.Columns.From
	field := min(2*max(b.Center+0.5-float64(s.Columns.From), float64(s.Columns.To)-0.5-b.Center), 2*float64(width))
	bin := int(math.Ceil(field/float64(min(scale.Columns, len(views)*8/5)) - 0.25))
	bin = max(bin, min(2, 1+width/unshrunk))
	c.columns = geometry.Sampling{Start: s.Columns.From + width%bin/2, Step: 1, Bin: bin, Count: width / bin}
	if len(views) < fewestViews || c.columns.Count < fewestColumns {
		return nil
	}
	c.views = spread(views, max(32, int(field)/bin*3/4))

	// Along steep rays, voxels that are much wider than high would leave gaps.
	steepness := math.Abs(b.LaminoAngle) + float64(math.Abs(b.Convergence)*b.PixelHeight*math.Abs(float64(s.Row)-b.CenterRow()))
	rowBin := max((min(b.Rows, scale.Height)+scale.Rows-1)/scale.Rows, int(min(steepness, 1)*float64(bin)/b.PixelHeight+0.5))
	count := min(b.Rows/rowBin, scale.Rows)
	if c.flat = s.Fan || count < fewestRows; c.flat {
		if steepness*field/2 > 2 || b.Pitch != 0 || b.poses != nil { // the object moves through the rows
			return nil
		}
		count = min(b.Rows, flatRows)
		rowBin = min(b.Rows/count, bin)
	}
	c.rows = geometry.Sampling{Start: min(max(s.Row-count*rowBin/2, 0), b.Rows-count*rowBin), Step: 1, Bin: rowBin, Count: count}
	return c
}

// window returns the views of some turns in the middle of a scan, in the order of their angles, or all if those are too few.
func window(angles []float64, turns float64, fewest int) (views []int) {
	for view := range angles {
		views = append(views, view)
	}
	slices.SortStableFunc(views, func(a, b int) int { return cmp.Compare(angles[a], angles[b]) })
	low, high, span := angles[views[0]], angles[views[len(views)-1]], float64(turns*(2*math.Pi))
	some := slices.DeleteFunc(slices.Clone(views), func(view int) bool {
		return math.Abs(angles[view]-low-(high-angles[view])) > span
	})
	if len(some) < fewest || high-low < 1.25*span {
		return views
	}
	return some
}

// spread returns up to n of some views, with the first and the last, rising. Their steps are uneven, or they could repeat the angles of several turns.
func spread(views []int, n int) (some []int) {
	n = min(n, len(views))
	for i := range n {
		place := float64(i)
		if i > 0 && i < n-1 && len(views) >= 2*n {
			place += float64(math.Mod(place*math.Phi, 1)/2) - 0.25
		}
		some = append(some, views[int(math.Round(place*float64(len(views)-1)/float64(n-1)))])
	}
	slices.Sort(some)
	return slices.Compact(some)
}

// Load reads the copy. It takes out bright spots, which can outweigh all in which the views of a plain sample differ.
func (c *Copy) Load(ctx context.Context) error {
	rows, columns := c.rows.Count, c.columns.Count
	spots, err := correct.NewZingerFilter(0, subset.Pick(c.Bench.Angles, c.views), columns)
	if err != nil {
		return err
	}
	read, err := c.Read(ctx, c.views, c.columns, c.rows)
	if err != nil {
		return err
	}
	c.samples = make([]float32, len(read))
	for line := range len(read) / columns {
		spots.Line(c.samples[line*columns:], line/rows, func(view int) []float32 { return read[(view*rows+line%rows)*columns:] })
	}
	for i, value := range read { // a dark spot is a dense grain
		c.samples[i] = max(c.samples[i], value)
	}
	c.weights = newWeights(rows, columns, c.flat)
	c.cells, c.frame = make([]float32, 4*(rows+1)*(columns+1)), make([]float32, rows*columns)
	c.waves = c.weights.withoutMean(c.weights.of(c.samples))
	c.slopes = c.slopesOf(c.samples)
	return nil
}

// Close frees the room for models, which the next solution would take again. The copy may be nil.
func (c *Copy) Close() {
	if c != nil {
		c.buffer.Free()
	}
}
