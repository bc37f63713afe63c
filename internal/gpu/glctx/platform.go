//go:build cgo && !darwin

package glctx

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"
)

// Platform is one way to reach devices.
type Platform struct {
	Name string
	// list returns a function for each device that the platform may have.
	list func() ([]attach, error)
}

// attach makes a new context current on the calling thread.
type attach func() (attachment, error)

type attachment struct {
	lookup func(name string) unsafe.Pointer // finds a GL function
	share  attach                           // makes another context with the same objects
	detach func()
	// aside, if not nil, calls a function while the context is not current.
	aside func(func())
}

// Platforms are tried in order, and the first with a working device is used.
var Platforms = append(eglPlatforms(), glfwPlatforms()...)

var errWithheld = errors.New("there is a GPU, but not for this process")

// Each opens the working devices one after the other, always in the same order,
// until visit returns false. Each context is visit's to close. If there is no
// device, the error says why on every platform. It also tells of a GPU that is
// withheld, unless other hardware opened.
func Each(visit func(*Context) bool) error {
	var reasons []string
	for _, platform := range Platforms {
		devices, listErr := platform.list()
		err := listErr
		var found, hardware bool
		for _, device := range devices {
			var context *Context
			if context, err = open(platform.Name, device, new(family)); err != nil {
				continue
			}
			if found, hardware = true, hardware || context.Hardware; !visit(context) {
				break
			}
		}
		if errors.Is(listErr, errWithheld) && !hardware { // the next platform would take that GPU without asking
			return listErr
		}
		if found {
			return nil
		}
		if err == nil {
			err = errors.New("no device")
		}
		if len(reasons) == 0 || !strings.HasSuffix(reasons[len(reasons)-1], err.Error()) {
			reasons = append(reasons, platform.Name+": "+err.Error())
		}
	}
	return fmt.Errorf("there is no OpenGL 4.3 device (%s)", strings.Join(reasons, "; "))
}
