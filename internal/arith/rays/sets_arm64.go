//go:build !purego

package rays

import "github.com/tomogl/tomogl/internal/arith/isa"

func init() {
	Loops.Add(isa.NEON, &Set{
		[...]Kernel{gather1NEON, gather4NEON, gather8NEON, gather16NEON, gather32NEON},
		[...]Kernel{scatter1NEON, scatter4NEON, scatter8NEON, scatter16NEON, scatter32NEON},
		shortenNEON, blendNEON, shareNEON, stretchGo, combineNEON,
	})
}
