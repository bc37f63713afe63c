//go:build !purego

package hierarchy

import "github.com/tomogl/tomogl/internal/arith/isa"

func init() { Loops.Add(isa.NEON, &Set{downNEON, across4NEON, across1NEON}) }
