package staging

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// iterationsName is the entry of a work folder that holds a checkpoint, its drafts and its lock.
const iterationsName = "iterations"

// CheckpointPath returns the file for the state of a volume that is solved whole. The work folder stays while it exists.
func (p Place) CheckpointPath() string { return filepath.Join(p.path(iterationsName), "checkpoint") }

// DiscardCheckpoint removes that file, and what goes with it.
func (p Place) DiscardCheckpoint() error { return os.RemoveAll(p.path(iterationsName)) }

// AwaitCheckpoint takes the right to solve, until the file is closed. It calls waiting once if another run has that.
// The file is nil if the work folder has gone.
func (p Place) AwaitCheckpoint(ctx context.Context, waiting func()) (*os.File, error) {
	_ = os.Mkdir(p.path(iterationsName), 0o777) // opening tells
	file, err := os.OpenFile(filepath.Join(p.path(iterationsName), lockName), os.O_RDWR|os.O_CREATE, 0o666)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for first := true; err == nil && errors.Is(lockFile(file, false), errBusy); first = false {
		if first {
			waiting()
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), file.Close())
		case <-time.After(200 * time.Millisecond):
		}
	}
	return file, err
}
