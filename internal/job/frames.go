package job

import (
	"context"
	"fmt"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/internal/volume/unpack"
	"github.com/tomogl/tomogl/recon"
)

// newRowSource returns the reader of some of the detector's rows, rising, with
// every correction made. It has the columns of [Job.readColumns].
func (j *Job) newRowSource(budget int64, rows []int) *source {
	columns, f := j.readColumns(), j.filters
	var air *prepare.Air
	if j.air != nil {
		step := j.airStep(columns.Start)
		air = &step
	}
	var s *source
	if f.phase == nil && f.rotation == nil {
		s = j.newReader(budget, j.views, rows, columns, recon.MaxViews)
		s.FieldZingers = j.settings.Zingers
		if air != nil {
			s.Steps = append(s.Steps, *air)
		}
		if f.zingers != nil {
			s.Steps = append(s.Steps, &prepare.Zingers{Filter: f.zingers})
		}
	} else {
		const workShare = 4 // the frames in the making may take this fraction of the budget
		_, height, _ := j.shape()
		raw := j.newReader(budget, j.views, subset.Count(0, height), columns, recon.MaxViews)
		raw.FieldZingers = j.settings.Zingers
		frames := &prepare.Frames{Raw: &raw.Reader, Rows: rows, Air: air, Zingers: f.zingers, Phase: f.phase, Rotation: f.rotation}
		frames.Prepare(budget / workShare)
		s = &source{Reader: prepare.Reader{Projections: frames, Frames: frames, RowsPerSlice: 1}, parts: raw.parts}
	}
	if f.rings != nil {
		s.Steps = append(s.Steps, &prepare.Rings{Filter: f.rings})
	}
	return s
}

// keepFrames decides where corrected frames wait for their slabs: in a band of
// rows in memory, or else in a scratch file. It returns the bytes that the band
// takes beyond the layout's.
func (j *Job) keepFrames(ctx context.Context, s *source, slabs []stack.Range, spare, output int64) (used int64, err error) {
	// A band may decode this many times the rows that making all at once would:
	// so few that it need not grow, or so many that a file is quicker.
	good, tolerated := 1.25, 4.0
	if j.filters.phase != nil { // its rows cost much more than their decoding
		tolerated = 2
	}
	frames, reads := s.Frames, make([]stack.Range, len(slabs))
	all, least := len(frames.Rows), 1
	for i, slab := range slabs {
		reads[i] = stack.Range{Start: slab.Start * s.RowsPerSlice, Stop: slab.Stop * s.RowsPerSlice}
		least = max(least, reads[i].Len())
	}
	most := min(all, least+int(spare/frames.RowBytes()))
	once := float64(frames.Cost(reads, all))
	repeats := func(band int) float64 { return float64(frames.Cost(reads, band)) / once }
	band := min(least, all)
	for band < most && repeats(band) > good {
		band = min(most, band+max(least, band/4))
	}
	if repeats(band) <= tolerated {
		if frames.Band = band; band > 4*least { // the first slab is long in coming
			j.report.Note(fmt.Sprintf("frames are corrected %d rows at a time, in %s of memory", band, config.FormatBytes(int64(band)*frames.RowBytes())))
		}
		s.unpacked = append(s.unpacked, frames)
		return int64(max(0, band-least)) * frames.RowBytes(), nil
	}
	size := int64(all) * frames.RowBytes()
	why := fmt.Sprintf("each corrected row needs many others, and the corrected frames' %s do not fit in memory", config.FormatBytes(size))
	dir, err := j.scratchDir(why, size, output)
	if err != nil {
		return 0, err
	}
	j.report.Note(fmt.Sprintf("scratch: %s, so they go through a scratch file in %s", why, dir))
	file, err := unpack.NewFrameFile(frames.Info(), dir)
	if err != nil {
		return 0, err
	}
	const steps = 100
	var done int64
	frames.Progress = func(lines int) {
		done += int64(lines)
		j.report.Progress("correcting frames", int(done*steps/(int64(all)*int64(len(j.views)))), steps)
	}
	s.Projections, s.unpacked = file, append(s.unpacked, file)
	return 0, frames.Make(ctx, stack.Range{Stop: all}, file.Write)
}
