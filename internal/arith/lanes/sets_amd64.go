//go:build !purego

package lanes

import "github.com/tomogl/tomogl/internal/arith/isa"

func init() {
	Loops.Add(isa.AVX2, &Set{
		exchangeKeysAVX2, exchangeValuesAVX2, transmitAVX2, clampAVX2, weighAVX2,
		decayUpAVX2, decayDownAVX2, addScaledAVX2, roughenAVX2, standOutAVX2,
	})
	Loops.Add(isa.AVX512, &Set{
		exchangeKeysAVX512, exchangeValuesAVX512, transmitAVX512, clampAVX512, weighAVX512,
		decayUpAVX512, decayDownAVX512, addScaledAVX512, roughenAVX512, standOutAVX512,
	})
}
