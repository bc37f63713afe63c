//go:build cgo

package main

import (
	"encoding/json"
	"encoding/xml"
	"image/png"
	"os"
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
