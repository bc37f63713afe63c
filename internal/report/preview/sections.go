// Package preview draws a volume as three orthogonal slices with a scale bar.
// It gathers them while the volume streams past, in little memory.
package preview

// longestSide is the most samples that are kept along any axis.
const longestSide = 1024

// plane is a small image of values, in (row, column) order.
type plane struct {
	values        []float32
	width, height int
}

func newPlane(width, height int) plane { return plane{make([]float32, width*height), width, height} }

func (p plane) row(y int) []float32 { return p.values[y*p.width:][:p.width] }

// Sections gathers the three slices through a volume's middle. A nil *Sections gathers nothing.
type Sections struct {
	shape   [3]int  // of the volume
	spacing float64 // between its slices, in pixels
	shrink  int     // pixels of a slice that are averaged, along each side
	stride  int     // every stride-th slice is shown
	// across is the middle slice. The others hold the middle row and column of each slice.
	across, rows, columns plane
}

// New returns the sections of a volume of shape (slices, rows, columns).
func New(shape [3]int, spacing float64) *Sections { return newSections(shape, spacing, longestSide) }

func newSections(shape [3]int, spacing float64, longest int) *Sections {
	s := &Sections{shape: shape, spacing: spacing}
	s.shrink, s.stride = divideUp(max(shape[1], shape[2]), longest), divideUp(shape[0], longest)
	width, height, depth := divideUp(shape[2], s.shrink), divideUp(shape[1], s.shrink), divideUp(shape[0], s.stride)
	s.across, s.rows, s.columns = newPlane(width, height), newPlane(width, depth), newPlane(height, depth)
	return s
}

func divideUp(a, b int) int { return (a + b - 1) / b }

// Memory returns the bytes that the sections hold.
func (s *Sections) Memory() int64 {
	if s == nil {
		return 0
	}
	return 4 * int64(len(s.across.values)+len(s.rows.values)+len(s.columns.values))
}

// Middle returns the slice, row and column at which the sections cross.
func (s *Sections) Middle() [3]int { return [3]int{s.shape[0] / 2, s.shape[1] / 2, s.shape[2] / 2} }

// Shows reports whether the middle row and column of a slice are in the picture.
func (s *Sections) Shows(slice int) bool { return slice%s.stride == 0 }

// AddSlab takes what it needs from whole slices, of which the first has that number.
func (s *Sections) AddSlab(first int, samples []float32) {
	if s == nil {
		return
	}
	height, width, middle := s.shape[1], s.shape[2], s.Middle()
	column := make([]float32, height)
	for slice := first; len(samples) > 0; slice, samples = slice+1, samples[height*width:] {
		if slice == middle[0] {
			s.addAcross(samples[:height*width])
		}
		if s.Shows(slice) {
			for y := range column {
				column[y] = samples[y*width+middle[2]]
			}
			s.AddLines(slice, samples[middle[1]*width:][:width], column)
		}
	}
}

// AddLines takes the middle row and column of a slice that the sections show.
func (s *Sections) AddLines(slice int, row, column []float32) {
	s.average(s.rows.row(slice/s.stride), row, len(row))
	s.average(s.columns.row(slice/s.stride), column, len(column))
}

func (s *Sections) addAcross(slice []float32) {
	band := s.shrink * s.shape[2]
	for y := range s.across.height {
		s.average(s.across.row(y), slice[y*band:min(len(slice), (y+1)*band)], s.shape[2])
	}
}

// average shrinks one or more lines of that width into dst.
func (s *Sections) average(dst, lines []float32, width int) {
	for x := range dst {
		var sum, n float32
		for start := 0; start < len(lines); start += width {
			for _, value := range lines[start+x*s.shrink : start+min(width, (x+1)*s.shrink)] {
				sum, n = sum+value, n+1
			}
		}
		dst[x] = sum / n
	}
}
