//go:build !purego

package rays

import "golang.org/x/sys/cpu"

func accelerate(s *Set, name string) {
	if !cpu.X86.HasFMA {
		return
	}
	switch name {
	case "avx2":
		*s = Set{
			[...]Kernel{gather1AVX2, gather4AVX2, gather8AVX2, gather16AVX2, gather32AVX2},
			[...]Kernel{scatter1AVX2, scatter4AVX2, scatter8AVX2, scatter16AVX2, scatter32AVX2},
			shortenAVX2, blendAVX2, shareAVX2, stretchAVX2, combineAVX2,
		}
	case "avx512":
		*s = Set{
			[...]Kernel{gather1AVX2, gather4AVX2, gather8AVX2, gather16AVX512, gather32AVX512},
			[...]Kernel{scatter1AVX2, scatter4AVX2, scatter8AVX2, scatter16AVX512, scatter32AVX512},
			shortenAVX512, blendAVX512, shareAVX512, stretchAVX512, combineAVX512,
		}
	}
}
