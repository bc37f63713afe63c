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

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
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
	folder, err := os.MkdirTemp(setting.Scratch.In(b.settings), "tomogl-bench-")
	if err != nil {
		return fmt.Errorf("%w: name a folder with --scratch", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	scan, flat := filepath.Join(folder, "scan.raw"), filepath.Join(folder, "flat.npy")
	s := config.Settings(b.settings)
	if err := cmp.Or(
		b.writeScan(scan), b.writeFlat(ctx, flat), s.Set("flats", flat), s.Set("center", "middle"),
		s.Set("shape", fmt.Sprintf("%d,%d,%d", b.size.Views, b.size.Rows, b.size.Columns)),
		s.Set("input-dtype", "uint16"),
		s.Set("output", filepath.Join(folder, "slices")+"/"), s.Set("json",
			"false"), // which would add the digest's time
	); err != nil {
		return fmt.Errorf("%w: give fewer --rows, or another folder with --scratch", err)
	}
	opening := device.Start(d.Request(setting.Kernel.In(b.settings), b.resources.Threads))
	defer opening.Close()
	backend, err := opening.Wait(notice.Silent{})
	if err != nil {
		return err
	}
	defer d.hear(backend)
	summary, err := tomogl.Reconstruct(ctx, scan, tomogl.Options{Settings: s, Device: (*tomogl.Device)(opening)})
	if err != nil {
		return err
	}
	d.Pipeline = Pipeline{
		Kernel: backend.Describe().Kernel, Rate: b.size.gigaUpdates(b.size.Rows) / summary.Seconds,
		Seconds: summary.Seconds,
		Stages:  map[string]float64{},
	}
	for _, stage := range []string{"read", "compute", "write"} {
		d.Pipeline.Stages[stage] = summary.StageSeconds[stage]
	}
	return nil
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
			_, _ = buffered.Write(mem.Cast[byte](counts[view*rows*b.size.Columns:][:min(rows,
				b.size.Rows-row)*b.size.Columns])) // Flush repeats an error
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
