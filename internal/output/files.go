package output

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/output/staging"
)

// Files lists all that a command reads and writes.
type Files struct {
	// Reads are files and folders that must not be replaced or removed. Names that lead nowhere are ignored.
	Reads []string
	// Config is the file that the settings came from, or empty. Unlike Reads, it may lie in an output's folder.
	Config string
	// Volumes and Small are written.
	Volumes []Spec
	Small   []File
	// Stale are left from an earlier output, and are removed before anything is written.
	Stale []File
	// Folders are made if they are missing.
	Folders []string
}

// Check refuses, before any work, a command that would lose something or could not end well: it makes the checks of
// [Files.Overlap], then the Folders, then the checks of each output by itself.
func (f Files) Check() error {
	if err := f.Overlap(); err != nil {
		return err
	}
	for _, folder := range f.Folders {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return about(folder, err)
		}
	}
	for _, spec := range f.Volumes {
		if err := check(spec); err != nil {
			return err
		}
	}
	for _, file := range f.Small {
		// It may go into a volume's folder, which appears only when that is complete.
		folder := filepath.Dir(staging.Anticipate(file.Path))
		if !staging.Exists(folder) && slices.ContainsFunc(f.Volumes, func(spec Spec) bool { return staging.Anticipate(spec.Path) == folder }) {
			continue
		}
		if err := file.check(); err != nil {
			return err
		}
	}
	for _, file := range f.Stale {
		if !file.Overwrite {
			return about(file.Path, errors.New("an earlier run left it, and it would pass for part of this one's output: "+
				"add --overwrite to remove it, or choose another folder"))
		}
	}
	return nil
}

// Replaced returns what exists now and would be gone after a run with Overwrite: outputs, and the work folder of an
// interrupted run. That is left out if the volume's Spec is complete, and shows that the run would be continued.
func (f Files) Replaced() (paths []string) {
	for _, spec := range f.Volumes {
		j, err := newJob(spec)
		if err != nil {
			continue // Check refuses it
		}
		if exists, _ := j.checkTarget(); exists {
			paths = append(paths, spec.Path)
		}
		if u, _ := Pending(spec.Path); u != nil && (u.Shards != spec.Shard.Count && !j.Resume || j.continues(u.Identity) != nil) {
			paths = append(paths, u.Folder)
		}
	}
	for _, file := range slices.Concat(f.Small, f.Stale) {
		if staging.Exists(file.Path) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// territory is a place on disk that one of a command's files takes.
type territory struct {
	name string // of the output, as the user gave it; empty for the config file
	path string // absolute, without symbolic links
	// shares tells whether another file of the command may lie in this folder under that name. Nil allows none.
	shares func(entry string) bool
}

func (f Files) territories() (all []territory) {
	for _, spec := range f.Volumes {
		kind, err := formatOf(spec.Path)
		if err != nil {
			kind = &format{} // check refuses the name
		}
		place := staging.At(staging.Anticipate(spec.Path), kind.staged())
		target := territory{name: spec.Path, path: place.Target}
		if kind.owns != nil {
			target.shares = func(entry string) bool { return !kind.owns(entry) }
		}
		all = append(all, target, territory{name: spec.Path, path: place.Dir})
		for _, path := range place.Sidecars {
			all = append(all, territory{name: spec.Path, path: path})
		}
	}
	for _, file := range f.Small {
		all = append(all, territory{name: file.Path, path: staging.Anticipate(file.Path)})
	}
	return all
}

// Overlap refuses an output that is an input under any name or holds one, and outputs that would
// replace each other or the config file. An output's work folder and metadata count as part of it.
func (f Files) Overlap() error {
	all, inputs := f.territories(), staging.NewInputs(f.Reads)
	removed := slices.Clone(all)
	for _, file := range f.Stale {
		removed = append(removed, territory{name: file.Path, path: file.Path})
	}
	for _, t := range removed {
		if err := inputs.Check(t.path); err != nil {
			return about(t.name, err)
		}
	}
	if f.Config != "" {
		all = append(all, territory{path: staging.Anticipate(f.Config)})
	}
	taken := map[string]territory{}
	for _, t := range all {
		key := strings.ToLower(t.path) // some file systems ignore case
		if other, ok := taken[key]; ok {
			return f.collision(other, t)
		}
		taken[key] = t
	}
	for _, t := range all {
		for path := t.path; path != filepath.Dir(path); path = filepath.Dir(path) {
			if outer, ok := taken[strings.ToLower(filepath.Dir(path))]; ok && (outer.shares == nil || !outer.shares(filepath.Base(path))) {
				return f.collision(outer, t)
			}
		}
	}
	return nil
}

// ErrCollision is in the error for two outputs that take the same place.
var ErrCollision = errors.New("give each a name of its own")

func (f Files) collision(a, b territory) error {
	if a.name == "" || b.name == "" {
		return about(a.name+b.name, fmt.Errorf("it would replace the config file %s, which is never overwritten: choose another name", f.Config))
	}
	if a.name == b.name {
		return fmt.Errorf("two outputs would both be written to %s: %w", a.name, ErrCollision)
	}
	return fmt.Errorf("the outputs %s and %s would both be written to %s: %w", a.name, b.name, b.path, ErrCollision)
}
