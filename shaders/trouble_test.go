//go:build cgo && linux

package shaders

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-gl/gl/v4.3-core/gl"
	"golang.org/x/sys/unix"

	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/internal/testkit/gllayer"
	"github.com/tomogl/tomogl/internal/testkit/trial"
)

type replacements = map[string]func(gllayer.Call) uintptr

// No wait is without a bound: if one were, this test would hang.
func TestABrokenDeviceIsAnError(t *testing.T) {
	never := make(chan struct{})
	defer close(never)
	nothing := func(gllayer.Call) uintptr { return 0 }
	hang := func(gllayer.Call) uintptr { <-never; return 0 }
	for name, broken := range map[string]struct {
		replace replacements
		want    error
	}{
		"a fence that never passes": {replacements{"glClientWaitSync": func(gllayer.Call) uintptr { return gl.TIMEOUT_EXPIRED }}, glctx.ErrHung},
		"a call that never returns": {replacements{"glDispatchCompute": hang}, glctx.ErrHung},
		"a copy that never returns": {replacements{"glCopyBufferSubData": hang}, glctx.ErrHung},
		// After a reset, commands do nothing, fences pass and timers never get a result.
		"a silent reset": {replacements{
			"glDispatchCompute": nothing, "glClearBufferSubData": nothing, "glCopyBufferSubData": nothing,
			"glGetQueryObjectuiv": nothing, "glGetQueryObjectui64v": hang,
		}, glctx.ErrLost},
		"a reported reset": {replacements{"glGetGraphicsResetStatus": func(gllayer.Call) uintptr { return gl.GUILTY_CONTEXT_RESET }}, glctx.ErrLost},
	} {
		t.Run(name, func(t *testing.T) {
			e, c := openEngine(t, gllayer.Options{}), trial.Head(40, 30, 2)
			backend := untested(e, firstOf("alu"))
			c.Run(t, backend) // compiles, and leaves slices in the buffers that could pass for new ones
			for _, context := range []*glctx.Context{e.context, e.copiers.up, e.copiers.down} {
				if errors.Is(broken.want, glctx.ErrHung) {
					context.Patience = 50 * time.Millisecond
				}
			}
			gllayer.Use(t, gllayer.Options{Replace: broken.replace})
			for range 2 {
				_, err := backend.Reconstruct(t.Context(), make([]float32, 2*40*40), c.Plan(t), c.Scan)
				if !errors.Is(err, broken.want) {
					t.Errorf("got %v, want %v", err, broken.want)
				}
			}
		})
	}
}

func TestTheDriversWarningsAreKept(t *testing.T) {
	const moved = "buffer 3 is being moved from VIDEO memory to HOST memory"
	say := func(severity uint32, text string) {
		gl.DebugMessageInsert(gl.DEBUG_SOURCE_THIRD_PARTY, gl.DEBUG_TYPE_PERFORMANCE, 1, severity, -1,
			gl.Str(text+"\x00"))
	}
	gllayer.Use(t, gllayer.Options{Replace: replacements{"glCopyBufferSubData": func(c gllayer.Call) uintptr {
		say(gl.DEBUG_SEVERITY_LOW, moved+"\n")
		say(gl.DEBUG_SEVERITY_NOTIFICATION, "buffer 3 will use VIDEO memory")
		return c.Check()
	}}})
	backend, err := Open(Options{Kernel: "texture"})
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	if said := backend.DriverMessages(); !slices.Equal(said, []string{moved}) {
		t.Errorf("got %q, want the warning once", said)
	}
}

// A copy can overlap a kernel only if it is in another context, and is issued while that kernel is still to come.
func TestCopiesAreIssuedBesideTheKernels(t *testing.T) {
	var copies, ahead atomic.Int32
	var computing, copying threadSet
	e := openEngine(t, gllayer.Options{Replace: replacements{
		"glCopyBufferSubData": func(c gllayer.Call) uintptr {
			copies.Add(1)
			copying.add()
			return c.Check()
		},
		"glDispatchCompute": func(c gllayer.Call) uintptr {
			ahead.CompareAndSwap(0, copies.Load())
			computing.add()
			return c.Check()
		},
		"glBufferData": func(c gllayer.Call) uintptr {
			t.Error("a buffer has mutable storage")
			return c.Check()
		},
	}})
	c := trial.Head(20, 600, 2)
	trial.Equal(t, "overlapped", c.Run(t, untested(e, firstOf("alu"))), c.Run(t, cpuBackend(t)))
	if len(computing.ids) != 1 || len(copying.ids) != 2 || slices.Contains(copying.ids, computing.ids[0]) ||
		ahead.Load() != 2 {
		t.Errorf("threads %v compute and %v copy, and %d blocks were sent before the first shader", computing.ids,
			copying.ids, ahead.Load())
	}
}

type threadSet struct {
	sync.Mutex
	ids []int
}

func (s *threadSet) add() {
	s.Lock()
	defer s.Unlock()
	if id := unix.Gettid(); !slices.Contains(s.ids, id) {
		s.ids = append(s.ids, id)
	}
}
