//go:build !purego

package rays

import "github.com/tomogl/tomogl/internal/arith/isa"

func init() {
	Loops.Add(isa.AVX2|isa.FMA, &Set{
		[...]Kernel{gather1FMA, gather4FMA, gather8FMA, gather16FMA, gather32FMA},
		[...]Kernel{scatter1FMA, scatter4FMA, scatter8FMA, scatter16FMA, scatter32FMA},
		shortenAVX2, blendAVX2, shareAVX2, stretchAVX2, combineFMA,
	})
	Loops.Add(isa.AVX512, &Set{
		[...]Kernel{gather1FMA, gather4FMA, gather8FMA, gather16AVX512, gather32AVX512},
		[...]Kernel{scatter1FMA, scatter4FMA, scatter8FMA, scatter16AVX512, scatter32AVX512},
		shortenAVX512, blendAVX512, shareAVX512, stretchAVX512, combineAVX512,
	})
}
