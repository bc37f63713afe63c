// Package sweep writes one slice for each of some values of a setting, and a sheet that shows them all.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/output/staging"
	"github.com/tomogl/tomogl/internal/report/preview"
	"github.com/tomogl/tomogl/internal/session"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

// Write makes the middle one of the selected slices at each value, into the file that a run of that slice alone
// would write. It says what the first trial decides, and each warning once. A strict log ends it at a warning.
func (s Sweep) Write(ctx context.Context, scan *session.Session, settings setting.Values, on *device.Opened, log *notice.Log) error {
	const task = "sweeping"
	w := &writer{Sweep: s, scan: scan, settings: settings, log: log, warned: map[notice.Code]bool{}}
	for _, code := range log.Messages().Codes {
		w.warned[code] = true
	}
	r, err := w.check(ctx)
	if err != nil {
		return err
	}
	sheet := preview.NewSheet(len(s.Trials), s.SheetMemory(settings))
	var slice session.Slice
	for i, t := range s.Trials {
		log.Progress(task, i, len(s.Trials))
		said := trialObserver{w, t, i == 0 && s.Sheet != ""}
		if r, err = w.decide(ctx, t, said); err != nil {
			return err
		}
		slice, err = scan.Slice(ctx, slice.Samples, r, on, said, nil)
		if err = cmp.Or(s.blame(t, err), log.Err()); err != nil {
			return err
		}
		var spec output.Spec
		if r, err = r.Step(r.Steps()/2, notice.Silent{}); err == nil {
			spec, err = stream.Describe(w.target(t), r, on)
		}
		if err == nil {
			err = w.clear()
		}
		if err == nil {
			_, err = output.SaveCounted(ctx, spec, slice.Samples, output.Counters(slice.Counts))
		}
		if err != nil {
			return err
		}
		if s.Sheet != "" {
			sheet.Add(fmt.Sprintf("%s %s", s.Setting.Name, t.Value), slice.Samples, r.Extent()[2], r.Unit)
		}
	}
	log.Progress(task, len(s.Trials), len(s.Trials))
	row := r.Selection.Number(r.Selection.MiddleSlice())
	log.Note(fmt.Sprintf("sweep: wrote the slice of row %d at each %s from %s to %s in %s",
		row, s.Setting.Name, s.Trials[0].Value, s.Trials[len(s.Trials)-1].Value, filepath.Dir(s.Trials[0].Path)))
	if s.Sheet == "" {
		return nil
	}
	if sheet.Every() > 1 {
		log.Note(fmt.Sprintf("sheet: it shows one slice in %d, since --memory has no room for more", sheet.Every()))
	}
	return w.file(s.Sheet).Write(sheet.Picture().Encode)
}

// SheetMemory returns the part of the memory budget that is the sheet's. The session has the rest.
func (s Sweep) SheetMemory(settings setting.Values) int64 {
	if s.Sheet == "" {
		return 0
	}
	return settings.Resources().Memory / 8
}

type writer struct {
	Sweep
	scan     *session.Session
	settings setting.Values
	log      *notice.Log
	earlier  []string // the files of an earlier sweep that are still there
	mutex    sync.Mutex
	warned   map[notice.Code]bool
}

// blame names the trial in its error, which may be nil.
func (s Sweep) blame(t Trial, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("at --%s %s: %w", s.Setting.Name, t.Value, err)
}

func (w *writer) decide(ctx context.Context, t Trial, observer notice.Observer) (*decide.Recipe, error) {
	settings, err := w.settings.With(w.Setting.Name, t.Value)
	if err != nil {
		return nil, w.blame(t, err)
	}
	r, err := w.scan.Decide(ctx, setting.Output.Set(settings, t.Path, setting.Given), observer)
	return r, w.blame(t, err)
}

// check refuses a sweep before any of it is written. If a value does not suit the scan, it is mostly one at an end.
func (w *writer) check(ctx context.Context) (r *decide.Recipe, err error) {
	var read []string
	for _, t := range []Trial{w.Trials[len(w.Trials)-1], w.Trials[0]} {
		if r, err = w.decide(ctx, t, notice.Silent{}); err != nil {
			return nil, err
		}
		read = append(read, r.Scan.Files...)
	}
	if of := w.Setting.Of; of != nil && of.AtPreset(w.settings) {
		return nil, fmt.Errorf("--%s does nothing without --%s: add that", w.Setting.Name, of.Name)
	}
	dir := filepath.Dir(w.Trials[0].Path)
	if w.earlier, err = earlierSweep(dir); err != nil {
		return nil, err
	}
	all := inventory.Read(w.settings, read...)
	all.Folders = []string{dir}
	for _, t := range w.Trials {
		all.Volumes = append(all.Volumes, w.target(t))
		if w.Setting.IsPath {
			all.Reads = append(all.Reads, t.Value)
		}
	}
	if w.Sheet != "" {
		all.Small = []output.File{w.file(w.Sheet)}
	}
	for _, path := range w.earlier {
		all.Stale = append(all.Stale, w.file(path))
	}
	return r, all.Check()
}

func (w *writer) target(t Trial) output.Spec {
	return output.Spec{Path: t.Path, Overwrite: setting.Overwrite.In(w.settings)}
}

func (w *writer) file(path string) output.File {
	return output.File{Path: path, Overwrite: setting.Overwrite.In(w.settings)}
}

// earlierSweep returns the slices that sweeps have written to a folder, and their sheet.
func earlierSweep(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	sheet := false
	for _, entry := range entries {
		match, path := trialName.FindStringSubmatch(entry.Name()), filepath.Join(dir, entry.Name())
		if match == nil || !entry.Type().IsRegular() {
			continue
		}
		if _, unknown := setting.Find(cmp.Or(match[1], setting.Center.Name)); unknown != nil {
			continue
		}
		if made, _ := output.Describe(path); made.Reconstructed && (len(made.Shape) == 2 || made.Shape[0] == 1) {
			paths, sheet = append(paths, path), sheet || match[1] != ""
		}
	}
	if path := filepath.Join(dir, sheetName); sheet && staging.Exists(path) {
		paths = append(paths, path)
	}
	return paths, err
}

// clear removes the earlier sweep, so that not even an interrupted one stands among its slices.
func (w *writer) clear() error {
	for ; len(w.earlier) > 0; w.earlier = w.earlier[1:] {
		if err := os.Remove(w.earlier[0]); err != nil {
			return err
		}
	}
	return nil
}

// trialObserver passes on what one trial says.
type trialObserver struct {
	*writer
	trial Trial
	notes bool
}

func (o trialObserver) Note(text string) {
	if o.notes {
		o.log.Note(text)
	}
}

func (o trialObserver) Warn(w notice.Warning) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	// Most values of a sweep are wrong on purpose, and opposite views then disagree.
	if o.warned[w.Code] || w.Code == notice.OppositeViews && o.Setting == setting.Center.Row {
		return
	}
	if o.warned[w.Code] = true; o.trial != o.Trials[0] {
		w.Text = fmt.Sprintf("at --%s %s: %s", o.Setting.Name, o.trial.Value, w.Text)
	}
	o.log.Warn(w)
}

func (trialObserver) Progress(string, int, int) {}
