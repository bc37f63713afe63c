package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/report/junit"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/bench"
)

func selftestCommand() *cobra.Command {
	var usable bool
	cmd := &cobra.Command{
		Use:   "selftest",
		Short: "Check that each kernel on each device gives the right bits",
		Long: `Run every kernel of every device, with each set of parameters that tuning may
choose, on small cases that are hard to get exactly right, and compare the bits
with plain Go's. The exit status is 1 if any kernel fails.

A machine without OpenGL passes on its CPU alone, unless --backend gpu is given.`,
		Example: `  tomogl selftest
  tomogl selftest --backend gpu --usable --junit selftest.xml
  tomogl selftest --device 0 --kernel texture --require-hardware`,
		Args: takes(),
	}
	bind(cmd, "backend", "kernel", "device", "require-hardware", "threads", "overwrite", setting.MessageGroup)
	usableFlag(cmd, &usable)
	withJUnit(cmd, func(ctx context.Context, c *console, _ []string) ([]junit.Suite, error) {
		return runSelftest(ctx, c, usable)
	})
	return cmd
}

// selectDevices returns the devices that the flags allow.
func selectDevices(c *console) ([]device.Entry, error) {
	entries, noGPU, err := device.Select(device.RequestOf(c.settings))
	if noGPU != nil {
		c.Note(noGPU.Error())
	}
	return entries, err
}

func runSelftest(ctx context.Context, c *console, usableIsEnough bool) (suites []junit.Suite, err error) {
	entries, err := selectDevices(c)
	if err != nil {
		return nil, err
	}
	var results []bench.Tested
	var text strings.Builder
	passed, usable := true, true
	for i, entry := range entries {
		c.Progress("testing", i, len(entries))
		result, err := bench.SelfTest(ctx, entry, c.settings.Threads())
		if err != nil {
			return suites, err
		}
		results, suites = append(results, result), append(suites, result.Suite(usableIsEnough))
		passed, usable = passed && result.Passed, usable && result.Usable
		text.WriteString(result.String())
	}
	return suites, c.verdict(passed || usable && usableIsEnough, text.String(), struct {
		Passed  bool           `json:"passed"`
		Usable  bool           `json:"usable"`
		Devices []bench.Tested `json:"devices"`
	}{passed, usable, results})
}
