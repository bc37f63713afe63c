package correct

import (
	"fmt"
	"math"
	"sync"

	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/lanes"
)

// Move says how a view's picture has moved. What belongs at (column, row), counted from the frame's middle,
// is found at that place plus Warp times it plus Shift. The zero Move is none.
type Move struct {
	Shift [2]float64 // in columns and rows
	// Warp is the matrix of a turn or a change of scale, less the identity.
	Warp [2][2]float64
}

// Mover undoes each view's move. Beyond a frame its edge repeats.
type Mover struct {
	frame
	middle float64
	moves  []Move
	// outermost are the views that reach farthest up or down.
	outermost []int
}

// NewMover returns the mover of frames whose moves count from the column middle of their middle row.
func NewMover(moves []Move, middle float64, rows, columns int) (*Mover, error) {
	var warped, ends []int
	for view, m := range moves {
		const farthest, mostWarp = 1 << 20, 0.9
		w := m.Warp
		if !(max(math.Abs(m.Shift[0]), math.Abs(m.Shift[1])) <= farthest) {
			return nil, fmt.Errorf("view %d has moved by %g columns and %g rows, which is beyond any frame", view, m.Shift[0], m.Shift[1])
		}
		if !(max(math.Abs(w[0][0]), math.Abs(w[0][1]), math.Abs(w[1][0]), math.Abs(w[1][1])) <= mostWarp) {
			return nil, fmt.Errorf("view %d is mirrored, or turned or scaled by too much", view)
		}
		switch {
		case w != [2][2]float64{}:
			warped = append(warped, view)
		case ends == nil:
			ends = []int{view, view}
		case m.Shift[1] < moves[ends[0]].Shift[1]:
			ends[0] = view
		case m.Shift[1] > moves[ends[1]].Shift[1]:
			ends[1] = view
		}
	}
	return &Mover{frame{rows, columns}, middle, moves, append(warped, ends...)}, checkFrame(rows, columns)
}

// paths is as [Rotation.paths].
func (m *Mover) paths(view, row int) (down, along path) {
	move, middleRow := &m.moves[view], float64(float64(m.rows-1)/2)
	w, height := &move.Warp, float64(row)-middleRow
	column := move.Shift[0] - float64(w[0][0]*m.middle) + float64(w[0][1]*height)
	top := float64(row) + move.Shift[1] - float64(w[1][0]*m.middle) + float64(w[1][1]*height)
	slope := w[1][0] / (1 + w[0][0])
	return newPath(top-float64(slope*column), slope), newPath(column, 1+w[0][0])
}

// Needs returns the rows that Apply reads, in any view, to make those from start up to but without stop.
func (m *Mover) Needs(start, stop int) (first, end int) {
	first, end = m.rows-1, 1
	for _, view := range m.outermost {
		from, to := m.needs(view, start, stop)
		first, end = min(first, from), max(end, to)
	}
	return first, end
}

func (m *Mover) needs(view, start, stop int) (first, end int) {
	if move := &m.moves[view]; move.Warp == [2][2]float64{} {
		whole := int(math.Round(move.Shift[1]*(1<<phaseBits))) >> phaseBits
		return min(max(start+whole+1-lobes, 0), m.rows-1), max(min(stop+whole+lobes, m.rows), 1)
	}
	return m.reach(start, stop, func(row int) (down, along path) { return m.paths(view, row) })
}

// Apply stores one view's rows from start up to but without stop in dst. Src has the frame's rows from
// first on, with all that those need.
func (m *Mover) Apply(dst, src []float32, view, first, start, stop int) error {
	if view < 0 || view >= len(m.moves) {
		return fmt.Errorf("there is no view %d among %d", view, len(m.moves))
	}
	from, to := m.needs(view, start, stop)
	if from < first || (to-first)*m.columns > len(src) {
		return fmt.Errorf("rows %d:%d of view %d need the rows %d:%d, which src lacks", start, stop, view, from, to)
	}
	src = src[(from-first)*m.columns : (to-first)*m.columns]
	if err := m.check(dst, src, start, stop, func(int, int) (int, int) { return from, to }); err != nil {
		return err
	}
	if move := &m.moves[view]; move.Warp == [2][2]float64{} {
		m.shift(dst, src, move.Shift, from, start, stop)
	} else {
		m.follow(dst, src, from, start, stop, func(row int) (down, along path) { return m.paths(view, row) })
	}
	return nil
}

// shift is Apply for a move without warp, in which all samples have the same weights.
func (m *Mover) shift(dst, src []float32, by [2]float64, first, start, stop int) {
	n := m.columns
	left, along := taps(by[0])
	top, down := taps(by[1])
	left = min(max(left, -n-len(along)), n)
	// Crossed has the columns from left on. Those from low to high are on the detector.
	crossed := make([]float32, n+len(along)-1)
	low := min(max(left, 0), n-1)
	high := max(min(left+len(crossed), n), low+1)
	at := min(max(low-left, 0), len(crossed)-(high-low))
	for row := start; row < stop; row++ {
		inside := crossed[at:][:high-low]
		clear(inside)
		for i, weight := range down {
			lanes.Best().AddScaled(inside, src[(min(max(row+top+i, 0), m.rows-1)-first)*n+low:], weight)
		}
		for k := range crossed[:at] {
			crossed[k] = inside[0]
		}
		for k := at + len(inside); k < len(crossed); k++ {
			crossed[k] = inside[len(inside)-1]
		}
		line := dst[(row-start)*n:][:n]
		clear(line)
		for i, weight := range along {
			lanes.Best().AddScaled(line, crossed[i:], weight)
		}
	}
}

// lobes is the reach of the Lanczos kernel that shifts frames. A cubic would blur the views whose
// shifts end in a half, and not the others.
const lobes = 3

// lanczos holds the weights of the samples around each position between two.
var lanczos = sync.OnceValue(func() (all *[1 << phaseBits][2 * lobes]float32) {
	all = new([1 << phaseBits][2 * lobes]float32)
	for phase := 1; phase < len(all); phase++ {
		var weights [2 * lobes]float64
		var sum float64
		for i := range weights {
			x := float64(i+1-lobes) - float64(float64(phase)/(1<<phaseBits))
			main, _ := exact.SincosTurns(float64(x / 2))
			window, _ := exact.SincosTurns(x / (2 * lobes))
			weights[i] = main * window / (x * x)
			sum += weights[i]
		}
		// The kernel alone would misplace a slope by up to 0.02 samples.
		late := -float64(float64(phase) / (1 << phaseBits))
		for i := range weights {
			weights[i] /= sum
			late += float64(weights[i] * float64(i+1-lobes))
		}
		weights[lobes-1], weights[lobes] = weights[lobes-1]+late, weights[lobes]-late
		for i, weight := range weights {
			all[phase][i] = float32(weight)
		}
	}
	return all
})

var single = []float32{1}

// taps returns the weights of the samples that make one at an offset, and the offset of the first.
func taps(offset float64) (first int, weights []float32) {
	position := int(math.Round(offset * (1 << phaseBits)))
	if phase := uint8(position); phase != 0 {
		return position>>phaseBits + 1 - lobes, lanczos()[phase][:]
	}
	return position >> phaseBits, single
}
