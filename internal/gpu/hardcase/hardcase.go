// Package hardcase makes the small scans on which a kernel is tested before it
// is trusted, with the slices that plain Go makes of them. Each aims at
// arithmetic that a device might round, fuse or truncate.
package hardcase

import (
	"context"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/recon"
)

// Case is a scan with its right result.
type Case struct {
	Plan *recon.Plan
	Scan recon.Scan

	want  []float32
	stats recon.Stats
	err   error // if the result could not be computed
}

var made struct {
	sync.Mutex
	cases map[int][]Case
}

// Divergent returns the cases of fan and cone beams. Callers must not change them.
var Divergent = sync.OnceValue(func() []Case {
	const rows = 19
	random := rand.New(rand.NewPCG(2, 0))
	cone, scan := rawFrames(random, rows, 37)
	cone.Geometry, cone.Rows, cone.RowOffset = recon.Cone, rows, 1.3
	cone.SourceAxis, cone.SourceDetector = 20*cone.PixelSize, 40*cone.PixelSize // so near that the rim is magnified twice
	cone.Angles = recon.EvenAngles(len(cone.Angles), 1.5*math.Pi)
	fan := cone
	fan.Geometry, fan.Center, fan.OffsetAxis, fan.Angles = recon.Fan, 30.6, true, recon.EvenAngles(len(cone.Angles), 2*math.Pi)
	return []Case{solve(cone, scan), solve(fan, scan)}
})

// posed returns raw frames of a cone so near that the rim is magnified twice, on a bench that adjust has changed.
func posed(random *rand.Rand, rows, views int, turns float64, adjust func(s *geometry.Setup)) (recon.Settings, recon.Scan) {
	s, scan := rawFrames(random, rows, views)
	bench := geometry.Setup{
		Beam: geometry.Cone, Columns: s.Columns, Rows: rows, PixelWidth: s.PixelSize, Center: s.Center, RowOffset: 0.3,
		Angles: recon.EvenAngles(views, turns*2*math.Pi), SourceAxis: 25 * s.PixelSize, SourceDetector: 50 * s.PixelSize,
	}
	adjust(&bench)
	s.Trajectory, _ = geometry.New(bench) // it is valid
	s.Height, s.Size, s.Region = rows, 33, image.Rect(0, 1, 33, 18)
	return s, scan
}

// General returns the cases of the general backprojector: a crooked bench, and a helix with each weighting. Callers must not change them.
var General = sync.OnceValue(func() []Case {
	random := rand.New(rand.NewPCG(6, 0))
	return []Case{
		solve(posed(random, 11, 37, 1, func(s *geometry.Setup) { s.Slant, s.Tip, s.Tilt, s.LaminoAngle = 0.1, -0.07, 0.02, 0.3 })),
		solve(posed(random, 11, 70, 3, func(s *geometry.Setup) { s.Pitch = 2 * s.PixelWidth })),
		solve(posed(random, 11, 70, 3, func(s *geometry.Setup) { s.Pitch = -4.5 * s.PixelWidth })),
	}
})

// Hierarchical returns that method's cases: a cone with two levels and a fan, both at a corner of four boxes, and a crooked helix.
// Callers must not change them.
var Hierarchical = sync.OnceValue(func() []Case {
	const rows = 5
	random := rand.New(rand.NewPCG(8, 0))
	cone, scan := rawFrames(random, rows, 150)
	cone.Method, cone.Geometry, cone.Rows, cone.RowOffset = recon.Hierarchical, recon.Cone, rows, 7.3
	cone.SourceAxis, cone.SourceDetector = 900*cone.PixelSize, 1800*cone.PixelSize
	cone.Angles, cone.Size, cone.Region = recon.EvenAngles(len(cone.Angles), 0.55), 512, image.Rect(237, 251, 259, 260)
	fan := cone
	fan.Geometry, fan.Size, fan.Region = recon.Fan, 70, image.Rect(25, 29, 50, 38)
	helix, frames := posed(random, rows, 400, 1.1, func(s *geometry.Setup) { s.Pitch, s.Tip = -1.5*s.PixelWidth, 0.1 })
	helix.Method, helix.Size, helix.Region = recon.Hierarchical, 13, image.Rectangle{}
	return []Case{solve(cone, scan), solve(fan, scan), solve(helix, frames)}
})

// GeneralIterative returns the case of the general projector, whose rays cross the planes of all three axes. Callers must not change it.
var GeneralIterative = sync.OnceValue(func() []Case {
	s, scan := posed(rand.New(rand.NewPCG(7, 0)), 6, 23, 1, func(s *geometry.Setup) {
		s.Slant, s.Tilt, s.LaminoAngle, s.SourceAxis = 0.1, 0.2, 0.65, s.SourceDetector
	})
	s.Method, s.Iteration = recon.CGLS, recon.Iteration{Count: 2, Extent: s.Size}
	return []Case{solve(s, scan)}
})

// Fourier returns the cases of the Fourier method. Between them they have transforms of every kind of length,
// several runs of frequencies, and a last view without a partner. Callers must not change them.
var Fourier = sync.OnceValue(func() []Case {
	random := rand.New(rand.NewPCG(4, 0))
	wide, scan := rawFrames(random, 2, contract.Block+5)
	wide.Method, wide.Size, wide.Mask, wide.Region = recon.Fourier, 161, recon.MaskNone, image.Rect(3, 60, 161, 101)
	narrow, few := rawFrames(random, 1, 37)
	narrow.Method, narrow.Size, narrow.Region = recon.Fourier, 64, image.Rectangle{}
	return []Case{solve(wide, scan), solve(narrow, few)}
})

// Iterative returns the cases of the projector: each method, each beam, and slices alone and together.
// Callers must not change them.
var Iterative = sync.OnceValue(func() (cases []Case) {
	random := rand.New(rand.NewPCG(5, 0))
	// A projection's last bits are rounded off before it is used again, so only many samples show them.
	for _, c := range []struct {
		method           recon.Method
		beam             recon.Geometry
		rows, iterations int
		distance, turns  float64
	}{
		{recon.TV, recon.Parallel, 1, 12, 0, 0.5}, {recon.CGLS, recon.Parallel, 3, 4, 0, 0.5}, {recon.SIRT, recon.Fan, 7, 5, 25, 1},
		{recon.CGLS, recon.Cone, 6, 2, 25, 1}, {recon.CGLS, recon.Parallel, 1, 2, 0, 1},
	} {
		s, scan := rawFrames(random, c.rows, 23)
		s.Method, s.Geometry, s.Iteration = c.method, c.beam, recon.Iteration{Count: c.iterations, Weight: 0.01, Fourier: c.turns == 1}
		s.SourceAxis, s.SourceDetector, s.Rows, s.RowOffset = c.distance*s.PixelSize, 2*c.distance*s.PixelSize, c.rows, 1.3
		s.Angles = recon.EvenAngles(len(s.Angles), 2*math.Pi*c.turns)
		if c.method != recon.CGLS {
			s.Iteration.Bounds = [2]float64{0, 0.05 / s.PixelSize}
		}
		cases = append(cases, solve(s, scan))
	}
	return cases
})

// Stream returns a case of so many slices that a GPU has several batches on their way
// at once. Callers must not change it.
var Stream = sync.OnceValue(func() []Case {
	settings, scan := rawFrames(rand.New(rand.NewPCG(3, 0)), 72, contract.Block+5)
	settings.Region = image.Rect(12, 12, 28, 28)
	return []Case{solve(settings, scan)}
})

// Parallel returns the cases of parallel beams for that many slices. Callers must not change them.
func Parallel(rows int) []Case {
	made.Lock()
	defer made.Unlock()
	if made.cases == nil {
		made.cases = map[int][]Case{}
	}
	if made.cases[rows] == nil {
		random := rand.New(rand.NewPCG(1, uint64(rows)))
		made.cases[rows] = []Case{
			farColumns(random, rows, 7900), // the far end of the widest texture
			farColumns(random, rows, 8300), // several textures to a row
			fullSums(rows),
			solve(rawFrames(random, rows, contract.Block+5)),
		}
	}
	return made.cases[rows]
}

func solve(settings recon.Settings, scan recon.Scan) Case {
	c := Case{Scan: scan}
	if c.Plan, c.err = recon.NewPlan(settings); c.err != nil {
		return c
	}
	backend, err := cpu.New(cpu.Options{Kernel: "generic"})
	if c.err = err; err != nil {
		return c
	}
	defer func() { _ = backend.Close() }()
	c.want = make([]float32, scan.Samples.Shape[1]*c.Plan.Pixels())
	c.stats, c.err = backend.Reconstruct(context.Background(), c.want, c.Plan, scan)
	return c
}

// Try runs the cases. It returns the number of samples whose bits are wrong, plus
// one for each case whose repairs or misfits are wrong; the number of all samples; and
// the largest error, as a fraction of its case's largest value.
func Try(cases []Case, run func(c Case, dst []float32) (recon.Stats, error)) (differing, samples int, deviation float64, err error) {
	for _, c := range cases {
		if c.err != nil {
			return 0, 0, 0, c.err
		}
		got := make([]float32, len(c.want))
		stats, err := run(c, got)
		if err != nil {
			return 0, 0, 0, err
		}
		// The host adds the slices' misfits in any order.
		alike := slices.EqualFunc(stats.Misfits, c.stats.Misfits, func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*b })
		if stats.Repaired != c.stats.Repaired || stats.Blank != c.stats.Blank || !alike {
			differing++
		}
		var largest, worst float64
		for i, want := range c.want {
			largest = max(largest, math.Abs(float64(want)))
			if math.Float32bits(got[i]) != math.Float32bits(want) {
				differing++
				worst = max(worst, math.Abs(float64(got[i])-float64(want)))
			}
		}
		samples, deviation = samples+len(got), max(deviation, worst/largest)
	}
	return differing, samples, deviation, nil
}

// farColumns has pixels that read both ends of a wide detector, where
// coordinates need all their bits, with every weight and neighbouring samples of
// opposite extremes. It has so few views that a sum's last bit shows in the
// result. At the angle 0 every position is a tie between two weights.
func farColumns(random *rand.Rand, rows, columns int) Case {
	angles := []float64{0, 0.0713, math.Pi + 0.31, -math.Pi / 4}
	samples := make([]float32, len(angles)*rows*columns)
	for i := range samples {
		samples[i] = float32(1-2*random.IntN(2)) * (1 - float32(random.IntN(1024))/32768)
	}
	return solve(recon.Settings{
		Columns: columns, Angles: angles, Center: recon.Middle(columns) + 1.0/512, Filter: recon.NoFilter,
		Region: image.Rect(columns-97, columns/2-33, columns, columns/2+34),
	}, recon.Scan{Samples: array.Of(samples, [3]int{len(angles), rows, columns})})
}

// fullSums has a block whose every sample is the largest there is, so that its
// sums come within a ten-thousandth of overflow, and a corner beyond the padding.
func fullSums(rows int) Case {
	const columns, views = 8, contract.Block
	samples := make([]float64, views*rows*columns)
	for i := range samples {
		sign := float64(1 - 2*(i/columns%rows%2))
		samples[i] = sign * (contract.MaxSample - 0.25) / (math.Pi / views)
	}
	return solve(recon.Settings{
		Columns: columns, Angles: recon.EvenAngles(views, math.Pi), Center: recon.Middle(columns),
		Filter: recon.NoFilter, Mask: recon.MaskNone, Size: 80, Region: image.Rect(8, 36, 44, 44),
	}, recon.Scan{Samples: array.Of(samples, [3]int{views, rows, columns})})
}

// rawFrames goes through every float stage: transposed counts with a dark and
// two flats, dead pixels, a blank frame and zingers.
func rawFrames(random *rand.Rand, rows, views int) (recon.Settings, recon.Scan) {
	const columns = 41
	counts := make([]uint16, columns*rows*views)
	for i := range counts {
		switch luck := random.IntN(2000); {
		case luck < 40 || i%views == 21:
		case luck == 40:
			counts[i] = 120
		default:
			counts[i] = uint16(20000 + random.IntN(3000))
		}
	}
	plane := func(level float32) []float32 {
		values := make([]float32, rows*columns)
		for i := range values {
			values[i] = level * (1 + random.Float32()/16)
		}
		return values
	}
	return recon.Settings{
			Columns: columns, Angles: recon.EvenAngles(views, math.Pi), Center: 19.3, PixelSize: 0.65e-4,
			Region: image.Rect(0, 1, columns, 18),
		}, recon.Scan{
			Samples: array.Of(counts, [3]int{columns, rows, views}).Permute([3]int{2, 1, 0}), Signal: recon.Intensity,
			Dark: plane(100), Flats: []recon.Flat{{View: 20.5, Values: plane(40000)}, {View: float64(views), Values: plane(36000)}},
		}
}
