package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/arith/isa"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/report/junit"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/compare"
)

func compareCommand() *cobra.Command {
	var image string
	cmd := &cobra.Command{
		Use:   "compare INPUT",
		Short: "Reconstruct on the GPU and on the CPU, and compare the bits",
		Long: `Reconstruct a scan on the GPU and on the CPU, count the samples that differ, and
measure both against the float64 reference on a stated sample. If any differ, name
the first stage whose output does: normalise, filter, quantise or backproject.

Any GL device counts as the GPU, unless --require-hardware is given. --kernel
applies to the side that has it. --backend cpu compares two CPU kernels instead.
The exit status is 1 if any sample differs, or if the GPU is not usable.`,
		Example: `  tomogl compare sinogram.tif --center 295.5 --image difference.png
  tomogl compare scan.h5 --slices 0:64 --kernel alu --require-hardware --json`,
		Args: takes("INPUT"),
	}
	bind(cmd, scanGroups(setting.MachineGroup, "overwrite")...)
	cmd.Flags().StringVar(&image, "image", "", "draw the slice that differs most, and the difference, in a `FILE.png`")
	withJUnit(cmd, func(ctx context.Context, c *console, args []string) ([]junit.Suite, error) {
		return runCompare(ctx, c, args[0], image)
	})
	return cmd
}

// comparedRequests returns the two sides that the settings ask for.
func comparedRequests(c *console) (first, second device.Request, err error) {
	first, second = device.RequestOf(c.settings), device.Request{
		Backend: "cpu", Threads: c.settings.Threads(),
	}
	switch first.Backend {
	case "reference":
		return first, second, errors.New("compare always measures against the reference: leave out --backend reference")
	case "cpu":
		second.Kernel = "generic"
		c.Warn(notice.NoGPU.Warningf("--backend cpu compares two CPU kernels, and no GPU"))
	default:
		first.Backend, first.Examine = "gpu", true
		if slices.Contains(isa.Names(), first.Kernel) {
			first.Kernel, second.Kernel = setting.Auto, first.Kernel
		}
	}
	return first, second, nil
}

func runCompare(ctx context.Context, c *console, name, image string) ([]junit.Suite, error) {
	c.OnlyLook()
	if image != "" && !strings.EqualFold(filepath.Ext(image), ".png") {
		return nil, fmt.Errorf("--image %s: the name must end in .png", image)
	}
	first, second, err := comparedRequests(c)
	if err != nil {
		return nil, err
	}
	openings := [2]*device.Opening{device.Start(first), device.Start(second)}
	defer openings[0].Close()
	defer openings[1].Close()
	recipe, err := decide.Open(ctx, name, c.settings, c)
	if err != nil {
		return nil, err
	}
	defer recipe.Scan.Close()
	var picture *output.File
	if image != "" {
		picture = &output.File{Path: image, Overwrite: setting.Overwrite.In(c.settings)}
		all := inventory.Read(c.settings, recipe.Scan.Files...)
		all.Small = []output.File{*picture}
		if err := all.Check(); err != nil {
			return nil, err
		}
	}
	var backends [2]*device.Opened
	for i, o := range openings {
		if backends[i], err = o.Wait(c); err != nil {
			return nil, err
		}
	}
	if err := c.Err(); err != nil {
		return nil, err
	}
	report, err := compare.Backends(ctx, recipe, backends[0], backends[1], picture, c)
	if err != nil {
		return nil, err
	}
	result := struct {
		Equal bool `json:"equal"`
		compare.Report
		Seconds float64 `json:"seconds"`
	}{report.Differing == 0, report, time.Since(c.start).Seconds()}
	return []junit.Suite{report.Suite(name)}, c.verdict(report.Passed(), report.String(), result, recipe)
}
