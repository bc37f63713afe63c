//go:build !purego

package linogram

func accelerate(s *Set) {
	if s.Vector.Name == "neon" {
		*s = Set{s.Vector, resampleNEON, forwardThirdsNEON, inverseThirdsNEON, untangleNEON, spreadNEON, tangleNEON, finishNEON}
	}
}
