package rebin

import (
	"math"

	"github.com/tomogl/tomogl/geometry"
)

// pair is one view on both detectors.
type pair struct {
	*Map
	from, to geometry.View
	// widths are those of the box that is averaged, in From's columns and rows.
	widths [2]float64
}

func (m *Map) pair(view int) pair {
	p := pair{Map: m, from: m.From.View(view), to: m.To.View(view)}
	column, row := geometry.Middle(m.To.Columns), geometry.Middle(m.To.Rows)
	here, right, below := p.place(column, row), p.place(column+1, row), p.place(column, row+1)
	for d := range p.widths {
		across, down := float64((right[d]-here[d])*m.Mean[0]), float64((below[d]-here[d])*m.Mean[1])
		p.widths[d] = max(1, rounded(math.Sqrt(float64(across*across)+float64(down*down))))
	}
	return p
}

// steps is the number of positions in a pixel.
const steps = 1024

// rounded makes a position that should be a whole or a half pixel exactly that.
func rounded(x float64) float64 { return float64(math.Floor(float64(x*steps)+0.5) / steps) }

// place returns where one of To's pixels lies on From.
func (p *pair) place(column, row float64) (place [2]float64) {
	end, _ := p.to.Ray(column, row)
	if place[0], place[1] = p.from.Project(end); p.To.Beam == geometry.Fan { // each row has a source of its own
		place[1] = (row-p.To.CenterRow())*p.To.PixelHeight/p.From.PixelHeight + p.From.CenterRow()
	}
	return place
}

// reach returns the least and the largest of From's rows that one of To's reads.
func (p *pair) reach(row int) (low, high float64) {
	const places = 8 // a curved detector's row bends
	low, high = math.Inf(1), math.Inf(-1)
	for i := range places + 1 {
		at := p.place(float64(i*(p.To.Columns-1))/places, float64(row))[1]
		low, high = min(low, at), max(high, at)
	}
	margin := float64(p.widths[1]/2) + 2 + float64((high-low)/places)
	return low - margin, high + margin
}

// cubic returns the weights of four samples for a position between the middle two: the Catmull-Rom spline.
func cubic(t float64) [4]float64 {
	square := float64(t * t)
	cube := float64(square * t)
	return [4]float64{
		float64((square + square - cube - t) / 2), float64((float64(3*cube) - float64(5*square) + 2) / 2),
		float64((float64(4*square) - float64(3*cube) + t) / 2), float64((cube - square) / 2),
	}
}

// cubics has those for each position that rounded gives.
var cubics = func() (table [steps][4]float32) {
	for i := range table {
		for k, weight := range cubic(float64(float64(i) / steps)) {
			table[i][k] = float32(weight)
		}
	}
	return table
}()

// box returns the weights of the pixels from first on, for their mean over a width about a position. It interpolates their
// running sum by a cubic at both ends. So whole pixels get their plain mean, and the width 1 is cubic interpolation.
func box(weights []float32, position, width float64) (first int, _ []float32) {
	if whole := math.Floor(position); width == 1 && whole != position {
		return int(whole) - 1, append(weights, cubics[int((position-whole)*steps)][:]...)
	}
	low, high := position+0.5-float64(width/2), position+0.5+float64(width/2) // among the pixels' edges
	from, to := math.Floor(low), math.Floor(high)
	a, b := cubic(low-from), cubic(high-to)
	// How much of the pixels from-1, from and from+1 lies before low, and likewise for high.
	before, within := [3]float64{1 - a[0], a[2] + a[3], a[3]}, [3]float64{1 - b[0], b[2] + b[3], b[3]}
	first, count := int(from)-1, int(to-from)+3
	for i := range count {
		weight := 1.0
		if i >= count-3 {
			weight = within[i-count+3]
		}
		if i < 3 {
			weight -= before[i]
		}
		if weight == 0 && len(weights) == 0 {
			first++
			continue
		}
		weights = append(weights, float32(weight/width))
	}
	for weights[len(weights)-1] == 0 {
		weights = weights[:len(weights)-1]
	}
	return first, weights
}

// resample stores some rows of one of To's views, without their weights. Beyond From's rows, its end rows repeat.
func (m *Map) resample(place func(row int) []float32, view int, rows geometry.Span, frames Frames) {
	if !m.Resamples {
		line := frames(view, rows.Shift(-m.Border))
		for row := rows.From; row < rows.To; row++ {
			copy(place(row), line(row-m.Border))
		}
		return
	}
	p, needed := m.pair(view), rows
	if !m.OwnRows {
		row := func(at float64) int { return int(min(max(at, 0), float64(m.From.Rows-1))) }
		a, b := p.reach(rows.From)
		c, d := p.reach(rows.To - 1)
		needed = m.needs.Of(rows).Intersect(geometry.Span{From: row(min(a, c)), To: row(max(b, d)) + 2})
	}
	line, lines := frames(view, needed), make([][]float32, needed.Len())
	for i := range lines {
		lines[i] = line(needed.From + i)
	}
	for row := rows.From; row < rows.To; row++ {
		p.resampleRow(place(row), row, lines, needed.From)
	}
}

// resampleRow makes a row from some lines, of which the first has that number.
func (p *pair) resampleRow(dst []float32, row int, lines [][]float32, firstLine int) {
	start, _ := p.to.Ray(0, float64(row))
	at := [3]float64{p.from.Across.At(start), p.from.Down.At(start), p.from.Depth.At(start)}
	step := [3]float64{p.from.Across.Slope.Dot(p.to.Column), p.from.Down.Slope.Dot(p.to.Column), p.from.Depth.Slope.Dot(p.to.Column)}
	var across, down []float32
	top, last, level, columns := row, math.NaN(), p.place(0, float64(row))[1], float64(p.From.Columns)
	if p.OwnRows {
		down = []float32{1}
	}
	for k := range dst {
		var column, height float64
		if p.To.Curved {
			place := p.place(float64(k), float64(row))
			column, height = place[0], place[1]
		} else {
			depth := at[2] + float64(float64(k)*step[2])
			column, height = p.from.Pixel((at[0]+float64(float64(k)*step[0]))/depth, (at[1]+float64(float64(k)*step[1]))/depth)
		}
		if p.To.Beam == geometry.Fan {
			height = level
		}
		if p.PadZero && (column < -0.5 || column > columns-0.5) {
			dst[k] = 0
			continue
		}
		if height = rounded(min(max(height, -p.widths[1]), float64(p.From.Rows)+p.widths[1])); !p.OwnRows && height != last {
			top, down = box(down[:0], height, p.widths[1])
			last = height
		}
		var left int
		left, across = box(across[:0], rounded(min(max(column, -p.widths[0]), columns+p.widths[0])), p.widths[0])
		var sum float32
		for i, weight := range down {
			sum += float32(weight * dot(lines[min(max(top+i-firstLine, 0), len(lines)-1)], left, across))
		}
		dst[k] = sum
	}
}

// dot weights a line's samples from first on. Beyond its ends, its end samples repeat.
func dot(line []float32, first int, weights []float32) (sum float32) {
	if first < 0 || first+len(weights) > len(line) {
		for i, weight := range weights {
			sum += float32(weight * line[min(max(first+i, 0), len(line)-1)])
		}
		return sum
	}
	for i, sample := range line[first:][:len(weights)] {
		sum += float32(weights[i] * sample)
	}
	return sum
}
