//go:build !purego

package lanes

import "golang.org/x/sys/cpu"

func accelerated() (sets []*Set) {
	if cpu.X86.HasAVX512DQ {
		sets = append(sets, &Set{"avx512", exchangeKeysAVX512, exchangeValuesAVX512, divideAVX512, transmitAVX512, clampAVX512, addScaledAVX512})
	}
	if cpu.X86.HasAVX2 {
		sets = append(sets, &Set{"avx2", exchangeKeysAVX2, exchangeValuesAVX2, divideAVX2, transmitAVX2, clampAVX2, addScaledAVX2})
	}
	return sets
}
