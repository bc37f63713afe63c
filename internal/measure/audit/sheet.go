package audit

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

const (
	mostPoints   = 128 // to which a line is reduced
	fewestPoints = 8
	// faint is the least attenuation that counts as a change, where the samples are intensities.
	// The beam's own shape wavers by less.
	faint = 0.02
)

// Scan is what all the sheets of a scan share.
type Scan struct {
	Angles []float64 // in radians
	Signal recon.Signal
	// Columns are those that are judged, among the columns that are read.
	Columns stack.Range
	// Levelled is set if each line will be divided by its air, so that changes of the beam do no harm.
	Levelled bool
	Threads  int
}

// block returns the number of columns that make a point.
func (s Scan) block() int { return (s.Columns.Len() + mostPoints - 1) / mostPoints }

func (s Scan) points() int { return s.Columns.Len() / s.block() }

// floor returns [faint], or 0 for attenuation, whose unit may be any.
func (s Scan) floor() float64 {
	if s.Signal == recon.Intensity {
		return faint
	}
	return 0
}

// Sheet is one detector row in all its views, reduced to a few points each.
type Sheet struct {
	Scan
	// Clipping and Zeros have some of its lines.
	Clipping Clipping
	Zeros    Zeros

	stored  []float32 // the mean of each point's samples, by view and point
	values  []float32 // the same after dark and flat, but before any logarithm
	have    []bool    // by view
	missing int
}

// newSheet returns a sheet that has no views yet.
func newSheet(scan Scan) *Sheet {
	views := len(scan.Angles)
	return &Sheet{
		Scan: scan, stored: make([]float32, views*scan.points()), values: make([]float32, views*scan.points()),
		have: make([]bool, views), missing: views,
	}
}

// Complete reports whether it has every view.
func (s *Sheet) Complete() bool { return s.missing == 0 }

// Add takes a row of some views as they are stored. The first of them is that view of the sheet.
func (s *Sheet) Add(ctx context.Context, scan recon.Scan, row, first int) error {
	const viewsAtOnce, clippedEvery = 256, 16
	views, columns := scan.Samples.Shape[0], scan.Samples.Shape[2]
	field := func(image []float32) []float32 {
		points := make([]float32, s.points())
		if image != nil {
			s.reduce(points, image[row*columns:])
		}
		return points
	}
	dark, flats := field(scan.Dark), make([][]float32, len(scan.Flats))
	for i, flat := range scan.Flats {
		flats[i] = field(flat.Values)
	}
	err := parallel.For(ctx, s.Threads, (views+viewsAtOnce-1)/viewsAtOnce, func(_, batch int) error {
		line := make([]float32, columns)
		for view := batch * viewsAtOnce; view < min(views, (batch+1)*viewsAtOnce); view++ {
			scan.Samples.Row(line, view, row)
			stored, values := s.of(s.stored, first+view), s.of(s.values, first+view)
			s.reduce(stored, line)
			for k := range values {
				values[k] = stored[k] - dark[k]
			}
			if len(flats) > 0 {
				before, after, blend := scan.FlatsAt(view)
				divide(values, flats[before], flats[after], float32(blend), dark)
			}
		}
		return nil
	})
	line := make([]float32, columns)
	for view := first; view < first+views; view++ {
		if s.have[view] {
			continue
		}
		s.have[view], s.missing = true, s.missing-1
		if view%clippedEvery == 0 {
			scan.Samples.Row(line, view-first, row)
			s.Clipping.Add(line[s.Columns.Start:s.Columns.Stop])
			if s.Signal == recon.Intensity {
				s.Zeros.Add(line, scan, row)
			}
		}
	}
	return err
}

func (s *Sheet) of(all []float32, view int) []float32 { return all[view*s.points():][:s.points()] }

// reduce stores the mean of each block of a line.
func (s *Sheet) reduce(points, line []float32) {
	block := s.block()
	for k := range points {
		var sum float32
		for _, value := range line[s.Columns.Start+k*block:][:block] {
			sum += value
		}
		points[k] = sum / float32(block)
		if sum >= masked && s.Signal == recon.Intensity {
			points[k] = float32(math.NaN())
		}
	}
}

// divide divides values by the beam, which lies between two flats.
func divide(values, before, after []float32, blend float32, dark []float32) {
	for k := range values {
		beam := before[k] + blend*(after[k]-before[k]) - dark[k]
		if beam <= 0 {
			beam = float32(math.NaN())
		}
		values[k] /= beam
	}
}

// line returns a view's values, with the invalid ones filled in. It is nil for a blank line, which is repaired.
func (s *Sheet) line(view int) []float64 {
	line := make([]float64, s.points())
	for k, value := range s.of(s.values, view) {
		line[k] = float64(value)
	}
	lit := slices.ContainsFunc(s.of(s.stored, view), func(value float32) bool { return value != 0 })
	if !fillIn(line) || !lit && s.Signal == recon.Intensity {
		return nil
	}
	return line
}

// attenuate turns the values of a line into attenuation. Where next to no beam is left, noise would swamp that.
func (s *Sheet) attenuate(line []float64) []float64 {
	const darkest = 0.002
	if s.Signal == recon.Intensity {
		least := max(darkest*slices.Max(line), math.SmallestNonzeroFloat32)
		for k, value := range line {
			line[k] = -math.Log(max(value, least))
		}
	}
	return line
}
