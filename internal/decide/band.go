package decide

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/decide/motion"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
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

// geometry returns the band's, without its samples.
func (b band) geometry(q inquiry, f finder, center float64) motion.Scan {
	s, bench := f.selection, *f.bench
	bench.Center = center
	t := bench.Sample(geometry.Sampling{Start: s.Columns.Start, Step: 1, Bin: b.by[0], Count: b.columns},
		geometry.Sampling{Start: b.top, Step: 1, Bin: b.by[1], Count: b.rows})
	scan := motion.Scan{Height: b.rows, Settings: recon.RowSettings(t), Thickness: float64(setting.Thickness.In(q.given)) / float64(s.Width)}
	scan.Angles, scan.OffsetAxis, scan.Center = s.Angles, setting.OffsetAxis.In(q.given), min(max(t.Center, 0), float64(b.columns-1))
	if t.RowSlope() > 0 && t.Aspect() == 1 {
		scan.Geometry, scan.Rows, scan.RowOffset = recon.Cone, t.Rows, t.RowOffset
	}
	return scan
}

// read returns the band of the selected views in samples, from frames that are turned by a tilt about a center.
func (b band) read(ctx context.Context, q inquiry, f finder, samples *mem.Buffer, center, tilt float64) (_ motion.Scan, err error) {
	const task = "reading for --shifts"
	scan, frame := b.geometry(q, f, center), b.rows*b.columns
	_, height, width := f.shape()
	rows := stack.Range{Start: max(0, b.top-b.by[1]/2), Stop: min(height, b.top+b.rows*b.by[1]+b.by[1]/2)}
	needed := rows
	var rotation *correct.Rotation
	if tilt != 0 {
		if rotation, err = correct.NewRotation(tilt*degree, center, height, width); err != nil {
			return scan, fmt.Errorf("--tilt: %w", err)
		}
		needed.Start, needed.Stop = rotation.Needs(rows.Start, rows.Stop)
	}
	views := f.selection.Views
	reading := f.batchMemory(needed.Len() * width)
	threads := min(f.resources.Threads, framesAtOnce(needed.Len()*width))
	turning := make([]mem.Buffer, threads)
	for i := range turning {
		defer turning[i].Free()
	}
	if rotation != nil {
		reading += 4 * int64(threads) * int64((needed.Len()+rows.Len())*width)
	}
	if err := affordMotion(f, scan, reading); err != nil {
		return scan, err
	}
	if scan.Samples, err = mem.Get[float32](samples, len(views)*frame); err != nil {
		return scan, err
	}
	var space prepare.Space
	var buffer mem.Buffer
	defer space.Free()
	defer buffer.Free()
	for batch := range (stack.Range{Stop: len(views)}).Chunks(framesAtOnce(needed.Len() * width)) {
		q.Progress(task, batch.Start, len(views))
		lines, err := f.lines(ctx, &space, &buffer, views[batch.Start:batch.Stop], subset.Count(needed.Start, needed.Stop))
		if err != nil {
			return scan, err
		}
		err = parallel.For(ctx, threads, batch.Len(), func(worker, i int) (err error) {
			line := func(row int) []float32 { return lines.Line(row-needed.Start, i) }
			if rotation != nil {
				var both []float32
				if both, err = mem.Get[float32](&turning[worker], (rows.Len()+needed.Len())*width); err != nil {
					return err
				}
				turned, stored := both[:rows.Len()*width], both[rows.Len()*width:][:0]
				for row := needed.Start; row < needed.Stop; row++ {
					stored = append(stored, line(row)...)
				}
				err = rotation.Apply(turned, stored, rows.Start, rows.Stop)
				line = func(row int) []float32 { return turned[(row-rows.Start)*width:] }
			}
			motion.NewShrinker(f.columns().Len(), b.by).Shrink(scan.Samples[(batch.Start+i)*frame:][:frame], b.columns,
				func(row int) []float32 { return line(min(max(b.top+row, rows.Start), rows.Stop-1))[f.columns().Start:] })
			return err
		})
		if err != nil {
			return scan, err
		}
	}
	q.Progress(task, len(views), len(views))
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
