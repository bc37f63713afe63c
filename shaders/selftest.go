package shaders

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/gpu/hardcase"
	"github.com/tomogl/tomogl/recon"
)

// Check is the result of testing a kernel against the CPU, on small cases that
// are hard for a GPU to get exactly right.
type Check struct {
	Kernel string
	// Parameters are the tile size and the like, as text.
	Parameters string
	// Differing is the number of samples whose bits differ, out of Samples. A wrong
	// count of repairs counts as one.
	Differing, Samples int
	// Deviation is the largest difference, as a fraction of its case's largest value.
	Deviation float64
	// Err is set if the kernel could not run.
	Err error
}

// Passed reports whether the kernel gave the CPU's bits.
func (c Check) Passed() bool { return c.Err == nil && c.Differing == 0 }

// String says in a clause how the kernel did.
func (c Check) String() string {
	switch {
	case c.Err != nil:
		return fmt.Sprintf("the kernel %s cannot run (%v)", c.Kernel, c.Err)
	case c.Differing > 0:
		return fmt.Sprintf("the kernel %s fails the self-test in %d of %d samples, by up to %.2g of the largest value",
			c.Kernel, c.Differing, c.Samples, c.Deviation)
	}
	return fmt.Sprintf("the kernel %s passes the self-test", c.Kernel)
}

// Examination is all that the self-test found out about a device.
type Examination struct {
	// Checks has one for each kernel and set of parameters that tuning may choose.
	Checks []Check
	// Usable is set if the kernels that [Open] would settle on give the CPU's bits, even if others do not.
	Usable bool
	// DriverMessages are the errors and warnings that the driver logged meanwhile.
	DriverMessages []string
}

// Examine tests every kernel, or the one that the options name, with every set of
// parameters that tuning may choose. The kernel for fan and cone beams is called "cone", that for any
// other poses "general", those of two methods "fourier" and "hierarchical", and those of the iterative methods "projector" and "general-projector".
func Examine(options Options) (Examination, error) {
	return openDevice(options, func(e engine, _ Device) (Examination, error) {
		defer e.close()
		var result Examination
		var exact []variant
		named := slices.Contains(Kernels(), options.Kernel)
		for _, v := range slices.Concat(variants, soleVariants) {
			if named && v.kernel != options.Kernel {
				continue
			}
			check := selfTest(e, candidate{variant: v})
			if check.Passed() {
				exact = append(exact, v)
			}
			result.Checks = append(result.Checks, check)
		}
		parallel := len(exact) > 0 && !slices.Contains(soleVariants, exact[0])
		if parallel && e.canOverlap() {
			result.Checks = append(result.Checks, selfTest(e, candidate{variant: exact[0], copying: copying{overlap: true}}))
		}
		result.Usable, result.DriverMessages = parallel, e.messages()
		for _, v := range soleVariants {
			result.Usable = result.Usable && (named || slices.Contains(exact, v))
		}
		return result, nil
	})
}

// selfTest tests a variant's arithmetic or, with overlap, that of a parallel beam in a stream of batches.
func selfTest(e engine, c candidate) Check {
	check := Check{Kernel: c.variant.kernel, Parameters: c.variant.parameters()}
	var cases []hardcase.Case
	switch {
	case c.overlap:
		check.Parameters, cases = check.Parameters+" overlap", hardcase.Stream()
	case c.variant == coneVariant:
		cases = hardcase.Divergent()
	case c.variant == generalVariant:
		cases = hardcase.General()
	case c.variant == generalProjectorVariant:
		cases = hardcase.GeneralIterative()
	case c.variant == hierarchyVariant:
		cases = hardcase.Hierarchical()
	case c.variant == fourierVariant:
		cases = hardcase.Fourier()
	case c.variant == projectorVariant:
		cases = hardcase.Iterative()
	default:
		cases = hardcase.Parallel(c.variant.slices)
	}
	run := func(hard hardcase.Case, dst []float32) (recon.Stats, error) {
		return runCandidate(e, c, dst, hard.Plan, hard.Scan)
	}
	check.Differing, check.Samples, check.Deviation, check.Err = hardcase.Try(cases, run)
	return check
}

// runCandidate reconstructs a scan in a way that has not been chosen.
func runCandidate(e engine, c candidate, dst []float32, plan *recon.Plan, scan recon.Scan) (recon.Stats, error) {
	if plan.Settings().Method.Iterative() {
		limits := e.info().Limits
		if plan.Whole() {
			limits.StorageBlock = 64 << 10 // so that it spans several buffers
		}
		return projecting{e, c, 0, limits}.solve(context.Background(), dst, plan, scan)
	}
	s, err := newSizes(contract.Of(plan), c.variant, len(dst)/plan.Pixels(), e.info().Limits)
	if err != nil {
		return recon.Stats{}, err
	}
	return e.run(context.Background(), work{sizes: s, plan: plan, dst: dst, scan: scan, updates: c.updates(), copying: c.copying})
}
