package decide

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/decide/motion"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// The survey looks at this much of the whole input.
const (
	surveyViews  = 17
	surveyRows   = 9
	surveyFrames = 4 // of each group of flats, and of the darks
)

// fixedRows returns the middles of count equal bands of n rows.
func fixedRows(count, n int) []int {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = (2*i + 1) * n / (2 * count)
	}
	return slices.Compact(rows)
}

// sampler reads a few of the file's lines, in full width and whatever the selection.
type sampler struct {
	input     prepare.Input
	air       []int // the columns that level each line, or nil
	resources limits.Resources
	// These have an element for each of the file's views, or are nil.
	dose  prepare.Dose
	moves []correct.Move
	// rotation turns the frames that eachBand reads, and progress is told how many of them are done. Either may be nil.
	rotation *correct.Rotation
	progress func(done, views int)
	cropped  int // the last columns, which coarse leaves out
}

func (s sampler) shape() (views, rows, columns int) {
	shape := s.input.Projections.Info().Shape
	return shape[0], shape[1], shape[2]
}

// look returns some views of some rows in space, after some stages. It decodes each chunk once.
func (s sampler) look(ctx context.Context, space *prepare.Space, views, rows []int, chain ...prepare.Stage) (recon.Scan, error) {
	_, _, columns := s.shape()
	request := prepare.Request{Views: views, Rows: rows, Columns: stack.Range{Stop: columns}, Fields: surveyFrames, Chain: chain}
	reader := prepare.NewReader(s.input, request, s.resources)
	defer reader.Close()
	all := stack.Range{Stop: len(rows)}
	scan, _, err := reader.Read(ctx, space, all, all)
	return scan, err
}

// lines returns the sinograms of some views and rows in buffer: repaired, levelled, and with their motion undone.
func (s sampler) lines(ctx context.Context, space *prepare.Space, buffer *mem.Buffer, views, rows []int) (prepare.Block, error) {
	if s.moves == nil {
		scan, err := s.look(ctx, space, views, rows)
		if err != nil {
			return prepare.Block{}, err
		}
		lines, _, err := s.attenuation(ctx, buffer, scan, views)
		return lines, err
	}
	var chain prepare.Chain
	if s.dose != nil {
		chain = append(chain, prepare.Dose(pick(s.dose, views)).Stage())
	}
	if s.air != nil {
		chain = append(chain, s.airFrom(0).Stage())
	}
	_, _, columns := s.shape()
	move, err := s.moveStage(views, stack.Range{Stop: columns})
	if err != nil {
		return prepare.Block{}, err
	}
	scan, err := s.look(ctx, space, views, rows, append(chain, move)...)
	if err != nil {
		return prepare.Block{}, err
	}
	lines, _, err := prepare.Normalize(ctx, s.resources.Threads, buffer, scan)
	return lines, err
}

// needs returns the file's rows that a band of rows is made of.
func (s sampler) needs(band stack.Range) stack.Range {
	if s.rotation != nil {
		band.Start, band.Stop = s.rotation.Needs(band.Start, band.Stop)
	}
	return band
}

// reading returns the rows that eachBand reads for some bands, and the bytes that it holds.
func (s sampler) reading(bands ...stack.Range) (rows []int, bytes int64) {
	for _, band := range bands {
		rows = append(rows, subset.Count(s.needs(band).Start, s.needs(band).Stop)...)
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)
	_, _, width := s.shape()
	if s.rotation != nil {
		threads := min(s.resources.Threads, framesAtOnce(len(rows)*width)*len(bands))
		bytes = 4 * int64(threads*width) * int64(s.needs(bands[0]).Len()+bands[0].Len())
	}
	return rows, bytes + s.batchMemory(len(rows)*width)
}

// eachBand reads some rising views in batches, and visits each band of rows in each of them, concurrently.
// View and band count from 0. Line returns the attenuation of one of the band's rows, which it counts as the file does.
func (s sampler) eachBand(ctx context.Context, views []int, bands []stack.Range, visit func(view, band int, line func(row int) []float32)) error {
	_, _, width := s.shape()
	rows, _ := s.reading(bands...)
	var space prepare.Space
	defer space.Free()
	buffers := make([]mem.Buffer, 1+s.resources.Threads)
	for i := range buffers {
		defer buffers[i].Free()
	}
	for batch := range (stack.Range{Stop: len(views)}).Chunks(framesAtOnce(len(rows) * width)) {
		lines, err := s.lines(ctx, &space, &buffers[0], views[batch.Start:batch.Stop], rows)
		if err != nil {
			return err
		}
		err = parallel.For(ctx, s.resources.Threads, batch.Len()*len(bands), func(worker, task int) error {
			view, band := task/len(bands), bands[task%len(bands)]
			needed := s.needs(band)
			first, _ := slices.BinarySearch(rows, needed.Start)
			line := func(row int) []float32 { return lines.Line(first+row-needed.Start, view) }
			if s.rotation != nil {
				both, err := mem.Get[float32](&buffers[1+worker], (band.Len()+needed.Len())*width)
				if err != nil {
					return err
				}
				turned, stored := both[:band.Len()*width], both[band.Len()*width:]
				for row := range needed.Len() {
					copy(stored[row*width:], line(needed.Start+row))
				}
				if err := s.rotation.Apply(turned, stored, band.Start, band.Stop); err != nil {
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
		if s.progress != nil {
			s.progress(batch.Stop, len(views))
		}
	}
	return nil
}

// under returns the file's rows that the coarse rows of a sampling are shrunk from.
func (s sampler) under(rows geometry.Sampling) stack.Range {
	_, height, _ := s.shape()
	return stack.Range{Start: max(0, rows.Start-rows.Bin/2), Stop: min(height, rows.Start+rows.Count*rows.Bin+rows.Bin/2)}
}

// coarse returns the attenuation of some rising views in buffer, in (view, row, column) order, shrunk to samplings
// whose steps are 1. Frames that are too large for the budget are read in parts, which changes no bit.
func (s sampler) coarse(ctx context.Context, buffer *mem.Buffer, views []int, columns, rows geometry.Sampling) ([]float32, error) {
	_, _, width := s.shape()
	samples, err := mem.Get[float32](buffer, len(views)*rows.Count*columns.Count)
	// A part is a batch by itself, as the whole frame would be.
	part, least := rows, min(rows.Count, batchSamples/width/rows.Bin+1)
	for ; part.Count > least; part.Count = max(least, (part.Count+1)/2) {
		if _, bytes := s.reading(s.under(part)); bytes+4*int64(len(samples)) <= spare(s.resources) {
			break
		}
	}
	for done := 0; done < rows.Count && err == nil; done += part.Count {
		top := min(done, rows.Count-part.Count)
		part.Start = rows.Start + top*rows.Bin
		band := s.under(part)
		err = s.eachBand(ctx, views, []stack.Range{band}, func(view, _ int, line func(int) []float32) {
			shrinker := motion.NewShrinker(width-s.cropped-columns.Start, [2]int{columns.Bin, rows.Bin})
			shrinker.Shrink(samples[(view*rows.Count+top)*columns.Count:][:part.Count*columns.Count], columns.Count, func(row int) []float32 {
				return line(min(max(part.Start+row, band.Start), band.Stop-1))[columns.Start:]
			})
		})
	}
	return samples, err
}

// attenuation returns the sinograms of some views as they are stored, repaired and levelled, in buffer.
func (s sampler) attenuation(ctx context.Context, buffer *mem.Buffer, scan recon.Scan, views []int) (
	prepare.Block, recon.Stats, error,
) {
	scan.Signal = s.input.Signal
	lines, stats, err := prepare.Normalize(ctx, s.resources.Threads, buffer, scan)
	if err != nil || !s.levels() {
		return lines, stats, err
	}
	air := s.airFrom(0)
	err = parallel.For(ctx, s.resources.Threads, len(views), func(_, view int) error {
		for row := range lines.Rows.Len() {
			line := lines.Line(row, view)
			if s.dose != nil {
				s.dose.Level(line, line, views[view])
			}
			if s.air != nil {
				air.Level(line, line)
			}
		}
		return nil
	})
	return lines, stats, err
}

// levels reports whether changes of the beam from view to view are evened out.
func (s sampler) levels() bool { return s.air != nil || s.dose != nil }

// airFrom returns the levelling of lines that start at that column of the file.
func (s sampler) airFrom(origin int) prepare.Air {
	air := prepare.Air{Intensity: s.input.Signal == recon.Intensity}
	for _, column := range s.air {
		air.Columns = append(air.Columns, column-origin)
	}
	return air
}
