//go:build !purego

package formula

import "github.com/tomogl/tomogl/internal/arith/isa"

func init() {
	Loops.Add(isa.AVX2, &Set{Add: addAVX2, Sub: subAVX2, Mul: mulAVX2, Min: minAVX2, Max: maxAVX2, Root: rootAVX2})
	Loops.Add(isa.AVX512, &Set{Add: addAVX512, Sub: subAVX512, Mul: mulAVX512, Min: minAVX512, Max: maxAVX512, Root: rootAVX512})
}
