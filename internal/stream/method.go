package stream

import (
	"context"
	"fmt"
	"image"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// Method turns slabs of prepared rows into results, on some device.
type Method interface {
	Traits() Traits
	// Memory returns the bytes that it holds, besides dst and the scan, for slabs of up to that many slices.
	Memory(slices int) int64
	// Compute is as [recon.Backend]'s Reconstruct. Dst holds the first image of each slice, then the second.
	Compute(ctx context.Context, dst []float32, scan recon.Scan) (recon.Stats, error)
}

// Traits tell how a method is best fed.
type Traits struct {
	// Images has the samples of each image that it makes of a slice. Most methods make one.
	Images []int
	// Footprints is nil if each slice is made from its own row alone.
	Footprints Footprints
	// Whole is set if any slice takes as much work and memory as all do, so that slabs are never cut for size.
	Whole bool
	// Iterations is how often it tells of its progress with each slice, or 0.
	Iterations int
	// Unit is the height at whose multiples it is fastest, and Calls is how many calls at once keep its device busy.
	Unit, Calls int
	// Driver is an allowance for the memory of the device's driver.
	Driver int64
	// Allocator, if not nil, has the memory in which it takes slabs and gives results fastest.
	Allocator mem.Allocator

	// regions has each image's part of the slice, and device makes them. Both are nil unless they are slices.
	regions []image.Rectangle
	device  *device.Opened
}

// Footprints tell which part of a scan some slices are made from. The methods are those of [recon.Plan].
type Footprints interface {
	Footprint(first, count int) (views, rows geometry.Span)
	Counted(first, count int) (views, rows geometry.Span)
	Fetches() bool
}

// samples returns the number of results for each slice.
func (t Traits) samples() (sum int) {
	for _, samples := range t.Images {
		sum += samples
	}
	return sum
}

// Method returns the method that reconstructs the recipe's slices on a device, in the region of a plan.
func (s *Streamer) Method(on *device.Opened, plan *recon.Plan) Method {
	return planned{on, plan, s.recipe.Resources.Threads}
}

// TellOfMethod notes that another method would shorten a long run much, unless a method was given. It knows only the processor's rates.
// It also notes that the hierarchical method merges no views.
func (s *Streamer) TellOfMethod(on *device.Opened, slices int) {
	const note = "method: --method %s would make nearly the same slices in under half the time"
	switch r, settings := s.recipe, s.recipe.Plan.Settings(); {
	case settings.Method == recon.Hierarchical && contract.Of(r.Plan).Hierarchy == nil:
		s.observer.Note("method: these slices are made as fbp makes them, since merging views would save little: " +
			"that needs some 600 in a turn, in the order of their angles and with poses that change smoothly, and is not for a parallel helix")
	case setting.Method.Given(r.Settings) || on.Describe().Hardware:
	case fourierPays(settings, slices, r.Resources.Threads):
		s.observer.Note(fmt.Sprintf(note, recon.Fourier))
	case hierarchyPays(r.Plan, slices, r.Resources.Threads):
		s.observer.Note(fmt.Sprintf(note, recon.Hierarchical))
	}
}

// hierarchyPays counts both methods' work in the cone kernel's updates.
func hierarchyPays(plan *recon.Plan, slices, threads int) bool {
	const long, perSample, merging, leastSlices = 1.5e10, 25, 1.8, 8 // the first takes a thread about five seconds
	s, t := plan.Settings(), contract.Of(plan)
	views := float64(t.MostViews(1))
	direct, filter := float64(float64(plan.Pixels())*views), float64(perSample*float64(s.Columns)*views)
	if t.Source == nil || slices < leastSlices || !(direct*float64(slices) > long*float64(threads)) {
		return false
	}
	s.Method = recon.Hierarchical
	other, refusal := recon.NewPlan(s)
	if refusal != nil || contract.Of(other).Hierarchy == nil {
		return false
	}
	return direct+filter > 2.2*(merging*direct/contract.Of(other).Hierarchy.Saving()+filter)
}

// fourierPays counts both methods' work in backprojection's updates.
func fourierPays(s recon.Settings, slices, threads int) bool {
	const long, perPixel, perSample = 1.5e11, 300, 150 // the first takes a thread about five seconds
	size, views := float64(s.Size), float64(len(s.Angles))
	fbp := float64(s.Region.Dx()) * float64(s.Region.Dy()) * views
	fourier := float64(perPixel*size*size) + float64(perSample*float64(s.Columns)*views)
	if !(fbp > 2.5*fourier && fbp*float64(slices) > long*float64(threads)) {
		return false
	}
	s.Method = recon.Fourier
	_, refusal := recon.NewPlan(s)
	return refusal == nil
}

// fourierSlab is the most samples that a slab needs for the Fourier method, which takes a processor's slices one by one.
const fourierSlab = 16 << 20

// planned is the method that a plan names, which backends run by themselves.
type planned struct {
	device  *device.Opened
	plan    *recon.Plan
	threads int
}

func (b planned) Traits() Traits {
	about := b.device.Describe()
	t := Traits{
		Images: []int{b.plan.Pixels()}, Unit: about.Slab, Calls: about.Calls,
		Driver: b.device.DriverMemory(), Allocator: b.device.Allocator(),
		regions: []image.Rectangle{b.plan.Settings().Region}, device: b.device,
	}
	if b.plan.Settings().Method == recon.Fourier && !about.Hardware {
		t.Unit = max(1, min(t.Unit, fourierSlab/b.plan.Pixels()))
	}
	if s := b.plan.Settings(); s.Method.Iterative() {
		t.Whole, t.Iterations, t.Allocator = b.plan.Whole(), s.Iteration.Count, nil
		t.Unit = b.device.SolvingSlab(b.plan, b.threads)
	}
	if !b.plan.OwnRows() {
		t.Footprints = b.plan
	}
	return t
}

func (b planned) Memory(slices int) int64 { return b.device.Memory(b.plan, slices) }

func (b planned) Compute(ctx context.Context, dst []float32, scan recon.Scan) (recon.Stats, error) {
	return b.device.Reconstruct(ctx, dst, b.plan, scan)
}

// Together is the method that gives each slab to several others in turn, which differ only in their regions or devices.
type Together []Method

// Traits implements [Method].
func (t Together) Traits() Traits {
	all := Traits{Calls: 1}
	for _, method := range t {
		one := method.Traits()
		all.Images, all.regions, all.device = append(all.Images, one.Images...), append(all.regions, one.regions...), one.device
		all.Unit, all.Driver = max(all.Unit, one.Unit), max(all.Driver, one.Driver)
		all.Whole, all.Iterations = all.Whole || one.Whole, all.Iterations+one.Iterations
		if all.Footprints == nil {
			all.Footprints = one.Footprints
		} else {
			all.Footprints = bothFootprints{one.Footprints, all.Footprints}
		}
	}
	return all
}

// bothFootprints widens footprints by some others.
type bothFootprints struct {
	Footprints
	others Footprints
}

// Footprint implements [Footprints].
func (b bothFootprints) Footprint(first, count int) (views, rows geometry.Span) {
	views, rows = b.Footprints.Footprint(first, count)
	moreViews, moreRows := b.others.Footprint(first, count)
	return views.Hull(moreViews), rows.Hull(moreRows)
}

// Memory implements [Method].
func (t Together) Memory(slices int) (sum int64) {
	for _, method := range t {
		sum += method.Memory(slices)
	}
	return sum
}

// Compute implements [Method]. It returns the last method's stats, since all repair the same samples.
func (t Together) Compute(ctx context.Context, dst []float32, scan recon.Scan) (stats recon.Stats, err error) {
	slices := len(dst) / t.Traits().samples()
	for _, method := range t {
		n := slices * method.Traits().samples()
		if stats, err = method.Compute(ctx, dst[:n], scan); err != nil {
			break
		}
		dst = dst[n:]
	}
	return stats, err
}
