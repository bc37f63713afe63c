package decide

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/decide/motion"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// band is the part of the frames in which motion is looked for, as samplings of their columns and rows. It follows
// from the input's shape and its samples, and never from the memory budget or the slices.
type band [2]geometry.Sampling

func (f finder) chooseBand(ctx context.Context, t *geometry.Trajectory) (b band, err error) {
	const leastRows, usualSamples, mostSamples, level = 16, 1 << 20, 8 << 20, 0.02
	_, height, _ := f.shape()
	views, width := len(f.selection.Views), f.columns().Len()
	// Few views leave time for finer ones.
	columns := min(max(width/8, 128, min(width/2, 16384/views)), 512, max(32, mostSamples/leastRows/views))
	// Unless the rows are nearly level, the object passes through any band of them.
	whole := t.Orbit != geometry.Circle || math.Abs(t.LaminoAngle)+t.RowLean() > level
	for bin := (width + columns - 1) / columns; ; bin++ {
		b[0] = geometry.Sampling{Start: f.columns().Start, Step: 1, Bin: bin, Count: width / bin}
		b[1] = geometry.Sampling{Step: 1, Bin: min(bin, max(1, height/leastRows))}
		b[1].Count = height / b[1].Bin
		if !whole || b[0].Count < 48 || views*b[0].Count*b[1].Count <= min(max(usualSamples, views*width*height/64), mostSamples) {
			break
		}
	}
	rows, middle := &b[1], f.centerRow()
	if !whole {
		rows.Count = min(rows.Count, max(leastRows, usualSamples/views/b[0].Count))
	}
	if t.PlanarRows() && rows.Count < height/rows.Bin {
		busy, err := f.telling(ctx, 1)
		if err != nil {
			return b, err
		}
		middle = busy[0]
	}
	rows.Start = min(max(middle-rows.Count*rows.Bin/2, 0), height-rows.Count*rows.Bin)
	return b, nil
}

// read returns the band of a trajectory's views in samples. It refuses a search that the budget cannot hold.
func (b band) read(ctx context.Context, q inquiry, f finder, t *geometry.Trajectory, samples *mem.Buffer) (scan motion.Scan, err error) {
	const grazing = 0.15 // a moving object may touch the edge now and then
	scan.Trajectory, scan.OffsetAxis = t.Sample(b[0], b[1]), setting.OffsetAxis.In(q.given)
	scan.Thickness = float64(setting.Thickness.In(q.given)) / float64(f.selection.Width)
	check := func(reading int64) error {
		searching, err := motion.Memory(scan, f.resources.Threads)
		if err != nil {
			return fmt.Errorf("--shifts: %w", err)
		}
		held := 4 * int64(len(scan.Angles)) * int64(scan.Rows*scan.Columns)
		return afford(f.resources, "the search for the views' motion", held+max(reading, searching), "--shifts a table, or none")
	}
	_, reading := f.reading(f.under(b[1]))
	if err := check(reading); err != nil {
		return scan, err
	}
	f.cropped, f.progress = t.Columns-f.columns().Stop, func(done, views int) { q.Progress("reading for --shifts", done, views) }
	if scan.Samples, err = f.coarse(ctx, samples, f.selection.Views, b[0], b[1]); err != nil {
		return scan, err
	}
	edges := edgeMeter{Settings: recon.Settings{Columns: scan.Columns, Center: scan.Center, OffsetAxis: scan.OffsetAxis}}
	edges.add(scan.Samples)
	scan.Truncated = edges.share() > grazing
	return scan, check(0)
}

// edgeMeter tells how many lines of attenuation have ends that are far from air.
type edgeMeter struct {
	recon.Settings
	sum  float64   // of the samples' sizes
	ends []float32 // of each line, a left and a right sample in turn
}

func (m *edgeMeter) width() int { return min(3, m.Columns) }

func (m *edgeMeter) add(lines []float32) {
	for line := range slices.Chunk(lines, m.Columns) {
		for _, value := range line {
			m.sum += float64(max(value, -value))
		}
		for k := range m.width() {
			m.ends = append(m.ends, line[k], line[m.Columns-1-k])
		}
	}
}

// share returns that of the lines so far.
func (m *edgeMeter) share() float64 {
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
