package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/project"
)

func projectCommand() *cobra.Command {
	var views, columns int
	cmd := &cobra.Command{
		Use:   "project VOLUME -o OUTPUT",
		Short: "Project a slice or a volume into a scan",
		Long: `Write the attenuation that a parallel, fan or cone scan of a volume would measure, as
float32 with the axes angle, row, column. A lone slice gives a sinogram.

The slices are square, with the axis in their middle, and each has a detector row. The
angles, the center and the geometry go with the scan, so recon needs no flags for it.`,
		Example: `  tomogl project slice.tif -o sinogram.tif --angles 0:180 --views 360
  tomogl project volume.h5 -o cone.h5 --geometry cone --source-axis 100mm --source-detector 500mm`,
		Args: takes("VOLUME"),
	}
	cmd.RunE = action(func(ctx context.Context, c *console, args []string) error {
		if cmd.Flags().Changed("views") && views == 0 || cmd.Flags().Changed("columns") && columns == 0 {
			return errors.New("--views and --columns must each be at least 1")
		}
		on := device.Start(device.RequestOf(c.settings))
		defer on.Close()
		job, err := project.Open(ctx, args[0], c.settings, views, columns, c.Log)
		if err != nil {
			return err
		}
		defer job.Close()
		if err := job.Write(ctx, on); err != nil {
			return err
		}
		return c.result(fmt.Sprintf("wrote %s: %s attenuation\n", setting.Output.In(c.settings), units.FormatShape(job.Shape())), job)
	})
	cmd.Flags().IntVar(&views, "views", 0, "the number `N` of views in a range of angles; by default 360")
	cmd.Flags().IntVar(&columns, "columns", 0, "the detector's width, `N` pixels; by default the slice's, or what holds the object in every view")
	bind(cmd, "angles", "endpoint", "angle-unit", "shape", "input-dtype", "center", "geometry", "source-axis", "source-detector",
		"pixel-size", "center-row", "output", "overwrite", "sync", setting.MachineGroup, setting.WarningGroup, setting.MessageGroup)
	for name, usage := range map[string]string{
		"angles":          "the views' angles, as `START:STOP` without STOP or in a file; by default 0:180, and for fan and cone 0:360",
		"center":          "the `COLUMN` of the rotation axis; auto is the middle",
		"geometry":        "the `BEAM`: parallel, fan or cone; auto is parallel",
		"source-axis":     "the `LENGTH` from the source of a fan or cone beam to the axis; auto is 400mm",
		"source-detector": "the `LENGTH` from that source to the detector; auto is 900mm",
		"pixel-size":      "a detector pixel's `LENGTH`, for values per cm; auto follows the volume's own voxels, else none, or for fan and cone 0.2mm",
		"center-row":      "the `ROW` that a cone beam's central ray meets; auto is the middle",
		"output":          "the scan's `PATH`, in any of recon's output formats",
	} {
		cmd.Flags().Lookup(name).Usage = usage
	}
	return cmd
}
