package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/cluster/batch"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

func prepareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prepare INPUT -o OUTPUT",
		Short: "Write a scan's corrected attenuation",
		Long: `Normalise and correct a scan as recon would, and write the attenuation as float32
with the axes angle, row, column, for tomogl or for another program.

The angles, the center and the geometry go with it. So recon needs only the flags for
its slices, such as --filter, and gives the bits that it would from the scan itself.`,
		Example: `  tomogl prepare scan.h5 --rings all --zingers auto -o clean.h5
  tomogl recon clean.h5 --filter hann -o slices/`,
		Args: takes("INPUT"),
		RunE: action(runPrepare),
	}
	var names []string
	for _, row := range setting.Table() {
		if row.Among(scanGroups("output", "save-shifts", "save-vectors", "overwrite", "sync", "threads", "memory", "scratch")...) &&
			!slices.Contains(decide.SliceSettings(), row) {
			names = append(names, row.Name)
		}
	}
	bind(cmd, names...)
	cmd.Flags().Lookup("output").Usage = "where the frames go: a .tif, .npy, .raw, .h5, .mrc or .zarr, " +
		"or a folder of TIFFs if it ends in /"
	return cmd
}

func runPrepare(ctx context.Context, c *console, args []string) error {
	_, err := stream.Target(c.settings)
	if err == nil {
		err = inventory.CheckRun(c.settings, args...)
	}
	if err != nil {
		return err
	}
	scan, recipe, err := decideAtTheDoor(ctx, args[0], decide.ForFrames(c.settings), nil, c.screen)
	if err != nil {
		return err
	}
	defer scan.Close()
	summary, err := recipe.Prepare(ctx)
	if err != nil {
		return err
	}
	return c.print(summary, summary.String()+"\n")
}

// decideAtTheDoor opens a scan through the Go library, and decides. The caller must close the scan.
func decideAtTheDoor(ctx context.Context, name string, settings setting.Values, on *tomogl.Device, to notice.Observer) (
	*tomogl.Scan, *tomogl.Recipe, error,
) {
	scan, err := tomogl.Open(ctx, name, tomogl.Options{
		Settings: config.Settings(settings), Device: on, Observer: batch.AtTheDoor(to),
	})
	if err != nil {
		return nil, nil, err
	}
	recipe, err := scan.Decide(ctx)
	if err != nil {
		_ = scan.Close() // it was only read
		return nil, nil, err
	}
	return scan, recipe, nil
}
