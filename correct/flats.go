package correct

import (
	"fmt"
	"math"
	"slices"
)

// FlatMean averages one detector row over a group of flats or darks, leaving
// out their zingers. It takes raw counts, a frame at a time.
//
// A pixel's brightest frame, and its second brightest too, is a zinger if it
// exceeds the mean of the others by much more than those of the row's other
// pixels do. So a beam that flickers is not taken for zingers. One frame alone
// has nothing to compare with, and is left as it is.
type FlatMean struct {
	threshold float64
	frames    int
	sums      []float64
	brightest [][2]float32
}

// NewFlatMean returns the mean of no frames yet. The threshold is a share of the
// intensity, such as 0.1. With 0 it follows the noise.
func NewFlatMean(threshold float64, columns int) (*FlatMean, error) {
	if err := checkFrame(1, columns); err != nil {
		return nil, err
	}
	none := float32(math.Inf(-1))
	return &FlatMean{threshold, 0, make([]float64, columns), slices.Repeat([][2]float32{{none, none}}, columns)}, checkThreshold(threshold)
}

// Add adds the row of one more frame.
func (m *FlatMean) Add(line []float32) error {
	if err := checkLength("the line", line, 1, len(m.sums)); err != nil {
		return err
	}
	m.frames++
	for k, value := range line {
		m.sums[k] += float64(value)
		if top := &m.brightest[k]; value > top[0] {
			top[0], top[1] = value, top[0]
		} else if value > top[1] {
			top[1] = value
		}
	}
	return nil
}

// Mean stores the mean in dst, and returns how many samples it left out.
func (m *FlatMean) Mean(dst []float32) (zingers int, err error) {
	if m.frames == 0 || len(dst) != len(m.sums) {
		return 0, fmt.Errorf("cannot store the mean of %d lines of %d samples in %d", m.frames, len(m.sums), len(dst))
	}
	dropped := make([]int, len(dst))
	for n := 1; n <= 2 && 2*n <= m.frames; n++ {
		for _, k := range m.outliers(n) {
			dropped[k] = n
		}
	}
	for k, n := range dropped {
		dst[k] = float32(m.without(k, n))
		zingers += n
	}
	return zingers, nil
}

// without returns a pixel's mean without its n brightest frames.
func (m *FlatMean) without(k, n int) float64 {
	sum := m.sums[k]
	for _, value := range m.brightest[k][:n] {
		sum -= float64(value)
	}
	return sum / float64(m.frames-n)
}

// outliers returns the columns whose n-th brightest frame is a zinger.
func (m *FlatMean) outliers(n int) (columns []int) {
	// Excesses are in units of the square root of the level, as counting noise is.
	excesses, roots := make([]float64, len(m.sums)), make([]float64, len(m.sums))
	var sorted []float64
	for k := range excesses {
		level := m.without(k, n)
		roots[k] = math.Sqrt(level)
		if excesses[k] = (float64(m.brightest[k][n-1]) - level) / roots[k]; level > 0 && !math.IsNaN(excesses[k]) {
			sorted = append(sorted, excesses[k])
		}
	}
	if len(sorted) == 0 {
		return nil
	}
	slices.Sort(sorted)
	usual := sorted[len(sorted)/2]
	// The brightest of several values has a longer tail than one has.
	noise := (zingerDeviations + 1) * (sorted[len(sorted)*84/100] - usual)
	for k, excess := range excesses {
		limit := m.threshold * roots[k]
		if m.threshold == 0 {
			limit = max(noise, zingerFloor*roots[k])
		}
		if roots[k] > 0 && excess-usual > limit {
			columns = append(columns, k)
		}
	}
	return columns
}
