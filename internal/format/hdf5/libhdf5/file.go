package libhdf5

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/volume/store"
)

// ErrNoObject is the cause of the error for a path at which a file has no dataset.
var ErrNoObject = errors.New("check the path")

// file is an open file.
type file struct {
	path string
	id   hid
}

func openFile(name string) (*file, error) {
	id, err := openReadOnly(name, true)
	if err != nil && lockedByWriter(name, err) {
		return nil, fmt.Errorf("%s is still being written: another program has it locked; wait until that has closed it",
			name)
	}
	// Some cluster file systems have no locks.
	if err != nil && slices.Contains(err.numbers, cannotLock) {
		id, err = openReadOnly(name, false)
	}
	switch {
	case err == nil:
		return &file{name, id}, nil
	case markedAsOpen(name):
		return nil, fmt.Errorf("%s is still being written, or its writer crashed: "+
			"wait until it is complete, or after a crash run h5clear -s on a copy", name)
	case slices.Contains(err.numbers, truncated):
		return nil, fmt.Errorf("%s is cut off (%w): copy it again, or wait until it is complete", name, err)
	}
	return nil, fmt.Errorf("%s cannot be opened (%w): it is damaged, still being written, "+
		"or too new for this system's HDF5 library %s", name, err, version())
}

// Superblock returns the offset of an HDF5 file's signature. It does not use the library.
func Superblock(f *store.File) (offset int64, found bool) {
	// A user block of 512 bytes, or a power of two above, may precede it.
	signature := make([]byte, 8)
	for ; offset <= 1<<24 && f.Read(signature, offset) == nil; offset = max(512, 2*offset) {
		if string(signature) == "\x89HDF\r\n\x1a\n" {
			return offset, true
		}
	}
	return 0, false
}

// markedAsOpen reports whether a writer has left its mark in a file. The library has no number for that error.
func markedAsOpen(name string) bool {
	const versionAt, flagsAt, firstWithMarks, writing, writingSWMR = 8, 11, 3, 1, 4
	f, err := store.Stat(name)
	if err != nil {
		return false
	}
	offset, found := Superblock(f)
	head, err := f.Bytes("its superblock", offset, flagsAt+1)
	return found && err == nil && head[versionAt] >= firstWithMarks && head[flagsAt]&(writing|writingSWMR) != 0
}

func openReadOnly(name string, useLocks bool) (hid, *libraryError) {
	access := h5pCreate(fileAccessClass)
	defer release(access)
	if h5pSetFileLocking != nil {
		h5pSetFileLocking(access, useLocks, true)
	}
	id := h5fOpen(name, 0, access)
	if id < 0 {
		return id, lastError()
	}
	return id, nil
}

// name returns an object's name as the user would type it.
func (f *file) name(object string) string { return f.path + ":" + object }

// children returns the paths of a group's members by name, or nil for anything else.
// Partial is set if damage ended the list early.
func (f *file) children(group string) (children []string, partial bool) {
	const byName, rising = 0, 0
	collectedNames = nil
	status := h5lIterate(f.id, group, byName, rising, nil, collectNameFn, 0, objectAccess)
	children = collectedNames
	for i, name := range children {
		children[i] = path.Join(group, name)
	}
	return children, status < 0 && children != nil
}

// collectedNames receives what the callback finds.
var collectedNames []string

func collectName(_ hid, name *byte, _, _ uintptr) uintptr {
	collectedNames = append(collectedNames, goString(name))
	return 0
}

// The kinds of handles and links.
const (
	kindDataset            = 5
	linkSoft, linkExternal = 1, 64
)

// text returns a string from a call that first tells its length.
func text(get func(buf *byte, size uintptr) int) string {
	n := get(nil, 0)
	if n <= 0 {
		return ""
	}
	buf := make([]byte, n+1)
	get(&buf[0], uintptr(len(buf)))
	return string(buf[:n])
}

// fileOf returns the file that holds an object, which differs behind an external link.
func fileOf(object hid) string {
	return text(func(buf *byte, size uintptr) int { return h5fGetName(object, buf, size) })
}

// Locate finds a file that another one names, where the library would: at an
// absolute name; beside the file that names it, since scans are moved; and last
// in the working folder.
func Locate(name, from string) (string, bool) {
	var candidates []string
	if filepath.IsAbs(name) {
		candidates, name = []string{name}, filepath.Base(name)
	}
	target, _ := filepath.EvalSymlinks(from)
	candidates = append(candidates,
		filepath.Join(filepath.Dir(from), name), filepath.Join(filepath.Dir(target), name), name)
	for _, candidate := range candidates {
		if _, err := os.Stat(candidate); err == nil {
			return candidate, true
		}
	}
	return "", false
}

// MaxLinks is the longest chain of links or virtual datasets that is followed.
const MaxLinks = 16

// explain says why an object does not open, by following its path link by link.
func (f *file) explain(object string, depth int) error {
	at := "/"
	for part := range strings.SplitSeq(object, "/") {
		parent := at
		at = path.Join(at, part)
		id := h5oOpen(f.id, at, objectAccess)
		if id >= 0 {
			release(id)
			continue
		}
		cause := lastError()
		var info linkInfo
		if h5lGetInfo(f.id, at, &info, objectAccess) < 0 {
			return fmt.Errorf("%s does not exist: %w", f.name(at), ErrNoObject)
		}
		value := make([]byte, 8192)
		leadsOn := (info.kind == linkSoft || info.kind == linkExternal) && depth <= MaxLinks
		if !leadsOn || h5lGetVal(f.id, at, &value[0], uintptr(len(value)-2), objectAccess) < 0 {
			return fmt.Errorf("%s cannot be opened (%w): it is damaged, or too new for this system's HDF5 library %s",
				f.name(at), cause, version())
		}
		if info.kind == linkExternal {
			fields := bytes.SplitN(value[1:], []byte{0}, 3) // after a byte of flags
			return f.explainExternal(at, string(fields[0]), string(fields[1]), depth)
		}
		target := goString(&value[0])
		if !path.IsAbs(target) {
			target = path.Join(parent, target)
		}
		return f.explain(target, depth+1)
	}
	return fmt.Errorf("%s is a group, not a dataset: %w", f.name(object), ErrNoObject)
}

func (f *file) explainExternal(link, name, object string, depth int) error {
	found, ok := Locate(name, f.path)
	if !ok {
		return fmt.Errorf("%s links to the file %s, which is missing: copy it along with %s", f.name(link), name, f.path)
	}
	other, err := openFile(found)
	if err == nil {
		defer release(other.id)
		err = other.explain(object, depth+1)
	}
	return fmt.Errorf("%s links to another file, and %w", f.name(link), err)
}
