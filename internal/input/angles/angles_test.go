package angles_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/input/angles"
)

// Each holds the angles -1.5, 0, 22.25 and 90.
var texts = map[string]string{
	"lines":              "-1.5\n0\n22.25\n90",
	"savetxt":            "# theta\n-1.500e+00\n0.000e+00\n2.225e+01\n9.000e+01\n",
	"comments":           "% scan 12\n\n-1.5 # first\n0\n\n// half way\n22.25\n+90.\n\n",
	"across":             "-1.5, 0, 22.25, 90,\n",
	"across, no spaces":  "-1.5,0,22.25,90",
	"named row":          "angle;-1,5;0;22,25;90",
	"json":               "[\n  -1.5,\n  0,\n  22.25,\n  90\n]\n",
	"wrapped":            "[-1.5   0.   22.25\n 90.  ]",
	"decimal commas":     "Winkel\n-1,5\n0\n22,25\n90\n",
	"commas across":      "-1,5 0,0 22,25 90,0",
	"quoted commas":      "\"n\",\"angle\"\n\"1\",\"-1,5\"\n\"2\",\"0\"\n\"3\",\"22,25\"\n\"4\",\"90\"\n",
	"pandas":             ",0\n0,-1.5\n1,0.0\n2,22.25\n3,90.0\n",
	"semicolons":         "sep=;\nScan 7 of 2024-05-01;;\n;;\nNr;Zeit;Theta\n1;0,1;-1,5\n2;0,2;0\n3;0,3;22,25\n4;0,4;90\n;;\n",
	"tabs":               "file\trotation angle\tcurrent\na 1.tif\t-1.5\t200\na 2.tif\t0\t199\na 3.tif\t22.25\t198\na 4.tif\t90\t201\n",
	"numbered":           "Proj Angle\n1: -1.5\n2: 0\n3: 22.25\n4: 90\n",
	"commented header":   "# time theta\n0.3 -1.5\n0.7 0\n1.2 22.25\n1.9 90\n",
	"names and constant": "a.tif,-1.5,7\nb.tif,0,7\nc.tif,22.25,7\nd.tif,90,7\n",
	"typeset":            "−1.5°\n0 °\n22.25\u00a0deg\n90°\u200b\n",
	"fortran":            "-0.15D+01\n0.0D+00\n0.2225D+02\n0.9D+02\n",
}

func TestParse(t *testing.T) {
	for name, text := range texts {
		if list, err := angles.Parse("a.txt", text); err != nil || !slices.Equal(list.Values, []float64{-1.5, 0, 22.25, 90}) {
			t.Errorf("%s: got %v, %v", name, list.Values, err)
		}
	}
}

func TestOneCommaBetweenWholeNumbers(t *testing.T) {
	for text, want := range map[string][]float64{
		"0,0\n0,5\n1,0\n":               {0, 0.5, 1},
		"0,0\n1,0\n2,0\n":               {0, 1, 2},
		"0,00\n1,01\n2,02\n":            {0, 1.01, 2.02},
		"0,0\n1,30\n2,60\n":             {0, 30, 60},
		"frame,angle\n5,0\n6,30\n":      {0, 30},
		"Winkel, deg\n5,0\n6,25\n":      {5, 6.25},
		"angle,current\n0,200\n2,200\n": {0, 2},
	} {
		if list, err := angles.Parse("a.txt", text); err != nil || !slices.Equal(list.Values, want) {
			t.Errorf("%q: got %v, %v", text, list.Values, err)
		}
	}
}

func TestStatedUnit(t *testing.T) {
	for text, want := range map[string]angles.Unit{
		"theta_rad\n0\n1\n": angles.Radians, "# in degrees\n0\n1\n": angles.Degrees, "0°\n1°\n": angles.Degrees, "radio\n0\n1\n": "",
		"angle (rad),temperature (°C)\n0.0,20.5\n1.0,20.6\n": angles.Radians, "n angle [deg]\n1 0.5\n2 1.5\n": angles.Degrees,
	} {
		if list, err := angles.Parse("a.txt", text); err != nil || list.Unit != want {
			t.Errorf("%q: got the unit %q, %v", text, list.Unit, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, cause := range map[string]string{
		"": "no angles", "angle\n": "no angles", "0\n1\nnan\n3\n": "line 3", "# a\n0\n\n-inf\n": "line 4", "0\n1\n2x\n3\n": "line 3",
		"0\n1\n#N/A\n3\n": "line 3", "0\n1\n2 3\n4\n": "line 3", "n,angle\n1,0.5\n2,\n3,1.5\n": "line 3", "5\n5\n5\n": "all 3 angles",
		"n,angle,t\n1,N/A,0.1\n2,0.5,0.3\n3,1.5,0.4\n": "line 2", "n;angle\n1;\n2;\n": "line 2",
		"0.1 5\n0.4 7\n0.9 8\n": "several columns",
	} {
		list, err := angles.Parse("a.txt", text)
		if err == nil {
			_, err = list.Resolve("")
		}
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "a.txt") {
			t.Errorf("%q: got %v and the error %v", text, list.Values, err)
		}
	}
}

func TestRangesAndUnits(t *testing.T) {
	const degree = math.Pi / 180
	for _, c := range []struct {
		text        string
		given       angles.Unit
		first, span float64 // of 180 angles with both ends, in radians
		warning     string
	}{
		{"0:180", "", 0, math.Pi, ""},
		{"90:-90", "", math.Pi / 2, -math.Pi, ""},
		{"0:720", "", 0, 4 * math.Pi, ""},
		{"0:3.12", "", 0, 3.12, ""},
		{"-pi:pi", "", -math.Pi, 2 * math.Pi, ""},
		{"0:4pi", "", 0, 4 * math.Pi, ""},
		{"292:295.14", "", 292, 3.14, ""},
		{"292:295.14", angles.Radians, 292, 3.14, ""},
		{"0:347.548376", "", 0, 347.548376, ""}, // golden-angle steps
		{"0:12", "", 0, 12, "--angle-unit deg"},
		{"0:20", "", 0, 20 * degree, "--angle-unit rad"},
		{"0:20deg", "", 0, 20 * degree, ""},
		{"0:179", angles.Radians, 0, 179, "--angle-unit deg"},
		{"0:3.12", angles.Degrees, 0, 3.12 * degree, "--angle-unit rad"},
	} {
		r, ok := angles.ParseRange(c.text)
		if !ok {
			t.Fatalf("%s is no range", c.text)
		}
		list, _ := r.List(180, true)
		got, err := list.Resolve(c.given)
		if err != nil || math.Abs(got.Radians[0]-c.first) > 1e-9 || math.Abs(got.Radians[179]-c.first-c.span) > 1e-9 ||
			!strings.Contains(got.Warning, c.warning) || (got.Warning == "") != (c.warning == "") {
			t.Errorf("%s: got %s, %g to %g, the warning %q, %v", c.text, got.Source, got.Radians[0], got.Radians[179], got.Warning, err)
		}
	}
	for _, text := range []string{"180", "0:", "0:180:1:1", "a.h5:/theta", "0deg:3rad", `C:\angles.txt`} {
		if _, ok := angles.ParseRange(text); ok {
			t.Errorf("%s passes for a range", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range texts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, ok := angles.ParseRange(text); ok {
			if list, err := r.List(3, true); strings.Count(text, ":") == 1 && (err != nil || len(list.Values) != 3) {
				t.Fatal("a range gave the wrong number of angles")
			}
		}
		list, err := angles.Parse("a.txt", text)
		if err != nil {
			return
		}
		if len(list.Values) == 0 || len(list.Lines) != len(list.Values) {
			t.Fatalf("got %+v", list)
		}
		if got, err := list.Resolve(""); err == nil && slices.ContainsFunc(got.Radians, math.IsNaN) {
			t.Fatalf("got %v", got.Radians)
		}
	})
}
