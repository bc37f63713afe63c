//go:build cgo && !darwin && (glfw || !linux)

package glctx

import (
	"fmt"
	"sync"

	"github.com/go-gl/glfw/v3.3/glfw"
)

// glfwPlatforms returns the hidden window. GLFW links libX11, so on Linux it is
// built only with the tag glfw.
func glfwPlatforms() []Platform {
	first := func() (attachment, error) { return attachGLFW(nil) }
	return []Platform{{"GLFW", func() ([]attach, error) { return []attach{first}, nil }}}
}

// windowing guards GLFW's global state.
var windowing sync.Mutex

// attachGLFW makes a context that has the objects of shared, unless that is nil.
func attachGLFW(shared *glfw.Window) (attached attachment, err error) {
	windowing.Lock()
	defer windowing.Unlock()
	// Without a display glfw.Init only logs, and the next call panics.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("no display to open a window on (%v)", cause)
		}
	}()
	if err := glfw.Init(); err != nil {
		return attachment{}, err
	}
	glfw.WindowHint(glfw.Visible, glfw.False)
	glfw.WindowHint(glfw.ContextVersionMajor, 4)
	glfw.WindowHint(glfw.ContextVersionMinor, 3)
	glfw.WindowHint(glfw.OpenGLProfile, glfw.OpenGLCoreProfile)
	glfw.WindowHint(glfw.ContextRobustness, glfw.LoseContextOnReset)
	glfw.WindowHint(glfw.OpenGLDebugContext, glfw.True)
	window, err := glfw.CreateWindow(1, 1, "tomogl", nil, shared)
	if err != nil {
		return attachment{}, err
	}
	window.MakeContextCurrent()
	share := func() (attachment, error) { return attachGLFW(window) }
	// Windows does not share with a context that is current on another thread.
	aside := func(call func()) {
		glfw.DetachCurrentContext()
		defer window.MakeContextCurrent()
		call()
	}
	return attachment{lookup: glfw.GetProcAddress, share: share, aside: aside, detach: func() {
		windowing.Lock()
		defer windowing.Unlock()
		glfw.DetachCurrentContext()
		window.Destroy()
	}}, nil
}
