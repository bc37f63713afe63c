package decide_test

import (
	"fmt"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/beamline"
)

// The center is given, so that nearly all the time is the fit's.
func BenchmarkFit(b *testing.B) {
	for _, c := range []struct {
		name          string
		rows, columns int
	}{{"2x640", 2, 640}, {"16x64", 16, 64}, {"64x256", 64, 256}} {
		scan := beamline.Head(180, c.rows, c.columns, float64(c.columns)/2)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				beamline.Recipe(b, scan, fmt.Sprint("center=", c.columns/2))
			}
		})
	}
}
