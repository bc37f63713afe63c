// Package glctx opens OpenGL 4.3 contexts without a display, and wraps the few
// kinds of GL object that compute shaders need.
//
// A context belongs to a thread of its own, which runs the commands that other
// goroutines collect in a [Queue]. No wait for that thread or for the device is
// without a bound.
package glctx

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Info describes a device.
type Info struct {
	Renderer, Vendor, Version string
	// Platform is the way in which it was reached, such as "EGL device".
	Platform string
	// Hardware is false for a software renderer.
	Hardware bool
	Limits   Limits
	// Patience is how long one command or one fence may take before the device counts as hung.
	Patience time.Duration
}

// MaxGroups is the most work groups along one axis that every device takes.
const MaxGroups = 65535

// Limits are what a device can hold.
type Limits struct {
	StorageBlock int // bytes that a shader can address in one buffer
	TextureSide  int
	TextureDepth int // layers in an array texture
	// Memory is the bytes of its own that were free when it was opened, or 0 if it
	// has none or does not tell.
	Memory int
	// Storage is set if buffers can have immutable storage, and so stay mapped while the device uses them.
	Storage bool
}

// isSoftware recognises the renderers that run on the CPU.
func isSoftware(renderer string) bool {
	names := []string{"llvmpipe", "softpipe", "lavapipe", "swrast", "swiftshader", "software", "basic render"}
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.Contains(strings.ToLower(renderer),
			name)
	})
}

// MayHaveHardware reports false if the machine certainly shows no GPU to this
// process. Asking EGL instead would load Mesa's software renderer, which takes
// longer than reconstructing a small scan.
func MayHaveHardware() bool {
	if runtime.GOOS != "linux" {
		return true
	}
	for _, pattern := range []string{"/dev/dri/*", "/dev/nvidia*", "/dev/nvhost*", "/dev/dxg", "/dev/mali*", "/dev/kgsl*"} {
		if files, _ := filepath.Glob(pattern); len(files) > 0 {
			return true
		}
	}
	return false
}

// TextureShape is the size of an array texture. Channels is 1, 2 or 4.
type TextureShape struct{ Width, Height, Layers, Channels int }
