package decide

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/decide/motion"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// band is the rows in which motion is looked for, and how coarsely. It follows from the input's shape and its
// samples, and never from the memory budget or the slices.
type band struct {
	top           int    // its first row
	by            [2]int // the columns and rows of a coarse pixel
	rows, columns int    // coarse
}

func (f finder) chooseBand(ctx context.Context) (b band, err error) {
	const leastRows, usualSamples, mostSamples = 16, 1 << 20, 8 << 20
	_, height, _ := f.shape()
	views, width := len(f.selection.Views), f.columns().Len()
	// Few views leave time for finer ones.
	columns := min(max(width/8, 128, min(width/2, 16384/views)), 512, max(32, mostSamples/leastRows/views))
	b.by[0] = (width + columns - 1) / columns
	b.by[1] = min(b.by[0], max(1, height/leastRows))
	b.columns = width / b.by[0]
	b.rows = min(height/b.by[1], max(leastRows, usualSamples/views/b.columns))
	middle := f.centerRow()
	if f.bench.PlanarRows() && b.rows < height/b.by[1] {
		busy, err := f.telling(ctx, 1)
		if err != nil {
			return b, err
		}
		middle = busy[0]
	}
	b.top = min(max(middle-b.rows*b.by[1]/2, 0), height-b.rows*b.by[1])
	return b, nil
}

func (b band) samplings(f finder) (columns, rows geometry.Sampling) {
	return geometry.Sampling{Start: f.selection.Columns.Start, Step: 1, Bin: b.by[0], Count: b.columns},
		geometry.Sampling{Start: b.top, Step: 1, Bin: b.by[1], Count: b.rows}
}

// geometry returns the band's, without its samples.
func (b band) geometry(q inquiry, f finder, center float64) motion.Scan {
	s, bench := f.selection, *f.bench
	bench.Center = center
	t := bench.Sample(b.samplings(f))
	scan := motion.Scan{Height: b.rows, Settings: recon.RowSettings(t), Thickness: float64(setting.Thickness.In(q.given)) / float64(s.Width)}
	scan.Angles, scan.OffsetAxis, scan.Center = s.Angles, setting.OffsetAxis.In(q.given), min(max(t.Center, 0), float64(b.columns-1))
	if t.RowSlope() > 0 && t.Aspect() == 1 {
		scan.Geometry, scan.Rows, scan.RowOffset = recon.Cone, t.Rows, t.RowOffset
	}
	return scan
}

// read returns the band of the selected views in samples, from frames that are turned by a tilt about a center.
func (b band) read(ctx context.Context, q inquiry, f finder, samples *mem.Buffer, center, tilt float64) (_ motion.Scan, err error) {
	scan := b.geometry(q, f, center)
	_, height, width := f.shape()
	if tilt != 0 {
		if f.rotation, err = correct.NewRotation(tilt*degree, center, height, width); err != nil {
			return scan, fmt.Errorf("--tilt: %w", err)
		}
	}
	columns, rows := b.samplings(f)
	_, reading := f.reading(f.under(rows))
	if err := affordMotion(f, scan, reading); err != nil {
		return scan, err
	}
	f.cropped = width - f.columns().Stop
	f.progress = func(done, views int) { q.Progress("reading for --shifts", done, views) }
	if scan.Samples, err = f.coarse(ctx, samples, f.selection.Views, columns, rows); err != nil {
		return scan, err
	}
	const grazing = 0.15 // a moving object may touch the edge now and then
	edges := edgeMeter{Settings: scan.Settings}
	edges.add(scan.Samples)
	scan.Truncated = edges.share() > grazing
	return scan, affordMotion(f, scan, 0)
}

// affordMotion refuses a search that the budget cannot hold, or whose band takes too many bytes to read.
func affordMotion(f finder, scan motion.Scan, reading int64) error {
	searching, err := motion.Memory(scan, f.resources.Threads)
	if err != nil {
		return fmt.Errorf("--shifts: %w", err)
	}
	band := 4 * int64(len(scan.Angles)) * int64(scan.Height*scan.Columns)
	return afford(f.resources, "the search for the views' motion", band+max(reading, searching), "--shifts a table, or none")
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
