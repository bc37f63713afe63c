package axis

import (
	"math"

	"github.com/tomogl/tomogl/internal/arith/exact"
)

// balance finds the axis of a scan that lacks part of a half turn. The center of
// mass of a view runs along a sinusoid about the axis, if both of its edges see air.
func balance(scan Scan, turn circle) (Result, bool) {
	if turn.span() < 80*degree {
		return Result{}, false
	}
	var normal [3][4]float64
	var squares, masses, massSquares, flicker, before float64
	views := turn.evenViews(512)
	for i, view := range views {
		var mass, moment float64
		for row := range scan.Rows {
			m, first := moments(scan.sinogram(row)[view*scan.Columns:][:scan.Columns])
			mass, moment = mass+m, moment+first
		}
		if i > 0 {
			flicker += float64((mass - before) * (mass - before) / 2)
		}
		before = mass
		sin, cos := exact.Sincos(scan.Angles[view])
		terms := [4]float64{sin, cos, 1, moment / mass}
		for a := range normal {
			for b, term := range terms {
				normal[a][b] += float64(terms[a] * term)
			}
		}
		squares, masses, massSquares = squares+float64(terms[3]*terms[3]), masses+mass, massSquares+float64(mass*mass)
	}
	for a := range normal {
		squares -= normal[a][3] * normal[a][3] / normal[a][a]
		for b := a + 1; b < len(normal); b++ {
			factor := normal[b][a] / normal[a][a]
			for c := range normal[b] {
				normal[b][c] -= float64(factor * normal[a][c])
			}
		}
	}
	n := float64(len(views))
	result := scan.nothing("")
	result.Center = normal[2][3] / normal[2][2]
	// The residuals of neighbouring views are seldom independent.
	result.Error = float64(3*math.Sqrt(max(0, squares)/(n-3)/normal[2][2])) + leastError
	result.Confidence = math.Floor(40/(1+result.Error)) / 100
	// The mass is the same in every view only if the whole object stays in sight.
	whole := masses > 0 && (massSquares-float64(1.3*flicker))*n < 1.002*masses*masses
	return result, whole && result.Center > 0 && result.Center < float64(scan.Columns-1) && result.Error < float64(scan.Columns)/16
}

// moments returns the sum of a line above the air at its edges, and that sum weighted by the columns.
func moments(line []float32) (mass, moment float64) {
	edge := max(1, len(line)/64)
	var left, right float64
	for k := range edge {
		left, right = left+float64(line[k])/float64(edge), right+float64(line[len(line)-1-k])/float64(edge)
	}
	slope := (right - left) / float64(len(line)-edge)
	for k, value := range line {
		above := float64(value) - left - float64(slope*(float64(k)-float64(float64(edge-1)/2)))
		mass, moment = mass+above, moment+float64(above*float64(k))
	}
	return mass, moment
}
