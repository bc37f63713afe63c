// Package survey judges a scan from a few of its lines: what its samples
// measure, where it sees air, and what is likely to spoil its slices.
package survey

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/volume/stack"
)

// maxPoints is the length to which lines are reduced, which also lowers their noise.
const maxPoints = 256

// Sample holds some views of some detector rows. Each point of a line is the
// median of a block of columns, so dead and hot pixels do not count. It is NaN
// where the block has no finite sample.
type Sample struct {
	rows    [][][]float64 // by row, view and point
	columns stack.Range   // of the detector
	block   int           // columns to a point
}

// NewSample reduces the lines that line returns. It uses the given columns of each.
func NewSample(rows, views int, columns stack.Range, line func(row, view int) []float32) Sample {
	s := Sample{rows: make([][][]float64, rows), columns: columns, block: (columns.Len() + maxPoints - 1) / maxPoints}
	points := (columns.Len() + s.block - 1) / s.block
	block := make([]float64, 0, s.block)
	for row := range rows {
		for view := range views {
			samples, reduced := line(row, view)[columns.Start:columns.Stop], make([]float64, points)
			for point := range reduced {
				block = block[:0]
				for _, value := range samples[point*s.block : min(len(samples), (point+1)*s.block)] {
					block = append(block, float64(value))
				}
				reduced[point] = quantile(block, 0.5)
			}
			s.rows[row] = append(s.rows[row], reduced)
		}
	}
	return s
}

func (s Sample) points() int { return len(s.rows[0][0]) }

// span returns the detector columns of some points.
func (s Sample) span(from, to int) stack.Range {
	return stack.Range{Start: s.columns.Start + from*s.block, Stop: min(s.columns.Stop, s.columns.Start+to*s.block)}
}

// crop returns the sample of the points from one up to but without another.
func (s Sample) crop(from, to int) Sample {
	part := Sample{rows: make([][][]float64, len(s.rows)), columns: s.span(from, to), block: s.block}
	for row, lines := range s.rows {
		for _, line := range lines {
			part.rows[row] = append(part.rows[row], line[from:to])
		}
	}
	return part
}

// measure returns a number for each line.
func (s Sample) measure(of func(line []float64) float64) []float64 {
	var values []float64
	for _, lines := range s.rows {
		for _, line := range lines {
			values = append(values, of(line))
		}
	}
	return values
}

// someValues returns a few thousand of the values that of gives for points and their left neighbours.
func (s Sample) someValues(of func(left, point float64) float64) []float64 {
	const enough = 4096
	stride, next := len(s.rows)*len(s.rows[0])*s.points()/enough|1, 0
	var values []float64
	for _, lines := range s.rows {
		for _, line := range lines {
			for ; next < len(line); next += stride {
				values = append(values, of(line[max(0, next-1)], line[next]))
			}
			next -= len(line)
		}
	}
	return values
}

// Extremes returns the lowest and the highest value, apart from outliers.
func (s Sample) Extremes() (low, high float64) {
	values := s.someValues(func(_, point float64) float64 { return point })
	return quantile(values, 0.005), quantile(values, 0.995)
}

// noise estimates the standard deviation of a point from the steps between
// neighbours. The lower quartile leaves out those that the object makes.
func (s Sample) noise() float64 {
	const quartileOfSteps = 0.45 // for normal noise of deviation 1
	return quantile(s.someValues(func(left, point float64) float64 { return math.Abs(point - left) }), 0.25) / quartileOfSteps
}

// profile returns the mean of some lines.
func profile(lines [][]float64) []float64 {
	result, column := make([]float64, len(lines[0])), make([]float64, len(lines))
	for point := range result {
		for i, line := range lines {
			column[i] = line[point]
		}
		result[point] = mean(column)
	}
	return result
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// quantile reorders values, and returns that quantile of the finite ones, or NaN.
func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	for len(values) > 0 && !finite(values[0]) {
		values = values[1:]
	}
	for len(values) > 0 && !finite(values[len(values)-1]) {
		values = values[:len(values)-1]
	}
	if len(values) == 0 {
		return math.NaN()
	}
	return values[int(math.Round(q*float64(len(values)-1)))]
}

func median(values []float64) float64 { return quantile(slices.Clone(values), 0.5) }

// mean returns the mean of the finite values, or NaN.
func mean(values []float64) float64 {
	var sum, n float64
	for _, value := range values {
		if finite(value) {
			sum, n = sum+value, n+1
		}
	}
	return sum / n
}
