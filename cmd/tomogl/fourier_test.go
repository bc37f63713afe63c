package main

import (
	"slices"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/trial"
)

func TestFourierOnMeasuredScans(t *testing.T) {
	w := newWorkplace(t)
	w.link("tooth.h5", "neutron-360.tif", "tiff-scan")
	for _, line := range []string{
		"tooth.h5 --slices 0", "neutron-360.tif --angles 0:360 --endpoint --air 0:30",
		"neutron-360.tif --angles 0:360 --endpoint --columns 205: --center 245 --offset-axis --rings all",
		"tiff-scan --angles -88.2:91.8 --endpoint --center 85.6 --slices 70",
	} {
		want, got := w.recon(line), w.reconOnBoth(line+" --method fourier")
		largest, rms := trial.BlurredDifference(got.samples, want.samples, got.Shape[1])
		t.Logf("%s: at most %.2f%%, RMS %.3f%%", line, 100*largest, 100*rms)
		if !(largest <= 0.01) || !slices.Equal(got.Warnings, want.Warnings) {
			t.Errorf("%s differs by %.2g of the contrast, and warns %q", line, largest, got.Warnings)
		}
	}
}

func TestFourierInShardsAndResumed(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o scan.h5 --columns 60 --rows 20 --views 70 --noise 0.01")
	const run = "recon scan.h5 --method fourier --rings all --zingers auto --json -o "
	var whole, joined struct{ SHA256, Method string }
	w.decode(w.expect(0, run+"whole.zarr"), &whole)
	w.expect(0, run+"parts.zarr --shard 1/2")
	w.expect(2, "recon scan.h5 --rings all --zingers auto -o parts.zarr --shard 0/2", "method")
	w.decode(w.expect(0, run+"parts.zarr --resume"), &joined)
	if whole.Method != "fourier" || joined != whole {
		t.Errorf("%+v from shards, want %+v", joined, whole)
	}
	w.expect(2, "recon scan.h5 --method fourier -o a.npy --geometry fan --source-axis 1m --source-detector 2m "+
		"--pixel-size 1mm", "--method fourier is for parallel beams", "fan")
}
