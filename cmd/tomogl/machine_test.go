package main

import (
	"os"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/tools/bench"
)

func TestDevicesAndSelfTest(t *testing.T) {
	w := newWorkplace(t)
	var listed struct{ Devices []device.Entry }
	w.decode(w.expect(0, "devices --json"), &listed)
	last := listed.Devices[len(listed.Devices)-1]
	if last.ID != "cpu" || !slices.Equal(last.Kernels, cpu.Kernels()) || withGPU != (listed.Devices[0].Backend == "gpu") {
		t.Fatalf("the devices are %+v", listed.Devices)
	}
	if !slices.ContainsFunc(listed.Devices, func(e device.Entry) bool { return e.Hardware }) {
		for _, command := range []string{"devices", "selftest", "bench"} {
			w.expect(2, command+" --require-hardware", "needs a hardware GPU")
		}
	}
	w.expect(2, "selftest --device 63", "GPU")

	var tested struct {
		Passed  bool
		Devices []bench.Tested
	}
	w.decode(w.expect(0, "selftest --backend cpu --json"), &tested)
	if !tested.Passed || len(tested.Devices) != 1 || len(tested.Devices[0].Checks) != len(cpu.Kernels()) || tested.Devices[0].Checks[0].Samples == 0 {
		t.Errorf("the self-test gives %+v", tested)
	}
}

func TestBenchChecksTheBitsAndCleansUp(t *testing.T) {
	w, choices := newWorkplace(t), []string{"--kernel generic"}
	if withGPU {
		choices = append(choices, "--kernel texture")
	}
	for _, choice := range choices {
		var report bench.Report
		w.decode(w.expect(0, "bench --columns 48 --views 20 --rows 35 --scratch . --json "+choice), &report)
		d := report.Devices[0]
		if !report.Passed || len(d.Rates) != 1 || d.Rates[0].Samples != 32*48*48 || d.Rates[0].Differing != 0 || d.Pipeline.Kernel != d.Rates[0].Kernel {
			t.Errorf("%s: the report is %+v", choice, report)
		}
		if f := d.Fourier; d.Backend == "cpu" && (f.Samples != 32*48*48 || f.Differing != 0 || f.BackendRate == 0) {
			t.Errorf("%s: the Fourier method gives %+v", choice, f)
		}
		if _, timed := d.Rates[0].Stages["filter"]; !timed {
			t.Errorf("%s: the stages are %v", choice, d.Rates[0].Stages)
		}
	}
	if left, err := os.ReadDir(w.dir); err != nil || len(left) != 0 {
		t.Errorf("bench leaves %v, %v", left, err)
	}
	w.expect(2, "bench --backend cpu --columns -4", "columns")
}

func TestGPUAndCPUTogetherGiveTheDigestOfOneRun(t *testing.T) {
	if !withGPU {
		t.Skip("this build has no GPU backend")
	}
	w := newWorkplace(t)
	w.expect(0, "phantom -o scan.tif --columns 128 --views 200 --rows 200")
	var alone, together struct{ SHA256, Backend string }
	w.decode(w.expect(0, "recon scan.tif -o alone.npy --backend cpu --json"), &alone)
	w.decode(w.expect(0, "recon scan.tif -o together.npy --device 0,cpu --json"), &together)
	if together.Backend != "gpu+cpu" || together.SHA256 != alone.SHA256 {
		t.Errorf("got %+v, want the digest of %+v", together, alone)
	}
}
