package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/setting"
)

func infoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info INPUT",
		Short: "Describe a scan, and what recon would decide",
		Long: `Describe a scan: its shape, type, angles, flats and darks, and what recon would
decide with the same flags. Only a few of its lines are read.

For an output of recon, show the settings that made it, or the shards that are missing.`,
		Example: `  tomogl info scan.h5
  tomogl info frames/ --angles 0:360 --bin 2 --json`,
		Args: takes("INPUT"),
		RunE: action(runInfo),
	}
	bind(cmd, scanGroups("dtype", "threads", "memory")...)
	return cmd
}

// description is what info prints as JSON.
type description struct {
	Format      string           `json:"format"`
	Layout      string           `json:"layout"`
	Files       int              `json:"files"`
	Shape       []int            `json:"shape"` // views, rows (unless the input is 2-D), columns
	Type        string           `json:"dtype"`
	Views       int              `json:"views"`
	Rows        int              `json:"rows"`
	Columns     int              `json:"columns"`
	Chunk       [3]int           `json:"chunk"`
	Flats       int              `json:"flats"`
	FlatGroups  int              `json:"flat_groups"`
	Darks       int              `json:"darks"`
	PixelSize   float64          `json:"pixel_size_cm"`
	Energy      float64          `json:"energy_kev"`
	Distance    float64          `json:"distance_cm"`
	Signal      string           `json:"signal"`
	Center      float64          `json:"center"`
	Axis        *axissearch.Axis `json:"axis"`
	Fit         *decide.Fit      `json:"fit"`
	Recon       *decide.Recipe   `json:"recon"`
	OutputBytes int64            `json:"output_bytes"`
	// Problems are why recon would stop.
	Problems []string `json:"problems"`
}

func runInfo(ctx context.Context, c *console, args []string) error {
	c.OnlyLook()
	if ours, err := describeOutput(c, args[0]); ours || err != nil {
		return err
	}
	scan, err := input.Describe(ctx, args[0], c.settings.Reading())
	if err != nil {
		return err
	}
	defer scan.Close()
	if scan.AngleError != nil && setting.Angles.Given(c.settings) {
		return scan.AngleError
	}
	c.screen.quiet = true // here the decisions are the result
	recipe, err := decide.Decide(ctx, scan, c.settings, c)
	undecided := &decide.UndecidedError{}
	if err != nil && !errors.As(err, &undecided) {
		return err
	}
	d := describe(recipe)
	for _, problem := range undecided.Problems {
		d.Problems = append(d.Problems, problem.Error())
	}
	if err := c.Stop(); err != nil {
		d.Problems = append(d.Problems, err.Error())
	}
	return c.result(d.text(c.Messages().Notes), d)
}

func describe(r *decide.Recipe) description {
	scan, info := r.Scan, r.Scan.Projections.Info()
	d := description{
		Format: info.Format, Layout: scan.Layout, Files: len(scan.Files), Shape: info.Shape[:], Type: info.Type.String(),
		Views: info.Shape[0], Rows: info.Shape[1], Columns: info.Shape[2], Chunk: info.Chunk, FlatGroups: len(scan.Flats),
		PixelSize: scan.PixelSize, Energy: scan.Energy, Distance: scan.Distance,
		Signal: setting.Signal.In(r.Settings), Center: r.Center, Axis: r.Axis, Fit: r.Fit, Recon: r,
		OutputBytes: int64(r.Settings.SampleType().Size()), Problems: []string{},
	}
	if info.Dims == 2 {
		d.Shape = []int{d.Views, d.Columns}
	}
	for _, group := range scan.Flats {
		d.Flats += group.Frames.Info().Shape[0]
	}
	if scan.Darks != nil {
		d.Darks = scan.Darks.Info().Shape[0]
	}
	for _, length := range r.Shape() {
		d.OutputBytes *= int64(length)
	}
	return d
}

func (d description) text(notes []string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(show bool, name, format string, values ...any) {
		if show {
			fmt.Fprintf(table, "  %s\t%s\n", name, fmt.Sprintf(format, values...))
		}
	}
	axes := map[int]string{2: "views x columns", 3: "views x rows x columns"}
	fmt.Fprintln(table, d.Recon.Scan.Name)
	row(true, "format", "%s, %s", d.Format, d.Layout)
	row(d.Files > 1, "files", "%d", d.Files)
	row(true, "shape", "%s (%s)", units.FormatShape(d.Shape), axes[len(d.Shape)])
	row(true, "type", "%s", d.Type)
	row(d.Chunk != [3]int{1, 1, 1}, "chunks", "%s", units.FormatShape(d.Chunk[:]))
	row(d.FlatGroups < 2, "flats", "%d", d.Flats)
	row(d.FlatGroups > 1, "flats", "%d in %d groups", d.Flats, d.FlatGroups)
	row(true, "darks", "%d", d.Darks)
	row(d.Energy > 0, "energy", "%.6g keV", d.Energy)
	row(d.Distance > 0, "distance", "%s", units.FormatLength(d.Distance))
	_ = table.Flush() // a strings.Builder never fails

	text.WriteString("recon would use\n")
	for _, note := range notes[1:] { // the first describes the input
		fmt.Fprintf(&text, "  %s\n", note)
	}
	fmt.Fprintf(&text, "  output: %s %v, %s\n", units.FormatShape(d.Recon.Shape()),
		d.Recon.Settings.SampleType(), units.FormatBytes(d.OutputBytes))
	for _, problem := range d.Problems {
		fmt.Fprintf(&text, "recon would stop: %s\n", problem)
	}
	return text.String()
}
