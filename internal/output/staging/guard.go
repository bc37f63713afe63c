package staging

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// CheckInputs returns an error if one of paths is one of inputs under any name,
// or a folder that holds one.
func CheckInputs(paths, inputs []string) error {
	for _, path := range paths {
		target, err := os.Stat(path)
		if err != nil {
			continue
		}
		outside := map[string]bool{} // a scan's thousands of frames share a folder
		for _, input := range inputs {
			if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
				return fmt.Errorf("it is the input %s, which is never overwritten: choose another name", input)
			}
			if target.IsDir() && holds(target, input, outside) {
				return fmt.Errorf("it holds the input %s, which is never overwritten: choose another folder", input)
			}
		}
	}
	return nil
}

// holds reports whether input, or what it links to, lies below folder.
func holds(folder fs.FileInfo, input string, outside map[string]bool) bool {
	dirs := []string{filepath.Dir(input)}
	if info, err := os.Lstat(input); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if linked, err := filepath.EvalSymlinks(input); err == nil {
			dirs = append(dirs, filepath.Dir(linked))
		}
	}
	for _, dir := range dirs {
		if outside[dir] {
			continue
		}
		if resolved, err := realPath(dir); err == nil && within(resolved, folder) {
			return true
		}
		outside[dir] = true
	}
	return false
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
