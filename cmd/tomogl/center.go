package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/session"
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
	bind(cmd, except((*setting.Row).Arranges, scanGroups("overwrite", setting.MachineGroup))...)
	cmd.Flags().Lookup("center").Hidden = true
	return cmd
}

// plan returns the sweep of --sweep, which may be empty, and its centers.
func (f *centerFlags) plan() (sweep.Sweep, []float64, error) {
	switch {
	case f.sweep == "" && f.dir == "":
		return sweep.Sweep{}, nil, nil
	case f.sweep == "":
		return sweep.Sweep{}, nil, errors.New("-o is for the slices of a sweep: add --sweep FIRST:LAST:STEP, or leave it out")
	case f.dir == "":
		return sweep.Sweep{}, nil, errors.New("--sweep needs a folder for its slices: add -o DIR")
	}
	return sweep.Centers(f.sweep, f.dir)
}

func (f *centerFlags) run(ctx context.Context, c *console, args []string) error {
	c.OnlyLook()
	trials, centers, err := f.plan()
	if err != nil {
		return err
	}
	// The center in a config file that recon shares, or in a scanner's file, is what this command is to check.
	settings := setting.Center.Set(c.settings, setting.Number{Word: setting.Auto}, setting.Given)
	scan := session.New(args[0], settings.Resources().Memory)
	defer scan.Close()
	recipe, err := scan.Decide(ctx, settings, c)
	if err != nil {
		return err
	}
	if recipe.Axis == nil && recipe.Parts != nil {
		return errors.New("each of some stacked cones has a center of its own, as noted above: to search one closely, name that part alone")
	} else if recipe.Axis == nil {
		return errors.New("the poses give the axis in each view, so there is no center to find: leave out --vectors, or give --vectors none")
	}
	type trial struct {
		Center float64 `json:"center"`
		Path   string  `json:"file"`
	}
	written := []trial{}
	for i, center := range centers {
		written = append(written, trial{center, trials.Trials[i].Path})
	}
	if centers != nil {
		if err := writeSweep(ctx, c, scan, trials); err != nil {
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
		axissearch.Axis
		Sweep []trial `json:"sweep"`
	}{args[0], found, written})
}
