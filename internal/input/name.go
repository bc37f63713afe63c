package input

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

// kind is what sort of thing a name refers to.
type kind int

const (
	aFile kind = iota
	aFolder
	aPattern
	aLoan // one of [Options.Lent]
)

// wildcards make a name a pattern.
const wildcards = "*?["

// location is a name as the user typed it, taken apart.
type location struct {
	kind   kind
	path   string
	object string // the path inside an HDF5 file, or empty
}

// locate takes a name apart. What exists under the very name comes first, so
// colons, stars and brackets in real names need no escaping.
func locate(name string) (location, error) {
	info, err := os.Stat(name)
	switch {
	case err == nil && info.IsDir():
		return location{kind: aFolder, path: name}, nil
	case err == nil:
		return location{path: name}, nil
	case os.IsPermission(err):
		return location{}, err
	}
	for i, r := range name {
		if r == ':' && isFile(name[:i]) {
			return location{path: name[:i], object: path.Join("/", strings.TrimLeft(name[i:], ":"))}, nil
		}
	}
	if i := strings.LastIndex(name, ":/"); i > 1 { // after one letter it would be a drive
		name = name[:i]
	} else if strings.ContainsAny(name, wildcards) {
		return location{kind: aPattern, path: name}, nil
	}
	return location{}, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && !info.IsDir()
}

// isRegular is for files that the user did not name, since opening a pipe would wait for ever.
func isRegular(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// beside locates a flag's value. Where the input is an HDF5 file, that may be just a path inside it.
func (o *opener) beside(name string) (location, error) {
	l := o.input
	found, err := o.options.locate(name)
	if (err != nil || found.kind == aPattern) && l.kind == aFile && strings.HasPrefix(strings.TrimPrefix(name, ":"), "/") {
		if inside := (location{path: l.path, object: strings.TrimPrefix(name, ":")}); hasObject(inside) {
			return inside, nil
		}
	}
	return found, err
}

// some words a list of names for a message, shortened if it is long.
func some(names []string) string {
	const shown = 8
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
