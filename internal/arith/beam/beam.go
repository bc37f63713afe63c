// Package beam prepares a scan's dark and flats in the one form that both
// backends normalise with.
package beam

import (
	"slices"

	"github.com/tomogl/tomogl/recon"
)

// Planes are the images that turn a slab's intensities into attenuation, each
// in (row, column) order.
type Planes struct {
	Dark []float32
	// Beams are the flats less the dark. There is at least one.
	Beams [][]float32
	scan  recon.Scan
}

// Of returns the planes of a scan whose signal is intensity.
func Of(scan recon.Scan) *Planes {
	pixels := scan.Samples.Shape[1] * scan.Samples.Shape[2]
	p := &Planes{Dark: scan.Dark, scan: scan}
	if p.Dark == nil {
		p.Dark = make([]float32, pixels)
	}
	for _, flat := range scan.Flats {
		beam := make([]float32, pixels)
		for i, value := range flat.Values {
			beam[i] = value - p.Dark[i]
		}
		p.Beams = append(p.Beams, beam)
	}
	if len(p.Beams) == 0 {
		p.Beams = [][]float32{slices.Repeat([]float32{1}, pixels)}
	}
	return p
}

// At returns the beam of a view as Beams[before] + blend*(Beams[after] - Beams[before]).
func (p *Planes) At(view int) (before, after int, blend float32) {
	if len(p.Beams) == 1 {
		return 0, 0, 0
	}
	before, after, share := p.scan.FlatsAt(view)
	return before, after, float32(share)
}
