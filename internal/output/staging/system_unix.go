//go:build unix

package staging

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

func lockFile(file *os.File, shared bool) error {
	kind := unix.LOCK_EX
	if shared {
		kind = unix.LOCK_SH
	}
	switch err := unix.Flock(int(file.Fd()), kind|unix.LOCK_NB); {
	case err == nil:
		return nil
	case errors.Is(err, unix.EWOULDBLOCK):
		return errBusy
	default: // such as Lustre mounted without its flock option
		return errNoLocks
	}
}

// FreeSpace returns the bytes that this user may still write in dir, if the file system tells.
func FreeSpace(dir string) (free int64, known bool) {
	var s unix.Statfs_t
	if unix.Statfs(dir, &s) != nil || s.Blocks == 0 { // some FUSE file systems report nothing
		return 0, false
	}
	return int64(min(float64(s.Bavail)*float64(s.Bsize), 1<<62)), true
}

func diskUsage(info fs.FileInfo) int64 {
	if s, ok := info.Sys().(*syscall.Stat_t); ok {
		return s.Blocks * 512
	}
	return info.Size()
}

// renamable reports whether this user can put another folder in dir's place,
// without taking it from its owner.
func renamable(dir string) bool {
	parent := filepath.Dir(dir)
	var own, above unix.Stat_t
	return dir != parent && unix.Stat(dir, &own) == nil && unix.Stat(parent, &above) == nil &&
		own.Dev == above.Dev && int(own.Uid) == os.Geteuid() && !special(dir) && unix.Access(parent, unix.W_OK) == nil
}

// inherit gives a folder the group and permissions of the one that it replaces, as far as it may.
func inherit(dir, from string) {
	var s unix.Stat_t
	if unix.Stat(from, &s) == nil {
		_ = unix.Chown(dir, -1, int(s.Gid))
		_ = unix.Chmod(dir, uint32(s.Mode)&0o7777) //nolint:unconvert // Mode has 16 bits on macOS
	}
}
