package trial

import (
	"crypto/sha256"
	"encoding/hex"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// Head returns a parallel scan of the Shepp-Logan phantom over a half turn.
func Head(columns, views, rows int) Case {
	angles, center := recon.EvenAngles(views, math.Pi), recon.Middle(columns)
	samples := phantom.SheppLogan(float64(columns), float64(columns)).Scan(angles, rows, columns, center)
	return Case{
		Settings: recon.Settings{Columns: columns, Angles: angles, Center: center},
		Scan:     recon.Scan{Samples: array.Of(samples, [3]int{views, rows, columns})},
	}
}

// counts returns a case of noisy counts with a dark, two flats, dead pixels and a blank frame.
func counts(settings recon.Settings, rows int) Case {
	random, shape := rand.NewPCG(7, 7), [3]int{len(settings.Angles), rows, settings.Columns}
	plane := func(level uint64) []float32 {
		pixels := make([]float32, rows*settings.Columns)
		for i := range pixels {
			pixels[i] = float32(level + random.Uint64()%(level/8))
		}
		return pixels
	}
	samples := make([]uint16, shape[0]*shape[1]*shape[2])
	for i := range samples {
		if luck := random.Uint64(); luck%97 != 0 && i/(rows*settings.Columns) != 5 {
			samples[i] = uint16(9000 + luck>>52)
		}
	}
	return Case{settings, recon.Scan{
		Samples: array.Of(samples, shape), Signal: recon.Intensity, Dark: plane(100),
		Flats: []recon.Flat{{View: -0.5, Values: plane(20000)}, {View: float64(shape[0]), Values: plane(18000)}},
	}}
}

// Pinned fails the test unless a backend gives the released bits. They may change
// only to correct a wrong result, since users compare volumes across versions.
// It runs the named cases, or all.
func Pinned(t *testing.T, backend recon.Backend, names ...string) {
	t.Helper()
	zinger := Head(67, 300, 9)
	zinger.Filter, zinger.Mask, zinger.Pad, zinger.Center = recon.Hann, recon.MaskNone, recon.PadZero, 32.7
	mem.Cast[float32](zinger.Scan.Samples.Data)[67*9*100+20] = 500
	parallel := recon.Settings{Columns: 45, Angles: recon.EvenAngles(50, -math.Pi), Center: 21.25, Filter: recon.SheppLogan, Cutoff: 0.8, PixelSize: 0.65e-4}
	offset := recon.Settings{Columns: 40, Angles: recon.EvenAngles(61, 2*math.Pi), Center: 8.3, OffsetAxis: true, Filter: recon.Parzen}
	fan := recon.Settings{Columns: 45, Angles: recon.EvenAngles(50, 2*math.Pi), Center: 22, Geometry: recon.Fan, SourceAxis: 60, SourceDetector: 100}
	cone := fan
	cone.Geometry, cone.Rows, cone.RowOffset, cone.Angles, cone.Filter = recon.Cone, 20, 0.4, recon.EvenAngles(50, 4), recon.Cosine
	byFourier := func(c Case) Case {
		c.Method = recon.Fourier
		return c
	}
	by := func(method recon.Method, c Case) Case {
		c.Method, c.Iteration = method, recon.Iteration{Count: 3, Weight: 0.1}
		if method != recon.CGLS {
			c.Iteration.Bounds = [2]float64{0, math.Inf(1)}
		}
		return c
	}
	posed := func(adjust func(s *geometry.Setup, r *recon.Settings)) Case {
		s := geometry.Setup{Beam: geometry.Cone, Columns: 25, Rows: 10, Center: 12.3, SourceAxis: 40, SourceDetector: 70, Angles: recon.EvenAngles(50, 2*math.Pi)}
		r := recon.Settings{Columns: s.Columns}
		adjust(&s, &r)
		r.Trajectory, _ = geometry.New(s)
		if s.Slant != 0 {
			r.Trajectory, _ = geometry.FromVectors(s, r.Trajectory.Poses())
		}
		r.Angles = s.Angles
		return counts(r, s.Rows)
	}
	crooked := posed(func(s *geometry.Setup, _ *recon.Settings) {
		s.Slant, s.Tip, s.Tilt, s.LaminoAngle = 0.1, -0.07, 0.02, 0.6
	})
	helix := func(pitch float64) Case {
		return posed(func(s *geometry.Setup, _ *recon.Settings) {
			s.Pitch, s.Curved, s.Angles = pitch, pitch < 0, recon.EvenAngles(90, 6*math.Pi)
		})
	}
	coarse := posed(func(s *geometry.Setup, r *recon.Settings) {
		s.Beam, s.SourceAxis, s.SourceDetector, s.Tip, r.VoxelSize = geometry.Parallel, 0, 0, 0.1, 1.7
	})
	inner, subsets := by(recon.TV, counts(parallel, 2)), by(recon.SIRT, counts(cone, 20))
	inner.Iteration.Inner, subsets.Iteration.Subsets = 3, 3
	gridded := by(recon.TV, counts(parallel, 2))
	gridded.Iteration.Fourier = true
	merged := func(s recon.Settings, views, rows int) Case {
		s.Method, s.Rows, s.Angles, s.Size = recon.Hierarchical, rows, recon.EvenAngles(views, 0.004*float64(views)), 512
		s.SourceAxis, s.SourceDetector, s.Region = 800, 1500, image.Rect(245, 250, 270, 260)
		return counts(s, rows)
	}
	mergedHelix := posed(func(s *geometry.Setup, r *recon.Settings) {
		s.Pitch, s.Rows, s.Angles, r.Method, r.Size = 2, 6, recon.EvenAngles(450, 7), recon.Hierarchical, 14
	})
	for _, pinned := range []struct {
		name   string
		Case   Case
		digest string
	}{
		{"head", Head(128, 180, 1), "1162a41c8e02e5c8279c99693ad0a92a"},
		{"zinger", zinger, "5978cfe9566e980540ebaa0f01dd4e0f"},
		{"counts", counts(parallel, 33), "aa7108af449d09d8b32d3ece5f183d7b"},
		{"offset", counts(offset, 2), "7e0ef1a8c63bb871e43d9f4f33a57722"},
		{"fan", counts(fan, 3), "b0a55adef59c623be73d547aea96f930"},
		{"cone", counts(cone, 20), "48fb0bb0ed40b613a618e0ab344b52e3"},
		{"Fourier, head", byFourier(Head(128, 180, 1)), "73f37dae0b10f55bcfec3d47a0c38345"},
		{"Fourier, zinger", byFourier(zinger), "fd2fe25bddca68cf25beca3257614028"},
		{"Fourier, counts", byFourier(counts(parallel, 3)), "d24004d34ed5cc10837c3bd35857a334"},
		{"Fourier, offset", byFourier(counts(offset, 2)), "e8164812092cda86d2588e77cdd72cf5"},
		{"poses", crooked, "292c38014454ce75ad769ec9e8bb643e"},
		{"helix", helix(3), "5442772908c0b8c4e0519a0ba97d223c"},
		{"steep helix", helix(-6), "e086187d4f4e8d0be90dcf25bc5c1cda"},
		{"coarse voxels", coarse, "1317a8d90b7f2f9f868f2f4c0a514159"},
		{"hierarchical, cone", merged(cone, 150, 6), "b42c588e5b7a301dd1f71b768fc090b7"},
		{"hierarchical, fan", merged(fan, 150, 2), "b397ce10564b7494c3ced44eedda9b76"},
		{"hierarchical, helix", mergedHelix, "9641c3b27937b32adf6a12382bb3b1fb"},
		{"CGLS, poses", by(recon.CGLS, crooked), "7fc6d19d4b5ddfc16f78a11e2615bb31"},
		{"TV, counts", by(recon.TV, counts(parallel, 2)), "b867716985cb9c6460e77261737ee9c3"},
		{"CGLS, offset", by(recon.CGLS, counts(offset, 1)), "a2939bf06bc142e7b0b600c1019e939b"},
		{"SIRT, fan", by(recon.SIRT, counts(fan, 20)), "87a1b7eacd81acea84286fd22087f3ba"},
		{"CGLS, fan", by(recon.CGLS, counts(fan, 1)), "7e0c4d54c6ae8c654b297008a0641325"},
		{"TV, inner steps", inner, "a44d5f1186e20f7f8607b7c325ec0ce0"},
		{"TV, Fourier projector", gridded, "6c2dd8c2474e856c5612288d9a158c0c"},
		{"SIRT, subsets", subsets, "db9641135da491cb50f18f3d6abff366"},
		{"TV, cone", by(recon.TV, counts(cone, 20)), "4fb68d926f5e650872d19e297c701669"},
	} {
		if names != nil && !slices.Contains(names, pinned.name) {
			continue
		}
		digest := sha256.Sum256(mem.Cast[byte](pinned.Case.Run(t, backend).Slices))
		if got := hex.EncodeToString(digest[:16]); got != pinned.digest {
			t.Errorf("%s: kernel %s gives the digest %s, want %s", pinned.name, backend.Describe().Kernel, got, pinned.digest)
		}
	}
}
