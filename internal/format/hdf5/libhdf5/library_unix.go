//go:build !windows

package libhdf5

import (
	"errors"
	"os"
	"runtime"
	"syscall"

	"github.com/ebitengine/purego"
)

const installAdvice = "Install the package libhdf5-103-1 (Debian 12, Ubuntu 22.04), libhdf5-103-1t64 (Ubuntu 24.04), " +
	"libhdf5-310 (Debian 13) or hdf5 (Fedora, Homebrew, conda)"

// libraryNames lists the names that distributions use.
func libraryNames() (names []string) {
	if runtime.GOOS == "darwin" {
		const plain = "libhdf5.dylib"
		return []string{plain, "/opt/homebrew/lib/" + plain, "/usr/local/lib/" + plain, "/opt/local/lib/" + plain}
	}
	for _, suffix := range []string{".320", ".310", ".200", ".103", ""} {
		names = append(names, "libhdf5_serial.so"+suffix, "libhdf5.so"+suffix)
	}
	return names
}

func openLibrary(name string) (uintptr, error) {
	// Filter plugins expect to find the library's symbols.
	return purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_GLOBAL)
}

func findSymbol(library uintptr, name string) uintptr {
	address, _ := purego.Dlsym(library, name) // 0 if absent
	return address
}

// lockedByWriter reports whether a file failed to open because of another program's lock.
func lockedByWriter(name string, _ *libraryError) bool {
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	return errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
