// Package cupping fits the polynomial against beam hardening that makes one material flat.
//
// A slice is linear in its sinogram, so the slice of p + C2 p^2 + ... is a sum of the slices of p's powers. Their
// multiples are fitted inside the material. Noise and small pores would favour any polynomial that weakens them, so
// each slice is first replaced by its likeness among the slices of the powers of the paths through the material's
// outline, which has neither. Its results have the same bits on every machine.
package cupping

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/arith/linear"
	"github.com/tomogl/tomogl/recon"
)

// degree is the highest power that is fitted.
const degree = 4

// Fit is the result of a search.
type Fit struct {
	// Terms are the coefficients from the second power on, to four digits. They are nil if nothing is to be done.
	Terms []float64
	// Cupping is how much lower the material reads where the beam is hardest, as a share of its highest.
	Cupping float64
	// Doubt says why the slices do not tell, or is empty.
	Doubt string
}

// Find fits the polynomial to some sinograms of a parallel or fan beam, whose lengths are in columns.
func Find(ctx context.Context, settings recon.Settings, sinograms []float32, threads int) (Fit, error) {
	backend, err := cpu.New(cpu.Options{Threads: threads})
	if err != nil {
		return Fit{}, err
	}
	defer backend.Close()
	s, err := newSlicer(backend, settings, len(sinograms))
	if err != nil {
		return Fit{}, err
	}
	measured, largest, err := s.powers(ctx, sinograms, s.bin)
	if err != nil {
		return Fit{}, err
	}
	m := newMaterial(measured[0], s.side)
	if m.doubt != "" {
		return Fit{Doubt: m.doubt}, nil
	}
	paths := make([]float32, s.rows*len(settings.Angles)*s.columns)
	if _, err := recon.Project(ctx, backend, paths, s.plan, m.outline); err != nil {
		return Fit{}, err
	}
	ideal, _, err := s.powers(ctx, paths, 1)
	if err != nil {
		return Fit{}, err
	}
	return m.fit(measured, ideal, largest), nil
}

// slicer makes coarse slices.
type slicer struct {
	backend                  *cpu.Backend
	plan                     *recon.Plan
	bin, rows, columns, side int
	width                    int // of the lines that it was made for
}

func newSlicer(backend *cpu.Backend, settings recon.Settings, samples int) (s slicer, err error) {
	const widest = 512
	s = slicer{backend: backend, width: settings.Columns, rows: samples / settings.Columns / len(settings.Angles)}
	s.bin = (s.width + widest - 1) / widest
	s.columns = s.width / s.bin
	by := float64(s.bin)
	settings.Columns, settings.Center = s.columns, min(max((settings.Center-recon.Middle(s.bin))/by, 0), float64(s.columns-1))
	settings.SourceAxis, settings.SourceDetector, settings.Filter = settings.SourceAxis/by, settings.SourceDetector/by, recon.Hann
	if s.plan, err = recon.NewPlan(settings); err == nil {
		s.side = s.plan.Settings().Size
	}
	return s, err
}

// powers returns the slices of each power of some sinograms, from the first on, and their largest sample.
// The samples are divided by that first, and so many of a line are averaged afterwards.
func (s slicer) powers(ctx context.Context, sinograms []float32, bin int) (all [degree][]float32, largest float64, err error) {
	views := len(s.plan.Settings().Angles)
	width, top := len(sinograms)/s.rows/views, max(slices.Max(sinograms), 1e-30)
	size := s.rows * views * s.columns
	coarse, scale, share := make([]float32, degree*size), 1/top, 1/float32(bin)
	for line := range s.rows * views {
		for k := range s.columns {
			var sums [degree]float32
			for _, sample := range sinograms[line*width+k*bin:][:bin] {
				x := float32(sample * scale)
				square := float32(x * x)
				sums[0], sums[1], sums[2], sums[3] = sums[0]+x, sums[1]+square, sums[2]+float32(square*x), sums[3]+float32(square*square)
			}
			for power, sum := range sums {
				coarse[power*size+line*s.columns+k] = sum * share
			}
		}
	}
	made := make([]float32, degree*s.rows*s.side*s.side)
	scan := recon.Scan{Samples: array.Of(coarse, [3]int{degree * s.rows, views, s.columns}).Permute([3]int{1, 0, 2})}
	_, err = s.backend.Reconstruct(ctx, made, s.plan, scan)
	return [degree][]float32(slices.Collect(slices.Chunk(made, len(made)/degree))), float64(top), err
}

// fit returns the polynomial, given the slices of the powers of the attenuation over its largest, and of the paths.
func (m *material) fit(measured, ideal [degree][]float32, largest float64) Fit {
	const flat, explained, slight, certain = 0.01, 0.1, 0.003, 6
	var likeness [degree][]float64
	var rest []float64
	for range 2 { // the second time without what is another material
		if rest != nil && !m.dropOutliers(rest) {
			return Fit{Doubt: "the object is not of one material"}
		}
		terms := [][]float64{m.inside(ideal[1]), m.inside(ideal[2]), m.inside(ideal[3])}
		for power, slices := range slices.Backward(measured[:]) {
			likeness[power] = m.inside(slices)
			_, rest = linear.Fit(likeness[power], terms...)
			for i, x := range rest {
				likeness[power][i] -= x
			}
		}
	}
	cup, spread := m.span(likeness[0]), rootMeanSquare(likeness[0])/m.level
	doubt, unexplained := m.doubtOfMean(rest), max(slight, float64(explained*spread))
	switch {
	case m.unevenness(rest) > unexplained:
		return Fit{Cupping: cup, Doubt: "the object is not of one even material"}
	case cup < flat, spread < certain*doubt && certain*doubt < flat:
		return Fit{Cupping: cup}
	case spread < certain*doubt:
		return Fit{Cupping: cup, Doubt: "noise or pores hide how flat the material is"}
	}
	terms, left := flatten(likeness, m.level*max(slight/3, doubt), largest)
	if left/m.level > unexplained+float64(2*doubt) {
		return Fit{Cupping: cup, Doubt: "the material is uneven in a way that no hardening of the beam explains"}
	}
	return Fit{Terms: terms, Cupping: cup}
}

// hardens reports whether a polynomial could undo a hardening beam: it grows ever steeper up to the largest sample.
// It must rise beyond that too, since other rows may be darker than those that were seen.
func hardens(p correct.Polynomial, largest float64) bool {
	const steps, slack = 32, 0.97
	var steepest float64
	for i := range steps {
		slope := p.At(largest*float64(i+1)/steps) - p.At(largest*float64(i)/steps)
		if steepest = max(steepest, slope); slope < slack*steepest {
			return false
		}
	}
	return math.IsInf(p.RisesTo(), 1)
}

// flatten returns the polynomial of the lowest degree that leaves no more than a tolerance, or else the best, and what it leaves.
func flatten(likeness [degree][]float64, tolerance, largest float64) (best []float64, least float64) {
	// try fits some powers, with the highest one given.
	try := func(count int, highest float64) (terms []float64, left float64) {
		goal := make([]float64, len(likeness[0]))
		for i, x := range likeness[0] {
			goal[i] = -x - float64(highest*likeness[degree-1][i])
		}
		terms, rest := linear.Fit(goal, likeness[1:1+count]...)
		if highest > 0 {
			terms = append(terms, highest)
		}
		scale := 1.0
		for i := range terms {
			scale *= largest
			terms[i], _ = strconv.ParseFloat(strconv.FormatFloat(terms[i]/scale, 'e', 3, 64), 64) // parses whatever was formatted
		}
		if !hardens(slices.Concat(correct.Polynomial{0, 1}, terms), largest) {
			return nil, math.Inf(1)
		}
		return terms, rootMeanSquare(rest)
	}
	best, least = try(1, 0)
	consider := func(terms []float64, left float64) {
		if least > tolerance && left < least {
			best, least = terms, left
		}
	}
	consider(try(2, 0))
	for highest := 1e-3; highest < 2; highest *= 1.5 {
		consider(try(2, highest))
	}
	return best, least
}

func rootMeanSquare(values []float64) float64 {
	return math.Sqrt(linear.Dot(values, values) / float64(len(values)))
}
