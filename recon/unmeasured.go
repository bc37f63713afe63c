package recon

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/vector"
)

// MarkUnmeasured stores, in (row, view, column) order, whether each sample lacks a valid attenuation or is marked as
// unmeasured. The scan must have been checked, and dst must have a place for each sample.
func (s Scan) MarkUnmeasured(dst []bool) {
	views, rows, columns := s.Samples.Shape[0], s.Samples.Shape[1], s.Samples.Shape[2]
	set, line := vector.Best(), make([]float32, columns)
	dark, beams := make([]float32, columns), make([]float32, max(1, len(s.Flats))*columns)
	for row := range rows {
		if s.Dark != nil {
			copy(dark, s.Dark[row*columns:])
		}
		for i := range beams {
			if beams[i] = 1; len(s.Flats) > 0 {
				beams[i] = s.Flats[i/columns].Values[row*columns+i%columns] - dark[i%columns]
			}
		}
		for view := range views {
			s.Samples.Row(line, view, row)
			if s.Signal == Intensity {
				before, after, blend := s.FlatsAt(view)
				set.Logarithm(line, dark, beams[before*columns:][:columns], beams[after*columns:][:columns], float32(blend))
			} else {
				set.Screen(line)
			}
			at := (row*views + view) * columns
			for k, sample := range line {
				dst[at+k] = math.Float32bits(sample) == vector.InvalidBits || s.Unmeasured != nil && s.Unmeasured[at+k]
			}
		}
	}
}
