package scanner

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/notice"
)

func TestScansThatAreNoCircleAreRefused(t *testing.T) {
	for _, c := range []struct {
		maker             Maker
		name, text, cause string
	}{
		{Waygate, pca, waygate + "[CT]\nNoRotation=1\n", "radiographs"},
		{TESCAN, settings, edit(tescan, "nr of sections = 3"), "stacked"},
	} {
		if _, err := readAs(t, c.maker, c.name, c.text); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want %q", err, c.cause)
		}
	}
}

func TestNikonsBench(t *testing.T) {
	for changes, want := range map[string][]float64{ // laminography angle, stage offset, aspect, center row
		"ObjectTilt=0.01 ObjectOffsetX=1":                  {0, 0, 0, 49.5},
		"ObjectTilt=30":                                    {-30, 0, 0, 49.5},
		"SrcToObject=25 SrcToDetector=50 ObjectOffsetX=-2": {0, -0.2, 0, 49.5},
		"DetectorPixelSizeY=0.4 DetectorOffsetY=0.8":       {0, 0, 2, 51.5},
	} {
		s := read(t, edit(nikon, strings.Fields(changes)...))
		near(t, changes, []float64{s.Bench.LaminoAngle, s.Bench.StageOffset, s.Bench.Aspect, s.CenterRow}, want...)
	}
}

// pcp returns a Waygate log of five frames, with some more columns.
func pcp(names string, cells ...string) []string {
	text := "datos|x 2 acquisition\nImgNr\tRotPos\t" + names + "\tTime\n"
	for i, more := range cells {
		text += fmt.Sprintf("%d\t%d.000\t%s\t2020-01-02 03:04:05\n", i+1, 90*i, more)
	}
	return []string{"part_.pcp", text}
}

func TestAKeyThatMovesTheFramesStopsARunAndOneThatCorrectsThemWarns(t *testing.T) {
	const log, stops, warns = "bone~01.log", notice.Code("uncalibrated"), notice.Code("not-applied")
	for _, c := range []struct {
		maker           Maker
		name, text, key string
		code            notice.Code
		files           []string
	}{
		{Waygate, pca, waygate + "[Helixscan]\nActive=0\n[BHC_Values]\nBHC_Param=0\n", "", "", nil},
		{Waygate, pca, waygate + "[Helixscan]\nActive=1\n", "--pitch", stops, nil},
		{Waygate, pca, edit(waygate, "Active=1"), "--vectors", stops, nil},
		{Waygate, pca, waygate + "[Geometry]\nTilt=20\n", "--lamino-angle", stops, nil},
		{TESCAN, settings, edit(tescan, `Vertical mode = "Helical"`), "--pitch", stops, nil},
		{TESCAN, settings, edit(tescan, `Vertical mode = "Cone beam"`, "vertical speed = 0.2"), "--pitch", stops, nil},
		{SkyScan, log, edit(skyScan, "Scanning Trajectory=SPIRAL"), "--pitch", stops, nil},
		{Waygate, pca, edit(waygate, "DetectorRot=0.01"), "", "", nil},
		{Waygate, pca, edit(waygate, "DetectorRot=0.5"), "DetectorRot", stops, nil},
		{Waygate, pca, waygate + "[Image]\nRotation=90\n", "Rotation", stops, nil},
		{Waygate, pca, waygate + "[Image]\nMirrorX=1\n", "MirrorX", stops, nil},
		{Waygate, pca, waygate + "[BHC_Values]\nBHC_Param=7\n", "BHC_Param=7", warns, nil},
		{Waygate, pca, waygate, "part_.pcr asks", warns, []string{"part_.pcr", "[BHC_Values]\nBHC_Param=2\n"}},
		{Waygate, pca, waygate, "1.4 pixels", warns, []string{"part_.pcr", "[SCO_Values]\nSCO_0_X=0.3\nSCO_1_X=-1.4\n"}},
		{Waygate, pca, waygate, "CValue", stops, pcp("CValue", "0", "2", "0", "0", "0")},
		{Waygate, pca, waygate, "MeanGV", warns, pcp("MeanGV", "900", "0", "900", "900", "900")},
		{TESCAN, settings, edit(tescan, `Vertical mode = "Cone beam"`, "vertical speed = 0.0") + `bhc = "0.0"`, "", "", nil},
		{TESCAN, settings, tescan + `bhc = "0.6"`, "bhc=0.6", warns, nil},
		{TESCAN, settings, tescan + `Phase delta = "0.6"`, "--phase", warns, nil},
		{TESCAN, settings, tescan + `Slant = "2"`, "Slant", stops, nil},
		{TESCAN, settings, tescan + `EFOV axis = "1"`, "EFOV", stops, nil},
		{TESCAN, settings, tescan + `Direction = "1"`, "Direction", notice.DoubtfulDirection, nil},
		{TESCAN, settings, tescan + "[Scan info]\nSucceeded = FALSE\n", "did not succeed", notice.Incomplete, nil},
		{Nikon, "part.xtekct", edit(nikon, "Name=part_01", "InputName=part", "Scale=1.0", "ObjectOffsetY=0.1"), "", "", nil},
		{Nikon, "part.xtekct", edit(nikon, "Scale=1.32"), "Scale=1.32", warns, nil},
		{Nikon, "part.xtekct", edit(nikon, "BeamHardeningLUTFile=a.lut"), "a.lut", warns, nil},
		{Nikon, "part.xtekct", edit(nikon, "ObjectOffsetY=5"), "ObjectOffsetY", stops, nil},
		{SkyScan, log, edit(skyScan, "Image crop origin Y=20"), "crop", stops, nil},
	} {
		s, err := readAs(t, c.maker, c.name, c.text, c.files...)
		if err != nil {
			t.Fatal(err)
		}
		if c.key == "" && s.Warnings != nil ||
			c.key != "" && (len(s.Warnings) != 1 || s.Warnings[0].Code != c.code || !strings.Contains(s.Warnings[0].Text, c.key)) {
			t.Errorf("got %q, want %q with the code %q", s.Warnings, c.key, c.code)
		}
	}
}

func TestWaygatesLogGivesEachFramesLevelAndUse(t *testing.T) {
	s, err := readAs(t, Waygate, pca, waygate, pcp("MeanGV\tUse", "8000.5\t1", "10\t0", "8100\t1", "8200\t1", "8877\t1")...)
	if err != nil || len(s.Frames) != 3 || s.Warnings != nil {
		t.Fatalf("got %+v, %v", s, err)
	}
	near(t, "the levels", s.Levels, 8000.5, 8100, 8200)
	near(t, "the angles", s.Angles, 0, 180, 270)
}

func TestTESCANsVoxelIsInMillimetresAndItsReferencesMayHaveTwoNumbers(t *testing.T) {
	s, err := readAs(t, TESCAN, settings, edit(tescan, "Binned pixelsize (mm) ")+`Voxel size = "0.075"`,
		"io000000_000000.tif", "", "io000000_000001.tif", "", "di000000_000000.tif", "", "diary1.tif", "")
	if err != nil || len(s.Flats) != 2 || len(s.Darks) != 1 {
		t.Fatalf("got %+v, %v", s, err)
	}
	near(t, "the pixel", []float64{s.PixelSize}, 3*0.0075)
}

func FuzzWaygateLog(f *testing.F) {
	f.Add(pcp("MeanGV\tUse\tCValue", "9\t1\t0", "8\t0\t0", "7\t1\t3", "6\t1\t0")[1])
	f.Add("[SCO_Values]\nSCO_0_X=0.3\n[BHC_Values]\nBHC_Param=2\n")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := readAs(t, Waygate, pca, waygate, "part_.pcp", text, "part_.pcr", text)
		if err == nil && (len(s.Frames) == 0 || len(s.Angles) != len(s.Frames) || s.Levels != nil && len(s.Levels) != len(s.Frames)) {
			t.Errorf("got %+v", s)
		}
	})
}
