package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tomogl/tomogl/internal/output/record"
	"github.com/tomogl/tomogl/internal/output/staging"
)

var (
	errExists   = errors.New("it exists: add --overwrite to replace it, or choose another name")
	errNotEmpty = errors.New("the folder exists and is not empty: add --overwrite to replace earlier slices in it, or choose another")
)

// check returns the error that Create would, for everything that can be told
// without writing: an unknown ending, a missing parent folder, an output that
// exists, a changed identity, too little free space. With a zero
// Shape it leaves out the last two, so it can run before the input is opened.
func check(spec Spec) error {
	j, err := newJob(spec)
	if err == nil && spec.Shape != [3]int{} {
		err = j.validate()
		j.inheritRange()
	}
	// Create completes an interrupted renaming before it judges what exists.
	if err == nil && !j.place.Unsettled() {
		_, err = j.inspect()
	}
	return about(spec.Path, err)
}

// state is what earlier runs left that this one can use.
type state struct {
	earlier  record.Record // of an interrupted run, or of shards
	finished *metadata     // of a complete output with the same identity
}

// inspect refuses a run that would lose something or cannot end well.
func (j *job) inspect() (s state, err error) {
	if j.Shard.Count > 0 {
		return j.inspectShard()
	}
	var sharded bool
	if s.earlier, sharded, err = j.takeOver(); !sharded {
		s.earlier, err = j.resumable()
	}
	if err != nil {
		return s, err
	}
	j.Overwrite = j.Overwrite || j.Resume && s.earlier.Overwrite
	s, err = j.judgeTarget(s)
	if err == nil && j.Finish && len(s.earlier.Slabs) == 0 && s.finished == nil && (j.Shape != [3]int{} || !staging.Exists(j.place.Target)) {
		err = errors.New("it is not finished: no shard has begun it")
	}
	return s, err
}

// judgeTarget is the part of inspect that concerns what has the output's name.
func (j *job) judgeTarget(s state) (state, error) {
	exists, err := j.checkTarget()
	if err != nil {
		return s, err
	}
	if j.Shape == [3]int{} {
		if exists && !j.Overwrite && !j.Resume {
			return s, j.existsError()
		}
		return s, nil
	}
	if exists && j.Resume && len(s.earlier.Slabs) == 0 {
		if s.finished, err = j.sameFinished(); s.finished != nil || !j.Overwrite {
			return s, err
		}
	}
	if exists && !j.Overwrite {
		return s, j.existsError()
	}
	return s, j.checkSpace()
}

func (j *job) existsError() error {
	if j.format.slices != nil {
		return errNotEmpty
	}
	if j.format.samples != "" {
		return fmt.Errorf("it or %s exists: add --overwrite to replace both, or choose another name", filepath.Base(j.place.Target))
	}
	return errExists
}

// sameFinished returns the metadata of the existing output if this run would
// only repeat it, and otherwise why it would not.
func (j *job) sameFinished() (*metadata, error) {
	m, ok := readMetadata(j.metadataPath())
	if !ok {
		return nil, j.unmarkedError()
	}
	if len(j.Identity) == 0 {
		return nil, j.existsError()
	}
	now := j.metadata()
	if j.lacksRange() && len(m.Range) == 2 && !m.RangeGiven {
		now.Range = m.Range
	}
	if changed := changes(m.parts(), now.parts()); changed != "" {
		return nil, fmt.Errorf("it is finished, but the input or settings changed (%s): add --overwrite to replace it", changed)
	}
	if err := revised(m.parts(), now.parts()); err != nil {
		return nil, fmt.Errorf("it is finished, but %w: add --overwrite to replace it", err)
	}
	return &m, nil
}

// unmarkedError says why an output without metadata cannot be resumed.
func (j *job) unmarkedError() error {
	const remedy = "add --overwrite to replace it, or choose another name"
	info, err := os.Stat(j.place.Target)
	switch samples := int64(j.Shape[0]) * j.sliceBytes(); {
	case err != nil || info.IsDir():
		return j.existsError()
	case j.format.sidecar:
		return fmt.Errorf("it exists, but without %s nothing tells what made it: %s", j.metadataPath(), remedy)
	case info.Size() < samples:
		return fmt.Errorf("it is cut off, or is not this run's output: "+
			"it has %d bytes, and the slices alone take %d; %s",
			info.Size(), samples, remedy)
	}
	return fmt.Errorf("it exists without tomogl's metadata at its end, so it is cut off or another program's: %s",
		remedy)
}

// checkTarget reports whether something has the output's name, and refuses if
// that is something which not even Overwrite replaces.
func (j *job) checkTarget() (exists bool, err error) {
	if j.format.sidecar {
		path := j.metadataPath()
		if _, ours := readMetadata(path); !ours && staging.Exists(path) {
			return false, fmt.Errorf("its settings belong in %s, which tomogl did not write: move that away, or choose another name", path)
		}
	}
	info, err := os.Stat(j.place.Target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return j.format.samples != "" && staging.Exists(j.place.Sidecars[1]), nil
	case err != nil:
		return false, err
	case j.format.owns == nil:
		return true, checkRegular(info)
	case !info.IsDir():
		return true, errors.New("it is a file, and this format is a folder: choose another name")
	}
	return j.checkFolder()
}

func checkRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errors.New("it is a folder, and this format is a file: choose another name")
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file: choose another name")
	}
	return nil
}

// checkFolder refuses a folder in which another program's files have our names:
// they must not be removed, and if they stayed they would pass for slices.
func (j *job) checkFolder() (occupied bool, err error) {
	names, err := j.place.Entries()
	if err != nil {
		return false, err
	}
	m, ours := readMetadata(j.metadataPath())
	for _, name := range names {
		if j.format.owns(name) && (!ours || !m.lists(name)) {
			return true, fmt.Errorf("it exists and holds %s, which is not part of an output of tomogl: move that away, or choose another folder", name)
		}
	}
	return len(names) > 0, nil
}
