// Package overlap finds where two parts of a scan overlap, from a few pictures that each has of the same things.
// All its results have the same bits on every architecture.
package overlap

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/fft"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Pictures is the most that a part may have.
const Pictures = vector.Lanes

// Part is some pictures. Sizes and offsets are (column, row).
type Part struct {
	Count int
	Size  [2]int
	// Read returns some whole rows of a picture.
	Read func(picture, first, stop int) ([]float32, error)

	bin, small [2]int
	slopes     [][2][]float32 // of each binned picture
}

// searchSide is the most pixels along a side of the pictures that are searched.
const searchSide = 256

// Memory returns the bytes that it takes to match so many parts, of up to some size.
func Memory(parts int, size [2]int) int64 {
	small := int64(min(size[0], searchSide) * min(size[1], searchSide))
	return 2*4*2*vector.Lanes*int64(padded(2*min(size[0], searchSide))*padded(2*min(size[1], searchSide))) + int64(parts)*8*Pictures*small + 40*int64(size[0]*size[1])
}

func padded(n int) (length int) {
	for length = 4; length < n; {
		length *= 2
	}
	return length
}

// Shrink keeps the slopes of the part's pictures, binned so that those of the largest size can be searched.
func (p *Part) Shrink(largest [2]int) error {
	for axis, n := range largest {
		p.bin[axis] = (n + searchSide - 1) / searchSide
		p.small[axis] = max(1, p.Size[axis]/p.bin[axis])
	}
	for picture := range p.Count {
		samples, err := p.Read(picture, 0, p.Size[1])
		if err != nil {
			return err
		}
		binned := make([]float32, p.small[0]*p.small[1])
		for i, x := range samples {
			if column, row := i%p.Size[0]/p.bin[0], i/p.Size[0]/p.bin[1]; column < p.small[0] && row < p.small[1] {
				binned[row*p.small[0]+column] += x
			}
		}
		p.slopes = append(p.slopes, slopesOf(binned, p.small[0]))
	}
	return nil
}

// slopesOf returns a smoothed picture's slopes along its rows and its columns. Unlike its values, they do not depend on a level.
func slopesOf(picture []float32, width int) (slopes [2][]float32) {
	height := len(picture) / width
	filter := func(src []float32, axis int, before, own, after float32) []float32 {
		dst := make([]float32, len(src))
		for row := range height {
			for column := range width {
				i := row*width + column
				back, on := min(column, 1), min(width-1-column, 1)
				if axis == 1 {
					back, on = min(row, 1)*width, min(height-1-row, 1)*width
				}
				dst[i] = float32(before*src[i-back]) + float32(own*src[i]) + float32(after*src[i+on])
			}
		}
		return dst
	}
	smooth := filter(filter(picture, 0, 0.25, 0.5, 0.25), 1, 0.25, 0.5, 0.25)
	for axis := range slopes {
		slopes[axis] = filter(filter(smooth, axis, -0.5, 0, 0.5), 1-axis, 0.25, 0.5, 0.25)
	}
	return slopes
}

// chance is the most that noise gives Fisher's z of a correlation, times the root of the number of samples.
const chance = 12

// Correlation has, for every offset of one part in another, how alike their slopes along each axis are:
// Fisher's z, less what chance gives so small an overlap.
type Correlation struct {
	a, b   *Part
	scores [2][]float64 // by offset, from 1 - b.small on; NaN where the overlap is too small
}

// Correlate returns the normalised cross-correlation of two parts that have been shrunk alike.
func Correlate(a, b *Part) (*Correlation, error) {
	const half, leastSide, leastShare = vector.Lanes / 2, 4, 0.02
	c, size := &Correlation{a: a, b: b}, [2]int{a.small[0] + b.small[0] - 1, a.small[1] + b.small[1] - 1}
	width, height := padded(size[0]), padded(size[1])
	var buffer mem.Buffer
	defer buffer.Free()
	points, err := mem.Get[vector.Point](&buffer, 2*width*height)
	if err != nil {
		return nil, err
	}
	// Two pictures share a complex lane, and each axis has half of the lanes.
	clear(points)
	first, second := points[:width*height], points[width*height:]
	var energies [2][2][]float64
	for which, p := range []*Part{a, b} {
		into := points[which*width*height:][:width*height]
		for axis := range 2 {
			squares := make([]float64, p.small[0]*p.small[1])
			for picture, slopes := range p.slopes {
				for i, x := range slopes[axis] {
					into[i/p.small[0]*width+i%p.small[0]][picture%2*vector.Lanes+axis*half+picture/2] = x
					squares[i] += float64(float64(x) * float64(x))
				}
			}
			energies[which][axis] = summedArea(squares, p.small[0])
		}
		transform(into, width, (*fft.Plan).Forward)
	}
	for i := range first {
		p, q := &first[i], &second[i]
		for re := range vector.Lanes {
			im := re + vector.Lanes
			p[re], p[im] = float32(p[re]*q[re])+float32(p[im]*q[im]), float32(p[im]*q[re])-float32(p[re]*q[im])
		}
	}
	transform(first, width, (*fft.Plan).Inverse)
	for i := range size[0] * size[1] {
		at := [2]int{i%size[0] + 1 - b.small[0], i/size[0] + 1 - b.small[1]}
		from, to := shared(a.small, b.small, at)
		area := (to[0] - from[0]) * (to[1] - from[1])
		enough := float64(area) >= leastShare*float64(min(a.small[0]*a.small[1], b.small[0]*b.small[1])) &&
			to[0]-from[0] >= min(leastSide, a.small[0], b.small[0]) && to[1]-from[1] >= min(leastSide, a.small[1], b.small[1])
		for axis := range c.scores {
			var sum float64
			for _, x := range first[(at[1]+height)%height*width+(at[0]+width)%width][axis*half:][:half] {
				sum += float64(x) / float64(width*height)
			}
			own := boxSum(energies[0][axis], a.small[0], from, to)
			other := boxSum(energies[1][axis], b.small[0], [2]int{from[0] - at[0], from[1] - at[1]}, [2]int{to[0] - at[0], to[1] - at[1]})
			rho := min(max(sum/math.Sqrt(float64(own*other)), 0), 0.999)
			score := float64(exact.Log((1+rho)/(1-rho))/2) - chance/math.Sqrt(float64(area*a.Count))
			if !enough {
				score = math.NaN()
			}
			c.scores[axis] = append(c.scores[axis], score)
		}
	}
	return c, nil
}

// shared returns the corners, in the first of two sizes, of what it shares with the second at an offset.
func shared(a, b, at [2]int) (from, to [2]int) {
	for axis := range at {
		from[axis], to[axis] = max(0, at[axis]), min(a[axis], at[axis]+b[axis])
	}
	return from, to
}

func transform(points []vector.Point, width int, do func(*fft.Plan, *vector.Set, []vector.Point)) {
	column := make([]vector.Point, len(points)/width)
	across, down := fft.NewPlan(width), fft.NewPlan(len(column))
	for row := range column {
		do(across, vector.Best(), points[row*width:])
	}
	for k := range width {
		for row := range column {
			column[row] = points[row*width+k]
		}
		do(down, vector.Best(), column)
		for row := range column {
			points[row*width+k] = column[row]
		}
	}
}

// summedArea returns the sum above and to the left of each corner of a picture's pixels.
func summedArea(picture []float64, width int) []float64 {
	sums := make([]float64, (len(picture)/width+1)*(width+1))
	for i, x := range picture {
		at := (i/width+1)*(width+1) + i%width + 1
		sums[at] = x + sums[at-1] + sums[at-width-1] - sums[at-width-2]
	}
	return sums
}

// boxSum returns that of a box, with a trace of the whole, so that rounding cannot make blank pictures alike.
func boxSum(sums []float64, width int, from, to [2]int) float64 {
	corner := func(column, row int) float64 { return sums[row*(width+1)+column] }
	return corner(to[0], to[1]) - corner(from[0], to[1]) - corner(to[0], from[1]) + corner(from[0], from[1]) + float64(1e-5*sums[len(sums)-1]) + 1e-30
}

// peak returns the offset at which the slopes along an axis are most alike, among those that are allowed.
// It is sure if that lies within them, and no other comes near. A row that is not NaN fixes the offset's.
func (c *Correlation) peak(axis int, allowed func(at [2]float64) bool, row float64) (at [2]float64, score float64, sure bool) {
	const least, high, rivalry, near = 0.02, 0.3, 0.6, 2
	a, b, fixed := c.a, c.b, !math.IsNaN(row)
	width := a.small[0] + b.small[0] - 1
	offset := func(x, y int) [2]float64 {
		return [2]float64{float64((x + 1 - b.small[0]) * a.bin[0]), float64((y + 1 - b.small[1]) * a.bin[1])}
	}
	scoreAt := func(x, y int) float64 {
		if i := y*width + x; x >= 0 && x < width && y >= 0 && i < len(c.scores[axis]) && allowed(offset(x, y)) {
			return c.scores[axis][i]
		}
		return math.NaN()
	}
	type summit struct {
		x, y   int
		score  float64
		inside bool
	}
	var best summit
	var all []summit
	for i := range c.scores[axis] {
		s := summit{i % width, i / width, scoreAt(i%width, i/width), true}
		highest := !math.IsNaN(s.score) && (!fixed || offset(0, s.y)[1] == float64(math.Round(row/float64(a.bin[1]))*float64(a.bin[1])))
		for k := 0; highest && k < 9; k++ {
			if other := scoreAt(s.x+k%3-1, s.y+k/3-1); !fixed || k/3 == 1 {
				highest, s.inside = !(other > s.score), s.inside && !math.IsNaN(other)
			}
		}
		if highest {
			if all = append(all, s); s.score > best.score {
				best = s
			}
		}
	}
	// Stripes, zingers and coarse features match by chance more than noise does. The other summits show how much.
	significance := func(s summit) float64 {
		from, to := shared(a.small, b.small, [2]int{s.x + 1 - b.small[0], s.y + 1 - b.small[1]})
		return float64(s.score*math.Sqrt(float64((to[0]-from[0])*(to[1]-from[1])*a.Count))) + chance
	}
	sure = best.inside && best.score > least
	plain := best.score > high && significance(best) > 4*chance
	for _, s := range all {
		if max(s.x-best.x, best.x-s.x, s.y-best.y, best.y-s.y) > near {
			sure = sure && s.score < rivalry*best.score && (plain || 2*significance(s) < significance(best))
		}
	}
	if at = offset(best.x, best.y); fixed {
		at[1] = row
	}
	return at, best.score, sure
}

// Find returns the link that the pictures show among the offsets that are allowed, or nil. If they do not change from
// row to row, they can show only the offset's column: the link then has the given row, unless that is NaN.
func (c *Correlation) Find(allowed func(at [2]float64) bool, row float64) (*Link, error) {
	const worst = 0.25
	for _, axis := range []int{1, 0} {
		at, score, sure := c.peak(axis, allowed, []float64{row, math.NaN()}[axis])
		if !sure || axis == 0 && math.IsNaN(row) {
			continue
		}
		link, err := refineUnstriped(c.a, c.b, at, [2]bool{true, axis == 1})
		if link.Score = score; err != nil || max(link.Error[0], link.Error[1]) <= worst {
			return &link, err
		}
	}
	return nil, nil
}
