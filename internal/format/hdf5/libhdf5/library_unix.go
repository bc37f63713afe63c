//go:build !windows

package libhdf5

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/ebitengine/purego"
)

const installAdvice = "Install the package libhdf5-103-1 (Debian 12, Ubuntu 22.04), libhdf5-103-1t64 (Ubuntu 24.04), " +
	"libhdf5-310 (Debian 13) or hdf5 (Fedora, Homebrew, conda)"

// libraryNames lists the names that distributions use, newest first: a newer
// library opens every file that an older one does.
func libraryNames() []string {
	var names []string
	plain := "libhdf5.so"
	if runtime.GOOS == "darwin" {
		plain = "libhdf5.dylib"
		names = []string{plain, "/opt/homebrew/lib/" + plain, "/usr/local/lib/" + plain, "/opt/local/lib/" + plain}
	} else {
		for _, suffix := range []string{".320", ".310", ".200", ".103", ""} {
			names = append(names, "libhdf5_serial.so"+suffix, plain+suffix)
		}
	}
	if conda := os.Getenv("CONDA_PREFIX"); filepath.IsAbs(conda) {
		names = append(names, filepath.Join(conda, "lib", plain))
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
