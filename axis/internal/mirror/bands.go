package mirror

import "math"

// band is one octave of one comparison.
type band struct {
	level int
	// density is the number of independent samples for each shared column.
	density float64
	bias    float64
	moving  bool
	// energy and product are curves of sums over the shared columns: of both
	// lines' squares, and of one line times the other's mirror image. Evidence
	// turns energy into the mismatch, which is 1 less the correlation.
	energy, product []float32
}

// Matcher compares the lines of one detector row at a time.
type Matcher struct {
	*Plan
	sums  *convolver
	bands []band
	still []float64 // the mean square of the still lines' detail, by level

	free            [][]float32 // curves to use again
	details, slopes [][]float32
	padded, squares []float32
	logs            []float32
}

// NewMatcher returns a matcher with its own scratch space.
func (p *Plan) NewMatcher() *Matcher {
	return &Matcher{
		Plan: p, sums: newConvolver(p), still: make([]float64, len(p.windows)),
		padded: make([]float32, p.columns+4<<len(p.windows)), squares: make([]float32, p.columns),
		logs:   make([]float32, p.points()),
		slopes: [][]float32{make([]float32, p.columns), make([]float32, p.columns)},
	}
}

// Reset forgets the comparisons.
func (m *Matcher) Reset() {
	for _, b := range m.bands {
		m.free = append(m.free, b.energy, b.product)
	}
	m.bands = m.bands[:0]
	clear(m.still)
}

func (m *Matcher) newCurve() []float32 {
	if len(m.free) == 0 {
		return make([]float32, m.points())
	}
	curve := m.free[len(m.free)-1]
	m.free = m.free[:len(m.free)-1]
	clear(curve)
	return curve
}

// Add adds a comparison, whose samples must be of the order of 1 at most.
func (m *Matcher) Add(c Comparison) {
	for len(m.details) < len(c.Lines) {
		m.details = append(m.details, make([]float32, m.columns))
	}
	details := m.details[:len(c.Lines)]
	for level := -1; level < c.To; level++ {
		if level >= c.From && !c.Moving {
			m.addSlopes(c, level)
		}
		for i, line := range c.Lines {
			m.smooth(line, details[i], 1<<(level+1))
		}
		if level < c.From {
			continue
		}
		// Rounding errors, and changes that are tiny beside the object, are no evidence.
		power, floor := meanSquare(details), 1e-12
		if c.Moving {
			floor += float64(1e-4 * m.still[level])
		} else {
			m.still[level] = power
		}
		m.addBand(details, band{level: level, bias: c.Bias, moving: c.Moving}, power+floor)
	}
}

// addSlopes compares the slopes of a pair. They place the axis of a smooth
// object, whose detail is alike everywhere, but an uneven beam shifts them.
func (m *Matcher) addSlopes(c Comparison, level int) {
	reach := 1 << level
	for i, slope := range m.slopes {
		padded := m.pad(c.Lines[i], reach)
		left, right := padded[:len(slope)], padded[2*reach:][:len(slope)]
		if i == 1 {
			left, right = right, left // a mirror turns slopes round
		}
		for k := range slope {
			slope[k] = right[k] - left[k]
		}
	}
	m.addBand(m.slopes, band{level: level, bias: c.Bias + float64(float64(reach)/8)}, meanSquare(m.slopes)+1e-12)
}

// pad continues a line at both ends, by point reflection so that a slope makes no kink.
func (m *Matcher) pad(line []float32, reach int) []float32 {
	last := len(line) - 1
	padded := m.padded[:len(line)+2*reach]
	copy(padded[reach:], line)
	for d := 1; d <= reach; d++ {
		padded[reach-d] = line[0] + line[0] - line[min(d, last)]
		padded[reach+last+d] = line[last] + line[last] - line[max(0, last-d)]
	}
	return padded
}

// smooth filters a line with the weights (1 4 6 4 1)/16, step columns apart,
// and stores what that removed in detail.
func (m *Matcher) smooth(line, detail []float32, step int) {
	padded, n := m.pad(line, 2*step), len(line)
	a, b, d, e := padded[:n], padded[step:][:n], padded[3*step:][:n], padded[4*step:][:n]
	detail = detail[:n]
	for k, c := range line {
		smooth := float32((a[k]+e[k])*0.0625) + float32((b[k]+d[k])*0.25) + float32(c*0.375)
		line[k], detail[k] = smooth, c-smooth
	}
}

func meanSquare(lines [][]float32) float64 {
	var total float64
	for _, line := range lines {
		var even, odd float32
		for k := 1; k < len(line); k += 2 {
			even, odd = even+float32(line[k-1]*line[k-1]), odd+float32(line[k]*line[k])
		}
		total += float64(even + odd)
	}
	return total / float64(len(lines)*len(lines[0]))
}

// addBand queues the sums of some filtered pairs, which it overwrites. It scales
// them to a mean square near 1 and compresses their peaks, so that a zinger or
// the edge of a slit cannot outvote the rest.
func (m *Matcher) addBand(lines [][]float32, b band, power float64) {
	const knee = 4 // in root mean squares
	pairs := float64(len(lines) / 2)
	b.energy, b.product = m.newCurve(), m.newCurve()
	// Neighbouring pairs show much the same features.
	b.density = Frequency(b.level) / math.Pi * max(1, pairs/4)
	window, squares := m.windows[b.level], m.squares
	offset, gain := float32(knee*math.Sqrt(power)), float32(knee/math.Sqrt(pairs))
	clear(squares)
	for _, line := range lines {
		line, squares := line[:len(window)], squares[:len(window)]
		for k, weight := range window {
			x := line[k] * gain / (offset + math.Float32frombits(math.Float32bits(line[k])&^(1<<31)))
			line[k] = x * weight
			squares[k] += float32(line[k] * x)
		}
	}
	for i := 0; i < len(lines); i += 2 {
		m.sums.add(b.product, lines[i], lines[i+1])
	}
	m.sums.add(b.energy, squares, window)
	m.bands = append(m.bands, b)
}
