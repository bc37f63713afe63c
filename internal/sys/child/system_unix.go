//go:build unix

package child

import (
	"os"

	"golang.org/x/sys/unix"
)

// PrivateOutput returns the way to the parent, and keeps what C code prints out of it.
func PrivateOutput() *os.File {
	private, err := unix.Dup(unix.Stdout)
	if err != nil || unix.Dup2(unix.Stderr, unix.Stdout) != nil {
		return os.Stdout
	}
	return os.NewFile(uintptr(private), "answers")
}

func resources() *unix.Rusage {
	var r unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &r) // fails only for wrong arguments
	return &r
}
