package output

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tomogl/tomogl/internal/output/staging"
)

// Save writes a whole volume that is in memory, in C order.
func Save(ctx context.Context, spec Spec, samples []float32) (Summary, error) {
	return SaveCounted(ctx, spec, samples, nil)
}

// SaveCounted is [Save] for samples that have counters.
func SaveCounted(ctx context.Context, spec Spec, samples []float32, counters Counters) (summary Summary, err error) {
	spec.Resume, spec.Once = false, true
	w, err := Create(ctx, spec)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, w.release(false)) }()
	if err := w.Write(ctx, 0, samples, counters); err != nil {
		return summary, err
	}
	return w.Commit(ctx)
}

// File is a small output of any kind, such as a picture, a report or a config file.
type File struct {
	Path      string
	Overwrite bool
	// Keep, without Overwrite, leaves a file that exists as it is, and takes that for success.
	Keep bool
}

// Kept reports whether Write would leave the file as it is.
func (f File) Kept() bool { return f.Keep && !f.Overwrite && staging.Exists(f.Path) }

// check returns an error if the file exists without Overwrite, or has no folder that it can be written in.
func (f File) check() error {
	if f.Kept() {
		return nil
	}
	target, err := f.target()
	if err != nil {
		return about(f.Path, err)
	}
	// Only trying tells: permissions say nothing of quotas, read-only mounts or a server's rules.
	file, err := createBeside(target)
	if err == nil {
		err = errors.Join(file.Close(), os.Remove(file.Name()))
	}
	return about(f.Path, err)
}

// createBeside makes an empty file with a name of its own in the target's folder.
func createBeside(target string) (*os.File, error) {
	dir := filepath.Dir(target)
	file, err := os.OpenFile(filepath.Join(dir, "tomogl-"+rand.Text()[:12]+".partial"),
		os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, fmt.Errorf("no file can be made in %s (%w): choose another folder", dir, errors.Unwrap(err))
	}
	return file, nil
}

func (f File) target() (string, error) {
	target, err := staging.Resolve(f.Path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(target)
	if errors.Is(err, fs.ErrNotExist) {
		return target, nil
	}
	if err == nil {
		err = checkRegular(info)
	}
	if err == nil && !f.Overwrite {
		err = errExists
	}
	return target, err
}

// Write stores what content writes. The file appears under its name only when it is complete.
func (f File) Write(content func(io.Writer) error) error {
	if f.Kept() {
		return nil
	}
	target, err := f.target()
	if err != nil {
		return about(f.Path, err)
	}
	file, err := createBeside(target)
	if err != nil {
		return about(f.Path, err)
	}
	buffered := bufio.NewWriter(file)
	if err = content(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil && staging.Exists(target) {
		err = file.Sync() // or a power cut could leave neither the old file nor the new
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), target)
	}
	if err != nil {
		return about(f.Path, errors.Join(err, os.Remove(file.Name())))
	}
	return nil
}
