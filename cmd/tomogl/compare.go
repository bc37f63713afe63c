package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/job"
	"github.com/tomogl/tomogl/internal/tools/compare"
)

func compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare INPUT",
		Short: "Reconstruct on the GPU and on the CPU, and compare the bits",
		Long: `Reconstruct a scan on the GPU and on the CPU, count the samples that differ, and
measure both against the float64 reference on a stated sample. Nothing is written.

Any GL device counts as the GPU, unless --require-hardware is given. --kernel
applies to the side that has it. --backend cpu compares two CPU kernels instead.
The exit status is 1 if any sample differs.`,
		Example: `  tomogl compare sinogram.tif --center 295.5
  tomogl compare scan.h5 --slices 0:64 --kernel alu --require-hardware --json`,
		Args: takes("INPUT"),
		RunE: action(runCompare),
	}
	config.Bind(cmd, config.Input, config.Selection, config.Slice, config.Corrections, config.Machine, config.Messages)
	return cmd
}

// comparedRequests returns the two sides that the settings ask for.
func comparedRequests(c *console) (first, second device.Request, err error) {
	first, second = request(c.settings), device.Request{Backend: "cpu", Threads: c.settings.Threads}
	switch first.Backend {
	case "reference":
		return first, second, errors.New("compare always measures against the reference: leave out --backend reference")
	case "cpu":
		second.Kernel = "generic"
		c.Warn("--backend cpu compares two CPU kernels, and no GPU")
	default:
		first.Backend = "gpu"
		if slices.Contains(config.CPUKernels, first.Kernel) {
			first.Kernel, second.Kernel = config.Auto, first.Kernel
		}
	}
	return first, second, nil
}

func runCompare(ctx context.Context, c *console, args []string) error {
	first, second, err := comparedRequests(c)
	if err != nil {
		return err
	}
	openings := [2]*opening{c.openBackend(first), c.openBackend(second)}
	defer openings[0].close()
	defer openings[1].close()
	j, err := job.Open(ctx, args[0], c.settings, c)
	if err != nil {
		return err
	}
	defer j.Close()
	var backends [2]*device.Opened
	for i, o := range openings {
		if backends[i], err = o.wait(); err != nil {
			return err
		}
	}
	report, err := compare.Backends(ctx, j, backends[0], backends[1])
	if err != nil {
		return err
	}
	return c.verdict(report.Differing == 0, struct {
		Equal bool `json:"equal"`
		compare.Report
		job.Decisions
		Seconds float64 `json:"seconds"`
		messages
	}{report.Differing == 0, report, j.Decisions, time.Since(c.start).Seconds(), c.messages()}, report.String())
}
