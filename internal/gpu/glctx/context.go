//go:build cgo && !darwin

package glctx

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/go-gl/gl/v4.3-core/gl"
)

// Context is a GL context with the thread that it is current on.
type Context struct {
	Info
	family       *family
	attached     attachment
	reportsReset bool

	calls    chan func()
	progress atomic.Int64  // counts the commands that have run
	done     chan struct{} // closed when the thread has ended
}

// Layer stands between this package and the driver, if it is set before the first
// context is opened. Tests watch and disturb the GL calls through it.
var Layer func(name string, function unsafe.Pointer) unsafe.Pointer

func open(platform string, device attach, family *family) (*Context, error) {
	c := &Context{family: family, calls: make(chan func()), done: make(chan struct{})}
	c.Patience = hardwarePatience
	go c.serve()
	var info Info
	err := c.call(func() (err error) {
		c.attached, err = device()
		if err == nil {
			err = load(c.attached.lookup)
		}
		if err == nil {
			listen()
			info, c.reportsReset = describe(platform)
		}
		return err
	})
	if err != nil {
		c.Close()
		return nil, err
	}
	c.Info = info
	return c, nil
}

// serve is the context's thread. It stays locked, so it ends with the goroutine
// and no other meets what the driver has left on it.
func (c *Context) serve() {
	runtime.LockOSThread()
	defer close(c.done)
	for call := range c.calls {
		call()
	}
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
	if loading.done {
		return nil
	}
	err := gl.InitWithProcAddrFunc(func(name string) unsafe.Pointer {
		if Layer != nil {
			return Layer(name, lookup(name))
		}
		return lookup(name)
	})
	if err != nil {
		return fmt.Errorf("the driver lacks %w", err)
	}
	loading.done = true
	return nil
}

// Share opens a context with the same buffers and fences, whose commands the device
// may run beside this one's. It must be closed first.
func (c *Context) Share() (*Context, error) {
	// Zink runs all contexts on one queue, so there is nothing to gain. And in Mesa 22.3
	// its fences pass early now and then while several submit, which no self-test is sure to see.
	if strings.HasPrefix(c.Renderer, "zink") {
		return nil, fmt.Errorf("%s runs its contexts one after the other", c.Renderer)
	}
	var shared *Context
	err := c.call(func() (err error) {
		share := func() { shared, err = open(c.Platform, c.attached.share, c.family) }
		if c.attached.aside == nil {
			share()
		} else {
			c.attached.aside(share)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s has no second context: %w", c.Renderer, err)
	}
	shared.Info = c.Info
	return shared, nil
}

// do runs commands on the context's thread until one fails or GL notes an error.
// Goroutines may call it at once.
func (c *Context) do(commands ...func() error) error {
	err := c.call(func() (err error) {
		for _, command := range commands {
			if err == nil {
				err = command()
			}
			c.progress.Add(1)
		}
		code := noted()
		said := c.family.collect()
		if errors.As(code, new(misuseError)) && said != "" {
			code = fmt.Errorf("%w: %s", code, said)
		}
		return cmp.Or(err, code)
	})
	if errors.Is(err, ErrLost) {
		err = c.family.fail(ErrLost)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.Renderer, err)
	}
	return nil
}

// call runs a function on the context's thread. If the thread stays in one command
// for longer than the patience, it is left there and the device is given up.
func (c *Context) call(function func() error) error {
	if err := c.family.failure(); err != nil {
		return err
	}
	result, calls := make(chan error, 1), c.calls
	// Counting ticks, unlike reading the clock, does not blame the device for a suspended process.
	const ticks = 20
	ticker := time.NewTicker(c.Patience / ticks)
	defer ticker.Stop()
	for seen, idle := c.progress.Load(), 0; idle < ticks; {
		select {
		case calls <- func() { result <- function() }:
			calls = nil
		case err := <-result:
			return err
		case <-ticker.C:
			idle++
			if now := c.progress.Load(); now != seen {
				seen, idle = now, 0
			}
		}
	}
	return c.family.fail(ErrHung)
}

// Messages returns what the driver has said about this context and those that share with it.
func (c *Context) Messages() []string { return c.family.messages() }

// Failure returns why the device was given up, or nil.
func (c *Context) Failure() error {
	if err := c.family.failure(); err != nil {
		return fmt.Errorf("%s: %w", c.Renderer, err)
	}
	return nil
}

// Abandon gives up a device that has lost work without reporting it. Later commands fail at once.
func (c *Context) Abandon() error { return fmt.Errorf("%s: %w", c.Renderer, c.family.fail(ErrLost)) }

// Close destroys the context and, with the last that shares them, its objects. A
// device that was given up is left as it is, since its driver may never return.
func (c *Context) Close() {
	err := c.call(func() error {
		if c.attached.detach != nil {
			c.attached.detach()
		}
		return nil
	})
	close(c.calls)
	if err == nil {
		<-c.done
	}
}
