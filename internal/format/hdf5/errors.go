package hdf5

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unsafe"
)

// ErrNoObject is the cause of the error for a path at which a file has no dataset.
var ErrNoObject = errors.New("check the path")

// libraryError is what the library said about a failed call, the root cause first.
type libraryError struct{ messages []string }

func (e *libraryError) Error() string {
	if len(e.messages) == 0 {
		return "the HDF5 library gives no reason"
	}
	// A system error comes buried in a dump of the call's arguments.
	if system := regexp.MustCompile(`error message = '([^']*)'`).FindStringSubmatch(e.messages[0]); system != nil {
		return system[1]
	}
	return e.messages[0]
}

func (e *libraryError) mentions(text string) bool {
	return slices.ContainsFunc(e.messages, func(m string) bool { return strings.Contains(m, text) })
}

// errorRecord is H5E_error2_t.
type errorRecord struct {
	_           [3]hid
	_           uint32
	_, _        *byte
	description *byte
}

// collected receives what callbacks find. The lock guards it.
var collected []string

func collectMessage(_ uint32, record *errorRecord, _ uintptr) uintptr {
	collected = append(collected, goString(record.description))
	return 0
}

// lastError returns the library's error stack. The next call clears that, so it
// must come straight after the one that failed, under the same lock.
func lastError() *libraryError {
	const upward = 0
	collected = nil
	h5eWalk(defaults, upward, collectMessageFn, 0)
	return &libraryError{collected}
}

// failure returns [lastError] behind a description of what was tried.
func failure(format string, args ...any) error {
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), lastError())
}

// goString copies a C string.
func goString(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}
