package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/output/staging"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

// What may be done about something that exists.
const replace, resume = "replace", "resume"

const running = "running"

func outputOf(given setting.Values) string { return cmp.Or(setting.Output.In(given), "slices/") }

func ask(text string, choices ...string) error {
	return &refusalError{Text: text, Choices: choices, status: http.StatusConflict}
}

// checkOutputs refuses a run whose outputs do not all lie below the working folder.
func checkOutputs(settings setting.Values) error {
	volume := setting.Output.In(settings)
	err := checkWrites(volume)
	for _, key := range setting.SideFiles() {
		// They may go into the output's folder, which need not exist yet.
		if path := key.In(settings); err == nil && path != "" && (staging.Exists(volume) || filepath.Dir(path) != filepath.Clean(volume)) {
			err = checkWrites(path)
		}
	}
	return err
}

// filesOf returns the files of a run, whose volume is described fully enough to tell if it continues an earlier one.
func (b *bench) filesOf(ctx context.Context, settings setting.Values) (files output.Files, err error) {
	log := notice.NewLog(settings.Policy(), notice.Silent{})
	recipe, err := b.session.DecideAll(ctx, settings, log)
	if err = cmp.Or(err, log.Err()); err != nil {
		return files, err
	}
	on, err := b.device.Wait(notice.Silent{})
	if err != nil {
		return files, err
	}
	if files, err = inventory.OfRun(settings, recipe.Scan.Files...); err != nil {
		return files, err
	}
	files.Volumes[0], err = stream.Describe(files.Volumes[0], recipe, on)
	files.Volumes[0].Resume = true // which takes over the slices of shards too
	return files, cmp.Or(err, files.Overlap())
}

// permitted returns a run's settings with leave to continue and to replace what it must, once the user has given that.
func (b *bench) permitted(ctx context.Context, settings setting.Values, q request) (setting.Values, error) {
	files, err := b.filesOf(ctx, settings)
	if err != nil {
		return settings, err
	}
	earlier, _ := output.Pending(q.Path) // the run reports a record that it cannot read
	lost, continues := files.Replaced(), false
	var said []string
	if earlier != nil {
		left := fmt.Sprintf("an earlier run left %s of %s", notice.Count(earlier.Slices, "slice"), q.Path)
		switch continues = !slices.Contains(lost, earlier.Folder); {
		case continues:
			said = append(said, left)
		case earlier.Slices > 0:
			said = append(said, left+" with other settings or another scan, which would be discarded")
		}
		lost = slices.DeleteFunc(lost, func(path string) bool { return path == earlier.Folder })
	}
	if len(lost) > 0 {
		said = append(said, strings.Join(lost, " and ")+" would be replaced")
	}
	destroys := len(lost) > 0 || !continues && len(said) > 0
	question, choice := strings.Join(said, "; "), map[bool]string{true: resume, false: replace}[continues]
	given := setting.Overwrite.In(settings) || setting.Resume.In(settings) && !destroys
	if question != "" && !given && (q.Existing != choice || q.Question != question) {
		return settings, ask(question, choice)
	}
	settings = setting.Resume.Drop(setting.Overwrite.Drop(settings))
	if destroys {
		settings = setting.Overwrite.Set(settings, true, setting.Given)
	}
	if continues && earlier.Shards > 0 {
		settings = setting.Resume.Set(settings, true, setting.Given)
	}
	return settings, inventory.CheckRun(settings, b.name)
}

// startRun begins to make the whole volume, which goes on until it ends, is cancelled, or life does.
func (v *Viewer) startRun(ctx, life context.Context, q request) (answer, error) {
	b := v.bench
	settings, err := changed(b.given, b.name, q.Settings)
	if err != nil {
		return answer{}, err
	}
	settings = setting.Output.Set(settings, q.Path, setting.Given)
	if err := checkOutputs(settings); err != nil {
		return answer{}, err
	}
	if err := b.take(ctx); err != nil {
		return answer{}, err
	}
	how := &made{b.command(settings), q.Settings}
	if settings, err = b.permitted(ctx, settings, q); err != nil {
		b.give()
		return answer{}, err
	}
	ctx, cancel := context.WithCancel(life)
	b.activity.setRun(run{State: running, Text: q.Path, cancel: cancel})
	v.working.Go(func() {
		defer cancel()
		ended := v.runWhole(ctx, settings, how)
		b.give()
		b.activity.setRun(ended)
	})
	return answer{}, nil
}

// runWhole makes the volume and shows it, or if that fails, the one that was on show before.
func (v *Viewer) runWhole(ctx context.Context, settings setting.Values, how *made) run {
	b, ended, before := v.bench, run{State: "done"}, v.volumes.facts(ctx)
	// The run gets the memory that trials keep, and may replace the volume on show.
	err := errors.Join(b.session.Close(), v.volumes.close())
	debug.FreeOSMemory()
	var summary *tomogl.Summary
	if err == nil {
		summary, err = tomogl.Reconstruct(ctx, b.name, tomogl.Options{
			Settings: config.Settings(settings), Device: (*tomogl.Device)(b.device),
			Observer: tomogl.Observer{
				Progress: b.activity.progress, Warn: func(w tomogl.Warning) { ended.Warnings = append(ended.Warnings, w.Text) },
			},
		})
	}
	names := []string{setting.Output.In(settings)}
	switch {
	case errors.Is(err, context.Canceled):
		ended = run{State: "cancelled", Text: "cancelled: run it again to continue"}
	case err != nil:
		ended.State, ended.Text = "failed", err.Error()
	default:
		ended.Text = summary.String()
	}
	if err != nil {
		if before == nil {
			return ended
		}
		names, how = before.names, before.Made
		if before.files.version() != before.version { // the run failed after it had replaced that one
			how = nil
		}
	}
	if err := v.volumes.open(context.WithoutCancel(ctx), names, how, notice.Silent{}); err != nil {
		ended.Warnings = append(ended.Warnings, "the volume cannot be shown: "+err.Error())
	}
	return ended
}

func (b *bench) cancelRun(context.Context, request) (answer, error) {
	if last := b.activity.now().Run; last != nil && last.cancel != nil {
		last.cancel()
	}
	return answer{}, nil
}
