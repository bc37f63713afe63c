//go:build !purego

package lanes

import "github.com/tomogl/tomogl/internal/arith/isa"

func init() {
	Loops.Add(isa.AVX2, &Set{exchangeKeysAVX2, exchangeValuesAVX2, divideAVX2, transmitAVX2, clampAVX2, addScaledAVX2})
	Loops.Add(isa.AVX512, &Set{exchangeKeysAVX512, exchangeValuesAVX512, divideAVX512, transmitAVX512, clampAVX512, addScaledAVX512})
}
