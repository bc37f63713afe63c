//go:build !purego

package lanes

import "github.com/tomogl/tomogl/internal/arith/isa"

func init() {
	Loops.Add(isa.NEON, &Set{
		exchangeKeysNEON, exchangeValuesNEON, transmitNEON, clampNEON, weighNEON,
		decayUpNEON, decayDownNEON, addScaledNEON, roughenNEON, standOutNEON,
	})
}
