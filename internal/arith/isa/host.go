//go:build !purego

package isa

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// host is what the processor and the operating system offer.
var host = func() (f Features) {
	x := &cpu.X86
	for feature, has := range map[Features]bool{
		NEON: runtime.GOARCH == "arm64", AVX2: x.HasAVX2, FMA: x.HasFMA, VNNI: x.HasAVX512VNNI,
		AVX512: x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL,
	} {
		if has {
			f |= feature
		}
	}
	return f
}()
