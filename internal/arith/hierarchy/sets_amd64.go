//go:build !purego

package hierarchy

import "github.com/tomogl/tomogl/internal/arith/isa"

// AVX-512 takes these too: its vectors would pad the short columns more.
func init() { Loops.Add(isa.AVX2, &Set{downAVX2, across4AVX2, across1AVX2}) }
