package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/job"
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
	config.Bind(cmd, config.Input, config.Selection, config.Corrections, config.Slice, "overwrite", config.Machine, config.Messages)
	cmd.Flags().Lookup("center").Hidden = true
	return cmd
}

// trials returns those of --sweep, or none.
func (f *centerFlags) trials() ([]job.Trial, error) {
	switch {
	case f.sweep == "" && f.dir == "":
		return []job.Trial{}, nil
	case f.sweep == "":
		return nil, errors.New("-o is for the slices of a sweep: add --sweep FIRST:LAST:STEP, or leave it out")
	case f.dir == "":
		return nil, errors.New("--sweep needs a folder for its slices: add -o DIR")
	}
	return job.ParseSweep(f.sweep, f.dir)
}

func (f *centerFlags) run(ctx context.Context, c *console, args []string) error {
	trials, err := f.trials()
	if err != nil {
		return err
	}
	// The center in a config file that recon shares, or in a scanner's file, is what this command is to check.
	if err := c.settings.Set("center", config.Auto); err != nil {
		return err
	}
	j, err := job.Open(ctx, args[0], c.settings, c)
	if err != nil {
		return err
	}
	defer j.Close()
	if len(trials) > 0 {
		if err := f.write(ctx, c, j, trials); err != nil {
			return err
		}
	}
	found := *j.Axis
	if found.Center = j.Center; j.Tilt != 0 {
		found.Row = recon.Middle(j.Scan.Projections.Info().Shape[1])
	}
	return c.result(struct {
		Input string `json:"input"`
		job.Axis
		Sweep []job.Trial `json:"sweep"`
		messages
	}{j.Input, found, trials, c.messages()}, fmt.Sprintln(j.Center))
}

func (f *centerFlags) write(ctx context.Context, c *console, j *job.Job, trials []job.Trial) error {
	opening := c.openBackend(request(c.settings))
	defer opening.close()
	backend, err := opening.wait()
	if err != nil {
		return err
	}
	row, err := j.Sweep(ctx, backend, trials)
	if err == nil {
		c.Note(fmt.Sprintf("sweep: wrote the slice of row %d at each center from %g to %g in %s", row, trials[0].Center, trials[len(trials)-1].Center, f.dir))
	}
	return err
}
