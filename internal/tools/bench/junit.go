package bench

import (
	"fmt"
	"strings"

	"github.com/tomogl/tomogl/internal/report/junit"
)

// Suite returns a test case for each check. If usable is enough and the device is
// usable, those that failed count as skipped, since nothing would run their kernels.
func (t Tested) Suite(usableIsEnough bool) junit.Suite {
	suite := junit.Suite{Name: t.Title(), Log: strings.Join(t.DriverMessages, "\n")}
	if t.Driver != "" {
		suite.Properties = []junit.Property{{Name: "driver", Value: t.Driver}}
	}
	for _, check := range t.Checks {
		c := junit.Case{Name: "self-test: " + check.name()}
		if !check.Passed {
			t.blame(&c, check.Failure, usableIsEnough)
		}
		suite.Cases = append(suite.Cases, c)
	}
	return suite
}

func (t Tested) blame(c *junit.Case, failure string, usableIsEnough bool) {
	if usableIsEnough && t.Usable {
		c.Skipped = &junit.Reason{Message: "auto does not pick it: " + failure}
	} else {
		c.Failure = &junit.Reason{Message: failure}
	}
}

// Suite adds the comparisons at full size and the run from file to file to [Tested.Suite].
func (d Device) Suite(usableIsEnough bool) junit.Suite {
	suite := d.Tested.Suite(usableIsEnough)
	for _, k := range d.runs() {
		c := junit.Case{
			Name:   "full size: " + k.Kernel,
			Output: fmt.Sprintf("%.4g GU/s alone, %.4g with all stages", k.Rate, k.BackendRate),
		}
		if k.Differing > 0 {
			d.blame(&c, fmt.Sprintf("%d of %d samples differ from the CPU's", k.Differing, k.Samples), usableIsEnough)
		}
		suite.Cases = append(suite.Cases, c)
	}
	if p := d.Pipeline; p.Seconds > 0 {
		rate := fmt.Sprintf("%.4g GU/s with %s", p.Rate, p.Kernel)
		suite.Cases = append(suite.Cases, junit.Case{Name: "file to file", Seconds: p.Seconds, Output: rate})
	}
	return suite
}
