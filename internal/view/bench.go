package view

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/session"
	"github.com/tomogl/tomogl/internal/setting"
)

// bench is a scan on which settings are tried.
type bench struct {
	name, dir string
	given     setting.Values
	activity  activity
	// spare has the samples of a slice that has been sent. The next one is spared the page faults of fresh memory.
	spare chan []float32

	// turn is held by the one request, or the run, that may use the rest.
	turn    chan struct{}
	session *session.Session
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
	if _, err := b.session.Open(ctx, given); err != nil {
		return b, err
	}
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
func (b *bench) take(ctx context.Context) error {
	if last := b.activity.now().Run; last != nil && last.State == running {
		return errors.New("the volume is being made, which takes all the memory that is allowed: wait for it, or cancel it")
	}
	select {
	case b.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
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
func (b *bench) try(ctx context.Context, q request, work func(*trial) (answer, error)) (_ answer, err error) {
	t := &trial{hearing: hearing{[]string{}, []remark{}, &b.activity}}
	if t.whole, err = changed(b.given, b.name, q.Settings); err != nil {
		return answer{}, err
	}
	t.one = t.whole.Only(func(row *setting.Row) bool {
		return row.Among(setting.InputGroup) || row.Decisive() && row != setting.Planes.Row ||
			row == setting.Backend.Row && setting.Backend.In(t.whole) == "reference" // whose bits are its own
	})
	working := t.whole
	if q.Row != nil {
		if working, err = working.With(setting.Slices.Name, fmt.Sprint(*q.Row)); err != nil {
			return answer{}, err
		}
	}
	// Scratch files belong in the working folder.
	working = setting.Output.Drop(working)
	if !setting.Scratch.Given(working) {
		working = setting.Scratch.Set(working, ".", setting.Default)
	}
	if err := b.take(ctx); err != nil {
		return answer{}, err
	}
	defer b.give()
	t.log = notice.NewLog(working.Policy(), &t.hearing)
	t.recipe, err = b.session.Decide(ctx, working, t.log)
	if undecided := (*decide.UndecidedError)(nil); errors.As(err, &undecided) {
		t.problems = undecided.Problems
	} else if err != nil {
		return answer{}, err
	}
	if t.recipe.Scan.Projections.Info().Shape[1] > 1 {
		t.one, _ = t.one.With(setting.Slices.Name, fmt.Sprint(t.row())) // a row is a valid range
	}
	return work(t)
}

func (t *trial) row() int { return t.recipe.Selection.MiddleSlice() * t.recipe.Selection.RowBin }
