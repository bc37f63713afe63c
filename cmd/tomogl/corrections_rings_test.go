package main

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

func rootMeanSquare(a, b []float32) float64 {
	var sum float64
	for i := range a {
		sum += math.Pow(float64(a[i]-b[i]), 2)
	}
	return math.Sqrt(sum / float64(len(a)))
}

func TestAllRingsLeavesANoisyPhantomAsItIs(t *testing.T) {
	w := newWorkplace(t)
	for _, scan := range []string{"a.h5", "a.npy"} {
		w.expect(0, "phantom --center 131.5 --noise 0.01 --rows 3 --truth truth.npy --overwrite -o "+scan)
		stored := w.read("truth.npy")
		truth := mem.Cast[float32](stored[len(stored)-4*3*256*256:])
		plain, mended := w.recon(scan), w.recon(scan+" --rings all")
		before, after := rootMeanSquare(plain.samples, truth), rootMeanSquare(mended.samples, truth)
		if change := rootMeanSquare(mended.samples, plain.samples); after > 1.001*before || change > before/30 {
			t.Errorf("%s: the error goes from %.4g to %.4g, with a change of %.2g", scan, before, after, change)
		}
	}
}

// layeredCell saves a half turn of concentric layers about column 70.3 of 160, with stripes of that height.
func (w workplace) layeredCell(name string, stripes float64) {
	object := phantom.Disc(0, 0, 62)
	for radius := 16.0; radius < 60; radius += 8 {
		object = append(append(object, phantom.Disc(0, 0, radius)...), phantom.Disc(0, 0, radius-3)...)
		object[len(object)-1].Value = -1
	}
	samples, random := object.Scan(recon.EvenAngles(180, math.Pi), 1, 160, 70.3), rand.New(rand.NewPCG(1, 1))
	offsets := make([]float64, 160)
	for k := range offsets {
		offsets[k] = stripes * random.NormFloat64()
	}
	for i, sample := range samples {
		samples[i] = sample/100 + float32(0.005*random.NormFloat64()+offsets[i%160])
	}
	w.save(name, samples, 180, 160)
}

func TestAllRingsMirrorsAboutTheCenter(t *testing.T) {
	w := newWorkplace(t)
	w.layeredCell("clean.npy", 0)
	for _, flags := range []string{"", " --columns 6:", " --columns 4:150 --bin 2"} {
		line := "clean.npy --signal attenuation --center 70.3" + flags
		plain, mended := w.recon(line), w.recon(line+" --rings all")
		// The layers' contrast is 0.01.
		if change := rootMeanSquare(mended.samples, plain.samples); change > 1e-4 || len(mended.Warnings) > 0 {
			t.Errorf("%s: the slice changes by %.2g, with the warnings %q", line, change, mended.Warnings)
		}
	}
	w.layeredCell("a.npy", 0.01)
	const flags = "a.npy --signal attenuation --rings all --backend cpu "
	w.expect(0, "center "+flags+"--sweep 60:70:10 -o trials")
	w.expect(0, "recon "+flags+"--center 70 -o one.tif")
	if !bytes.Equal(w.read("one.tif"), w.read("trials/center_0070.00.tif")) {
		t.Error("a sweep's slice differs from the single run")
	}
}

func TestStripesAreRemovedBeforePhaseShiftsAndTiltHideThem(t *testing.T) {
	w := newWorkplace(t)
	const phantom = "phantom --overwrite --columns 192 --views 240 --rows 24 --noise 0.003 --save-shifts s.csv --faults "
	const phase = "--phase paganin --delta-beta 100 --energy 25keV --propagation-distance 10mm --pixel-size 1um"
	for _, c := range [][2]string{{"motion=1.5", "--shifts s.csv"}, {"motion=0.001 --tilt 2", "--tilt 2"}} {
		w.expect(0, phantom+c[0]+" -o clean.h5")
		w.expect(0, phantom+"rings,"+c[0]+" -o a.h5")
		flags := " --center middle --backend cpu --slices 12 " + c[1]
		want := w.recon("clean.h5" + flags).samples
		before, after := rootMeanSquare(w.recon("a.h5"+flags).samples, want), rootMeanSquare(w.recon("a.h5 --rings all"+flags).samples, want)
		if t.Logf("%s: %.0f%% of the stripes' error goes", c[1], 100-100*after/before); after > 0.3*before {
			t.Errorf("%s: the error goes from %.3g only to %.3g", c[1], before, after)
		}
	}
	const flags = " --center middle --backend cpu --slices 3:20:8 "
	w.expect(0, "prepare a.h5 --zingers auto --rings large,all --center middle --pixel-size 1um -o p.h5")
	if w.recon("a.h5 --zingers auto --rings large,all,sorting"+flags+phase).SHA256 != w.recon("p.h5 --rings sorting"+flags+phase).SHA256 {
		t.Error("the slices differ from those of a scan whose stripes were removed beforehand")
	}
}
