package scanner

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const waygate = `[General]
Version=2.4
Comment=
Owner=
[Geometry]
FDD=800.0
FOD=200.0
VoxelSizeX=0.1
cy=52.5
DetectorRot=0.00000000
[CT]
NumberImages=4
RotationSector=360.0
[CalibValue]
NumberImages=18
[Trajectory]
Active=0
[Image]
DimX=200
DimY=100
FreeRay=8877
[Detector]
PixelsizeX=0.2
Binning=0
`

const tescan = `[Acquisition settings]
total projections = "4"
basename = "part_"
CT start angle = "10.000000"
CT stop angle = "370.000000"
[Camera settings]
Rows = "100"
Columns = "200"
Binned pixelsize (mm) = "0.300000"
[CT-parameters IN]
SOD = "50.000000"
SDD = "150.000000"
VC = "48.000000"
Tilt = "0.000000"
`

const pca, settings = "part_.pca", "Acquisition settings XRE.txt"

func readAs(t *testing.T, maker Maker, name, text string, files ...string) (*Scan, error) {
	t.Helper()
	path := filepath.Join(folder(t, append(files, name, text)...), name)
	if !maker.Wrote(path) {
		t.Errorf("%s is not recognised", name)
	}
	return maker.Read(path)
}

func geometry(s *Scan) []float64 {
	return append([]float64{s.SourceAxis, s.SourceDetector, s.PixelSize, s.CenterRow, s.White}, s.Angles...)
}

func TestWaygate(t *testing.T) {
	const table = "Datos|x Acquisition\r\nImgNr\tRotPos\tU\r\n1\t0.000\t250\r\n2\t70.000\t250\r\n3\t180.000\t250\r\n" +
		"4\t270.000\t250\r\n5\t360.000\t250\r\n"
	for _, c := range []struct {
		text  string
		files []string
		want  []float64
	}{
		{waygate, []string{"part_0005.tif", ""}, []float64{20, 80, 0.04, 52.5, 8877, 0, 90, 180, 270}},
		{edit(waygate, "VoxelSizeX", "cy"), nil, []float64{20, 80, 0.02, 49.5, 8877, 0, 90, 180, 270}},
		{waygate, []string{"part_.pcp", table}, []float64{20, 80, 0.04, 52.5, 8877, 0, 70, 180, 270}},
	} {
		s, err := readAs(t, Waygate, pca, c.text, c.files...)
		if err != nil || s.Warnings != nil {
			t.Fatalf("got %+v, %v", s, err)
		}
		near(t, fmt.Sprint(c.files), geometry(s), c.want...)
	}
}

func TestTESCAN(t *testing.T) {
	s, err := readAs(t, TESCAN, settings, tescan, "io000000.tif", "", "io000001.tif", "", "di000000.tif", "")
	if err != nil || len(s.Flats) != 2 || len(s.Darks) != 1 || s.Warnings != nil {
		t.Fatalf("got %+v, %v", s, err)
	}
	near(t, "the geometry", geometry(s), 5, 15, 0.03, 47.5, 0, 10, 130, 250, 370)

	const older = "[CT-parameters IN]\nStart angle = \"0\"\nLast angle = \"360\"\nSOD = \"20\"\nSDD = \"80\"\n" +
		"Voxel size = \"100\"\n"
	s, err = readAs(t, TESCAN, "data settings XRE.txt", older, "scan_0.tif", "", "scan_1.tif", "", "scan_2.tif", "")
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the older geometry", geometry(s), 2, 8, 0.04, 0, 0, 0, 180, 360)
}

func TestWaygateAndTESCANRefusals(t *testing.T) {
	for _, c := range []struct {
		maker             Maker
		name, text, cause string
	}{
		{Waygate, pca, edit(waygate, "FOD"), "FOD is missing"},
		{Waygate, pca, edit(waygate, "RotationSector"), "RotationSector is missing"},
		{Waygate, pca, edit(waygate, "VoxelSizeX", "Binning=1"), "VoxelSizeX is missing"},
		{Waygate, pca, edit(waygate, "NumberImages=6"), "part_0005.tif is missing"},
		{TESCAN, settings, edit(tescan, "SDD "), "SDD is missing"},
		{TESCAN, settings, edit(tescan, "CT start angle ", "CT stop angle "), "Last angle"},
		{TESCAN, settings, edit(tescan, "total projections = 5"), "part_0005.tif is missing"},
	} {
		if _, err := readAs(t, c.maker, c.name, c.text); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want %q", err, c.cause)
		}
	}
}

func TestCorrectionsThatAreNotAppliedAreWarnings(t *testing.T) {
	for _, c := range []struct {
		maker           Maker
		name, text, key string
	}{
		{Nikon, "part.xtekct", edit(nikon, "CoefX2=0.25", "CoefX1=0.75", "CoefX0=0"), "(CoefX1=0.75, CoefX2=0.25)"},
		{Nikon, "part.xtekct", edit(nikon, "Scattering=0.02", "CoefX1=1"), "Scattering"},
		{SkyScan, "bone~01.log", skyScan + "Beam Hardening Correction (%)=30\nRing Artifact Correction=0", "=30"},
		{SkyScan, "bone~01.log", edit(skyScan, "Number of connected scans=2", "Current scan number=1"), "alone"},
		{Waygate, pca, edit(waygate, "DetectorRot=0.3"), "DetectorRot"},
		{TESCAN, settings, edit(tescan, "Tilt = 0.4"), "Tilt"},
	} {
		s, err := readAs(t, c.maker, c.name, c.text)
		if err != nil || len(s.Warnings) != 1 || !strings.Contains(fmt.Sprint(s.Warnings), c.key) {
			t.Errorf("%s: got %+v, %v", c.key, s, err)
		}
	}
}

func TestNikonSaysWhetherItsListIsUsed(t *testing.T) {
	list := []string{"part.ang", "1: 360\n2: 280\n3: 180\n4: 85\n"}
	for use, want := range map[string][]float64{"False": {-10, -100, -190, -280}, "True": {-10, -90, -190, -285}} {
		s := read(t, nikon+"[CTPro]\nAngleFile_Use="+use, list...)
		if near(t, use, s.Angles, want...); s.Warnings != nil {
			t.Errorf("%s: the warnings are %q", use, s.Warnings)
		}
	}
	if s := read(t, nikon+"[CTPro]\nAngleFile_Use=True"); len(s.Warnings) != 1 {
		t.Errorf("without the list, the warnings are %q", s.Warnings)
	}
}

func FuzzWaygateAndTESCAN(f *testing.F) {
	f.Add(waygate)
	f.Add(tescan)
	path := filepath.Join(folder(f), pca)
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		for _, maker := range []Maker{Waygate, TESCAN} {
			s, err := maker.Read(path)
			if err != nil {
				continue
			}
			sum := s.PixelSize + s.Magnification() + s.CenterRow + s.Angles[len(s.Angles)-1]
			if len(s.Angles) != len(s.Frames) || s.PixelSize < 0 || math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Errorf("got %+v", s)
			}
		}
	})
}
