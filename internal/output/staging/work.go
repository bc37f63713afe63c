package staging

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

var (
	errBusy    = errors.New("another run is writing it: wait for that to end, or choose another name")
	errNoLocks = errors.New("the file system has no locks")
)

// Work is a work folder that one run has locked.
type Work struct {
	Place
	lock   *os.File
	locked bool
}

// Lock makes the work folder if need be, locks it, and completes or undoes a
// renaming that an earlier run did not end. The lock dies with the process.
func (p Place) Lock() (*Work, error) {
	w, err := p.lock(false)
	if err != nil {
		return nil, err
	}
	if err := w.settle(); err != nil {
		return nil, errors.Join(err, w.Release(true))
	}
	return w, nil
}

// Share makes the work folder if need be, and locks it against all but other shards.
func (p Place) Share() (*Work, error) { return p.lock(true) }

func (p Place) lock(shared bool) (*Work, error) {
	// A run that ends removes the folder and its lock, perhaps between our steps.
	for range 10 {
		if w, err := p.tryLock(shared); !errors.Is(err, fs.ErrNotExist) {
			return w, err
		}
	}
	return nil, fmt.Errorf("cannot make its work folder %s", p.Dir)
}

func (p Place) tryLock(shared bool) (*Work, error) {
	if err := os.Mkdir(p.Dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("cannot write there: %w", err)
	}
	file, err := os.OpenFile(p.path(lockName), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		_ = os.Remove(p.Dir) // only if it is empty
		return nil, err
	}
	err = lockFile(file, shared)
	w := &Work{Place: p, lock: file, locked: err == nil}
	if err == nil || errors.Is(err, errNoLocks) {
		err = stillNamed(file)
	}
	if err != nil {
		_ = file.Close() // nothing was written
		return nil, err
	}
	return w, nil
}

// stillNamed returns fs.ErrNotExist if file has been removed since it was opened.
func stillNamed(file *os.File) error {
	held, err := file.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(file.Name())
	if err == nil && !os.SameFile(held, named) {
		return fs.ErrNotExist
	}
	return err
}

// Locked is false on a file system that has no locks.
func (w *Work) Locked() bool { return w.locked }

// Discard removes what a run has written, the record first.
func (w *Work) Discard() error {
	for _, name := range append([]string{recordName, recordName + ".new", dataName, floatsName}, sidecarNames...) {
		if err := os.RemoveAll(w.path(name)); err != nil {
			return err
		}
	}
	return nil
}

// Release unlocks the work folder, and removes it unless keep is set, a
// renaming is not complete, shards have begun or there is a checkpoint.
func (w *Work) Release(keep bool) error {
	if _, begun := w.Shards(); keep || begun || w.Unsettled() || Exists(w.CheckpointPath()) {
		return w.lock.Close()
	}
	err := errors.Join(w.Discard(), w.DiscardShards(), w.DiscardCheckpoint())
	removed := os.Remove(w.lock.Name()) == nil
	err = errors.Join(err, w.lock.Close())
	if !removed {
		_ = os.Remove(w.lock.Name()) // Windows removes only closed files
	}
	_ = os.Remove(w.Dir) // another run may already be using it
	return err
}
