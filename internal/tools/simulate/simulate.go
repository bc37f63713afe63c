// Package simulate writes analytic test scans and their true slices, as a
// detector would store them. Equal settings give equal files on every machine.
package simulate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/tools/phantom"
)

// The objects.
const (
	SheppLogan = "shepp-logan"
	Disc       = "disc"
	Sphere     = "sphere"
	Porous     = "porous"
	Pins       = "pins"
)

// Scan describes a test scan. It is stored in the files that are made of it.
type Scan struct {
	Object string `json:"object"`
	// Radius is that of the disc, or of the circle that the head is drawn in, in pixels at the axis.
	Radius float64 `json:"radius"`
	// Length is the height that the pores or the head fill, or 0 for what the scan sees.
	Length float64 `json:"length,omitempty"`
	// Position is the object's middle: right, up and towards later slices.
	Position [3]float64 `json:"position"`
	// Value is the attenuation of the disc, the sphere or the skull: per pixel, or with a pixel size per cm.
	Value   float64   `json:"value"`
	Rows    int       `json:"rows"`
	Columns int       `json:"columns"`
	Angles  []float64 `json:"-"` // in radians
	Center  float64   `json:"center"`
	Signal  string    `json:"signal"`
	// Noise is the standard deviation of the attenuation; for intensities, that in air.
	Noise float64 `json:"noise"`
	Seed  uint64  `json:"seed"`
	// Sinograms stores the axes as (row, view, column), not (view, row, column).
	Sinograms bool   `json:"sinograms"`
	Faults    Faults `json:"faults,omitempty"`
	Beam

	trajectory *geometry.Trajectory // set by Follow
}

// Target is a file to write.
type Target struct {
	Path      string
	Overwrite bool
	// Progress is told how many of the file's images are written.
	Progress func(done, total int)
}

// IsExchange reports whether a scan at that path is a Data Exchange file, which
// has its angles, and flats and darks if it holds counts.
func IsExchange(path string) bool {
	ending := strings.ToLower(filepath.Ext(path))
	return ending == ".h5" || ending == ".hdf5" || ending == ".hdf"
}

func (s Scan) object(value float64) phantom.Phantom {
	object := phantom.Disc(0, 0, s.Radius)
	switch s.Object {
	case Sphere:
		object = phantom.Sphere(0, 0, 0, s.Radius)
	case Porous:
		object = phantom.Porous(s.Radius, cmp.Or(s.Length, s.height()))
	case Pins:
		object = phantom.Pins(s.Radius)
	case SheppLogan:
		// The head is taller than the detector, so that every row has a slice.
		object = phantom.SheppLogan(2*s.Radius, cmp.Or(s.Length, s.height())*0.75)
	}
	for i := range object {
		e := &object[i]
		e.Value, e.X, e.Y, e.Z = e.Value*value, e.X+s.Position[0], e.Y+s.Position[1], e.Z+s.Position[2]
	}
	return object
}

// Write stores the scan, and returns its shape as it is stored.
func (s Scan) Write(ctx context.Context, to Target) ([]int, error) {
	views, exchange := len(s.Angles), IsExchange(to.Path)
	if exchange && s.Sinograms {
		return nil, errors.New("a Data Exchange file is in projection order: leave out --axes, or choose another format")
	}
	spec := output.Spec{Shape: [3]int{views, s.Rows, s.Columns}, Dims: 3}
	sinograms := s.Sinograms || s.Rows == 1 && !exchange
	if sinograms {
		spec.Shape = [3]int{s.Rows, views, s.Columns}
	}
	if s.Rows == 1 && !exchange && !s.Sinograms {
		spec.Dims = 2
	}
	if s.Signal == survey.Counts {
		spec.Type, spec.Range = array.Uint16, [2]float64{0, math.MaxUint16}
	}
	camera := newCamera(s, exchange)
	if exchange {
		spec.Scan = camera.exchange()
	}
	object, moves := s.object(s.Value*s.Voxel()), s.Moves()
	return spec.Shape[3-spec.Dims:], s.stream(ctx, to, spec, spec.Shape[1], func(dst []float32, image, line int) {
		view, row := image, line
		if sinograms {
			view, row = line, image
		}
		s.record(dst, s.at(object, view), view, row, moves[view])
		camera.expose(dst, view, row)
	})
}

// WriteTruth stores the slices that a perfect reconstruction would give on a grid. A voxel that is coarser than the
// detector is the mean of several planes.
func (s Scan) WriteTruth(ctx context.Context, to Target, grid geometry.Grid, dims int) error {
	const mostPlanes = 8
	object := s.object(s.Value).Seen(grid.Origin.Times(1/s.Voxel()).Minus(s.middle()), grid.Voxel/s.Voxel())
	spec := output.Spec{Shape: [3]int{grid.Height, grid.Size, grid.Size}, Dims: dims, Unit: "1/pixel", SliceSpacing: grid.Spacing / grid.Voxel}
	if s.PixelSize > 0 {
		spec.Unit, spec.VoxelSize = "1/cm", grid.Voxel
	}
	if grid.Height > 1 {
		spec.Dims = 3
	}
	planes := int(min(mostPlanes, max(1, math.Round(grid.Spacing/s.trajectory.AtAxis(s.trajectory.PixelHeight)))))
	return s.stream(ctx, to, spec, 1, func(dst []float32, slice, _ int) {
		clear(dst)
		plane := make([]float32, len(dst))
		for i := range planes {
			object.Slice(plane, grid.Size, float64((phantom.Height(slice, grid.Height)+phantom.Height(i, planes)/float64(planes))*spec.SliceSpacing))
			for k, value := range plane {
				dst[k] += value / float32(planes)
			}
		}
	})
}

// stream writes a volume whose images each have that many equal parts, which fill makes.
func (s Scan) stream(ctx context.Context, to Target, spec output.Spec, parts int, fill func(dst []float32, image, part int)) (err error) {
	const slabSamples = 8 << 20
	spec.Path, spec.Overwrite, spec.Settings = to.Path, to.Overwrite, map[string]Scan{"phantom": s}
	writer, err := output.Create(ctx, spec)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, writer.Close()) }()
	images, size := spec.Shape[0], spec.Shape[1]*spec.Shape[2]
	height := min(images, max(slabSamples/size, parallel.Threads(0)/parts, 1))
	var buffer mem.Buffer
	defer buffer.Free()
	for first := 0; first < images; first += height {
		count := min(height, images-first)
		slab, err := mem.Get[float32](&buffer, count*size)
		if err != nil {
			return err
		}
		err = parallel.For(ctx, 0, count*parts, func(_, task int) error {
			fill(slab[task*(size/parts):][:size/parts], first+task/parts, task%parts)
			return nil
		})
		if err == nil {
			err = writer.Write(ctx, first, slab, nil)
		}
		if err != nil {
			return err
		}
		to.Progress(first+count, images)
	}
	_, err = writer.Commit(ctx)
	return err
}
