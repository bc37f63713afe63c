// Package libhdf5 makes every call to the system's HDF5 library, and gives the results as plain data.
//
// The library crashes, hangs or takes gigabytes on some damaged files, so the calls
// are made in a child process, which loads it. [Ask] is the one way there.
package libhdf5

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// hid is the library's hid_t: a handle, negative after a failure.
type hid = int64

// defaults is H5P_DEFAULT, and also H5S_ALL and H5E_DEFAULT.
const defaults hid = 0

// symbols maps a symbol's name to the address of the variable that receives
// it: a function variable, or a hid for a global such as H5T_NATIVE_DOUBLE_g.
// "A|B" takes the first that exists. A name that ends in "?" may be absent,
// which leaves its variable as it is.
type symbols map[string]any

var (
	h5open           func() int32
	h5getLibversion  func(major, minor, release *uint32) int32
	h5eSetAuto       func(stack hid, handler, data uintptr) int32
	h5eWalk          func(stack hid, direction int32, visit, data uintptr) int32
	h5iDecRef        func(id hid) int32
	libraryVersion   [3]uint32
	collectMessageFn uintptr
	collectNameFn    uintptr
	// objectAccess is how every path is followed, and every dataset opened.
	objectAccess hid
)

// LibraryVariable is the environment variable that names the library's file.
const LibraryVariable = "TOMOGL_HDF5_LIBRARY"

var load = sync.OnceValue(func() error {
	names := newestFirst(append(pythonsLibraries(), libraryNames()...))
	if name := os.Getenv(LibraryVariable); name != "" {
		names = []string{name}
	}
	reason := "none was found"
	for _, name := range names {
		library, err := openLibrary(name)
		if err == nil {
			if err = start(library); err == nil {
				return nil
			}
			reason = fmt.Sprintf("%s %v", name, err)
		} else if len(names) == 1 {
			reason = err.Error()
		}
	}
	return fmt.Errorf("HDF5 files need the HDF5 library, 1.10.5 or later, and %s. %s, or set %s to the library's file",
		reason, installAdvice, LibraryVariable)
})

// newestFirst sorts libraries by the number of their interface, as in libhdf5.so.310 or libhdf5.310.dylib.
// A newer one opens every file that an older one does.
func newestFirst(names []string) []string {
	numbered := regexp.MustCompile(`\.(\d+)`)
	number := func(name string) (n int) {
		if match := numbered.FindStringSubmatch(filepath.Base(name)); match != nil {
			n, _ = strconv.Atoi(match[1])
		}
		return n
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(number(b), number(a)) })
	return names
}

// pythonsLibraries returns those that came with conda or with h5py: in the folders that the Python package names,
// in conda's active environment, and in the environment that the program is installed in.
func pythonsLibraries() (names []string) {
	folders := filepath.SplitList(os.Getenv("TOMOGL_HDF5_FOLDERS"))
	if conda := os.Getenv("CONDA_PREFIX"); filepath.IsAbs(conda) {
		folders = append(folders, filepath.Join(conda, "lib"))
	}
	if program, err := os.Executable(); err == nil {
		prefix := filepath.Dir(filepath.Dir(program))
		for _, pattern := range []string{
			"lib", "lib/python3*/site-packages/h5py.libs", "lib/python3*/site-packages/h5py/.dylibs",
			"Library/bin", "Lib/site-packages/h5py",
		} {
			found, _ := fs.Glob(os.DirFS(prefix), pattern) // the patterns are sound
			for _, folder := range found {
				folders = append(folders, filepath.Join(prefix, folder))
			}
		}
	}
	isLibrary := regexp.MustCompile(`^(libhdf5(-[0-9a-f]+)?\.(so|.*dylib)|hdf5\.dll)`)
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // most do not exist
		for _, entry := range entries {
			if isLibrary.MatchString(entry.Name()) {
				names = append(names, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return names
}

func start(library uintptr) error {
	core := symbols{
		"H5open": &h5open, "H5get_libversion": &h5getLibversion,
		"H5Eset_auto2": &h5eSetAuto, "H5Ewalk2": &h5eWalk, "H5Idec_ref": &h5iDecRef,
	}
	if err := bind(library, core); err != nil {
		return err
	}
	// The globals get their values in H5open.
	if h5open() < 0 || h5getLibversion(&libraryVersion[0], &libraryVersion[1], &libraryVersion[2]) < 0 {
		return errors.New("does not start")
	}
	if err := bind(library, calls()); err != nil {
		return fmt.Errorf("(version %s) %w", version(), err)
	}
	collectMessageFn, collectNameFn = purego.NewCallback(collectMessage), purego.NewCallback(collectName)
	objectAccess = h5pCreate(datasetAccessClass)
	h5pSetElinkCallback(objectAccess, purego.NewCallback(noteLink), 0)
	// With a cache, the library reads a whole uncompressed chunk for a few rows.
	h5pSetChunkCache(objectAccess, 1, 0, 1)
	return nil
}

func bind(library uintptr, s symbols) error {
	for names, variable := range s {
		names, optional := strings.CutSuffix(names, "?")
		var address uintptr
		for name := range strings.SplitSeq(names, "|") {
			if address = findSymbol(library, name); address != 0 {
				break
			}
		}
		global, isGlobal := variable.(*hid)
		switch {
		case address == 0 && !optional:
			return fmt.Errorf("lacks %s", names)
		case address == 0:
		case isGlobal:
			*global = **(**hid)(unsafe.Pointer(&address))
		default:
			purego.RegisterFunc(variable, address)
		}
	}
	return nil
}

func version() string {
	return fmt.Sprintf("%d.%d.%d", libraryVersion[0], libraryVersion[1], libraryVersion[2])
}

// release closes handles of any kind that were only read from, and skips those
// that failed to open.
func release(ids ...hid) {
	for _, id := range ids {
		if id > 0 {
			h5iDecRef(id)
		}
	}
}
