package axissearch

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/linear"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Each plane that is parallel to the axis is seen from both sides, so a tilt and a slant show in how the two images differ.
// That needs no volume, and so no coarse pixels. It also holds where the volume would fit anything: in the overlap of an offset axis,
// and where the ends of half a turn meet. A cone magnifies what is near one source and far from the other, but that cancels over a turn.

// Match is the tilt and the slant at which opposite views match best, and their standard errors, in radians.
// An error is infinite if the views do not show that angle.
type Match struct{ Tilt, TiltError, Slant, SlantError float64 }

// The unknowns. Rise is how many rows the object has moved along the axis by, between opposite views. It keeps a drift from passing for a tilt.
const (
	ofCenter = iota
	ofRise
	ofTilt
	ofSlant
	unknowns
)

// MatchOpposites fits those of a level scan, in a band about a row. It starts from a setup, and holds its slant unless the beam
// has a point source, which must go all round.
func (f Finder) MatchOpposites(ctx context.Context, s geometry.Setup, row int) (Match, error) {
	const rounds, settled, steepest = 8, 0.3, 45 * degree // the second in standard errors
	none := Match{s.Tilt, math.Inf(1), s.Slant, math.Inf(1)}
	var buffer mem.Buffer
	defer buffer.Free()
	o, err := f.readOpposites(ctx, &buffer, s.Center+Drift(s.Tilt/degree, (float64(row)-s.CenterRow())*s.Aspect()), row)
	if o == nil {
		return none, err
	}
	m, rise := none, 0.0
	s.Angles = []float64{0}
	for round := 0; round < rounds && ctx.Err() == nil; round++ {
		step, within, sound := o.newton(s, rise)
		rise += step[ofRise]
		s.Center, s.Tilt, s.Slant = s.Center+step[ofCenter], s.Tilt+step[ofTilt], s.Slant+step[ofSlant]
		if math.IsInf(within[ofCenter], 1) || !(math.Abs(s.Tilt) < steepest && math.Abs(s.Slant) < steepest) {
			return none, nil
		}
		if m = (Match{s.Tilt, within[ofTilt] + math.Abs(step[ofTilt]), s.Slant, within[ofSlant] + math.Abs(step[ofSlant])}); !sound {
			m = none
		}
		if math.Abs(step[ofTilt]) < settled*within[ofTilt] && math.Abs(step[ofSlant]) < settled*within[ofSlant] &&
			math.Abs(step[ofCenter])+math.Abs(step[ofRise]) < 0.1*float64(o.columns.Bin) {
			break
		}
	}
	return m, ctx.Err()
}

// place is a point of a plane that is parallel to the axis, as it is seen from both sides.
type place struct {
	spots [2]spot
	fan   float64
	// apart has how far each unknown moves the two images of it apart, in the samples' columns and rows.
	apart [unknowns][2]float64
}

// places returns those that a setup and a rise put among the samples, by their heights.
func (o *opposites) places(s geometry.Setup, rise float64) (lines [][]place) {
	const nudge, mostPlaces = 1e-4, 64
	var views [3]geometry.View
	var t *geometry.Trajectory
	for i, change := range [3][2]float64{{0, nudge}, {nudge, 0}, {}} {
		nudged := s
		nudged.Tilt, nudged.Slant = s.Tilt+change[1], s.Slant+change[0]
		var err error
		if t, err = geometry.New(nudged); err != nil {
			return nil
		}
		views[i] = t.View(0)
	}
	size, stride := [2]float64{float64(o.columns.Bin), float64(o.rows.Bin)}, 1+o.columns.Count/(2*mostPlaces)
	for y := range o.rows.Count {
		row := float64(o.rows.Start+y*o.rows.Bin) + geometry.Middle(o.rows.Bin)
		up, middle := t.Axis().Times(t.AtAxis((row-t.CenterRow())*t.PixelHeight)), t.Center
		var line []place
		for k := -o.columns.Count/2 + o.columns.Count/2%stride; k <= o.columns.Count/2; k += stride {
			p, inside := place{}, k != 0 // where a pixel's own fault would match
			p.apart[ofCenter][0], p.apart[ofRise][1] = 2/size[0], 1/size[1]
			for side, sign := range []float64{1, -1} {
				nearest, fan := t.Chord(0, middle+float64(sign*float64(k*o.columns.Bin)))
				var pixels [3][2]float64
				for i := range views {
					if pixels[i][0], pixels[i][1] = views[i].Project(nearest.Plus(up)); o.flat {
						pixels[i][0], _ = views[i].Project(nearest)
						pixels[i][1] = row
					}
				}
				for i, unknown := range []int{ofTilt, ofSlant} {
					p.apart[unknown][0] += (pixels[i][0] - pixels[2][0]) / (nudge * size[0])
					p.apart[unknown][1] += (pixels[i][1] - pixels[2][1]) / (sign * nudge * size[1])
				}
				at, ok := o.spotAt(pixels[2][0], pixels[2][1]+float64(sign*rise/2))
				p.spots[side], p.fan, inside = at, -fan, inside && ok
			}
			if inside {
				line = append(line, p)
			}
		}
		if len(line) > 2 {
			lines = append(lines, line)
		}
	}
	return lines
}

// What is compared at a place: how its two images differ, and the slopes of each along the rows and the columns, as the first has them.
const (
	difference = iota
	ownAcross
	ownDown
	otherAcross
	otherDown
	compared
)

// compare fills those, for each own view and each place of a line. It leaves out each line's level and slope, which a wavering beam
// changes, and what several views share, such as stripes.
func (o *opposites) compare(values [][compared]float64, line []place) {
	const several = 4
	means, middle := make([][compared]float64, len(line)), geometry.Middle(len(line))
	for i, view := range o.own {
		own := values[i*len(line):][:len(line)]
		var level, slope [compared]float64
		var squares float64
		for k, p := range line {
			before, after, share, _ := o.between(view.angle + math.Pi - float64(2*p.fan))
			seen, other, next := o.at(view.line, p.spots[0]), o.at(before, p.spots[1]), o.at(after, p.spots[1])
			for j := range other {
				other[j] += float64(share * (next[j] - other[j]))
			}
			own[k] = [compared]float64{other[0] - seen[0], seen[1], seen[2], -other[1], other[2]}
			x := float64(k) - middle
			for j, value := range own[k] {
				level[j], slope[j] = level[j]+value, slope[j]+float64(x*value)
			}
			squares += float64(x * x)
		}
		for k := range own {
			for j := range compared {
				own[k][j] -= level[j]/float64(len(line)) + (float64(k)-middle)*slope[j]/squares
				means[k][j] += own[k][j] / float64(len(o.own))
			}
		}
	}
	for i := 0; i < len(o.own)*len(line) && len(o.own) >= several; i++ {
		for j := range compared {
			values[i][j] -= means[i%len(line)][j]
		}
	}
}

// trust returns a line's weight, and the energy of either image's detail. The line counts by the detail that both share over their mismatch, which
// passes over air and spots. In a cone it counts by the square of that, which favours the rows near the source.
func trust(values [][compared]float64, cone bool) (weight, all float64) {
	const floor = 1e-3 // the mismatch of a shift by 0.03 samples
	var shared, mismatch float64
	for _, v := range values {
		shared += float64(v[ownAcross]*v[otherAcross]) + float64(v[ownDown]*v[otherDown])
		all += float64(linear.Dot(v[ownAcross:], v[ownAcross:]) / 2)
		mismatch += float64(v[difference] * v[difference])
	}
	if mismatch += float64(floor * shared); !(shared > 0) {
		return 0, 0
	}
	if cone {
		return shared / (mismatch * mismatch), all
	}
	return 1 / mismatch, all
}

// newton returns the step of Gauss and Newton from a setup, and its standard errors. Each sector of the turn counts as one measurement,
// or each patch of a few views. One image's slope is multiplied by the other's, since its own noise would shorten the step.
// Sound is set unless the images share little detail, or have it in so few of those that two spots could match by chance.
func (o *opposites) newton(s geometry.Setup, rise float64) (step, within [unknowns]float64, sound bool) {
	const measurements, across, fewest, alike = 24, 6, 8, 0.25
	lines, sectors := o.places(s, rise), min(len(o.own), measurements)
	patches := measurements / sectors
	var normal [unknowns][unknowns]float64
	var pulls [measurements][unknowns]float64
	var details [measurements]float64
	var shared, all float64
	values := make([][compared]float64, len(o.own)*(o.columns.Count+1))
	for y, line := range lines {
		o.compare(values, line)
		weight, energy := trust(values[:len(o.own)*len(line)], s.Beam == geometry.Cone)
		all += float64(weight * energy)
		for k, p := range line {
			var slopes [3]float64
			patch := (k*across/len(line)*len(lines) + y) * patches / (across * len(lines))
			for i := range o.own {
				v, measurement := &values[i*len(line)+k], i*sectors/len(o.own)*patches+patch
				own, other := [2]float64{weight * v[ownAcross], weight * v[ownDown]}, [2]float64{v[otherAcross], v[otherDown]}
				xx, yy := float64(own[0]*other[0]), float64(own[1]*other[1])
				slopes = [3]float64{slopes[0] + xx, slopes[1] + float64((float64(own[0]*other[1])+float64(own[1]*other[0]))/2), slopes[2] + yy}
				details[measurement], shared = details[measurement]+xx+yy, shared+xx+yy
				x, y := weight*v[difference]*(v[ownAcross]+other[0])/2, weight*v[difference]*(v[ownDown]+other[1])/2
				for j, apart := range p.apart {
					pulls[measurement][j] += float64(x*apart[0]) + float64(y*apart[1])
				}
			}
			for i, a := range p.apart {
				x, y := float64(slopes[0]*a[0])+float64(slopes[1]*a[1]), float64(slopes[1]*a[0])+float64(slopes[2]*a[1])
				for j, b := range p.apart {
					normal[i][j] += float64(x*b[0]) + float64(y*b[1])
				}
			}
		}
	}
	step, within = solve(normal, pulls[:], slices.DeleteFunc([]int{ofCenter, ofRise, ofTilt, ofSlant}, func(j int) bool {
		return j == ofSlant && s.Beam == geometry.Parallel || (j == ofRise || j == ofTilt) && o.flat || j == ofRise && !(normal[j][j] > 0)
	}))
	return step, within, shared > alike*all && shared*shared > fewest*linear.Dot(details[:], details[:])
}

// solve returns the sum of the steps that some pulls take for some of the unknowns, and the root of their squares.
// That is infinite for the others, and for all unless the normal equations have a minimum.
func solve(normal [unknowns][unknowns]float64, pulls [][unknowns]float64, free []int) (step, within [unknowns]float64) {
	within = [unknowns]float64{math.Inf(1), math.Inf(1), math.Inf(1), math.Inf(1)}
	for n, j := range free { // elimination by Gauss and Jordan
		if !(normal[j][j] > 0) {
			return step, within
		}
		for _, i := range slices.Delete(slices.Clone(free), n, n+1) {
			factor := normal[i][j] / normal[j][j]
			for k := range unknowns {
				normal[i][k] -= float64(factor * normal[j][k])
			}
			for k := range pulls {
				pulls[k][i] -= float64(factor * pulls[k][j])
			}
		}
	}
	for _, j := range free {
		steps := make([]float64, len(pulls))
		for k, pull := range pulls {
			steps[k] = pull[j] / normal[j][j]
			step[j] += steps[k]
		}
		within[j] = math.Sqrt(linear.Dot(steps, steps))
	}
	return step, within
}
