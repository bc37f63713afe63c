package stream

import (
	"errors"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
)

// Target returns what the settings say of the output, before the input is opened.
func Target(settings setting.Values) (output.Spec, error) {
	shard := setting.Shard.In(settings)
	spec := output.Spec{
		Path: setting.Output.In(settings), Type: settings.SampleType(),
		Overwrite: setting.Overwrite.In(settings), Resume: setting.Resume.In(settings), Sync: setting.Sync.In(settings),
		Shard: shard.Shard, Finish: shard.Finish, Digest: setting.JSON.In(settings),
	}
	hasRange := !setting.Range.AtPreset(settings)
	switch {
	case spec.Path == "":
		return spec, errors.New("no output is named: add -o FILE.tif, or -o FOLDER/ for one TIFF per slice")
	case setting.Planes.In(settings) == setting.Specimen && (spec.Resume || spec.Finish || spec.Shard.Count > 0):
		return spec, errors.New("each plane of --planes specimen needs every slice, so it can be neither resumed nor made in shards")
	case hasRange && spec.Type == array.Float32:
		return spec, errors.New("--range is for an integer output: add --dtype uint16, int16 or uint8, or leave it out")
	case hasRange:
		spec.Range = setting.Range.In(settings)
	}
	return spec, nil
}

// Describe completes a target with the volume that a recipe makes on a device.
func Describe(spec output.Spec, r *decide.Recipe, on *device.Opened) (_ output.Spec, err error) {
	if r.Scan.Lent && (spec.Resume || spec.Finish || spec.Shard.Count > 0) {
		return spec, errors.New("--resume and --shard need a scan in files, since nothing tells whether an array " +
			"has changed: save it, and name its file")
	}
	if spec.Identity, err = r.Identity(); err != nil {
		return spec, err
	}
	spec.Identity["arithmetic"], spec.Revisions = "exact", r.Revisions()
	if on.IsReference() {
		spec.Identity["arithmetic"] = "reference"
	}
	spec.Once = r.Scan.Lent || r.InPlanes()
	s := r.Selection
	spec.Shape, spec.Dims = r.Stored(), len(r.Shape())
	if r.Windows != nil {
		spec.Shape[0], spec.Times, spec.TimeUnit = r.Steps()*spec.Shape[0], r.Times, r.TimeUnit
	}
	spec.VoxelSize, spec.SliceSpacing, spec.Unit = r.VoxelSize, r.SliceSpacing(), r.Unit
	spec.FirstSlice, spec.SliceStep = s.Number(s.Slices.Start), s.Number(s.Slices.Step)
	spec.FirstVoxel, spec.Place = r.FirstVoxel(), new(r.Place())
	if r.InPlanes() {
		spec.FirstSlice, spec.SliceStep = 0, 1
	}
	spec.Settings, spec.Threads = r, r.Resources.Threads
	return spec, nil
}
