package isa

import (
	"fmt"
	"strings"
	"testing"
)

func TestKernelsFollowFromTheFeatures(t *testing.T) {
	table := NewTable(new("plain"))
	table.Add(AVX2|FMA, new("fused"))
	table.Add(AVX512, new("wide"))
	for f, want := range map[Features]string{
		0: "generic:plain", FMA: "generic:plain", NEON: "neon:plain generic:plain",
		AVX2: "avx2:plain generic:plain", AVX2 | FMA | VNNI: "avx2:fused generic:plain",
		AVX2 | AVX512:              "avx2:plain generic:plain",
		AVX2 | FMA | AVX512:        "avx512:wide avx2:fused generic:plain",
		AVX2 | FMA | AVX512 | VNNI: "avx512vnni:wide avx512:wide avx2:fused generic:plain",
	} {
		var got []string
		for _, kernel := range f.kernels() {
			got = append(got, fmt.Sprintf("%v:%s", kernel, *table.For(kernel)))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%05b runs %v, want %s", uint8(f), got, want)
		}
	}
}

func TestTheNarrowestLimitHolds(t *testing.T) {
	wide, narrow, again := Limit(fastest.String()), Limit("generic"), Limit("generic")
	defer Limit("alu")()
	wide()
	narrow()
	narrow()
	if Allowed() != 0 {
		t.Errorf("%v is allowed while a limit holds", Allowed())
	}
	if again(); Allowed() != fastest {
		t.Errorf("%v is allowed after the last limit, want %v", Allowed(), fastest)
	}
}
