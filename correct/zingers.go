package correct

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
)

const (
	// MaxZingerSize is the width of the widest spot that can be asked for, and usualZingerSize the default.
	MaxZingerSize, usualZingerSize = 32, 3
	// An automatic threshold is this many standard deviations of the noise, and at least this share of a line's range.
	zingerDeviations = 7
	zingerFloor      = 0.03
)

// ZingerFilter removes zingers: the spots that stray photons leave in single frames.
//
// A sample is a zinger if it stands out by more than the threshold both from its
// own line and from the same pixel of the two nearest views, and if those views
// do not both show a like spot nearby, as they would of a fine detail that turns
// with the object. It is replaced by the median of those three neighbours.
type ZingerFilter struct {
	threshold  float32
	reach      int // half the width of the median that a zinger stands out from
	columns    int
	neighbours [][2]int
	travel     []int // how many columns a detail can move from each view to its neighbours
}

// NewZingerFilter returns the filter for sinograms with a view at each angle, in
// radians and in any order. The threshold is a difference of attenuation, so 0.1
// is about 10% of the intensity. With 0 it follows the noise around each sample.
func NewZingerFilter(threshold float64, angles []float64, columns int) (*ZingerFilter, error) {
	order, err := byAngle(angles, columns)
	if err = errors.Join(checkThreshold(threshold), err); err != nil {
		return nil, err
	}
	const farthest = 64
	n := len(order)
	f := &ZingerFilter{float32(threshold), usualZingerSize, columns, make([][2]int, n), make([]int, n)}
	for i, view := range order {
		before, after := i-1, i+1
		if before < 0 {
			before = i + 2
		} else if after == n {
			after = i - 2
		}
		a, b := order[min(before, n-1)], order[min(max(after, 0), n-1)]
		turn := max(math.Abs(angles[a]-angles[view]), math.Abs(angles[b]-angles[view]))
		f.neighbours[view], f.travel[view] = [2]int{a, b}, 2+int(min(farthest, turn*float64(columns)/2))
	}
	return f, nil
}

// UpTo returns the filter for spots up to that many columns wide, from 1 to [MaxZingerSize]. The default is 3.
//
// Wider ones cover so much that they meet. So two may also overlap, a bright one need stand out from only one of
// the nearest views, and it is kept only if the spots that those show are about as bright.
func (f *ZingerFilter) UpTo(size int) *ZingerFilter {
	sized := *f
	if sized.reach = min(max(size, 1), MaxZingerSize); sized.reach > usualZingerSize {
		sized.reach *= 2
	}
	return &sized
}

func (f *ZingerFilter) wide() bool { return f.reach > usualZingerSize }

func checkThreshold(threshold float64) error {
	if !(threshold == 0 || threshold >= 1e-30 && threshold <= 1e30) {
		return fmt.Errorf("the zinger threshold is %g: it must be positive and finite, or 0 for an automatic one", threshold)
	}
	return nil
}

// Remove stores a sinogram without its zingers in dst, which must not overlap
// src, and returns how many samples it replaced.
func (f *ZingerFilter) Remove(dst, src []float32) (zingers int, err error) {
	views := len(f.neighbours)
	if err := errors.Join(checkLength("dst", dst, views, f.columns), checkLength("src", src, views, f.columns)); err != nil {
		return 0, err
	}
	for view := range views {
		zingers += f.Line(dst[view*f.columns:], view, func(view int) []float32 { return src[view*f.columns:] })
	}
	return zingers, nil
}

// Neighbours returns the other views that Line reads for a view.
func (f *ZingerFilter) Neighbours(view int) [2]int { return f.neighbours[view] }

// Line is Remove for one view, of a sinogram whose lines src returns. Each line
// and dst must have at least the filter's columns.
func (f *ZingerFilter) Line(dst []float32, view int, src func(view int) []float32) (zingers int) {
	n := f.columns
	l := lines{src(view)[:n], src(f.neighbours[view][0])[:n], src(f.neighbours[view][1])[:n]}
	copy(dst[:n], l.here)
	peaks, wide := lanes.Best().StandOut(l.here, l.before, l.after), f.wide()
	threshold := f.threshold
	if threshold == 0 {
		threshold = zingerFloor * l.span()
		const deviations, share, within = zingerDeviations - 2, 0.5, 0.6745
		if peak := slices.Max(peaks[:]); !wide && (peak <= threshold || l.withinNoise(peak, deviations, share, within)) {
			return 0
		}
		threshold = max(threshold, deviations*l.noise(0, n, share, within))
	}
	for lane, peak := range peaks {
		for k := lane; k < n && (wide || peak > threshold); k += len(peaks) {
			sample := l.here[k]
			a, b := sample-l.before[k], sample-l.after[k]
			if (magnitude(a) <= threshold || magnitude(b) <= threshold || (a > 0) != (b > 0)) && !(wide && (a < -threshold || b < -threshold)) {
				continue
			}
			if f.isZinger(l, k, threshold, f.travel[view]) {
				three := [...]float32{l.before[k], l.after[k], sample - f.spike(l.here, k)}
				slices.Sort(three[:])
				dst[k] = three[1]
				zingers++
			}
		}
	}
	return zingers
}

// isZinger judges a sample that stands out from the neighbouring views.
func (f *ZingerFilter) isZinger(l lines, k int, threshold float32, travel int) bool {
	a, b := l.here[k]-l.before[k], l.here[k]-l.after[k]
	sign, apart := float32(math.Copysign(1, float64(a))), min(magnitude(a), magnitude(b))
	gamma := f.wide() && min(a, b) < -threshold
	if gamma {
		sign, apart = -1, -min(a, b)
	}
	if !f.exceeds(l.here, k, sign, threshold) {
		return false
	}
	height := float32(sign * f.spike(l.here, k))
	if f.threshold == 0 {
		reach := max(16, 3*f.reach) // noise grows where the object is dark
		threshold = max(threshold, zingerDeviations*l.noise(max(0, k-reach), min(len(l.here), k+reach+1), 0.75, 1.150))
		if min(height, apart) <= threshold {
			return false
		}
	}
	least, most := max(height/4, threshold/2), float32(math.Inf(1))
	if gamma {
		least, most = max(height/2, threshold/2), float32(2*height)
	}
	echoes := func(line []float32) bool {
		for i := max(0, k-travel); i < min(len(line), k+travel+1); i++ {
			if f.exceeds(line, i, sign, least) && !f.exceeds(line, i, sign, most) {
				return true
			}
		}
		return false
	}
	return !echoes(l.before) || !echoes(l.after)
}

// lines are one row of a view and of its neighbours.
type lines struct{ here, before, after []float32 }

// probes is how many samples of a line its noise and range are judged from.
const probes = 48

// noise estimates the standard deviation of some columns, given that a share of
// normal values lies within so many deviations.
func (l lines) noise(start, stop int, share, deviations float32) float32 {
	var space [probes]float32
	sizes := l.probe(space[:], start, stop)
	slices.Sort(sizes)
	return sizes[int(share*float32(len(sizes)))] / (deviations * secondDifference)
}

// secondDifference is the standard deviation of one, for samples of 1: the root of 6.
const secondDifference = 2.449

// probe returns the sizes of the second differences along the views, at even places among some columns.
func (l lines) probe(space []float32, start, stop int) []float32 {
	sizes := space[:min(probes, stop-start)]
	for i := range sizes {
		k := start + i*(stop-start)/len(sizes)
		sizes[i] = magnitude((l.here[k] - l.before[k]) + (l.here[k] - l.after[k]))
	}
	return sizes
}

// withinNoise reports whether a height is at most so many times the whole line's noise. It counts where noise sorts, which is quicker.
func (l lines) withinNoise(height, times, share, deviations float32) bool {
	var space [probes]float32
	sizes, below := l.probe(space[:], 0, len(l.here)), 0
	for _, size := range sizes {
		if times*(size/(deviations*secondDifference)) < height {
			below++
		}
	}
	return below <= int(share*float32(len(sizes)))
}

// span estimates the range of a line without its zingers.
func (l lines) span() float32 {
	low, high := float32(math.Inf(1)), float32(math.Inf(-1))
	for k := 0; k < len(l.here); k += max(1, len(l.here)/probes) {
		low, high = min(low, max(l.before[k], l.after[k])), max(high, min(l.before[k], l.after[k]))
	}
	return max(0, high-low)
}

// around returns the samples whose median one is compared with.
func (f *ZingerFilter) around(line []float32, k int) []float32 {
	width := min(2*f.reach+1, len(line))
	return line[max(0, min(k-f.reach, len(line)-width)):][:width]
}

// spike returns how far a sample is above the median of those around it.
func (f *ZingerFilter) spike(line []float32, k int) float32 {
	var space [4*MaxZingerSize + 1]float32
	near := space[:copy(space[:], f.around(line, k))]
	slices.Sort(near)
	return line[k] - near[len(near)/2]
}

// exceeds reports whether a spike times a sign is above a height. It counts where spike sorts, which is quicker.
func (f *ZingerFilter) exceeds(line []float32, k int, sign, height float32) bool {
	near, sample := f.around(line, k), line[k]
	spare := len(near) / 2 // how many may be nearer than that
	if sign > 0 {
		spare = (len(near) - 1) / 2
	}
	for _, other := range near {
		if float32(sign*(sample-other)) <= height {
			if spare--; spare < 0 {
				return false
			}
		}
	}
	return true
}

func magnitude(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
