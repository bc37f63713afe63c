package fit

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
)

// The sum of a row hardly changes as the object turns, unless the object moves through the rows.

func (c *Copy) rowSums(frames []float32) []float32 {
	sums := make([]float32, len(frames)/c.columns.Count)
	for i, value := range frames {
		sums[i/c.columns.Count] += value
	}
	return sums
}

// KeepsSumsAlongRows reports whether the sums change far less from row to row than from view to view, as they do in a stack of sinograms.
func (c *Copy) KeepsSumsAlongRows() bool {
	const farLess = 30
	sums := c.rowSums(c.samples)
	amongViews := withoutMean(slices.Clone(sums), c.rows.Count)
	for frame := range slices.Chunk(sums, c.rows.Count) {
		withoutMean(frame, 1)
	}
	return !c.flat && farLess*dot(sums, sums) < dot(amongViews, amongViews)
}

// Wanes returns the least of the views' sums as a share of the largest, above the level of their edges. It is near 1 for an
// object that stays in view.
func (c *Copy) Wanes() float64 {
	sums := make([]float64, len(c.views))
	for line, sum := range c.rowSums(c.samples) {
		edges := c.samples[line*c.columns.Count] + c.samples[(line+1)*c.columns.Count-1]
		sums[line/c.rows.Count] += float64(sum - float32(edges*float32(c.columns.Count)/2))
	}
	low, high := slices.Min(sums), slices.Max(sums)
	return min(low/high, high/low)
}

// Climb returns the pitch, in rows for each turn, of a helix that may be too steep for opposite views to overlap, or 0 if it sees none.
// It is the pace at which the sums pass through the frames.
func (c *Copy) Climb(ctx context.Context) (pitch float64, _ error) {
	const mostRows, mostViews, clearly = 18, 256, 0.25
	b := c.Bench
	rows := geometry.Sampling{Step: 1, Bin: (b.Rows + mostRows - 1) / mostRows}
	rows.Count = b.Rows / rows.Bin
	views := slices.Sorted(slices.Values(window(b.Angles, 1, mostViews/8)))
	every := (len(views) + mostViews - 1) / mostViews
	views = slices.DeleteFunc(views, func(view int) bool { return view%every != 0 })
	frames, err := c.Read(ctx, views, c.columns, rows)
	if err != nil || rows.Count < 6 {
		return 0, err
	}
	sums := withoutMean(c.rowSums(frames), rows.Count)
	// mismatch is that of the sums' steps from row to row with those some views later and some rows further.
	mismatch := func(later, further int) (share float64) {
		var energy float64
		for i := range len(sums) - later*rows.Count {
			if row := i % rows.Count; min(row, row+further) > 0 && row+further < rows.Count {
				j := i + later*rows.Count + further
				own, other := float64(sums[i]-sums[i-1]), float64(sums[j]-sums[j-1])
				share, energy = share+float64((own-other)*(own-other)), energy+float64(own*own)+float64(other*other)
			}
		}
		return share / energy
	}
	least, step := clearly, (b.Angles[views[len(views)-1]]-b.Angles[views[0]])/float64(len(views)-1)
	for _, further := range []int{-rows.Count / 3, rows.Count / 3} {
		for later := 2; later < len(views)/2; later++ {
			if before, own, after := mismatch(later-1, further), mismatch(later, further), mismatch(later+1, further); own < min(least, before, after) {
				vertex := float64(later) + (before-after)/(2*((before-own)+(after-own)))
				least, pitch = own, -2*math.Pi*float64(further*rows.Bin)/(vertex*step)
			}
		}
	}
	return pitch, nil
}
