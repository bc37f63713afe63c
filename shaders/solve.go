package shaders

import (
	"context"
	"fmt"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/linogram"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/recon"
)

// transferBytes is about how much a projector copies to or from its device at a time.
const transferBytes = 16 << 20

// Projector implements [recon.Projecting].
func (b *Backend) Projector(ctx context.Context, plan *recon.Plan, slices int) (recon.Projector, error) {
	b.open.RLock()
	defer b.open.RUnlock()
	if b.engine == nil {
		return nil, errClosed
	}
	if err := b.test(projectorOf(plan)); err != nil {
		return nil, err
	}
	return projecting{b.engine, b.choice, b.threads, b.device.limits}.Projector(ctx, plan, slices)
}

// projectorOf returns the variant that stands for a plan's projector.
func projectorOf(plan *recon.Plan) variant {
	if contract.Of(plan).Projection.Poses != nil {
		return generalProjectorVariant
	}
	return projectorVariant
}

// projecting has an engine's projectors, whether or not they have been tested.
type projecting struct {
	engine  engine
	choice  candidate
	threads int
	limits  glctx.Limits
}

func (p projecting) Projector(ctx context.Context, plan *recon.Plan, slices int) (recon.Projector, error) {
	const slower = 16 // than an update of backprojection, at worst
	slices, err := projectedTogether(plan, slices, p.limits)
	if err != nil {
		return nil, err
	}
	return p.engine.projector(ctx, contract.Of(plan), slices, p.choice.updates()/slower, p.limits)
}

func (p projecting) solve(ctx context.Context, dst []float32, plan *recon.Plan, scan recon.Scan) (recon.Stats, error) {
	return recon.Solve(ctx, p, dst, plan, scan, func(dst []float32, scan recon.Scan) (recon.Stats, error) {
		return cpu.Normalize(ctx, dst, scan, p.threads)
	})
}

// shearedBytes returns the size of a parallel beam's sheared views.
func shearedBytes(spec *rays.Spec, lanes int) int {
	if spec.Distance > 0 || spec.Poses != nil {
		return 0
	}
	length, _ := spec.Sheared()
	return 4 * len(spec.Angles) * length * lanes
}

// gridBytes returns the sizes of the buffers that a projector's Fourier transforms need: the work, the spectra and the lines.
func gridBytes(spec *rays.Spec) (bytes [3]int) {
	if along, _ := spec.Sheared(); spec.Fourier {
		bytes = [3]int{8 * workSignals * along, 4 * along * roundUp(len(spec.Angles), linogram.Block), 4 * along * roundUp(spec.Side, linogram.Block)}
	}
	return bytes
}

// partsOf cuts the first axis of a projector's buffer into parts that a device can address. Only a cone's
// has several, since other beams can take fewer slices. A part leaves room for a window round it.
func partsOf(shape [3]int, space recon.Space, spec *rays.Spec, limits glctx.Limits) []contract.Span {
	buffer, device := room(limits)
	line := 4 * shape[1] * shape[2]
	if spec.Rows == 0 || shape[0]*line <= buffer {
		return cut(shape[0], shape[0])
	}
	// An even number of lines is a whole number of a formula's periods.
	unit := 2
	if spec.Poses != nil && space == recon.Views { // it sums a group of views at a time
		unit = group
	}
	return cut(shape[0], max(1, min(buffer/2, device/64)/line/unit)*unit)
}

// projectorBytes returns the device's memory that so many slices need: in one buffer, and in all.
func projectorBytes(plan *recon.Plan, slices int, limits glctx.Limits) (largest, all int) {
	const windows = 3 // that the methods need at once
	spec := &contract.Of(plan).Projection
	volume, views := spec.Shapes(slices)
	_, buffers := plan.SolvingMemory(slices)
	sheared, window := shearedBytes(spec, volume[2]), 0
	largest = max(sheared, int(spec.Bytes()))
	for _, bytes := range gridBytes(spec) {
		largest, sheared = max(largest, bytes), sheared+bytes
	}
	for space, shape := range [][3]int{recon.Volume: volume, recon.Views: views} {
		parts, line := partsOf(shape, recon.Space(space), spec, limits), 4*shape[1]*shape[2]
		largest = max(largest, parts[0].Len()*line)
		if len(parts) > 1 {
			window = max(window, (parts[0].Len()+2)*line)
		}
	}
	return max(largest, window), int(buffers+spec.Bytes()) + sheared + windows*window + transferBytes
}

// projectedTogether returns the most of some slices whose buffers fit a device.
func projectedTogether(plan *recon.Plan, slices int, limits glctx.Limits) (int, error) {
	if err := contract.Of(plan).Projection.Check(); err != nil {
		return 0, err
	}
	buffer, device := room(limits)
	for i := rays.LanesFor(slices); ; i-- {
		largest, all := projectorBytes(plan, rays.Lanes[i], limits)
		if largest <= buffer && all <= device {
			return rays.Lanes[i], nil
		}
		if i == 0 {
			return 0, fmt.Errorf("the projector needs %d MiB of the GPU's memory, and %d MiB in one buffer, where it has "+
				"%d and %d", all>>20, largest>>20, device>>20, buffer>>20)
		}
	}
}

// solvingMemory is [Backend.Memory] for an iterative method.
func solvingMemory(plan *recon.Plan, slices int, limits glctx.Limits) int64 {
	if together, err := projectedTogether(plan, slices, limits); err == nil {
		slices = together
	}
	host, _ := plan.SolvingMemory(slices)
	host += contract.Of(plan).Projection.Bytes() + transferBytes
	if _, device := projectorBytes(plan, slices, limits); limits.Memory == 0 {
		host += int64(device)
	}
	return host
}
