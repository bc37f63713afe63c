package report

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
)

// The plotting area, in the units of the SVG. page.html draws its frame.
const plotWidth, plotHeight = 440, 260

// chart is a figure with two axes. Its paths and places are in the units of the SVG.
type chart struct {
	ID, Title, Caption string
	X, Y               scale
	Image              template.URL
	Area, Line, Dots   string
	// Guide is dashed, and shows what the run used.
	Guide string
}

// scale maps values to places along an axis.
type scale struct {
	Label     string
	Ticks     []tick
	low, high float64
	from, to  float64 // the places of low and high
}

type tick struct{ At, Label string }

func across(label string, low, high float64) scale { return newScale(label, low, high, 0, plotWidth) }
func upward(label string, low, high float64) scale { return newScale(label, low, high, plotHeight, 0) }

// newScale returns a scale with up to seven round ticks.
func newScale(label string, low, high, from, to float64) scale {
	if !(high > low) {
		reach := max(0.5, math.Abs(low)/2)
		low, high = low-reach, low+reach
	}
	s := scale{Label: label, low: low, high: high, from: from, to: to}
	least := (high - low) / 6.5
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < least {
			step *= factor
		}
	}
	for i, first := 0.0, math.Ceil(low/step); i < 7 && (first+i)*step <= high; i++ {
		s.addTick((first+i)*step, strconv.FormatFloat((first+i)*step+0, 'g', 7, 64)) // the sum drops the sign of a zero
	}
	return s
}

func (s *scale) addTick(value float64, label string) {
	s.Ticks = append(s.Ticks, tick{strconv.FormatFloat(s.at(value), 'f', 1, 64), label})
}

// at returns a value's place, or the nearer end for one that is off the scale.
func (s scale) at(value float64) float64 {
	share := (value - s.low) / (s.high - s.low)
	if math.IsNaN(share) {
		share = 0
	}
	return s.from + (s.to-s.from)*min(1, max(0, share))
}

// path returns the SVG path through points of (x, y) values.
func (c *chart) path(points ...[2]float64) string {
	var text strings.Builder
	command := 'M'
	for _, p := range points {
		fmt.Fprintf(&text, "%c%.1f %.1f", command, c.X.at(p[0]), c.Y.at(p[1]))
		command = 'L'
	}
	return text.String()
}

// padded widens a range by a twentieth at each end.
func padded(low, high float64) (float64, float64) { return low - (high-low)/20, high + (high-low)/20 }

func finite(x float32) bool { return math.Abs(float64(x)) <= math.MaxFloat32 }
