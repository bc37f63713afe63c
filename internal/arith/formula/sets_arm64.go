//go:build !purego

package formula

import "github.com/tomogl/tomogl/internal/arith/isa"

func init() {
	Loops.Add(isa.NEON, &Set{Add: addNEON, Sub: subNEON, Mul: mulNEON, Min: minNEON, Max: maxNEON, Root: rootNEON})
}
