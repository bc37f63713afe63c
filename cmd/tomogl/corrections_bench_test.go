package main

import (
	"math"
	"os/exec"
	"strings"
	"testing"
)

// BenchmarkCorrections times whole runs on the CPU, on counts of 2048 views by
// 64 rows by 2048 columns. It reports the least processor time of each as a multiple of the least of
// the plain runs that take turns with it, since a shared machine's speed drifts.
func BenchmarkCorrections(b *testing.B) {
	dir := b.TempDir()
	run := func(b *testing.B, line string) (seconds float64) {
		command := exec.CommandContext(b.Context(), program, strings.Fields(line)...)
		command.Dir = dir
		if out, err := command.CombinedOutput(); err != nil {
			b.Fatalf("tomogl %s: %v\n%s", line, err, out)
		}
		return (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
	}
	run(b, "phantom -o a.h5 --columns 2048 --views 2048 --rows 64 --noise 0.01")
	run(b, "phantom -o b.h5 --columns 2048 --views 2048 --rows 64 --noise 0.01 --object porous "+
		"--faults spots,flicker,hardening,motion --save-shifts b.csv")
	const phase = "--phase paganin --energy 25keV --propagation-distance 100mm --pixel-size 0.65um --delta-beta "
	const recon = "recon -o out.raw --overwrite --backend cpu --center middle "
	run(b, recon+phase+"100 a.h5") // the first use of a virtual machine's memory is slow, and would inflate the plain run
	for _, c := range [][2]string{
		{"rings=all", "--rings all"}, {"rings=wavelet", "--rings wavelet"}, {"zingers", "--zingers auto"},
		{"phase=100", phase + "100"}, {"phase=1000", phase + "1000"}, {"tilt", "--tilt 0.5"},
		{"rings=all,wavelet", "--rings all,wavelet --ring-level auto"}, {"spots", "--zingers auto --zinger-size 6 b.h5"},
		{"dose", "--dose 0,0,100,64 b.h5"}, {"hardening", "--hardening 0.2,0.01,0.001 b.h5"}, {"shifts", "--shifts b.csv b.h5"},
		{"planes", "--planes specimen"},
		// A search with one slice.
		{"search=hardening", "--hardening auto --dose 0,0,100,64 --slices 32 b.h5"}, {"search=shifts", "--shifts auto --slices 32 b.h5"},
	} {
		if !strings.HasSuffix(c[1], ".h5") {
			c[1] += " a.h5"
		}
		// In the small budget the slabs use their memory again, as those of a tall scan do. In the ample one,
		// 64 rows touch each page only once, which on a virtual machine can cost more than the correction.
		for _, memory := range []string{"auto", "768MiB"} {
			b.Run(c[0]+"/memory="+memory, func(b *testing.B) {
				line, plain, seconds := recon+"--memory "+memory+" ", math.Inf(1), math.Inf(1)
				for b.Loop() {
					plain, seconds = min(plain, run(b, line+"a.h5")), min(seconds, run(b, line+c[1]))
				}
				b.ReportMetric(seconds, "cpu-s/op")
				b.ReportMetric(seconds/plain, "x-plain")
			})
		}
	}
}
