package stream

import (
	"image"
	"testing"

	"github.com/tomogl/tomogl/recon"
)

func TestFourierIsSuggestedOnlyWhereItShortensALongRun(t *testing.T) {
	for _, c := range []struct {
		name                        string
		side, views, region, slices int
		geometry                    recon.Geometry
		want                        bool
	}{
		{"a volume", 2048, 2048, 2048, 64, recon.Parallel, true},
		{"a few slices", 2048, 2048, 2048, 4, recon.Parallel, false},
		{"few views", 2048, 300, 2048, 2000, recon.Parallel, false},
		{"a small region", 2048, 2048, 400, 2000, recon.Parallel, false},
		{"a cone", 2048, 2048, 2048, 64, recon.Cone, false},
	} {
		s := recon.Settings{
			Columns: c.side, Size: c.side, Angles: make([]float64, c.views), Geometry: c.geometry,
			Region: image.Rect(0, 0, c.region, c.region),
		}
		if got := fourierPays(s, c.slices, 2); got != c.want {
			t.Errorf("%s: %v", c.name, got)
		}
	}
}
