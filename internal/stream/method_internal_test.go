package stream

import (
	"image"
	"math"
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

func TestTheHierarchicalMethodIsSuggestedOnlyWhereItShortensALongRun(t *testing.T) {
	for _, c := range []struct {
		name                  string
		views, region, slices int
		geometry              recon.Geometry
		want                  bool
	}{
		{"a cone", 1600, 1024, 64, recon.Cone, true},
		{"a fan", 1600, 1024, 64, recon.Fan, true},
		{"a few slices", 1600, 1024, 4, recon.Cone, false},
		{"few views", 600, 1024, 1000, recon.Cone, false},
		{"a small region", 1600, 150, 1000, recon.Cone, false},
		{"a parallel beam", 1600, 1024, 64, recon.Parallel, false},
	} {
		s := recon.Settings{Columns: 1024, Center: 511.5, Angles: recon.EvenAngles(c.views, 2*math.Pi), Geometry: c.geometry, Region: image.Rect(0, 0, c.region, c.region)}
		if c.geometry != recon.Parallel {
			s.SourceAxis, s.SourceDetector, s.Rows = 2000, 4000, 1000
		}
		plan, err := recon.NewPlan(s)
		if err != nil || hierarchyPays(plan, c.slices, 2) != c.want {
			t.Errorf("%s: want %v; %v", c.name, c.want, err)
		}
	}
}
