package cpu

import (
	"bytes"
	"math"

	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// repair fills each run of invalid samples along a straight line between the
// valid ones beside it, or with the one beside it at an end of the detector. It
// returns the number of invalid samples, and leaves a line of nothing else alone.
// Its twin is shaders/glsl/repair.comp.
func repair(line []float32) (invalid int) {
	for from := nextInvalid(line, 0); from < len(line); {
		to := from + 1
		for to < len(line) && math.Float32bits(line[to]) == vector.InvalidBits {
			to++
		}
		invalid += to - from
		if invalid == len(line) {
			break
		}
		left, right := from-1, to
		if left < 0 {
			left = right
		} else if right == len(line) {
			right = left
		}
		a, b, reciprocal := line[left], line[right], 1/float32(to-from+1)
		for k := from; k < to; k++ {
			line[k] = a + float32((b-a)*float32(float32(k-from+1)*reciprocal))
		}
		from = nextInvalid(line, to)
	}
	return invalid
}

// nextInvalid returns the index of the first invalid sample from start on, or
// len(line). Nearly every real line has a dead pixel, so it borrows the
// library's vectorised search.
func nextInvalid(line []float32, start int) int {
	marker := mem.Cast[byte]([]uint32{vector.InvalidBits})
	for start < len(line) {
		at := bytes.Index(mem.Cast[byte](line[start:]), marker)
		if at < 0 {
			break
		}
		if start += (at + 3) / 4; at%4 == 0 {
			return start
		}
	}
	return len(line)
}
