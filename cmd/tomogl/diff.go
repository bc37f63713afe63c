package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/compare"
)

func diffCommand() *cobra.Command {
	var tolerance, image string
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two saved volumes",
		Long: `Compare two saved volumes, in any formats, bit for bit.

The exit status is 1 if their shapes differ, or any sample does: in its bits, or
by more than --tolerance if that is given.`,
		Example: `  tomogl diff gpu.tif cpu.tif
  tomogl diff slices/ other.h5:/exchange/data --tolerance 1e-5 --image worst.png`,
		Args: takes("A", "B"),
		RunE: action(func(ctx context.Context, c *console, args []string) error {
			return runDiff(ctx, c, args, tolerance, image)
		}),
	}
	cmd.Flags().StringVar(&tolerance, "tolerance", "", "the largest absolute `DIFFERENCE` that counts as equal")
	cmd.Flags().StringVar(&image, "image", "",
		"write a `FILE`: a .png of the slice that differs most, or A - B in any of recon's output formats")
	bind(cmd, "shape", "input-dtype", "overwrite", "threads", "memory", setting.WarningGroup, setting.MessageGroup)
	return cmd
}

func runDiff(ctx context.Context, c *console, names []string, tolerance, image string) error {
	c.OnlyLook()
	diff := compare.Diff{Names: [2]string(names), Image: image, Settings: c.settings}
	if tolerance != "" {
		largest, err := units.ParseNumber(tolerance)
		if err != nil || largest < 0 {
			return fmt.Errorf("--tolerance %q: give a number that is not negative", tolerance)
		}
		diff.Tolerance = &largest
	}
	verdict, err := diff.Run(ctx, c.Log)
	if err != nil {
		return err
	}
	return c.verdict(verdict.Equal, verdict.String(), verdict)
}
