package decide

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/correct"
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
	// These have an element for each of the file's views, or are nil.
	dose  prepare.Dose
	moves []correct.Move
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
