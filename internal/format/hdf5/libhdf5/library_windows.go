package libhdf5

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/windows"
)

const installAdvice = "Install it from The HDF Group or as conda's package hdf5, with hdf5.dll in a folder of PATH"

// libraryNames searches the program's folder and PATH, but not the working
// folder, where a scan from elsewhere could bring a library of its own.
func libraryNames() []string {
	folders := filepath.SplitList(os.Getenv("PATH"))
	if program, err := os.Executable(); err == nil {
		folders = append([]string{filepath.Dir(program)}, folders...)
	}
	var names []string
	for _, folder := range folders {
		if filepath.IsAbs(folder) {
			names = append(names, filepath.Join(folder, "hdf5.dll"))
		}
	}
	return names
}

func openLibrary(name string) (uintptr, error) {
	library, err := windows.LoadLibraryEx(name, 0, windows.LOAD_WITH_ALTERED_SEARCH_PATH)
	return uintptr(library), err
}

func findSymbol(library uintptr, name string) uintptr {
	address, _ := windows.GetProcAddress(windows.Handle(library), name) // 0 if absent
	return address
}

// lockedByWriter reports whether a file failed to open because of another program's lock.
func lockedByWriter(_ string, err *libraryError) bool {
	return slices.Contains(err.numbers, cannotLock)
}
