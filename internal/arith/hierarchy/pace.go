package hierarchy

import (
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/arith/general"
)

// pace says how fast the corners of a level's boxes move on the detector, against their middles.
type pace struct {
	scale   int        // of the boxes, over the smallest
	spacing float64    // the angle between the views that they need
	fastest [2]float64 // columns and rows in a radian
	// A box spans up to widest columns and rows in one slice, and rise more for each other.
	widest, rise [2]float64
}

// project returns the column and the row on which a view sees a point.
func project(v *general.View, p geometry.Vector) [2]float64 {
	const nearest = 0.01 // a box's corner may lie outside the volume, and behind the source
	at := func(f *general.Affine) float64 {
		return float64(p[0]*float64(f[0])) + float64(p[1]*float64(f[1])) + float64(p[2]*float64(f[2])) + float64(f[3])
	}
	magnification := 1 / max(at(&v.Depth), nearest)
	return [2]float64{float64(at(&v.Across)*magnification) + float64(v.Principal[0]), float64(at(&v.Down)*magnification) + float64(v.Principal[1])}
}

// offset returns how many of the detector's columns and rows a view sees a point from another.
func (s Spec) offset(view int, middle, corner geometry.Vector) [2]float64 {
	from, to := project(&s.Views[view], middle), project(&s.Views[view], middle.Plus(corner))
	return [2]float64{float64((to[0] - from[0]) / Fine), to[1] - from[1]}
}

// corners returns those of a box about its middle.
func (s Spec) corners(scale int) (corners [8]geometry.Vector) {
	side, height := float64(min(scale*Side, s.Size)-1), float64(max(min(scale*Height, s.Slices)-1, 0))
	for i := range corners {
		corners[i] = geometry.Vector{float64(side * (float64(i&1) - 0.5)), float64(side * (float64(i>>1&1) - 0.5)), float64(height * (float64(i>>2) - 0.5))}
	}
	return corners
}

// heights returns the z of the first and the last slice that a view adds to.
func (s Spec) heights(view int) [2]float64 {
	z := func(slice int32) float64 {
		return float64(min(max(int(slice), 0), max(s.Slices-1, 0))) - float64(s.Middle)
	}
	return [2]float64{z(s.Views[view].Slices[0]), z(s.Views[view].Slices[1] - 1)}
}

// pace probes boxes round the rim of the volume's two ends, where it is fastest. The views are in the order of their angles.
func (s Spec) pace(order []int, scale int) pace {
	const probes, directions, turn = 37, 8, 0.02
	p, corners := pace{scale: scale}, s.corners(scale)
	var squares, count float64
	for probe := range probes {
		i := probe * len(order) / probes
		a, b := order[i], order[i]
		for ; i < len(order) && s.Angles[b]-s.Angles[a] < turn; i++ {
			b = order[i]
		}
		angle := s.Angles[b] - s.Angles[a]
		for k := 0; k < 2*directions && angle >= turn/4; k++ {
			sin, cos := exact.SincosTurns(float64(k/2) / directions)
			radius := float64(float64(s.Size) / 2)
			if !s.Masked {
				radius /= max(math.Abs(sin), math.Abs(cos))
			}
			middle, most := geometry.Vector{float64(radius * cos), float64(radius * sin), s.heights(a)[k%2]}, 0.0
			for axis, rise := range s.offset(a, middle, geometry.Vector{2: 1}) {
				p.rise[axis] = max(p.rise[axis], math.Abs(rise))
			}
			for _, corner := range corners {
				for axis, half := range s.offset(a, middle, geometry.Vector{corner[0], corner[1]}) {
					p.widest[axis] = max(p.widest[axis], 2*math.Abs(half))
				}
				from, to := s.offset(a, middle, corner), s.offset(b, middle, corner)
				across, down := math.Abs(to[0]-from[0])/angle, math.Abs(to[1]-from[1])/angle
				p.fastest, most = [2]float64{max(p.fastest[0], across), max(p.fastest[1], down)}, max(most, float64(across*across)+float64(down*down))
			}
			squares, count = squares+most, count+1
		}
	}
	p.spacing = drift / max(math.Sqrt(squares/count), Side/4)
	if steepness := s.Views[0].Steepness; steepness > 0 { // a helix's weights change no faster than the merged views follow
		p.spacing = min(p.spacing, 0.5/float64(steepness))
	}
	return p
}

// follows reports whether a level's weights put the corners of a box where each view sees them. They do not if the poses jitter much.
func (s Spec) follows(l *Level, scale int) bool {
	const usual, worst = 0.1, 0.5 // pixels
	var squares float64
	corners := s.corners(scale)
	for _, term := range l.Terms {
		view := l.from[term.View]
		heights := s.heights(view)
		middle, most := geometry.Vector{2: (heights[0] + heights[1]) / 2}, 0.0
		for _, corner := range []geometry.Vector{corners[1], corners[2], corners[7]} {
			miss := s.offset(view, middle, corner)
			for j, weight := range term.Weights {
				if weight != 0 {
					kept := s.offset(l.kept[int(term.First)+j], middle, corner)
					miss = [2]float64{miss[0] - float64(float64(weight)*kept[0]), miss[1] - float64(float64(weight)*kept[1])}
				}
			}
			most = max(most, math.Abs(miss[0]), math.Abs(miss[1]))
		}
		if squares += float64(most * most); !(most <= worst) {
			return false
		}
	}
	return squares <= usual*usual*float64(len(l.Terms))
}
