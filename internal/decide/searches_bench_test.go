package decide_test

import (
	"fmt"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/beamline"
)

func BenchmarkSearches(b *testing.B) {
	for _, shape := range [][3]int{{360, 64, 256}, {1024, 64, 1024}} {
		scan := beamline.Head(shape[0], shape[1], shape[2], float64(shape[2]-1)/2)
		for _, line := range []string{"shifts=auto", "hardening=auto"} {
			b.Run(fmt.Sprint(line, "/", shape[2]), func(b *testing.B) {
				for b.Loop() {
					beamline.Recipe(b, scan, "center=middle "+line)
				}
			})
		}
	}
}
