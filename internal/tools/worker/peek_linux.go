package worker

import (
	"os"

	"golang.org/x/sys/unix"
)

// peek fills dst from runs of the caller's memory, which have one length. It reports whether the system allowed that.
func peek(dst []byte, runs []uintptr) bool {
	const most = 1024 // runs in a call
	length := len(dst) / len(runs)
	for ; len(runs) > 0; runs = runs[min(most, len(runs)):] {
		theirs := make([]unix.RemoteIovec, min(most, len(runs)))
		for i := range theirs {
			theirs[i] = unix.RemoteIovec{Base: runs[i], Len: length}
		}
		ours := unix.Iovec{Base: &dst[0]}
		ours.SetLen(len(theirs) * length)
		n, err := unix.ProcessVMReadv(os.Getppid(), []unix.Iovec{ours}, theirs, 0)
		if err != nil || n != len(theirs)*length {
			return false
		}
		dst = dst[n:]
	}
	return true
}
