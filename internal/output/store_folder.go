package output

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/output/staging"
)

// folderManifest is the file that describes a folder of slices and marks it as finished.
const folderManifest = "tomogl.json"

var sliceName = regexp.MustCompile(`^slice_(\d{5,10})\.(tif|dcm)$`)

// sliceFormat is that of the files in a folder with one for each slice.
type sliceFormat struct {
	ending string
	frames func(j *job) (frames, error)
}

// frames returns what lies before and after the samples in the file of slice k. Any tail holds the metadata.
type frames func(k int) (head, tail []byte, err error)

// folderOf completes the format of such a folder.
func folderOf(slices sliceFormat, f format) *format {
	f.slices, f.manifest, f.layout = &slices, folderManifest, newFolderStore
	f.owns = func(name string) bool {
		return name == folderManifest || sliceName.MatchString(name) && filepath.Ext(name) == slices.ending
	}
	return &f
}

// lists reports whether an entry with one of a folder format's names belongs to
// the output that m describes.
func (m metadata) lists(name string) bool {
	match := sliceName.FindStringSubmatch(name)
	if match == nil {
		return true
	}
	row, err := strconv.Atoi(match[1])
	row, step := row-m.FirstSlice, max(1, m.SliceStep)
	return err == nil && row >= 0 && row%step == 0 && row/step < m.slices()
}

func (m metadata) slices() int {
	if len(m.Shape) == 3 {
		return m.Shape[0]
	}
	return 1
}

// folderStore keeps each slice in a file of its own.
type folderStore struct {
	job    *job
	dir    string
	frames frames
}

func newFolderStore(j *job) store { return &folderStore{job: j} }

func (s *folderStore) Size() int64 {
	const perFile = 8192 // the header, and the rounding to whole blocks
	return int64(s.job.Shape[0]) * (s.job.sliceBytes() + perFile + int64(len(s.job.settings)))
}

func (s *folderStore) BandRows() int    { return s.job.bandRows() }
func (s *folderStore) Memory() int64    { return 0 }
func (s *folderStore) Stored(int) error { return nil }
func (s *folderStore) Close() error     { return nil }

func (s *folderStore) Grain() int       { return 1 }
func (s *folderStore) Confine(_, _ int) {}

func (s *folderStore) Join([]int, func(int, func(int) error) error) error { return nil }

func (s *folderStore) Files(first, stop int) map[string]int64 {
	files := map[string]int64{}
	for k := first; k < stop; k++ {
		files[filepath.Join(s.dir, s.name(k))] = s.least(k)
	}
	return files
}

// least returns the size that a slice's file has at least.
func (s *folderStore) least(k int) int64 {
	head, tail, _ := s.frames(k) // Plane reports an error
	return int64(len(head)+min(len(tail), len(metadataStart))) + s.job.sliceBytes()
}

func (s *folderStore) Open(path string, write bool) (err error) {
	s.dir = path
	if s.frames, err = s.job.format.slices.frames(s.job); err != nil || !write {
		return err
	}
	return os.MkdirAll(path, 0o777)
}

// name pads numbers to one width, so that sorting by name gives the slices' order.
func (s *folderStore) name(k int) string {
	last := s.job.FirstSlice + (s.job.Shape[0]-1)*s.job.SliceStep
	return fmt.Sprintf("slice_%0*d%s", max(5, len(strconv.Itoa(last))), s.job.FirstSlice+k*s.job.SliceStep, s.job.format.slices.ending)
}

func (s *folderStore) Plane(k int, write bool) (header.Plane, error) {
	head, tail, err := s.frames(k)
	if err != nil {
		return nil, err
	}
	file, err := openFile(filepath.Join(s.dir, s.name(k)), write)
	if err != nil {
		return nil, err
	}
	start := int64(len(head))
	end := start + s.job.sliceBytes()
	if write {
		staging.Reserve(file, 0, end+int64(len(tail)))
		err = writeFrame(file, head, tail, end)
	} else {
		err = checkHeader(file, head, tail != nil, end)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return section{file: file, start: start, alone: true}, nil
}

// checkHeader tells whether what surrounds a slice's samples reached the disk.
// The tail is not compared with this run's, whose settings may be spelt otherwise.
func checkHeader(file *os.File, head []byte, hasTail bool, end int64) error {
	found := make([]byte, len(head))
	if _, err := file.ReadAt(found, 0); err != nil {
		return err
	}
	if _, ok := readMetadataFrom(file, end); hasTail && !ok || !bytes.Equal(found, head) {
		return fmt.Errorf("the header of %s is damaged", file.Name())
	}
	return nil
}

func (s *folderStore) Finish(v header.Volume) error {
	return os.WriteFile(filepath.Join(s.dir, folderManifest), append(v.Metadata, '\n'), 0o666)
}
