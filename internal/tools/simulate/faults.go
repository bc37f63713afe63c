package simulate

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/tools/phantom"
)

// Faults has the strength of each fault that a scan is to have, by name.
type Faults map[string]float64

// The faults.
const (
	Rings     = "rings"     // the standard deviation of the pixels' gains, which the flats do not show
	Zingers   = "zingers"   // the share of the pixels that get one
	Spots     = "spots"     // the largest side of the bright spots, of which a frame has one in 4096 pixels
	Flicker   = "flicker"   // how far the beam wavers either way
	Fringes   = "fringes"   // the length in pixels that phase retrieval must smooth over
	Hardening = "hardening" // how far the attenuation at the beam's two energies lies from its mean
	Motion    = "motion"    // the standard deviation of each view's shift, in pixels
	Growth    = "growth"    // by how much of their size the pores, or else the object, grow during the scan
	Wander    = "wander"    // the contrast of the beam's stripes, which move from frame to frame
)

// streams gives each fault its random numbers, so a new one goes last.
var streams = []string{Flicker, Fringes, Hardening, Motion, Rings, Spots, Zingers, Wander}

// strengths has each fault's usual strength, and its largest.
var strengths = map[string][2]float64{
	Rings: {0.02, 0.2}, Zingers: {2e-4, 0.05}, Spots: {6, correct.MaxZingerSize}, Flicker: {0.1, 0.5},
	Fringes: {2, 50}, Hardening: {0.5, 0.95}, Motion: {2, 100}, Growth: {0.5, 0.95}, Wander: {0.1, 0.5},
}

// FaultNames returns the name of every fault.
func FaultNames() []string { return slices.Sorted(maps.Keys(strengths)) }

// ParseFaults reads a list of NAME or NAME=STRENGTH.
func ParseFaults(list []string) (Faults, error) {
	var faults Faults
	for _, item := range list {
		name, text, given := strings.Cut(strings.ToLower(strings.TrimSpace(item)), "=")
		limits, known := strengths[name]
		if !known {
			return nil, fmt.Errorf("--faults %q: use some of %s", item, strings.Join(FaultNames(), ", "))
		}
		strength, err := units.ParseNumber(text)
		switch {
		case !given:
			strength = limits[0]
		case err != nil || strength <= 0 || strength > limits[1]:
			return nil, fmt.Errorf("--faults %q: give a strength above 0 and at most %g", item, limits[1])
		}
		if faults == nil {
			faults = Faults{}
		}
		faults[name] = strength
	}
	return faults, nil
}

// random returns a stream of its own for some purpose and index. Those of the noise have no purpose.
func (s Scan) random(purpose string, index int) *rand.PCG {
	return rand.NewPCG(s.Seed+uint64(1+slices.Index(streams, purpose))<<48, uint64(index))
}

func uniform(random *rand.PCG) float64 { return float64(float64(random.Uint64()>>11) / (1 << 53)) }

// Moves returns how each view's picture has moved.
func (s Scan) Moves() []correct.Move {
	moves := make([]correct.Move, len(s.Angles))
	for view := 0; s.Faults[Motion] > 0 && view < len(moves); view++ {
		random := s.random(Motion, view)
		for axis := range min(2, s.Rows) {
			moves[view].Shift[axis] = math.Round(1000*s.Faults[Motion]*normal(random))/1000 + 0
		}
	}
	return moves
}

// at returns the object as it is in a view. It has its full size in the last.
func (s Scan) at(object phantom.Phantom, view int) phantom.Phantom {
	if s.Faults[Growth] == 0 {
		return object
	}
	scale := 1 - float64(s.Faults[Growth]*(1-float64(view+1)/float64(len(s.Angles))))
	object = slices.Clone(object)
	for i := range object {
		if e := &object[i]; s.Object != Porous || i > 0 {
			e.A, e.B, e.C = e.A*scale, e.B*scale, e.C*scale
		}
	}
	return object
}

// wander adds the stripes of the beam to a line of attenuation. The frames of the flats count down from -1.
func (s Scan) wander(line []float32, frame, row int) {
	const reach = 2 // pixels
	contrast := s.Faults[Wander]
	if contrast == 0 {
		return
	}
	random := s.random(Wander, frame)
	x, y := float64(reach*normal(random)), float64(row)+float64(reach*normal(random))
	for k := range line {
		across, _ := exact.SincosTurns((float64(k) + x) / 37)
		slanting, _ := exact.SincosTurns((y + float64(0.5*(float64(k)+x))) / 13)
		line[k] += float32(contrast * (across + slanting + 2) / 2)
	}
}

// harden turns the attenuation at one energy into that of a beam of two.
func (s Scan) harden(line []float32) {
	spread := s.Faults[Hardening]
	for k := 0; spread > 0 && k < len(line); k++ {
		if q := float64(line[k]); q != 0 {
			line[k] = float32(float64(q*(1-spread)) - exact.Log(0.5+float64(0.5*exact.Exp(-2*spread*q))))
		}
	}
}

// propagate adds fringes to a line of attenuation, between the lines above and below it, by the transport of intensity.
func (s Scan) propagate(above, line, below []float32) {
	const darkest = 1e-3
	square := float64(s.Faults[Fringes] * s.Faults[Fringes])
	through := func(p float32) float64 { return exact.Exp(-float64(p)) }
	left := through(line[0])
	own := left
	for k := range line {
		right := through(line[min(k+1, len(line)-1)])
		bend := (left - own) + (right - own) + (through(above[k]) - own) + (through(below[k]) - own)
		line[k] = float32(-exact.Log(max(darkest, own-float64(square*bend))))
		left, own = own, right
	}
}

// spoil adds the faults of the beam and the detector to a line of attenuation.
func (s Scan) spoil(line []float32, view, row int) {
	s.wander(line, view, row)
	if gain := s.Faults[Rings]; gain > 0 {
		random := s.random(Rings, row)
		for k := range line {
			line[k] += float32(gain * normal(random))
		}
	}
	if flicker := s.Faults[Flicker]; flicker > 0 {
		level := float32(exact.Log(1 + float64(flicker*(float64(2*uniform(s.random(Flicker, view)))-1))))
		for k := range line {
			line[k] -= level
		}
	}
	if share := s.Faults[Zingers]; share > 0 {
		s.strike(line, row, s.random(Zingers, view), share, 1)
	}
	if side := s.Faults[Spots]; side > 0 {
		s.strike(line, row, s.random(Spots, view), 1.0/4096, int(math.Ceil(side)))
	}
}

// strike adds one row of a frame's bright spots, of which so many begin in a pixel.
func (s Scan) strike(line []float32, row int, random *rand.PCG, share float64, side int) {
	const dimmest, spread = 0.25, 0.2 // of the open beam, which stays below the camera's full scale
	below := func(n int) int { return int(random.Uint64() % uint64(n)) }
	for range int(float64(share*float64(s.Rows*s.Columns)) + uniform(random)) {
		top, left, height, width := below(s.Rows), below(s.Columns), 1+below(side), 1+below(side)
		light := dimmest + float64(spread*uniform(random))
		for k := left; row >= top && row < top+height && k < min(left+width, len(line)); k++ {
			line[k] = float32(-exact.Log(exact.Exp(-float64(line[k])) + light))
		}
	}
}

// PhaseFlags returns the flags that undo the fringes, or nil.
func (s Scan) PhaseFlags() []string {
	if s.Faults[Fringes] == 0 {
		return nil
	}
	p := correct.Paganin{DeltaBeta: 1, Energy: 25, Distance: 5, PixelSize: 2e-4}
	flags := []string{"--energy", "25keV", "--propagation-distance", "50mm"}
	if s.PixelSize == 0 {
		flags = append(flags, "--pixel-size", "2um")
	} else {
		p.Distance, p.PixelSize = s.trajectory.AtAxis(p.Distance), s.Voxel()
	}
	ratio := s.Faults[Fringes] / p.Length()
	return append([]string{"--phase", "paganin", "--delta-beta", fmt.Sprintf("%.3g", ratio*ratio)}, flags...)
}
