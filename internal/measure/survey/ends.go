package survey

import (
	"slices"

	"github.com/tomogl/tomogl/recon"
)

// EdgeMeter tells how many lines of attenuation have ends that are far from air.
type EdgeMeter struct {
	recon.Settings
	sum  float64   // of the samples' sizes
	ends []float32 // of each line, a left and a right sample in turn
}

func (m *EdgeMeter) width() int { return min(3, m.Columns) }

// Add takes some lines.
func (m *EdgeMeter) Add(lines []float32) {
	for line := range slices.Chunk(lines, m.Columns) {
		for _, value := range line {
			m.sum += float64(max(value, -value))
		}
		for k := range m.width() {
			m.ends = append(m.ends, line[k], line[m.Columns-1-k])
		}
	}
}

// Share returns that of the lines so far.
func (m *EdgeMeter) Share() float64 {
	const share, together = 0.1, 8 // lines, against noise
	samples := len(m.ends) / (2 * m.width()) * m.Columns
	limit, over, count := float32(share*m.sum/float64(samples)), 0, 0
	for group := range slices.Chunk(m.ends, together*2*m.width()) {
		var left, right float32
		for pair := range slices.Chunk(group, 2) {
			left, right = left+pair[0], right+pair[1]
		}
		if m.OffsetAxis && m.Center < recon.Middle(m.Columns) { // its near end is always in the shadow
			left = right
		} else if m.OffsetAxis {
			right = left
		}
		if count++; max(left, -left, right, -right) > limit*float32(len(group)/2) {
			over++
		}
	}
	return float64(over) / float64(count)
}
