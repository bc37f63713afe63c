// Package notice carries what a run tells its user: notes on decisions, warnings
// with stable codes, and progress.
package notice

import (
	"fmt"
	"strings"
)

// Warning says that something may be wrong. Programs look at its code, and people at its text.
type Warning struct {
	Code Code
	Text string
	// Setting names the one that mends it, where the code alone does not tell.
	Setting string
}

// Warningf returns the warning with this code and a formatted text.
func (c Code) Warningf(format string, args ...any) Warning {
	return Warning{Code: c, Text: fmt.Sprintf(format, args...)}
}

// Asked returns the warning that a file asks for a correction. The flag that makes it, with its value, may be empty.
func (c Code) Asked(file, what, flag string) Warning {
	w := c.Warningf("%s asks for %s, which is not applied", file, what)
	if flag != "" {
		w.Text += ": give " + flag
		w.Setting, _, _ = strings.Cut(strings.TrimPrefix(flag, "--"), " ")
	}
	return w
}

// Observer is told what a run has to say. It is used concurrently.
type Observer interface {
	// Note tells of a decision.
	Note(text string)
	// Warn tells of something that may be wrong.
	Warn(Warning)
	// Progress tells how far a task is. The last call has done equal to total.
	Progress(task string, done, total int)
}

// Silent is the [Observer] that drops everything.
type Silent struct{}

// Note implements [Observer].
func (Silent) Note(string) {}

// Warn implements [Observer].
func (Silent) Warn(Warning) {}

// Progress implements [Observer].
func (Silent) Progress(string, int, int) {}

// Teller words messages for an observer.
type Teller struct{ Observer }

// Notef tells of a decision.
func (t Teller) Notef(format string, args ...any) { t.Note(fmt.Sprintf(format, args...)) }

// Warnf tells of something that may be wrong.
func (t Teller) Warnf(code Code, format string, args ...any) { t.Warn(code.Warningf(format, args...)) }

// Count words a number of things, such as "1 view" or "3 views".
func Count[N int | int64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
