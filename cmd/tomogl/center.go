package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/sweep"
	"github.com/tomogl/tomogl/recon"
)

type centerFlags struct{ sweep, dir string }

func centerCommand() *cobra.Command {
	f := &centerFlags{}
	cmd := &cobra.Command{
		Use:   "center INPUT",
		Short: "Find the rotation axis, or write slices at trial centers",
		Long: `Find the column of the rotation axis, as recon does, and print it.

With --sweep, also write one slice for each trial center, so that the sharpest can
be picked by eye. The slice is the middle one of --slices, or of the scan.`,
		Example: `  tomogl center scan.h5
  tomogl center scan.h5 --json
  tomogl center scan.h5 --sweep 290:300:0.5 --slices 800 -o trials/`,
		Args: takes("INPUT"),
		RunE: action(f.run),
	}
	cmd.Flags().StringVar(&f.sweep, "sweep", "", "the trial centers, as `FIRST:LAST:STEP` with both ends")
	cmd.Flags().StringVarP(&f.dir, "output", "o", "", "the `DIR` for the slices of --sweep; it is made if it is missing")
	bind(cmd, scanGroups("overwrite", setting.MachineGroup)...)
	cmd.Flags().Lookup("center").Hidden = true
	return cmd
}

// trials returns those of --sweep, or none.
func (f *centerFlags) trials() ([]sweep.Trial, error) {
	switch {
	case f.sweep == "" && f.dir == "":
		return []sweep.Trial{}, nil
	case f.sweep == "":
		return nil, errors.New("-o is for the slices of a sweep: add --sweep FIRST:LAST:STEP, or leave it out")
	case f.dir == "":
		return nil, errors.New("--sweep needs a folder for its slices: add -o DIR")
	}
	return sweep.Parse(f.sweep, f.dir)
}

func (f *centerFlags) run(ctx context.Context, c *console, args []string) error {
	trials, err := f.trials()
	if err != nil {
		return err
	}
	// The center in a config file that recon shares, or in a scanner's file, is what this command is to check.
	settings := setting.Center.Set(c.settings, setting.Number{Word: setting.Auto}, setting.Given)
	recipe, err := decide.Open(ctx, args[0], settings, c)
	if err != nil {
		return err
	}
	defer recipe.Scan.Close()
	if len(trials) > 0 {
		if err := writeSweep(ctx, c, recipe, trials); err != nil {
			return err
		}
	}
	found := *recipe.Axis
	found.Center = recipe.Center
	if recipe.Tilt != 0 {
		found.Row = recon.Middle(recipe.Scan.Projections.Info().Shape[1])
	}
	return c.result(fmt.Sprintln(recipe.Center), struct {
		Input string `json:"input"`
		decide.Axis
		Sweep []sweep.Trial `json:"sweep"`
	}{args[0], found, trials})
}

func writeSweep(ctx context.Context, c *console, recipe *decide.Recipe, trials []sweep.Trial) error {
	opening := device.Start(device.RequestOf(c.settings))
	defer opening.Close()
	backend, err := opening.Wait(c)
	if err == nil {
		err = c.Err()
	}
	if err != nil {
		return err
	}
	return sweep.Write(ctx, recipe, backend, trials, c)
}
