package vector

import "github.com/tomogl/tomogl/internal/sys/mem"

// The shape of the backprojection's work. A tile is summed a group of views at
// a time, from a window of each view's columns, one strip after the other.
const (
	// Tile is the side of a tile in pixels. Positions within it fit 32 bits.
	Tile = 64
	// StripRows is the height of a strip. Moving along it, the columns in use
	// stay in the first-level cache.
	StripRows = 8
	// Group is the number of views that a kernel adds in one call.
	Group = 16
	// Window is the number of columns kept for each view. A tile touches at most
	// 92; at 98, the views start in different sets of the cache.
	Window = 98
	// MaxLanes is the most slices that a kernel sums at once.
	MaxLanes = 32
	// Planes is the most slices of a planar kernel.
	Planes = MaxLanes / StripRows
	// Slack is how far past the last window, or past the columns that Gather is
	// asked for, a kernel may read.
	Slack = 32
)

// Rays place a group of views on a tile. At the pixel in column x and row y of
// the tile, view v is read at Origin[v] + x*Cos[v] - y*Sin[v], counted from the
// start of its window with 24 fraction bits.
type Rays struct {
	Origin   [Group]uint32
	Cos, Sin [Group]int32
}

// Strip is one call of a kernel.
type Strip struct {
	// Sums starts at column X. It is in (column, row, lane) order, or if the kernel is planar, (column, lane, row).
	Sums []int32
	// Windows has the kernel's own encoding. It is in (view, column, lane) order, or (view, lane, column).
	Windows []uint32
	Rays    *Rays
	// X, Y and Width locate the strip in its tile. X and Width are multiples of 8.
	X, Y, Width int
	// Ahead are samples that will be gathered soon. A kernel may prefetch them.
	Ahead [2]*int16
	// Pitch is as in Gather.
	Pitch int
}

// Gather fills some lanes of a window with that many columns. Bit i of keep is
// clear to make lane i zero. A planar kernel's lanes are lines of samples, pitch
// apart. For any other, a column's samples follow the last one's as in Samples.
type Gather func(window []uint32, samples []int16, columns, pitch int, keep uint32)

// Kernel backprojects a fixed number of slices.
type Kernel struct {
	// Lanes is the number of slices, and Fewest the smallest number for which
	// this kernel, with lanes to spare, beats the ones after it.
	Lanes, Fewest int
	// Unit is the number of lanes that one call of Gather fills.
	Unit   int
	Gather Gather
	// Add adds a group of views to a strip.
	Add func(s *Strip)
}

// Planar reports whether the kernel has too few slices to fill a vector. It then
// fills its vectors with pixels, and needs each slice's columns side by side.
func (k *Kernel) Planar() bool { return k.Lanes <= Planes }

// genericKernel is the plain Go kernel. Its windows hold one sample to an element.
// Its twin is shaders/glsl/alu.comp.
func genericKernel(lanes, fewest int) Kernel {
	kernel := Kernel{Lanes: lanes, Fewest: fewest, Unit: lanes, Add: addEightGo}
	stride := 2 * Lanes
	if lanes == 1 {
		stride, kernel.Add = 1, addOneGo
	}
	kernel.Gather = func(window []uint32, samples []int16, columns, _ int, keep uint32) {
		for k := range columns + 1 {
			for lane := range lanes {
				window[k*lanes+lane] = uint32(samples[k*stride+lane]) * (keep >> lane & 1)
			}
		}
	}
	return kernel
}

// tap splits a position into its column and the weight of the next, out of 256.
func tap(position uint32) (column uint32, weight int32) {
	return position >> 24, int32(position >> 16 & 255)
}

func (r *Rays) position(view, x, y int) uint32 {
	return r.Origin[view] + uint32(int32(x)*r.Cos[view]-int32(y)*r.Sin[view])
}

func addOneGo(s *Strip) {
	for view := range Group {
		window := mem.Cast[int32](s.Windows)[view*Window:][:Window]
		for x := range s.Width {
			position, sin := s.Rays.position(view, s.X+x, s.Y), uint32(s.Rays.Sin[view])
			sums := (*[StripRows]int32)(s.Sums[x*StripRows:])
			for y := range sums {
				k, w := tap(position)
				sums[y] += window[k]*(256-w) + window[k+1]*w
				position -= sin
			}
		}
	}
}

func addEightGo(s *Strip) {
	windows, pixels := mem.Cast[[8]int32](s.Windows), mem.Cast[[8]int32](s.Sums)
	for pixel := range s.Width * StripRows {
		sums := &pixels[pixel]
		for view := range Group {
			k, w := tap(s.Rays.position(view, s.X+pixel/StripRows, s.Y+pixel%StripRows))
			a, b := &windows[view*Window+int(k)], &windows[view*Window+int(k)+1]
			for lane := range sums {
				sums[lane] += a[lane]*(256-w) + b[lane]*w
			}
		}
	}
}

// foldGo adds each sum, times its lane's step, to its total, and clears it. The
// steps repeat along the sums, whose number is a multiple of MaxLanes.
func foldGo(totals []float32, sums []int32, steps *[MaxLanes]float32) {
	for i, sum := range sums {
		totals[i] += float32(float32(sum) * steps[i%MaxLanes])
		sums[i] = 0
	}
}
