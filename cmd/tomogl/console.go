package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/version"
)

// console is a running command's settings and its ways to tell the user:
// results on standard output, everything else on standard error.
type console struct {
	settings       *config.Settings
	stdout, stderr io.Writer
	start          time.Time

	mutex           sync.Mutex
	notes, warnings []string // never nil, so that JSON shows lists
	bar             *progressbar.ProgressBar
	heading         string // printed before the next line
}

func newConsole(settings *config.Settings, stdout, stderr io.Writer) *console {
	return &console{settings: settings, stdout: stdout, stderr: stderr, start: time.Now(), notes: []string{}, warnings: []string{}}
}

// action makes a command's RunE from its work. It loads the settings, and fills
// in and applies the number of threads.
func action(run func(ctx context.Context, c *console, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		settings, err := config.Load(cmd)
		if err != nil {
			return err
		}
		if settings.Threads == 0 {
			settings.Threads = limits.Threads()
		}
		runtime.GOMAXPROCS(settings.Threads)
		c := newConsole(settings, cmd.OutOrStdout(), cmd.ErrOrStderr())
		defer c.endProgress()
		if err = run(cmd.Context(), c, args); errors.Is(err, context.Canceled) {
			return errors.New("interrupted")
		}
		return err
	}
}

// Note tells the user of a decision.
func (c *console) Note(text string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.notes = append(c.notes, text)
	if !c.settings.Quiet {
		c.printLine(text)
	}
}

// Warn tells the user of something that may be wrong.
func (c *console) Warn(text string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.warnings = append(c.warnings, text)
	c.printLine("warning: " + text)
}

func (c *console) printLine(text string) {
	if c.bar != nil {
		_ = c.bar.Clear() // a terminal that fails is no reason to stop
	}
	if c.heading != "" {
		text, c.heading = c.heading+"\n"+text, ""
	}
	fmt.Fprintln(c.stderr, text)
}

// Progress shows a bar for a task, on terminals only. It goes when done reaches total.
func (c *console) Progress(task string, done, total int) {
	if file, ok := c.stderr.(*os.File); !ok || c.settings.Quiet || !term.IsTerminal(int(file.Fd())) {
		return
	}
	if done >= total {
		c.endProgress()
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.bar == nil {
		c.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(c.stderr), progressbar.OptionSetDescription(task),
			progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true))
	}
	_ = c.bar.Set(done)
}

func (c *console) endProgress() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.bar != nil {
		_ = c.bar.Clear()
		c.bar = nil
	}
}

// messages are the keys that all JSON results have: the version, and what went to standard error.
type messages struct {
	Version  string   `json:"version"`
	Notes    []string `json:"notes"`
	Warnings []string `json:"warnings"`
}

func (c *console) messages() messages {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return messages{version.Text(), c.notes, c.warnings}
}

// result prints a command's result: value with --json, else text.
func (c *console) result(value any, text string) error {
	c.endProgress()
	if c.settings.JSON {
		return printJSON(c.stdout, value)
	}
	_, err := io.WriteString(c.stdout, text)
	return err
}

// verdict prints the result of a comparison, and makes the exit status 1 unless it found its sides equal.
func (c *console) verdict(equal bool, value any, text string) error {
	if err := c.result(value, text); err != nil || equal {
		return err
	}
	return errDifferent
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
