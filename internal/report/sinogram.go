package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/report/preview"
	"github.com/tomogl/tomogl/internal/stream"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// The most samples that a sinogram keeps: two for each unit of the chart.
const sinogramWidth, sinogramHeight = 2 * plotWidth, 2 * plotHeight

// Sinogram is a small copy of one row's attenuation, with its views in the order of their angles.
type Sinogram struct {
	row         int
	left, right float64 // the file's columns at its edges
	first, last float64 // the angles of its first and last line, in degrees
	views       []int   // of each line
	width       int
	values      []float32
}

// NewSinogram returns the empty sinogram of a detector row. Its lines have that many
// samples, which reach from left to right in the file's columns. Angles are in radians.
func NewSinogram(row int, angles []float64, samples int, left, right float64) *Sinogram {
	order := subset.Count(0, len(angles))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(angles[a], angles[b]) })
	first, last := angles[order[0]], angles[order[len(order)-1]]
	s := &Sinogram{
		row: row, left: left, right: right, first: first * 180 / math.Pi, last: last * 180 / math.Pi,
		views: make([]int, min(len(angles), sinogramHeight)), width: min(samples, sinogramWidth),
	}
	// Each line shows the view nearest to its angle, so that the scale holds for uneven angles too.
	for line := range s.views {
		angle := first + (last-first)*float64(line)/float64(max(1, len(s.views)-1))
		for len(order) > 1 && angles[order[1]]-angle <= angle-angles[order[0]] {
			order = order[1:]
		}
		s.views[line] = order[0]
	}
	s.values = make([]float32, s.width*len(s.views))
	return s
}

// Memory returns the bytes that the sinogram holds.
func (s *Sinogram) Memory() int64 { return 4 * int64(len(s.values)) }

// Take copies the sinogram from a row of a slab that has some of the views, from that one on.
func (s *Sinogram) Take(ctx context.Context, slab recon.Scan, row, first int) error {
	samples := slab.Samples.Shape[2]
	one, line := recon.Scan{Signal: slab.Signal, Flats: slices.Clone(slab.Flats)}, make([]float32, samples)
	if slab.Dark != nil {
		one.Dark = slab.Dark[row*samples:][:samples]
	}
	for y, view := range s.views {
		if view -= first; view < 0 || view >= slab.Samples.Shape[0] {
			continue
		}
		one.Samples = slab.Samples.Slice(0, view, view+1, 1).Slice(1, row, row+1, 1)
		for i, flat := range slab.Flats {
			one.Flats[i] = recon.Flat{View: flat.View - float64(view), Values: flat.Values[row*samples:][:samples]}
		}
		if _, err := cpu.Normalize(ctx, line, one, 1); err != nil {
			return err
		}
		for x := range s.width {
			var sum float32
			part := line[x*samples/s.width : (x+1)*samples/s.width]
			for _, value := range part {
				sum += value
			}
			s.values[y*s.width+x] = sum / float32(len(part))
		}
	}
	return nil
}

// Samples returns its lines, their length, and the file's columns at their edges.
func (s *Sinogram) Samples() (values []float32, width int, left, right float64) {
	return s.values, s.width, s.left, s.right
}

// Degrees returns the angles of its first and last line.
func (s *Sinogram) Degrees() (first, last float64) { return s.first, s.last }

// Watch takes the sinogram of a recipe from the slab that has its slice.
func (s *Sinogram) Watch(ctx context.Context, r *decide.Recipe, slab stream.Seen) error {
	middle := r.Selection.MiddleSlice()
	if !slices.Contains(slab.Slices, middle) {
		return nil
	}
	views, row := r.Shown(middle)
	if row = slices.Index(slab.Rows, row); slab.Scan.Fetch == nil {
		return s.Take(ctx, slab.Scan, row, -views.From)
	}
	for first := views.From; first < views.To; first += recon.FetchViews {
		run, err := slab.Scan.Fetch(ctx, geometry.Span{From: first, To: min(first+recon.FetchViews, views.To)})
		if err == nil {
			err = s.Take(ctx, run, row, first-views.From)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// SinogramOf returns the empty sinogram of a recipe's middle slice.
func SinogramOf(r *decide.Recipe) *Sinogram {
	s := r.Selection
	views, row := r.Shown(s.MiddleSlice())
	left := float64(s.Columns.Start) - float64(s.Columns.Step)/2
	return NewSinogram(row*s.RowBin, s.Angles[views.From:views.To], s.Width, left, left+float64(s.Width*s.ColumnsPerPixel()))
}

func (s *Sinogram) chart() (c *chart, err error) {
	picture, window := preview.Plain(s.values, s.width)
	half := (s.last - s.first) / float64(2*max(1, len(s.views)-1))
	c = &chart{
		ID: "sinogram", Title: fmt.Sprintf("Sinogram of row %d", s.row),
		X: across("column", s.left, s.right), Y: newScale("angle (degrees)", s.first-half, s.last+half, 0, plotHeight),
		Caption: "Attenuation as it was reconstructed, after repairs and corrections: " + window + ". Upright stripes become rings.",
	}
	c.Image, err = dataURI(picture)
	return c, err
}
