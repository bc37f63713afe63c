package decide

import (
	"context"
	"fmt"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// batchSamples is how many samples a search reads at once, unless one view has more. It is fixed, since a blank line
// is filled from the other views of its batch.
const batchSamples = 1 << 20

// framesAtOnce returns how many frames of so many samples make a batch.
func framesAtOnce(samples int) int { return max(1, batchSamples/samples) }

// batchMemory returns the bytes that it takes to read and normalise a batch of frames of so many samples.
func (s sampler) batchMemory(samples int) int64 {
	perSample, perPixel := 4+s.input.Projections.Info().Type.Size(), 8
	if s.moves != nil {
		perSample += 8
	}
	if s.input.Flats != nil || s.input.Darks != nil {
		perPixel += 8 * (len(s.input.Flats) + 2) // each mean, its logarithm, and the sums
	}
	return int64(samples) * int64(perSample*framesAtOnce(samples)+perPixel)
}

// ownBytes count as the program's own, and hold one batch.
const ownBytes = 12 * batchSamples

// spare returns the bytes that a search may hold.
func spare(resources limits.Resources) int64 { return resources.Memory + ownBytes }

// enoughFor returns a budget, in whole MiB, that holds some bytes.
func enoughFor(bytes int64) int64 {
	const mebibyte = 1 << 20
	return (bytes + mebibyte - 1) / mebibyte * mebibyte
}

// afford refuses a search that needs more memory than there is: a coarser one would decide otherwise.
// Instead names the flags that spare it.
func afford(resources limits.Resources, search string, bytes int64, instead string) error {
	if bytes <= spare(resources) {
		return nil
	}
	return fmt.Errorf("the memory budget of %s is too small for %s: --memory %s would do for that, or give %s",
		units.FormatBytes(resources.Memory), search, units.FormatBytes(enoughFor(bytes)), instead)
}

// sinogramReader reads the corrected attenuation of a few rows, of which as many are held as the budget allows.
type sinogramReader struct {
	reader       *prepare.Reader
	threads      int
	rows, height int // all, and those that are held together
	held         stack.Range
	scan         recon.Scan
	space        prepare.Space
	buffer       mem.Buffer
}

// openSinograms returns the reader of some rising rows, counted after binning, for a search that holds some bytes besides.
// It must be closed. Need is what both take together: within [spare], or else in a budget that would do.
func (r Recipe) openSinograms(rows []int, besides int64) (s *sinogramReader, need int64) {
	s = &sinogramReader{reader: r.Reader(rows, r.Resources), threads: r.Resources.Threads, rows: len(rows)}
	memory := func(reader *prepare.Reader, height int) int64 {
		space, shared := reader.Memory(height)
		return besides + space + shared + 4*int64(len(r.Selection.Views))*int64(r.Selection.Width)
	}
	for s.height = len(rows); s.height > 1 && memory(s.reader, s.height) > r.Resources.Memory; {
		s.height--
	}
	// Reading takes a share of the budget, so a larger one can need more again.
	for need = memory(s.reader, s.height); need > spare(r.Resources); {
		r.Resources.Memory = enoughFor(need)
		need = max(need, memory(r.Reader(rows, r.Resources), 1))
	}
	return s, need
}

// each gives visit one sinogram after another.
func (s *sinogramReader) each(ctx context.Context, visit func(sinogram []float32) error) (err error) {
	for row := range s.rows {
		if !s.held.Has(row) {
			s.held = stack.Range{Start: row, Stop: min(row+s.height, s.rows)}
			if s.scan, _, err = s.reader.Read(ctx, &s.space, s.held, s.held); err != nil {
				return err
			}
		}
		lines, _, err := prepare.Normalize(ctx, s.threads, &s.buffer, prepare.SomeRows(s.scan, stack.One(row-s.held.Start)))
		if err == nil {
			err = visit(lines.Data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sinogramReader) close() {
	_ = s.reader.Close() // it was only read
	s.space.Free()
	s.buffer.Free()
}
