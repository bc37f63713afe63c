//go:build !purego

package linogram

func accelerate(s *Set) {
	switch s.Vector.Name {
	case "avx2":
		*s = Set{s.Vector, resampleAVX2, forwardThirdsAVX2, inverseThirdsAVX2, untangleAVX2, spreadAVX2, tangleAVX2, finishAVX2}
	case "avx512":
		*s = Set{
			s.Vector, resampleAVX512, forwardThirdsAVX512, inverseThirdsAVX512, untangleAVX512,
			spreadAVX2, tangleAVX512, finishAVX512,
		}
	}
}
