package notice

import (
	"slices"
	"sync"
)

// Tape is the [Observer] that passes all on, and can tell the notes and warnings again.
type Tape struct {
	Observer
	mutex sync.Mutex
	said  []Warning // a note has no code
}

// Note implements [Observer].
func (t *Tape) Note(text string) {
	t.keep(Warning{Text: text})
	t.Observer.Note(text)
}

// Warn implements [Observer].
func (t *Tape) Warn(w Warning) {
	t.keep(w)
	t.Observer.Warn(w)
}

func (t *Tape) keep(w Warning) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.said = append(t.said, w)
}

// Play tells another observer what has been said so far, in its order.
func (t *Tape) Play(to Observer) {
	t.mutex.Lock()
	said := t.said
	t.mutex.Unlock()
	for _, w := range said {
		if w.Code == "" {
			to.Note(w.Text)
		} else {
			to.Warn(w)
		}
	}
}

// Stops reports whether any warning so far has a code that ends a run.
func (t *Tape) Stops() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.ContainsFunc(t.said, func(w Warning) bool { return w.Code.Stops() })
}
