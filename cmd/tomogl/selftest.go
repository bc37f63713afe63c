package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/tools/bench"
)

func selftestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "selftest",
		Short: "Check that each kernel on each device gives the right bits",
		Long: `Run every kernel of every device, with each set of parameters that tuning may
choose, on small cases that are hard to get exactly right, and compare the bits
with plain Go's. The exit status is 1 if any kernel fails.`,
		Example: "  tomogl selftest\n  tomogl selftest --device 0 --kernel texture --require-hardware",
		Args:    takes(),
		RunE:    action(runSelftest),
	}
	config.Bind(cmd, "backend", "kernel", "device", "require-hardware", "threads", config.Messages)
	return cmd
}

// selectDevices returns the devices that the flags allow.
func selectDevices(c *console) ([]device.Entry, error) {
	entries, noGPU, err := device.Select(request(c.settings))
	if noGPU != nil {
		c.Note(noGPU.Error())
	}
	return entries, err
}

func runSelftest(ctx context.Context, c *console, _ []string) error {
	entries, err := selectDevices(c)
	if err != nil {
		return err
	}
	var results []bench.Tested
	var text strings.Builder
	passed := true
	for i, entry := range entries {
		c.Progress("testing", i, len(entries))
		result, err := bench.SelfTest(ctx, entry, c.settings.Threads)
		if err != nil {
			return err
		}
		results, passed = append(results, result), passed && result.Passed
		text.WriteString(result.String())
	}
	return c.verdict(passed, struct {
		Passed  bool           `json:"passed"`
		Devices []bench.Tested `json:"devices"`
		messages
	}{passed, results, c.messages()}, text.String())
}
