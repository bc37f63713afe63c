package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/job"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/report/preview"
	"github.com/tomogl/tomogl/internal/tools/compare"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// differ is one run of tomogl diff.
type differ struct {
	tolerance, image string
	*console
	a, b   stack.Stack
	inputs []string
}

func diffCommand() *cobra.Command {
	d := &differ{}
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two saved volumes",
		Long: `Compare two saved volumes, in any formats, bit for bit.

The exit status is 1 if their shapes differ, or any sample does: in its bits, or
by more than --tolerance if that is given.`,
		Example: `  tomogl diff gpu.tif cpu.tif
  tomogl diff slices/ other.h5:/exchange/data --tolerance 1e-5 --image worst.png`,
		Args: takes("A", "B"),
		RunE: action(d.run),
	}
	cmd.Flags().StringVar(&d.tolerance, "tolerance", "", "the largest absolute `DIFFERENCE` that counts as equal")
	cmd.Flags().StringVar(&d.image, "image", "", "write a `FILE`: a .png of the slice that differs most, or A - B in any of recon's output formats")
	config.Bind(cmd, "shape", "input-dtype", "overwrite", "threads", "memory", config.Messages)
	return cmd
}

func (d *differ) run(ctx context.Context, c *console, args []string) (err error) {
	d.console = c
	var tolerance float64
	if d.tolerance != "" {
		if tolerance, err = config.ParseNumber(d.tolerance); err != nil || tolerance < 0 {
			return fmt.Errorf("--tolerance %q: give a number that is not negative", d.tolerance)
		}
	}
	if d.a, err = d.open(ctx, args[0]); err != nil {
		return err
	}
	defer d.a.Close()
	if d.b, err = d.open(ctx, args[1]); err != nil {
		return err
	}
	defer d.b.Close()

	a, b := d.a.Info(), d.b.Info()
	result := struct {
		Equal  bool      `json:"equal"`
		Shapes [2][]int  `json:"shapes"`
		Types  [2]string `json:"dtypes"`
		*compare.Difference
		messages
	}{Shapes: [2][]int{a.Shape[3-a.Dims:], b.Shape[3-b.Dims:]}, Types: [2]string{a.Type.String(), b.Type.String()}, messages: c.messages()}
	if a.Shape != b.Shape {
		return c.verdict(false, result, fmt.Sprintf("the shapes differ: %s is %s, and %s is %s\n", args[0], shapeText(result.Shapes[0]), args[1], shapeText(result.Shapes[1])))
	}
	d.applyScales(args)
	difference, err := d.compare(ctx)
	if err != nil {
		return err
	}
	result.Equal, result.Difference, result.messages = difference.Differing == 0, &difference, c.messages()
	text := difference.String()
	if d.tolerance != "" && !result.Equal {
		result.Equal = float64(difference.Largest) <= tolerance
		text += fmt.Sprintf("%s the tolerance of %g\n", map[bool]string{true: "within", false: "beyond"}[result.Equal], tolerance)
	}
	return c.verdict(result.Equal, result, text)
}

func (d *differ) open(ctx context.Context, name string) (stack.Stack, error) {
	options := job.Options(d.settings)
	own, described := output.Describe(name)
	if described && strings.EqualFold(filepath.Ext(name), ".raw") {
		options.Shape, options.Type = strings.ReplaceAll(shapeText(own.Shape), " x ", ","), own.Type
	}
	volume, err := input.OpenVolume(ctx, name, options)
	if err != nil {
		return nil, err
	}
	// The reader of one of our integer TIFFs warns that its scale is not applied, which applyScales does.
	if !described || volume.Format != "TIFF" {
		for _, warning := range volume.Warnings {
			d.Warn(warning)
		}
	}
	file, _, _ := strings.Cut(name, ":/")
	matches, _ := filepath.Glob(name) // a malformed pattern names no file
	d.inputs = append(append(d.inputs, name, file), matches...)
	return volume, nil
}

// applyScales makes integer outputs stand for their values, unless the other
// side holds integers of unknown scale.
func (d *differ) applyScales(names []string) {
	volumes := [2]stack.Stack{d.a, d.b}
	for i, name := range names {
		kind := volumes[i].Info().Type
		own, ok := output.Describe(strings.TrimSuffix(name, ":/exchange/data"))
		switch {
		case strings.HasPrefix(kind.String(), "float"):
		case !ok || own.Type != kind.String() || len(own.Range) != 2:
			if a, b := d.a.Info().Type, d.b.Info().Type; a != b {
				d.Warn(fmt.Sprintf("%s is %v and %s is %v: their stored values are compared, without any scale", names[0], a, names[1], b))
			}
			return
		case own.Scale != 1 || own.Offset != 0:
			volumes[i] = compare.Scaled(volumes[i], own.Scale, own.Range[0])
		}
	}
	if volumes[0].Info().Type != d.a.Info().Type || volumes[1].Info().Type != d.b.Info().Type {
		d.Note("integers are compared as the values that their stored scale gives")
	}
	d.a, d.b = volumes[0], volumes[1]
}

// compare measures the difference, and writes the image if one is wanted.
func (d *differ) compare(ctx context.Context) (difference compare.Difference, err error) {
	budget, info := job.Budget(d.settings), d.a.Info()
	if d.image == "" {
		return compare.Volumes(ctx, d.a, d.b, budget, nil)
	}
	if strings.EqualFold(filepath.Ext(d.image), ".png") {
		return d.compareAndDraw(ctx, budget)
	}
	writer, err := output.Create(ctx, output.Spec{Path: d.image, Shape: info.Shape, Dims: info.Dims, Inputs: d.inputs, Overwrite: d.settings.Overwrite})
	if err != nil {
		return difference, err
	}
	difference, err = compare.Volumes(ctx, d.a, d.b, budget, func(first int, samples []float32) error { return writer.Write(ctx, first, samples, nil) })
	if err == nil {
		_, err = writer.Commit(ctx)
	}
	return difference, errors.Join(err, writer.Close())
}

func (d *differ) compareAndDraw(ctx context.Context, budget int64) (difference compare.Difference, err error) {
	file := output.File{Path: d.image, Overwrite: d.settings.Overwrite, Inputs: d.inputs}
	if err := file.Check(); err != nil {
		return difference, err
	}
	if difference, err = compare.Volumes(ctx, d.a, d.b, budget, nil); err != nil {
		return difference, err
	}
	shape := d.a.Info().Shape
	slice := shape[0] / 2
	if difference.At != nil {
		slice = difference.At[0]
	}
	images, err := compare.Slice(ctx, d.a, d.b, slice)
	if err != nil {
		return difference, err
	}
	return difference, file.Write(preview.Difference(images, slice, shape[1]).Encode)
}
