package audit

import (
	"math"
	"slices"

	"github.com/tomogl/tomogl/array"
)

// Group is some flats that were taken together, or the darks. It has a few samples of each frame.
type Group [][]float64

// newGroup returns the group of some samples with the axes (frame, row, column).
func newGroup(frames array.Array) Group {
	group, line := make(Group, frames.Shape[0]), make([]float32, frames.Shape[2])
	for frame := range group {
		for row := range frames.Shape[1] {
			frames.Row(line, frame, row)
			for _, sample := range line {
				value := float64(sample)
				if !(math.Abs(value) < masked) {
					value = 0
				}
				group[frame] = append(group[frame], value)
			}
		}
	}
	return group
}

// Levels returns the mean of each frame.
func (g Group) Levels() []float64 {
	levels := make([]float64, len(g))
	for frame, samples := range g {
		levels[frame] = mean(samples)
	}
	return levels
}

// Level returns the mean of the usual frame.
func (g Group) Level() float64 { return median(g.Levels()) }

// Odd returns the frames that differ from the usual one by more than a tolerance, and by far more than
// most do. They are always fewer than half. A frame must differ in a fifth of its pixels, so zingers do not count.
func (g Group) Odd(tolerance float64) (frames []int) {
	const most, farMore = 0.8, 8
	usual, values := make([]float64, len(g[0])), make([]float64, len(g))
	for k := range usual {
		for frame := range g {
			values[frame] = g[frame][k]
		}
		usual[k] = median(values)
	}
	distances, differences := make([]float64, len(g)), make([]float64, len(usual))
	for frame, samples := range g {
		for k, value := range samples {
			differences[k] = math.Abs(value - usual[k])
		}
		distances[frame] = quantile(differences, most)
	}
	limit := max(tolerance, farMore*median(distances))
	for frame, distance := range distances {
		if distance > limit {
			frames = append(frames, frame)
		}
	}
	return frames
}

// Without returns the group less some frames.
func (g Group) Without(frames []int) (rest Group) {
	for frame, samples := range g {
		if !slices.Contains(frames, frame) {
			rest = append(rest, samples)
		}
	}
	return rest
}
