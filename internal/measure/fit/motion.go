package fit

import (
	"math"

	"github.com/tomogl/tomogl/geometry"
)

// Motion is how much of a misfit a shift of each view would remove.
type Motion struct {
	// Share is that of the misfit, and Usual the mean of the views' own shares, which a few with bright spots cannot raise.
	Share, Usual float64
	// Pixels is the root mean square of the shifts along the rows and across them. The volume absorbs a part of any motion.
	// An axis counts for nothing unless it explains a tenth.
	Pixels [2]float64
}

// Motion returns that which the solution leaves.
func (s Solution) Motion() Motion { return s.copy.motion(s.rest, s.copy.slopes) }

func (c *Copy) motion(rest []float32, slopes [2][]float32) (m Motion) {
	const fewestRows = 12 // among fewer, a bright spot looks like its own slope across them
	size := c.weights.size()
	for axis := range slopes {
		if axis == 1 && c.rows.Count < fewestRows {
			break
		}
		var explained, usual float64
		for first := 0; first < len(rest); first += size {
			if slope := slopes[axis][first:][:size]; dot(slope, slope) > 0 {
				along := dot(slope, rest[first:])
				part := along * along / dot(slope, slope)
				explained, usual = explained+part, usual+part/dot(rest[first:][:size], rest[first:])
			}
		}
		if share := explained / dot(rest, rest); share > 0.1 {
			m.Share, m.Usual = m.Share+share, m.Usual+usual/float64(len(rest)/size)
			m.Pixels[axis] = math.Sqrt(explained / dot(slopes[axis], slopes[axis]))
		}
	}
	return m
}

// shifted returns the waves that small shifts add to some of the copy's frames. By gives those of a place on the detector.
func (c *Copy) shifted(frames []float32, by func(frame int, column, row float64) [2]float64) []float32 {
	rows, columns := c.rows.Count, c.columns.Count
	changes := make([]float32, len(frames))
	for line := range len(frames) / columns {
		row := line % rows
		above, below := min(row, 1), min(rows-1-row, 1)
		for k := 1; k < columns-1; k++ {
			i, shift := line*columns+k, by(line/rows, middleOf(c.columns, k), middleOf(c.rows, row))
			changes[i] = float32(shift[0]) * (frames[i-1] - frames[i+1]) / float32(2*c.columns.Bin)
			if !c.flat {
				changes[i] += float32(shift[1]) * (frames[i-above*columns] - frames[i+below*columns]) / float32((above+below)*c.rows.Bin)
			}
		}
	}
	return c.weights.of(changes)
}

// middleOf returns the place on the detector of a copy's column or row.
func middleOf(s geometry.Sampling, i int) float64 {
	return float64(s.Start+i*s.Bin) + geometry.Middle(s.Bin)
}

// slopesOf returns the waves that a shift by one of the detector's columns, and by one of its rows, adds to some frames.
func (c *Copy) slopesOf(frames []float32) (slopes [2][]float32) {
	for axis, unit := range [][2]float64{{1, 0}, {0, 1}} {
		slopes[axis] = c.shifted(frames, func(int, float64, float64) [2]float64 { return unit })
	}
	return slopes
}
