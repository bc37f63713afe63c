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
	// Accept lists the warnings that become notes.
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
	policy Policy
	next   Observer

	mutex sync.Mutex
	said  Messages
}

// NewLog returns an empty log.
func NewLog(policy Policy, next Observer) *Log { return &Log{policy: policy, next: next} }

// Fork returns a log that starts with l's messages, and passes its later ones on to next.
func (l *Log) Fork(next Observer) *Log { return &Log{policy: l.policy, next: next, said: l.Messages()} }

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

// Err returns an error if the policy is strict and there has been a warning.
func (l *Log) Err() error {
	said := l.Messages()
	if !l.policy.Strict || len(said.Codes) == 0 {
		return nil
	}
	var codes []string
	for _, code := range slices.Concat(l.policy.Accept, said.Codes) {
		if !slices.Contains(codes, string(code)) {
			codes = append(codes, string(code))
		}
	}
	return fmt.Errorf("--strict stops at %s, starting with %q: mend the cause, or give --accept %s",
		Count(len(said.Codes), "warning"), said.Warnings[0], strings.Join(codes, ","))
}
