package stage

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

// StartWriting asks the system to begin writing a part of a file to the disk, and does not wait.
func StartWriting(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE) // a hint: syncing reports the errors
}
