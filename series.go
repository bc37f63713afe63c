package tomogl

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

// Times returns the time of each step of a series, or nil. They are in seconds if anything gives those, and else count
// the views, or the steps of an input that has an axis of time.
func (r *Recipe) Times() []float64 { return slices.Clone(r.decided.Times) }

// stepSettings returns the settings with the names of a step's files. Those without {time} are the middle step's.
func stepSettings(r *decide.Recipe, settings setting.Values, step int) setting.Values {
	for _, key := range append(setting.SideFiles(), setting.Output) {
		switch name := key.In(settings); {
		case stream.HasTime(name):
			settings = key.Set(settings, stream.AtStep(name, r.Series, step), setting.Given)
		case step != r.Steps()/2:
			settings = key.Drop(settings)
		}
	}
	return settings
}

// stepsOfShard returns the steps that this run makes, and checks their files. Its settings pass over those that are finished,
// if an earlier run has left others.
func stepsOfShard(r *decide.Recipe) (first, stop int, _ setting.Values, err error) {
	settings, shard := setting.Shard.Drop(r.Settings), setting.Shard.In(r.Settings)
	if first, stop = 0, r.Steps(); shard.Count > 0 {
		first, stop = shard.Index*stop/shard.Count, (shard.Index+1)*stop/shard.Count
	}
	for step := first; step < stop; step++ {
		switch name := stream.AtStep(setting.Output.In(settings), r.Series, step); {
		case shard.Finish && !output.Finished(name):
			return 0, 0, settings, fmt.Errorf("output %s is not finished: run its shard again", name)
		case shard.Finish || !output.Finished(name) && !setting.Overwrite.In(settings):
			settings = setting.Resume.Set(settings, true, setting.Given)
		}
	}
	for step := first; step < stop && err == nil; step++ {
		own := stepSettings(r, settings, step)
		for _, key := range append(setting.SideFiles(), setting.Output) {
			if stream.HasTime(key.In(settings)) {
				err = errors.Join(err, os.MkdirAll(filepath.Dir(filepath.Clean(key.In(own))), 0o777))
			}
		}
		err = cmp.Or(err, inventory.CheckRun(own, r.Scan.Files...))
	}
	return first, stop, settings, err
}

// runApart has do make an output for each step. Frames is set if those are corrected projections.
func (r *Recipe) runApart(ctx context.Context, frames bool, do func(*Recipe, context.Context) (*Summary, error)) (*Summary, error) {
	start, recipe, options := time.Now(), r.decided, r.options
	if recipe.Windows == nil {
		return nil, fmt.Errorf("the output's name has %s, which is for a time series: add --series", stream.TimeField)
	}
	first, stop, settings, err := stepsOfShard(recipe)
	if err != nil {
		return nil, err
	}
	if options.Device == nil && !frames {
		options.Device = OpenDevice(options.Settings)
		defer options.Device.Close()
	}
	log := r.said.Fork(adapter{options.Observer})
	if stream.NeedsRange(settings) && !frames {
		if settings, err = oneRange(ctx, recipe, settings, options.Device, log); err != nil {
			return nil, err
		}
	}
	all, streamer := &Summary{recipe: recipe, prepared: frames}, stream.New(recipe, log)
	all.account.Written.Counters = output.Counters{}
	var digests [][]byte
	err = streamer.EachStep(func(step int) bool { return step >= first && step < stop }, func(step int, decided *decide.Recipe) error {
		own, to := *decided, streamer.Observer()
		own.Settings = stepSettings(recipe, settings, step).Only(func(row *setting.Row) bool { return !row.Decisive() }).Over(own.Settings)
		warn := func(w Warning) { to.Warn(notice.Warning{Code: notice.Code(w.Code), Text: w.Text}) }
		options.Observer = Observer{Note: to.Note, Warn: warn, Progress: to.Progress}
		one, err := do(&Recipe{&own, options, notice.NewLog(settings.Policy(), notice.Silent{}), 0}, ctx)
		if err != nil {
			return err
		}
		digest, _ := hex.DecodeString(one.SHA256) // it was encoded so
		digests, all.outputs = append(digests, digest), append(all.outputs, stepOutput{setting.Output.In(own.Settings), one.SHA256})
		total, written := &all.account.Written, one.account.Written
		total.Clipped, total.Resumed, all.made = total.Clipped+written.Clipped, total.Resumed+written.Resumed, all.made+one.made
		prepare.Counts(total.Counters).Add(prepare.Counts(written.Counters))
		all.account.Timing.Join(one.account.Timing)
		all.account.Device = one.account.Device
		return log.Err()
	})
	if err != nil {
		return nil, err
	}
	if setting.JSON.In(settings) && len(digests) == recipe.Steps() {
		all.account.Written.SHA256 = hex.EncodeToString(output.Digest(digests...))
	}
	all.account.Settings, all.account.Said, all.account.Seconds = settings, log.Messages(), (r.spent + time.Since(start)).Seconds()
	summary := newSummary(recipe, all.account, all.made)
	summary.outputs, summary.prepared = append([]stepOutput{}, all.outputs...), frames
	return summary, nil
}

// stepOutput is one of the outputs that a name with {time} stands for.
type stepOutput struct {
	Output string `json:"output"`
	SHA256 string `json:"sha256"`
}

// oneRange returns the settings with the range that holds every step, so that equal values are equal integers in each.
func oneRange(ctx context.Context, r *decide.Recipe, settings setting.Values, on *Device, log *notice.Log) (setting.Values, error) {
	if setting.Shard.In(r.Settings).Count > 0 {
		return settings, errors.New("shards with an output for each step cannot find one range for all their integers: add --range LOW:HIGH")
	}
	limits, stored := output.StoredRange(stream.AtStep(setting.Output.In(settings), r.Series, 0))
	if !stored || setting.Overwrite.In(settings) {
		log.Note("range: each step is first reconstructed to find one range for all, which --range spares")
		opened, err := (*device.Opening)(on).Wait(notice.Silent{})
		if err != nil {
			return settings, err
		}
		found, err := stream.New(r, log).Extremes(ctx, opened)
		if err != nil {
			return settings, err
		}
		limits = found.Range(settings.SampleType(), r.Unit)
	}
	log.Note(fmt.Sprintf("range: %v (holds all steps)", setting.Interval(limits)))
	return setting.Range.Set(settings, limits, setting.Guessed), nil
}
