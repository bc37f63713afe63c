package main

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/trial"
)

const nearCone = " --geometry cone --source-axis 20mm --source-detector 40mm --pixel-size 0.2mm"

// fewViews saves the head of 45 noisy views, and its true slice.
func (w workplace) fewViews() {
	w.Helper()
	w.expect(0, "phantom -o exact.npy --truth truth.npy --rows 1 --views 45 --value 0.02")
	w.python(`
counts = np.random.default_rng(1).poisson(20000 * np.exp(-np.load("exact.npy")))
np.save("few.npy", -np.log(counts / 20000).astype("f4"))
np.save("thousand.npy", 1024 * np.load("few.npy"))`)
}

func (w workplace) fromTruth() float64 {
	w.Helper()
	return w.number(`truth = np.load("truth.npy"); print(np.linalg.norm(np.load("out.npy") - truth) / np.linalg.norm(truth))`)
}

// decided returns a number of recon's JSON.
func (w workplace) decided(line, key string) float64 {
	w.Helper()
	var all map[string]any
	w.decode(w.expect(0, "recon -o out.npy --overwrite --json "+line), &all)
	number, _ := all[key].(float64)
	return number
}

func TestFewNoisyViews(t *testing.T) {
	w := newWorkplace(t)
	w.fewViews()
	sirt := w.recon("few.npy --center middle --method sirt --iterations 200")
	w.near("SIRT's error", w.fromTruth(), 0, 0.13)
	tv := w.recon("few.npy --center middle --method tv")
	w.near("TV's error", w.fromTruth(), 0, 0.095)
	if len(sirt.Residuals) != 200 || len(tv.Residuals) != 100 || sirt.Residuals[199] > 0.03 || slices.Min(tv.samples) < 0 {
		t.Errorf("the residuals are %v and %v", sirt.Residuals, tv.Residuals)
	}

	const quick = " --center middle --signal attenuation --method tv --iterations 9"
	strength := w.decided("few.npy"+quick, "strength")
	w.expect(0, "recon -o out.npy --overwrite few.npy"+quick, fmt.Sprint("strength: ", strength, " "))
	given := fmt.Sprint(quick, " --strength ", strength)
	want := w.recon("few.npy" + quick)
	if w.recon("few.npy"+given).SHA256 != want.SHA256 {
		t.Error("the printed strength gives other bits")
	}
	for line, factor := range map[string]float32{"thousand.npy": 1024, "few.npy --pixel-size 10um": 1000} {
		got := w.recon(line + given).samples
		for i := range got {
			got[i] /= factor
		}
		w.near("the change with "+line, trial.RelativeError(got, want.samples), 0, 1e-3)
	}
}

func TestEveryTenthNeutronView(t *testing.T) {
	w := newWorkplace(t)
	w.link("neutron-360.tif")
	const scan = "neutron-360.tif --angles 0:360 --endpoint --center 245 --air 0:30"
	full := w.recon(scan).samples
	fbp := trial.RelativeError(w.recon(scan+" --views ::10").samples, full)
	w.near("TV's distance", trial.RelativeError(w.recon(scan+" --views ::10 --method tv").samples, full), 0, fbp/2)
}

// The disc has eight holes. Its place and radius are those of its shadow.
func TestSixtyDegreesOfAFan(t *testing.T) {
	w := newWorkplace(t)
	w.link("fan-60-degrees.npy")
	w.python(`
p = np.load("fan-60-degrees.npy")
np.save("fan.npy", p + 0.275 * p * p)
y, x = np.mgrid[:280, :280] * 2 - 279
np.save("disc.npy", np.hypot(x + 4.2, y - 7.2) < 235.5)`)
	m := w.recon("fan.npy --angles 0:60 --endpoint --geometry fan --source-axis 410.66mm --source-detector 553.74mm " +
		"--pixel-size 0.2mm --center middle --bin 2 --method tv --strength 0.07 --support disc.npy --bounds 0:0.505")
	var fill func(i int) int
	fill = func(i int) int {
		if i < 0 || i >= len(m.samples) || m.samples[i] > 0.505/2 || math.Hypot(float64(i%280-137), float64(i/280-143)) > 112 {
			return 0
		}
		m.samples[i] = 1
		return 1 + fill(i-1) + fill(i+1) + fill(i-280) + fill(i+280)
	}
	var holes []int
	for i := range m.samples {
		if area := fill(i); area > 50 {
			holes = append(holes, area)
		}
	}
	if len(holes) != 8 || slices.Max(holes) > 3*slices.Min(holes) || !m.warns("wedge") {
		t.Errorf("the holes have the areas %v, with the warnings %q", holes, m.Warnings)
	}
}

func TestAWideObjectHasNoBrightRim(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o wide.npy --object disc --radius 80 --columns 96 --rows 1 --views 90 --value 0.01 --noise 0.01")
	for _, method := range []string{"sirt", "cgls", "tv"} {
		m := w.recon("wide.npy --center middle --signal attenuation --method " + method)
		w.near(method+"'s rim", m.mean(0, 44, 48)/m.mean(0, 0, 30), 1, 0.15)
		w.near(method+"'s middle", m.mean(0, 0, 30), 0.01, 0.0015)
	}
	if m := w.recon("wide.npy --center middle --signal attenuation --method sirt --extent 96"); m.mean(0, 44, 48) < 0.02 {
		t.Errorf("without the wider grid the rim is only %g", m.mean(0, 44, 48))
	}
	w.expect(0, "phantom -o narrow.h5 --columns 96 --rows 8 --views 40 --noise 0.03")
	w.near("a narrow object's extent", w.decided("narrow.h5 --method sirt --iterations 1", "extent"), 96, 0)
}

func TestIterativeRunsAreOrdinaryOnes(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --columns 40 --rows 37 --views 24 --angles 0:360 --noise 0.01")
	for i, beam := range []string{"", nearCone + " --geometry fan", nearCone} {
		line := "a.h5 --center middle --rings sorting --ring-size 5 --iterations 3 --method " + []string{"tv", "sirt", "tv"}[i] + beam
		want := w.reconOnBoth(line)
		if got := w.recon(line + " --threads 3 --kernel generic --memory " + w.leastMemory(line+" --threads 3")); got.SHA256 != want.SHA256 ||
			!slices.Equal(got.Residuals, want.Residuals) {
			t.Errorf("%s: the least memory gives other bits or residuals", line)
		}
		part := w.recon(line + " --slices 2::17 --roi 0,5,40,1")
		for k, slice := range []int{2, 19, 36} {
			if !slices.Equal(part.samples[40*k:][:40], want.samples[(slice*40+5)*40:][:40]) {
				t.Errorf("%s: a part of slice %d differs", line, slice)
			}
		}
		shard := fmt.Sprintf("%s -o out%d/ --shard ", line, i)
		w.recon(shard + "1/2")
		w.expect(2, "recon "+shard+"0/2 --iterations 4", "iterations")
		if w.recon(shard+"0/2").SHA256 != want.SHA256 {
			t.Errorf("%s: shards give other bits", line)
		}
	}
}

func TestAConeThatDoesNotFitGoesThroughScratchFiles(t *testing.T) {
	w := newWorkplace(t)
	if !mem.HasScratch {
		t.Skip("this system has no scratch files for it")
	}
	w.expect(0, "phantom -o a.h5 --columns 96 --rows 70 --views 12"+nearCone)
	line := "a.h5 --center middle --method tv --iterations 2 --rings sorting --ring-size 5 --backend cpu" + nearCone
	want := w.recon(line)
	w.expect(0, "recon -o small.npy --memory 10MiB "+line, "goes through scratch files")
	w.expect(0, "diff small.npy out.npy")
	refusal := w.expect(2, "recon -o refused.npy --memory 1MiB "+line, "is solved whole").stderr
	if w.recon(line+" "+regexp.MustCompile(`--memory [\w.]+`).FindString(refusal)).SHA256 != want.SHA256 {
		t.Error("the least memory gives other bits")
	}
}

func TestAConeIsSolvedOnceForShardsAndForABatchsRange(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --columns 24 --rows 12 --views 12"+nearCone)
	w.expect(0, "phantom -o b.h5 --columns 24 --rows 12 --views 12 --value 0.5"+nearCone)
	const flags, solved = " --center middle --method cgls --iterations 3 --backend cpu" + nearCone, "the volume is already solved"
	w.recon("a.h5" + flags)
	w.expect(0, "recon a.h5 -o shards/ --shard 0/2"+flags)
	w.expect(0, "recon a.h5 -o shards/ --shard 1/2 --report r.html"+flags, solved)
	w.expect(0, "diff shards/ out.npy")
	said := w.expect(0, "recon a.h5 b.h5 -o {name}.npy --dtype uint16"+flags).stderr
	if strings.Count(said, solved) != 2 || w.exists("a.npy.partial") || w.exists("shards.partial") {
		t.Errorf("a work folder stays, or a scan is solved again:\n%s", said)
	}
}

func TestSupportsAndBounds(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.npy --object disc --radius 10 --position 3,2 --columns 32 --rows 1 --views 20")
	drawn := image.NewNRGBA(image.Rect(0, 0, 32, 32)) // blue on transparent
	stored := make([]float32, 32*32)
	for i := range stored {
		if i%32 > 6 && i/32 < 26 {
			drawn.Set(i%32, i/32, color.NRGBA{B: 255, A: 255})
			stored[i] = -3
		}
	}
	var file bytes.Buffer
	if err := png.Encode(&file, drawn); err != nil {
		t.Fatal(err)
	}
	w.write("s.png", file.Bytes())
	w.save("s.tif", stored, 32, 32)
	w.save("small.tif", stored[:31*32], 31, 32)
	w.save("zero.tif", make([]float32, 32*32), 32, 32)
	const scan = "a.npy --center middle --signal attenuation --pixel-size 1mm --method "
	m := w.recon(scan + "sirt --bounds 0.3:7.7 --support s.tif")
	for i, value := range m.samples {
		if stored[i] == 0 && value != 0 || value > 7.7 || value != 0 && value < 0.3 {
			t.Fatalf("pixel %d is %g", i, value)
		}
	}
	if slices.Max(m.samples) != 7.7 || w.recon(scan+"sirt --bounds 0.3:7.7 --support s.png").SHA256 != m.SHA256 {
		t.Errorf("the bound is not reached, or a PNG gives other bits")
	}
	if slices.Min(w.recon(scan+"sirt --bounds none").samples) >= 0 {
		t.Error("--bounds none leaves nothing below zero")
	}
	for flags, phrase := range map[string]string{
		"tv --bounds 1:0": "--bounds", "tv --bounds 1": "--bounds", "tv --support small.tif": "--support small.tif has 32 x 31",
		"tv --support zero.tif": "zero everywhere", "tv --support absent.png": "absent.png", "tv --extent 8": "--extent 8",
		"cgls --bounds 0:": "--bounds is not used", "sirt --strength 1": "--strength is not used",
		"tv --filter none": "--filter is not used", "fbp --iterations 5": "--iterations is not used",
		"fourier --support s.tif": "--support is not used", "tv --backend reference": "--backend reference",
	} {
		w.expect(2, "recon -o refused.npy "+scan+flags, phrase)
	}
	w.expect(2, "recon -o s.tif --overwrite "+scan+"sirt --support s.tif", "never overwritten")
}

func TestProjectedScansCarryTheirGeometry(t *testing.T) {
	w := newWorkplace(t)
	for i, beam := range []string{"", nearCone + " --geometry fan", nearCone + " --center-row 20.5"} {
		w.expect(0, "phantom --overwrite -o exact.npy --truth truth.npy --object sphere --radius 22 --position 5,-3,1 "+
			"--columns 64 --rows 50 --views 90 --center 30.25"+beam)
		w.expect(0, "project truth.npy --overwrite -o made.npy --views 90 --center 30.25 --memory 9MiB"+beam)
		w.near(beam+": the error", w.number(`a = np.load("exact.npy"); print(np.linalg.norm(np.load("made.npy") - a) / np.linalg.norm(a))`), 0, 0.02)
		if w.recon("made.npy"); i < 2 {
			w.near(beam+": the error of its slices", w.fromTruth(), 0, 0.15)
		}
		if withGPU && i > 0 {
			w.expect(0, "project truth.npy --overwrite -o gpu.npy --views 9 --backend gpu"+beam)
			w.expect(0, "project truth.npy --overwrite -o cpu.npy --views 9 --backend cpu"+beam)
			w.expect(0, "diff gpu.npy cpu.npy")
		}
	}

	// Integers, binned, and per pixel of the scan.
	w.expect(0, "phantom -o disc.npy --object disc --radius 40 --columns 128 --rows 1")
	w.expect(0, "recon disc.npy --signal attenuation --center middle --bin 2 --dtype uint16 -o slice.tif")
	w.write("angles.txt", []byte("0\n45\n100\n"))
	w.expect(0, "project slice.tif -o three.npy --angles angles.txt --columns 71", "3 x 71")
	w.near("the diameter", w.number(`print(np.load("three.npy")[:, 35].mean())`), 80, 1)

	w.save("nan.npy", []float32{1, 2, float32(math.NaN()), 4}, 2, 2)
	for line, phrase := range map[string]string{
		"slice.tif --height 3": "--rows", "nan.npy": "not a number", "slice.tif --source-axis 1m": "--geometry",
		"slice.tif --angles angles.txt --views 4": "leave out --views", "slice.tif --views 0": "--views",
		"slice.tif --geometry fan --source-axis 1mm --source-detector 2mm": "source", "slice.tif --backend reference": "no projector",
	} {
		if w.expect(2, "project -o refused.npy "+line, phrase); w.exists("refused.npy") {
			t.Fatalf("%s leaves an output", line)
		}
	}
}
