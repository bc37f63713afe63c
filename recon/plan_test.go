package recon_test

import (
	"image"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/oracle"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/recon"
)

func TestBadSettingsAreRefusedByName(t *testing.T) {
	fan := func(s *recon.Settings, axis, detector float64) {
		s.Geometry, s.SourceAxis, s.SourceDetector = recon.Fan, axis, detector
	}
	for want, spoil := range map[string]func(*recon.Settings){
		"0 columns":                func(s *recon.Settings) { s.Columns = 0 },
		"65537 columns":            func(s *recon.Settings) { s.Columns = recon.MaxColumns + 1 },
		"0 views":                  func(s *recon.Settings) { s.Angles = nil },
		"view 2 is NaN":            func(s *recon.Settings) { s.Angles[2] = math.NaN() },
		"64 is off the detector":   func(s *recon.Settings) { s.Center = 64 },
		"NaN is off the detector":  func(s *recon.Settings) { s.Center = math.NaN() },
		`filter "sharp"`:           func(s *recon.Settings) { s.Filter = "sharp" },
		"cutoff 2":                 func(s *recon.Settings) { s.Cutoff = 2 },
		`padding "wrap"`:           func(s *recon.Settings) { s.Pad = "wrap" },
		`mask "square"`:            func(s *recon.Settings) { s.Mask = "square" },
		"size is -1":               func(s *recon.Settings) { s.Size = -1 },
		"inside the slice":         func(s *recon.Settings) { s.Region = image.Rect(60, 0, 65, 5) },
		"pixel size -1":            func(s *recon.Settings) { s.PixelSize = -1 },
		"needs a full turn":        func(s *recon.Settings) { s.OffsetAxis = true },
		"too near the detector's":  func(s *recon.Settings) { s.OffsetAxis, s.Center = true, 0 },
		`geometry "helix"`:         func(s *recon.Settings) { s.Geometry = "helix" },
		"no source distances":      func(s *recon.Settings) { s.SourceAxis = 5 },
		"source-axis distance":     func(s *recon.Settings) { fan(s, 0, 200) },
		"source-detector distance": func(s *recon.Settings) { fan(s, 100, 0) },
		"detector is nearer":       func(s *recon.Settings) { fan(s, 200, 100) },
		"reaches the source":       func(s *recon.Settings) { fan(s, 15, 30) },
		"0 rows":                   func(s *recon.Settings) { fan(s, 100, 200); s.Geometry = recon.Cone },
	} {
		s := recon.Settings{Columns: 64, Angles: recon.EvenAngles(90, math.Pi), Center: 31.5}
		spoil(&s)
		if _, err := recon.NewPlan(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestScansThatDoNotFitAreRefused(t *testing.T) {
	plane := make([]float32, 16)
	for want, spoil := range map[string]func(*recon.Scan){
		"the plan is for 10 views": func(s *recon.Scan) { s.Samples = s.Samples.Slice(0, 0, 9, 1) },
		"dst has 256":              func(s *recon.Scan) { s.Samples = array.Of(make([]uint8, 320), [3]int{10, 2, 16}) },
		"does not fit its":         func(s *recon.Scan) { s.Samples.Data = s.Samples.Data[4:] },
		"set it to Intensity":      func(s *recon.Scan) { s.Dark = plane },
		"the dark has 15":          func(s *recon.Scan) { s.Signal, s.Dark = recon.Intensity, plane[1:] },
		"flat 0 has 15":            func(s *recon.Scan) { s.Signal, s.Flats = recon.Intensity, []recon.Flat{{Values: plane[1:]}} },
		"rising views": func(s *recon.Scan) {
			s.Signal, s.Flats = recon.Intensity, []recon.Flat{{Values: plane}, {Values: plane}}
		},
	} {
		c := trial.Head(16, 10, 1)
		spoil(&c.Scan)
		if err := c.Plan(t).Check(make([]float32, 256), c.Scan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// At an odd width scikit-image has the same centre. Its windows other than these
// are sampled half a frequency apart from ours.
func TestAgreesWithScikitImage(t *testing.T) {
	const script = `
import sys, numpy as np
from skimage.transform import iradon
sinogram = np.fromfile(sys.argv[1], '<f4').reshape(180, 127).astype(float)
iradon(sinogram.T, np.arange(180.), 127, sys.argv[2], circle=False).astype('<f4').tofile(sys.argv[1])
`
	for _, filter := range []recon.Filter{recon.Ramp, recon.SheppLogan, recon.Cosine} {
		c, path := trial.Head(127, 180, 1), filepath.Join(t.TempDir(), "samples")
		c.Filter, c.Pad = filter, recon.PadZero
		if err := os.WriteFile(path, c.Scan.Samples.Data, 0o600); err != nil {
			t.Fatal(err)
		}
		oracle.Python(t, script, path, string(filter))
		theirs, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		want, got := mem.Cast[float32](theirs), c.Run(t, recon.Reference{}).Slices
		for i := range want {
			if math.Hypot(float64(i%127-63), float64(i/127-63)) > 62 { // it reads zeros beyond the detector
				want[i], got[i] = 0, 0
			}
		}
		if e := trial.RelativeError(got, want); e > 1e-6 {
			t.Errorf("%s differs by %.2g", filter, e)
		}
	}
}
