package trial

import (
	"context"
	"image"
	"math"
	"math/rand/v2"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/recon"
)

// RandomPosed returns a small case of noise on a random trajectory and grid, which a method takes.
func RandomPosed(random *rand.Rand, method recon.Method) Case {
	for {
		s := geometry.Setup{
			Beam:    pick(random, geometry.Cone, geometry.Cone, geometry.Cone, geometry.Parallel, geometry.Parallel, geometry.Fan),
			Columns: pick(random, 3, 16, 17, 37), Rows: pick(random, 1, 5, 16, 19), PixelWidth: pick(random, 1, 0.65e-4),
			Slant: pick(random, 0, 0, 0.2), Tip: pick(random, 0, 0, -0.1), Tilt: pick(random, 0, 0, 0, 0.02, -0.4, math.Pi/2),
			Curved: random.IntN(6) == 0, RowOffset: pick(random, 0, 0.3, -2),
		}
		views, turns := pick(random, 2, 15, 33, 70), pick(random, 1, 1, -1, 0.6)
		s.PixelHeight, s.Center = s.PixelWidth*pick(random, 1, 1, 0.7, 1.5), float64(s.Columns-1)*pick(random, 0.5, 0.43, 0.2)
		if s.Beam != geometry.Parallel {
			s.SourceDetector = s.PixelWidth * float64(s.Columns+s.Rows) * pick(random, 1.2, 3, 1e4)
			s.SourceAxis = s.SourceDetector / 2
		}
		switch random.IntN(3) {
		case 0:
			s.Pitch, views, turns = s.AtAxis(float64(s.Rows)*s.PixelHeight)*pick(random, 0.3, -0.6, 1, -1.1), views+80, turns*4
			if s.Beam == geometry.Parallel && !method.Iterative() { // a slab of these starts with a whole block of views
				views += 600
			}
		case 1:
			s.LaminoAngle = pick(random, 0.02, 0.4, -0.9)
		}
		s.Angles = recon.EvenAngles(views, 2*math.Pi*turns)
		t, err := geometry.New(s)
		if err == nil && random.IntN(3) == 0 {
			t, err = geometry.FromVectors(s, Jittered(random, t.Poses(), 0.02*s.PixelWidth, random.IntN(3) == 0))
		}
		if err != nil {
			continue
		}
		c := Case{Settings: recon.Settings{
			Trajectory: t, Method: method, Size: pick(random, 0, 0, 21, 35), OffsetAxis: random.IntN(6) == 0,
			Pad: pick(random, recon.PadEdge, recon.PadZero), Mask: pick(random, "", recon.MaskNone),
			VoxelSize: s.AtAxis(s.PixelWidth) * pick(random, 0, 0, 0.6, 2.3), Height: pick(random, 0, 0, 3, 37),
			Origin:    pick(random, geometry.Vector{}, geometry.Vector{}, geometry.Vector{2: 1.3}, geometry.Vector{2, -1, 0.5}).Times(s.AtAxis(s.PixelWidth)),
			Iteration: recon.Iteration{Count: 2, Weight: 0.01},
		}}
		if plan, err := recon.NewPlan(c.Settings); err == nil && plan.Pixels()*plan.Grid().Height*views < 2e6 {
			c.Columns, c.Scan = s.Columns, randomScan(random, [3]int{views, s.Rows, s.Columns})
			return c
		}
	}
}

// RandomMerged returns a small case of noise on a random trajectory, whose views the hierarchical method merges.
// The slice may be far wider than the detector, with a region by a corner of large boxes.
func RandomMerged(random *rand.Rand) Case {
	for {
		s := geometry.Setup{
			Beam:    pick(random, geometry.Cone, geometry.Cone, geometry.Cone, geometry.Parallel, geometry.Fan),
			Columns: pick(random, 23, 70), Rows: pick(random, 1, 7, 20, 75), PixelWidth: 1, RowOffset: pick(random, 0, 0.3, -40),
		}
		size, turns, perTurn := pick(random, 20, 45, 70, 512), pick(random, 1, -0.3, 0.1), pick(random, 600.0, 1500, 4000)
		if s.Center = float64(s.Columns-1) * pick(random, 0.5, 0.43); s.Beam != geometry.Parallel {
			s.SourceAxis = float64(max(size, s.Columns)) * pick(random, 1.1, 2, 5, 100)
			s.SourceDetector = s.SourceAxis
		}
		switch random.IntN(6) {
		case 0, 1:
			s.Pitch, turns = float64(s.Rows)*pick(random, 0.6, -1.1), pick(random, 1.2, -2)
		case 2:
			s.LaminoAngle, s.Slant, s.Tilt = pick(random, 0.4, -0.9), pick(random, 0, 0.2), pick(random, 0, 0.02)
		}
		s.Angles = recon.EvenAngles(int(perTurn*math.Abs(turns)), 2*math.Pi*turns)
		for i := 0; i < len(s.Angles) && s.Pitch == 0 && size == 45; i++ { // uneven steps, with a gap and some out of order
			s.Angles[i] += float64(0.004*random.Float64()) + float64(0.2*float64(i/100))
		}
		t, err := geometry.New(s)
		if err == nil && s.Beam != geometry.Fan && random.IntN(5) == 0 {
			t, err = geometry.FromVectors(s, Jittered(random, t.Poses(), 0.05, random.IntN(3) == 0))
		}
		if err != nil {
			continue
		}
		c := Case{Settings: recon.Settings{Trajectory: t, Method: recon.Hierarchical, Size: size, Mask: pick(random, "", recon.MaskNone)}}
		if size > 100 {
			c.Region = image.Rect(230, 250, 270, 275)
		}
		plan, err := recon.NewPlan(c.Settings)
		if err == nil && plan.Kernel() == "hierarchical" && len(s.Angles)*s.Rows*s.Columns < 1e6 && float64(plan.Pixels()*plan.Grid().Height)*math.Abs(turns) < 7e4 {
			c.Columns, c.Scan = s.Columns, randomScan(random, [3]int{len(s.Angles), s.Rows, s.Columns})
			return c
		}
	}
}

// Jittered moves each source and detector by about so much. If onSide is set, it also turns them all so that the axis is y.
func Jittered(random *rand.Rand, poses []geometry.Pose, by float64, onSide bool) []geometry.Pose {
	for i := range poses {
		p := &poses[i]
		for _, v := range []*geometry.Vector{&p.Source, &p.Detector} {
			*v = v.Plus(geometry.Vector{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}.Times(min(by, v.Length()/500)))
		}
		for _, v := range []*geometry.Vector{&p.Source, &p.Detector, &p.Column, &p.Row} {
			if onSide {
				*v = geometry.Vector{v[0], v[2], -v[1]}
			}
		}
	}
	return poses
}

// fetched returns a scan that has a slab's views only when it is asked for them.
func fetched(slab recon.Scan) recon.Scan {
	return recon.Scan{FirstRow: slab.FirstRow, FirstSlice: slab.FirstSlice, Fetch: func(_ context.Context, views geometry.Span) (recon.Scan, error) {
		part := recon.Scan{Samples: slab.Samples.Slice(0, views.From, views.To, 1), Signal: slab.Signal, Dark: slab.Dark}
		for _, flat := range slab.Flats {
			part.Flats = append(part.Flats, recon.Flat{View: flat.View - float64(views.From), Values: flat.Values})
		}
		return part, nil
	}}
}
