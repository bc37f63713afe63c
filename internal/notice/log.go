package notice

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tomogl/tomogl/internal/sys/version"
)

// Policy says what becomes of warnings.
type Policy struct {
	// Strict makes any warning an error.
	Strict bool
	// Accept lists the warnings that become notes, and so stop nothing.
	Accept []Code
}

// Messages are the keys that all JSON results have: the version, and all that was said. Its lists are never nil.
type Messages struct {
	Version  string   `json:"version"`
	Notes    []string `json:"notes"`
	Warnings []string `json:"warnings"`
	Codes    []Code   `json:"warning_codes"` // of the warnings, in their order
}

func (m Messages) clone() Messages {
	return Messages{
		Version: version.Text(), Notes: append([]string{}, m.Notes...),
		Warnings: append([]string{}, m.Warnings...), Codes: append([]Code{}, m.Codes...),
	}
}

// Log is the [Observer] that applies a policy, keeps what is said, and passes it on.
type Log struct {
	policy  Policy
	next    Observer
	looking bool

	mutex sync.Mutex
	said  Messages
}

// NewLog returns an empty log.
func NewLog(policy Policy, next Observer) *Log { return &Log{policy: policy, next: next} }

// Fork returns a log that starts with l's messages, and passes its later ones on to next.
func (l *Log) Fork(next Observer) *Log {
	return &Log{policy: l.policy, next: next, looking: l.looking, said: l.Messages()}
}

// Note implements [Observer].
func (l *Log) Note(text string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.said.Notes = append(l.said.Notes, text)
	l.next.Note(text)
}

// Warn implements [Observer].
func (l *Log) Warn(w Warning) {
	if slices.Contains(l.policy.Accept, w.Code) {
		l.Note(fmt.Sprintf("accepted: %s [%s]", w.Text, w.Code))
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.said.Warnings = append(l.said.Warnings, w.Text)
	l.said.Codes = append(l.said.Codes, w.Code)
	l.next.Warn(w)
}

// Progress implements [Observer].
func (l *Log) Progress(task string, done, total int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.next.Progress(task, done, total)
}

// Messages returns what has been said.
func (l *Log) Messages() Messages {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.said.clone()
}

// OnlyLook keeps the codes that stop a run from making an error, for a command that shows a scan and makes no volume.
// It must be called before the log is shared.
func (l *Log) OnlyLook() { l.looking = true }

// Stop returns the error with which a run ends, if a warning so far has a code that stops it.
func (l *Log) Stop() error {
	said := l.Messages()
	first := slices.IndexFunc(said.Codes, Code.Stops)
	if first < 0 {
		return nil
	}
	text := said.Warnings[first]
	if !l.policy.Strict {
		said.Codes = slices.DeleteFunc(said.Codes, func(c Code) bool { return !c.Stops() })
	}
	return fmt.Errorf("the result would be wrong: %s; to go on all the same, give --accept %s", text, l.accepting(said.Codes))
}

// Err returns an error if a warning has stopped the run, as any does if the policy is strict.
func (l *Log) Err() error {
	if err := l.Stop(); err != nil && !l.looking {
		return err
	}
	said := l.Messages()
	if !l.policy.Strict || len(said.Codes) == 0 {
		return nil
	}
	return fmt.Errorf("--strict stops at %s, starting with %q: mend the cause, or give --accept %s",
		Count(len(said.Codes), "warning"), said.Warnings[0], l.accepting(said.Codes))
}

// accepting returns the value of --accept with some more codes.
func (l *Log) accepting(more []Code) string {
	var codes []string
	for _, code := range slices.Concat(l.policy.Accept, more) {
		if !slices.Contains(codes, string(code)) {
			codes = append(codes, string(code))
		}
	}
	return strings.Join(codes, ",")
}
