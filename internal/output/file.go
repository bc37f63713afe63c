package output

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tomogl/tomogl/internal/output/staging"
)

// Save writes a whole volume that is in memory, in C order.
func Save(ctx context.Context, spec Spec, samples []float32) (summary Summary, err error) {
	spec.Resume = false
	w, err := Create(ctx, spec)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, w.release(false)) }()
	if err := w.Write(ctx, 0, samples, nil); err != nil {
		return summary, err
	}
	return w.Commit(ctx)
}

// File is a small output of any kind, such as a picture, a report or a config file.
type File struct {
	Path      string
	Overwrite bool
	Inputs    []string // never replaced, even with Overwrite
}

// Check returns an error if the file exists without Overwrite, is an input, or
// has no folder to be in.
func (f File) Check() error {
	_, err := f.target()
	return about(f.Path, err)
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
		err = staging.CheckInputs([]string{target}, f.Inputs)
	}
	if err == nil {
		err = checkRegular(info)
	}
	if err == nil && !f.Overwrite {
		err = errExists
	}
	return target, err
}

// Write makes the checks of Check, and stores what content writes. The file
// appears under its name only when it is complete.
func (f File) Write(content func(io.Writer) error) error {
	target, err := f.target()
	if err != nil {
		return about(f.Path, err)
	}
	temporary := filepath.Join(filepath.Dir(target), "tomogl-"+rand.Text()[:12]+".partial")
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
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
		err = os.Rename(temporary, target)
	}
	if err != nil {
		return about(f.Path, errors.Join(err, os.Remove(temporary)))
	}
	return nil
}
