package vector

import "math"

// The twin of these functions is shaders/glsl/cone.comp.

const (
	// Depth is the most voxels that one call takes.
	Depth = 128
	// MaxRise is the largest magnification at which the assembly twins of runGo
	// and rowGo find what one vector of voxels reads in two vectors of samples.
	MaxRise = 1.9
	// ConeSlack is how many samples those may read from a voxel's row on.
	ConeSlack = 2*Depth + 3*Lanes

	// LongestRun is the most voxels of a Run, which may read that many samples before a voxel's row too.
	LongestRun = 64
	// RunMargin is how many rows those that do not clamp allow for rounding.
	RunMargin = 0.125
	// NearMargin is that where the magnification is near 1.
	NearMargin = 1.0 / 32
	// RunLimit is the height and the row below which that is ample.
	RunLimit = 1 << 15
)

// Run is runGo for a fixed number of voxels, whose heights are 1 apart.
type Run struct {
	Voxels int
	// Drift is how far from 1 their magnification may be.
	Drift float64
	Add   func(totals, heights, filtered []float32, taps []Taps, pitch *Pitch, step int, down *Down)
}

// Down places a cone's rows: the source's plane meets each view of a group in its Center, and positions are clamped to Low and High.
type Down struct {
	Center    [Group]float32
	Low, High float32
}

// NearDrift returns the Drift within which the rows of 8 voxels, less their places among those, have only so many values.
func NearDrift(values int) float64 { return (float64(values-1) - 2*NearMargin) / 7 }

// WideDrift returns the Drift within which the rows of a run's ith vector of voxels lie in vectors i and i+1 of the rows that it reads.
func WideDrift(voxels int) float64 { return (Lanes - 1 - 2*RunMargin) / float64(voxels-1) }

// ReciprocalBits less the bits of a number are those of its reciprocal, within 13%.
const ReciprocalBits = 0x7ef311c7

// Fan holds the constants of a group of views from a point source. A view that
// the group lacks is all zeros.
type Fan struct {
	Cos, Sin [Group]float32
	// NearCos and NearSin are those divided by the source's distance.
	NearCos, NearSin [Group]float32
	Weight           [Group]float32
	// Center takes the place of that of the columns' Axis.
	Center [Group]float32
}

// Axis places one direction of the detector: a ray through the axis meets it at
// Center, and positions are clamped to Low and High.
type Axis struct{ Center, Low, High float32 }

// Taps say where a column of voxels meets the detector in each view of a group.
// That is the same all the way down it.
type Taps struct {
	Column [Group]int32   // counted from Low
	A, B   [Group]float32 // the weights of that column and the next
	Rise   [Group]float32 // rows for each slice
}

// Pitch is the layout of filtered samples in (view, column, row) order.
type Pitch struct {
	View, Column int
	FirstRow     int
}

// Reciprocal returns 1/x within a unit in the last place, without dividing.
func Reciprocal(x float32) float32 {
	r := math.Float32frombits(ReciprocalBits - math.Float32bits(x))
	for range 3 {
		r *= 2 - float32(x*r)
	}
	return r
}

// split returns the whole and the fractional part of a position, after clamping it.
func split(position, low, high float32) (int32, float32) {
	position = min(max(position, low), high)
	whole := int32(position)
	return whole, position - float32(whole)
}

// aim returns one view's part of the Taps of the voxels at (x, y).
func (f *Fan) aim(v int, across *Axis, x, y float32) (column int32, a, b, rise float32) {
	rise = Reciprocal((float32(y*f.NearCos[v]) - float32(x*f.NearSin[v])) + 1)
	column, fraction := split(float32((float32(x*f.Cos[v])+float32(y*f.Sin[v]))*rise)+f.Center[v], across.Low, across.High)
	weight := float32(float32(rise*rise) * f.Weight[v])
	b = float32(fraction * weight)
	return column - int32(across.Low), weight - b, b, rise
}

// aimGo works out the taps of the voxels at (x, y).
func aimGo(taps *Taps, fan *Fan, across *Axis, x, y float32) {
	for v := range Group {
		taps.Column[v], taps.A[v], taps.B[v], taps.Rise[v] = fan.aim(v, across, x, y)
	}
}

// rowGo is aimGo and fanGo for a row of pixels of one slice, whose filtered
// samples are in (view, column) order.
func rowGo(totals, xs, filtered []float32, fan *Fan, across *Axis, columns int, y float32) {
	for i := range totals {
		var sum float32
		for v := range Group {
			column, a, b, _ := fan.aim(v, across, xs[i], y)
			at := v*columns + int(column)
			sum += float32(filtered[at]*a) + float32(filtered[at+1]*b)
		}
		totals[i] += sum
	}
}

// blend returns the sample at index at, blended with the next column's.
func (t *Taps) blend(filtered []float32, v, at int, pitch *Pitch) float32 {
	at += v*pitch.View + int(t.Column[v])*pitch.Column
	return float32(filtered[at]*t.A[v]) + float32(filtered[at+pitch.Column]*t.B[v])
}

// runGo adds a group of views to several columns of voxels at rising heights.
// Each column has its taps, and its totals are step after the last one's.
func runGo(totals, heights, filtered []float32, taps []Taps, pitch *Pitch, step int, down *Down) {
	for i := range taps {
		t := &taps[i]
		for z, height := range heights {
			var sum float32
			for v := range Group {
				row, fraction := split(float32(height*t.Rise[v])+down.Center[v], down.Low, down.High)
				at := int(row) - pitch.FirstRow
				upper, lower := t.blend(filtered, v, at, pitch), t.blend(filtered, v, at+1, pitch)
				sum += upper + float32(fraction*(lower-upper))
			}
			totals[i*step+z] += sum
		}
	}
}

// fanGo is runGo for one column of voxels that each have a row of their own.
func fanGo(totals, filtered []float32, taps *Taps, pitch *Pitch) {
	for z := range totals {
		var sum float32
		for v := range Group {
			sum += taps.blend(filtered, v, z, pitch)
		}
		totals[z] += sum
	}
}

// scaleGo multiplies a row by weights.
func scaleGo(row, weights []float32) {
	for i, weight := range weights[:len(row)] {
		row[i] *= weight
	}
}
