package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/session"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/sweep"
)

type sweepFlags struct {
	vary []string
	dir  string
}

func sweepCommand() *cobra.Command {
	f := &sweepFlags{}
	cmd := &cobra.Command{
		Use:   "sweep INPUT --vary FLAG=VALUES -o DIR/",
		Short: "Write one slice for each value of a setting, and a sheet of them all",
		Long: `Write one slice for each value of a setting, as TIFFs that sort in the values' order,
and sheet.png, which shows them all with their labels. The scan is read once.

The slice is the middle one of --slices, or of the scan. VALUES is FIRST:LAST:STEP with
both ends, or a list. Part the list with semicolons if its values have commas.`,
		Example: `  tomogl sweep scan.h5 --vary center=290:300:0.5 -o trials/
  tomogl sweep scan.h5 --phase paganin --vary delta-beta=50,100,200,500 -o trials/
  tomogl sweep scan.h5 --slices 800 --vary 'rings=none;all;dead,sorting' -o trials/`,
		Args: takes("INPUT"),
		RunE: action(f.run),
	}
	cmd.Flags().StringArrayVar(&f.vary, "vary", nil, "the setting and its values, as `FLAG=VALUES`")
	cmd.Flags().StringVarP(&f.dir, "output", "o", "", "the `DIR` for the slices and the sheet; it is made if it is missing")
	bind(cmd, except((*setting.Row).Arranges, scanGroups("overwrite", setting.MachineGroup))...)
	return cmd
}

func (f *sweepFlags) run(ctx context.Context, c *console, args []string) error {
	switch {
	case len(f.vary) != 1:
		return errors.New("a sweep varies one setting: give --vary FLAG=VALUES once, such as --vary center=290:300:0.5")
	case f.dir == "":
		return errors.New("a sweep needs a folder for its slices: add -o DIR/")
	}
	c.OnlyLook()
	s, err := sweep.Parse(f.vary[0], f.dir)
	if err != nil {
		return err
	}
	scan := session.New(args[0], c.settings.Resources().Memory-s.SheetMemory(c.settings))
	defer scan.Close()
	if err := writeSweep(ctx, c, scan, s); err != nil {
		return err
	}
	return c.result(fmt.Sprintf("wrote %s and %s\n", notice.Count(len(s.Trials), "slice"), s.Sheet), struct {
		Input   string        `json:"input"`
		Setting string        `json:"setting"`
		Trials  []sweep.Trial `json:"sweep"`
		Sheet   string        `json:"sheet"`
	}{args[0], s.Setting.Name, s.Trials, s.Sheet})
}

func writeSweep(ctx context.Context, c *console, scan *session.Session, s sweep.Sweep) error {
	opening := device.Start(device.RequestOf(c.settings))
	defer opening.Close()
	backend, err := opening.Wait(c)
	if err == nil {
		err = c.Err()
	}
	if err != nil {
		return err
	}
	return s.Write(ctx, scan, c.settings, backend, c.Log)
}
