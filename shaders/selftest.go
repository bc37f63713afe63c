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
		return fmt.Sprintf("the kernel %s fails the self-test in %d of %d samples, by up to %.2g of the largest value", c.Kernel, c.Differing, c.Samples, c.Deviation)
	}
	return fmt.Sprintf("the kernel %s passes the self-test", c.Kernel)
}

// SelfTest tests every kernel, or the one that the options name, with every set
// of parameters that tuning may choose. The kernel for fan and cone beams is called "cone".
func SelfTest(options Options) ([]Check, error) {
	return openDevice(options, func(e engine, _ Device) ([]Check, error) {
		defer e.close()
		var checks []Check
		for _, v := range append(slices.Clone(variants), coneVariant) {
			if !slices.Contains(Kernels(), options.Kernel) || v.kernel == options.Kernel {
				checks = append(checks, selfTest(e, v))
			}
		}
		return checks, nil
	})
}

func selfTest(e engine, v variant) Check {
	check := Check{Kernel: v.kernel, Parameters: v.parameters()}
	var cases []hardcase.Case
	if v == coneVariant {
		cases = hardcase.Divergent()
	} else {
		cases = hardcase.Parallel(v.slices)
	}
	check.Differing, check.Samples, check.Deviation, check.Err = hardcase.Try(cases, func(c hardcase.Case, dst []float32) (recon.Stats, error) {
		return runVariant(e, v, dst, c.Plan, c.Scan)
	})
	return check
}

// runVariant reconstructs a scan with a variant that has not been chosen.
func runVariant(e engine, v variant, dst []float32, plan *recon.Plan, scan recon.Scan) (recon.Stats, error) {
	s, err := newSizes(contract.Of(plan), v, len(dst)/plan.Pixels(), e.info().Limits)
	if err != nil {
		return recon.Stats{}, err
	}
	return e.run(context.Background(), work{sizes: s, dst: dst, scan: scan, updates: candidate{}.updates()})
}
