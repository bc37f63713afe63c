package fit

import (
	"math"
	"slices"
	"unsafe"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/arith/lanes"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// model projects a coarse volume into a copy's frames. Each voxel is a point, which is shared among the four nearest
// pixels just as the detector's own pixels were. So the model has no blur of its own that could pass for a wrong geometry.
// A copy has room for one model at a time.
type model struct {
	*Copy
	*grid
	trajectory *geometry.Trajectory
	origin     geometry.Vector // of the slice 0
	spacing    float64
	drift      float64 // in pixels for each radian
	method
	// kept has the first views, as many as the memory holds. The others are aimed afresh each time, in spare.
	kept  []aimed
	spare []general.Taps
}

// method is how a solution differs from the usual one.
type method struct {
	anyTrend bool // whether the comparison leaves out what grows evenly during the scan
	further  int  // more iterations
}

// aimed has the taps of the blocks of voxels that a view sees, and each block's first voxel.
type aimed struct {
	taps   []general.Taps
	firsts []int
}

// grid is the voxels of a volume about the axis. Its lengths count a copy's pixels.
type grid struct {
	radius float64
	x, y   []float64 // of a slice's voxels, and then NaN up to a whole block
	// slices counts from the one that the middle of the frames sees at the axis.
	slices geometry.Span
}

// newGrid returns a bench's, still without slices.
func (c *Copy) newGrid(b Bench) *grid {
	const beyondEdge, beyondWide, clearance = 1.04, 1.4, 0.7
	center := c.columns.Place(b.Center)
	g := &grid{radius: min(max(center+0.5, float64(c.columns.Count)-0.5-center), float64(c.columns.Count)) * beyondEdge}
	if c.Wide || b.LaminoAngle != 0 {
		g.radius *= beyondWide
	}
	g.radius = min(g.radius, clearance/math.Abs(b.Convergence)/float64(c.columns.Bin))
	last := 2 * math.Floor(g.radius/2)
	for y := -last; y <= last; y += 2 {
		for x := -last; x <= last; x += 2 {
			if float64(x*x)+float64(y*y) <= g.radius*g.radius {
				g.x, g.y = append(g.x, x), append(g.y, y)
			}
		}
	}
	for len(g.x)%general.Block != 0 {
		g.x, g.y = append(g.x, math.NaN()), append(g.y, 0)
	}
	// Neighbours along a ray add to the same pixels, and each would wait for the one before.
	x, y := slices.Clone(g.x), slices.Clone(g.y)
	for i := range x {
		other := i - i%general.Block + i*83%general.Block
		g.x[i], g.y[i] = x[other], y[other]
	}
	return g
}

// newModel returns that of a bench, or nil if there can be none. A grid without slices gets all that the frames see.
func (c *Copy) newModel(b Bench, g *grid) *model {
	t, err := b.trajectory(c.views)
	if err != nil {
		return nil
	}
	t = t.Sample(c.columns, c.rows)
	views := make([]geometry.View, len(c.views))
	var level float64
	for i := range views {
		views[i] = t.View(i)
		level += height(t, i, &views[i], [2]float64{t.Center, geometry.Middle(t.Rows)}) / float64(len(views))
	}
	pixel, row := t.AtAxis(t.PixelWidth), t.AtAxis(t.PixelHeight)
	spacing, first := float64(c.scale.RowsToSlice)*row, float64(float64(t.Rows%2)/2) // midway between two rows, interpolation is linear in a small shift
	if c.flat {
		spacing, first, g.slices = row, -geometry.Middle(t.Rows), geometry.Span{To: t.Rows}
	}
	if level += float64(first * row); g.slices.Len() == 0 {
		const mostSlices = 256
		low, high := heights(t, views, g.radius*pixel)
		if !(high-low < mostSlices*spacing) {
			return nil
		}
		g.slices = geometry.Span{From: int(math.Ceil((low - level) / spacing)), To: int(math.Floor((high-level)/spacing)) + 1}
	}
	point, _, _ := t.Bench(0)
	m := &model{Copy: c, grid: g, trajectory: t, origin: point.Without(t.Axis()).Plus(t.Axis().Times(level)), spacing: spacing}
	m.drift = b.Drift / (2 * math.Pi * float64(c.columns.Bin))
	blocks := g.slices.Len() * len(g.x) / general.Block
	if m.spare, err = mem.Get[general.Taps](&c.buffer, max(blocks, min(len(views)*blocks, int(c.Memory/int64(unsafe.Sizeof(general.Taps{})))))); err != nil {
		return nil
	}
	for view := 0; view < len(views) && (len(m.spare) >= 2*blocks || view == len(views)-1); view++ {
		m.kept = append(m.kept, m.aimed(view))
		m.spare = m.spare[len(m.kept[view].taps):]
	}
	return m
}

// aimed returns a view's taps.
func (m *model) aimed(view int) (a aimed) {
	if view < len(m.kept) {
		return m.kept[view]
	}
	t := m.trajectory
	_, x, y := t.Bench(0)
	v, pixel := t.View(view), t.AtAxis(t.PixelWidth)
	v.Principal[0] += float64(m.drift * t.Angles[view])
	for k := range m.slices.Len() {
		at := [3]geometry.Vector{m.origin.Plus(t.Axis().Times(m.spacing * float64(m.slices.From+k))), x.Times(pixel), y.Times(pixel)}
		for first := 0; first < len(m.x); first += general.Block {
			if m.aim(&m.spare[len(a.firsts)], &v, at, first, k) {
				a.firsts = append(a.firsts, k*len(m.x)+first)
			}
		}
	}
	a.taps = m.spare[:len(a.firsts)]
	return a
}

// height returns the z at which the ray of a pixel passes the axis.
func height(t *geometry.Trajectory, i int, v *geometry.View, pixel [2]float64) float64 {
	point, _, _ := t.Bench(i)
	return point.Dot(t.Axis()) + t.HeightSeen(i, v, pixel)
}

// heights returns the least and the largest z that the frames see within a radius.
func heights(t *geometry.Trajectory, views []geometry.View, radius float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for i := range views {
		for _, pixel := range views[i].Corners() {
			_, way := views[i].Ray(pixel[0], pixel[1])
			z, rise := height(t, i, &views[i], pixel), radius*math.Abs(way.Dot(t.Axis()))/way.Without(t.Axis()).Length()
			low, high = min(low, z-rise), max(high, z+rise)
		}
	}
	return low, high
}

// aim stores the taps of a block of a slice, given its middle and its two steps. It reports whether the view sees
// any of those voxels. The others get no weight, and the frame has a border of one pixel.
func (m *model) aim(taps *general.Taps, v *geometry.View, at [3]geometry.Vector, first, slice int) (seen bool) {
	t := m.trajectory
	var f [3][3]float64
	for i, a := range [3]geometry.Affine{v.Across, v.Down, v.Depth} {
		f[i] = [3]float64{a.At(at[0]), a.Slope.Dot(at[1]), a.Slope.Dot(at[2])}
	}
	// The tangents of a ray's angles grow by these from pixel to pixel. They are 0 in a parallel beam.
	wide, high := v.Depth.Slope.Length()*t.PixelWidth, v.Depth.Slope.Length()*t.PixelHeight
	columns, rows, ys := float64(t.Columns), float64(t.Rows), m.y[first:][:general.Block]
	for i, x := range m.x[first:][:general.Block] {
		y := ys[i]
		column, row := f[0][0]+float64(x*f[0][1])+float64(y*f[0][2]), f[1][0]+float64(x*f[1][1])+float64(y*f[1][2])
		weight, fan := 1.0, 1.0
		if wide != 0 {
			weight = 1 / (f[2][0] + float64(x*f[2][1]) + float64(y*f[2][2]))
			column, row = float64(column*weight), float64(row*weight)
			fan += float64(column * wide * column * wide)
			if m.flat {
				weight *= math.Sqrt(fan)
			} else {
				weight *= weight * math.Sqrt(fan+float64(row*high*row*high))
			}
		}
		if t.Curved {
			column, row = v.Pixel(column, row)
			if weight /= fan; !m.flat {
				weight /= math.Sqrt(fan)
			}
		} else {
			column, row = column+v.Principal[0], row+v.Principal[1]
		}
		if m.flat {
			row = float64(slice)
		}
		if column, row = column+1, row+1; column > 0 && column < columns+1 && row > 0 && row < rows+1 {
			seen = true
		} else {
			column, row, weight = float64(i%16), 0, 0
		}
		k, r := int32(column), int32(row)
		right := float32(weight * (column - float64(k)))
		taps.Index[i] = 2 * (r*int32(t.Columns+1) + k)
		taps.Left[i], taps.Right[i], taps.Down[i] = float32(weight)-right, right, float32(row-float64(r))
	}
	return seen
}

// forward returns the waves of a volume's projections.
func (m *model) forward(volume []float32) []float32 {
	loops, w, columns := general.Loops.For(isa.Allowed()), m.weights, m.columns.Count
	sizes := make([]float32, len(m.views)*w.size())
	for view := range m.views {
		a := m.aimed(view)
		clear(m.cells)
		for i, first := range a.firsts {
			loops.Scatter(m.cells, volume[first:][:general.Block], &a.taps[i])
		}
		for row := range m.rows.Count {
			above, below := m.cells[4*row*(columns+1):], m.cells[4*(row+1)*(columns+1):]
			for k := range columns {
				m.frame[row*columns+k] = above[4*k+3] + above[4*k+5] + below[4*k+2] + below[4*k+4]
			}
		}
		w.apply(sizes[view*w.size():][:w.size()], m.frame)
	}
	if w.withoutMean(sizes); m.anyTrend {
		m.withoutTrend(sizes)
	}
	return sizes
}

// back is the transpose of forward, for waves without a mean.
func (m *model) back(volume, sizes []float32) {
	loops, w, columns := general.Loops.For(isa.Allowed()), m.weights, m.columns.Count
	clear(volume)
	clear(m.cells)
	for view := range m.views {
		a := m.aimed(view)
		w.transpose(m.frame, sizes[view*w.size():][:w.size()])
		for row := range m.rows.Count {
			above, below := m.cells[4*row*(columns+1):], m.cells[4*(row+1)*(columns+1):]
			for k, value := range m.frame[row*columns:][:columns] {
				above[4*k+3], above[4*k+5], below[4*k+2], below[4*k+4] = value, value, value, value
			}
		}
		for i, first := range a.firsts {
			loops.Interpolate(volume[first:][:general.Block], m.cells, &a.taps[i], &a.taps[i], 0)
		}
	}
}

// solve returns the volume whose projections are nearest to some waves, by conjugate gradients, and what it leaves of them.
func (m *model) solve(sizes []float32) (volume, rest []float32) {
	n, loops := m.slices.Len()*len(m.x), lanes.Best()
	volume, rest = make([]float32, n), slices.Clone(sizes)
	gradient, direction := make([]float32, n), make([]float32, n)
	last := math.Inf(1)
	for range m.scale.Iterations + m.further {
		m.back(gradient, rest)
		steepness := dot(gradient, gradient)
		loops.AddScaled(gradient, direction, float32(steepness/last))
		gradient, direction, last = direction, gradient, steepness
		projected := m.forward(direction)
		length := dot(projected, projected)
		if !(length > 0) {
			break
		}
		loops.AddScaled(volume, direction, float32(steepness/length))
		loops.AddScaled(rest, projected, float32(-steepness/length))
	}
	return volume, rest
}
