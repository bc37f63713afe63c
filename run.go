package tomogl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/report"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// Run makes the file or folder that the setting output names. It appears under
// that name only when it is complete. If ctx ends before, the next run of the same recipe continues it.
func (r *Recipe) Run(ctx context.Context) (*Summary, error) {
	spec, err := stream.Target(r.decided.Settings)
	if err != nil {
		return nil, err
	}
	if stream.HasTime(spec.Path) {
		return r.runApart(ctx, false, (*Recipe).Run)
	}
	return r.run(ctx, r.decided.Settings, func(u *run) error { return u.intoFile(ctx, spec) })
}

// RunInto fills dst with the volume, in (slice, row, column) order. Its length must be the product of
// [Recipe.Shape], and does not count towards the setting memory. A preview and a report are written if the
// settings ask for them. The settings for an output file, such as dtype, resume and shard, play no part.
func (r *Recipe) RunInto(ctx context.Context, dst []float32) (*Summary, error) {
	shape := r.Shape()
	if len(dst) != shape[0]*shape[1]*shape[2] {
		return nil, fmt.Errorf("dst has %d samples, but a volume of shape %v has %d",
			len(dst), shape, shape[0]*shape[1]*shape[2])
	}
	pixels := shape[1] * shape[2]
	return r.RunSlabs(ctx, func(first int, slices []float32) error {
		return parallel.For(ctx, r.decided.Resources.Threads, len(slices)/pixels, func(_, i int) error {
			copy(dst[(first+i)*pixels:], slices[i*pixels:][:pixels])
			return nil
		})
	})
}

// RunSlabs is [Recipe.RunInto] for a volume that need not fit in memory. It calls take with each slab of consecutive
// slices and the position of its first, one at a time but in any order. The samples are valid only during the call.
func (r *Recipe) RunSlabs(ctx context.Context, take func(first int, slices []float32) error) (*Summary, error) {
	settings := r.decided.Settings
	for _, row := range []*setting.Row{setting.Output.Row, setting.Type.Row, setting.Range.Row} {
		settings = row.Drop(settings)
	}
	return r.run(ctx, settings, func(u *run) error { return u.intoArray(ctx, take) })
}

// run is one run of a recipe.
type run struct {
	recipe   *decide.Recipe
	log      *notice.Log
	device   *device.Opened
	streamer *stream.Streamer
	exhibits *report.Exhibits

	account report.Account
	made    int // slices
	losses  int // of the device's, those that have been told
}

// run sets up a run, has fill make its volume, and writes what goes with that.
// The settings are the recipe's, without those that play no part.
func (r *Recipe) run(ctx context.Context, settings setting.Values, fill func(*run) error) (_ *Summary, err error) {
	start, recipe := time.Now(), r.decided
	all, err := inventory.OfRun(settings, recipe.Scan.Files...)
	if err == nil {
		err = all.Check()
	}
	if err != nil {
		return nil, err
	}
	on := r.options.Device
	if on == nil {
		on = OpenDevice(r.options.Settings)
		defer on.Close()
	}
	log := r.said.Fork(adapter{r.options.Observer})
	u := &run{recipe: recipe, log: log, streamer: stream.New(recipe, log)}
	if u.device, err = (*device.Opening)(on).Wait(log); err != nil {
		return nil, err
	}
	if u.exhibits, err = report.NewExhibits(ctx, recipe, log); err != nil {
		return nil, err
	}
	u.account = report.Account{Settings: settings}
	if err := u.check(); err != nil {
		return nil, err
	}
	if err := fill(u); err != nil {
		return nil, err
	}
	for _, file := range all.Small {
		if file.Kept() {
			log.Note(fmt.Sprintf("%s stays as it is: --overwrite would write it again", file.Path))
		}
	}
	used := u.streamer.Used(u.device)
	u.account.Device = used.Describe()
	u.account.Device.Kernel = used.KernelFor(recipe.Plan)
	u.account.Said, u.account.Seconds = log.Messages(), (r.spent + time.Since(start)).Seconds()
	if u.account.Written.Finished() {
		if err := errors.Join(report.SaveTables(recipe), u.exhibits.SavePreview(), u.exhibits.SaveReport(u.account)); err != nil {
			return nil, err
		}
	}
	u.account.Seconds = (r.spent + time.Since(start)).Seconds()
	return newSummary(recipe, u.account, u.made), nil
}

// check passes on what has befallen the device, and returns an error if the run is strict and has had a warning.
func (u *run) check() error {
	for _, warning := range u.device.Losses()[u.losses:] {
		u.log.Warn(warning)
		u.losses++
	}
	return u.log.Err()
}

// pass returns the pass that makes every slice, still without its volume.
func (u *run) pass() stream.Pass {
	return stream.Pass{
		Task: "reconstructing", Slices: u.recipe.Selection.Slices.Indices(),
		Method: u.streamer.Method(u.device, u.recipe.Plan), Watch: u.watch, Audit: true, Memory: u.exhibits.Memory(),
	}
}

func (u *run) watch(ctx context.Context, slab stream.Seen) error {
	return errors.Join(u.exhibits.Watch(ctx, slab), u.check())
}

func (u *run) intoArray(ctx context.Context, take stream.Take) error {
	pass := u.pass()
	if err := u.streamer.Afford(pass); err != nil {
		return err
	}
	spec := output.Spec{
		Shape: u.recipe.Stored(), Digest: setting.JSON.In(u.recipe.Settings), Threads: u.recipe.Resources.Threads,
	}
	spec.Shape[0] *= u.recipe.Steps()
	return u.fill(ctx, stream.NewArray(spec, take), pass)
}

func (u *run) intoFile(ctx context.Context, spec output.Spec) (err error) {
	if spec, err = stream.Describe(spec, u.recipe, u.device); err != nil {
		return err
	}
	pass := u.pass()
	pass.Memory += output.Memory(spec)
	if err := u.streamer.Afford(pass); err != nil {
		return err
	}
	spec.Approve, spec.Progress = u.approve, u.log.Progress
	writer, err := output.Create(ctx, spec)
	if err != nil {
		return err
	}
	for _, note := range writer.Notes() {
		u.log.Note(note)
	}
	if u.recipe.Windows == nil { // a series goes on from its last finished step
		if checkpoint := writer.Checkpoint(u.log.Note); checkpoint != nil {
			defer checkpoint.Close()
			ctx = recon.WithCheckpoints(ctx, checkpoint)
		}
	}
	err = u.fill(ctx, stream.File{Writer: writer}, pass)
	if err != nil && writer.Partial() != "" {
		u.log.Warn(notice.Unfinished.Warningf("the slices that are finished stay in %s: repeat the command to continue",
			writer.Partial()))
	}
	return errors.Join(err, writer.Close())
}

// fill makes the slices that a volume or a series lacks, and completes it.
func (u *run) fill(ctx context.Context, volume stream.Volume, pass stream.Pass) (err error) {
	done, height, shown := volume.Done(), u.recipe.Stored()[0], u.recipe.Steps()/2
	size := u.account.Settings.SampleType().Size()
	if stream.NeedsRange(u.account.Settings) {
		size += array.Float32.Size()
	}
	var kept []int // of the step that is shown
	lacks := func(step int) bool { return step == shown || slices.Contains(done[step*height:][:height], false) }
	err = u.streamer.EachStep(lacks, func(step int, r *decide.Recipe) (err error) {
		pass, part := pass, stream.Volume(stream.StepOf{Series: volume, First: step * height, Kept: done[step*height:][:height]})
		if axes := r.Flipped(); axes != [3]bool{} {
			part = stream.Flipped{Volume: part, Shape: r.Stored(), Axes: axes, Threads: r.Resources.Threads}
		}
		if r.InPlanes() {
			planes, err := stream.NewPlanes(part, r, u.log)
			if err != nil {
				return err
			}
			defer planes.Close()
			part = planes
		}
		for position, done := range part.Done() {
			if !done {
				pass.Positions = append(pass.Positions, position)
			} else if step == shown {
				kept = append(kept, position)
			}
		}
		pass.Slices, pass.Method = r.Selection.SlicesAt(pass.Positions), u.streamer.Method(u.device, r.Plan)
		if pass.Sinks = []stream.Sink{u.exhibits, part}; step != shown {
			pass.Sinks, pass.Watch = pass.Sinks[1:], func(context.Context, stream.Seen) error { return u.check() }
		}
		u.made += len(pass.Positions)
		pass.Disk = int64(len(pass.Positions)) * int64(r.Plan.Pixels()) * int64(size)
		u.streamer.TellIfCramped(pass)
		u.streamer.TellOfMethod(u.device, len(pass.Positions)*u.recipe.Steps())
		timing, err := u.streamer.Run(ctx, pass)
		if u.account.Timing.Join(timing); err == nil {
			_, err = part.Commit(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	if residuals := u.account.Timing.Residuals(); len(residuals) > 0 {
		u.log.Note(fmt.Sprintf("residual: %.3g%% of the attenuation after the last iteration", 100*residuals[len(residuals)-1]))
	}
	if u.account.Written, err = volume.Commit(ctx); err != nil {
		return err
	}
	u.learnRange(u.account.Written)
	u.tellCounts(u.account.Written, u.log)
	if err := u.check(); err != nil || !u.account.Written.Finished() {
		return err
	}
	return u.exhibits.Complete(ctx, u.streamer, u.device, kept)
}

// approve keeps a strict run from finishing an output whose counts call for a warning.
func (u *run) approve(written output.Summary) error {
	u.learnRange(written)
	rehearsal := u.log.Fork(notice.Silent{})
	u.tellCounts(written, rehearsal)
	if rehearsal.Err() != nil {
		u.tellCounts(written, u.log)
	}
	return u.check()
}

// learnRange takes the range that the output has settled, if the settings left it open.
func (u *run) learnRange(written output.Summary) {
	if found := setting.Interval(written.Range); stream.NeedsRange(u.account.Settings) && found != (setting.Interval{}) {
		u.account.Settings = setting.Range.Set(u.account.Settings, found, setting.Guessed)
		u.log.Note(fmt.Sprintf("range: %v (from the volume's values: --range sets another)", found))
	}
}

func (u *run) tellCounts(written output.Summary, observer notice.Observer) {
	u.streamer.TellCounts(prepare.Counts(written.Counters), observer)
	voxels := float64(u.recipe.Steps()*u.recipe.Selection.Slices.Len()) * float64(u.recipe.Plan.Pixels())
	stream.TellClipped(written, u.account.Settings, voxels, observer)
}
