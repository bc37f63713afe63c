package view

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/compare"
	"github.com/tomogl/tomogl/internal/tools/saved"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// volumes are the one or two on show, or none.
type volumes struct {
	settings setting.Values
	shown    atomic.Pointer[volumeFacts] // nil while there is none

	mutex  sync.RWMutex
	stored []compare.Stored
	values []stack.Stack
	unlike string // why two have no difference
	opened int
}

type volumeFacts struct {
	// Serial tells a volume from the one that it has replaced.
	Serial int    `json:"serial"`
	Shape  [3]int `json:"shape"`
	// Times words that of each step of a series, whose Shape is a step's.
	Times    []string `json:"times"`
	Grids    []grid   `json:"grids"`
	Unlike   string   `json:"unlike"`
	Warnings []string `json:"warnings"`
	// Made is nil unless the page has run this volume.
	Made *made `json:"made"`

	names   []string
	files   *watch
	version int // of the files
}

// made is how the page made a volume.
type made struct {
	Command  string  `json:"command"`
	Settings changes `json:"settings"`
}

// open shows the named volumes in place of any others. How may be nil.
func (v *volumes) open(ctx context.Context, names []string, how *made, observer notice.Observer) error {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	log, reading := notice.NewLog(v.settings.Policy(), observer), v.settings
	if _, ours := output.Describe(names[0]); ours && len(names) == 1 { // the flags describe the scan
		reading = reading.Only(func(row *setting.Row) bool { return !row.Among(setting.InputGroup) })
	}
	if err := v.release(); err != nil {
		return err
	}
	facts := &volumeFacts{Made: how, names: names, files: new(watch)}
	var values []stack.Stack
	for _, name := range names { // each alone, so that it has its own scale
		stored, err := compare.Open(ctx, []string{name}, reading, log)
		if err != nil {
			return err
		}
		v.stored = append(v.stored, stored)
		facts.files.add(stored.Files)
		volume := stored.Values(log)[0]
		g, err := gridOf(name, volume.Info(), stored.Files)
		if err != nil {
			return err
		}
		values, facts.Grids = append(values, volume), append(facts.Grids, g)
	}
	last := len(names) - 1
	facts.Shape = values[0].Info().Shape
	if other := values[last].Info().Shape; other != facts.Shape {
		return fmt.Errorf("%s is %s and %s is %s, so they have no difference: view each alone",
			names[0], units.FormatShape(facts.Shape[:]), names[last], units.FormatShape(other[:]))
	}
	own, _ := saved.Describe(names[0])
	for _, time := range own.Times {
		facts.Times = append(facts.Times, timeText(time, own.TimeUnit))
	}
	if facts.Times == nil {
		facts.Times = make([]string, max(1, v.stored[0].Steps))
	}
	facts.Shape[0] /= len(facts.Times)
	facts.Warnings = log.Messages().Warnings
	a, b := facts.Grids[0], facts.Grids[last]
	if a.Unit != b.Unit && a.Unit != "" && b.Unit != "" {
		facts.Unlike = fmt.Sprintf("A is in %s and B in %s, so they have no difference", a.Unit, b.Unit)
	}
	if a.First != b.First || a.Step != b.Step || a.Voxel[2] != b.Voxel[2] && a.Voxel[2] > 0 && b.Voxel[2] > 0 {
		facts.Warnings = append(facts.Warnings, "the voxels of A and B have other numbers or sizes: they are paired in the order "+
			"in which they are stored, and the fields count as A does")
	}
	v.opened++
	facts.Serial, v.values, v.unlike = v.opened, values, facts.Unlike
	v.shown.Store(facts)
	return nil
}

// facts describes what is on show, or is nil. Volumes whose files have changed are opened again.
func (v *volumes) facts(ctx context.Context) *volumeFacts {
	old := v.shown.Load()
	if old == nil || old.files.version() == old.version {
		return old
	}
	changed := *old
	changed.version, changed.Made = old.files.version(), nil
	if !v.shown.CompareAndSwap(old, &changed) {
		return v.shown.Load()
	}
	if err := v.open(context.WithoutCancel(ctx), old.names, nil, notice.Silent{}); err != nil {
		failed := changed
		failed.Warnings = []string{"the volume has changed, and cannot be read: " + err.Error()}
		v.shown.CompareAndSwap(&changed, &failed)
	}
	return v.shown.Load()
}

func (v *volumes) close() error {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.shown.Store(nil)
	return v.release()
}

func (v *volumes) release() (err error) {
	for _, stored := range v.stored {
		err = errors.Join(err, stored.Close())
	}
	v.stored, v.values = nil, nil
	return err
}

// difference answers with how two volumes differ as a whole.
func (v *volumes) difference(ctx context.Context, _ request) (answer, error) {
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	switch {
	case len(v.values) != 2:
		return answer{}, errors.New("there is no second volume")
	case v.unlike != "":
		return answer{}, errors.New(v.unlike)
	}
	resources := v.settings.Resources()
	resources.Memory /= 2
	d, err := compare.Volumes(ctx, v.values[0], v.values[1], resources, nil)
	indices, shown, step := d.At, v.shown.Load(), 0
	if indices != nil {
		step, indices[0] = indices[0]/shown.Shape[0], indices[0]%shown.Shape[0]
		d.At = new(shown.Grids[0].numbered(*indices))
	}
	return answer{Facts: map[string]any{"text": d.String(), "at": indices, "step": step}}, err
}
