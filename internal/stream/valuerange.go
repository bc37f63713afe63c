package stream

import (
	"context"
	"fmt"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// NeedsRange reports whether the settings ask for integers, and leave their range open.
func NeedsRange(settings setting.Values) bool {
	return settings.SampleType() != array.Float32 && setting.Range.AtPreset(settings)
}

// Extremes reconstructs the recipe's volumes, and keeps only its extremes. One that is solved whole waits in its output's work folder.
func (s *Streamer) Extremes(ctx context.Context, on *device.Opened) (output.Extremes, error) {
	r, found := s.recipe, output.NoExtremes()
	measure := func(ctx context.Context, made Made) error {
		pixels, each := r.Plan.Pixels(), make([]output.Extremes, made.Slices)
		err := parallel.For(ctx, r.Resources.Threads, made.Slices, func(_, i int) error {
			each[i] = output.NoExtremes().With(made.Samples[i*pixels:][:pixels])
			return nil
		})
		for _, e := range each {
			found = found.Join(e)
		}
		return err
	}
	pass := Pass{
		Task: "finding the range", Slices: r.Selection.Slices.Indices(), Method: s.Method(on, r.Plan), Sinks: []Sink{SinkFunc(measure)},
	}
	run := func(ctx context.Context) error {
		return s.EachStep(nil, func(_ int, step *decide.Recipe) error {
			pass.Method = s.Method(on, step.Plan)
			_, err := s.Run(ctx, pass)
			return err
		})
	}
	err := s.Afford(pass)
	if err != nil {
		return found, err
	}
	spec, err := Target(r.Settings)
	if err == nil {
		spec, err = Describe(spec, r, on)
	}
	if err != nil || spec.Once || !r.Plan.Whole() || r.Windows != nil {
		err = run(ctx)
	} else {
		err = output.SolveAhead(spec, s.observer.Note, func(c *output.Checkpoint) error { return run(recon.WithCheckpoints(ctx, c)) })
	}
	return found, err
}

// TellClipped tells what an integer output of that many voxels has lost to its range.
func TellClipped(written output.Summary, settings setting.Values, voxels float64, observer notice.Observer) {
	const harmless = 0.1 // per cent
	if written.Clipped == 0 {
		return
	}
	percent := 100 * float64(written.Clipped) / voxels
	text := fmt.Sprintf("clipped %s (%.2g%%) to the range %v",
		notice.Count(written.Clipped, "voxel"), percent, setting.Range.In(settings))
	switch {
	case written.Needed != nil && setting.Range.Source(settings) == setting.Guessed:
		// An earlier version began this output. However few they are, they may be the grain that the scan was made for.
		observer.Warn(notice.Clipped.Warningf(
			"%s, which was guessed, but the values reach from %.3g to %.3g: --overwrite, without --resume, makes a volume that keeps them",
			text, written.Needed[0], written.Needed[1]))
	case percent > harmless:
		observer.Warn(notice.Clipped.Warningf("%s; a wider --range keeps them", text))
	default:
		observer.Note(text)
	}
}
