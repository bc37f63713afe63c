//go:build !purego

package linogram

import (
	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

func init() {
	Loops.Add(isa.AVX2, &Set{
		vector.Loops.For(isa.AVX2), resampleAVX2, forwardThirdsAVX2, inverseThirdsAVX2, untangleAVX2, spreadAVX2, tangleAVX2, finishAVX2,
		untangleLinesAVX2, interpolateAVX2,
	})
	Loops.Add(isa.AVX512, &Set{
		vector.Loops.For(isa.AVX512), resampleAVX512, forwardThirdsAVX512, inverseThirdsAVX512, untangleAVX512, spreadAVX2, tangleAVX512, finishAVX512,
		untangleLinesAVX512, interpolateAVX2,
	})
}
