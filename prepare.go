package tomogl

import (
	"context"
	"errors"
	"time"

	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/report"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
	"github.com/tomogl/tomogl/recon"
)

// Prepare writes the corrected attenuation, as float32 with the axes (view, row, column), to the file or folder that
// the setting output names. Its angles, center and geometry go with it, so reconstructing it gives the recipe's bits.
func (r *Recipe) Prepare(ctx context.Context) (*Summary, error) {
	if stream.HasTime(setting.Output.In(r.decided.Settings)) {
		return r.runApart(ctx, true, (*Recipe).Prepare)
	}
	return r.prepare(true, func(u *run, pass stream.Pass) (err error) {
		spec, err := stream.Target(u.account.Settings)
		if err == nil {
			spec, err = stream.DescribeFrames(spec, u.recipe)
		}
		if err == nil {
			err = errors.Join(output.Files{Volumes: []output.Spec{spec}}.Check(), u.streamer.Afford(pass))
		}
		if err != nil {
			return err
		}
		frames, err := stream.NewFrames(u.recipe.Extent(), u.recipe.Settings, u.recipe.Resources, u.log)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, frames.Close()) }()
		if err := u.correct(ctx, pass, frames, frames.Counts); err != nil {
			return err
		}
		u.account.Written, err = frames.Write(ctx, spec)
		return err
	})
}

// PrepareSlabs gives the corrected attenuation to take, as [Recipe.RunSlabs] gives it slices. Here each is the
// sinogram of a row, so a slab has the axes (row, view, column).
func (r *Recipe) PrepareSlabs(ctx context.Context, take func(first int, sinograms []float32) error) (*Summary, error) {
	return r.prepare(false, func(u *run, pass stream.Pass) error {
		counts := prepare.Counts{}
		u.account.Written.Counters = output.Counters(counts)
		if err := u.streamer.Afford(pass); err != nil {
			return err
		}
		return u.correct(ctx, pass, stream.SinkFunc(func(_ context.Context, made stream.Made) error {
			counts.Add(made.Counts)
			return take(made.First, made.Samples)
		}), counts)
	})
}

// PreparedShape returns the views, rows and columns of the corrected attenuation.
func (r *Recipe) PreparedShape() [3]int { return r.decided.Frames().Extent() }

// prepare sets up a run that needs no device, and has fill make its frames.
func (r *Recipe) prepare(toFile bool, fill func(*run, stream.Pass) error) (*Summary, error) {
	if r.decided.Steps() > 1 {
		return nil, errors.New("each step of a series is prepared as a scan of its own: put {time} in the output's name, or choose one with --steps")
	}
	recipe, err := r.decided.Step(0, notice.Silent{})
	if err != nil {
		return nil, err
	}
	start, recipe := time.Now(), recipe.Frames()
	log := r.said.Fork(adapter{r.options.Observer})
	u := &run{recipe: recipe, log: log, streamer: stream.New(recipe, log)}
	u.account = report.Account{Settings: recipe.Settings, Device: recon.Description{Backend: "cpu"}}
	for _, row := range []*setting.Row{setting.Type.Row, setting.Range.Row, setting.Resume.Row, setting.Shard.Row} {
		u.account.Settings = row.Drop(u.account.Settings)
	}
	if !toFile {
		u.account.Settings = setting.Output.Drop(u.account.Settings)
	}
	written := u.account.Settings.Only(func(row *setting.Row) bool { return !row.Among("preview", "report") })
	if err := inventory.CheckRun(written, recipe.Scan.Files...); err != nil {
		return nil, err
	}
	err = fill(u, stream.Pass{
		Task: "preparing", Slices: recipe.Selection.Slices.Indices(), Method: stream.Sinograms{Recipe: recipe},
		Audit: true, Watch: func(context.Context, stream.Seen) error { return log.Err() },
	})
	if err == nil {
		err = report.SaveTables(recipe)
	}
	if err != nil {
		return nil, err
	}
	u.account.Said, u.account.Seconds = log.Messages(), (r.spent + time.Since(start)).Seconds()
	summary := newSummary(recipe, u.account, 0)
	summary.prepared = true
	return summary, nil
}

// correct runs a pass into a sink that fills counts, and tells them.
func (u *run) correct(ctx context.Context, pass stream.Pass, sink stream.Sink, counts prepare.Counts) (err error) {
	pass.Sinks = []stream.Sink{sink}
	if u.account.Timing, err = u.streamer.Run(ctx, pass); err != nil {
		return err
	}
	u.streamer.TellCounts(counts, u.log)
	return u.log.Err()
}
