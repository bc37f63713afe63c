package libhdf5

import (
	"fmt"
	"regexp"
	"unsafe"
)

// libraryError is what the library said about a failed call, the root cause first.
type libraryError struct {
	messages []string
	numbers  []hid
}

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

// errorRecord is H5E_error2_t.
type errorRecord struct {
	_, _, minor hid
	_           uint32
	_, _        *byte
	description *byte
}

// collectedStack receives what the callback finds.
var collectedStack libraryError

func collectMessage(_ uint32, record *errorRecord, _ uintptr) uintptr {
	collectedStack.messages = append(collectedStack.messages, goString(record.description))
	collectedStack.numbers = append(collectedStack.numbers, record.minor)
	return 0
}

// lastError returns the library's error stack. The next call clears that, so it
// must come straight after the one that failed.
func lastError() *libraryError {
	const upward = 0
	collectedStack = libraryError{}
	h5eWalk(defaults, upward, collectMessageFn, 0)
	return new(collectedStack)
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
