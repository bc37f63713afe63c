package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/tools/compare"
)

// Tested is a device with the results of its self-test.
type Tested struct {
	device.Entry
	// Passed is set if every check passed, and Usable if those of the kernels that auto picks did.
	Passed bool    `json:"passed"`
	Usable bool    `json:"usable"`
	Checks []Check `json:"checks"`
	// DriverMessages is nil only for the CPU.
	DriverMessages []string `json:"driver_messages,omitzero"`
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
	found, err := entry.Examine(ctx, threads)
	tested := Tested{Entry: entry, Passed: true, Usable: found.Usable}
	if entry.Backend == "gpu" {
		tested.DriverMessages = append([]string{}, found.DriverMessages...)
	}
	for _, c := range found.Checks {
		check := Check{
			Kernel: c.Kernel, Parameters: c.Parameters, Passed: c.Passed(),
			Differing: c.Differing, Samples: c.Samples, Deviation: compare.Number(c.Deviation),
		}
		if !c.Passed() {
			check.Failure, tested.Passed = c.String(), false
		}
		tested.Checks = append(tested.Checks, check)
	}
	return tested, err
}

// passes reports whether one of some kernels passed with any parameters.
func (t Tested) passes(kernels ...string) bool {
	return slices.ContainsFunc(t.Checks, func(c Check) bool { return c.Passed && slices.Contains(kernels, c.Kernel) })
}

func (c Check) name() string { return strings.TrimSpace(c.Kernel + " " + c.Parameters) }

func (c Check) String() string {
	verdict := fmt.Sprintf("ok, %d samples", c.Samples)
	if !c.Passed {
		verdict = "FAILED: " + c.Failure
	}
	return fmt.Sprintf("  %-50s %s\n", c.name(), verdict)
}

func (t Tested) String() string {
	var text strings.Builder
	fmt.Fprintln(&text, t.Title())
	for _, check := range t.Checks {
		text.WriteString(check.String())
	}
	return text.String() + t.remarks(t.Passed)
}

// remarks words what the driver said and, unless all was right, whether the device can be used.
func (t Tested) remarks(allRight bool) (text string) {
	for _, message := range t.DriverMessages {
		text += "  the driver says: " + message + "\n"
	}
	switch {
	case allRight:
		return text
	case t.Usable:
		return text + "  usable: the kernels that auto picks give the right bits, and --usable asks for no more\n"
	}
	return text + "  not usable: tomogl compare names the stage that goes wrong\n"
}
