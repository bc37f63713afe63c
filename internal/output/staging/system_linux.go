package staging

import (
	"os"

	"golang.org/x/sys/unix"
)

// exchange swaps two names in one step. It is a variable so that tests can do without.
var exchange = func(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

// special reports whether dir is mounted, even from its parent's device, or has
// an access list that a new folder would lack.
func special(dir string) bool {
	var s unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, dir, 0, 0, &s) == nil && s.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 {
		return true
	}
	size, err := unix.Getxattr(dir, "system.posix_acl_access", nil)
	return err == nil && size > 0
}

// Reserve gives a part of a file its blocks before it is written. Otherwise ext4
// writes the whole file out when it is renamed over another, and the run waits.
// Other file systems gain nothing, and tmpfs would do all its work on one thread.
func Reserve(file *os.File, offset, size int64) {
	var s unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &s) == nil && s.Type == unix.EXT4_SUPER_MAGIC {
		_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, size) // writing reports a full disk
	}
}
