package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	ofPins  = ".npy --flats flat.npy --pixel-size 1mm --center middle "
	pinCone = "--geometry cone --source-axis 300mm --source-detector 300.001mm --angles 0:360 "
)

func TestMetalLosesItsStreaksAndKeepsItsValues(t *testing.T) {
	const turn = "columns=96, degrees=np.arange(180) * 2, "
	for name, c := range map[string][2]string{
		"a parallel beam": {"", ""}, "a foam": {"foam=True", ""}, "starved rays": {"steel=60, photons=2e4, hardening=0.3", ""},
		"a detector that is wider than the prior": {"columns=600, rows=1, degrees=np.arange(450) * 0.4", ""},
		"a fan":        {turn + "source=300, fan=True", strings.Replace(pinCone, "cone", "fan", 1)},
		"a cone":       {turn + "source=300, rows=20", pinCone},
		"a helix":      {"columns=96, degrees=np.arange(360) * 2, source=300, rows=12, pitch=8", pinCone + "--angles 0:720 --pitch 8mm"},
		"laminography": {turn + "rows=48, lamino=20", "--angles 0:360 --lamino-angle 20 --height 12"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkplace(t)
			w.python("import pins; pins.save(" + c[0] + ")")
			run := func(scan, flags, name string) made {
				m := w.recon(scan + ofPins + c[1] + flags)
				w.write(name, w.read("out.npy"))
				return m
			}
			if run("free", "", "want.npy").SHA256 != run("free", " --metal auto", "same.npy").SHA256 {
				t.Error("a scan without metal has changed")
			}
			raw, got := run("pins", "", "raw.npy"), run("pins", " --metal auto", "got.npy")
			left := w.number(`import pins; print(pins.streaks("got.npy") / pins.streaks("raw.npy"))`)
			t.Logf("%.0f%% of the streaks are removed", 100-100*left)
			w.near("the share that is left", left, 0, 0.3)
			if peak := slices.Max(raw.samples); slices.Max(got.samples) != peak || len(got.Warnings) > 0 {
				t.Errorf("the metal's %g is now %g, with the warnings %q", peak, slices.Max(got.samples), got.Warnings)
			}
			if said := fmt.Sprint(raw.Warnings); name == "starved rays" && !strings.Contains(said, "starved") || strings.Contains(said, "dead") {
				t.Errorf("the warnings are %q", raw.Warnings)
			}
		})
	}
}

func TestMetalHasTheSameBitsHoweverARunIsCut(t *testing.T) {
	w := newWorkplace(t)
	w.python("import pins; pins.save(columns=64, rows=16, degrees=np.arange(90) * 4, source=300, steel=60, photons=300)")
	line := "pins" + ofPins + pinCone + "--metal auto "
	w.expect(0, "recon -o raw.npy pins"+ofPins+pinCone, "starved rays", "--metal auto")
	whole := w.reconOnBoth(line)
	if part := w.recon(line + "--slices 9 --roi 0,20,64,30 --threads 1 --kernel generic"); !slices.Equal(part.samples, whole.samples[(9*64+20)*64:][:30*64]) {
		t.Error("a part differs from the whole")
	}
	for _, flags := range []string{"--method sirt --iterations 2", "--voxel-size 0.5mm --size 70 --height 4", "--rings wavelet --bin 2"} {
		w.expect(0, "recon -o other.npy --overwrite "+line+flags, "whose shadow is bridged")
	}
	threshold := slices.Max(whole.samples) / 3
	given := w.recon(fmt.Sprint(line, "--metal ", threshold))
	for i, value := range w.recon(fmt.Sprint(line, "--water 0.5 --metal ", 2000*threshold-1000)).samples {
		w.near("a value in Hounsfield units", float64(value), 2000*float64(given.samples[i])-1000, 0.01)
	}
	w.refuses("recon -o no.npy "+line+"--metal 0.01", "nothing is left to bridge")
}

func TestDensePartsThatDrawNoStreaksAreNoMetal(t *testing.T) {
	w := newWorkplace(t)
	for _, object := range []string{"shepp-logan", "porous", "sphere --radius 6"} {
		w.expect(0, "phantom -o scan.h5 --overwrite --columns 96 --rows 8 --noise 0.01 --object "+object)
		if w.recon("scan.h5").SHA256 != w.recon("scan.h5 --metal auto").SHA256 {
			t.Errorf("%s has changed", object)
		}
	}
}
