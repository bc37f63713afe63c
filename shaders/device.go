package shaders

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/recon"
)

// engine is an open device. Builds without OpenGL have none.
type engine interface {
	info() glctx.Info
	// run reconstructs a scan that has been checked. It is safe for concurrent use.
	run(ctx context.Context, w work) (recon.Stats, error)
	// projector returns one for the most of that many slices that fit.
	projector(ctx context.Context, tables *contract.Tables, slices, updates int, limits glctx.Limits) (recon.Projector, error)
	// canOverlap reports whether the device has contexts for copies beside its kernels.
	canOverlap() bool
	// lend returns main memory that the device reaches directly.
	lend(n int, anywhere bool) (data []byte, release func(), err error)
	// messages returns what the driver has said.
	messages() []string
	// failure returns why the device was given up, or nil.
	failure() error
	close()
}

// work is one call of Reconstruct, cut to size.
type work struct {
	plan *recon.Plan
	sizes
	dst  []float32
	scan recon.Scan
	// updates is the most pixel-view updates in one dispatch.
	updates int
	copying
}

// copying is a way to copy to and from a device.
type copying struct {
	// overlap gives the copies contexts of their own.
	overlap bool
	// anywhere lets the driver place the staging areas.
	anywhere bool
}

// Device is an OpenGL 4.3 device.
type Device struct {
	// Index is its number in [Options].
	Index                int
	Name, Vendor, Driver string
	// Platform is the way in which it is reached, such as "EGL device".
	Platform string
	// Hardware is false for a software renderer.
	Hardware bool

	limits glctx.Limits
}

func deviceOf(index int, info glctx.Info) Device {
	return Device{
		Index: index, Name: info.Renderer, Vendor: info.Vendor, Driver: info.Version, Platform: info.Platform,
		Hardware: info.Hardware, limits: info.Limits,
	}
}

// Devices returns the devices, or an error that says why there is none.
func Devices() ([]Device, error) {
	var devices []Device
	err := eachEngine(0, func(e engine) bool {
		devices = append(devices, deviceOf(len(devices), e.info()))
		e.close()
		return true
	})
	if len(devices) == 0 {
		return nil, err
	}
	return devices, nil
}

// openDevice returns what use makes of the first device that the options allow
// and that use accepts. Hardware goes before software. Use owns the engine if it succeeds.
func openDevice[T any](options Options, use func(engine, Device) (T, error)) (result T, err error) {
	if options.RequireHardware && !glctx.MayHaveHardware() {
		return result, errors.New("no GPU is visible (no /dev/nvidia* or /dev/dri/* device)")
	}
	var reasons []string
	var found, done bool
	try := func(e engine, device Device) {
		found = true
		if options.RequireHardware && !device.Hardware {
			err = fmt.Errorf("%s is a software renderer", device.Name)
		} else {
			result, err = use(e, device)
		}
		if done = err == nil; !done {
			reasons = append(reasons, err.Error())
			e.close()
		}
	}

	var software engine // the first one, which waits for its turn
	var softwareIndex, count int
	listErr := eachEngine(options.Threads, func(e engine) bool {
		device := deviceOf(count, e.info())
		switch count++; {
		case options.Device == nil && device.Hardware, options.Device != nil && *options.Device == device.Index:
			try(e, device)
			return !done && options.Device == nil
		case options.Device == nil && software == nil:
			software, softwareIndex = e, device.Index
		default:
			e.close()
		}
		return true
	})
	if software != nil && done {
		software.close()
	} else if software != nil {
		try(software, deviceOf(softwareIndex, software.info()))
	}
	switch {
	case done:
		return result, nil
	case listErr != nil:
		return result, listErr
	case !found:
		return result, fmt.Errorf("there is no GPU %d: the devices are numbered 0 to %d", *options.Device, count-1)
	}
	return result, errors.New(strings.Join(reasons, "; "))
}
