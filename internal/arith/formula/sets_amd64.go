//go:build !purego

package formula

var accelerated = map[string]*Set{
	"avx2":   {Add: addAVX2, Sub: subAVX2, Mul: mulAVX2, Min: minAVX2, Max: maxAVX2, Root: rootAVX2},
	"avx512": {Add: addAVX512, Sub: subAVX512, Mul: mulAVX512, Min: minAVX512, Max: maxAVX512, Root: rootAVX512},
}
