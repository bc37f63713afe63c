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
	"github.com/tomogl/tomogl/internal/tools/simulate"
)

func projectCommand() *cobra.Command {
	var counts project.Counts
	cmd := &cobra.Command{
		Use:   "project VOLUME -o OUTPUT",
		Short: "Project a slice or a volume into a scan",
		Long: `Write the attenuation that a parallel, fan or cone scan of a volume would measure, as
float32 with the axes angle, row, column. A lone slice gives a sinogram.

The axis runs through the middle of the slices, and on a circle each has a detector row.
Any trajectory that recon takes will do, and any size of voxel. The angles, the center,
the geometry and the grid go with the scan, so recon needs no flags for it.`,
		Example: `  tomogl project slice.tif -o sinogram.tif --angles 0:180 --views 360
  tomogl project volume.h5 -o cone.h5 --geometry cone --source-axis 100mm --source-detector 500mm
  tomogl project volume.h5 -o scan.h5 --vectors poses.txt --voxel-size 50um --rows 256 --columns 512`,
		Args: takes("VOLUME"),
	}
	cmd.RunE = action(func(ctx context.Context, c *console, args []string) error {
		for flag, count := range map[string]int{"views": counts.Views, "rows": counts.Rows, "columns": counts.Columns} {
			if cmd.Flags().Changed(flag) && count == 0 {
				return errors.New("--views, --rows and --columns must each be at least 1")
			}
		}
		on := device.Start(device.RequestOf(c.settings))
		defer on.Close()
		job, err := project.Open(ctx, args[0], c.settings, counts, c.Log)
		if err != nil {
			return err
		}
		defer job.Close()
		if err := job.Write(ctx, on); err != nil {
			return err
		}
		return c.result(fmt.Sprintf("wrote %s: %s attenuation\n", setting.Output.In(c.settings), units.FormatShape(job.Shape())), job)
	})
	cmd.Flags().IntVar(&counts.Views, "views", 0, "the number `N` of views in a range of angles; by default 360, and that in each turn of a helix's own angles")
	cmd.Flags().IntVar(&counts.Rows, "rows", 0, "the detector's height, `N` pixels; by default one for each slice, or what holds the object, or for a helix 1.5 pitches")
	cmd.Flags().IntVar(&counts.Columns, "columns", 0, "the detector's width, `N` pixels; by default the slice's, or what holds the object in every view")
	names := []string{
		"angles", "endpoint", "angle-unit", "shape", "input-dtype", "center", "voxel-size", "height", "origin", "water",
		"output", "overwrite", "sync", setting.MachineGroup, setting.WarningGroup, setting.MessageGroup,
	}
	for _, row := range simulate.BenchRows() {
		names = append(names, row.Name)
	}
	bind(cmd, names...)
	for _, row := range simulate.BenchRows() {
		cmd.Flags().Lookup(row.Name).Usage = madeUsage(row)
	}
	for name, usage := range map[string]string{
		"angles":     "the views' angles, as `START:STOP` without STOP or in a file; by default 0:180, for fan, cone and laminography 0:360, and for a helix all that the volume needs",
		"center":     "the `COLUMN` of the rotation axis; auto is the middle",
		"pixel-size": "a detector pixel's `LENGTH`, or WIDTH,HEIGHT, for values per cm; auto follows the volume's own voxels, else none, or 0.2mm if any other length is in use",
		"voxel-size": "the `LENGTH` of the volume's cubic voxels; auto is the volume's own, else a pixel's width at the axis",
		"height":     "the number `N` of the volume's slices, as a check",
		"origin":     "the volume's middle as `X,Y,Z` in mm, from where the central ray meets the axis",
		"water":      "water's attenuation, a `VALUE`, for a volume in Hounsfield units; by default the one that made it",
		"output":     "the scan's `PATH`, in any of recon's output formats",
	} {
		cmd.Flags().Lookup(name).Usage = usage
	}
	return cmd
}
