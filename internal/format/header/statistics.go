package header

import (
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Statistics sums up finite samples. The zero value stands for none.
type Statistics struct {
	Count   int64   `json:"count"`
	Min     float64 `json:"min"`
	Max     float64 `json:"max"`
	Sum     float64 `json:"sum"`
	Squares float64 `json:"squares"`
}

// Measure sums up samples of type Float32, Uint16 or Int8.
func Measure(samples []byte, t array.Type) Statistics {
	switch t {
	case array.Int8:
		return measure(mem.Cast[int8](samples))
	case array.Uint16:
		return measure(mem.Cast[uint16](samples))
	default:
		return measure(mem.Cast[float32](samples))
	}
}

func measure[T int8 | uint16 | float32](samples []T) Statistics {
	count, low, high, sum, squares := int64(0), math.Inf(1), math.Inf(-1), 0.0, 0.0
	for _, sample := range samples {
		v := float64(sample)
		if !(math.Abs(v) <= math.MaxFloat32) {
			continue
		}
		// Comparisons that are rarely true are faster than min and max.
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
		count++
		sum += v
		squares += float64(v * v)
	}
	if count == 0 {
		return Statistics{}
	}
	return Statistics{count, low, high, sum, squares}
}

// Merge returns the statistics of the samples of both.
func (s Statistics) Merge(t Statistics) Statistics {
	switch {
	case s.Count == 0:
		return t
	case t.Count == 0:
		return s
	}
	return Statistics{s.Count + t.Count, min(s.Min, t.Min), max(s.Max, t.Max), s.Sum + t.Sum, s.Squares + t.Squares}
}

// Moments returns the mean and the standard deviation.
func (s Statistics) Moments() (mean, deviation float64) {
	n := float64(max(1, s.Count))
	mean = s.Sum / n
	return mean, math.Sqrt(max(0, s.Squares/n-float64(mean*mean)))
}
