package tomogl

import "github.com/tomogl/tomogl/internal/notice"

// Observer is told what a run has to say, as it happens. Any of its functions may be nil.
// One run calls them one at a time, but from any goroutine.
type Observer struct {
	// Note tells of a decision.
	Note func(text string)
	// Warn tells of something that may be wrong.
	Warn func(Warning)
	// Progress tells how far a task is. Its last call has done equal to total.
	Progress func(task string, done, total int)
}

// Warning says that something may be wrong.
type Warning struct {
	// Code is one of those in docs/reference/warnings.md, such as "truncated". It keeps its meaning in every version.
	Code string
	// Text is for people, and its words may change.
	Text string
}

// adapter is an Observer as the engine calls it.
type adapter struct{ to Observer }

func (a adapter) Note(text string) {
	if a.to.Note != nil {
		a.to.Note(text)
	}
}

func (a adapter) Warn(w notice.Warning) {
	if a.to.Warn != nil {
		a.to.Warn(Warning{string(w.Code), w.Text})
	}
}

func (a adapter) Progress(task string, done, total int) {
	if a.to.Progress != nil {
		a.to.Progress(task, done, total)
	}
}
