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
	"github.com/tomogl/tomogl/internal/sys/mem"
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

// Search takes some sinograms of a parallel or fan beam one by one, and fits the polynomial to their coarse slices.
type Search struct {
	backend                         *cpu.Backend
	plan                            *recon.Plan
	bin, rows, views, columns, side int
	together                        int // sinograms whose slices are made at once
	largest                         float32
	measured                        powers

	coarse, made mem.Buffer
}

// powers is the slices of each power of some sinograms, from the first on, at every second pixel along each side.
type powers struct {
	all   [degree][]float32
	first []float32 // with every pixel, if it has room for them
	taken int       // sinograms
}

// New returns the search for that many sinograms, whose lengths are in columns. It must be closed.
// If it can do with some bytes of memory it is faster, with the same result.
func New(settings recon.Settings, rows, threads int, ample int64) (s *Search, err error) {
	const widest = 512
	s = &Search{rows: rows, views: len(settings.Angles), bin: (settings.Columns + widest - 1) / widest}
	s.columns = settings.Columns / s.bin
	by := float64(s.bin)
	settings.Columns, settings.Center = s.columns, min(max((settings.Center-recon.Middle(s.bin))/by, 0), float64(s.columns-1))
	settings.SourceAxis, settings.SourceDetector, settings.Filter = settings.SourceAxis/by, settings.SourceDetector/by, recon.Hann
	if s.plan, err = recon.NewPlan(settings); err != nil {
		return nil, err
	}
	s.side = s.plan.Settings().Size
	if s.backend, err = cpu.New(cpu.Options{Threads: threads}); err != nil {
		return nil, err
	}
	s.together = rows
	if _, fitting := s.Memory(); fitting > ample {
		s.together = 1
	}
	s.measured.first = make([]float32, 0, rows*s.side*s.side)
	return s, nil
}

// Close gives the memory back.
func (s *Search) Close() {
	_ = s.backend.Close() // it only frees memory
	s.coarse.Free()
	s.made.Free()
}

// Memory returns the bytes that the search holds while it takes sinograms, and while it fits.
func (s *Search) Memory() (adding, fitting int64) {
	const copies = 6 // more of each slice, for the material's outline and the fit
	rows, slice, sinogram := int64(s.rows), 4*int64(s.side*s.side), 4*int64(s.views*s.columns)
	coarse := int64(degree*s.together) * sinogram
	held := (2*rows+int64(degree*s.together))*slice + s.backend.Memory(s.plan, degree*s.together)
	projected := s.rows
	if s.plan.SolvesSingly() {
		projected = 1
	}
	projecting, _ := s.plan.SolvingMemory(projected)
	return held + coarse, held + rows*(copies*slice+sinogram) + max(coarse, 2*projecting)
}

// Add takes the next sinogram. Largest is the largest sample of all.
func (s *Search) Add(ctx context.Context, sinogram []float32, largest float32) error {
	s.largest = max(largest, 1e-30)
	return s.add(ctx, &s.measured, sinogram, s.largest, s.bin)
}

// Fit returns the result, once it has all the sinograms.
func (s *Search) Fit(ctx context.Context) (Fit, error) {
	m := newMaterial(s.measured.first, s.side)
	if s.measured.first = nil; m.doubt != "" {
		return Fit{Doubt: m.doubt}, nil
	}
	ideal, err := s.idealPowers(ctx, m.outline)
	if m.outline = nil; err != nil {
		return Fit{}, err
	}
	return m.fit(s.measured.all, ideal.all, float64(s.largest)), nil
}

// idealPowers returns the slices of the powers of the paths through an outline.
func (s *Search) idealPowers(ctx context.Context, outline []float32) (ideal powers, err error) {
	var buffer mem.Buffer
	defer buffer.Free()
	defer s.coarse.Free()
	s.coarse.Free()
	paths, err := mem.Get[float32](&buffer, s.rows*s.views*s.columns)
	if err != nil {
		return ideal, err
	}
	if _, err := recon.Project(ctx, s.backend, paths, s.plan, outline); err != nil {
		return ideal, err
	}
	longest := max(slices.Max(paths), 1e-30)
	for sinogram := range slices.Chunk(paths, s.views*s.columns) {
		if err := s.add(ctx, &ideal, sinogram, longest, 1); err != nil {
			return ideal, err
		}
	}
	return ideal, nil
}

// add takes a sinogram among some powers. Its samples are divided by top, and so many of a line are averaged afterwards.
func (s *Search) add(ctx context.Context, p *powers, sinogram []float32, top float32, bin int) error {
	width, size, pixels := len(sinogram)/s.views, s.views*s.columns, s.side*s.side
	coarse, err := mem.Get[float32](&s.coarse, s.together*degree*size)
	if err != nil {
		return err
	}
	own := coarse[p.taken%s.together*degree*size:]
	scale, share := 1/top, 1/float32(bin)
	for line := range s.views {
		for k := range s.columns {
			var sums [degree]float32
			for _, sample := range sinogram[line*width+k*bin:][:bin] {
				x := float32(sample * scale)
				square := float32(x * x)
				sums[0], sums[1], sums[2], sums[3] = sums[0]+x, sums[1]+square, sums[2]+float32(square*x), sums[3]+float32(square*square)
			}
			for power, sum := range sums {
				own[power*size+line*s.columns+k] = sum * share
			}
		}
	}
	if p.taken++; p.taken%s.together != 0 {
		return nil
	}
	made, err := mem.Get[float32](&s.made, s.together*degree*pixels)
	if err != nil {
		return err
	}
	scan := recon.Scan{Samples: array.Of(coarse, [3]int{s.together * degree, s.views, s.columns}).Permute([3]int{1, 0, 2})}
	_, err = s.backend.Reconstruct(ctx, made, s.plan, scan)
	for i := range s.together * degree {
		slice, kept := made[i*pixels:][:pixels], &p.all[i%degree]
		if i%degree == 0 && cap(p.first) > 0 {
			p.first = append(p.first, slice...)
		}
		*kept = slices.Grow(*kept, s.rows*halved(s.side)*halved(s.side)-len(*kept))
		for y := 0; y < s.side; y += 2 {
			for x := 0; x < s.side; x += 2 {
				*kept = append(*kept, slice[y*s.side+x])
			}
		}
	}
	return err
}

// halved returns how many of so many pixels are left if every second one is kept.
func halved(side int) int { return (side + 1) / 2 }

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
