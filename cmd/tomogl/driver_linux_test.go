//go:build cgo

package main

import (
	"encoding/json"
	"encoding/xml"
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/gllayer"
)

// These tests run the command in this process, where a layer can make the driver faulty.
func init() { gllayer.Install() }

func runHere(t *testing.T, status int, line string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if got := execute(t.Context(), strings.Fields(line), &stdout, &stderr); got != status {
		t.Fatalf("tomogl %s: status %d, want %d\n%s%s", line, got, status, &stdout, &stderr)
	}
	return stdout.String()
}

func jsonOf[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

type junitReport struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
	Cases    []struct {
		Name    string `xml:"name,attr"`
		Failure struct {
			Message string `xml:"message,attr"`
		} `xml:"failure"`
	} `xml:"testsuite>testcase"`
}

func readJUnit(t *testing.T, path string) (report junitReport) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = xml.Unmarshal(text, &report)
	}
	if err != nil || report.Tests != len(report.Cases) {
		t.Fatalf("%v in %s", err, text)
	}
	return report
}

func TestCompareNamesTheStageOfAFaultyShader(t *testing.T) {
	t.Chdir(t.TempDir())
	const cone = " --geometry cone --source-axis 100mm --source-detector 200mm --pixel-size 1mm --angles 0:360"
	runHere(t, 0, "phantom -o parallel.h5 --columns 48 --views 40 --rows 6 --noise 0.01")
	runHere(t, 0, "phantom -o cone.tif --columns 32 --views 40 --rows 16"+cone)
	const alu, texture = "parallel.h5 --slices 2:4 --kernel alu", "parallel.h5 --slices 2:4 --kernel texture"
	for _, fault := range []struct{ stage, scan, shader, old, bad string }{
		{"normalise", texture, "unpack", "= square[y][x];", "= square[y][x] ^ 256u;"},
		{"normalise", texture, "normalise", "(sum * t) * t + t", "(sum * t + 1.0) * t"},
		{"filter", texture, "pad", "+ leak * previous", "+ leak * padded(point)"},
		{"filter", texture, "convolve", "p[0] = plus(t0, t2);", "p[0] = plus(plus(t0, p[1]), p[3]);"},
		{"quantise", texture, "peaks", "atomicMax(largest[0], own.x);", "atomicMax(largest[0], own.x + (1u << 23));"},
		{"quantise", texture, "scales", "result = gain *", "result = 1.001 * gain *"},
		{"quantise", texture, "quantise", "viewTable[firstView + view].dither", "0.0"},
		{"quantise", texture, "quantise", "float(256 * here[lane + i])", "float(256 * here[lane + i] + 16)"},
		{"backproject", texture, "texture", "ivec4(moved);", "ivec4(moved) & ~255;"},
		{"backproject", alu, "alu", "& 255, rest", "& 254, rest"},
		{"filter", "cone.tif" + cone, "spread", "< TINY_BITS", "< 0x3a000000u"},
		{"backproject", "cone.tif" + cone, "cone", "rise = reciprocal(depth)", "rise = 1.0 / depth"},
	} {
		t.Run(fault.shader, func(t *testing.T) {
			gllayer.Use(t, gllayer.Fault(t, fault.shader, fault.old, fault.bad))
			found := jsonOf[struct {
				Differing int
				First     struct {
					Stage  string
					Sample *struct{ Row int }
				} `json:"first_difference"`
			}](t, runHere(t, 1, "compare --center middle --json --junit junit.xml "+fault.scan))
			if found.Differing == 0 || found.First.Stage != fault.stage {
				t.Errorf("got %+v, want %s named", found, fault.stage)
			}
			if sample := found.First.Sample; fault.scan == texture && sample != nil && sample.Row != 2 &&
				sample.Row != 3 {
				t.Errorf("row %d was not compared", sample.Row)
			}
			if message := readJUnit(t, "junit.xml").Cases[1].Failure.Message; !strings.HasSuffix(message,
				"differs: "+fault.stage) {
				t.Errorf("the JUnit report says %q", message)
			}
		})
	}
}

func TestCompareDrawsTheDifference(t *testing.T) {
	t.Chdir(t.TempDir())
	runHere(t, 0, "phantom -o scan.tif --columns 64 --views 40 --rows 4")
	const line = "compare scan.tif --center middle --kernel texture --image d.png"
	whiteAtRight := func() (count int) {
		file, err := os.Open("d.png")
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		picture, err := png.Decode(file)
		if err != nil {
			t.Fatal(err)
		}
		box := picture.Bounds()
		for y := box.Dy() / 4; y < box.Dy()*3/4; y++ {
			for x := box.Dx() * 3 / 4; x < box.Dx()*11/12; x++ {
				if grey, _, _, _ := picture.At(x, y).RGBA(); grey > 0x8000 {
					count++
				}
			}
		}
		return count
	}
	if text := runHere(t, 0, line); !strings.HasPrefix(text, "0 samples differ") || whiteAtRight() > 0 {
		t.Errorf("a sound driver gives %d bright pixels and %s", whiteAtRight(), text)
	}
	runHere(t, 2, line) // the picture exists
	gllayer.Use(t, gllayer.Fault(t, "texture", "totals[index] = total;",
		"totals[index] = index == 2 * 4096 + 32 * 64 + 30 ? 9.0 : total;"))
	if text := runHere(t, 1, line+" --overwrite"); !strings.Contains(text, "at slice 2, row 32, column 30") ||
		whiteAtRight() == 0 {
		t.Errorf("one wrong sample gives %d bright pixels and %s", whiteAtRight(), text)
	}
}

func TestAGPUWhoseTextureUnitRoundsIsUsable(t *testing.T) {
	t.Chdir(t.TempDir())
	gllayer.Use(t, gllayer.Fault(t, "texture", "ivec4(moved);", "ivec4(moved) & ~255;"))
	type verdict struct {
		Version        string
		Passed, Usable bool
		Devices        []struct {
			Usable   bool
			Checks   []struct{ Passed bool }
			Messages *[]string `json:"driver_messages"`
		}
	}
	found := jsonOf[verdict](t, runHere(t, 0, "selftest --backend gpu --usable --json --junit junit.xml"))
	gpu, report := found.Devices[0], readJUnit(t, "junit.xml")
	if found.Passed || !found.Usable || !gpu.Usable || gpu.Messages == nil || found.Version == "" {
		t.Errorf("got %+v", found)
	}
	failed := len(slices.DeleteFunc(slices.Clone(gpu.Checks), func(c struct{ Passed bool }) bool { return c.Passed }))
	if report.Tests != len(gpu.Checks) || report.Skipped != failed || report.Failures != 0 {
		t.Errorf("%d of %d checks failed, and the report is %+v", failed, len(gpu.Checks), report)
	}
	// With no other kernel to pick, it is not.
	for _, line := range []string{"selftest", "selftest --usable", "bench --usable --columns 32 --rows 2"} {
		found = jsonOf[verdict](t, runHere(t, 1, line+" --kernel texture --json --junit junit.xml"))
		if report = readJUnit(t, "junit.xml"); found.Usable || report.Failures < failed {
			t.Errorf("%s: got %+v and %+v", line, found, report)
		}
	}
}

func TestABrokenEGLFailsTheJob(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o scan.tif --columns 32 --views 20 --rows 1")
	w.env = append(w.env, "__EGL_VENDOR_LIBRARY_FILENAMES=/nowhere.json")
	for _, line := range []string{"selftest --backend gpu --usable", "compare scan.tif", "bench --backend gpu"} {
		o := w.expect(2, line+" --junit junit.xml", "libEGL found no driver")
		if report := readJUnit(t, w.path("junit.xml")); report.Errors != 1 ||
			strings.Contains(o.stderr, "--backend cpu") {
			t.Errorf("%s: the report is %+v, after %s", line, report, o.stderr)
		}
	}
	w.write("notes.xml", []byte("<notes/>"))
	w.expect(2, "selftest --backend cpu --junit notes.xml", "not a report")
	w.expect(2, "compare sc*.tif --backend cpu --overwrite --junit scan.tif", "not a report")
}

func TestANamedKernelThatIsInexactStopsARun(t *testing.T) {
	t.Chdir(t.TempDir())
	runHere(t, 0, "phantom -o scan.tif --columns 32 --views 20 --rows 1")
	gllayer.Use(t, gllayer.Fault(t, "texture", "ivec4(moved);", "ivec4(moved) & ~255;"))
	const line = "recon scan.tif -o slice.npy --kernel texture --json"
	if said := runHere(t, 2, line); !strings.Contains(said, "--accept inexact-kernel") {
		t.Errorf("got %s", said)
	}
	runHere(t, 0, line+" --accept inexact-kernel")
}
