package axis

import (
	"math"

	"github.com/tomogl/tomogl/axis/internal/mirror"
)

// method says how to make lines that mirror each other from a scan's views. It
// depends on the angles alone, and so serves every row.
type method struct {
	// lines are means of neighbouring views, which cover the angles in widths.
	lines  []blend
	widths []float32
	tests  []test
	// gap is the angle that the views lack of a half turn, or 0.
	gap float64
	// bridged is set if some views are near enough to opposite to be compared.
	bridged bool
	// seam is set if the ends of a half turn are compared.
	seam bool
	// closed is set if the lines go all round.
	closed bool
}

// test is a comparison, with the blends of a method's lines that make its lines.
type test struct {
	mirror.Comparison
	blends []blend
	// centred takes the lines of the test before off each pair.
	centred bool
}

// sectors is the most pairs of lines that opposite views are averaged into.
const sectors = 32

// newMethod returns the method for an object that is up to some detectors wide.
func newMethod(turn circle, columns int, detectors float64) *method {
	m := &method{gap: max(0, math.Pi-turn.span())}
	var places []int
	if turn.overlaps() {
		places = turn.paired()
	}
	if len(places) > 0 {
		m.addOpposites(turn, places, columns)
	}
	if len(places) < sectors/2 && !(turn.closed() && len(places) > 0) {
		m.addSeam(turn, columns, float64(detectors*float64(columns)/2))
		m.seam = true
	} else {
		m.closed = turn.closed()
		// Stripes are told from the object by lines from all round.
		for _, view := range turn.evenViews(sectors / 2) {
			m.addLine(blend{{view, 1}}, (2*math.Pi-turn.span())/(sectors/2))
		}
	}
	return m
}

func (m *method) addLine(views blend, width float64) int {
	m.lines, m.widths = append(m.lines, views), append(m.widths, float32(max(width, 1e-6)))
	return len(m.lines) - 1
}

// addOpposites compares the views at some places with their opposites. The mean
// of the pairs holds all the stripes, so it is compared apart from the rest.
func (m *method) addOpposites(turn circle, places []int, columns int) {
	count := min(sectors, len(places))
	var means [2]blend
	var sag float64
	for sector := range count {
		members := places[sector*len(places)/count : (sector+1)*len(places)/count]
		var sides [2]blend
		weight := 1 / float32(len(members))
		for _, i := range members {
			opposite, product := turn.opposite(i)
			sides[0], sag = append(sides[0], share{turn.views[i], weight}), sag+product
			for _, s := range opposite {
				sides[1] = append(sides[1], share{s.line, s.weight * weight})
			}
		}
		for side, views := range sides {
			line := m.addLine(views, (turn.span()-math.Pi)/float64(count))
			means[side] = append(means[side], share{line, 1 / float32(count)})
		}
	}
	// A chord cuts the corner of a feature's path by radius * sag / 2.
	all := mirror.Comparison{To: mirror.Levels(columns), Bias: float64(columns) * sag / float64(len(places)) / 32}
	m.tests, m.bridged = append(m.tests, test{Comparison: all, blends: means[:]}), true
	if count > 1 {
		moving := test{Comparison: all, centred: true}
		moving.Moving = true
		for sector := range count {
			for _, mean := range means {
				moving.blends = append(moving.blends, blend{{mean[sector].line, 1}})
			}
		}
		m.tests = append(m.tests, moving)
	}
}
