package staging

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Inputs are files and folders that must not be replaced or removed.
type Inputs struct {
	named map[int64][]input // by size, which spares most comparisons; a folder's changes, and counts as 0
	above []input
}

type input struct {
	name string
	info fs.FileInfo // of the input, or of a folder above it
}

func sizeOf(info fs.FileInfo) int64 {
	if info.IsDir() {
		return 0
	}
	return info.Size()
}

// NewInputs looks up those of some paths that exist.
func NewInputs(paths []string) Inputs {
	in := Inputs{named: map[int64][]input{}}
	seen := map[string]bool{} // a scan's thousands of frames share a folder
	for _, path := range paths {
		info, err := os.Lstat(path)
		dir, _ := filepath.Split(trimmed(path))
		dirs := []string{dir + "."}
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			linked, _ := filepath.EvalSymlinks(path) // Stat fails too
			dirs = append(dirs, filepath.Dir(linked))
			info, err = os.Stat(path)
		}
		if err != nil {
			continue
		}
		in.named[sizeOf(info)] = append(in.named[sizeOf(info)], input{path, info})
		for _, dir := range dirs {
			if seen[dir] {
				continue
			}
			seen[dir] = true
			for dir, last := Anticipate(dir), ""; dir != last; dir, last = filepath.Dir(dir), dir {
				if info, err := os.Stat(dir); err == nil {
					in.above = append(in.above, input{path, info})
				}
			}
		}
	}
	return in
}

// Check returns an error if path is one of the inputs under any name, or a folder that holds one or a link's end.
func (in Inputs) Check(path string) error {
	target, err := os.Stat(path)
	if err != nil {
		return nil //nolint:nilerr // nothing is there to lose
	}
	same := func(other input) bool { return os.SameFile(other.info, target) }
	if i := slices.IndexFunc(in.named[sizeOf(target)], same); i >= 0 {
		return fmt.Errorf("it is the input %s, which is never overwritten: choose another name", in.named[sizeOf(target)][i].name)
	}
	if i := slices.IndexFunc(in.above, same); i >= 0 {
		return fmt.Errorf("it holds the input %s, which is never overwritten: choose another folder", in.above[i].name)
	}
	return nil
}

// within reports whether an absolute path without links is folder or lies below it.
func within(path string, folder fs.FileInfo) bool {
	for {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, folder) {
			return true
		}
		parent := filepath.Dir(path)
		if parent == path {
			return false
		}
		path = parent
	}
}

// CheckSpace returns an error if an output of need bytes does not fit. An
// earlier output stays until the new one is complete, so its space does not
// count; that of an interrupted run does.
func (p Place) CheckSpace(need int64) error {
	free, known := FreeSpace(filepath.Dir(p.Dir))
	if !known || need <= free {
		return nil
	}
	_ = filepath.WalkDir(p.Dir, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil { // what cannot be seen is not counted
			free += diskUsage(info)
		}
		return nil
	})
	if need <= free {
		return nil
	}
	return fmt.Errorf("it needs %s of disk space and only %s are free: free some space, choose another disk, "+
		"or write less with --slices, --roi, --bin or --dtype", formatBytes(need), formatBytes(free))
}

func formatBytes(n int64) string {
	size, units := float64(n)/1024, "KMGTPE"
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %ciB", size, units[0])
}
