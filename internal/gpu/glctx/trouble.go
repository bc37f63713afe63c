//go:build cgo && !darwin

package glctx

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-gl/gl/v4.3-core/gl"
)

// The failures that are the machine's fault and not the program's.
var (
	ErrOutOfMemory = errors.New("the GPU is out of memory, which other programs may be using")
	ErrLost        = errors.New("the GPU was reset and its work is lost")
	ErrHung        = errors.New("the GPU has stopped answering")
)

// misuseError is a GL error that a correct program does not get from a correct driver.
type misuseError uint32

func (m misuseError) Error() string { return fmt.Sprintf("OpenGL error %#04x", uint32(m)) }

// noted returns and clears GL's error flag.
func noted() error {
	switch code := gl.GetError(); code {
	case gl.NO_ERROR:
		return nil
	case gl.OUT_OF_MEMORY:
		return ErrOutOfMemory
	case gl.CONTEXT_LOST:
		return ErrLost
	default:
		return misuseError(code)
	}
}

// family is what the contexts that share their objects have in common.
type family struct {
	mutex sync.Mutex
	err   error // why the device was given up
	said  []string
}

// fail gives the device up, and returns the first reason for that.
func (f *family) fail(reason error) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.err == nil {
		f.err = reason
	}
	return f.err
}

func (f *family) failure() error { return f.fail(nil) }

// listen makes the driver log its messages, but for its running commentary.
func listen() {
	gl.Enable(gl.DEBUG_OUTPUT)
	gl.DebugMessageControl(gl.DONT_CARE, gl.DONT_CARE, gl.DONT_CARE, 0, nil, true)
	gl.DebugMessageControl(gl.DONT_CARE, gl.DONT_CARE, gl.DEBUG_SEVERITY_NOTIFICATION, 0, nil, false)
}

// collect empties the current context's log, keeps the first few different messages and returns the last.
func (f *family) collect() (last string) {
	const most = 32
	for range number(gl.DEBUG_LOGGED_MESSAGES) {
		text := make([]byte, number(gl.DEBUG_NEXT_LOGGED_MESSAGE_LENGTH)+1)
		gl.GetDebugMessageLog(1, int32(len(text)), nil, nil, nil, nil, nil, &text[0])
		last = oneLine(gl.GoStr(&text[0]))
		f.mutex.Lock()
		if last != "" && len(f.said) < most && !slices.Contains(f.said, last) {
			f.said = append(f.said, last)
		}
		f.mutex.Unlock()
	}
	return last
}

func (f *family) messages() []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.said)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
