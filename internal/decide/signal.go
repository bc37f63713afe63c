package decide

import (
	"context"
	"fmt"
	"hash/crc32"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/measure/audit"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// surveyViews is how many of the whole input's the survey looks at.
const surveyViews = 17

// signal says how the stored samples become attenuation, and what the survey saw of them.
type signal struct {
	sample.Reader
	// unknown says why the samples cannot be read as attenuation, or is nil.
	unknown  error
	checksum uint32        // of the lines that were surveyed
	surveyed survey.Sample // their attenuation
	// blankEnds is set if the first and last views see no object.
	blankEnds bool
	// counts is set if the samples are a camera's.
	counts bool
	// beamMoves is set if the flats show that, and nothing corrects it.
	beamMoves bool
}

// frames returns how many flats and darks are used.
func (s signal) frames() (flats, darks int) {
	for _, group := range s.Input.Flats {
		flats += len(group.Used())
	}
	return flats, len(s.Input.UsedDarks())
}

// decideSignal decides what the samples measure and which columns see air, and warns of what the lines show.
func decideSignal(ctx context.Context, q inquiry, selection Selection) (s signal, err error) {
	s.Air, s.Resources = selection.air, q.resources
	if s.Input, err = chooseFields(ctx, q); err != nil {
		return s, err
	}
	if s.Input, err = audit.VetFields(ctx, q.Teller, s.Input, q.resources, !setting.FlatModel.AtPreset(q.given)); err != nil {
		return s, err
	}
	var space prepare.Space
	defer space.Free()
	seen, err := glance(ctx, q, s.Reader, &space)
	if err != nil {
		return s, err
	}
	s.checksum = seen.checksum
	if s.Input.Flats == nil {
		s.blankEnds = checkAxes(q, seen.raw)
	}
	var kind string
	kind, s.unknown = decideKind(q, s, seen.guess)
	if kind != survey.Attenuation {
		s.Input.Signal = recon.Intensity
	}
	if kind == "" {
		return s, nil
	}
	if kind == survey.Attenuation {
		if err := checkSize(q, seen.scan.Samples.Float32s()); err != nil {
			return s, err
		}
	}
	s.Air = decideAir(q, selection, kind, s.Input.Flats != nil, seen.raw)
	if s.Dose, err = measureDose(ctx, q, selection, s.Reader); err != nil {
		return s, err
	}
	if err = s.modelBeam(ctx, q); err != nil {
		return s, err
	}
	if s.surveyed, err = inspect(ctx, q, selection, s.Reader, kind, seen.scan); err != nil {
		return s, err
	}
	if s.counts = kind == survey.Counts; s.counts {
		s.Input.FullScale, err = audit.CheckSaturation(ctx, q.Teller, s.Input, q.resources, seen.scan.Samples, selection.span())
	}
	return s, err
}

// chooseFields returns the projections, with the flats and darks that the signal uses.
func chooseFields(ctx context.Context, q inquiry) (in prepare.Input, err error) {
	scan := q.scan
	if in.Projections, err = subset.Probe(ctx, scan.Projections); err != nil {
		return in, err
	}
	if kind := setting.Signal.In(q.given); kind == survey.Attenuation || kind == survey.Transmission {
		switch {
		case setting.Flats.Given(q.given) && scan.Flats != nil || setting.Darks.Given(q.given) && scan.Darks != nil:
			return in, fmt.Errorf("--signal %s uses no flats or darks: leave out either it, or --flats and --darks", kind)
		case scan.Flats != nil || scan.Darks != nil:
			q.Warnf(notice.UnusedData, "the scan's flats and darks are not used, because of --signal %s: leave that out to use them", kind)
		}
		return in, nil
	}
	for _, group := range scan.Flats {
		frames, err := subset.Probe(ctx, group.Frames)
		if err != nil {
			return in, err
		}
		in.Flats = append(in.Flats, prepare.FlatGroup{View: group.View, Frames: frames, Gain: group.Gain})
	}
	if scan.Darks == nil {
		return in, nil
	}
	darks, err := subset.Probe(ctx, scan.Darks)
	in.Darks = &darks
	return in, err
}

// sight is the survey's lines. Only a scan without flats has raw and guess.
type sight struct {
	scan     recon.Scan
	checksum uint32
	raw      survey.Sample // the stored values, less the dark
	guess    survey.Guess
}

// glance reads the survey's lines into space. It takes more rows if the first do not show what the samples measure.
func glance(ctx context.Context, q inquiry, s sample.Reader, space *prepare.Space) (seen sight, err error) {
	const closerRows, closerPixels = 65, 1 << 17 // in each view
	views, height, width := q.shape()
	for look, rows := range []int{sample.FirstRows, max(sample.FirstRows, min(closerRows, closerPixels/width))} {
		seen.scan, err = s.Look(ctx, space, subset.Spread(surveyViews, views), sample.FixedRows(rows, height))
		if err != nil {
			return seen, err
		}
		if look == 0 { // whether there is a second depends on --signal, which a resumed run may spell out
			seen.checksum = crc32.ChecksumIEEE(mem.Cast[byte](seen.scan.Samples.Float32s()))
		}
		if s.Input.Flats != nil {
			break
		}
		seen.raw = rawSample(seen.scan)
		seen.guess = survey.GuessSignal(seen.raw)
		if seen.guess.Signal != "" || setting.Signal.In(q.given) != setting.Auto || height <= rows {
			break
		}
	}
	return seen, nil
}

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

// decideKind returns the value of --signal, or else why only the user can tell it.
func decideKind(q inquiry, s signal, guess survey.Guess) (kind string, unknown error) {
	kind, reason := setting.Signal.In(q.given), q.origin(setting.Signal.Row, "as the file says")
	switch flats, darks := s.frames(); {
	case flats+darks > 0:
		if kind == setting.Auto {
			kind = survey.Counts
			settle(q, setting.Signal, kind, setting.Stated)
		}
		reason = fmt.Sprintf("with %s and %s", notice.Count(flats, "flat"), notice.Count(darks, "dark"))
		if len(s.Input.Flats) > 1 {
			reason += fmt.Sprintf("; the flat is interpolated between %d groups", len(s.Input.Flats))
		}
	case kind != setting.Auto:
		doubtSignal(q, kind, guess)
	case q.scan.Counts:
		kind, reason = survey.Counts, "as the file says"
		settle(q, setting.Signal, kind, setting.Stated)
	case guess.Signal == "":
		complete(q, setting.Signal, "")
		return "", fmt.Errorf("cannot tell what the samples of %s measure, since it has no flats and %s: "+
			"give --signal attenuation, transmission or counts", q.scan.Name, guess.Reason)
	default:
		kind, reason = guess.Signal, "a guess: "+guess.Reason
		settle(q, setting.Signal, kind, setting.Guessed)
		if guess.Doubtful {
			q.Warnf(notice.Signal, "no edge clearly sees air, so the signal %s is a doubtful guess: "+
				"check it, and give --signal", kind)
		}
	}
	q.Notef("signal: %s (%s)", kind, reason)
	return kind, nil
}

// doubtSignal warns if the samples contradict --signal.
func doubtSignal(q inquiry, kind string, guess survey.Guess) {
	switch {
	case guess.Signal == "" || guess.Doubtful || (guess.Signal == survey.Attenuation) == (kind == survey.Attenuation):
	case kind == survey.Attenuation:
		q.Warnf(notice.Signal, "--signal attenuation takes no logarithm, but the samples look like %s (%s): "+
			"try --signal %[1]s", guess.Signal, guess.Reason)
	default:
		q.Warnf(notice.Signal, "--signal %s takes the logarithm, but the samples look like attenuation already (%s): "+
			"try --signal attenuation", kind, guess.Reason)
	}
}

// checkSize refuses attenuation so small that the arithmetic would take much of it for zero.
func checkSize(q inquiry, samples []float32) error {
	const least = 1e-12
	var largest float32
	for _, value := range samples {
		if size := max(value, -value); size > largest { // which a NaN is not
			largest = size
		}
	}
	if largest > 0 && largest < least {
		return fmt.Errorf("the samples of %s reach only %.2g, and attenuation below %g is lost in rounding: "+
			"multiply them by %.0e, and divide the slices by that", q.scan.Name, largest, least, 1/float64(largest))
	}
	return nil
}

// decideAir returns the columns that see air. It looks for them if they must stand in for the flat of counts.
func decideAir(q inquiry, s Selection, kind string, hasFlats bool, raw survey.Sample) []int {
	air, how := s.air, "as given"
	if kind != survey.Attenuation && !hasFlats {
		_, _, columns := q.shape()
		image := survey.Image(raw)
		if image.Len() < columns && (s.Columns.Start < image.Start || s.Columns.Stop > image.Stop) {
			q.Warnf(notice.DarkBorders, "the detector's borders look dark or empty: --columns %d:%d leaves them out",
				image.Start, image.Stop)
		}
	}
	if kind == survey.Counts && !hasFlats && air == nil && setting.Dose.AtPreset(q.given) {
		found, seesAir := survey.FindAir(raw)
		if setting.Thickness.In(q.given) > 0 {
			q.Notef("a slab that fills the frames has no air at their edges: --dose %v levels each as a whole", wholeDetector(q))
		}
		for _, columns := range found {
			air = append(air, subset.Count(columns.Start, columns.Stop)...)
		}
		how = "a guess, since there are no flats: --air names others"
		settle(q, setting.Air, setting.SpansOf(air), setting.Guessed)
		if !seesAir {
			q.Warnf(notice.Truncated, "there are no flats and neither edge seems to see air, and %s", survey.Wider)
		}
	}
	if air != nil {
		q.Notef("air: each view of each row is levelled by its columns %v (%s)", setting.SpansOf(air), how)
	}
	return air
}

// inspect returns the attenuation of the survey's lines, and warns of what their edges show.
func inspect(ctx context.Context, q inquiry, s Selection, from sample.Reader, kind string, scan recon.Scan) (
	survey.Sample, error,
) {
	var buffer mem.Buffer
	defer buffer.Free()
	views, rows, _ := q.shape()
	scan.Signal = from.Input.Signal
	lines, stats, err := prepare.Normalize(ctx, q.resources.Threads, &buffer, scan)
	if err == nil {
		err = from.Level(ctx, lines, subset.Spread(surveyViews, views), sample.FixedRows(lines.Rows.Len(), rows))
	}
	if err != nil {
		return survey.Sample{}, err
	}
	// Without flats to blame, rows that were not looked at may still be good.
	if stats.Repaired == int64(len(lines.Data)) && (from.Input.Flats != nil || lines.Rows.Len() == rows) {
		return survey.Sample{}, nothingValid(q.scan.Name, kind)
	}
	seen := survey.NewSample(lines.Rows.Len(), lines.Views.Len(), s.span(), lines.Line)
	if setting.Dose.In(q.given) == wholeDetector(q) || !q.rowsCrossAxis() || q.bench.Orbit == geometry.Laminography {
		// Their rows' ends need not see air: laminography is for plates that are wider than the detector.
		return seen, nil
	}
	offset := setting.OffsetAxis.In(q.given)
	levelled := !setting.Dose.AtPreset(q.given) || s.air != nil
	for _, warning := range survey.CheckEdges(seen, kind != survey.Attenuation, offset, levelled) {
		q.Warn(warning)
	}
	return seen, nil
}

func nothingValid(name, kind string) error {
	if kind == survey.Attenuation {
		return fmt.Errorf("%s has no finite samples in the lines that were looked at, all over the scan", name)
	}
	return fmt.Errorf("%s has no valid sample as %s in the lines that were looked at, all over the scan: "+
		"none is above the dark, or its flat is not; check --signal, and that flats and darks are not swapped", name, kind)
}
