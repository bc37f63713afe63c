//go:build !purego

package general

import "github.com/tomogl/tomogl/internal/arith/isa"

func init() {
	Loops.Add(isa.AVX2, &Set{beginAVX2, columnsAVX2, rowsAVX2, turnsAVX2, halfTurnsAVX2, aimAVX2, crossAVX2, interpolateAVX2, scatterAVX2})
	Loops.Add(isa.AVX512, &Set{beginAVX512, columnsAVX512, rowsAVX512, turnsAVX512, halfTurnsAVX512, aimAVX512, crossAVX512, interpolateAVX512, scatterAVX512})
}
