package sample

import (
	"context"

	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// Sinograms reads the corrected attenuation of a few rows, of which as many are held as the budget allows.
type Sinograms struct {
	reader       *prepare.Reader
	threads      int
	rows, height int // all, and those that are held together
	held         stack.Range
	scan         recon.Scan
	space        prepare.Space
	buffer       mem.Buffer
}

// Opener returns the reader of some rising rows after all corrections, counted after binning, for a search that holds
// some bytes besides. It must be closed. Need is what both take together: within [Spare], or else in a budget that would do.
type Opener func(rows []int, besides int64) (s *Sinograms, need int64)

// OpenSinograms is what an [Opener] does, for a request whose sinograms have so many samples.
func OpenSinograms(in prepare.Input, request prepare.Request, resources limits.Resources, rows, samples int, besides int64) (s *Sinograms, need int64) {
	s = &Sinograms{reader: prepare.NewReader(in, request, resources), threads: resources.Threads, rows: rows}
	memory := func(reader *prepare.Reader, height int) int64 {
		space, shared := reader.Memory(height)
		return besides + space + shared + 4*int64(samples)
	}
	for s.height = rows; s.height > 1 && memory(s.reader, s.height) > resources.Memory; {
		s.height--
	}
	// Reading takes a share of the budget, so a larger one can need more again.
	for need = memory(s.reader, s.height); need > Spare(resources); {
		resources.Memory = enoughFor(need)
		need = max(need, memory(prepare.NewReader(in, request, resources), 1))
	}
	return s, need
}

// Each gives visit one sinogram after another, and the scan that it was read as.
func (s *Sinograms) Each(ctx context.Context, visit func(sinogram []float32, read recon.Scan) error) (err error) {
	for row := range s.rows {
		if !s.held.Has(row) {
			s.held = stack.Range{Start: row, Stop: min(row+s.height, s.rows)}
			if s.scan, _, err = s.reader.Read(ctx, &s.space, s.held, s.held); err != nil {
				return err
			}
		}
		read := prepare.SomeRows(s.scan, stack.One(row-s.held.Start))
		lines, _, err := prepare.Normalize(ctx, s.threads, &s.buffer, read)
		if err == nil {
			err = visit(lines.Data, s.scan.Rows(row-s.held.Start, row-s.held.Start+1))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Close gives its memory back.
func (s *Sinograms) Close() {
	_ = s.reader.Close() // it was only read
	s.space.Free()
	s.buffer.Free()
}
