// Package sample is the one way in which the checks and searches read a scan's rows. What it reads follows from the
// input's shape, and never from its format, the selection or the memory budget.
package sample

import (
	"cmp"
	"context"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// FirstRows is the number of fixed rows that a first look takes.
const FirstRows = 9

// someFields is how many of each group of flats, and of the darks, are averaged. [prepare.Input.Averaged] gives all.
const someFields = 4

// FixedRows returns the middles of count equal bands of n rows.
func FixedRows(count, n int) []int {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = (2*i + 1) * n / (2 * count)
	}
	return slices.Compact(rows)
}

// Reader reads a few of the file's lines.
type Reader struct {
	Input     prepare.Input
	Resources limits.Resources
	// Columns are those that are read, or if it is empty all.
	Columns stack.Range
	Air     []int // the columns that level each line, or nil
	// These are for all the file's views, or nil.
	Dose  prepare.Dose
	Beam  *prepare.Beam
	Moves []correct.Move
	// Rotation turns the frames that EachBand reads, and Progress is told how many of them are done. Either may be nil.
	Rotation *correct.Rotation
	Progress func(done, views int)
	Cropped  int // the last columns, which Coarse leaves out
}

// Shape returns that of the frames that are read.
func (s Reader) Shape() (views, rows, columns int) {
	shape := s.Input.Projections.Info().Shape
	return shape[0], shape[1], cmp.Or(s.Columns.Len(), shape[2])
}

// Look returns some views of some rows in space, after some stages. It decodes each chunk once.
func (s Reader) Look(ctx context.Context, space *prepare.Space, views, rows []int, chain ...prepare.Stage) (recon.Scan, error) {
	_, _, columns := s.Shape()
	request := prepare.Request{Views: views, Rows: rows, Columns: stack.Range{Start: s.Columns.Start, Stop: s.Columns.Start + columns}, Fields: someFields, Chain: chain}
	reader := prepare.NewReader(s.Input, request, s.Resources)
	defer reader.Close()
	all := stack.Range{Stop: len(rows)}
	scan, _, err := reader.Read(ctx, space, all, all)
	return scan, err
}

// lines returns the sinograms of some views and rows in buffer: repaired, levelled, and with their motion undone.
func (s Reader) lines(ctx context.Context, space *prepare.Space, buffer *mem.Buffer, views, rows []int) (prepare.Block, error) {
	var chain prepare.Chain
	if s.Moves != nil {
		_, _, columns := s.Shape()
		move, err := prepare.MoveStage(subset.Pick(s.Moves, views), s.Input, stack.Range{Stop: columns})
		if err != nil {
			return prepare.Block{}, err
		}
		chain = append(s.levelling(views), move)
	}
	scan, err := s.Look(ctx, space, views, rows, chain...)
	if err != nil {
		return prepare.Block{}, err
	}
	lines, _, err := prepare.Normalize(ctx, s.Resources.Threads, buffer, scan)
	if err == nil && chain == nil {
		err = s.Level(ctx, lines, views, rows)
	}
	return lines, err
}

// levelling returns the stages that do what Level does.
func (s Reader) levelling(views []int) (chain prepare.Chain) {
	if s.Beam != nil {
		chain = append(chain, s.Beam.Stage(views, 0))
	}
	if s.Dose != nil {
		chain = append(chain, prepare.Dose(subset.Pick(s.Dose, views)).Stage())
	}
	if s.Air != nil {
		chain = append(chain, s.AirFrom(0).Stage())
	}
	return chain
}

// needs returns the file's rows that a band of rows is made of.
func (s Reader) needs(band stack.Range) stack.Range {
	if s.Rotation != nil {
		band.Start, band.Stop = s.Rotation.Needs(band.Start, band.Stop)
	}
	return band
}

// Reading returns the rows that eachBand reads for some bands, and the bytes that it holds.
func (s Reader) Reading(bands ...stack.Range) (rows []int, bytes int64) {
	for _, band := range bands {
		rows = append(rows, subset.Count(s.needs(band).Start, s.needs(band).Stop)...)
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)
	_, _, width := s.Shape()
	if s.Rotation != nil {
		threads := min(s.Resources.Threads, FramesAtOnce(len(rows)*width)*len(bands))
		bytes = 4 * int64(threads*width) * int64(s.needs(bands[0]).Len()+bands[0].Len())
	}
	return rows, bytes + s.batchMemory(len(rows)*width)
}

// EachBand reads some rising views in batches, and visits each band of rows in each of them, concurrently.
// View and band count from 0. Line returns the attenuation of one of the band's rows, which it counts as the file does.
func (s Reader) EachBand(ctx context.Context, views []int, bands []stack.Range, visit func(view, band int, line func(row int) []float32)) error {
	_, _, width := s.Shape()
	rows, _ := s.Reading(bands...)
	var space prepare.Space
	defer space.Free()
	buffers := make([]mem.Buffer, 1+s.Resources.Threads)
	for i := range buffers {
		defer buffers[i].Free()
	}
	for batch := range (stack.Range{Stop: len(views)}).Chunks(FramesAtOnce(len(rows) * width)) {
		lines, err := s.lines(ctx, &space, &buffers[0], views[batch.Start:batch.Stop], rows)
		if err != nil {
			return err
		}
		err = parallel.For(ctx, s.Resources.Threads, batch.Len()*len(bands), func(worker, task int) error {
			view, band := task/len(bands), bands[task%len(bands)]
			needed := s.needs(band)
			first, _ := slices.BinarySearch(rows, needed.Start)
			line := func(row int) []float32 { return lines.Line(first+row-needed.Start, view) }
			if s.Rotation != nil {
				both, err := mem.Get[float32](&buffers[1+worker], (band.Len()+needed.Len())*width)
				if err != nil {
					return err
				}
				turned, stored := both[:band.Len()*width], both[band.Len()*width:]
				for row := range needed.Len() {
					copy(stored[row*width:], line(needed.Start+row))
				}
				if err := s.Rotation.Apply(turned, stored, band.Start, band.Stop); err != nil {
					return err
				}
				line = func(row int) []float32 { return turned[(row-band.Start)*width:][:width] }
			}
			visit(batch.Start+view, task%len(bands), line)
			return nil
		})
		if err != nil {
			return err
		}
		if s.Progress != nil {
			s.Progress(batch.Stop, len(views))
		}
	}
	return nil
}

// HasRoom reports whether the budget holds what it takes to read a band of rows, beside some bytes.
func (s Reader) HasRoom(band stack.Range, besides int64) bool {
	_, bytes := s.Reading(band)
	return bytes+besides <= Spare(s.Resources)
}

// Under returns the file's rows that the coarse rows of a sampling are shrunk from.
func (s Reader) Under(rows geometry.Sampling) stack.Range {
	_, height, _ := s.Shape()
	return stack.Range{Start: max(0, rows.Start-rows.Bin/2), Stop: min(height, rows.Start+rows.Count*rows.Bin+rows.Bin/2)}
}

// Coarse returns the attenuation of some rising views in buffer, in (view, row, column) order, shrunk to samplings
// whose steps are 1. Frames that are too large for the budget are read in parts, which changes no bit.
func (s Reader) Coarse(ctx context.Context, buffer *mem.Buffer, views []int, columns, rows geometry.Sampling) ([]float32, error) {
	_, _, width := s.Shape()
	samples, err := mem.Get[float32](buffer, len(views)*rows.Count*columns.Count)
	// A part is a batch by itself, as the whole frame would be.
	part, least := rows, min(rows.Count, batchSamples/width/rows.Bin+1)
	for ; part.Count > least; part.Count = max(least, (part.Count+1)/2) {
		if s.HasRoom(s.Under(part), 4*int64(len(samples))) {
			break
		}
	}
	for done := 0; done < rows.Count && err == nil; done += part.Count {
		top := min(done, rows.Count-part.Count)
		part.Start = rows.Start + top*rows.Bin
		band := s.Under(part)
		err = s.EachBand(ctx, views, []stack.Range{band}, func(view, _ int, line func(int) []float32) {
			shrinker := NewShrinker(width-s.Cropped-columns.Start, [2]int{columns.Bin, rows.Bin})
			shrinker.Shrink(samples[(view*rows.Count+top)*columns.Count:][:part.Count*columns.Count], columns.Count, func(row int) []float32 {
				return line(min(max(part.Start+row, band.Start), band.Stop-1))[columns.Start:]
			})
		})
	}
	return samples, err
}

// Level takes the beam's changes off the attenuation of some of the file's views and rows.
func (s Reader) Level(ctx context.Context, lines prepare.Block, views, rows []int) error {
	if !s.Levels() && s.Beam == nil {
		return nil
	}
	air := s.AirFrom(0)
	return parallel.For(ctx, s.Resources.Threads, len(views), func(_, view int) error {
		for i, row := range rows {
			line := lines.Line(i, view)
			if s.Beam.Level(line, views[view], row, 0); s.Dose != nil {
				s.Dose.Level(line, line, views[view])
			}
			if s.Air != nil {
				air.Level(line, line)
			}
		}
		return nil
	})
}

// Levels reports whether changes of the beam from view to view are evened out.
func (s Reader) Levels() bool { return s.Air != nil || s.Dose != nil }

// AirFrom returns the levelling of lines that start at that column of the file.
func (s Reader) AirFrom(origin int) prepare.Air {
	air := prepare.Air{Intensity: s.Input.Signal == recon.Intensity}
	for _, column := range s.Air {
		air.Columns = append(air.Columns, column-origin)
	}
	return air
}

// Stored returns some rising indices of one of the input's arrays, as they are stored.
func Stored(ctx context.Context, from subset.Source, resources limits.Resources, indices [3][]int) (array.Array, error) {
	const scratchShare = 8
	samples, err := from.Float32s(ctx, indices, resources.Threads, resources.Memory/scratchShare)
	if err != nil {
		return array.Array{}, err
	}
	return array.Of(samples, [3]int{len(indices[0]), len(indices[1]), len(indices[2])}), nil
}
