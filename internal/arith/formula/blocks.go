package formula

import (
	"slices"

	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Block is how many samples go through each step together.
const Block = 16 * Period

var rounders = slices.Repeat([]float32{Rounder}, Block)

// Runner runs one formula on a processor. Each goroutine needs its own.
type Runner struct {
	*Formula
	set     *Set
	buffers [][]float32
	// Room is each step's own block, which it shares with steps that are done with theirs.
	room, results [][]float32
}

// Runner returns a runner on the samples of the formula's Buffers.
func (f *Formula) Runner(set *Set, buffers [][]float32) *Runner {
	n := len(f.Steps)
	r := &Runner{f, set, buffers, make([][]float32, n), make([][]float32, n)}
	lastUse := make([]int, n)
	for i, s := range f.Steps {
		if s.Op >= Add {
			lastUse[s.A], lastUse[s.B] = i, i
		}
	}
	var free [][]float32
	for i, s := range f.Steps {
		for _, operand := range slices.Compact([]int{s.A, s.B}) {
			if s.Op >= Add && lastUse[operand] == i && f.Steps[operand].Op != Constant {
				free = append(free, r.room[operand])
			}
		}
		if last := len(free) - 1; last >= 0 && s.Op != Constant {
			r.room[i], free = free[last], free[:last]
		} else {
			r.room[i] = mem.Aligned[float32](Block)
		}
		for k := 0; s.Op == Constant && k < Block; k += Period {
			copy(r.room[i][k:], f.Constants[s.A][:])
		}
	}
	return r
}

// Run does the samples from a multiple of Block up to but without to.
func (r *Runner) Run(from, to int) {
	for ; from < to; from += Block {
		n := min(Block, to-from)
		for i, s := range r.Steps {
			result := r.room[i][:n]
			switch s.Op {
			case Constant:
			case Load:
				result = window(r.buffers[s.A], from+r.Offsets[s.B], result)
			default:
				r.set.Do(s.Op, result, r.results[s.A], r.results[s.B])
			}
			r.results[i] = result
		}
		for _, s := range r.Stores {
			r.set.Do(Sub, r.buffers[s.Buffer][from:][:n], r.results[s.Step], rounders)
		}
	}
}

// window returns as many samples as room holds, from first on. It uses room only if some are beyond the ends.
func window(samples []float32, first int, room []float32) []float32 {
	if first >= 0 && first+len(room) <= len(samples) {
		return samples[first:][:len(room)]
	}
	clear(room)
	if from, to := max(first, 0), min(first+len(room), len(samples)); from < to {
		copy(room[from-first:], samples[from:to])
	}
	return room
}

// Settle rounds samples as a formula's store does.
func (s *Set) Settle(samples []float32) {
	for part := range slices.Chunk(samples, Block) {
		s.Do(Add, part, part, rounders)
		s.Do(Sub, part, part, rounders)
	}
}

// Dot adds to each sum the settled products of a and b at its place in each line, in their order.
// Room is as long as sums. Its twin is shaders/glsl/dot.comp.
func (s *Set) Dot(sums, room, a, b []float32, line int) {
	for at := 0; at < len(a); at += line {
		s.Do(Mul, room, a[at:], b[at:])
		s.Settle(room)
		s.Do(Add, sums, sums, room)
	}
}
