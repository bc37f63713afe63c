package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/tomogl/tomogl/internal/notice"
)

// screen is the observer that writes to standard error.
type screen struct {
	stderr io.Writer
	quiet  bool // only warnings and failures are shown

	mutex   sync.Mutex
	bar     *progressbar.ProgressBar
	heading string // printed before the next line
}

// Note implements [notice.Observer].
func (s *screen) Note(text string) {
	if !s.quiet {
		s.printLine(text)
	}
}

// Warn implements [notice.Observer].
func (s *screen) Warn(w notice.Warning) { s.printLine(fmt.Sprintf("warning: %s [%s]", w.Text, w.Code)) }

// Begin names one of several scans before its first line. Even with --quiet, a warning must be seen to belong to it.
func (s *screen) Begin(heading string) {
	s.endProgress()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.heading = heading
}

// Fail tells why one of several scans failed.
func (s *screen) Fail(err error) { s.printLine("failed: " + err.Error()) }

func (s *screen) printLine(text string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.bar != nil {
		_ = s.bar.Clear() // a terminal that fails is no reason to stop
	}
	if s.heading != "" {
		text, s.heading = s.heading+"\n"+text, ""
	}
	fmt.Fprintln(s.stderr, text)
}

// Progress shows a bar for a task, on terminals only. It goes when done reaches total.
func (s *screen) Progress(task string, done, total int) {
	if file, ok := s.stderr.(*os.File); !ok || s.quiet || !term.IsTerminal(int(file.Fd())) {
		return
	}
	if done >= total {
		s.endProgress()
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.bar == nil {
		s.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(s.stderr),
			progressbar.OptionSetDescription(task), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true))
	}
	_ = s.bar.Set(done)
}

func (s *screen) endProgress() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.bar != nil {
		_ = s.bar.Clear()
		s.bar = nil
	}
}
