package view

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/report"
	"github.com/tomogl/tomogl/internal/session"
	"github.com/tomogl/tomogl/internal/setting"
)

// bench is a scan on which settings are tried.
type bench struct {
	name, dir string
	given     setting.Values
	activity  activity
	files     watch
	// spare has the samples of a slice that has been sent. The next one is spared the page faults of fresh memory.
	spare chan []float32

	// turn is held by the one request, or the run, that may use the rest.
	turn    chan struct{}
	session *session.Session
	version int // of the files that the session has read
	device  *device.Opening
	sides   []*device.Opening // the GPU and the CPU, once they have been compared
}

func openBench(ctx context.Context, name string, given setting.Values, observer notice.Observer) (*bench, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	b := &bench{
		name: name, dir: dir, given: given, turn: make(chan struct{}, 1), spare: make(chan []float32, 1),
		session: session.New(name, given.Resources().Memory), device: device.Start(device.RequestOf(given)),
	}
	scan, err := b.session.Open(ctx, given)
	if err != nil {
		return b, err
	}
	b.files.add(scan.Files)
	_, err = b.device.Wait(observer)
	return b, err
}

func (b *bench) close() error {
	if b == nil {
		return nil
	}
	err := errors.Join(b.session.Close(), b.device.Close())
	for _, side := range b.sides {
		err = errors.Join(err, side.Close())
	}
	return err
}

// take waits for the turn, unless the request is dropped first. The caller must give it back.
// The session forgets a scan whose files have changed.
func (b *bench) take(ctx context.Context) error {
	if last := b.activity.now().Run; last != nil && last.State == running {
		return errors.New("the volume is being made, which takes all the memory that is allowed: wait for it, or cancel it")
	}
	select {
	case b.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if now := b.files.version(); now != b.version {
		b.version = now
		if err := b.session.Close(); err != nil {
			b.give()
			return err
		}
	}
	return nil
}

func (b *bench) give() {
	b.activity.progress("", 0, 0)
	<-b.turn
}

// trial is the decisions for the slice that a request asks for.
type trial struct {
	hearing
	log *notice.Log
	// whole are the volume's settings, and one those that make just the slice.
	whole, one setting.Values
	recipe     *decide.Recipe
	// problems are what the user must still tell. Until then there is no slice.
	problems []error
}

// try takes the turn, decides, and does some work with the decisions.
func (b *bench) try(ctx context.Context, q request, work func(*trial) (answer, error)) (answer, error) {
	if err := b.take(ctx); err != nil {
		return answer{}, err
	}
	defer b.give()
	t, err := b.decide(ctx, q.Settings, q.Row, q.Step)
	if err != nil {
		return answer{}, explain(ctx, q.Settings, err, func(c changes) error {
			_, err := b.decide(ctx, c, q.Row, q.Step)
			return err
		})
	}
	return work(t)
}

// decide returns the trial for the slice that is nearest to a row, or for the middle one of those selected.
func (b *bench) decide(ctx context.Context, c changes, row, step *int) (_ *trial, err error) {
	t := &trial{hearing: hearing{[]string{}, []remark{}, &b.activity}}
	if t.whole, err = changed(b.given, b.name, c); err != nil {
		return nil, err
	}
	t.one = t.whole.Only(func(row *setting.Row) bool {
		return row.Among(setting.InputGroup, setting.Accept.Name) || row.Decisive() && !row.Arranges() ||
			row == setting.Backend.Row && setting.Backend.In(t.whole) == "reference" // whose bits are its own
	})
	// Scratch files belong in the working folder.
	working := setting.Output.Drop(t.whole)
	if !setting.Scratch.Given(working) {
		working = setting.Scratch.Set(working, ".", setting.Default)
	}
	scan, err := b.session.Open(ctx, working)
	if err != nil {
		return nil, err
	}
	b.files.add(scan.Files)
	if row != nil {
		if working, err = b.atRow(ctx, working, *row); err != nil {
			return nil, err
		}
	}
	if step != nil {
		working = b.atStep(ctx, working, *step)
	}
	t.log = notice.NewLog(working.Policy(), &t.hearing)
	t.recipe, err = b.session.Decide(ctx, working, t.log)
	if undecided := (*decide.UndecidedError)(nil); errors.As(err, &undecided) {
		t.problems = undecided.Problems
	} else if err != nil {
		return nil, err
	}
	b.files.add(t.recipe.Scan.Files) // with those that a correction reads
	if t.recipe.Scan.Projections.Info().Shape[1] > 1 || t.recipe.Selection.Free {
		t.one, _ = t.one.With(setting.Slices.Name, fmt.Sprint(t.row())) // a row is a valid range
	}
	if t.recipe.Windows != nil {
		t.one, _ = t.one.With(setting.Steps.Name, fmt.Sprint(t.step()))
	}
	on, err := b.device.Wait(notice.Silent{})
	if err == nil && t.problems == nil {
		err = b.session.Afford(t.recipe, on)
	}
	return t, err
}

// atRow returns the settings with the slice that is nearest to a row in place of their own slices, which must be valid.
func (b *bench) atRow(ctx context.Context, settings setting.Values, row int) (setting.Values, error) {
	if _, err := b.session.Select(ctx, settings); err != nil {
		return settings, err
	}
	all, err := b.session.Select(ctx, setting.Slices.Drop(settings))
	if err != nil {
		return settings, err
	}
	return settings.With(setting.Slices.Name, fmt.Sprint(min(max(row, 0), all.Number(all.Slices.Stop-1))))
}

// atStep returns the settings with the nearest step in place of their own steps, if they make a series.
func (b *bench) atStep(ctx context.Context, settings setting.Values, step int) setting.Values {
	if r, err := b.session.Decide(ctx, settings, notice.Silent{}); err == nil && r.Windows != nil {
		settings, _ = settings.With(setting.Steps.Name, fmt.Sprint(min(max(step, 0), r.All-1))) // an index is a valid range
	}
	return settings
}

// step returns the number of the one on show.
func (t *trial) step() int { return t.recipe.Numbers.At(t.recipe.Steps() / 2) }

// command returns the one that runs recon with just these settings, whatever variables the viewer was started with.
func (b *bench) command(settings setting.Values, more ...string) string {
	flags := settings.Flags(func(row *setting.Row) bool { return row.Among(setting.MessageGroup) })
	return report.Command(b.dir, b.name, append(flags, more...), slices.DeleteFunc(setting.Variables(), func(name string) bool {
		return slices.ContainsFunc(setting.Table(), func(row *setting.Row) bool {
			return row.Group == setting.MachineGroup && setting.Variable(row.Name) == name
		})
	})...)
}

func (t *trial) row() int { return t.recipe.Selection.Number(t.recipe.Selection.MiddleSlice()) }

// detectorRow returns the file's row that shows the slice's sinogram.
func (t *trial) detectorRow() int {
	_, row := t.recipe.Shown(t.recipe.Selection.MiddleSlice())
	return row * t.recipe.Selection.RowBin
}
