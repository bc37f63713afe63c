package hdf5

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/volume/store"
)

// Recognise reports whether a file is HDF5. It does not load the library.
func Recognise(file *store.File) bool {
	// A user block of 512 bytes, or a power of two above, may precede the signature.
	signature := make([]byte, 8)
	for offset := int64(0); offset <= 1<<24 && file.Read(signature, offset) == nil; offset = max(512, 2*offset) {
		if string(signature) == "\x89HDF\r\n\x1a\n" {
			return true
		}
	}
	return false
}

// File is an HDF5 file that is open for browsing. Paths in it start with a slash.
type File struct {
	Path string
	id   hid
}

// Open opens a file for reading.
func Open(name string) (*File, error) {
	if err := load(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var f *File
	err := locked(func() (err error) {
		f, err = openFile(name)
		return err
	})
	return f, err
}

// Close closes the file. The arrays that came from it stay usable.
func (f *File) Close() { loaded(func() { release(f.id) }) }

func openFile(name string) (*File, error) {
	id, err := openReadOnly(name, true)
	// Some cluster file systems have no locks. A writer's lock gives EWOULDBLOCK.
	heldByWriter := err != nil && (err.mentions("temporarily unavailable") || err.mentions("GetLastError() = 33"))
	if err != nil && err.mentions("unable to lock") && !heldByWriter {
		id, err = openReadOnly(name, false)
	}
	switch {
	case err == nil:
		return &File{name, id}, nil
	case heldByWriter:
		return nil, fmt.Errorf("%s is still being written: another program has it locked; wait until that has closed it", name)
	case err.mentions("already open for write"):
		return nil, fmt.Errorf("%s is still being written, or its writer crashed: wait until it is complete, or after a crash run h5clear -s on a copy", name)
	case err.mentions("truncated file"):
		return nil, fmt.Errorf("%s is cut off (%w): copy it again, or wait until it is complete", name, err)
	}
	return nil, fmt.Errorf("%s cannot be opened (%w): it is damaged, still being written, or too new for this system's HDF5 library %s", name, err, version())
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
func (f *File) name(object string) string { return f.Path + ":" + object }

// Has reports whether there is a link at a path, even one that leads nowhere.
func (f *File) Has(object string) (has bool) {
	loaded(func() { has = h5lExists(f.id, object, defaults) > 0 })
	return has
}

// Children returns the paths of a group's members by name, or nil for anything else.
func (f *File) Children(group string) (children []string) {
	loaded(func() { children = f.children(group) })
	return children
}

func (f *File) children(group string) []string {
	id := h5oOpen(f.id, group, defaults)
	defer release(id)
	if id < 0 || h5iGetType(id) != kindGroup {
		return nil
	}
	const byName, rising = 0, 0
	collected = nil
	h5lIterate(id, byName, rising, nil, collectNameFn, 0)
	children := collected
	for i, name := range children {
		children[i] = path.Join(group, name)
	}
	return children
}

func collectName(_ hid, name *byte, _, _ uintptr) uintptr {
	collected = append(collected, goString(name))
	return 0
}

// The kinds of handles and links.
const (
	kindGroup, kindDataset = 2, 5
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

// locate finds a file that another one names, where the library would: at an
// absolute name; beside the file that names it, since scans are moved; and last
// in the working folder.
func locate(name, from string) (string, bool) {
	var candidates []string
	if filepath.IsAbs(name) {
		candidates, name = []string{name}, filepath.Base(name)
	}
	target, _ := filepath.EvalSymlinks(from)
	candidates = append(candidates, filepath.Join(filepath.Dir(from), name), filepath.Join(filepath.Dir(target), name), name)
	for _, candidate := range candidates {
		if _, err := os.Stat(candidate); err == nil {
			return candidate, true
		}
	}
	return "", false
}

const maxLinks = 16

// explain says why an object does not open, by following its path link by link.
func (f *File) explain(object string, depth int) error {
	at := "/"
	for part := range strings.SplitSeq(object, "/") {
		parent := at
		at = path.Join(at, part)
		id := h5oOpen(f.id, at, defaults)
		if id >= 0 {
			release(id)
			continue
		}
		cause := lastError()
		var info linkInfo
		if h5lGetInfo(f.id, at, &info, defaults) < 0 {
			return fmt.Errorf("%s does not exist: %w", f.name(at), ErrNoObject)
		}
		value := make([]byte, 8192)
		if info.kind != linkSoft && info.kind != linkExternal || depth > maxLinks || h5lGetVal(f.id, at, &value[0], uintptr(len(value)-2), defaults) < 0 {
			return fmt.Errorf("%s cannot be opened (%w): it is damaged, or too new for this system's HDF5 library %s", f.name(at), cause, version())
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

func (f *File) explainExternal(link, file, object string, depth int) error {
	found, ok := locate(file, f.Path)
	if !ok {
		return fmt.Errorf("%s links to the file %s, which is missing: copy it along with %s", f.name(link), file, f.Path)
	}
	other, err := openFile(found)
	if err == nil {
		defer release(other.id)
		err = other.explain(object, depth+1)
	}
	return fmt.Errorf("%s links to another file, and %w", f.name(link), err)
}
