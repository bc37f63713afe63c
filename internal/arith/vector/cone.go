package vector

import "math"

// The twin of these functions is shaders/glsl/cone.comp.

const (
	// Depth is the most voxels that one call takes.
	Depth = 128
	// MaxRise is the largest magnification at which the assembly twins of coneGo
	// and rowGo find what one vector of voxels reads in two vectors of samples.
	MaxRise = 1.9
	// ConeSlack is how many samples those may read from a voxel's row on.
	ConeSlack = 2*Depth + 3*Lanes

	// LongestRun is the most voxels of a Run, which may read that many samples before a voxel's row too.
	LongestRun = 64
	// RunMargin is how many rows a Run allows for rounding.
	RunMargin = 0.125
	// RunLimit is the height and the row below which that is ample.
	RunLimit = 1 << 16
)

// Run is coneGo for several columns of a few voxels, whose heights are 1 apart
// and whose rows need no clamping. Each column has its taps, and its totals are
// step after the last one's.
type Run struct {
	Voxels int
	Add    func(totals, heights, filtered []float32, taps []Taps, pitch *Pitch, step int, center float32)
}

// Fits reports whether the run serves voxels of that magnification. It needs the
// rows of its ith vector of voxels to lie in vectors i and i+1 of the rows that it reads.
func (r Run) Fits(rise float64) bool {
	drift := float64(math.Abs(rise-1) * float64(r.Voxels-Lanes))
	return drift+float64(rise*(Lanes-1))+2*RunMargin < 2*Lanes-2
}

// ReciprocalBits less the bits of a number are those of its reciprocal, within 13%.
const ReciprocalBits = 0x7ef311c7

// Fan holds the constants of a group of views from a point source. A view that
// the group lacks is all zeros.
type Fan struct {
	Cos, Sin [Group]float32
	// NearCos and NearSin are those divided by the source's distance.
	NearCos, NearSin [Group]float32
	Weight           [Group]float32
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
func (a *Axis) split(offset float32) (int32, float32) {
	position := min(max(offset+a.Center, a.Low), a.High)
	whole := int32(position)
	return whole, position - float32(whole)
}

// aim returns one view's part of the Taps of the voxels at (x, y).
func (f *Fan) aim(v int, across *Axis, x, y float32) (column int32, a, b, rise float32) {
	rise = Reciprocal((float32(y*f.NearCos[v]) - float32(x*f.NearSin[v])) + 1)
	column, fraction := across.split(float32((float32(x*f.Cos[v]) + float32(y*f.Sin[v])) * rise))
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

// coneGo adds a group of views to a column of voxels at rising heights. No
// voxel's rows are reach or more after the first one's.
func coneGo(totals, heights, filtered []float32, taps *Taps, pitch *Pitch, down *Axis, _ int) {
	for z, height := range heights {
		var sum float32
		for v := range Group {
			row, fraction := down.split(float32(height * taps.Rise[v]))
			at := int(row) - pitch.FirstRow
			upper, lower := taps.blend(filtered, v, at, pitch), taps.blend(filtered, v, at+1, pitch)
			sum += upper + float32(fraction*(lower-upper))
		}
		totals[z] += sum
	}
}

// fanGo is coneGo for voxels that each have a row of their own.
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
