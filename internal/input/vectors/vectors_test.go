package vectors_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input/vectors"
)

var frames = vectors.Frames{Detector: geometry.Setup{Columns: 9, Rows: 5, PixelWidth: 0.2}, Views: 3}

const table = `# three views
0 -100 0  0 50 0  2 0 0  0 0 2
100 0 0  -50 0 0  0 2 0  0 0 2
0 100 0  0 -50 0  -2 0 0  0 0 2
`

// rtk returns a geometry file with some global parameters and three projections, of which the second has some more.
func rtk(global, second string) string {
	return fmt.Sprintf(`<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE RTKGEOMETRY>
<RTKThreeDCircularGeometry version="3">
<SourceToIsocenterDistance>100</SourceToIsocenterDistance>%s
<Projection><GantryAngle>0</GantryAngle></Projection>
<Projection><GantryAngle>90</GantryAngle>%s</Projection>
<Projection><Angle>180</Angle></Projection>
</RTKThreeDCircularGeometry>`, global, second)
}

const cone = "<SourceToDetectorDistance>150</SourceToDetectorDistance>"

func TestEachFormatSeesAPointInItsPixel(t *testing.T) {
	const matrices = "75 4 0 400\n0 2 75 200\n0 1 0 100\n\n-4 75 0 400\n-2 0 75 200\n-1 0 0 100\n\n-75 -4 0 400\n0 -2 75 200\n0 -1 0 100"
	for text, want := range map[string][2]float64{ // in the second view, (2.5, 0.2, 0.1) cm is magnified twice
		table:                               {6, 3},
		strings.ReplaceAll(table, " ", ";"): {6, 3},
		strings.Replace(table, "# three views", "srcX srcY srcZ dX dY dZ vX vY vZ uX uY uZ", 1): {5, 4},
		matrices: {6, 3},
		rtk(cone, "<Matrix>0 0 150 0  0 -150 0 0  1 0 0 -100</Matrix>"): {3, 4},
		rtk(cone, "<ProjectionOffsetX>4</ProjectionOffsetX>"):           {1, 4},
		rtk(cone, "<InPlaneAngle>90</InPlaneAngle>"):                    {6, 3},
		rtk("", ""): {3.5, 3},
	} {
		poses, err := vectors.Parse("poses", text, frames)
		if err != nil {
			t.Errorf("%s\n%v", text, err)
			continue
		}
		view := poses.Trajectory.View(1)
		if column, row := view.Project(geometry.Vector{2.5, 0.2, 0.1}); math.Hypot(column-want[0], row-want[1]) > 1e-9 {
			t.Errorf("%s\ngot (%g, %g), want %v", text, column, row, want)
		}
	}
}

func TestRefusalsNameTheLineAndTheCause(t *testing.T) {
	edit := func(old, changed string) string { return strings.Replace(table, old, changed, 1) }
	for text, want := range map[string]string{
		table + "0 -100 0  0 50 0  2 0 0  0 0 2":        "4 poses, but the scan has 3",
		"1 2 3\n4 5 6\n":                                "2 lines of 3 numbers",
		edit("0 -100", "n/a -100"):                      "line 2",
		edit("-50", "nan"):                              "line 3",
		edit("0 2 0", "0 0 0"):                          "line 3: the pose of view 1 is degenerate",
		edit("0 2 0", "0 0 3"):                          "line 3: the pose of view 1 is degenerate",
		edit("0 2 0", "0 2"):                            "line 3",
		strings.ReplaceAll(table, "100", "1"):           "--geometry parallel",
		rtk(cone, "")[:200]:                             "cut off",
		"<Geometry/>":                                   "no RTKThreeDCircularGeometry",
		rtk(cone, "<SourceOffsetX>inf</SourceOffsetX>"): "line 6: SourceOffsetX",
		rtk(cone, "<Matrix>0 0 140 0  0 -150 0 0  1 0 0 -100</Matrix>"):           "line 6: its Matrix has 140",
		rtk(cone+"<RadiusCylindricalDetector>99</RadiusCylindricalDetector>", ""): "no arc about the source",
		rtk("", cone): "line 6: this projection has another kind of beam",
		strings.Replace(rtk(cone, ""), `"3"`, `"1"`, 1): "version 1",
	} {
		if _, err := vectors.Parse("poses", text, frames); err == nil || !strings.HasPrefix(err.Error(), "poses") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	for _, setup := range []geometry.Setup{
		{Beam: geometry.Cone, SourceAxis: 7.3, SourceDetector: 11.1, Curved: true, Pitch: 0.7}, {LaminoAngle: 0.4, Slant: 0.1},
	} {
		setup.Columns, setup.Rows, setup.PixelWidth, setup.Angles = 9, 5, 0.013, []float64{0, 1, 2.1}
		original, err := geometry.New(setup)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := vectors.Numbers(original)
		var text strings.Builder
		if err := vectors.Write(&text, original.Setup, want, ","); err != nil {
			t.Fatal(err)
		}
		poses, err := vectors.Parse("poses", text.String(), frames)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := vectors.Numbers(poses.Trajectory)
		same := slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-13 })
		if !same || poses.Trajectory.Beam != original.Beam || poses.Trajectory.Curved != setup.Curved {
			t.Errorf("%s\nreads as %+v", text.String(), poses.Trajectory)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(table)
	f.Add("1 0 0 4\n0 0 1 2\n0 0 0 1\n")
	f.Add(rtk(cone, "<Matrix>0 0 150 0  0 -150 0 0  1 0 0 -100</Matrix>"))
	f.Fuzz(func(t *testing.T, text string) {
		poses, err := vectors.Parse("poses", text, vectors.Frames{Detector: frames.Detector})
		if err == nil && len(poses.Trajectory.Angles) == 0 {
			t.Error("got no views")
		}
	})
}
