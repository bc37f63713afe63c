//go:build !purego

package general

import "github.com/tomogl/tomogl/internal/arith/isa"

func init() {
	Loops.Add(isa.NEON, &Set{beginNEON, columnsNEON, rowsNEON, turnsNEON, halfTurnsNEON, aimNEON, crossNEON, interpolateNEON, scatterNEON})
}
