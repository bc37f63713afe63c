package fit

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/axis"
	"github.com/tomogl/tomogl/geometry"
)

// Recentered returns a bench with the center at which the copy's opposite views match best. It needs no guess to start from.
func (c *Copy) Recentered(ctx context.Context, b Bench) Bench {
	rows, columns, bin := c.rows.Count, c.columns.Count, float64(c.columns.Bin)
	scan := axis.Scan{Columns: columns, Angles: b.angles(c.views), Threads: 1}
	if b.Convergence != 0 {
		scan.SourceDetector = 1 / math.Abs(b.Convergence) / bin
	}
	for row := range rows {
		for view := range c.views {
			scan.Sinograms = append(scan.Sinograms, c.samples[(view*rows+row)*columns:][:columns]...)
		}
		if b.Turns() > 0.9 { // whose mean is symmetric, but for its stripes
			withoutMean(scan.Sinograms[row*len(c.views)*columns:], columns)
		}
	}
	if found, err := axis.Find(ctx, scan); err == nil && found.Confidence > 0 && b.poses == nil {
		middle := float64(c.rows.Start) + geometry.Middle(rows*c.rows.Bin)
		b.Center = float64(c.columns.Start) + float64(found.Center*bin) + geometry.Middle(c.columns.Bin) + b.lean(b.CenterRow()-middle)
	}
	return b
}

// parts returns the waves of the parts of some frames that their mirror image about a bench's axis shares, and lacks.
// Columns that have no mirror image are in neither.
func (c *Copy) parts(b Bench, frames []float32) (even, odd []float32) {
	rows, columns := c.rows.Count, c.columns.Count
	even, odd = make([]float32, len(frames)), make([]float32, len(frames))
	rise := 2 * b.lean(1) * float64(c.columns.Bin) / (b.PixelHeight * b.PixelHeight * float64(c.rows.Bin)) // of the image, for each column from the axis
	if c.flat {
		rise = 0
	}
	for first := 0; first < len(odd); first += columns {
		row := first / columns % rows
		axis := c.columns.Place(b.Center + b.lean(middleOf(c.rows, row)-b.CenterRow()))
		for i, value := range frames[first:][:columns] {
			place, down := axis+axis-float64(i), float64(row)+float64(rise*(float64(i)-axis))
			if !(place >= 0 && place < float64(columns-1)) {
				continue
			}
			k, top := int(place), min(max(int(down), 0), max(rows-2, 0))
			at := func(r int) float32 {
				line := frames[first+(r-row)*columns:]
				return line[k] + float32(float32(place-float64(k))*(line[k+1]-line[k]))
			}
			image := at(top) + float32(float32(down-float64(top))*(at(min(top+1, rows-1))-at(top)))
			even[first+i], odd[first+i] = (value+image)/2, (value-image)/2
		}
	}
	return c.weights.of(even), c.weights.of(odd)
}

// Asymmetry returns the share of the energy that the mirror image about a bench's axis lacks: in the mean frame, which has none
// if the object is round, and in what the views differ by.
func (c *Copy) Asymmetry(b Bench) (ofMean, ofViews float64) {
	_, odd := c.parts(b, c.samples)
	whole, all := c.weights.of(c.samples), dot(odd, odd)
	varying := dot(c.weights.withoutMean(odd), odd)
	return (all - varying) / (dot(whole, whole) - dot(c.waves, c.waves)), varying / dot(c.waves, c.waves)
}
