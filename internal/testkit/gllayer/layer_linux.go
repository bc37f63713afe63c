//go:build cgo

package gllayer

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/go-gl/gl/v4.3-core/gl"

	"github.com/tomogl/tomogl/internal/gpu/glctx"
)

// Call is a GL call on its way to the driver.
type Call struct {
	// Args are its integers and pointers. Those past its last hold nothing, nor do the high bits of a short one.
	Args     [8]uintptr
	function uintptr
	hook     func(Call) uintptr
}

// Check makes the call as if it had not been replaced.
func (c Call) Check() uintptr { return c.hook(c) }

// Pass makes the call without the layer, and returns its result.
func (c Call) Pass() uintptr {
	result, _, _ := purego.SyscallN(c.function, c.Args[:]...)
	return result
}

// Pointer returns an argument that is an address.
func (c Call) Pointer(i int) unsafe.Pointer { return pointer(c.Args[i]) }

func (c Call) word(i int) uint32 { return uint32(c.Args[i]) }

// Options say how the layer disturbs the calls. Those for shaders apply when one is compiled.
type Options struct {
	// Edit, if not nil, changes each shader's source.
	Edit func(source string) string
	// Hostile fills new buffers and shared memory with rubbish, and checks every index.
	Hostile bool
	// Reversed makes hostile shaders run their threads and groups last first.
	Reversed bool
	// Replace stands in for the layer and the driver, in calls of [hooks].
	Replace map[string]func(Call) uintptr
}

// hooks are the calls that the layer sees.
var hooks = map[string]func(Call) uintptr{
	"glCreateShaderProgramv":   compile,
	"glDispatchCompute":        dispatch,
	"glMemoryBarrier":          barrier,
	"glBufferStorage":          allocate,
	"glBufferData":             allocate,
	"glBufferSubData":          updates(true),
	"glClearBufferSubData":     updates(true),
	"glGetBufferSubData":       updates(false),
	"glCopyBufferSubData":      copyBuffer,
	"glGetTexImage":            readTexture,
	"glFenceSync":              fence,
	"glFlush":                  flush,
	"glClientWaitSync":         wait,
	"glGetGraphicsResetStatus": Call.Pass,
	"glGetError":               Call.Pass,
	"glGetInteger64v":          Call.Pass,
	"glGetQueryObjectuiv":      Call.Pass,
	"glGetQueryObjectui64v":    Call.Pass,
}

var state struct {
	sync.Mutex
	options  Options
	findings map[string]bool
}

func options() Options {
	state.Lock()
	defer state.Unlock()
	return state.options
}

func report(format string, args ...any) {
	state.Lock()
	defer state.Unlock()
	if state.findings == nil {
		state.findings = map[string]bool{}
	}
	state.findings[fmt.Sprintf(format, args...)] = true
}

// Findings returns what the layer has found wrong, and forgets it.
func Findings() []string {
	state.Lock()
	defer state.Unlock()
	found := slices.Sorted(maps.Keys(state.findings))
	state.findings = nil
	return found
}

// Install puts the layer in place. It must come before the first context is opened.
func Install() {
	glctx.Layer = func(name string, function unsafe.Pointer) unsafe.Pointer {
		hook := hooks[name]
		if hook == nil || function == nil {
			return function
		}
		callback := purego.NewCallback(func(a, b, c, d, e, f, g, h uintptr) uintptr {
			call := Call{[8]uintptr{a, b, c, d, e, f, g, h}, uintptr(function), hook}
			if replacement := options().Replace[name]; replacement != nil {
				return replacement(call)
			}
			return hook(call)
		})
		return pointer(callback)
	}
}

// Main runs a package's tests under the layer. They fail if it has a finding that none took.
func Main(m *testing.M) {
	Install()
	status := m.Run()
	for _, finding := range Findings() {
		fmt.Fprintln(os.Stderr, "FAIL:", finding)
		status = 1
	}
	os.Exit(status)
}

func pointer(address uintptr) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&address)) }

// Use applies options until the test ends, and fails it for the findings that it leaves.
func Use(t testing.TB, o Options) {
	set := func(o Options) {
		state.Lock()
		defer state.Unlock()
		state.options = o
	}
	set(o)
	t.Cleanup(func() {
		set(Options{})
		for _, finding := range Findings() {
			t.Error(finding)
		}
	})
}

func integer(name uint32) uint32 {
	var value int32
	gl.GetIntegerv(name, &value)
	return uint32(value)
}

func indexed(name, index uint32) uint32 {
	var value int32
	gl.GetIntegeri_v(name, index, &value)
	return uint32(value)
}

// Fault returns the options that compile one shader with a change.
func Fault(t testing.TB, shader, old, replacement string) Options {
	return Options{Edit: func(source string) string {
		if Name(source) != shader+".comp" {
			return source
		}
		if !strings.Contains(source, old) {
			t.Errorf("%s no longer has %q", shader, old)
		}
		return strings.Replace(source, old, replacement, 1)
	}}
}
