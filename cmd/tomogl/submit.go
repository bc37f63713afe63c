package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/cluster/submit"
	"github.com/tomogl/tomogl/internal/setting"
)

func submitCommand() *cobra.Command {
	var request submit.Request
	cmd := &cobra.Command{
		Use:   "submit INPUT -o OUTPUT",
		Short: "Reconstruct a scan as a Slurm job array",
		Long: `Decide the center, tilt and signal here, once. Then queue a Slurm job array
whose tasks each make a shard of a folder or Zarr output, and a job that checks
and finishes the output when they have ended. A task that is requeued resumes.

It takes the flags of recon. With --resume it queues only the shards that are missing.`,
		Example: `  tomogl submit scan.h5 -o volume.zarr --shards 8 --partition gpu --gpus 1 --cpus 8 --time 20
  tomogl submit scan.h5 -o slices/ --cpus 32 --sbatch-arg=--constraint=avx512 --dry-run`,
		Args: takes("INPUT"),
	}
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "print the script, and queue nothing")
	cmd.Flags().StringArrayVar(&request.Extra, "sbatch-arg", nil,
		"one more `OPTION` for sbatch, as --name or --name=value; may be repeated")
	bind(cmd, scanGroups(setting.OutputGroup, setting.MachineGroup, setting.SlurmGroup)...)
	cmd.RunE = action(func(ctx context.Context, c *console, args []string) error {
		request.Input, request.Settings = args[0], c.settings
		submission, err := submit.Run(ctx, request, c.Log)
		if err != nil {
			return err
		}
		return c.result(submission.String(), submission.Recipe, submission)
	})
	return cmd
}
