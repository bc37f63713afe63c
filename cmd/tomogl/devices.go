package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/setting"
)

func devicesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "devices",
		Short: "List what can compute here",
		Long: `List the OpenGL devices and the CPU, with their kernels. --device takes the name
before the colon. The backend auto never uses a software renderer.`,
		Example: "  tomogl devices\n  tomogl devices --require-hardware --json",
		Args:    takes(),
		RunE:    action(runDevices),
	}
	bind(cmd, "require-hardware", setting.MessageGroup)
	return cmd
}

func runDevices(_ context.Context, c *console, _ []string) error {
	entries, noGPU := device.List()
	if noGPU != nil {
		c.Note(noGPU.Error())
	}
	hardware := slices.ContainsFunc(entries, func(e device.Entry) bool { return e.Hardware })
	if setting.RequireHardware.In(c.settings) && !hardware {
		return errors.New("--require-hardware needs a hardware GPU, and there is none: leave the flag out to see what there is")
	}
	var text strings.Builder
	for _, entry := range entries {
		fmt.Fprintln(&text, entry.Title())
		if entry.Backend == "gpu" {
			fmt.Fprintf(&text, "  OpenGL %s, by %s, through %s\n", entry.Driver, entry.Vendor, entry.Platform)
		} else {
			fmt.Fprintf(&text, "  threads: %d\n", c.settings.Threads())
		}
		fmt.Fprintf(&text, "  kernels: %s\n", strings.Join(entry.Kernels, ", "))
	}
	return c.result(text.String(), struct {
		Devices []device.Entry `json:"devices"`
	}{entries})
}
