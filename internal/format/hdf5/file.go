// Package hdf5 reads HDF5 files. The system's libhdf5, which runs in a child process, tells where the samples lie.
// Wherever it can, this package then reads and decodes them in Go, in parallel.
package hdf5

import (
	"maps"
	"path"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/hdf5/libhdf5"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// LibraryVariable is the environment variable that names the library's file.
const LibraryVariable = libhdf5.LibraryVariable

// ErrNoObject is the cause of the error for a path at which a file has no dataset.
var ErrNoObject = libhdf5.ErrNoObject

// Recognise reports whether a file is HDF5. It does not load the library.
func Recognise(file *store.File) bool {
	_, found := libhdf5.Superblock(file)
	return found
}

// File is an HDF5 file that is open for browsing, by one goroutine. Paths in it start with a slash.
type File struct {
	Path string

	reached  map[string]bool // other files
	listings map[string]listing
	damage   error
}

// Open opens a file for reading.
func Open(name string) (*File, error) {
	f := &File{Path: name, reached: map[string]bool{}, listings: map[string]listing{}}
	if _, err := f.ask(libhdf5.Open, f.at("/"), ""); err != nil {
		return nil, err
	}
	return f, nil
}

// Close closes the file. The arrays that came from it stay usable.
func (f *File) Close() { libhdf5.Release(f.Path) }

// Err returns the damage at which the library gave out, if it has. What was asked for then, or since, seemed absent.
func (f *File) Err() error { return f.damage }

// Reached returns the other files that were read so far, through links or as sources.
func (f *File) Reached() []string { return slices.Sorted(maps.Keys(f.reached)) }

func (f *File) at(object string) libhdf5.Object { return libhdf5.Object{File: f.Path, Path: object} }

// ask asks about an object in this file, or in one that it names.
func (f *File) ask(op libhdf5.Op, object libhdf5.Object, name string) (libhdf5.Answer, error) {
	if f.damage != nil {
		return libhdf5.Answer{}, f.damage
	}
	answer, err := libhdf5.Ask(libhdf5.Question{Op: op, Object: object, Name: name}, nil)
	if answer.Fatal {
		f.damage = err
	}
	for _, file := range answer.Reached {
		f.reached[file] = true
	}
	return answer, err
}

// browse is ask where whatever cannot be read counts as absent.
func (f *File) browse(op libhdf5.Op, object, name string) libhdf5.Answer {
	if !f.mayHave(object) {
		return libhdf5.Answer{}
	}
	answer, _ := f.ask(op, f.at(object), name) // Err tells of damage
	return answer
}

// mayHave is false if a group on an object's path lacks the next name. Each layout looks
// for its parts in every likely group, and nearly all those questions can be spared.
func (f *File) mayHave(object string) bool {
	if object == "/" || !path.IsAbs(object) || path.Clean(object) != object {
		return true
	}
	parent := f.list(path.Dir(object))
	_, found := slices.BinarySearch(parent.children, object)
	return found || parent.partial
}

// listing is a group's members, sorted.
type listing struct {
	children []string
	partial  bool
}

func (f *File) list(group string) listing {
	l, ok := f.listings[group]
	if !ok {
		answer := f.browse(libhdf5.List, group, "")
		l = listing{slices.Sorted(slices.Values(answer.Children)), answer.Partial}
		f.listings[group] = l
	}
	return l
}

// Has reports whether there is a link at a path, even one that leads nowhere.
func (f *File) Has(object string) bool { return f.browse(libhdf5.Has, object, "").Has }

// Children returns the paths of a group's members by name, or nil for anything else.
func (f *File) Children(group string) []string { return slices.Clone(f.list(group).children) }

// Value is a small dataset or an attribute.
type Value = libhdf5.Value

// Value returns a dataset of metadata.
func (f *File) Value(dataset string) Value { return f.browse(libhdf5.ReadValue, dataset, "").Value }

// Attribute returns an attribute of a group or dataset.
func (f *File) Attribute(object, name string) Value {
	return f.browse(libhdf5.ReadAttribute, object, name).Value
}

// Entry is a dataset of numbers, or a link that leads nowhere.
type Entry struct {
	Paths []string // every path that leads to it, the shortest first
	Shape []int64
	Type  array.Type
	Err   error // why the link leads nowhere
}

// Walk lists the file's datasets of numbers and its broken links, the shallow ones first.
func (f *File) Walk() (entries []Entry) {
	for _, e := range f.browse(libhdf5.Walk, "/", "").Entries {
		entries = append(entries, Entry{e.Paths, e.Shape, e.Type, e.Err.OrNil()})
	}
	return entries
}
