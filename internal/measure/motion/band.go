package motion

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// band is the part of the frames in which motion is looked for, as samplings of their columns and rows. It follows
// from the input's shape and its samples, and never from the memory budget or the slices.
type band [2]geometry.Sampling

func chooseBand(ctx context.Context, f axissearch.Finder, t *geometry.Trajectory) (b band, err error) {
	const leastRows, usualSamples, mostSamples, level = 16, 1 << 20, 8 << 20, 0.02
	_, height, _ := f.Shape()
	views, width := len(f.Views), f.InUse.Len()
	// Few views leave time for finer ones.
	columns := min(max(width/8, 128, min(width/2, 16384/views)), 512, max(32, mostSamples/leastRows/views))
	// Unless the rows are nearly level, the object passes through any band of them.
	whole := t.Orbit != geometry.Circle || math.Abs(t.LaminoAngle)+t.RowLean() > level
	for bin := (width + columns - 1) / columns; ; bin++ {
		b[0] = geometry.Sampling{Start: f.InUse.Start, Step: 1, Bin: bin, Count: width / bin}
		b[1] = geometry.Sampling{Step: 1, Bin: min(bin, max(1, height/leastRows))}
		b[1].Count = height / b[1].Bin
		if !whole || b[0].Count < 48 || views*b[0].Count*b[1].Count <= min(max(usualSamples, views*width*height/64), mostSamples) {
			break
		}
	}
	rows, middle := &b[1], f.CenterRow()
	if !whole {
		rows.Count = min(rows.Count, max(leastRows, usualSamples/views/b[0].Count))
	}
	if t.PlanarRows() && rows.Count < height/rows.Bin {
		busy, err := f.Telling(ctx, 1)
		if err != nil {
			return b, err
		}
		middle = busy[0]
	}
	rows.Start = min(max(middle-rows.Count*rows.Bin/2, 0), height-rows.Count*rows.Bin)
	return b, nil
}

// read returns the band of a scan's whole frames, with its samples in a buffer. It refuses a search that the budget cannot hold.
func (b band) read(ctx context.Context, f axissearch.Finder, scan Scan, samples *mem.Buffer) (_ Scan, err error) {
	const grazing = 0.15 // a moving object may touch the edge now and then
	f.Cropped, scan.Trajectory = scan.Columns-f.InUse.Stop, scan.Sample(b[0], b[1])
	check := func(reading int64) error {
		searching, err := Memory(scan, f.Resources.Threads)
		if err != nil {
			return fmt.Errorf("--shifts: %w", err)
		}
		held := 4 * int64(len(scan.Angles)) * int64(scan.Rows*scan.Columns)
		return sample.Afford(f.Resources, "the search for the views' motion", held+max(reading, searching), "--shifts a table, or none")
	}
	_, reading := f.Reading(f.Under(b[1]))
	if err := check(reading); err != nil {
		return scan, err
	}
	if scan.Samples, err = f.Coarse(ctx, samples, f.Views, b[0], b[1]); err != nil {
		return scan, err
	}
	edges := survey.EdgeMeter{Settings: recon.Settings{Columns: scan.Columns, Center: scan.Center, OffsetAxis: scan.OffsetAxis}}
	edges.Add(scan.Samples)
	scan.Truncated = edges.Share() > grazing
	return scan, check(0)
}
