package view

import (
	"context"
	"sync"

	"github.com/tomogl/tomogl/internal/notice"
)

// Activity is what the server is busy with.
type Activity struct {
	Task  string `json:"task"`
	Done  int    `json:"done"`
	Total int    `json:"total"`
	// Run is the last run of the whole volume, or nil.
	Run *run `json:"run"`
}

type run struct {
	State    string   `json:"state"` // running, done, failed or cancelled
	Text     string   `json:"text"`
	Warnings []string `json:"warnings"`
	cancel   context.CancelFunc
}

// activity is an [Activity] that goroutines share. Its runs are replaced, and never changed.
type activity struct {
	mutex sync.Mutex
	state Activity
}

func (a *activity) now() Activity {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.state
}

func (a *activity) progress(task string, done, total int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.state.Task, a.state.Done, a.state.Total = task, done, total
}

func (a *activity) setRun(r run) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.state = Activity{Run: &r}
}

// hearing is the observer of one request. It must be behind a [notice.Log], which takes turns.
type hearing struct {
	Notes    []string `json:"notes"`
	Warnings []remark `json:"warnings"`
	activity *activity
}

func (h *hearing) Note(text string)      { h.Notes = append(h.Notes, text) }
func (h *hearing) Warn(w notice.Warning) { h.Warnings = append(h.Warnings, remarkOf(w)) }

func (h *hearing) Progress(task string, done, total int) { h.activity.progress(task, done, total) }
