package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/cluster/batch"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

func reconCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recon INPUT... -o OUTPUT",
		Short: "Reconstruct a scan",
		Long: `Reconstruct a scan by filtered backprojection, in slabs that fit the memory.

INPUT is a TIFF, NPY, MRC, EDF, FITS, HDF5 or raw file, FILE:/path for a dataset
in an HDF5 file, a folder of frames, or a pattern in quotes. Every guess is printed.

For several scans, OUTPUT is a folder that gets a folder of slices for each, or a
pattern with {name}, {parent}, {entry} or {index}. One that fails does not stop the rest.
--join makes one volume of them instead, and --series a volume for each window of views.`,
		Example: `  tomogl recon scan.h5 -o slices/ --report report.html
  tomogl recon sinogram.tif --center 295.5 -o slice.tif --preview slice.png
  tomogl recon 'frames/p_*.tif' --flats 'frames/flat_*.tif' --darks frames/dark.tif --angles 0:360 -o volume.zarr
  tomogl recon scan.nxs --slices 1000:1100 --bin 2 --dtype uint16 -o part.h5
  tomogl recon night/*.h5 -o 'volumes/{name}.zarr' --preview 'volumes/{name}.png'`,
		Args: takesInputs,
		RunE: action(runRecon),
	}
	bind(cmd, scanGroups(setting.OutputGroup, setting.MachineGroup, setting.ShardGroup)...)
	return cmd
}

// scanGroups returns the groups of settings that decide a recipe, followed by some more settings.
func scanGroups(more ...string) []string {
	return append([]string{
		setting.InputGroup, setting.SelectionGroup, setting.SliceGroup, setting.IterationGroup, setting.CorrectionGroup,
		setting.WarningGroup, setting.MessageGroup,
	}, more...)
}

// takesInputs checks that a command has at least one INPUT.
func takesInputs(cmd *cobra.Command, args []string) error {
	return takes("INPUT")(cmd, args[:min(1, len(args))])
}

func runRecon(ctx context.Context, c *console, inputs []string) error {
	if _, err := stream.Target(c.settings); err != nil {
		return err
	}
	scans, err := batch.Plan(ctx, inputs, c.settings)
	if err != nil {
		return err
	}
	if len(scans) == 1 {
		summary, err := scans[0].Reconstruct(ctx, c.settings, nil, c.screen)
		if err != nil {
			return err
		}
		return c.print(summary, summary.String()+"\n")
	}
	result, err := batch.Run(ctx, scans, c.settings, c.screen)
	if err == nil {
		err = c.print(result, result.String())
	}
	if err == nil && result.Error != "" {
		return reportedError{errors.New(result.Error)}
	}
	return err
}
