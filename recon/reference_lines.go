package recon

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/contract"
)

// referenceLines returns the repaired attenuation of some views of one detector row.
func referenceLines(scan Scan, row int, views contract.Span) (lines [][]float64, stats Stats) {
	columns := scan.Samples.Shape[2]
	measured := make([][]float64, views.Len()) // nil where a line is blank
	for i := range measured {
		line := referenceAttenuation(scan, views.From+i, row)
		repaired := interpolateGaps(line)
		stats.Repaired += int64(repaired)
		if repaired < columns {
			measured[i] = line
		}
	}
	lines = make([][]float64, len(measured))
	for i, line := range measured {
		if lines[i] = line; line == nil {
			stats.Blank++
			lines[i] = meanOfNeighbours(measured, i, columns)
		}
	}
	return lines, stats
}

// referenceAttenuation returns one line, with NaN where it has no valid sample.
func referenceAttenuation(scan Scan, view, row int) []float64 {
	const tiny, huge = 0x1p-60, 0x1p60
	samples := make([]float32, scan.Samples.Shape[2])
	scan.Samples.Row(samples, view, row)
	line := make([]float64, len(samples))
	for k, sample := range samples {
		line[k] = math.NaN()
		if scan.Signal == Attenuation {
			if math.Abs(float64(sample)) < huge {
				line[k] = float64(sample)
			}
			continue
		}
		pixel, dark, beam := row*len(line)+k, 0.0, 1.0
		if scan.Dark != nil {
			dark = float64(scan.Dark[pixel])
		}
		if len(scan.Flats) > 0 {
			before, after, blend := scan.FlatsAt(view)
			beam = (1-blend)*float64(scan.Flats[before].Values[pixel]) + blend*float64(scan.Flats[after].Values[pixel]) - dark
		}
		if seen := float64(sample) - dark; min(seen, beam) >= tiny && max(seen, beam) < huge {
			line[k] = math.Log(beam / seen)
		}
	}
	return line
}

// interpolateGaps fills NaNs from the valid samples on either side, and counts them.
func interpolateGaps(line []float64) (gaps int) {
	left := -1
	for right := 0; right <= len(line); right++ {
		if right < len(line) && math.IsNaN(line[right]) {
			gaps++
			continue
		}
		for k := left + 1; k < right && right-left <= len(line); k++ {
			switch {
			case left < 0:
				line[k] = line[right]
			case right == len(line):
				line[k] = line[left]
			default:
				line[k] = line[left] + (line[right]-line[left])*float64(k-left)/float64(right-left)
			}
		}
		left = right
	}
	return gaps
}

// meanOfNeighbours averages the nearest measured lines before and after line i, in its run.
func meanOfNeighbours(measured [][]float64, i, columns int) []float64 {
	var neighbours [][]float64
	for _, step := range []int{-1, 1} {
		for j := i + step; j >= 0 && j < len(measured) && j/contract.BlankRun == i/contract.BlankRun; j += step {
			if measured[j] != nil {
				neighbours = append(neighbours, measured[j])
				break
			}
		}
	}
	mean := make([]float64, columns)
	for _, neighbour := range neighbours {
		for k, value := range neighbour {
			mean[k] += value / float64(len(neighbours))
		}
	}
	return mean
}
