package bench

import (
	"fmt"
	"strings"
)

// stageOrder is the order in which data meets the stages.
var stageOrder = []string{
	"read", "compute", "write", "rebin", "upload", "normalise", "filter", "quantise", "project", "backproject", "update", "transfer", "download",
}

// shares words each stage's seconds as a share of a total, or of their sum if that is 0.
func shares(stages map[string]float64, total float64) string {
	if total == 0 {
		for _, spent := range stages {
			total += spent
		}
	}
	var parts []string
	for _, stage := range stageOrder {
		if spent, ok := stages[stage]; ok {
			parts = append(parts, fmt.Sprintf("%s %.0f%%", stage, 100*spent/total))
		}
	}
	return strings.Join(parts, ", ")
}

func (r Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d views of %d columns, %d threads. Kernels: %d slices in memory, unmasked. File to file: %d slices, masked.\n",
		r.Views, r.Columns, r.Threads, r.KernelRows, r.Rows)
	for _, d := range r.Devices {
		fmt.Fprintf(&text, "\n%s\n", d.Title())
		if d.Driver != "" {
			fmt.Fprintf(&text, "  OpenGL %s\n", d.Driver)
		}
		passed := 0
		for _, check := range d.Checks {
			if check.Passed {
				passed++
			} else {
				text.WriteString(check.String())
			}
		}
		fmt.Fprintf(&text, "  self-test: %d of %d pass\n", passed, len(d.Checks))
		fmt.Fprintf(&text, "  %-12s %12s %16s %10s  %s\n", "kernel", "alone, GU/s", "all stages, GU/s", "differing", "shares")
		for _, k := range d.runs() {
			fmt.Fprintf(&text, "  %-12s %12.4g %16.4g %10d  %s\n", k.Kernel, k.Rate, k.BackendRate, k.Differing, shares(k.Stages, 0))
		}
		if p := d.Pipeline; p.Seconds > 0 {
			fmt.Fprintf(&text, "  file to file with %s: %.4g GU/s, %.3g s; busy: %s\n", p.Kernel, p.Rate, p.Seconds, shares(p.Stages, p.Seconds))
		}
		text.WriteString(d.remarks(d.allRight()))
	}
	if r.Passed {
		return text.String() + "\nEvery kernel gives the CPU's bits.\n"
	}
	return text.String() + "\nFAILED: some kernels do not give the CPU's bits.\n"
}
