package staging

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// rename is a variable so that tests can stop a run before each renaming.
var rename = os.Rename

// Publish gives the complete data the output's name, in place of any earlier
// output. It ignores the contents of sidecars that the place lacks.
//
// It leaves it to the system when the data reach the disk. Waiting for that,
// with [SyncTree], costs about a second a gigabyte even if writing was started slab by slab.
func (w *Work) Publish(sidecars ...[]byte) error {
	var err error
	switch {
	case w.Sidecar:
		err = w.publishWithSidecars(sidecars)
	case w.inPlace() || w.Owns != nil && w.holdsOthers(w.Target):
		err = rename(w.DataPath(), w.path(clearingName))
	case w.Owns != nil && Exists(w.Target):
		err = w.swapFolders()
	default:
		err = rename(w.DataPath(), w.Target)
	}
	return errors.Join(err, w.settle())
}

// publishWithSidecars never shows a file beside another's metadata, whose scale would be wrong.
func (w *Work) publishWithSidecars(contents [][]byte) error {
	for i, path := range w.Sidecars {
		if err := os.WriteFile(w.path(sidecarNames[i]), contents[i], 0o666); err != nil {
			return err
		}
		if Exists(path) {
			if err := rename(path, w.path(oldSidecarNames[i])); err != nil {
				return err
			}
		}
	}
	return rename(w.DataPath(), w.Target)
}

// holdsOthers reports whether a folder has, at any depth, an entry that is not the output's. Such a folder
// is never swapped, since a run that died then would leave that entry in the work folder.
func (w *Work) holdsOthers(folder string) bool {
	entries, _ := os.ReadDir(folder) // renaming reports what is wrong with it
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return !w.Owns(entry.Name()) || entry.IsDir() && w.holdsOthers(filepath.Join(folder, entry.Name()))
	})
}

// swapFolders puts the data in the target's place and the target in the work
// folder: in one step where the file system can, else in two.
func (w *Work) swapFolders() error {
	inherit(w.DataPath(), w.Target)
	swap := w.path(swapName)
	// Under the name of the data, the earlier output would be discarded with
	// whatever else its folder holds.
	if err := rename(w.DataPath(), swap); err != nil {
		return err
	}
	if exchange(swap, w.Target) == nil {
		return nil
	}
	if err := rename(swap, w.DataPath()); err != nil {
		return err
	}
	if err := rename(w.Target, swap); err != nil {
		return err
	}
	return rename(w.DataPath(), w.Target)
}

// Unsettled reports whether a run stopped while it was renaming the output.
func (p Place) Unsettled() bool {
	has := func(name string) bool { return Exists(p.path(name)) }
	return slices.ContainsFunc(append([]string{swapName, clearingName, movingName}, oldSidecarNames...), has) ||
		has(recordName) && !has(dataName)
}

// settle makes the last steps of a renaming. It can be stopped anywhere and run again.
func (w *Work) settle() error {
	var err error
	switch {
	case w.Sidecar:
		err = w.settleSidecars()
	case w.Owns != nil:
		if err = w.settleInPlace(); err == nil {
			err = w.settleSwap()
		}
	}
	if err == nil {
		err = w.settleShards()
	}
	if err != nil || Exists(w.DataPath()) {
		return err
	}
	return w.Discard() // a record without data describes nothing
}

func (w *Work) settleSidecars() error {
	wanted := sidecarNames
	if Exists(w.DataPath()) {
		wanted = oldSidecarNames
	}
	for i, path := range w.Sidecars {
		if Exists(w.path(wanted[i])) {
			if err := rename(w.path(wanted[i]), path); err != nil {
				return err
			}
		}
		if err := os.RemoveAll(w.path(oldSidecarNames[i])); err != nil {
			return err
		}
	}
	return nil
}

func (w *Work) settleSwap() error {
	swap := w.path(swapName)
	switch {
	case !Exists(swap):
		return nil
	case !Exists(w.Target):
		return rename(swap, w.Target)
	}
	return w.sweep(swap, w.Target)
}

// sweep removes the folder from, with the output's own entries.
// Any other, which came just before the swap, moves to the folder to.
func (w *Work) sweep(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		source, destination := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch {
		case !w.Owns(entry.Name()):
			err = rescue(source, destination)
		case entry.IsDir():
			err = w.sweep(source, destination)
		default:
			err = os.Remove(source)
		}
		if err != nil {
			return err
		}
	}
	return os.Remove(from)
}

// rescue moves a file that is not ours, without replacing another.
func rescue(source, destination string) error {
	for Exists(destination) {
		destination += ".old"
	}
	if err := os.MkdirAll(filepath.Dir(destination), 0o777); err != nil {
		return err
	}
	return rename(source, destination)
}
