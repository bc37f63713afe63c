package stream

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
)

// TimeField stands for a step's number in the name of an output.
const TimeField = "{time}"

// HasTime reports whether a name is that of an output for each step.
func HasTime(name string) bool { return strings.Contains(name, TimeField) }

// AtStep returns a name with the number of one of a series' steps, padded so that the names sort.
func AtStep(name string, s decide.Series, step int) string {
	const digits = 4
	return strings.ReplaceAll(name, TimeField, fmt.Sprintf("%0*d", max(digits, len(strconv.Itoa(s.All-1))), s.Numbers.At(step)))
}

// EachStep calls do for the steps that pass a test, with the streamer turned to each one's recipe. A single volume is one step.
func (s *Streamer) EachStep(wanted func(step int) bool, do func(step int, r *decide.Recipe) error) error {
	whole, observer := s.recipe, s.observer
	defer func() { s.recipe, s.observer = whole, observer }()
	sliding, release := whole.Sliding()
	defer release()
	var steps []int
	for step := range whole.Steps() {
		if wanted == nil || wanted(step) {
			steps = append(steps, step)
		}
	}
	told := &stepTeller{Observer: observer, steps: len(steps), said: map[string]bool{}}
	for i, step := range steps {
		if whole.Windows != nil {
			told.turn, told.number, s.observer = i, whole.Numbers.At(step), told
		}
		r, err := sliding.Step(step, s.observer)
		if err != nil {
			return err
		}
		// What the steps share must not keep one of them from fitting.
		if s.recipe = r; sliding != whole && s.least > r.Resources.Memory {
			if s.recipe, err = whole.Step(step, notice.Silent{}); err != nil {
				return err
			}
		}
		if err := do(step, s.recipe); err != nil {
			return err
		}
	}
	return nil
}

// Observer returns the one that is told of the present step.
func (s *Streamer) Observer() notice.Observer { return s.observer }

// stepTeller makes one progress of the steps', and passes on each note and each kind of warning once.
type stepTeller struct {
	notice.Observer
	turn, steps, number int

	mutex sync.Mutex
	said  map[string]bool
}

func (t *stepTeller) first(what string) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	defer func() { t.said[what] = true }()
	return !t.said[what]
}

func (t *stepTeller) Note(text string) {
	if t.first(text) {
		t.Observer.Note(text)
	}
}

func (t *stepTeller) Warn(w notice.Warning) {
	if w.Text = fmt.Sprintf("first in step %d: %s", t.number, w.Text); t.first(string(w.Code)) {
		t.Observer.Warn(w)
	}
}

func (t *stepTeller) Progress(task string, done, total int) {
	const parts = 100 // of a step
	t.Observer.Progress(task, t.turn*parts+done*parts/max(1, total), t.steps*parts)
}

// StepOf is the [Volume] that is one step of another, which holds them one after another. Its Commit does nothing.
type StepOf struct {
	Series Volume
	First  int
	Kept   []bool
}

// Store implements [Sink].
func (s StepOf) Store(ctx context.Context, made Made) error {
	made.First += s.First
	return s.Series.Store(ctx, made)
}

// Done implements [Volume].
func (s StepOf) Done() []bool { return s.Kept }

// Commit implements [Volume].
func (StepOf) Commit(context.Context) (output.Summary, error) { return output.Summary{}, nil }
