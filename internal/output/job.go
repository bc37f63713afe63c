package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/output/staging"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// format is one kind of output.
type format struct {
	endings []string
	// owns is set for a folder, and tells the names of the format's own entries, at any depth.
	owns func(name string) bool
	// manifest is the file in a folder that holds the metadata.
	manifest string
	// sidecar is set for a file that has no room for the metadata.
	sidecar bool
	// signedBytes is set if the format has int8 but no uint8.
	signedBytes bool
	// statistics is set if the header holds the samples' extremes and moments.
	statistics bool
	// series is set if it takes four axes.
	series bool
	// samples is the ending of the file that holds them, if the output's own name is that of a description, which describe makes.
	samples  string
	describe func(v header.Volume, samples string) []byte
	// oriented is set if a viewer shows the volume with the hand that its [Spec.Place] gives it.
	oriented bool
	// anonymous is set if it must hold no names of files, as the settings have.
	anonymous bool
	// slices is set for a folder with a file for each.
	slices *sliceFormat
	// check refuses a volume that the format cannot hold. It may be nil.
	check func(s Spec) error
	// layout plans the output without touching the disk.
	layout func(j *job) store
}

func (f *format) staged() staging.Kind {
	return staging.Kind{Owns: f.owns, Manifest: f.manifest, Sidecar: f.sidecar, Samples: f.samples}
}

// store keeps slices on disk. Different slices may be used concurrently.
type store interface {
	// Size estimates the bytes on disk of the finished output.
	Size() int64
	// BandRows returns how many rows a plane reads or writes at once.
	BandRows() int
	// Memory returns the bytes that one goroutine's use of the store allocates.
	Memory() int64
	// Open prepares to use the file or folder at path, keeping what is in it.
	Open(path string, write bool) error
	// Plane opens slice k, which is then read or written in whole bands.
	Plane(k int, write bool) (header.Plane, error)
	// Stored is called once for each slice, after it was written or found intact.
	Stored(k int) error
	// Finish adds the headers, once every slice is stored.
	Finish(v header.Volume) error
	io.Closer
}

// job is a Spec with its defaults filled in and its format and place resolved.
type job struct {
	Spec
	format   *format
	place    staging.Place
	settings json.RawMessage
	// rangeGiven is set if Range came with the Spec.
	rangeGiven bool
}

func newJob(spec Spec) (*job, error) {
	j := &job{Spec: spec.withDefaults()}
	j.rangeGiven = j.integer() && !j.lacksRange()
	var err error
	if j.format, err = formatOf(spec.Path); err != nil {
		return nil, err
	}
	if j.Dims == 4 && !j.format.series {
		return nil, errors.New("this format has no axis of time: end the name in .h5, .nii, .npy, .tif or .zarr, or put {time} in it for an output for each step")
	}
	if err := j.checkShard(); err != nil {
		return nil, err
	}
	if spec.Settings != nil && !j.format.anonymous {
		if j.settings, err = json.Marshal(spec.Settings); err != nil {
			return nil, fmt.Errorf("cannot store the settings: %w", err)
		}
	}
	j.place, err = staging.Locate(spec.Path, j.format.staged())
	return j, err
}

// formatOf picks the format by the ending of path.
func formatOf(path string) (*format, error) {
	folder := path != "" && os.IsPathSeparator(path[len(path)-1])
	ending := strings.ToLower(filepath.Ext(filepath.Clean(path)))
	var known []string
	for _, f := range formats {
		known = append(known, f.endings[0])
		for _, e := range f.endings {
			// Shells complete the name of a .zarr with a separator.
			if e == ending && (!folder || f.owns != nil) {
				return f, nil
			}
		}
	}
	if folder {
		return tiffFolder, nil
	}
	return nil, fmt.Errorf("the name does not tell the format: end it in %s, or in / for a folder with one TIFF per slice",
		strings.Join(known, ", "))
}

// CheckName returns an error unless a path tells a format.
func CheckName(path string) error {
	_, err := formatOf(path)
	return about(path, err)
}

// UsualType returns the type of samples that the output at path has, unless another is asked for.
func UsualType(path string) array.Type {
	if f, _ := formatOf(path); f == dicomSeries {
		return array.Int16
	}
	return array.Float32
}

// Oriented reports whether viewers show the output at path with the hand that its [Spec.Place] gives it.
func Oriented(path string) bool {
	f, err := formatOf(path)
	return err == nil && f.oriented
}

// storedType is Type, or int8 where the format has no uint8.
func (j *job) storedType() array.Type {
	if j.Type == array.Uint8 && j.format.signedBytes {
		return array.Int8
	}
	return j.Type
}

// bias is subtracted from an integer sample to store it.
func (j *job) bias() int {
	return map[array.Type]int{array.Int8: 1 << 7, array.Int16: 1 << 15}[j.storedType()]
}

// validate checks the description of the volume, and that the format can hold it.
func (j *job) validate() error {
	if err := j.Spec.validate(); err != nil || j.format.check == nil {
		return err
	}
	return j.format.check(j.Spec)
}

// metadataPath returns the file that holds a finished output's metadata.
func (j *job) metadataPath() string {
	if j.format.sidecar {
		return j.place.Sidecars[0]
	}
	return filepath.Join(j.place.Target, j.format.manifest)
}

// workers returns how many slices are written at once.
func (j *job) workers() int { return min(parallel.Threads(j.Threads), j.Shape[0]) }

// bandRows returns how many rows make a band that stays in the cache while it
// is converted, hashed and written.
func (j *job) bandRows() int {
	const bandSamples = 1 << 17
	return min(j.Shape[1], max(1, bandSamples/j.Shape[2]))
}

// Memory returns the most bytes that a Writer for spec allocates, or 0 if spec is not valid.
func Memory(spec Spec) int64 {
	j := &job{Spec: spec.withDefaults()}
	var err error
	if j.format, err = formatOf(spec.Path); err != nil || j.validate() != nil {
		return 0
	}
	const perSlice = 1024 // its entry in the record, and its page in a TIFF
	s := j.format.layout(j)
	band := int64(0) // float32 samples are written from the caller's buffer
	if j.integer() {
		band = int64(s.BandRows()) * int64(j.Shape[2]) * int64(j.Type.Size())
	}
	if j.lacksRange() {
		band += 4 * int64(max(s.BandRows(), j.bandRows())) * int64(j.Shape[2])
	}
	return int64(j.workers())*(band+s.Memory()) + int64(j.Shape[0])*perSlice
}

// about names the output in an error.
func about(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("output %s: %w", path, staging.Explain(err))
}
