//go:build cgo

package glctx

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// The constants of EGL 1.5 and its extensions.
const (
	eglNone                = 0x3038
	eglExtensions          = 0x3055
	eglOpenGLAPI           = 0x30a2
	eglSurfaceType         = 0x3033
	eglPbufferBit          = 0x0001
	eglRenderableType      = 0x3040
	eglOpenGLBit           = 0x0008
	eglHeight, eglWidth    = 0x3056, 0x3057
	eglMajorVersion        = 0x3098
	eglMinorVersion        = 0x30fb
	eglDebug               = 0x31b0
	eglResetStrategy       = 0x31bd
	eglLoseContextOnReset  = 0x31bf
	eglPlatformDevice      = 0x313f
	eglPlatformSurfaceless = 0x31dd
)

// egl holds the functions of libEGL. Its handles are opaque, and 0 means failure.
type egl struct {
	getProcAddress     func(name string) unsafe.Pointer
	getError           func() int32
	queryString        func(display uintptr, name int32) string
	initialize         func(display uintptr, major, minor *int32) uint32
	bindAPI            func(api uint32) uint32
	chooseConfig       func(display uintptr, attributes *int32, configs *uintptr, size int32, count *int32) uint32
	createContext      func(display, config, share uintptr, attributes *int32) uintptr
	createPbuffer      func(display, config uintptr, attributes *int32) uintptr
	makeCurrent        func(display, draw, read, context uintptr) uint32
	destroyContext     func(display, context uintptr) uint32
	destroySurface     func(display, surface uintptr) uint32
	releaseThread      func() uint32
	getPlatformDisplay func(platform uint32, native uintptr, attributes *int32) uintptr
	queryDevices       func(size int32, devices *uintptr, count *int32) uint32
	queryDeviceString  func(device uintptr, name int32) string
	queryDeviceBinary  func(device uintptr, name, room int32, value *byte, size *int32) uint32
}

// loadEGL opens the library at run time, so that the program starts without it.
var loadEGL = sync.OnceValues(func() (*egl, error) {
	library, err := purego.Dlopen("libEGL.so.1", purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, errors.New("libEGL.so.1 is not installed; on Debian and Ubuntu it is in the package libegl1")
	}
	e := &egl{}
	for name, function := range map[string]any{
		"eglGetProcAddress": &e.getProcAddress, "eglGetError": &e.getError, "eglQueryString": &e.queryString,
		"eglInitialize": &e.initialize, "eglBindAPI": &e.bindAPI, "eglChooseConfig": &e.chooseConfig,
		"eglCreateContext": &e.createContext, "eglCreatePbufferSurface": &e.createPbuffer,
		"eglMakeCurrent":    &e.makeCurrent,
		"eglDestroyContext": &e.destroyContext, "eglDestroySurface": &e.destroySurface,
		"eglReleaseThread": &e.releaseThread,
	} {
		address, err := purego.Dlsym(library, name)
		if err != nil {
			return nil, fmt.Errorf("libEGL.so.1 lacks %s", name)
		}
		purego.RegisterFunc(function, address)
	}
	if !e.extension(&e.getPlatformDisplay, "eglGetPlatformDisplayEXT", "EGL_EXT_platform_base") {
		return nil, errors.New("libEGL found no driver; install the GPU vendor's EGL library, or libegl-mesa0")
	}
	return e, nil
})

// offers reports whether EGL lists any of the extensions.
func (e *egl) offers(extensions ...string) bool {
	return slices.ContainsFunc(strings.Fields(e.queryString(0, eglExtensions)), func(name string) bool {
		return slices.Contains(extensions, name)
	})
}

// extension loads a function that any of the extensions provides.
func (e *egl) extension(function any, name string, extensions ...string) bool {
	address := e.getProcAddress(name)
	if address == nil || !e.offers(extensions...) {
		return false
	}
	purego.RegisterFunc(function, uintptr(address))
	return true
}

func eglPlatforms() []Platform {
	return []Platform{{"EGL device", listEGLDevices}, {"EGL surfaceless", listEGLSurfaceless}}
}

var loadEGLDevices = sync.OnceValues(func() (*egl, error) {
	e, err := loadEGL()
	if err != nil {
		return nil, err
	}
	// NVIDIA's library may list only the older name.
	if !e.extension(&e.queryDevices, "eglQueryDevicesEXT", "EGL_EXT_device_enumeration", "EGL_EXT_device_base") ||
		!e.extension(&e.queryDeviceString, "eglQueryDeviceStringEXT", "EGL_EXT_device_query", "EGL_EXT_device_base") {
		return nil, errors.New("the driver cannot list devices")
	}
	e.extension(&e.queryDeviceBinary, "eglQueryDeviceBinaryEXT", "EGL_EXT_device_query", "EGL_EXT_device_base")
	return e, nil
})

func listEGLDevices() ([]attach, error) {
	e, err := loadEGLDevices()
	if err != nil {
		return nil, err
	}
	var devices [64]uintptr
	var count int32
	if e.queryDevices(int32(len(devices)), &devices[0], &count) == 0 {
		return nil, errors.New("eglQueryDevicesEXT failed")
	}
	var identities []identity
	for _, device := range devices[:count] {
		identities = append(identities, e.identify(device))
	}
	var list []attach
	for i, device := range devices[:count] {
		if isRepeat(identities, i) {
			continue
		}
		if reason := withheld(identities, i, os.LookupEnv); reason != nil {
			err = fmt.Errorf("%w: %w", errWithheld, reason)
			continue
		}
		list = append(list, func() (attachment, error) { return e.attach(eglPlatformDevice, device, 0) })
	}
	return list, err
}

func listEGLSurfaceless() ([]attach, error) {
	e, err := loadEGL()
	if err != nil || !e.offers("EGL_MESA_platform_surfaceless") {
		return nil, err
	}
	return []attach{func() (attachment, error) { return e.attach(eglPlatformSurfaceless, 0, 0) }}, nil
}

func (e *egl) failure(call string) error {
	return fmt.Errorf("%s failed with EGL error %#x", call, e.getError())
}

// attach makes a context that has the objects of shared, unless that is 0. It never
// terminates the display, which other contexts of the device use.
func (e *egl) attach(platform uint32, native, shared uintptr) (attachment, error) {
	display := e.getPlatformDisplay(platform, native, nil)
	if display == 0 || e.initialize(display, nil, nil) == 0 {
		return attachment{}, e.failure("eglInitialize")
	}
	if e.bindAPI(eglOpenGLAPI) == 0 {
		return attachment{}, e.failure("eglBindAPI")
	}
	// A device that cannot draw may have no configuration, and then needs none.
	var config uintptr
	var count int32
	e.chooseConfig(display, &[]int32{eglSurfaceType, eglPbufferBit, eglRenderableType, eglOpenGLBit, eglNone}[0],
		&config, 1, &count)

	// The core profile is the default. Being told of resets and of the driver's messages is optional.
	attributes := []int32{
		eglResetStrategy, eglLoseContextOnReset, eglDebug, 1, eglMajorVersion, 4, eglMinorVersion, 3, eglNone,
	}
	var context uintptr
	for _, first := range []int{0, 2, 4} {
		if context == 0 {
			context = e.createContext(display, config, shared, &attributes[first])
		}
	}
	if context == 0 {
		return attachment{}, e.failure("eglCreateContext for OpenGL 4.3")
	}
	var surface uintptr
	detach := func() {
		e.makeCurrent(display, 0, 0, 0)
		e.destroyContext(display, context)
		if surface != 0 {
			e.destroySurface(display, surface)
		}
		e.releaseThread()
	}
	if e.makeCurrent(display, 0, 0, context) == 0 {
		surface = e.createPbuffer(display, config, &[]int32{eglWidth, 1, eglHeight, 1, eglNone}[0])
		if e.makeCurrent(display, surface, surface, context) == 0 {
			defer detach()
			return attachment{}, e.failure("eglMakeCurrent")
		}
	}
	share := func() (attachment, error) { return e.attach(platform, native, context) }
	return attachment{lookup: e.getProcAddress, share: share, detach: detach}, nil
}
