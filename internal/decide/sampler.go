package decide

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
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
}

func (s sampler) shape() (views, rows, columns int) {
	shape := s.input.Projections.Info().Shape
	return shape[0], shape[1], shape[2]
}

// look returns some views of some rows in space, as they are stored. It decodes each chunk once.
func (s sampler) look(ctx context.Context, space *prepare.Space, views, rows []int) (recon.Scan, error) {
	_, _, columns := s.shape()
	request := prepare.Request{Views: views, Rows: rows, Columns: stack.Range{Stop: columns}, Fields: surveyFrames}
	reader := prepare.NewReader(s.input, request, s.resources)
	defer reader.Close()
	all := stack.Range{Stop: len(rows)}
	scan, _, err := reader.Read(ctx, space, all, all)
	return scan, err
}

// attenuation returns the sinograms of what look read, repaired and levelled, in buffer.
func (s sampler) attenuation(ctx context.Context, buffer *mem.Buffer, scan recon.Scan) (
	prepare.Block, recon.Stats, error,
) {
	scan.Signal = s.input.Signal
	lines, stats, err := prepare.Normalize(ctx, s.resources.Threads, buffer, scan)
	if err != nil || s.air == nil {
		return lines, stats, err
	}
	air := s.airFrom(0)
	err = parallel.For(ctx, s.resources.Threads, lines.Views.Len(), func(_, view int) error {
		for row := range lines.Rows.Len() {
			air.Level(lines.Line(row, view), lines.Line(row, view))
		}
		return nil
	})
	return lines, stats, err
}

// airFrom returns the levelling of lines that start at that column of the file.
func (s sampler) airFrom(origin int) prepare.Air {
	air := prepare.Air{Intensity: s.input.Signal == recon.Intensity}
	for _, column := range s.air {
		air.Columns = append(air.Columns, column-origin)
	}
	return air
}
