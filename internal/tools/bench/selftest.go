package bench

import (
	"context"
	"fmt"
	"strings"

	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/tools/compare"
)

// Tested is a device with the results of its self-test.
type Tested struct {
	device.Entry
	Passed bool    `json:"passed"`
	Checks []Check `json:"checks"`
}

// Check is the self-test of one kernel with one set of parameters.
type Check struct {
	Kernel     string         `json:"kernel"`
	Parameters string         `json:"parameters"`
	Passed     bool           `json:"passed"`
	Differing  int            `json:"differing"`
	Samples    int            `json:"samples"`
	Deviation  compare.Number `json:"deviation"`
	// Failure says in words what went wrong.
	Failure string `json:"failure,omitempty"`
}

// SelfTest tests the entry's kernels.
func SelfTest(ctx context.Context, entry device.Entry, threads int) (Tested, error) {
	checks, err := entry.SelfTest(ctx, threads)
	tested := Tested{Entry: entry, Passed: true}
	for _, c := range checks {
		check := Check{Kernel: c.Kernel, Parameters: c.Parameters, Passed: c.Passed(), Differing: c.Differing, Samples: c.Samples, Deviation: compare.Number(c.Deviation)}
		if !c.Passed() {
			check.Failure, tested.Passed = c.String(), false
		}
		tested.Checks = append(tested.Checks, check)
	}
	return tested, err
}

func (c Check) String() string {
	verdict := fmt.Sprintf("ok, %d samples", c.Samples)
	if !c.Passed {
		verdict = "FAILED: " + c.Failure
	}
	return fmt.Sprintf("  %-48s %s\n", c.Kernel+" "+c.Parameters, verdict)
}

func (t Tested) String() string {
	var text strings.Builder
	fmt.Fprintln(&text, t.Title())
	for _, check := range t.Checks {
		text.WriteString(check.String())
	}
	return text.String()
}
