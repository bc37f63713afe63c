package main

import (
	"math"
	"slices"
	"testing"
)

// distance returns the root mean square of a difference.
func distance(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]-b[i]) * float64(a[i]-b[i])
	}
	return math.Sqrt(sum / float64(len(a)))
}

func TestDynamicFlatsFollowTheBeam(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import foam
from scipy import ndimage
random, degrees = np.random.default_rng(1), np.arange(90) * 2.0
pattern = ndimage.gaussian_filter(random.normal(size=(106, 100)), 3)
def moving(frames): return np.exp([ndimage.shift(pattern * 0.2 / pattern.std(), s)[20:-20, 14:-14] for s in random.normal(size=(frames, 2))])
for name, radius in ("air", 28), ("full", 50):
    p = foam.Foam(radius, 72, pores=radius * 4).project(degrees, 66, 72, 35.5)
    np.save(name, p)
    foam.save(name + "-moving.h5", *foam.expose(p, 2, beam=moving), degrees)
    foam.save(name + "-still.h5", *foam.expose(p, 2), degrees)`)
	const rest, dynamic = " --center middle", " --flat-model dynamic"
	for _, name := range []string{"air", "full"} {
		ideal := w.recon(name + ".npy --signal attenuation" + rest).samples
		still, mean := w.recon(name+"-still.h5"+rest), w.recon(name+"-moving.h5"+rest)
		if still.warns("--flat-model") || !mean.warns("--flat-model dynamic") {
			t.Errorf("%s: a still beam has the warnings %q, and a moving one %q", name, still.Warnings, mean.Warnings)
		}
		if w.recon(name+"-still.h5"+rest+dynamic).SHA256 != still.SHA256 {
			t.Errorf("%s: a still beam's slices change", name)
		}
		floor, before := distance(still.samples, ideal), distance(mean.samples, ideal)
		if after := distance(w.recon(name+"-moving.h5"+rest+dynamic).samples, ideal); after-floor > 0.3*(before-floor) {
			t.Errorf("%s: the error falls from %g to %g, where a still beam's is %g", name, before, after, floor)
		}
	}
	// No selection, budget or series changes a view's flat.
	const line = "air-moving.h5 --accept missing-angles --zingers auto" + rest + dynamic
	part := w.recon(line + " --views 30:").samples
	if steps := w.recon(line + " --series 60:30 --slices 7:9 --memory 4MiB --threads 1").samples; !slices.Equal(steps[2*72*72:], part[7*72*72:9*72*72]) {
		t.Error("a step's slices differ from a single run's")
	}
	// Stripes are looked for in levelled lines, before any later correction hides them.
	w.python(`np.savetxt("sideways.txt", [[view % 3 - 1, 0] for view in range(90)])`)
	const early, some = " --rings all --pixel-size 1um" + rest + dynamic, " --slices 5:60:9 "
	w.expect(0, "prepare air-moving.h5 -o p.h5"+early)
	for _, later := range []string{"--phase paganin --delta-beta 100 --energy 25keV --propagation-distance 10mm", "--shifts sideways.txt"} {
		if w.recon("air-moving.h5"+early+some+later).SHA256 != w.recon("p.h5"+some+later).SHA256 {
			t.Errorf("%s: the slices differ from those of a scan that was levelled beforehand", later)
		}
	}
	w.expect(2, "recon air.npy -o x.npy"+dynamic, "0 flats")
}
