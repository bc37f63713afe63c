package device

import (
	"strings"
	"testing"
)

func TestFlagsImplyABackend(t *testing.T) {
	for _, c := range []struct {
		Request
		want string // the backend, or part of the error
	}{
		{Request{}, "auto"},
		{Request{Kernel: "alu"}, "gpu"},
		{Request{Kernel: "generic", Device: "cpu"}, "cpu"},
		{Request{Device: "1"}, "gpu"},
		{Request{RequireHardware: true}, "gpu"},
		{Request{Backend: "reference"}, "reference"},
		{Request{Backend: "cpu", Kernel: "texture"}, "--kernel texture is for the gpu backend, which --backend cpu rules out"},
		{Request{Kernel: "avx2", RequireHardware: true}, "--require-hardware is for the gpu backend, which --kernel avx2 rules out"},
		{Request{Device: "0,1"}, "gpu"},
		{Request{Device: "0,cpu", Kernel: "alu"}, "auto"},
		{Request{Device: "0,cpu", Backend: "gpu"}, "--device 0,cpu is for the cpu backend"},
		{Request{Device: "0,0"}, "--device 0,0: give"},
		{Request{Device: "first"}, "--device first: give"},
		{Request{Device: "-1"}, "--device -1: give"},
	} {
		settled, err := c.Settle()
		if err == nil && settled.Backend != c.want || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%+v: got %q, %v; want %q", c.Request, settled.Backend, err, c.want)
		}
	}
}

func TestAutoNeverUsesASoftwareRenderer(t *testing.T) {
	opened, err := Open(Request{})
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	if about := opened.Describe(); about.Backend == "gpu" {
		if !about.Hardware {
			t.Errorf("auto chose %+v", about)
		}
		return
	}
	if len(opened.notes) != 1 || !strings.HasPrefix(opened.notes[0], "using the CPU, because ") ||
		strings.Contains(opened.notes[0], "\n") {
		t.Errorf("the notes are %q, want one line with the reason", opened.notes)
	}
	if _, err := Open(Request{RequireHardware: true}); err == nil {
		t.Error("--require-hardware passes without a hardware GPU")
	}
}
