package staging

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// Sync waits until a file, or a folder's list of names, is on disk.
func Sync(path string) error {
	mode := os.O_RDONLY
	if runtime.GOOS == "windows" { // which flushes only files that are open for writing
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return err
		}
		mode = os.O_WRONLY
	}
	file, err := os.OpenFile(path, mode, 0)
	if err != nil {
		return err
	}
	if err = file.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // the file system has no such wait
	}
	return errors.Join(err, file.Close())
}

// SyncAll is [Sync] for many paths.
func SyncAll(ctx context.Context, paths []string) error {
	const waiters = 16 // they share the file system's commits and round trips
	return parallel.For(ctx, waiters, len(paths), func(_, i int) error { return Sync(paths[i]) })
}

// SyncTree is [Sync] for a file, or for a folder and all below it.
func SyncTree(ctx context.Context, root string) error {
	var paths []string
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	if err != nil {
		return err
	}
	return SyncAll(ctx, paths)
}
