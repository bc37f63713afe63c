package output

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/output/record"
)

// Description is what a finished output says of itself. docs/reference/json.md explains the keys.
type Description struct {
	// Version is that of the tomogl that wrote it, or empty if that did not say.
	Version    string          `json:"version"`
	Shape      []int           `json:"shape"`
	Type       string          `json:"dtype"`
	Unit       string          `json:"unit"`
	VoxelSize  []float64       `json:"voxel_size_cm"`
	Times      []float64       `json:"times,omitempty"`
	TimeUnit   string          `json:"time_unit,omitempty"`
	FirstSlice int             `json:"first_slice"`
	SliceStep  int             `json:"slice_step"`
	Range      []float64       `json:"range"`
	Scale      float64         `json:"scale"`
	Offset     float64         `json:"offset"`
	Clipped    int64           `json:"clipped"`
	Counters   Counters        `json:"counters"`
	Settings   json.RawMessage `json:"settings"`
	// Reconstructed is false for what only passed through this package, such as a test scan.
	Reconstructed bool `json:"-"`
	// Prepared is set for corrected projections.
	Prepared bool `json:"-"`
}

// Unfinished describes an output that is being built, or whose run was interrupted.
type Unfinished struct {
	Folder  string `json:"folder"`
	Slices  int    `json:"slices_done"`
	Shards  int    `json:"shards"` // 0 for a run without shards
	Missing []int  `json:"missing_shards"`
	// Identity is what a run must share to continue it.
	Identity map[string]string `json:"identity"`
}

// locate is newJob for a path as a reader names it, for whom a folder needs no separator at its end.
func locate(path string) (*job, bool) {
	j, err := newJob(Spec{Path: path})
	if err != nil {
		j, err = newJob(Spec{Path: path + string(os.PathSeparator)})
	}
	return j, err == nil
}

// Describe reads the metadata of the finished output at path, or of one slice
// of a folder. ok is false if tomogl did not write it.
func Describe(path string) (d Description, ok bool) {
	j, ok := locate(path)
	if !ok {
		return d, false
	}
	m, ok := readMetadata(j.metadataPath())
	if !ok {
		return d, false
	}
	if sliceName.MatchString(filepath.Base(path)) {
		m.Shape, m.VoxelSize = m.Shape[len(m.Shape)-2:], m.VoxelSize[max(0, len(m.VoxelSize)-2):]
	}
	return Description{
		Version: m.Program, Shape: m.Shape, Type: m.Type, Unit: m.Unit, VoxelSize: m.VoxelSize, FirstSlice: m.FirstSlice, SliceStep: m.SliceStep,
		Range: m.Range, Scale: m.Scale, Offset: m.Offset, Clipped: m.Clipped, Counters: m.Counters, Settings: m.Settings,
		Reconstructed: len(m.Identity) > 0, Prepared: m.Prepared > 0, Times: m.Times, TimeUnit: m.TimeUnit,
	}, true
}

// CheckSlices returns an error that names a slice which tomogl's folder of slices at path has lost. Any other path passes.
func CheckSlices(path string) error {
	j, ok := locate(path)
	if !ok || j.format.slices == nil {
		return nil
	}
	m, ok := readMetadata(j.metadataPath())
	if !ok {
		return nil
	}
	j.Shape[0], j.FirstSlice, j.SliceStep = m.slices(), m.FirstSlice, max(1, m.SliceStep)
	for k := range j.Shape[0] {
		name := (&folderStore{job: j}).name(k)
		if _, err := os.Stat(filepath.Join(j.place.Target, name)); err != nil {
			return fmt.Errorf("%s lacks %s, one of its %d slices: copy or reconstruct it again, or name the others by a pattern", path, name, j.Shape[0])
		}
	}
	return nil
}

// Finished reports whether path is a complete output of tomogl, which no unfinished run is to replace.
func Finished(path string) bool {
	_, ours := Describe(path)
	pending, err := Pending(path)
	return ours && pending == nil && err == nil
}

// Pending describes the unfinished output that will be named path. It returns nil if there is none.
func Pending(path string) (*Unfinished, error) {
	j, ok := locate(path)
	if !ok {
		return nil, nil
	}
	set, plan, err := j.readPlan()
	if err != nil {
		return nil, about(path, err)
	}
	u := &Unfinished{Folder: j.place.Dir, Shards: plan.Shards, Missing: []int{}}
	earlier := record.Record{Header: plan}
	if plan.Shards > 0 {
		earlier.Slabs = readShards(set, plan.Shards)
		u.Missing, err = set.Missing(plan.Shards)
	} else if earlier, _ = record.Read(j.place.RecordPath()); earlier.Identity == nil { // there is none, or none that could be resumed
		return nil, nil
	}
	u.Identity = earlier.Identity
	for _, slab := range earlier.Slabs {
		u.Slices += len(slab.Slices)
	}
	return u, about(path, err)
}

// Size words the shape and type of the volume that is being built.
func (u *Unfinished) Size() string {
	return strings.ReplaceAll(strings.Trim(u.Identity["output shape"], "[]"), " ", " x ") + " " + u.Identity["output type"]
}
