package job

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/decide/survey"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// The survey looks at this much of the whole input.
const (
	surveyViews  = 17
	surveyRows   = 9
	closerRows   = 65      // if the first rows show no object
	closerPixels = 1 << 17 // in each view of those
	surveyFrames = 4       // of each group of flats, and of the darks
)

// fixedRows returns the middles of count equal bands of n rows.
func fixedRows(count, n int) []int {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = (2*i + 1) * n / (2 * count)
	}
	return slices.Compact(rows)
}

// survey decides the signal and the air columns, and warns of what the lines show.
func (j *Job) survey(ctx context.Context) error {
	if err := j.chooseFields(ctx); err != nil {
		return err
	}
	var space prepare.Space
	defer space.Free()
	var scan recon.Scan
	var raw survey.Sample
	var guess survey.Guess
	views, height, width := j.shape()
	for look, rows := range []int{surveyRows, max(surveyRows, min(closerRows, closerPixels/width))} {
		var err error
		if scan, err = j.look(ctx, &space, subset.Spread(surveyViews, views), fixedRows(rows, height), surveyFrames); err != nil {
			return err
		}
		if look == 0 { // whether there is a second depends on --signal, which a resumed run may spell out
			j.checksum = crc32.ChecksumIEEE(mem.Cast[byte](scan.Samples.Float32s()))
		}
		if j.flats != nil {
			break
		}
		raw = rawSample(scan)
		if guess = survey.GuessSignal(raw); guess.Signal != "" || j.settings.Signal != config.Auto || height <= rows {
			break
		}
	}
	if j.flats == nil {
		j.checkAxes(raw)
	}
	if err := j.decideSignal(guess); err != nil {
		return err
	}
	j.decideAir(raw)
	if err := j.inspect(ctx, scan); err != nil {
		return err
	}
	return j.checkFields(ctx, scan)
}

// chooseFields picks the flats and darks that the signal uses.
func (j *Job) chooseFields(ctx context.Context) (err error) {
	s := j.settings
	if j.projections, err = subset.Probe(ctx, j.Scan.Projections); err != nil {
		return err
	}
	if s.Signal == survey.Attenuation || s.Signal == survey.Transmission {
		switch {
		case s.Flats != "" && j.Scan.Flats != nil || s.Darks != "" && j.Scan.Darks != nil:
			return fmt.Errorf("--signal %s uses no flats or darks: leave out either it, or --flats and --darks", s.Signal)
		case j.Scan.Flats != nil || j.Scan.Darks != nil:
			j.report.Warn(fmt.Sprintf("the scan's flats and darks are not used, because of --signal %s", s.Signal))
		}
		return nil
	}
	for _, group := range j.Scan.Flats {
		frames, err := subset.Probe(ctx, group.Frames)
		if err != nil {
			return err
		}
		j.flats, j.Flats = append(j.flats, frames), j.Flats+frames.Info().Shape[0]
	}
	if j.Scan.Darks != nil {
		frames, err := subset.Probe(ctx, j.Scan.Darks)
		if err != nil {
			return err
		}
		j.darks, j.Darks = &frames, frames.Info().Shape[0]
	}
	return nil
}

// look reads some of the file's views and rows in full width, whatever the
// selection, with up to that many frames of each group of flats or darks. It
// decodes each chunk once. [Job.normalised] makes sinograms of the result.
func (j *Job) look(ctx context.Context, space *prepare.Space, views, rows []int, frames int) (recon.Scan, error) {
	_, _, columns := j.shape()
	reader := j.newReader(j.budget, views, rows, stack.Range{Stop: columns}, frames)
	defer reader.Free()
	scan, _, err := reader.Read(ctx, space, stack.Range{Stop: len(rows)})
	return scan, err
}

// rawSample returns the stored values, less the dark.
func rawSample(scan recon.Scan) survey.Sample {
	shape := scan.Samples.Shape
	line := make([]float32, shape[2])
	return survey.NewSample(shape[1], shape[0], stack.Range{Stop: shape[2]}, func(row, view int) []float32 {
		scan.Samples.Row(line, view, row)
		if scan.Dark != nil {
			for k := range line {
				line[k] -= scan.Dark[row*len(line)+k]
			}
		}
		return line
	})
}

func (j *Job) signal() recon.Signal {
	if j.Signal == survey.Attenuation {
		return recon.Attenuation
	}
	return recon.Intensity
}

func (j *Job) decideSignal(guess survey.Guess) error {
	reason := "as given"
	switch j.Signal = j.settings.Signal; {
	case j.flats != nil || j.darks != nil:
		j.Signal, reason = survey.Counts, fmt.Sprintf("with %s and %s", count(j.Flats, "flat"), count(j.Darks, "dark"))
		if len(j.flats) > 1 {
			reason += fmt.Sprintf("; the flat is interpolated between %d groups", len(j.flats))
		}
	case j.Signal != config.Auto:
		j.doubtSignal(guess)
	case guess.Signal == "":
		j.Signal = ""
		return UndecidedError{fmt.Errorf("cannot tell what the samples of %s measure, since it has no flats and %s: "+
			"give --signal attenuation, transmission or counts", j.Input, guess.Reason)}
	default:
		j.Signal, reason = guess.Signal, "a guess: "+guess.Reason
		if guess.Doubtful {
			j.report.Warn(fmt.Sprintf("no edge clearly sees air, so the signal %s is a doubtful guess: check it, and give --signal", j.Signal))
		}
	}
	j.report.Note(fmt.Sprintf("signal: %s (%s)", j.Signal, reason))
	return nil
}

// doubtSignal warns if the samples contradict --signal.
func (j *Job) doubtSignal(guess survey.Guess) {
	switch {
	case guess.Signal == "" || guess.Doubtful || (guess.Signal == survey.Attenuation) == (j.Signal == survey.Attenuation):
	case j.Signal == survey.Attenuation:
		j.report.Warn(fmt.Sprintf("--signal attenuation takes no logarithm, but the samples look like %s (%s): try --signal %[1]s", guess.Signal, guess.Reason))
	default:
		j.report.Warn(fmt.Sprintf("--signal %s takes the logarithm, but the samples look like attenuation already (%s): try --signal attenuation", j.Signal, guess.Reason))
	}
}

// decideAir finds the columns that stand in for the flat of counts that have none.
func (j *Job) decideAir(raw survey.Sample) {
	how := "as given"
	if j.Signal != survey.Attenuation && j.flats == nil {
		_, _, columns := j.shape()
		if image := survey.Image(raw); image.Len() < columns && (j.columns.Start < image.Start || j.columns.Stop > image.Stop) {
			j.report.Warn(fmt.Sprintf("the detector's borders look dark or empty: --columns %d:%d leaves them out", image.Start, image.Stop))
		}
	}
	if j.Signal == survey.Counts && j.flats == nil && j.air == nil {
		var seesAir bool
		j.air, seesAir = survey.FindAir(raw)
		if how = "a guess, since there are no flats: --air names others"; !seesAir {
			j.report.Warn("there are no flats and neither edge seems to see air, and " + survey.Wider)
		}
	}
	if j.Air = spansText(expand(j.air, 0)); j.air != nil {
		j.report.Note(fmt.Sprintf("air: each view of each row is levelled by its columns %s (%s)", j.Air, how))
	}
}

// normalised returns the attenuation of what [Job.look] read, repaired and levelled, in buffer.
func (j *Job) normalised(ctx context.Context, buffer *mem.Buffer, scan recon.Scan) (prepare.Sinograms, recon.Stats, error) {
	scan.Signal = j.signal()
	lines, stats, err := prepare.Normalize(ctx, buffer, scan)
	if err == nil && j.air != nil {
		err = j.airStep(0).Apply(ctx, lines, lines)
	}
	return lines, stats, err
}

// inspect warns of what the normalised lines show.
func (j *Job) inspect(ctx context.Context, scan recon.Scan) error {
	var buffer mem.Buffer
	defer buffer.Free()
	lines, stats, err := j.normalised(ctx, &buffer, scan)
	if err != nil {
		return err
	}
	// Without flats to blame, rows that were not looked at may still be good.
	if _, rows, _ := j.shape(); stats.Repaired == int64(len(lines.Data)) && (j.flats != nil || lines.Shape[0] == rows) {
		return j.nothingValid()
	}
	sample := survey.NewSample(lines.Shape[0], lines.Shape[1], stack.Range{Start: j.columns.Start, Stop: j.columns.Stop}, lines.Line)
	for _, warning := range survey.CheckEdges(sample, j.Signal != survey.Attenuation, j.OffsetAxis) {
		j.report.Warn(warning)
	}
	j.surveyed = &sample
	return nil
}

func (j *Job) nothingValid() error {
	if j.Signal == survey.Attenuation {
		return errors.New(j.Input + " has no finite samples in the lines that were looked at, all over the scan")
	}
	return fmt.Errorf("%s has no valid sample as %s in the lines that were looked at, all over the scan: "+
		"none is above the dark, or its flat is not; check --signal, and that flats and darks are not swapped", j.Input, j.Signal)
}
