package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/report/junit"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/bench"
)

func benchCommand() *cobra.Command {
	var size bench.Size
	var usable bool
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Test and time every kernel, and the whole pipeline",
		Long: `Make one report on this machine. For each device it has the self-test, each
kernel's rate with a comparison of its bits to the CPU's at full size, and the rate
from file to file, with each stage's share. A GPU is timed by its own clock.

A GU is 1e9 pixel-view updates, counted as side x side x views for each slice.
The rows of the Fourier and the hierarchical method count those that backprojection
would need, and that of SIRT those of each projection and backprojection.
Software renderers and the plain Go kernel are timed only if a flag asks for them.
The exit status is 1 if any bit is wrong.`,
		Example: `  tomogl bench
  tomogl bench --require-hardware --json > report.json
  tomogl bench --columns 2048 --rows 256 --scratch /dev/shm`,
		Args: takes(),
	}
	cmd.Flags().IntVar(&size.Columns, "columns", 0, "the detector's width, `N` pixels; by default 2048 with a hardware GPU, 256 with a software one, else 1024")
	cmd.Flags().IntVar(&size.Views, "views", 0, "the number `N` of views; by default that of the columns")
	cmd.Flags().IntVar(&size.Rows, "rows", 64, "the number `N` of slices from file to file; kernels are timed on up to 32 of them")
	bind(cmd, setting.MachineGroup, "overwrite", setting.MessageGroup)
	usableFlag(cmd, &usable)
	withJUnit(cmd, func(ctx context.Context, c *console, _ []string) ([]junit.Suite, error) {
		return runBench(ctx, c, size, usable)
	})
	return cmd
}

func runBench(ctx context.Context, c *console, size bench.Size, usableIsEnough bool) (suites []junit.Suite, err error) {
	entries, err := selectDevices(c)
	if err != nil {
		return nil, err
	}
	if entries[len(entries)-1].Backend == "cpu" { // no flag asked for a GPU
		entries = slices.DeleteFunc(entries, func(e device.Entry) bool {
			software := e.Backend == "gpu" && !e.Hardware
			if software {
				c.Note(e.Title() + ", is left out: --backend gpu times it")
			}
			return software
		})
	}
	report, err := bench.Run(ctx, entries, size, c.settings, c)
	for _, d := range report.Devices {
		suites = append(suites, d.Suite(usableIsEnough))
	}
	if err != nil {
		return suites, err
	}
	return suites, c.verdict(report.Passed || report.Usable && usableIsEnough, report.String(), report)
}
