package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/job"
	"github.com/tomogl/tomogl/internal/stream/pipeline"
	"github.com/tomogl/tomogl/internal/sys/version"
)

func reconCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recon INPUT... -o OUTPUT",
		Short: "Reconstruct a scan",
		Long: `Reconstruct a scan by filtered backprojection, in slabs that fit the memory.

INPUT is a TIFF, NPY, MRC, EDF, FITS, HDF5 or raw file, FILE:/path for a dataset
in an HDF5 file, a folder of frames, or a pattern in quotes. Every guess is printed.

For several scans, OUTPUT is a folder that gets a folder of slices for each, or a
pattern with {name}, {parent} or {index}. One that fails does not stop the rest.`,
		Example: `  tomogl recon scan.h5 -o slices/ --report report.html
  tomogl recon sinogram.tif --center 295.5 -o slice.tif --preview slice.png
  tomogl recon 'frames/p_*.tif' --flats 'frames/flat_*.tif' --darks frames/dark.tif --angles 0:360 -o volume.zarr
  tomogl recon scan.nxs --slices 1000:1100 --bin 2 --dtype uint16 -o part.h5
  tomogl recon night/*.h5 -o 'volumes/{name}.zarr' --preview 'volumes/{name}.png'`,
		Args: takesInputs,
		RunE: action(runRecon),
	}
	config.Bind(cmd, append(reconGroups(), config.Shards)...)
	return cmd
}

// reconGroups returns the groups of settings that recon and submit share.
func reconGroups() []string {
	return []string{config.Input, config.Selection, config.Slice, config.Corrections, config.Output, config.Machine, config.Messages}
}

// reconResult is what recon prints as JSON for a scan.
type reconResult struct {
	job.Summary
	Seconds float64            `json:"seconds"`
	Stages  map[string]float64 `json:"stage_seconds"`
	messages
}

func (r reconResult) text() string {
	if r.Shard != nil && !r.Shard.Finished {
		return shardText(r.Shard, r.Output, r.Seconds)
	}
	return fmt.Sprintf("wrote %s: %s %s, in %.3g s\n", r.Output, shapeText(r.Shape), r.Type, r.Seconds)
}

// reconOne reconstructs a scan into the output that the console's settings name.
func reconOne(ctx context.Context, c *console, opening *opening, name string) (reconResult, error) {
	if err := job.CheckOutputs(c.settings, name); err != nil {
		return reconResult{}, err
	}
	j, err := job.Open(ctx, name, c.settings, c)
	if err != nil {
		return reconResult{}, err
	}
	defer j.Close()
	backend, err := opening.wait()
	if err != nil {
		return reconResult{}, err
	}
	summary, err := j.Run(ctx, backend)
	if said := c.messages(); err == nil {
		err = j.SaveReport(summary, job.Account{Version: version.Text(), Seconds: time.Since(c.start).Seconds(), Notes: said.Notes, Warnings: said.Warnings})
	}
	return reconResult{summary, time.Since(c.start).Seconds(), stageSeconds(summary.Timing), c.messages()}, err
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
	o := &opening{console: c, done: make(chan struct{})}
	request.Warn = func(text string) { o.console.Warn(text) } // each of several scans has its own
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
