package staging

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// exchange would swap two names in one step, which Windows cannot.
var exchange = func(string, string) error { return errors.ErrUnsupported }

func lockFile(file *os.File, shared bool) error {
	flags := uint32(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if !shared {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	switch err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, new(windows.Overlapped)); {
	case err == nil:
		return nil
	case errors.Is(err, windows.ERROR_LOCK_VIOLATION):
		return errBusy
	default:
		return errNoLocks
	}
}

// FreeSpace returns the bytes that this user may still write in dir, if the file system tells.
func FreeSpace(dir string) (free int64, known bool) {
	name, err := windows.UTF16PtrFromString(dir)
	var available uint64
	if err != nil || windows.GetDiskFreeSpaceEx(name, &available, nil, nil) != nil {
		return 0, false
	}
	return int64(min(available, 1<<62)), true
}

func diskUsage(info fs.FileInfo) int64 { return info.Size() }

// renamable is false because any program that shows a folder keeps it from being renamed.
func renamable(string) bool { return false }

func inherit(string, string) {}

// Reserve would give a part of a file its blocks, which pays only on Linux.
func Reserve(*os.File, int64, int64) {}
