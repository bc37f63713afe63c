package bench

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/job"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Pipeline is one run from a file of uint16 counts to a folder of float32 TIFFs,
// with the default mask, on a device that is already open.
type Pipeline struct {
	Kernel  string  `json:"kernel"`
	Rate    float64 `json:"rate"`
	Seconds float64 `json:"seconds"`
	// Stages are the seconds that reading, computing and writing were busy. They overlap.
	Stages map[string]float64 `json:"stage_seconds"`
}

func (b *bencher) pipeline(ctx context.Context, d *Device) (err error) {
	folder, err := os.MkdirTemp(b.settings.Scratch, "tomogl-bench-")
	if err != nil {
		return fmt.Errorf("%w: name a folder with --scratch", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	scan, flat, s := filepath.Join(folder, "scan.raw"), filepath.Join(folder, "flat.npy"), config.Defaults()
	s.Threads, s.Memory = b.settings.Threads, b.settings.Memory
	if err := cmp.Or(
		b.writeScan(scan), b.writeFlat(ctx, flat), s.Set("flats", flat), s.Set("center", "middle"), s.Set("output", filepath.Join(folder, "slices")+"/"),
		s.Set("shape", fmt.Sprintf("%d,%d,%d", b.size.Views, b.size.Rows, b.size.Columns)), s.Set("input-dtype", "uint16"),
	); err != nil {
		return fmt.Errorf("%w: give fewer --rows, or another folder with --scratch", err)
	}
	backend, err := device.Open(d.Request(b.settings.Kernel, b.settings.Threads))
	if err != nil {
		return err
	}
	defer backend.Close()

	start := time.Now()
	j, err := job.Open(ctx, scan, s, job.Silent{})
	if err != nil {
		return err
	}
	defer j.Close()
	summary, err := j.Run(ctx, backend)
	spent := time.Since(start).Seconds()
	d.Pipeline = Pipeline{Kernel: summary.Kernel, Rate: b.size.gigaUpdates(b.size.Rows) / spent, Seconds: spent, Stages: seconds(map[string]time.Duration{
		"read": summary.Timing.Read, "compute": summary.Timing.Compute, "write": summary.Timing.Store,
	})}
	d.hear(backend)
	return err
}

// writeScan stores the slab, repeated up to the scan's height.
func (b *bencher) writeScan(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	counts, rows := mem.Cast[uint16](b.scan.Samples.Data), b.scan.Samples.Shape[1]
	buffered := bufio.NewWriterSize(file, 1<<20)
	for view := range b.size.Views {
		for row := 0; row < b.size.Rows; row += rows {
			_, _ = buffered.Write(mem.Cast[byte](counts[view*rows*b.size.Columns:][:min(rows, b.size.Rows-row)*b.size.Columns])) // Flush repeats an error
		}
	}
	return errors.Join(buffered.Flush(), file.Close())
}

func (b *bencher) writeFlat(ctx context.Context, path string) error {
	writer, err := output.Create(ctx, output.Spec{Path: path, Shape: [3]int{1, b.size.Rows, b.size.Columns}})
	if err != nil {
		return err
	}
	if err = writer.Write(ctx, 0, slices.Repeat([]float32{flatCounts}, b.size.Rows*b.size.Columns), nil); err == nil {
		_, err = writer.Commit(ctx)
	}
	return errors.Join(err, writer.Close())
}
