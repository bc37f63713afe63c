package scanner

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const nikon = `[XTekCT]
Name=part
InputSeparator=_
InputFolderName=
SrcToObject=250.0
SrcToDetector=1000.0
DetectorPixelsX=200
DetectorPixelsY=100
DetectorPixelSizeX=0.2
DetectorPixelSizeY=0.2
DetectorOffsetX=0.0
DetectorOffsetY=0.0
Units=mm
WhiteLevel=60000.0
Projections=4
InitialAngle=10.0
AngularStep=90.0
CentreOfRotationTop=0.0
CentreOfRotationBottom=0.0
[Xrays]
XraykV=100
Name=tube
`

const skyScan = `[System]
Scanner=SkyScan1272
Camera Pixel Size (um)=9.0
[Acquisition]
Filename Prefix=bone~01
Number Of Files=    4
Number Of Rows=  100
Number Of Columns= 200
Camera binning=4x4
Optical Axis (line)=   40
Camera to Source (mm)=300.000
Object to Source (mm)=200.000
Image Pixel Size (um)=24.000
Reference Intensity=57000
Rotation Step (deg)=0.600
Use 360 Rotation=NO
Flat Field Correction=ON
Rotation Direction=CC
Scanning Trajectory=ROUND
[Reconstruction]
Pixel Size (um)=48.0
`

// edit returns text with some KEY=VALUE lines in place of those of their keys,
// or else added to the scan's section. A KEY alone removes its line.
func edit(text string, changes ...string) string {
	lines := strings.Split(text, "\n")
	for _, change := range changes {
		key, _, _ := strings.Cut(change, "=")
		if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, key+"=") }); i >= 0 {
			lines[i] = change
		} else {
			lines = slices.Insert(lines, 5, change)
		}
	}
	return strings.Join(lines, "\n")
}

// folder holds empty frames for both descriptions, and other files as name, content, name, content.
func folder(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := range 4 {
		files = append(files, fmt.Sprintf("part_%04d.tif", i+1), "", fmt.Sprintf("bone~01%08d.tif", i), "")
	}
	for file := range slices.Chunk(append(files, "bone~01_arc.tif", "", "part_preview.tif", ""), 2) {
		if err := os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func nameFor(text string) string {
	if strings.Contains(text, "[Acquisition]") {
		return "bone~01.log"
	}
	return "part.xtekct"
}

func makerOf(text string) Maker {
	if strings.Contains(text, "[Acquisition]") {
		return SkyScan
	}
	return Nikon
}

func read(t *testing.T, text string, files ...string) *Scan {
	t.Helper()
	s, err := makerOf(text).Read(filepath.Join(folder(t, append(files, nameFor(text), text)...), nameFor(text)))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func near(t *testing.T, what string, got []float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestNikon(t *testing.T) {
	s := read(t, nikon, "part_0005.tif", "")
	near(t, "the geometry", []float64{s.SourceAxis, s.SourceDetector, s.PixelSize, s.CenterRow, s.Tilt, s.White}, 25, 100, 0.02, 49.5, 0, 60000)
	near(t, "the angles", s.Angles, -10, -100, -190, -280)
	if s.Center != nil || len(s.Frames) != 4 || filepath.Base(s.Frames[3]) != "part_0004.tif" || s.Warnings != nil {
		t.Errorf("got %+v", s)
	}
}

func TestNikonAxis(t *testing.T) {
	for changes, want := range map[string][]float64{ // center, row, tilt
		"CentreOfRotationTop=0.6 CentreOfRotationBottom=0.6":        {102.5, 49.5, 0},
		"CentreOfRotationTop=0.6 CentreOfRotationBottom":            {102.5, 49.5, 0},
		"CentreOfRotationTop=0.4 CentreOfRotationBottom=0.6":        {102, 49.5, 0.5729},
		"ObjectOffsetX=-0.1 DetectorOffsetX=1 DetectorOffsetY=-0.8": {92.5, 45.5, 0},
		"ObjectOffsetX=0.1 ObjectRoll=0.5 ObjectTilt=0.01":          {101.5, 49.5, 0.5},
	} {
		s := read(t, edit(nikon, strings.Fields(changes)...))
		near(t, changes, []float64{*s.Center, s.CenterRow, s.Tilt}, want...)
	}
}

func TestNikonAngleLists(t *testing.T) {
	const header = "Projections\tFrames\tExposure(ms)\r\n4\t1\t500.00\r\nProjection\tAngle(deg)\tTime(s)\r\n"
	even, uneven := []float64{-10, -100, -190, -280}, []float64{-10, -90, -190, -285}
	for _, c := range []struct {
		name, text string
		want       []float64
		warnings   int
	}{
		{"_ctdata.txt", header + "1\t200.000\t0\n2\t290.001\t1\n3\t020.000\t2\n4\t110.000\t3\n5\t200.000\t4\n", even, 0},
		{"part.ang", "Proj\tAngle(deg)\n1:\t005.000\n2:\t-085.000\n3:\t-175.000\n4:\t-265.000\n", even, 0},
		{"part_ctdata.txt", header + "1\t0,0\t0\n2\t80,0\t1\n3\t180,0\t2\n4\t275,0\t3\n", uneven, 1},
		{"part_ctdata.txt", "1,0.0\n2,80.0\n3,180.0\n4,275.0\n", uneven, 1},
		{"part.ang", "1: 360\n2: 280\n3: 180\n4: 85\n", uneven, 1},
		{"_ctdata.txt", header + "1\t0\n2\t80\n", even, 1},
	} {
		s := read(t, nikon, c.name, c.text)
		if near(t, c.text, s.Angles, c.want...); len(s.Warnings) != c.warnings {
			t.Errorf("%q: the warnings are %q", c.text, s.Warnings)
		}
	}
}

func TestSkyScan(t *testing.T) {
	for changes, want := range map[string][]float64{ // source to axis and detector, pixel in um, row, white, last angle
		"Filter=none":                       {20, 30, 36, 59, 57000, 1.8},
		"Image Pixel Size (um)":             {20, 30, 36, 59, 57000, 1.8},
		"Scaled Image Pixel Size (um)=24.2": {20, 30, 36.3, 59, 57000, 1.8},
		"Camera to Source (mm)":             {20, 20, 24, 59, 57000, 1.8},
		"Object to Source (mm)=100000":      {0, 0, 24, 59, 57000, 1.8},
		"Rotation Direction=CW":             {20, 30, 36, 59, 57000, -1.8},
		"Flat Field Correction=OFF":         {20, 30, 36, 59, 0, 1.8},
		"Number Of Files=5":                 {20, 30, 36, 59, 57000, 1.8},
	} {
		s := read(t, edit(skyScan, changes))
		near(t, changes, []float64{s.SourceAxis, s.SourceDetector, s.PixelSize * 1e4, s.CenterRow, s.White, s.Angles[len(s.Angles)-1]}, want...)
	}
}

func TestARoundedStepStillClosesTheTurn(t *testing.T) {
	var frames []string
	for i := 4; i < 7; i++ {
		frames = append(frames, fmt.Sprintf("bone~01%08d.tif", i), "")
	}
	s := read(t, edit(skyScan, "Number Of Files=7", "Use 360 Rotation=YES", "Rotation Step (deg)=51.429"), frames...)
	near(t, "the last angle", s.Angles[6:], 360*6.0/7)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, text := range []string{nikon, skyScan} {
		path := filepath.Join(folder(t), nameFor(text))
		wide, _ := utf16.String(text)
		var want *Scan
		for _, variant := range []string{
			text, wide, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, ".", ","),
			strings.ReplaceAll(text, "=", " = "), strings.ToLower(text), "; saved by Andr\xe9\n\n" + text,
		} {
			if err := os.WriteFile(path, []byte(variant), 0o666); err != nil {
				t.Fatal(err)
			}
			got, err := makerOf(text).Read(path)
			if want == nil {
				want = got
			}
			if err != nil || !makerOf(text).Wrote(path) || !reflect.DeepEqual(got, want) {
				t.Errorf("%q: got %+v, %v", variant, got, err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, phrase := range map[string]string{
		"":                                     "no [XTekCT] section",
		"[XTekHelixCT]\nName=part":             "helical",
		nikon + "[XTekCT]\nProjections=3":      "keep one",
		edit(nikon, "SrcToObject"):             "SrcToObject is missing",
		edit(nikon, "SrcToDetector=100"):       "nearer to the source",
		edit(nikon, "DetectorPixelSizeX"):      "DetectorPixelSizeX is missing",
		edit(nikon, "InitialAngle=nan"):        "line 16: InitialAngle",
		edit(nikon, "AngularStep"):             "AngularStep is missing",
		edit(nikon, "Projections=6"):           "part_0005.tif is missing",
		edit(nikon, "Projections=99999999999"): "whole number up to",
		edit(nikon, "Units=furlong"):           "furlong",

		edit(skyScan, "Number of connected scans=3"):                     "not joined",
		edit(skyScan, "Number Of Horizontal Offset Positions=2"):         "several positions",
		edit(skyScan, "Rotation Direction=up"):                           "CC or CW",
		edit(skyScan, "Object to Source (mm)"):                           "Object to Source (mm) is missing",
		edit(skyScan, "Image Pixel Size (um)", "Camera Pixel Size (um)"): "Image Pixel Size (um) is missing",
		edit(skyScan, "Number Of Files=9"):                               "bone~0100000004.tif is missing",
	} {
		_, err := makerOf(text).Read(filepath.Join(folder(t, nameFor(text), text), nameFor(text)))
		if err == nil || !strings.Contains(err.Error(), phrase) || !strings.Contains(err.Error(), nameFor(text)) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
}

func TestTheDescriptionsInAFolder(t *testing.T) {
	for want, files := range map[string][]string{
		"":             {"notes.log", "[Acquisition]\nUser=me"},
		"part.xtekct":  {"part.xtekct", nikon, "part_recon.xtekct", nikon},
		"a_.log":       {"a_.log", skyScan, "a__rec.log", skyScan},
		"a.log a2.log": {"a.log", skyScan, "a2.log", edit(skyScan, "Rotation Step (deg)=0.7")},
		"p.xtekct":     {"p.xtekct", nikon, "p_01.xtekct", edit(nikon, "CentreOfRotationTop=0.3")},
	} {
		paths, err := filepath.Glob(filepath.Join(folder(t, files...), "*"))
		var got []string
		for _, path := range slices.Concat(Nikon.Among(paths), SkyScan.Among(paths)) {
			got = append(got, filepath.Base(path))
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("got %q, %v, want %s", got, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(edit(nikon, "ObjectOffsetX=0.1", "ObjectRoll=0.5"), "1: 0\n2: 80\n3: 180\n4: 275\n")
	f.Add(skyScan, "")
	dir := folder(f)
	f.Fuzz(func(t *testing.T, text, list string) {
		path := filepath.Join(dir, nameFor(text))
		if os.WriteFile(path, []byte(text), 0o666) != nil || os.WriteFile(filepath.Join(dir, "part.ang"), []byte(list), 0o666) != nil {
			t.Fatal("cannot write the files")
		}
		s, err := makerOf(text).Read(path)
		if err != nil {
			return
		}
		sum := s.PixelSize + s.Magnification() + s.CenterRow + s.Tilt + s.White + s.Angles[len(s.Angles)-1]
		if len(s.Angles) != len(s.Frames) || !(s.PixelSize > 0) || s.Magnification() < 1 || math.IsNaN(sum) || math.IsInf(sum, 0) {
			t.Errorf("got %+v", s)
		}
	})
}
