package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/internal/tools/sweep"
	"github.com/tomogl/tomogl/recon"
)

// searched is what center printed.
type searched struct {
	axissearch.Axis
	Sweep []sweep.Trial
	notice.Messages
}

func (w workplace) center(line string) (s searched) {
	w.Helper()
	w.decode(w.expect(0, "center --json --backend cpu "+line), &s)
	return s
}

// leaning saves 180 views of a half turn, 128 columns wide, with a little noise.
// The axis is at center(row), and rows where that is negative are empty.
func (w workplace) leaning(name string, rows int, center func(row int) float64) {
	w.Helper()
	object, random := phantom.SheppLogan(80, math.Inf(1)), rand.New(rand.NewPCG(1, 2))
	samples := make([]float32, 180*rows*128)
	for view, angle := range recon.EvenAngles(180, math.Pi) {
		for row := range rows {
			if center(row) >= 0 {
				object.Project(samples[(view*rows+row)*128:][:128], angle, center(row), 0)
			}
		}
	}
	for i := range samples {
		samples[i] += float32(0.1 * random.NormFloat64())
	}
	w.save(name, samples, 180, rows, 128)
}

func TestCentersOfMeasuredScans(t *testing.T) {
	w := newWorkplace(t)
	w.link("tooth.h5", "tooth-sinogram.tif", "neutron-360.tif", "tiff-scan", "transmission.mrc", "fan-60-degrees.npy")
	const full, diamond = " --angles 0:360 --endpoint", " --angles -88.2:91.8 --endpoint"
	for line, want := range map[string]float64{
		"tooth.h5": 295.5, "tooth-sinogram.tif": 295.5, "tooth-sinogram.tif --columns 220:": 295.5,
		"neutron-360.tif" + full: 245, "neutron-360.tif --columns 205: --offset-axis" + full: 245,
		"tiff-scan" + diamond: 85.6, "transmission.mrc" + diamond: 85.6,
	} {
		s := w.center(line)
		if w.near("the center of "+line, s.Center, want, 1); s.Doubtful || s.Tilted {
			t.Errorf("%s: %+v", line, s)
		}
	}
	if s := w.center("fan-60-degrees.npy --angles 0:60 --endpoint"); s.Center != 279.5 || !s.Doubtful {
		t.Errorf("60 degrees give %+v, want a doubtful middle", s)
	}
}

func TestAxisFarFromTheMiddleIsFound(t *testing.T) {
	w := newWorkplace(t)
	w.save("a.npy", phantom.SheppLogan(70, 1).Scan(recon.EvenAngles(180, math.Pi), 1, 128, 89.1), 180, 128)
	m := w.reconOnBoth("a.npy")
	w.near("the center", m.Center, 89.1, 0.25)
	if m.Axis == nil || m.Axis.Confidence < 0.9 || len(m.Warnings) > 0 {
		t.Errorf("axis %+v, warnings %q", m.Axis, m.Warnings)
	}
	printed := strings.TrimSpace(w.expect(0, "center a.npy", "confidence").stdout)
	if given := w.recon("a.npy --center " + printed); given.SHA256 != m.SHA256 || given.Axis != nil {
		t.Errorf("--center %s does not repeat the run at %g", printed, m.Center)
	}
	w.expect(0, "info a.npy", "center: "+printed)
	w.near("the middle", w.recon("a.npy --center middle").Center, 63.5, 0)
	w.expect(2, "recon a.npy -o b.npy --columns 0:60", "outside the columns in use")
}

func TestDoubtfulCenterIsCalledDoubtful(t *testing.T) {
	w := newWorkplace(t)
	w.leaning("noise.npy", 1, func(int) float64 { return -1 })
	w.save("wedge.npy", phantom.Disc(9, 4, 20).Scan(recon.EvenAngles(136, 136*math.Pi/180), 1, 128, 70), 136, 128)
	w.save("tiny.npy", []float32{1, 2, 2, 1}, 2, 2)
	for line, want := range map[string]float64{"noise.npy": 63.5, "wedge.npy --angles 0:136": 70, "tiny.npy": 0.5} {
		m := w.recon(line + " --signal attenuation")
		if w.near("the center of "+line, m.Center, want, 0.25); !m.Axis.Doubtful || m.Axis.Confidence >= 0.5 || !m.warns("is doubtful") {
			t.Errorf("%s: axis %+v, warnings %q", line, m.Axis, m.Warnings)
		}
	}
}

func TestSelectionDoesNotMoveTheCenter(t *testing.T) {
	w := newWorkplace(t)
	// None of the rows that are looked at first sees the object.
	w.leaning("a.npy", 200, func(row int) float64 { return map[bool]float64{true: 55.3, false: -1}[row >= 16 && row < 28] })
	want := w.center("a.npy --signal attenuation")
	if w.near("the center", want.Center, 55.3, 0.15); want.Doubtful {
		t.Errorf("%+v", want)
	}
	for _, flags := range []string{"--slices 150", "--slices 20 --roi 3,4,5,6 --threads 1", "--slices 0:9 --memory 16MiB", "--slices 20 --bin 2"} {
		w.near("the center with "+flags, w.reconOnBoth("a.npy --signal attenuation "+flags).Center, want.Center, 0)
	}
	for _, flags := range []string{"--columns 8:120", "--columns 11::2", "--views 0::2", "--views 0:45"} {
		w.near("the center with "+flags, w.center("a.npy --signal attenuation "+flags).Center, 55.3, 0.25)
	}
}

func TestShuffledViewsGiveTheSameCenter(t *testing.T) {
	w := newWorkplace(t)
	object, order := phantom.SheppLogan(90, 1), rand.New(rand.NewPCG(3, 4)).Perm(180)
	var centers []float64
	for range 2 {
		var angles []float64
		var text strings.Builder
		for _, degrees := range order {
			angles = append(angles, float64(degrees)*math.Pi/180)
			fmt.Fprintln(&text, degrees)
		}
		w.write("angles.txt", []byte(text.String()))
		w.save("a.npy", object.Scan(angles, 1, 128, 58.7), 180, 128)
		centers = append(centers, w.center("a.npy --angles angles.txt").Center)
		slices.Sort(order)
	}
	w.near("the center", centers[1], 58.7, 0.25)
	w.near("the center of shuffled views", centers[0], centers[1], 0)
}

func TestTiltedAxisIsReported(t *testing.T) {
	w := newWorkplace(t)
	w.leaning("a.npy", 101, func(row int) float64 { return 60 + float64(row-50)*math.Tan(2*math.Pi/180) })
	w.near("the tilt that is taken", w.recon("a.npy --slices 50").Tilt, 2, 0.1)
	m := w.recon("a.npy --slices 50 --tilt 0")
	w.near("the tilt", m.Axis.Tilt, 2, 0.1)
	if w.near("the center", m.Center, 60, 0.2); !m.Axis.Tilted || !m.warns("--tilt auto") || len(m.Axis.Rows) != 9 {
		t.Errorf("axis %+v, warnings %q", m.Axis, m.Warnings)
	}
}

// The head is tapered, and has features at all heights.
func TestTiltIsFoundAndCorrected(t *testing.T) {
	w := newWorkplace(t)
	const views, rows, columns, center = 180, 120, 160, 83.4
	for _, tilt := range []float64{0, 0.7, -4} {
		sin, cos := math.Sincos(tilt * math.Pi / 180)
		object, samples := phantom.SheppLogan(120, 90), make([]float32, 0, views*rows*columns)
		for _, angle := range recon.EvenAngles(views, math.Pi) {
			for i := range rows * columns {
				x, z, sample := float64(i%columns)-center, phantom.Height(i/columns, rows), [1]float32{}
				object.Project(sample[:], angle, -(x*cos - z*sin), z*cos+x*sin+10)
				samples = append(samples, sample[0])
			}
		}
		w.save("a.npy", samples, views, rows, columns)
		m := w.recon("a.npy --tilt auto --slices 10")
		w.near("the tilt", m.Tilt, tilt, 0.1)
		if w.near("the center", m.Center, center, 0.15); len(m.Warnings) > 0 {
			t.Errorf("tilt %g: warnings %q", tilt, m.Warnings)
		}
		if again := w.recon(fmt.Sprintf("a.npy --tilt %g --center %g --slices 10", m.Tilt, m.Center)); again.SHA256 != m.SHA256 {
			t.Errorf("tilt %g: the printed tilt and center do not repeat the run", tilt)
		}
		if tilt < 0 {
			w.near("the center at a given tilt", w.center("a.npy --tilt -4").Center, center, 0.15)
			w.expect(0, "center a.npy --tilt 4", "--tilt auto")
		}
	}
	w.leaning("row.npy", 1, func(int) float64 { return 60 })
	w.expect(0, "center row.npy --tilt auto", "three rows")
}

func TestSweepEqualsSingleRuns(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o a.h5 --columns 64 --rows 6 --views 90 --angles 0:360 --center 30.2 --noise 0.01")
	for i, flags := range []string{"", "--bin 2 --filter hann --columns 3:", "--offset-axis", "--tilt 1 --rings all"} {
		s := w.center(fmt.Sprintf("a.h5 --sweep 29.9:30.5:0.1 -o trials/%d %s", i, flags))
		files, _ := os.ReadDir(w.path(fmt.Sprint("trials/", i)))
		if len(files) != 7 || len(s.Sweep) != 7 || files[3].Name() != "center_0030.20.tif" {
			t.Fatalf("%s: files %v, trials %v", flags, files, s.Sweep)
		}
		for _, file := range files {
			center := strings.TrimSuffix(strings.TrimPrefix(file.Name(), "center_"), ".tif")
			w.expect(0, "recon a.h5 --backend cpu --slices 3 -o one.tif --overwrite --center "+center+" "+flags)
			if !bytes.Equal(w.read("one.tif"), w.read(fmt.Sprintf("trials/%d/%s", i, file.Name()))) {
				t.Errorf("%s: %s differs from the single run", flags, file.Name())
			}
		}
	}
	for line, phrase := range map[string]string{
		"--sweep 29.9:31 -o trials/0": "--overwrite", "--sweep 1:2": "-o DIR", "-o x": "--sweep", "--sweep 3 -o x": "290:300:0.5",
		"--sweep 5:4:1 -o x": "rise", "--sweep 4:5:0 -o x": "steps", "--sweep 60:70:1 -o x": "off the detector", "--sweep 0:60:0.001 -o x": "larger step",
	} {
		w.expect(2, "center a.h5 --backend cpu "+line, phrase)
	}
	if w.exists("x") || w.exists("trials/0/center_0030.90.tif") {
		t.Error("a sweep that was refused left something behind")
	}
}

func TestOffsetAxisDoublesTheFieldOfView(t *testing.T) {
	w := newWorkplace(t)
	for _, center := range []float64{15.3, 111.7} {
		w.save("a.npy", phantom.Disc(0, 0, 90).Scan(recon.EvenAngles(360, 2*math.Pi), 1, 128, center), 360, 128)
		m := w.reconOnBoth("a.npy --angles 0:360 --offset-axis")
		if w.near("the center", m.Center, center, 0.1); m.Size != 224 || !m.OffsetAxis || len(m.Warnings) > 0 {
			t.Fatalf("size %d, warnings %q", m.Size, m.Warnings)
		}
		for i, value := range m.samples {
			if math.Hypot(float64(i%224)-111.5, float64(i/224)-111.5) < 85 && math.Abs(float64(value)-1) > 0.02 {
				t.Fatalf("center %g: pixel %d, %d is %g", center, i/224, i%224, value)
			}
		}
		w.expect(2, "recon a.npy -o b.npy --angles 0:360", "--offset-axis joins", "--accept offset-axis")
	}
	w.expect(2, "recon a.npy -o b.npy --offset-axis", "needs a full turn", "--angles 0:360")
	w.expect(2, "recon a.npy -o b.npy --offset-axis --angles 0:360 --views 0:300", "cover 299 degrees")
	w.save("wide.npy", phantom.Disc(0, 0, 130).Scan(recon.EvenAngles(360, 2*math.Pi), 1, 128, 15.3), 360, 128)
	if m := w.recon("wide.npy --angles 0:360 --offset-axis --center 15.3 --signal attenuation"); !m.warns("wider than the detector") {
		t.Errorf("an object that passes the far edge gives the warnings %q", m.Warnings)
	}
}
