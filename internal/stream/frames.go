package stream

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/unpack"
	"github.com/tomogl/tomogl/recon"
)

// Sinograms is the method that makes no slices, but gives the attenuation of each row.
type Sinograms struct{ Recipe *decide.Recipe }

// Traits implements [Method].
func (s Sinograms) Traits() Traits {
	const rows = 16
	return Traits{Images: []int{len(s.Recipe.Selection.Views) * s.Recipe.Selection.Width}, Unit: rows, Calls: 1}
}

// Memory implements [Method].
func (Sinograms) Memory(int) int64 { return 0 }

// Compute implements [Method].
func (s Sinograms) Compute(ctx context.Context, dst []float32, scan recon.Scan) (recon.Stats, error) {
	return cpu.Normalize(ctx, dst, scan, s.Recipe.Resources.Threads)
}

// DescribeFrames completes a target with the corrected projections of a recipe.
func DescribeFrames(spec output.Spec, r *decide.Recipe) (_ output.Spec, err error) {
	if !r.Plan.OwnRows() && r.Selection.Slices.Len() < r.Selection.Rows {
		return spec, errors.New("a cone's slices, and a helix's or laminography's, are made from other rows than their own: " +
			"leave out --slices here, and give it when you reconstruct")
	}
	spec.Shape, spec.Dims, spec.VoxelSize = r.Extent(), len(r.Shape()), r.VoxelSize
	spec.Settings, spec.Threads = r, r.Resources.Threads
	return AsScan(spec, r.Prepared())
}

// AsScan completes the target of some frames with the facts by which they are reconstructed.
func AsScan(spec output.Spec, facts input.Prepared) (_ output.Spec, err error) {
	spec.Scan = &output.Scan{}
	for _, angle := range facts.Angles {
		spec.Scan.Degrees = append(spec.Scan.Degrees, angle*180/math.Pi)
	}
	if spec.Dims == 2 && output.HoldsImage(spec.Path) {
		spec.Shape = [3]int{1, spec.Shape[0], spec.Shape[2]}
	} else {
		spec.Dims = 3
	}
	spec.FactsVersion = facts.Version()
	spec.Facts, err = json.Marshal(facts)
	return spec, err
}

// Frames is the sink that turns sinograms into frames. A frame needs every sinogram, so they wait in a scratch file.
type Frames struct {
	shape     [3]int
	resources limits.Resources
	observer  notice.Observer
	file      *unpack.FrameFile
	Counts    prepare.Counts
	reversed  bool // the last line of each image makes the first frame
}

// NewFrames returns the sink for frames of that shape, which must be closed. The settings say where its file goes.
func NewFrames(shape [3]int, settings setting.Values, resources limits.Resources, observer notice.Observer) (*Frames, error) {
	size := 4 * int64(shape[0]) * int64(shape[1]) * int64(shape[2])
	dir, err := scratchFolder(settings, size, size)
	if err != nil {
		return nil, err
	}
	file, err := unpack.NewFrameFile(stack.Info{Name: "the frames", Type: array.Float32, Shape: shape}, dir)
	return &Frames{shape, resources, observer, file, prepare.Counts{}, false}, err
}

// Store implements [Sink].
func (f *Frames) Store(ctx context.Context, made Made) error {
	shape, threads := f.shape, f.resources.Threads
	f.Counts.Add(made.Counts)
	lines := make([][]float32, threads)
	return parallel.For(ctx, threads, shape[0], func(worker, view int) error {
		lines[worker] = lines[worker][:0]
		for row := range made.Slices {
			lines[worker] = append(lines[worker], made.Samples[(row*shape[0]+view)*shape[2]:][:shape[2]]...)
		}
		if f.reversed {
			view = shape[0] - 1 - view
		}
		return f.file.Write(view, made.First, lines[worker])
	})
}

// Write gives the frames to an output.
func (f *Frames) Write(ctx context.Context, spec output.Spec) (_ output.Summary, err error) {
	writer, err := output.Create(ctx, spec)
	if err != nil {
		return output.Summary{}, err
	}
	defer func() { err = errors.Join(err, writer.Close()) }()
	counters, least := output.Counters(f.Counts), 1
	if spec.Dims == 2 { // a lone sinogram is one image
		least = f.shape[0]
	}
	err = f.each(ctx, least, func(views stack.Range, samples []float32) error {
		defer func() { counters = nil }()
		return writer.Write(ctx, views.Start, samples, counters)
	})
	if err != nil {
		return output.Summary{}, err
	}
	return writer.Commit(ctx)
}

// each gives take all the frames in turn, at least so many at once.
func (f *Frames) each(ctx context.Context, least int, take func(views stack.Range, samples []float32) error) error {
	const task, most = "writing", 64 << 20
	shape, resources := f.shape, f.resources
	frame := 4 * shape[1] * shape[2]
	var buffer mem.Buffer
	defer buffer.Free()
	for views := range (stack.Range{Stop: shape[0]}).Chunks(max(least, int(min(most, resources.Memory/2))/frame)) {
		f.observer.Progress(task, views.Start, shape[0])
		data, err := buffer.Bytes(views.Len() * frame)
		if err == nil {
			_, err = f.file.Read(ctx, resources.Threads, data, stack.Box{views, {Stop: shape[1]}, {Stop: shape[2]}})
		}
		if err == nil {
			err = take(views, mem.Cast[float32](data))
		}
		if err != nil {
			return err
		}
	}
	f.observer.Progress(task, shape[0], shape[0])
	return nil
}

// Close removes the scratch file.
func (f *Frames) Close() error { return f.file.Close() }
