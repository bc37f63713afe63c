package sample

import "github.com/tomogl/tomogl/internal/arith/lanes"

// Shrinker makes coarse frames. It weights by a triangle twice as wide as a coarse pixel, which leaves so little
// aliasing that they can be shifted by a fraction of one. Each goroutine needs its own.
type Shrinker struct {
	by      [2]int
	weights [2][]float32
	line    []float32
}

// NewShrinker returns the one that makes so many columns and rows of frames of that width into one pixel.
func NewShrinker(width int, by [2]int) *Shrinker {
	s := &Shrinker{by: by, line: make([]float32, width)}
	for axis, n := range by {
		length := n + n/2*2
		for i := range length {
			s.weights[axis] = append(s.weights[axis], float32(2*n-max(2*i+1-length, length-2*i-1))/float32(2*n*n))
		}
	}
	return s
}

// Shrink fills a frame of that many columns. Row is also asked for those within half a coarse pixel beyond the ends.
func (s *Shrinker) Shrink(dst []float32, columns int, row func(int) []float32) {
	along, n := s.weights[0], len(s.line)
	for y := 0; len(dst) > 0; y, dst = y+1, dst[columns:] {
		clear(s.line)
		for i, weight := range s.weights[1] {
			lanes.Best().AddScaled(s.line, row(y*s.by[1]-s.by[1]/2+i), weight)
		}
		for k := range columns {
			var sum float32
			if first := k*s.by[0] - s.by[0]/2; first >= 0 && first+len(along) <= n {
				for i, value := range s.line[first:][:len(along)] {
					sum += float32(along[i] * value)
				}
			} else {
				for i, weight := range along {
					sum += float32(weight * s.line[min(max(first+i, 0), n-1)])
				}
			}
			dst[k] = sum
		}
	}
}
