package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/internal/tools/phantom"
	"github.com/tomogl/tomogl/recon"
)

// labBeam magnifies twice, so a voxel is 0.1 mm and the source is 366 of them from the axis.
// With 64 rows, the cone's half-angle is 5 degrees.
const labBeam = " --source-axis 36.6mm --source-detector 73.2mm --pixel-size 0.2mm "

// ball checks the value and the place of a ball, or of a disc in a lone slice.
// Its middle is counted in voxels from the volume's: right, up and towards later slices.
func (w workplace) ball(what string, m made, want phantom.Ellipsoid, tolerance float64) {
	w.Helper()
	side := m.Shape[len(m.Shape)-1]
	var inside, n, mass float64
	var moment [3]float64
	for i, sample := range m.samples {
		at := [3]float64{
			float64(i%side) - recon.Middle(side) - want.X, recon.Middle(side) - float64(i/side%side) - want.Y,
			phantom.Height(i/side/side, len(m.samples)/side/side) - want.Z,
		}
		value, r := float64(sample), math.Hypot(math.Hypot(at[0], at[1]), at[2])
		if r < want.A-2.5 {
			inside, n = inside+value, n+1
		}
		if r < want.A+3 {
			mass += value
			for axis := range moment {
				moment[axis] += value * at[axis]
			}
		}
	}
	w.near(what+": the value", inside/n, want.Value, tolerance*want.Value)
	for axis := range moment {
		w.near(fmt.Sprintf("%s: the shift along %c", what, "xyz"[axis]), moment[axis]/mass, 0, 0.15)
	}
}

func TestFanBeamDiscs(t *testing.T) {
	w := newWorkplace(t)
	for _, scan := range [][2]string{{"0:360", "180"}, {"0:360", "720"}, {"30:-330", "180"}, {"-20:185", "205"}, {"100:-105", "205"}} {
		flags := "--geometry fan --angles " + scan[0] + labBeam
		w.expect(0, "phantom -o fan.npy --overwrite --object disc --radius 18 --position 25,-14 --value 0.5 --columns 128 --rows 1 --center 60.25 --views "+scan[1]+" "+flags)
		m := w.recon("fan.npy " + flags)
		w.ball(flags, m, phantom.Ellipsoid{Value: 0.5, X: 25, Y: -14, A: 18}, 0.01)
		w.near(flags+": the center", m.Center, 60.25, 0.25)
		if len(m.Warnings) > 0 || m.VoxelSize != 0.01 || m.Magnification != 2 || m.Unit != "1/cm" {
			t.Errorf("%s: %+v", flags, m.Summary)
		}
	}
}

func TestTheWrongDirectionIsNamed(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o fan.npy --geometry fan --columns 128 --rows 1 --radius 25 --position 25,-14"+labBeam)
	for _, center := range []string{"", " --center middle"} {
		w.expect(0, "info fan.npy --geometry fan --angles 0:-360"+center+labBeam, "--angles with the opposite sign")
		if m := w.recon("fan.npy --geometry fan --angles 0:360" + center + labBeam); len(m.Warnings) > 0 {
			t.Errorf("the right direction: warnings %q", m.Warnings)
		}
	}
}

func TestConeBeamSpheres(t *testing.T) {
	w := newWorkplace(t)
	for _, c := range []struct {
		flags        string
		z, tolerance float64
	}{
		{"--angles 0:360", 0, 0.01},
		{"--angles 40:-154", 0, 0.01},
		{"--angles 0:360", 21, 0.03},
		{"--angles 0:194 --center 30.5 --center-row 36", -19, 0.03},
	} {
		flags := "--geometry cone" + labBeam + c.flags
		w.expect(0, fmt.Sprintf("phantom -o cone.h5 --overwrite --object sphere --radius 9 --position 14,-9,%g --value 3 --columns 64 --views 120 %s", c.z, flags))
		m := w.recon("cone.h5 " + flags)
		if w.ball(c.flags, m, phantom.Ellipsoid{Value: 3, X: 14, Y: -9, Z: c.z, A: 9}, c.tolerance); len(m.Warnings) > 0 {
			t.Errorf("%s: the warnings are %q", c.flags, m.Warnings)
		}
		if m = w.recon("cone.h5 --bin 2 " + flags); m.VoxelSize != 0.02 {
			t.Errorf("a binned voxel is %g cm", m.VoxelSize)
		}
		w.ball(c.flags+", binned", m, phantom.Ellipsoid{Value: 3, X: 7, Y: -4.5, Z: c.z / 2, A: 4.5}, 0.03)
	}
}

func TestAConePhantomGivesItsTrueSlices(t *testing.T) {
	w := newWorkplace(t)
	var scan struct {
		Flags []string `json:"recon_flags"`
	}
	w.decode(w.expect(0, "phantom -o cone.tif --truth truth.npy --geometry cone --columns 128 --rows 24 --center 65.25 --json"), &scan)
	m, data := w.recon("cone.tif "+strings.Join(scan.Flags, " ")), w.read("truth.npy")
	w.near("the relative error", trial.RelativeError(m.samples, mem.Cast[float32](data[len(data)-4*len(m.samples):])), 0, 0.2)
}

// The sinogram was made by testdata/oracles/astra_fanflat.py, from an image with these discs.
func TestASTRAsFanBeamKeepsItsOrientation(t *testing.T) {
	w := newWorkplace(t)
	m := w.recon(filepath.Join(testdata, "astra-fanflat.npy") + " --geometry fan --angles 0:360 --center middle --source-axis 100cm --source-detector 150cm --pixel-size 1.5cm")
	w.ball("row 20, column 42", m, phantom.Ellipsoid{Value: 1, X: 42 - 31.5, Y: 31.5 - 20, A: 8}, 0.01)
	w.ball("row 44, column 30", m, phantom.Ellipsoid{Value: 2, X: 30 - 31.5, Y: 31.5 - 44, A: 6}, 0.01)
}

func TestSixtyDegreesOfAMeasuredFan(t *testing.T) {
	w := newWorkplace(t)
	w.link("fan-60-degrees.npy")
	m := w.recon("fan-60-degrees.npy --geometry fan --angles 0:60 --endpoint --source-axis 410.66mm --source-detector 553.74mm --pixel-size 0.2mm")
	if !m.warns("wedge of angles is missing") || !(m.mean(0, 0, 200) > 0.05) {
		t.Errorf("the disc's mean is %g, and the warnings are %q", m.mean(0, 0, 200), m.Warnings)
	}
	w.near("the center", m.Center, recon.Middle(560), 3)
}

// faultyCone saves the transmission of a head, with a sample of zero in every row.
func (w workplace) faultyCone(rows int) string {
	const views, columns = 60, 64
	head, samples := phantom.SheppLogan(60, float64(rows)/2), make([]float32, views*rows*columns)
	for i, angle := range recon.EvenAngles(views, 2*math.Pi) {
		for row := range rows {
			line := samples[(i*rows+row)*columns:][:columns]
			head.ProjectCone(line, phantom.Ray{Angle: angle, Center: 31.5, Distance: 366, Z: phantom.Height(row, rows)})
			for k, value := range line {
				line[k] = float32(math.Exp(-0.05 * float64(value)))
			}
			if i == row%views {
				line[20] = 0
			}
		}
	}
	w.save("cone.npy", samples, views, rows, columns)
	return "cone.npy --geometry cone --angles 0:360 --center 31.5 --signal transmission" + labBeam
}

func TestConeSlabsChangeNoBit(t *testing.T) {
	w := newWorkplace(t)
	const rows = 150
	scan := w.faultyCone(rows)
	for _, flags := range []string{"", "--air 0:2", "--bin 2 --columns 2:62 --views 0:60:2", "--tilt 1.5 --rings all"} {
		whole := w.recon(scan + flags)
		if small := w.recon(scan + flags + " --memory " + w.leastMemory(scan+flags)); small.SHA256 != whole.SHA256 || small.Repaired != whole.Repaired {
			t.Errorf("%s: small slabs give %+v, and large ones %+v", flags, small.Summary, whole.Summary)
		}
		if !strings.Contains(flags, "--views") && whole.Repaired != rows {
			t.Errorf("%s: %d samples were repaired, want %d", flags, whole.Repaired, rows)
		}
	}
	whole := w.recon(scan)
	for _, span := range [][3]int{{149, 150, 1}, {3, 140, 7}, {0, 150, 40}} {
		var want []float32
		for slice := span[0]; slice < span[1]; slice += span[2] {
			for row := 20; row < 29; row++ {
				want = append(want, whole.samples[(slice*64+row)*64+5:][:30]...)
			}
		}
		if part := w.recon(fmt.Sprintf("%s --roi 5,20,30,9 --slices %d:%d:%d", scan, span[0], span[1], span[2])); !slices.Equal(part.samples, want) {
			t.Errorf("the slices %v differ from those of the whole volume", span)
		}
	}
}

func TestOtherCommandsOnACone(t *testing.T) {
	w := newWorkplace(t)
	scan := w.faultyCone(150)
	line := "recon --backend cpu -o out.h5 --dtype uint16 --slices 1:150:3 " + scan
	w.expect(0, line+"--preview fresh.png", "range: ")
	w.expect(0, line+"--preview resumed.png --resume")
	if !slices.Equal(w.read("fresh.png"), w.read("resumed.png")) {
		t.Error("a resumed run's preview differs")
	}
	w.expect(2, line+"--resume --center-row 70", "center-row")
	w.expect(0, "center --backend cpu --sweep 31:32 --slices 140 -o trials "+scan)
	w.expect(0, "info "+scan, "cone beam", "a voxel is 100um", "150 x 64 x 64")
	if withGPU {
		w.reconOnBoth(scan + "--slices 0:20")
		w.expect(0, "compare --slices 100:150:3 "+scan, "kernel cone")
	}
}

func TestScannerFolders(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import labscan
labscan.nikon("full", 3, 120, offset=0.45, roll=1.5)
labscan.nikon("short", 2, 96, offset=0.1, stated=False)
labscan.skyscan("cc", 2, 96)
labscan.skyscan("cw", -3, 120)`)
	// The ball is at (20, -10, 8) voxels on the bench. A slice's rows run along the bench's y, and slices downwards.
	for input, want := range map[string]struct{ center, row, tilt float64 }{
		"full/part.xtekct": {49.02, 38.5, 1.5},
		"short":            {46.3, 38.5, 0},
		"cc/bone_.log":     {49.1, 38, 0},
		"cw":               {49.1, 38, 0},
	} {
		m := w.recon(input)
		w.ball(input, m, phantom.Ellipsoid{Value: 4, X: 20, Y: 10, Z: want.row - 35.5 - 8, A: 12}, 0.01)
		w.near(input+": the center", m.Center, want.center, 0.25)
		if len(m.Warnings) > 0 || *m.CenterRow != want.row || m.Tilt != want.tilt || m.VoxelSize != 0.0125 {
			t.Errorf("%s: %+v, %q", input, m.Summary, m.Warnings)
		}
	}
	w.write("full/part.xtekct", []byte(strings.Replace(string(w.read("full/part.xtekct")), "ObjectOffsetX=0.45", "ObjectOffsetX=-0.45", 1)))
	w.expect(0, "info full", "Nikon scan", "the frames show the axis at column 49")
	w.expect(0, "center full", "49.")
}

func TestPointSourceRefusals(t *testing.T) {
	w := newWorkplace(t)
	w.expect(0, "phantom -o cone.npy --geometry cone --columns 32 --rows 4 --views 20")
	const cone = "--geometry cone --angles 0:360 --center middle"
	for flags, phrase := range map[string]string{
		cone + " --source-detector 9cm --pixel-size 1mm":  "--source-axis",
		cone + " --source-axis 9cm --pixel-size 1mm":      "--source-detector",
		cone + " --source-axis 4cm --source-detector 9cm": "--pixel-size",
		"--geometry fan" + labBeam:                        "--angles",
		cone + labBeam + "--source-detector 30mm":         "nearer to the source",
		cone + labBeam + "--pixel-size 5mm":               "reaches the source",
		cone + labBeam + "--source-axis 400":              "with its unit",
		labBeam:                                           "add --geometry",
	} {
		w.expect(2, "recon cone.npy -o out.npy "+flags, phrase)
	}
	w.expect(2, "phantom -o near.npy --geometry fan --pixel-size 1cm --radius 100", "reaches the source")
}
