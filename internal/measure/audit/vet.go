package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// tolerances are the differences among a group's frames that count, as shares of the beam.
type tolerances struct {
	kind string
	// A few frames are left out for a slight difference from the rest, and any minority for a gross one.
	slight, gross float64
	// spread is that of the means of the frames that stay.
	spread float64
}

// The beam flickers in flats, and does not in darks.
var (
	flatTolerances = tolerances{"flat", 0.05, 0.3, 0.2}
	darkTolerances = tolerances{"dark", 0.02, 0.05, 0.05}
)

// VetFields holds every flat and dark against its group, and leaves out those that the others contradict.
// Dynamic is set if the beam is taken to move.
func VetFields(ctx context.Context, q notice.Teller, in prepare.Input, resources limits.Resources, dynamic bool) (_ prepare.Input, err error) {
	var darks Group
	var dark float64
	if in.Darks != nil {
		if darks, err = readGroup(ctx, resources, *in.Darks, in.Darks.Info().Shape[0]); err != nil {
			return in, err
		}
		dark = slices.Min(darks.Levels())
	}
	in.Flats = slices.Clone(in.Flats)
	var beams []float64 // at the views' exposure
	var beam float64
	for i, group := range in.Flats {
		flats, err := readGroup(ctx, resources, group.Frames, group.Frames.Info().Shape[0])
		if err != nil {
			return in, err
		}
		beam = max(beam, slices.Max(flats.Levels())-dark)
		tolerances := flatTolerances
		if dynamic { // their differences are what it learns from
			tolerances.slight, tolerances.spread = tolerances.gross, 2*tolerances.spread
		}
		in.Flats[i].LeftOut = tolerances.vet(q, flats, flats.Level()-dark, beam, group.Frames.Info().Name)
		beams = append(beams, (flats.Level()-dark)*cmp.Or(group.Gain, 1))
	}
	warnOfShutGroup(q, beams)
	if darks == nil {
		return in, nil
	}
	if in.Flats == nil {
		views, err := readGroup(ctx, resources, in.Projections, 1)
		if err != nil {
			return in, err
		}
		beam = views.Level() - dark
	}
	in.DarksLeftOut = darkTolerances.vet(q, darks, beam, beam, in.Darks.Info().Name)
	return in, nil
}

// vet returns the frames to leave out of a group, and warns if the others still differ. Usual is the
// beam of the group's usual frame, and brightest that of any. Where those are far apart, most frames are wrong.
func (t tolerances) vet(q notice.Teller, group Group, usual, brightest float64, name string) (odd []int) {
	if usual > brightest/2 {
		if odd = group.Odd(t.slight * usual); 3*len(odd) >= len(group) {
			odd = group.Odd(t.gross * usual)
		}
	}
	if len(odd) > 0 {
		q.Warnf(notice.UnlikeFields, "the %ss differ, so the run leaves out %d of %d (%v in %s), which the rest "+
			"contradict: the shutter or the sample may have been in the wrong place",
			t.kind, len(odd), len(group), setting.SpansOf(odd), name)
	}
	levels := group.Without(odd).Levels()
	if low, high := slices.Min(levels), slices.Max(levels); brightest > 0 && high-low > t.spread*brightest {
		const beyondFlicker = 2.5
		code := notice.StopIf(high-low > beyondFlicker*t.spread*brightest, notice.MixedFields, notice.UnlikeFields)
		q.Warnf(code, "the %ss differ, with means from %.4g to %.4g in %s, so their average falsifies "+
			"every value: the shutter or the sample may have been in the wrong place for some; "+
			"give --%[1]ss only the good ones", t.kind, low, high, name)
	}
	return odd
}

// warnOfShutGroup warns of a group of flats that has far less beam than another.
func warnOfShutGroup(q notice.Teller, beams []float64) {
	const least, shut = 0.25, 0.05
	if len(beams) < 2 || !(slices.Min(beams) < least*slices.Max(beams)) {
		return
	}
	code := notice.StopIf(slices.Min(beams) < shut*slices.Max(beams), notice.MixedFields, notice.UnlikeFields)
	q.Warnf(code, "the flats differ: group %d of %d has %.2g%% of another's beam, which falsifies the "+
		"views near it if the shutter was closed; give --flats only the good ones",
		slices.Index(beams, slices.Min(beams))+1, len(beams), 100*max(0, slices.Min(beams))/slices.Max(beams))
}

// readGroup returns a few samples from all over each of the first frames of an array.
func readGroup(ctx context.Context, resources limits.Resources, from subset.Source, frames int) (Group, error) {
	const rows, columns = 5, 64
	shape := from.Info().Shape
	samples, err := sample.Stored(ctx, from, resources,
		[3][]int{subset.Count(0, frames), sample.FixedRows(rows, shape[1]), sample.FixedRows(columns, shape[2])})
	if err != nil {
		return nil, err
	}
	return newGroup(samples), nil
}

// CheckSaturation warns of the survey's counts, and of a flat's, that are at the camera's full scale.
// It returns that scale if the views' are, and else 0.
func CheckSaturation(ctx context.Context, q notice.Teller, in prepare.Input, resources limits.Resources, views array.Array, used stack.Range) (float32, error) {
	if in.Flats != nil {
		rows, columns := in.Projections.Info().Shape[1], in.Projections.Info().Shape[2]
		frames := in.Flats[0].Used()
		flat, err := sample.Stored(ctx, in.Flats[0].Frames, resources,
			[3][]int{{frames[len(frames)/2]}, sample.FixedRows(sample.FirstRows, rows), subset.Count(0, columns)})
		if err != nil {
			return 0, err
		}
		if c := clippingOf(flat, used); c.OfFlat() > 0 {
			q.Warnf(notice.SaturatedFlat, "about %.3g%% of the flat's pixels are saturated, at %g: "+
				"the beam there is brighter than they say, so values will be too low; give --flats others, or scan with a shorter exposure", 100*c.OfFlat(), c.Top)
		}
	}
	c := clippingOf(views, used)
	if c.OfViews() == 0 {
		return 0, nil
	}
	q.Warn(saturation(c.OfViews(), c.Top, "views' samples"))
	return c.Top, nil
}

func clippingOf(frames array.Array, used stack.Range) *Clipping {
	c, line := &Clipping{}, make([]float32, frames.Shape[2])
	for frame := range frames.Shape[0] {
		for row := range frames.Shape[1] {
			frames.Row(line, frame, row)
			c.Add(line[used.Start:used.Stop])
		}
	}
	return c
}
