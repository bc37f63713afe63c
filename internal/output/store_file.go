package output

import (
	"fmt"
	"os"

	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/output/staging"
)

// fileStore keeps all the slices in one file, one after the other.
type fileStore struct {
	job       *job
	container header.Container
	backwards bool // the last slice comes first
	file      *os.File
}

// flat returns the layout of a format whose samples lie in one run.
func flat(c header.Container) func(*job) store {
	return func(j *job) store { return &fileStore{job: j, container: c} }
}

func (s *fileStore) start(k int) int64 { return s.container.Start() + int64(k)*s.job.sliceBytes() }

func (s *fileStore) Size() int64 {
	const perSlice = 512 // a TIFF page's directory is the largest
	return s.start(s.job.Shape[0]) + int64(s.job.Shape[0])*perSlice + int64(len(s.job.settings))
}

func (s *fileStore) BandRows() int    { return s.job.bandRows() }
func (s *fileStore) Memory() int64    { return 0 }
func (s *fileStore) Stored(int) error { return nil }

func (s *fileStore) Open(path string, write bool) (err error) {
	if s.file, err = openFile(path, write); err == nil && write {
		staging.Reserve(s.file, 0, s.start(s.job.Shape[0]))
	}
	return err
}

func (s *fileStore) Plane(k int, _ bool) (header.Plane, error) {
	if s.backwards {
		k = s.job.Shape[0] - 1 - k
	}
	return section{file: s.file, start: s.start(k)}, nil
}

func (s *fileStore) Finish(v header.Volume) error {
	head, tail := s.container.Frame(v)
	end := s.start(s.job.Shape[0])
	staging.Reserve(s.file, end, int64(len(tail)))
	if err := writeFrame(s.file, head, tail, end); err != nil {
		return err
	}
	// An interrupted Finish may have left a longer tail.
	return s.file.Truncate(end + int64(len(tail)))
}

// checkEnd returns an error if a finished file, which has that metadata, lacks some of what follows its slices.
func (s *fileStore) checkEnd(metadata []byte) error {
	v := s.job.volume()
	v.Metadata = metadata
	_, tail := s.container.Frame(v)
	info, err := s.file.Stat()
	if want := s.start(s.job.Shape[0]) + int64(len(tail)); err == nil && info.Size() < want {
		return fmt.Errorf("it is cut off after its slices, with %d of %d bytes: %s", info.Size(), want, makeAgain)
	}
	return err
}

func (s *fileStore) Close() error {
	if s.file == nil {
		return nil
	}
	file := s.file
	s.file = nil
	return file.Close()
}

func openFile(path string, write bool) (*os.File, error) {
	if write {
		return os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	}
	return os.Open(path)
}

// writeFrame writes what lies before the samples, and after their end.
func writeFrame(file *os.File, head, tail []byte, end int64) error {
	if _, err := file.WriteAt(tail, end); err != nil {
		return err
	}
	_, err := file.WriteAt(head, 0)
	return err
}

// section is the part of a file that holds one slice.
type section struct {
	file  *os.File
	start int64
	alone bool // the file holds no other slice, and closes with the section
}

func (s section) ReadAt(band []byte, offset int64) (int, error) {
	return s.file.ReadAt(band, s.start+offset)
}

func (s section) WriteAt(band []byte, offset int64) (int, error) {
	return s.file.WriteAt(band, s.start+offset)
}

func (s section) Close() error {
	if s.alone {
		return s.file.Close()
	}
	return nil
}
