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

	"github.com/spf13/viper"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/output/staging"
	"github.com/tomogl/tomogl/internal/setting"
)

// What may be done about something that exists.
const replace, resume = "replace", "resume"

const running = "running"

func outputOf(given setting.Values) string { return cmp.Or(setting.Output.In(given), "slices/") }

func ask(text string, choices ...string) error {
	return &refusalError{Text: text, Choices: choices, status: http.StatusConflict}
}

// saveConfig writes the settings of one of the page's commands.
func (b *bench) saveConfig(ctx context.Context, q request) (answer, error) {
	if err := checkWrites(q.Path); err != nil {
		return answer{}, err
	}
	format, err := setting.FileFormat(q.Path)
	if err != nil {
		return answer{}, err
	}
	if staging.Exists(q.Path) && q.Existing != replace {
		return answer{}, ask(q.Path+" exists", replace)
	}
	return b.try(ctx, q, func(t *trial) (answer, error) {
		settings, document := map[bool]setting.Values{true: t.whole, false: t.one}[q.Whole], viper.New()
		document.SetConfigType(format)
		for _, row := range setting.Table() {
			if text := row.Flag(settings); text != "" && (onPage(row) || !q.Whole || row == setting.Accept.Row) {
				document.Set(row.Name, text)
			}
		}
		file := output.File{Path: q.Path, Overwrite: q.Existing == replace}
		if err := (output.Files{Reads: t.recipe.Scan.Files, Small: []output.File{file}}).Check(); err != nil {
			return answer{}, err
		}
		return answer{Facts: "wrote " + q.Path}, file.Write(document.WriteConfigTo)
	})
}

// runSettings returns those of the run that a request asks for, if it may write all that they name.
func (b *bench) runSettings(q request) (setting.Values, error) {
	settings, err := changed(b.given, b.name, q.Settings)
	if err != nil {
		return settings, err
	}
	settings = setting.Output.Set(settings, q.Path, setting.Given)
	if q.Existing != "" {
		settings = setting.Overwrite.Set(settings, q.Existing == replace, setting.Given)
		settings = setting.Resume.Set(settings, q.Existing == resume, setting.Given)
	}
	if err := checkWrites(q.Path); err != nil {
		return settings, err
	}
	taken := []string{q.Path}
	for _, key := range []setting.Key[string]{setting.Preview, setting.Report, setting.SaveShifts} {
		// They may go into the output's folder, which need not exist yet.
		if path := key.In(settings); path != "" && (staging.Exists(q.Path) || filepath.Dir(path) != filepath.Clean(q.Path)) {
			if err := checkWrites(path); err != nil {
				return settings, err
			}
			taken = append(taken, path)
		}
	}
	taken = slices.DeleteFunc(taken, func(path string) bool { return !staging.Exists(path) })
	switch unfinished, _ := output.Pending(q.Path); { // the run reports a record that it cannot read
	case setting.Overwrite.In(settings) || setting.Resume.In(settings):
	case unfinished != nil:
		return settings, ask(fmt.Sprintf("an earlier run left %s of %s", notice.Count(unfinished.Slices, "slice"), q.Path), resume, replace)
	case len(taken) > 0:
		return settings, ask(strings.Join(taken, " and ")+" would be replaced", replace)
	}
	return settings, inventory.CheckRun(settings, b.name)
}

// startRun begins to make the whole volume, which goes on until it ends, is cancelled, or life does.
func (v *Viewer) startRun(ctx, life context.Context, q request) (answer, error) {
	b := v.bench
	settings, err := b.runSettings(q)
	if err == nil {
		err = b.take(ctx)
	}
	if err != nil {
		return answer{}, err
	}
	ctx, cancel := context.WithCancel(life)
	b.activity.setRun(run{State: running, Text: q.Path, cancel: cancel})
	v.working.Go(func() {
		defer cancel()
		ended := v.runWhole(ctx, settings)
		b.give()
		b.activity.setRun(ended)
	})
	return answer{}, nil
}

func (v *Viewer) runWhole(ctx context.Context, settings setting.Values) run {
	b, ended := v.bench, run{State: "done"}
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
	switch {
	case errors.Is(err, context.Canceled):
		return run{State: "cancelled", Text: "cancelled: run it again to continue"}
	case err != nil:
		ended.State, ended.Text = "failed", err.Error()
	default:
		ended.Text = summary.String()
		if err := v.volumes.open(context.WithoutCancel(ctx), []string{setting.Output.In(settings)}, notice.Silent{}); err != nil {
			ended.Warnings = append(ended.Warnings, "the volume cannot be shown: "+err.Error())
		}
	}
	return ended
}

func (b *bench) cancelRun(context.Context, request) (answer, error) {
	if last := b.activity.now().Run; last != nil && last.cancel != nil {
		last.cancel()
	}
	return answer{}, nil
}
