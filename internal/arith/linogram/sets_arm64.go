//go:build !purego

package linogram

import (
	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

func init() {
	Loops.Add(isa.NEON, &Set{
		vector.Loops.For(isa.NEON), resampleNEON, forwardThirdsNEON, inverseThirdsNEON, untangleNEON, spreadNEON, tangleNEON, finishNEON,
		untangleLinesNEON, interpolateNEON,
	})
}
