package libhdf5

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/tomogl/tomogl/internal/sys/child"
)

// Object is a path in a file.
type Object struct{ File, Path string }

// String returns the object's name as the user would type it.
func (o Object) String() string { return o.File + ":" + o.Path }

// Op is what a question asks for.
type Op int

// The questions, with the fields of the answer that they fill.
const (
	Open          Op = iota // opens the file afresh
	Has                     // Has
	List                    // Children and Partial
	Walk                    // Entries
	ReadValue               // Value
	ReadAttribute           // Value, of the attribute Name
	Describe                // Dataset
	HasFilter               // Has, for the filter of the number Filter
	FindChunk               // Chunk, at Origin
	SizeChunk               // Chunk, with only its size, which is far quicker
	ReadChunk               // the data as they are stored, and Chunk with only the filters that were skipped
	ReadBox                 // the data, from Origin and with the lengths Count
	closeFile
)

// Question is one thing to ask of the library. Its file stays open until [Release].
type Question struct {
	Op            Op
	Object        Object
	Name          string
	Filter        int32
	Origin, Count []uint64
	// Unpacks is the bytes of the chunks that the library must decode, or more.
	Unpacks int64
}

// Answer is what the library found.
type Answer struct {
	Has      bool
	Children []string
	Partial  bool // damage ended the list of children early
	Entries  []Entry
	Value    Value
	Dataset  Dataset
	Chunk    Chunk

	// Reached has the other files that the library was led to.
	Reached []string
	Err     *Error
	// Fatal is set if the library crashed or passed a limit.
	Fatal bool
}

// Error is an error that can pass between processes.
type Error struct {
	Text     string
	NoObject bool
}

func (e *Error) Error() string { return e.Text }

// Is tells whether the cause was [ErrNoObject].
func (e *Error) Is(target error) bool { return e.NoObject && target == ErrNoObject }

// OrNil returns e, or the nil error.
func (e *Error) OrNil() error {
	if e == nil {
		return nil
	}
	return e
}

func portable(err error) *Error {
	if err == nil {
		return nil
	}
	return &Error{err.Error(), errors.Is(err, ErrNoObject)}
}

// service is shared by the whole process, as the library itself would be.
var service = child.Service[Question, Answer]{Name: "tomogl-hdf5-reader", Answer: answer}

func init() { service.Serve() }

// Ask answers a question, and fills data if it asks for any. It is safe for concurrent use.
func Ask(q Question, data []byte) (Answer, error) {
	a, err := service.Call(q, data, q.Unpacks)
	if err != nil {
		return Answer{Fatal: true}, fmt.Errorf("%s is damaged, or a file that it links to: the HDF5 library %w at %s; "+
			"copy it again", q.Object.File, err, q.Object.Path)
	}
	return a, a.Err.OrNil()
}

// Release closes a file, and so lets other programs write to it. A later question opens it again.
func Release(name string) {
	if service.Running() {
		_, _ = service.Call(Question{Op: closeFile, Object: Object{File: name}}, nil, 0) // a crash closes it too
	}
}

// Stop ends the child process now, and not when it has been idle for a moment.
func Stop() { service.Stop() }

// opened holds the files that are open, by name, each with the datasets that samples were read from.
var opened = map[string]*session{}

type session struct {
	*file
	datasets map[string]hid
}

func closeSession(name string) {
	if s, ok := opened[name]; ok {
		for _, id := range s.datasets {
			release(id)
		}
		release(s.id)
		delete(opened, name)
	}
}

func answer(q Question, data []byte) (a Answer) {
	if err := load(); err != nil {
		return Answer{Err: portable(fmt.Errorf("%s: %w", q.Object.File, err))}
	}
	// Thread-safe builds keep the error stack, and whether to print it, per thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	h5eSetAuto(defaults, 0, 0)
	name := q.Object.File
	if q.Op == Open || q.Op == closeFile {
		closeSession(name)
	}
	if q.Op == closeFile {
		return a
	}
	if opened[name] == nil {
		f, err := openFile(name)
		if err != nil {
			return Answer{Err: portable(err)}
		}
		opened[name] = &session{f, map[string]hid{}}
	}
	reached = nil
	err := opened[name].answer(q, &a, data)
	a.Reached, a.Err = reached, portable(err)
	return a
}

func (s *session) answer(q Question, a *Answer, data []byte) (err error) {
	path := q.Object.Path
	switch q.Op {
	case Open:
	case Has:
		a.Has = h5lExists(s.id, path, objectAccess) > 0
	case HasFilter:
		a.Has = h5zFilterAvail(q.Filter) > 0
	case List:
		a.Children, a.Partial = s.children(path)
	case Walk:
		a.Entries = s.walk()
	case ReadValue:
		a.Value = s.value(path)
	case ReadAttribute:
		a.Value = s.attribute(path, q.Name)
	case Describe:
		a.Dataset, err = s.describe(path)
	default:
		a.Chunk, err = s.read(q, data)
	}
	return err
}
