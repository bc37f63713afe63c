package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/config"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/job"
	"github.com/tomogl/tomogl/internal/pipeline"
)

func reconCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recon INPUT -o OUTPUT",
		Short: "Reconstruct a scan",
		Long: `Reconstruct a scan by filtered backprojection, in slabs that fit the memory.

INPUT is a TIFF, NPY, MRC, EDF, FITS, HDF5 or raw file, FILE:/path for a dataset
in an HDF5 file, a folder of frames, or a pattern in quotes. Every guess is printed.`,
		Example: `  tomogl recon scan.h5 -o slices/
  tomogl recon sinogram.tif --center 295.5 -o slice.tif --preview slice.png
  tomogl recon 'frames/p_*.tif' --flats 'frames/flat_*.tif' --darks frames/dark.tif --angles 0:360 -o volume.zarr
  tomogl recon scan.nxs --slices 1000:1100 --bin 2 --dtype uint16 -o part.h5`,
		Args: takes("INPUT"),
		RunE: action(runRecon),
	}
	config.Bind(cmd, config.Input, config.Selection, config.Slice, config.Corrections, config.Output, config.Machine, config.Messages)
	return cmd
}

func runRecon(ctx context.Context, c *console, args []string) error {
	if err := job.CheckOutputs(c.settings, args[0]); err != nil {
		return err
	}
	opening := c.openBackend(request(c.settings))
	defer opening.close()
	j, err := job.Open(ctx, args[0], c.settings, c)
	if err != nil {
		return err
	}
	defer j.Close()
	backend, err := opening.wait()
	if err != nil {
		return err
	}
	summary, err := j.Run(ctx, backend)
	if err != nil {
		return err
	}
	seconds := time.Since(c.start).Seconds()
	return c.result(struct {
		job.Summary
		Seconds float64            `json:"seconds"`
		Stages  map[string]float64 `json:"stage_seconds"`
		messages
	}{summary, seconds, stageSeconds(summary.Timing), c.messages()},
		fmt.Sprintf("wrote %s: %s %s, in %.3g s\n", summary.Output, shapeText(summary.Shape), summary.Type, seconds))
}

// stageSeconds returns how long each stage was busy.
func stageSeconds(t pipeline.Timing) map[string]float64 {
	seconds := map[string]float64{"read": t.Read.Seconds(), "compute": t.Compute.Seconds(), "write": t.Store.Seconds()}
	for stage, spent := range t.Stages {
		seconds["compute."+stage] = spent.Seconds()
	}
	return seconds
}

func shapeText(shape []int) string {
	return strings.Join(strings.Fields(strings.Trim(fmt.Sprint(shape), "[]")), " x ")
}

// request returns the settings that choose what computes.
func request(s *config.Settings) device.Request {
	return device.Request{Backend: s.Backend, Kernel: s.Kernel, Device: s.Device, Threads: s.Threads, RequireHardware: s.RequireHardware}
}

// opening is a backend that is opened in the background, since a GPU takes as
// long to start as a scan does to survey.
type opening struct {
	console *console
	done    chan struct{}
	backend *device.Opened
	err     error
}

func (c *console) openBackend(request device.Request) *opening {
	request.Warn = c.Warn
	o := &opening{console: c, done: make(chan struct{})}
	go func() {
		defer close(o.done)
		o.backend, o.err = device.Open(request)
	}()
	return o
}

// wait returns the backend, and tells the user what it is.
func (o *opening) wait() (*device.Opened, error) {
	if <-o.done; o.err != nil {
		return nil, o.err
	}
	for _, note := range o.backend.Notes {
		o.console.Note(note)
	}
	for _, warning := range o.backend.Warnings {
		o.console.Warn(warning)
	}
	about := o.backend.Describe()
	o.console.Note(fmt.Sprintf("backend: %s, kernel %s, on %s", about.Backend, about.Kernel, about.Device))
	return o.backend, nil
}

func (o *opening) close() {
	if <-o.done; o.err == nil {
		_ = o.backend.Close() // its results are already stored
	}
}
