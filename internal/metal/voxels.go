package metal

import (
	"image"

	"github.com/tomogl/tomogl/geometry"
)

// longestRun keeps a run's shadow near to a rectangle in any view.
const longestRun = 8

// run is neighbouring voxels of metal in one row.
type run struct {
	row, column, length int32
	values              [longestRun]float32
}

// runBytes is the size of a run.
const runBytes = 4 * (3 + longestRun)

// Voxels are those of a grid that are metal, with their values.
type Voxels struct {
	geometry.Grid
	// Count is their number, and Bytes their memory.
	Count, Bytes int64

	runs   [][]run           // of each slice
	bounds []image.Rectangle // likewise
}

// NewVoxels returns a grid without metal.
func NewVoxels(grid geometry.Grid) *Voxels {
	return &Voxels{Grid: grid, runs: make([][]run, grid.Height), bounds: make([]image.Rectangle, grid.Height)}
}

// Add takes the samples of a slice's region that lie above a threshold.
func (m *Voxels) Add(slice int, region image.Rectangle, samples []float32, threshold float32) {
	var runs []run
	for i, value := range samples {
		if !(value > threshold) {
			continue
		}
		x, y := region.Min.X+i%region.Dx(), region.Min.Y+i/region.Dx()
		if n := len(runs); n == 0 || runs[n-1].row != int32(y) || runs[n-1].column+runs[n-1].length != int32(x) || runs[n-1].length == longestRun {
			runs = append(runs, run{row: int32(y), column: int32(x)})
		}
		last := &runs[len(runs)-1]
		last.values[last.length], last.length = value, last.length+1
		m.bounds[slice], m.Count = m.bounds[slice].Union(image.Rect(x, y, x+1, y+1)), m.Count+1
	}
	m.runs[slice], m.Bytes = runs, m.Bytes+runBytes*int64(cap(runs))
}

// Restore puts the metal back into a slice's region.
func (m *Voxels) Restore(slice int, region image.Rectangle, samples []float32) {
	for _, r := range m.runs[slice] {
		for i, value := range r.values[:r.length] {
			if p := image.Pt(int(r.column)+i, int(r.row)); p.In(region) {
				samples[(p.Y-region.Min.Y)*region.Dx()+p.X-region.Min.X] = value
			}
		}
	}
}
