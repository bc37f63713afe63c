package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/job"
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
	config.Bind(cmd, config.Input, config.Selection, config.Slice, config.Corrections, "dtype", "threads", "memory", config.Messages)
	return cmd
}

// description is what info prints as JSON.
type description struct {
	Format      string        `json:"format"`
	Layout      string        `json:"layout"`
	Files       int           `json:"files"`
	Shape       []int         `json:"shape"` // views, rows (unless the input is 2-D), columns
	Type        string        `json:"dtype"`
	Views       int           `json:"views"`
	Rows        int           `json:"rows"`
	Columns     int           `json:"columns"`
	Chunk       [3]int        `json:"chunk"`
	Flats       int           `json:"flats"`
	FlatGroups  int           `json:"flat_groups"`
	Darks       int           `json:"darks"`
	PixelSize   float64       `json:"pixel_size_cm"`
	Energy      float64       `json:"energy_kev"`
	Distance    float64       `json:"distance_cm"`
	Signal      string        `json:"signal"`
	Center      float64       `json:"center"`
	Axis        *job.Axis     `json:"axis"`
	Recon       job.Decisions `json:"recon"`
	OutputBytes int64         `json:"output_bytes"`
	// Problems are why recon would stop.
	Problems []string `json:"problems"`
	messages
}

func runInfo(ctx context.Context, c *console, args []string) error {
	if ours, err := describeOutput(c, args[0]); ours || err != nil {
		return err
	}
	scan, err := input.Describe(ctx, args[0], job.Options(c.settings))
	if err != nil {
		return err
	}
	defer scan.Close()
	if scan.AngleError != nil && c.settings.Has("angles") {
		return scan.AngleError
	}
	c.settings.Quiet = true // here the decisions are the result
	j, err := job.Decide(ctx, args[0], scan, c.settings, c)
	if err != nil && !errors.As(err, new(job.UndecidedError)) {
		return err
	}
	d := describe(j, c)
	if err != nil {
		d.Problems = strings.Split(err.Error(), "\n")
	}
	return c.result(d, d.text(c.settings.Type.String()))
}

func describe(j *job.Job, c *console) description {
	scan, info := j.Scan, j.Scan.Projections.Info()
	d := description{
		Format: info.Format, Layout: scan.Layout, Files: len(scan.Files), Shape: info.Shape[:], Type: info.Type.String(),
		Views: info.Shape[0], Rows: info.Shape[1], Columns: info.Shape[2], Chunk: info.Chunk, FlatGroups: len(scan.Flats),
		PixelSize: scan.PixelSize, Energy: scan.Energy, Distance: scan.Distance, Signal: j.Signal, Center: j.Center, Axis: j.Axis,
		Recon: j.Decisions, OutputBytes: int64(c.settings.Type.Size()), Problems: []string{}, messages: c.messages(),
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
	for _, length := range j.Shape {
		d.OutputBytes *= int64(length)
	}
	return d
}

func (d description) text(outputType string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(show bool, name, format string, values ...any) {
		if show {
			fmt.Fprintf(table, "  %s\t%s\n", name, fmt.Sprintf(format, values...))
		}
	}
	fmt.Fprintln(table, d.Recon.Input)
	row(true, "format", "%s, %s", d.Format, d.Layout)
	row(d.Files > 1, "files", "%d", d.Files)
	row(true, "shape", "%s (%s)", shapeText(d.Shape), map[int]string{2: "views x columns", 3: "views x rows x columns"}[len(d.Shape)])
	row(true, "type", "%s", d.Type)
	row(d.Chunk != [3]int{1, 1, 1}, "chunks", "%s", shapeText(d.Chunk[:]))
	row(d.FlatGroups < 2, "flats", "%d", d.Flats)
	row(d.FlatGroups > 1, "flats", "%d in %d groups", d.Flats, d.FlatGroups)
	row(true, "darks", "%d", d.Darks)
	row(d.Energy > 0, "energy", "%.6g keV", d.Energy)
	row(d.Distance > 0, "distance", "%s", config.FormatLength(d.Distance))
	_ = table.Flush() // a strings.Builder never fails

	text.WriteString("recon would use\n")
	for _, note := range d.Notes[1:] { // the first describes the input
		fmt.Fprintf(&text, "  %s\n", note)
	}
	fmt.Fprintf(&text, "  output: %s %s, %s\n", shapeText(d.Recon.Shape), outputType, config.FormatBytes(d.OutputBytes))
	for _, problem := range d.Problems {
		fmt.Fprintf(&text, "recon would stop: %s\n", problem)
	}
	return text.String()
}
