package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/tomogl/tomogl/array"
)

// File is an input file. It is open only between Hold and Release, or during a read.
type File struct {
	Path string
	Size int64

	modified int64       // in ns
	memory   io.ReaderAt // set in place of a file on disk

	mu      sync.Mutex
	handle  *os.File
	holders int
}

// Stat returns the file at path, which must be a regular file and not empty.
func Stat(path string) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file: inputs are read out of order, so save it to a file first", path)
	case info.Size() == 0:
		return nil, fmt.Errorf("%s is empty (0 bytes): copy or save it again", path)
	}
	return &File{Path: path, Size: info.Size(), modified: info.ModTime().UnixNano()}, nil
}

// InMemory returns a file that has the given content.
func InMemory(name string, content interface {
	io.ReaderAt
	Size() int64
},
) *File {
	return &File{Path: name, Size: content.Size(), memory: content}
}

// Hold opens the file and keeps it open until Release. It is an error if the
// file is no longer the one that Stat saw.
func (f *File) Hold() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.holders == 0 && f.memory == nil {
		handle, err := os.Open(f.Path)
		if err != nil {
			return err
		}
		if err := f.check(handle); err != nil {
			return errors.Join(err, handle.Close())
		}
		f.handle = handle
	}
	f.holders++
	return nil
}

// check returns an error if the open file is not as Stat saw it.
func (f *File) check(handle *os.File) error {
	now, err := handle.Stat()
	if err == nil && (now.Size() != f.Size || now.ModTime().UnixNano() != f.modified) {
		return Changed(f.Path)
	}
	return err
}

// Changed returns the error for an input that is no longer as it was when it was opened.
func Changed(path string) error {
	return fmt.Errorf("%s changed while it was being read: "+
		"if the scan is still being written, wait until it is complete", path)
}

// Release undoes one successful Hold.
func (f *File) Release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.holders--; f.holders == 0 && f.memory == nil {
		_ = f.handle.Close() // nothing was written, so nothing can be lost
	}
}

// Holding returns fill with the file held while it runs, so that its many reads share one opening.
// It is an error if the file changes meanwhile.
func (f *File) Holding(fill Fill) Fill {
	return func(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
		if err := f.Hold(); err != nil {
			return err
		}
		defer f.Release()
		if err := fill(ctx, threads, dst, origin); err != nil || f.memory != nil {
			return err
		}
		return f.check(f.handle)
	}
}

// Need returns an error unless the file has n bytes at offset, for what they hold.
func (f *File) Need(what string, offset, n int64) error {
	if offset < 0 || n < 0 || n > f.Size || offset > f.Size-n {
		return fmt.Errorf("%s is cut off or its header is wrong: %s would take %s from byte %d, but the file has %s; copy it again, or wait until it is complete",
			f.Path, what, Size(n), offset, Size(f.Size))
	}
	return nil
}

// Read fills dst from offset. A short file is an error.
func (f *File) Read(dst []byte, offset int64) error {
	if err := f.Need("its data", offset, int64(len(dst))); err != nil || len(dst) == 0 {
		return err
	}
	if err := f.Hold(); err != nil {
		return err
	}
	defer f.Release()
	reader := f.memory
	if reader == nil {
		reader = f.handle
	}
	_, err := reader.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s was cut off while it was being read", f.Path)
	}
	return err
}

// Bytes returns n bytes from offset, which hold what is named.
func (f *File) Bytes(what string, offset, n int64) ([]byte, error) {
	if err := f.Need(what, offset, n); err != nil {
		return nil, err
	}
	data := make([]byte, n)
	return data, f.Read(data, offset)
}

// Errorf returns an error that starts with the file's path.
func (f *File) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", f.Path, fmt.Errorf(format, args...))
}

// Size words a number of bytes, exactly and, where it is large, in round units.
func Size(n int64) string {
	value, unit := float64(n), -1
	for ; value >= 1024 && unit < 5; unit++ {
		value /= 1024
	}
	if unit < 1 {
		return fmt.Sprintf("%d bytes", n)
	}
	return fmt.Sprintf("%d bytes (%.1f %ciB)", n, value, "KMGTPE"[unit])
}
