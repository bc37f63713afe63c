//go:build cgo && !darwin

package glctx

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/go-gl/gl/v4.3-core/gl"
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
	detach func()
}

// Platforms are tried in order, and the first with a working device is used.
var Platforms = append(eglPlatforms(), glfwPlatforms()...)

var errWithheld = errors.New("there is a GPU, but not for this process")

// Context is a GL context with the thread that it is current on.
type Context struct {
	Info
	calls chan func()
	done  chan struct{}
}

// Each opens the working devices one after the other, always in the same order,
// until visit returns false. Each context is visit's to close. If there is no
// device, the error says why on every platform.
func Each(visit func(*Context) bool) error {
	var reasons []string
	for _, platform := range Platforms {
		devices, listErr := platform.list()
		err := listErr
		found := false
		for _, device := range devices {
			var context *Context
			if context, err = open(platform.Name, device); err != nil {
				continue
			}
			if found = true; !visit(context) {
				break
			}
		}
		if found {
			return nil
		}
		if errors.Is(listErr, errWithheld) { // the next platform would take that GPU without asking
			return listErr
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

func open(platform string, device attach) (*Context, error) {
	c := &Context{calls: make(chan func()), done: make(chan struct{})}
	opened := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(c.done)
		attached, err := device()
		if err != nil {
			opened <- err
			return
		}
		defer attached.detach()
		if err = load(attached.lookup); err == nil {
			c.Info = describe(platform)
		}
		if opened <- err; err != nil {
			return
		}
		for call := range c.calls {
			call()
		}
	}()
	return c, <-opened
}

// loading guards go-gl's table of functions, which all contexts share. On Linux
// its entries dispatch to the current context's vendor.
var loading struct {
	sync.Mutex
	done bool
}

func load(lookup func(string) unsafe.Pointer) error {
	loading.Lock()
	defer loading.Unlock()
	if !loading.done {
		if err := gl.InitWithProcAddrFunc(lookup); err != nil {
			return fmt.Errorf("the driver lacks %w", err)
		}
		loading.done = true
	}
	return nil
}

func describe(platform string) Info {
	text := func(name uint32) string { return gl.GoStr(gl.GetString(name)) }
	number := func(name uint32) int {
		var n int64
		gl.GetInteger64v(name, &n)
		return int(n)
	}
	info := Info{Renderer: text(gl.RENDERER), Vendor: text(gl.VENDOR), Version: text(gl.VERSION), Platform: platform}
	info.Hardware = !isSoftware(info.Renderer)
	info.Limits = Limits{
		StorageBlock: number(gl.MAX_SHADER_STORAGE_BLOCK_SIZE),
		TextureSide:  number(gl.MAX_TEXTURE_SIZE),
		TextureDepth: number(gl.MAX_ARRAY_TEXTURE_LAYERS),
		Persistent:   10*number(gl.MAJOR_VERSION)+number(gl.MINOR_VERSION) >= 44,
	}
	for i := range number(gl.NUM_EXTENSIONS) {
		if gl.GoStr(gl.GetStringi(gl.EXTENSIONS, uint32(i))) == "GL_ARB_buffer_storage" {
			info.Limits.Persistent = true
		}
	}
	return info
}

// Do runs call on the context's thread, and returns its error or else any that
// GL has noted since the last call. Goroutines may call it at once.
func (c *Context) Do(call func() error) error {
	result := make(chan error, 1)
	c.calls <- func() {
		err := call()
		if noted := noted(); err == nil {
			err = noted
		}
		result <- err
	}
	if err := <-result; err != nil {
		return fmt.Errorf("%s: %w", c.Renderer, err)
	}
	return nil
}

// ErrOutOfMemory and ErrLost are the GL errors that are the machine's fault and not the program's.
var (
	ErrOutOfMemory = errors.New("the GPU is out of memory: close other programs that use it, or use the CPU")
	ErrLost        = errors.New("the GPU was reset and its work is lost: try again, or use the CPU")
)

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
		return fmt.Errorf("OpenGL error %#04x", code)
	}
}

// Close destroys the context and all its objects. No call of Do may follow.
func (c *Context) Close() {
	close(c.calls)
	<-c.done
}
