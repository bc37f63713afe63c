// Package output writes volumes, slab by slab, in the format that a path's
// ending names.
//
// A run goes:
//
//	err := files.Check()                  // cheap refusals, before any work
//	w, err := output.Create(ctx, spec)    // locks the output, finds what an earlier run finished
//	defer w.Close()
//	done := w.Done()
//	err = w.Write(ctx, first, samples, counters) // for every slice not done, in any order, concurrently
//	summary, err := w.Commit(ctx)         // only now does the output appear under its name
//
// The bytes of an output depend on its Spec and samples alone: never on slab
// heights, their order, the thread count, Digest, or interruptions.
package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/header"
)

// Spec describes one output.
type Spec struct {
	// Path picks the format by its ending, or by a trailing separator for a folder with one TIFF per slice.
	Path string
	// Shape is (slices, rows, columns). [Files.Check] accepts a zero Shape, and then
	// leaves out what depends on the volume.
	Shape [3]int
	// Dims is 2 to store a lone slice as an image. 3 and 0 store a volume, and 4 a series of them.
	Dims int
	// Times has that of each volume of a series, in TimeUnit. Shape counts the slices of all.
	Times    []float64
	TimeUnit string
	// Type is Float32, Uint16, Int16 or Uint8. Zero means Float32.
	Type array.Type
	// Range holds the values that become the least and the largest integer of Type. To
	// store whole numbers as they are, give 0 and 65535. Float32 ignores it.
	// If it is zero, Commit takes the range that holds every sample.
	Range [2]float64

	// VoxelSize is the side of a pixel in cm, or 0 if it is not known.
	VoxelSize float64
	// SliceSpacing is the distance between stored slices, in pixel sides. Zero means 1.
	SliceSpacing float64
	// FirstVoxel is the x, y and z in cm of the first sample, or nil if it has no stated place.
	FirstVoxel []float64
	// Place is for the formats that state one. Nil puts the volume's middle at 0.
	Place *header.Place
	// Slice k of the output is named for the input's row, or a free grid's slice, FirstSlice + k*SliceStep.
	// A zero SliceStep means 1.
	FirstSlice, SliceStep int
	// Unit is that of the values, such as "1/cm" or "1/pixel".
	Unit string
	// Settings is stored in the output as JSON. Leave times, devices and memory
	// budgets out of it, so that equal runs give equal files.
	Settings any
	// Scan, if set, makes an .h5 output a Data Exchange scan. Other formats ignore it.
	Scan *Scan
	// Facts, if set, make the output a prepared scan, and say how to reconstruct it.
	Facts        json.RawMessage
	FactsVersion int

	// Identity names the input and every setting that changes the samples, such
	// as "center": "295.5". Resume is refused, naming the parts, if it differs.
	// Shape, Type, Range, the voxel size and the slice numbers are compared too.
	Identity map[string]string
	// Revisions numbers each piece of the arithmetic that was corrected after a release, if this run uses it.
	// Resume is refused if those differ too.
	Revisions map[string]int
	// Once is set if no later run can continue this one, as when Identity is empty or does not cover the input.
	Once bool

	// Overwrite allows an earlier output to be replaced, once the new one is complete, and the slabs of an
	// interrupted run with another identity to be discarded. Those with this identity are always kept.
	Overwrite bool
	// Resume never discards an interrupted run, and takes over the slabs of shards. If the output is
	// finished and has the same identity, every slice is done and Commit changes nothing.
	Resume bool
	// Shard makes this run one of several that share a folder or Zarr output.
	// The slices of the others count as done, and the last Commit completes the output.
	Shard Shard
	// Finish is Resume for a run that only checks and completes what shards
	// have written. It is refused unless they are all done.
	Finish bool
	// Sync makes Commit wait until the output is on disk. Shards always do.
	Sync bool
	// Approve, if set, is shown the counts before Commit marks a shard as done or gives the
	// output its name. If it returns an error, so does Commit, and the slices stay for another run.
	Approve func(Summary) error
	// Progress, if set, is told how far Commit is with rounding the slices that waited for their range.
	Progress func(task string, done, total int)
	// Digest asks for Summary.SHA256.
	Digest bool
	// Threads bounds how many slices are written at once. Zero means one per processor.
	Threads int
}

// Scan holds what a Data Exchange file keeps beside the projections, which are
// the volume, as (view, row, column). VoxelSize is the pixel size at the sample.
type Scan struct {
	Flats, Darks array.Array // (frame, row, column), stored in their own type; left out if empty
	Degrees      []float64   // one angle per view
}

// Counters are tallies that belong to a slab, such as repaired pixels. They
// are kept with the slab across interruptions, and summed by name.
type Counters map[string]int64

// Summary describes a finished output, the slabs of earlier runs included.
type Summary struct {
	// SHA256 is the hexadecimal digest of the joined binary SHA-256 digests of
	// each slice's float32 little-endian samples, before any conversion to
	// Spec.Type. It is empty without Spec.Digest.
	SHA256 string
	// Range is that of an integer output. It is zero while it is not known.
	Range [2]float64
	// Clipped counts the samples outside it.
	Clipped int64
	// Needed is the range that would have held every sample, if one lies far outside the output's. Else it is nil.
	Needed []float64
	// Counters are the sums of those given to Write.
	Counters Counters
	// Resumed counts the slices that earlier runs finished.
	Resumed int
	// Shard is nil for a run without shards. Unless it is Finished, there is no
	// SHA256, and the counts are the shard's own.
	Shard *ShardSummary
}

// Finished reports whether the output is complete. A shard may leave that to others.
func (s Summary) Finished() bool { return s.Shard == nil || s.Shard.Finished }

// withDefaults replaces zero fields by what they mean.
func (s Spec) withDefaults() Spec {
	s.Resume, s.Sync = s.Resume || s.Finish, s.Sync || s.Finish || s.Shard.Count > 0
	s.Once = s.Once || len(s.Identity) == 0
	if s.Dims == 0 {
		s.Dims = 3
	}
	if s.Type == 0 {
		s.Type = array.Float32
	}
	if s.SliceStep == 0 {
		s.SliceStep = 1
	}
	if s.SliceSpacing == 0 {
		s.SliceSpacing = 1
	}
	return s
}

// validate checks the description of the volume.
func (s Spec) validate() error {
	const maxSide, maxSamples = math.MaxInt32, 1 << 56
	span := s.Range[1] - s.Range[0]
	switch {
	case min(s.Shape[0], s.Shape[1], s.Shape[2]) < 1:
		return fmt.Errorf("a volume of shape %v is empty", s.Shape)
	case max(s.Shape[0], s.Shape[1], s.Shape[2]) > maxSide || s.Shape[0] > maxSamples/s.sliceSamples():
		return fmt.Errorf("a volume of shape %v is too large", s.Shape)
	case s.Dims != 3 && (s.Dims != 2 || s.Shape[0] != 1) && (s.Dims != 4 || s.Times == nil || s.Shape[0]%len(s.Times) != 0):
		return fmt.Errorf("%d slices cannot be stored in %d dimensions", s.Shape[0], s.Dims)
	case s.Type != array.Float32 && s.Type != array.Uint16 && s.Type != array.Int16 && s.Type != array.Uint8:
		return fmt.Errorf("samples cannot be stored as %v: use --dtype float32, uint16, int16 or uint8", s.Type)
	case s.integer() && !s.lacksRange() && !(finite(span) && span > 0 && finite(s.top()/span)):
		return fmt.Errorf("the range %g:%g is not usable: give --range LOW:HIGH with LOW below HIGH", s.Range[0], s.Range[1])
	case !finite(s.VoxelSize) || s.VoxelSize < 0 || !finite(s.SliceSpacing) || s.SliceSpacing < 0:
		return errors.New("the voxel size must be a positive length")
	case s.FirstSlice < 0 || s.SliceStep < 1:
		return errors.New("slice numbers must start at 0 or above, and rise")
	}
	return nil
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func (s Spec) integer() bool     { return s.Type != array.Float32 }
func (s Spec) sliceSamples() int { return s.Shape[1] * s.Shape[2] }
func (s Spec) sliceBytes() int64 { return int64(s.sliceSamples()) * int64(s.Type.Size()) }

// top returns the number of steps from the least to the largest value of an integer type.
func (s Spec) top() float64 { return float64(int64(1)<<(8*s.Type.Size()) - 1) }

// dimensions returns the shape as it is stored: without the slice axis for an image.
func (s Spec) dimensions() []int {
	if s.Dims == 4 {
		return []int{len(s.Times), s.Shape[0] / len(s.Times), s.Shape[1], s.Shape[2]}
	}
	return s.Shape[3-s.Dims:]
}
