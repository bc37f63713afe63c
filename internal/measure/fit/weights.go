package fit

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/lanes"
	"github.com/tomogl/tomogl/internal/arith/linear"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// matrix is stored row by row.
type matrix struct {
	rows, columns int
	values        []float32
}

func newMatrix(rows [][]float64) matrix {
	m := matrix{rows: len(rows), columns: len(rows[0])}
	for _, value := range slices.Concat(rows...) {
		m.values = append(m.values, float32(value))
	}
	return m
}

func (m matrix) transposed() matrix {
	t := matrix{m.columns, m.rows, make([]float32, len(m.values))}
	for i, value := range m.values {
		t.values[i%m.columns*m.rows+i/m.columns] = value
	}
	return t
}

// multiply stores the product of two matrices, of which the second has that many columns.
func multiply(dst, left, right []float32, columns int) {
	clear(dst)
	loops, inner := lanes.Best(), len(right)/columns
	for i, weight := range left {
		if weight != 0 {
			loops.AddScaled(dst[i/inner*columns:][:columns], right[i%inner*columns:][:columns], weight)
		}
	}
}

// waves returns the cosines that the voxels can show in a row of n pixels. They fade towards its ends, and are made orthonormal.
//
// Each is then weighted by the root of its frequency. That is the ramp filter, so a few iterations solve the fit, and the
// broad errors of hardening and scatter count for little. A level and a slope, as of a wavering beam, count for nothing.
func waves(n int) (all [][]float64) {
	const highest, margin = 0.19, 4 // cycles a pixel, of which a voxel has two; pixels
	level, slope := slices.Repeat([]float64{1}, n), make([]float64, n)
	for i := range slope {
		slope[i] = float64(i) - geometry.Middle(n)
	}
	// Each wave loses as much of each part as makes it blind to that part's test.
	parts, tests := [][]float64{}, [][]float64{level, slope}
	for k := range int(float64(2*highest*(float64(n)-margin/2)) + 0.5) {
		wave := make([]float64, n)
		for i := range wave {
			fade, _ := exact.SincosTurns(min(1, (float64(min(i, n-1-i))+0.5)/margin) / 4)
			_, cos := exact.SincosTurns(float64(k) * (float64(i) + 0.5) / float64(2*n))
			wave[i] = fade * fade * cos
		}
		for j, part := range parts {
			along := linear.Dot(wave, tests[j]) / linear.Dot(part, tests[j])
			for i := range wave {
				wave[i] -= float64(along * part[i])
			}
		}
		scale := math.Sqrt(float64(k+1) / linear.Dot(wave, wave))
		for i := range wave {
			wave[i] *= scale
		}
		if parts = append(parts, wave); k >= 2 {
			tests = append(tests, wave)
		}
	}
	return parts[2:]
}

// weights turn a frame into the sizes of its waves, in which it is compared with its model.
type weights struct {
	// Down has a row for each wave, and across a column. The others are their transposes.
	down, across, up, back matrix
	half                   []float32
}

// newWeights returns those of a frame. If it is flat, its rows are kept apart.
func newWeights(rows, columns int, flat bool) *weights {
	var down [][]float64
	kernel := []float64{1, 4, 6, 4, 1} // it leaves next to nothing that the slices cannot show, or that lies beyond the rows
	if flat {
		kernel = []float64{1}
	}
	for first := 0; first+len(kernel) <= rows; first += min(2, len(kernel)) {
		down = append(down, slices.Concat(make([]float64, first), kernel, make([]float64, rows-first-len(kernel))))
	}
	across := waves(columns)
	for len(across)%vector.Lanes != 0 { // whole vectors are faster
		across = append(across, make([]float64, columns))
	}
	w := &weights{down: newMatrix(down), back: newMatrix(across), half: make([]float32, len(down)*columns)}
	w.up, w.across = w.down.transposed(), w.back.transposed()
	return w
}

// size returns the number of a frame's waves.
func (w *weights) size() int { return w.down.rows * w.across.columns }

func (w *weights) apply(sizes, frame []float32) {
	multiply(w.half, w.down.values, frame, w.back.columns)
	multiply(sizes, w.half, w.across.values, w.across.columns)
}

func (w *weights) transpose(frame, sizes []float32) {
	multiply(w.half, sizes, w.back.values, w.back.columns)
	multiply(frame, w.up.values, w.half, w.back.columns)
}

// withoutMean takes off what all views share. Stripes do, and so does an object's round part, which shows no geometry.
func withoutMean(views []float32, size int) []float32 {
	loops, mean := lanes.Best(), make([]float32, size)
	for view := range slices.Chunk(views, len(mean)) {
		loops.AddScaled(mean, view, float32(len(mean))/float32(len(views)))
	}
	for view := range slices.Chunk(views, len(mean)) {
		loops.AddScaled(view, mean, -1)
	}
	return views
}

func (w *weights) withoutMean(views []float32) []float32 { return withoutMean(views, w.size()) }

// of returns the sizes of the waves in some frames.
func (w *weights) of(frames []float32) []float32 {
	pixels := w.down.columns * w.back.columns
	sizes := make([]float32, len(frames)/pixels*w.size())
	for view := range len(frames) / pixels {
		w.apply(sizes[view*w.size():][:w.size()], frames[view*pixels:][:pixels])
	}
	return sizes
}

func dot(a, b []float32) (sum float64) {
	for i, x := range a {
		sum += float64(float64(x) * float64(b[i]))
	}
	return sum
}
