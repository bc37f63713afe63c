package staging

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// remove is a variable so that tests can stop a run before each removal.
var remove = os.Remove

// settleInPlace replaces the output's entries in a folder that is not swapped, and moves no other.
// The manifest goes first and comes last, so the folder is unfinished in between.
func (w *Work) settleInPlace() error {
	clearing, moving := w.path(clearingName), w.path(movingName)
	if Exists(clearing) {
		if err := remove(filepath.Join(w.Target, w.Manifest)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// The target may have been removed since a run died here.
		if err := errors.Join(os.MkdirAll(w.Target, 0o777), w.clear(w.Target)); err != nil {
			return err
		}
		if err := rename(clearing, moving); err != nil {
			return err
		}
	}
	if !Exists(moving) {
		return nil
	}
	return w.merge(moving, w.Target)
}

// clear removes the output's entries from a folder. One of its folders stays if it holds something else.
func (w *Work) clear(folder string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case !w.Owns(entry.Name()):
		case entry.IsDir():
			err = w.clear(path)
			_ = os.Remove(path) // only if it is empty
		default:
			err = remove(path)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// merge moves the entries of the folder from into the folder to, the manifest last, and removes from.
func (w *Work) merge(from, to string) error {
	entries, err := os.ReadDir(from)
	if i := slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == w.Manifest }); i >= 0 {
		entries = slices.Concat(entries[:i], entries[i+1:], entries[i:i+1])
	}
	for _, entry := range entries {
		source, destination := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch there, absent := os.Lstat(destination); {
		case absent != nil || !there.IsDir():
			err = rename(source, destination)
		case entry.IsDir():
			err = w.merge(source, destination)
		default: // a folder with other files has the name of a new file
			if err = rescue(destination, destination); err == nil {
				err = rename(source, destination)
			}
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(err, os.Remove(from))
}
