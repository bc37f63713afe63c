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
	return []Platform{{"GLFW", func() ([]attach, error) { return []attach{attachGLFW}, nil }}}
}

// windowing guards GLFW's global state.
var windowing sync.Mutex

func attachGLFW() (attached attachment, err error) {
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
	window, err := glfw.CreateWindow(1, 1, "tomogl", nil, nil)
	if err != nil {
		return attachment{}, err
	}
	window.MakeContextCurrent()
	return attachment{lookup: glfw.GetProcAddress, detach: func() {
		windowing.Lock()
		defer windowing.Unlock()
		glfw.DetachCurrentContext()
		window.Destroy()
	}}, nil
}
