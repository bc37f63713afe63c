// Package staging builds an output in a work folder, and gives it its name when
// it is complete.
//
// The work folder of NAME is NAME.partial. It holds
//
//	lock     locked for as long as a run uses the folder
//	record   what the run has finished
//	data     the file or folder that will become NAME
//	floats   the slices of an integer output, until its range is known
//	shards   in place of the last three, what the runs of a [Set] share
//	iterations   the checkpoint of a volume that is solved whole
//
// and, while the output is being renamed, entries from which the next run can
// tell how far that got. Nothing here ever removes a file of another program.
package staging

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// The entries of a work folder.
const (
	lockName     = "lock"
	recordName   = "record"
	dataName     = "data"
	floatsName   = "floats"
	swapName     = "swap"     // a folder that changes places with the target
	clearingName = "clearing" // data, while the earlier output is removed from the target
	movingName   = "moving"   // data, while its entries move to the target
)

// The entries for each of the new output's sidecars, and for the replaced output's.
var (
	sidecarNames    = []string{"sidecar", "description"}
	oldSidecarNames = []string{"old-sidecar", "old-description"}
)

// innerName is the work folder of a target that is filled in place.
const innerName = "tomogl.partial"

// Kind describes an output's entries.
type Kind struct {
	// Owns is nil for a file. For a folder it tells which names, at any depth, belong to the output.
	Owns func(name string) bool
	// Manifest is the entry of a folder that marks it as finished.
	Manifest string
	// Sidecar is set if a file has its metadata beside it.
	Sidecar bool
	// Samples is the ending of the file that holds them, if the output's own name is that of a second sidecar.
	Samples string
}

// Place is where an output is built and where it ends.
type Place struct {
	Kind
	Target string // absolute, without symbolic links
	Dir    string // the work folder
	// Sidecars are the small files beside the target. The first has the metadata.
	Sidecars []string
}

// Locate finds the place of the output at path. It changes nothing on disk.
func Locate(path string, kind Kind) (Place, error) {
	target, err := Resolve(path)
	if err != nil {
		return Place{}, err
	}
	p := At(target, kind)
	return p, p.checkDir()
}

// At returns the place of an output whose path is absolute and without symbolic links.
func At(target string, kind Kind) Place {
	p := Place{Kind: kind, Target: target, Dir: target + ".partial"}
	if kind.Sidecar {
		p.Sidecars = []string{target + ".json"}
	}
	if kind.Samples != "" {
		p.Target, p.Sidecars = strings.TrimSuffix(target, filepath.Ext(target))+kind.Samples, append(p.Sidecars, target)
	}
	if inner := filepath.Join(target, innerName); kind.Owns != nil && !Exists(p.Dir) && (Exists(inner) || pinned(target)) {
		p.Dir = inner
	}
	return p
}

// Anticipate returns the absolute path that path will lead to, once its missing folders are made.
func Anticipate(path string) string {
	if resolved, err := realPath(path); err == nil {
		return resolved
	}
	dir, name := filepath.Split(trimmed(path))
	if dir = cmp.Or(dir, "."); dir == path || name == "" {
		return path
	}
	return filepath.Join(Anticipate(dir), name)
}

// Resolve returns the absolute path that path leads to, whose folder must exist.
func Resolve(path string) (string, error) {
	path = trimmed(path)
	if resolved, err := realPath(path); err == nil {
		return resolved, nil
	}
	if Exists(path) {
		return "", errors.New("it is a link that leads nowhere: remove it, or choose another name")
	}
	dir, name := filepath.Split(path)
	parent, err := realPath(dir + ".")
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the folder %s does not exist: make it first", filepath.Clean(dir))
	}
	if err != nil {
		return "", fmt.Errorf("cannot use the folder %s: %w", filepath.Clean(dir), err)
	}
	return filepath.Join(parent, name), nil
}

// trimmed returns a path without the separators at its end.
func trimmed(path string) string {
	for len(path) > 1 && os.IsPathSeparator(path[len(path)-1]) {
		path = path[:len(path)-1]
	}
	return path
}

// realPath resolves links before it cleans the path, as the system does: link/..
// is not the folder that holds the link.
func realPath(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, path), err
}

// pinned reports whether dir is a folder that cannot be swapped for a new one:
// it is mounted, its parent is read-only, or the user's shell is in it.
func pinned(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		return false
	}
	here, err := realPath(".")
	return err == nil && within(here, info) || !renamable(dir)
}

// checkDir refuses something else that has the work folder's name.
func (p Place) checkDir() error {
	info, err := os.Lstat(p.Dir)
	if err != nil {
		return nil //nolint:nilerr // it is absent, or Lock will say what is wrong
	}
	names, err := list(p.Dir)
	// File browsers and NFS leave hidden files behind, which keep a folder from being removed.
	names = slices.DeleteFunc(names, func(name string) bool { return name[0] == '.' })
	if !info.IsDir() || err == nil && len(names) > 0 && !slices.Contains(names, lockName) && !slices.Contains(names, recordName) {
		return fmt.Errorf("it is built in %s, which exists and is not tomogl's: move that away, or choose another name", p.Dir)
	}
	return nil
}

func (p Place) path(name string) string { return filepath.Join(p.Dir, name) }
func (p Place) inPlace() bool           { return filepath.Dir(p.Dir) == p.Target }

// DataPath returns the file or folder that will become the output.
func (p Place) DataPath() string { return p.path(dataName) }

// FloatsPath returns the folder in which slices wait for the range of their integers.
func (p Place) FloatsPath() string { return p.path(floatsName) }

// RecordPath returns the file for the record of finished slabs.
func (p Place) RecordPath() string { return p.path(recordName) }

// Entries returns the names in the target folder, but for the work folder.
func (p Place) Entries() ([]string, error) {
	names, err := list(p.Target)
	return slices.DeleteFunc(names, func(name string) bool { return name == innerName }), err
}

// Exists reports whether anything has the name path, a broken link included.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func list(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Explain adds the remedy to an error that a full disk caused.
func Explain(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("%w: free some space, then repeat the command", err)
	}
	return err
}
