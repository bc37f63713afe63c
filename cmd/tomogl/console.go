package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/format/jsonobject"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/limits"
)

// console is a running command's settings and its ways to tell the user.
// Results go to standard output, and all that it is told as an observer to the screen.
type console struct {
	*notice.Log
	settings setting.Values
	screen   *screen
	stdout   io.Writer
	start    time.Time
}

// action makes a command's RunE from its work.
func action(run func(ctx context.Context, c *console, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		loaded, err := config.Load(cmd.Flags())
		if err != nil {
			return err
		}
		settings := setting.Values(loaded)
		confine(settings.Resources())
		defer isa.Limit(setting.Kernel.In(settings))()
		shown := &screen{stderr: cmd.ErrOrStderr(), quiet: setting.Quiet.In(settings)}
		defer shown.endProgress()
		c := &console{notice.NewLog(settings.Policy(), shown), settings, shown, cmd.OutOrStdout(), time.Now()}
		if setting.Join.In(settings) && cmd.Flags().Lookup(setting.Join.Name) != nil && len(args) > 1 {
			args = []string{strings.Join(args, input.Apart)}
		}
		err = run(cmd.Context(), c, args)
		if errors.Is(err, context.Canceled) {
			return errors.New("interrupted")
		}
		return err
	}
}

// confine keeps Go's runtime to the resources of the process's one run. No other package changes its settings.
func confine(resources limits.Resources) {
	const runtimeOwn = 24 << 20
	runtime.GOMAXPROCS(resources.Threads)
	// On Linux the slabs, which are most of the budget, lie outside the collector's heap.
	if runtime.GOOS == "linux" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(resources.Memory/2 + runtimeOwn)
	}
}

// print prints a command's result: value with --json, else text.
func (c *console) print(value any, text string) error {
	c.screen.endProgress()
	if setting.JSON.In(c.settings) {
		return printJSON(c.stdout, value)
	}
	_, err := io.WriteString(c.stdout, text)
	return err
}

// result is print for the object that has the members of some values, and then the console's messages.
// With --strict it prints nothing after a warning.
func (c *console) result(text string, values ...any) error {
	if err := c.Err(); err != nil {
		return err
	}
	return c.print(append(jsonobject.Joined(values), c.Messages()), text)
}

// verdict prints the result of a comparison, and makes the exit status 1 unless it found its sides equal.
func (c *console) verdict(equal bool, text string, values ...any) error {
	if err := c.result(text, values...); err != nil || equal {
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
