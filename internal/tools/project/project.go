// Package project makes the scan of a stored volume.
package project

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/format/jsonobject"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/tools/saved"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
	"github.com/tomogl/tomogl/recon"
)

// Job is an open volume, and the scan that is to be made of it.
type Job struct {
	// Facts are those by which the scan is reconstructed.
	Facts input.Prepared

	volume   *store.Array
	stored   output.Description // what tomogl wrote of it, if anything
	files    []string           // all that are read
	settings setting.Values
	plan     *recon.Plan
	log      *notice.Log

	device  recon.Description
	written output.Summary
}

// Open opens a volume and settles its scan. The caller must close the job.
func Open(ctx context.Context, name string, settings setting.Values, counts Counts, log *notice.Log) (*Job, error) {
	volume, err := saved.Open(ctx, name, settings.Reading(), log)
	if err != nil {
		return nil, err
	}
	j := &Job{volume: volume, files: append([]string{name}, volume.Files...), settings: settings, log: log}
	var ours bool
	if j.stored, ours = saved.Describe(name); !ours || j.stored.Type != volume.Type.String() {
		j.stored.Scale, j.stored.Offset = 1, 0
	}
	var made struct{ Water float64 }
	_ = json.Unmarshal(j.stored.Settings, &made) // other volumes have no settings
	if water := cmp.Or(setting.Water.In(settings), made.Water); water > 0 {
		log.Note(fmt.Sprintf("values: Hounsfield units, with water at %g", water))
		j.stored.Scale, j.stored.Offset = j.stored.Scale*water/1000, (j.stored.Offset+1000)*water/1000
	} else if j.stored.Unit == header.Hounsfield {
		return nil, errors.Join(fmt.Errorf("%s is in Hounsfield units: give water's attenuation with --water", name), volume.Close())
	}
	if side := j.side(); side > recon.MaxSize {
		err = fmt.Errorf("%s has slices of %d pixels across, and the limit is %d", name, side, recon.MaxSize)
	} else if err = inventory.CheckRun(settings, j.files...); err == nil {
		err = j.decide(ctx, counts)
	}
	if err != nil {
		return nil, errors.Join(err, volume.Close())
	}
	return j, nil
}

// Close closes the volume.
func (j *Job) Close() error { return j.volume.Close() }

// Extent returns the scan's views, rows and columns.
func (j *Job) Extent() [3]int {
	t := j.plan.Trajectory()
	return [3]int{len(t.Angles), t.Rows, t.Columns}
}

// side returns that of the square to which the slices are padded.
func (j *Job) side() int { return max(j.volume.Shape[1], j.volume.Shape[2]) }

// Shape is the extent as it is stored: a lone slice gives a sinogram.
func (j *Job) Shape() []int {
	extent := j.Extent()
	if j.volume.Dims == 2 && extent[1] == 1 {
		return []int{extent[0], extent[2]}
	}
	return extent[:]
}

// MarshalJSON writes what the command prints.
func (j *Job) MarshalJSON() ([]byte, error) {
	return jsonobject.Object{
		{Key: "input", Value: j.volume.Name}, {Key: "output", Value: setting.Output.In(j.settings)},
		{Key: "shape", Value: j.Shape()}, {Key: "scan", Value: j.Facts}, {Key: "sha256", Value: j.written.SHA256},
		{Key: "backend", Value: j.device.Backend}, {Key: "device", Value: j.device.Device},
	}.MarshalJSON()
}

// Write stores the scan in the output that the settings name.
func (j *Job) Write(ctx context.Context, on *device.Opening) (err error) {
	spec, err := stream.Target(j.settings)
	if err != nil {
		return err
	}
	resources := j.settings.Resources()
	spec.Shape, spec.Dims, spec.Threads = j.Extent(), len(j.Shape()), resources.Threads
	if spec, err = stream.AsScan(spec, j.Facts); err == nil {
		all := inventory.Read(j.settings, j.files...)
		all.Volumes = []output.Spec{spec}
		err = all.Check()
	}
	if err != nil {
		return err
	}
	frames, err := stream.NewFrames(j.Extent(), j.settings, resources, j.log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, frames.Close()) }()
	rays := j.Extent()[0] * j.Extent()[2]
	err = j.Run(ctx, on, func(first int, sinograms []float32) error {
		return frames.Store(ctx, stream.Made{First: first, Slices: len(sinograms) / rays, Samples: sinograms})
	})
	if err == nil {
		j.written, err = frames.Write(ctx, spec)
	}
	return err
}

// Run gives take the sinograms of each slab of rows.
func (j *Job) Run(ctx context.Context, opening *device.Opening, take stream.Take) error {
	on, err := opening.Wait(j.log)
	if err != nil {
		return err
	}
	j.device = on.Describe()
	height, tooLarge := j.height()
	if err = errors.Join(tooLarge, j.log.Err()); err != nil {
		return err
	}
	var stored, slices, sinograms mem.Buffer
	defer stored.Free()
	defer slices.Free()
	defer sinograms.Free()
	extent := j.Extent()
	for slab := range (stack.Range{Stop: extent[1]}).Chunks(height) {
		j.log.Progress("projecting", slab.Start, extent[1])
		from := slab
		if !j.plan.OwnRows() {
			from = stack.Range{Stop: j.volume.Shape[0]}
		}
		src, err := j.read(ctx, &stored, &slices, from)
		if err != nil {
			return err
		}
		dst, err := mem.Get[float32](&sinograms, slab.Len()*extent[0]*extent[2])
		if err != nil {
			return err
		}
		err = on.Project(ctx, dst, j.plan, src)
		if device.Failed(err) && on.Standby() != nil {
			j.log.Note(device.Instead(err))
			on = on.Standby()
			j.device, err = on.Describe(), on.Project(ctx, dst, j.plan, src)
		}
		if err != nil {
			return fmt.Errorf("%s, slices %d:%d: %w", j.volume.Name, from.Start, from.Stop, err)
		}
		if err := take(slab.Start, dst); err != nil {
			return err
		}
	}
	j.log.Progress("projecting", extent[1], extent[1])
	return nil
}

// tallest is the most slices that are read at once, where each has its own row.
const tallest = 32

// height returns how many rows are made together: up to tallest that fit the budget, or all if rays cross the slices.
func (j *Job) height() (int, error) {
	extent, budget := j.Extent(), j.settings.Resources().Memory
	whole := !j.plan.OwnRows()
	height := min(extent[1], tallest)
	for ; ; height /= 2 {
		slices := height
		if whole {
			height, slices = extent[1], j.volume.Shape[0]
		}
		host, device := j.plan.SolvingMemory(slices)
		needed := host + device + int64(slices)*int64((4+j.volume.Type.Size())*j.plan.Pixels()) + int64(height)*int64(4*extent[0]*extent[2])
		switch {
		case needed <= budget:
			return height, nil
		case whole || height == 1:
			return 0, fmt.Errorf("projecting %s needs %s of memory, and there are only %s: raise --memory, or use fewer --views",
				j.volume.Name, units.FormatBytes(needed), units.FormatBytes(budget))
		}
	}
}

// read returns the values of some slices, padded to squares with zeros.
func (j *Job) read(ctx context.Context, stored, slices *mem.Buffer, slab stack.Range) ([]float32, error) {
	box, side := stack.Whole(j.volume.Shape), j.side()
	box[0] = slab
	room, errStored := stored.Bytes(box.Len() * j.volume.Type.Size())
	values, err := mem.Get[float32](slices, slab.Len()*side*side)
	if err = errors.Join(err, errStored); err != nil {
		return nil, err
	}
	samples, err := j.volume.Read(ctx, j.settings.Threads(), room, box)
	if err != nil {
		return nil, err
	}
	clear(values)
	rows, columns, scale, offset := j.volume.Shape[1], j.volume.Shape[2], float32(j.stored.Scale), float32(j.stored.Offset)
	for line := range slab.Len() * rows {
		slice, row := line/rows, line%rows
		part := values[(slice*side+(side-rows)/2+row)*side+(side-columns)/2:][:columns]
		samples.Row(part, slice, row)
		for i := 0; (scale != 1 || offset != 0) && i < columns; i++ {
			part[i] = float32(part[i]*scale) + offset
		}
	}
	return values, nil
}
