package correct

import (
	"fmt"
	"math"

	"github.com/tomogl/tomogl/internal/arith/exact"
)

// MaxTilt is the largest tilt, in radians.
const MaxTilt = math.Pi / 4

// Positions are whole numbers with fractionBits, and are rounded to phaseBits to pick their weights.
const (
	fractionBits = 32
	phaseBits    = 8
)

// cubic holds the weights of four neighbouring samples for each position
// between the middle two: the Catmull-Rom spline, which is exact for parabolas.
var cubic = func() (weights [1 << phaseBits][4]float32) {
	const one = 1 << phaseBits
	for t := range one {
		for i, twice := range [4]int{-t * (one - t) * (one - t), 2*one*one*one + t*t*(3*t-5*one), t * (one*one + t*(4*one-3*t)), t * t * (t - one)} {
			weights[t][i] = float32(twice) / (2 * one * one * one)
		}
	}
	return weights
}()

// Rotation turns frames so that a tilted axis becomes upright. It interpolates
// with cubics, down the columns and then along the rows. Beyond a frame its edge repeats.
type Rotation struct {
	frame
	sin, cos, center float64
}

// NewRotation returns the rotation for an axis that crosses the middle of the
// frame's height at the column center. The tilt is in radians, and positive if
// the axis's column grows with the row. Afterwards the axis is at center in every row.
func NewRotation(tilt, center float64, rows, columns int) (*Rotation, error) {
	switch {
	case !(math.Abs(tilt) <= MaxTilt):
		return nil, fmt.Errorf("the tilt is %g degrees: it must be from -45 to 45", tilt*180/math.Pi)
	case !(center >= -0.5 && center <= float64(columns)-0.5):
		return nil, fmt.Errorf("the center %g is not within the frame's %d columns", center, columns)
	}
	sin, cos := exact.Sincos(tilt)
	return &Rotation{frame{rows, columns}, sin, cos, center}, checkFrame(rows, columns)
}

// path is the positions start + k*step.
type path struct{ start, step int64 }

func newPath(start, step float64) path {
	const one, half = 1 << fractionBits, 1 << (fractionBits - phaseBits - 1)
	return path{int64(math.Round(start*one)) + half, int64(math.Round(step * one))}
}

// at returns the first of the four samples around position k, and their weights.
func (p path) at(k int) (first int, weights *[4]float32) {
	position := p.start + int64(k)*p.step
	return int(position>>fractionBits) - 1, &cubic[uint8(position>>(fractionBits-phaseBits))]
}

// paths returns, for a row of the result, the row at which it crosses each of
// the frame's columns, and the frame's column at each of its own.
func (r *Rotation) paths(row int) (down, along path) {
	middle, tan := float64(float64(r.rows-1)/2), r.sin/r.cos
	height := float64(row) - middle
	return newPath(middle+height/r.cos+float64(r.center*tan), -tan), newPath(float64(r.center*(1-r.cos))+float64(height*r.sin), r.cos)
}

// Needs returns the rows that Apply reads to make those from start up to but without stop.
func (r *Rotation) Needs(start, stop int) (first, end int) { return r.reach(start, stop, r.paths) }

// Apply stores the rows from start up to but without stop in dst. The rows that they need are in src.
func (r *Rotation) Apply(dst, src []float32, start, stop int) error {
	if err := r.check(dst, src, start, stop, r.Needs); err != nil {
		return err
	}
	first, _ := r.Needs(start, stop)
	r.follow(dst, src, first, start, stop, r.paths)
	return nil
}

// reach returns the rows that follow reads.
func (f frame) reach(start, stop int, paths func(row int) (down, along path)) (first, end int) {
	first, end = f.rows-1, 1
	for _, row := range []int{start, stop - 1} {
		down, _ := paths(row)
		for _, k := range []int{0, f.columns - 1} {
			top, _ := down.at(k)
			first, end = min(first, top), max(end, top+4)
		}
	}
	return max(first, 0), min(end, f.rows)
}

// follow makes some rows along their paths through src, which has the frame's rows from first on.
func (f frame) follow(dst, src []float32, first, start, stop int, paths func(row int) (down, along path)) {
	n, crossed := f.columns, make([]float32, f.columns)
	for row := start; row < stop; row++ {
		down, along := paths(row)
		for k := 0; k < n; {
			top, _ := down.at(k)
			var four [4][]float32
			for i := range four {
				four[i] = src[(min(max(top+i, 0), f.rows-1)-first)*n:][:n]
			}
			k = cross(crossed, four, down, k)
		}
		resample(dst[(row-start)*n:][:n], crossed, along)
	}
}

// cross interpolates between four rows, from column k for as long as the path stays between them.
func cross(dst []float32, four [4][]float32, down path, k int) (next int) {
	a, b, c, d := four[0][:len(dst)], four[1][:len(dst)], four[2][:len(dst)], four[3][:len(dst)]
	for top, _ := down.at(k); uint(k) < uint(len(dst)); k++ {
		first, w := down.at(k)
		if first != top {
			break
		}
		dst[k] = weigh(w, a[k], b[k], c[k], d[k])
	}
	return k
}

func resample(dst, src []float32, along path) {
	for k := range dst {
		first, w := along.at(k)
		if first >= 0 && first+4 <= len(src) {
			four := src[first : first+4]
			dst[k] = weigh(w, four[0], four[1], four[2], four[3])
			continue
		}
		near := func(i int) float32 { return src[min(max(first+i, 0), len(src)-1)] }
		dst[k] = weigh(w, near(0), near(1), near(2), near(3))
	}
}

func weigh(w *[4]float32, a, b, c, d float32) float32 {
	return (float32(w[0]*a) + float32(w[1]*b)) + (float32(w[2]*c) + float32(w[3]*d))
}
