package main

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"
)

// onHaswell reconstructs on an emulated processor with AVX2 and without AVX-512.
// It returns the digest, and the routines in assembly that the emulator was given.
func (w workplace) onHaswell(line string) (digest string, routines []string) {
	w.Helper()
	native := w.command("recon --backend cpu -o emulated.npy --overwrite --json " + line)
	emulator := []string{"-cpu", "Haswell", "-d", "in_asm", "-D", "translated.log"}
	command := exec.CommandContext(w.Context(), "qemu-x86_64", append(emulator, native.Args...)...)
	command.Dir, command.Env = native.Dir, native.Env
	stdout, err := command.Output()
	if err != nil {
		w.Fatalf("%s under qemu: %v\n%s", line, err, stdout)
	}
	var m made
	w.decode(outcome{stdout: string(stdout)}, &m)
	log, err := os.ReadFile(w.path("translated.log"))
	if err != nil {
		w.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`(?m)^IN: github.com/tomogl/\S+/(\S+)\.abi0$`).FindAllSubmatch(log, -1) {
		routines = append(routines, string(match[1]))
	}
	slices.Sort(routines)
	return m.SHA256, slices.Compact(routines)
}

func TestTheGenericKernelRunsNoAssembly(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o scan.npy --columns 48 --views 40 --rows 20 --signal counts --noise 0.01")
	// Fortran's order takes the counts through the transpose.
	w.python(`import numpy as np; np.save("scan.npy", np.asfortranarray(np.load("scan.npy")))`)
	const line = "scan.npy --angles 0:180 --rings sorting --slices 0:20"
	want := w.recon(line).SHA256
	digest, routines := w.onHaswell(line)
	for _, routine := range []string{"vector.transpose16AVX2", "vector.add32AVX2", "lanes.exchangeKeysAVX2"} {
		if digest != want || !slices.Contains(routines, routine) {
			t.Errorf("the digest is %s, want %s; and %s should be among %v", digest, want, routine, routines)
		}
	}
	if digest, routines = w.onHaswell(line + " --kernel generic"); digest != want || routines != nil {
		t.Errorf("--kernel generic gives the digest %s, want %s, and runs %v", digest, want, routines)
	}
}
