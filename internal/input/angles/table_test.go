package angles_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/input/angles"
)

// scanTable describes a text for 181 views, one degree apart.
type scanTable struct {
	header string
	// line is a format whose arguments are the view, its angle in radians, a time, a reading that wobbles,
	// and the angle in milliradians.
	line   string
	choice string
	// refusal is a part of the error, or empty if the angles are to be read.
	refusal string
	// shuffled puts the lines in the order of their text.
	shuffled bool
}

func (s scanTable) text() string {
	var lines []string
	for i := range 181 {
		radians, wobble := float64(i)*math.Pi/180, float64(i%3)*0.01
		lines = append(lines, fmt.Sprintf(s.line+"\n", i, radians, 2.1*float64(i)+wobble, 10+wobble, 1000*radians))
	}
	if s.shuffled {
		slices.Sort(lines)
	}
	return s.header + "\n" + strings.Join(lines, "")
}

const several = "--angles a.txt:COLUMN"

var scanTables = []scanTable{
	{header: "Time (s) Angle (deg)", line: "%.1[3]f %[1]d"},
	{header: "Time [s] Angle [rad]", line: "%.1[3]f %[2]g"},
	{header: "Time (s)\tAngle (deg)", line: "%.1[3]f\t%[1]d"},
	{header: "time,angle (deg)", line: "%.0[3]f,%[1]d"},
	{header: "time,pos (deg)", line: "%.2[3]f,%[1]d"},
	{header: "time,stage\ns,mrad", line: "%.2[3]f,%[5]g"},
	{header: "tilt_angle,rotation", line: "%[4]g,%[1]d"},
	{header: "rotation_speed,angle", line: "%[3]g,%[1]d"},
	{header: "proton_charge,omega", line: "%[3]g,%[1]d"},
	{header: "temperature (°C),phi", line: "%[3]g,%[1]d"},
	{header: "theta_deg,theta_rad", line: "%[1]d,%.6[2]f"},
	{header: "angle (mrad)", line: "%[5]g"},
	{header: "angle (mdeg)", line: "%[1]d000"},
	{header: "# divergence 0.5 mrad", line: "%[1]d"},
	{header: "position,index", line: "%[2]g,%[1]d"},
	{header: "time,angle,file\ns,-,", line: "%[3]g,%[1]d,a"},
	{header: "frame,position", line: "%[1]d,%[2]g"},
	{line: "%[1]d %[2]g"},
	{line: "%[1]d %[1]d"},
	{line: "%[3]g %[1]d°"},
	{line: "p_%[1]d.tif 0.5 %[1]d"},
	{header: "file,angle", line: "p_%[1]d.tif,%[1]d", shuffled: true},
	{line: "run7_%[1]d.tif %[2]g", shuffled: true},
	{header: "frame;angle", line: "%[1]d;%[1]d", shuffled: true},
	{header: " TIME  TYPE  COUNTER\n",
		line: "Mon Jan 06 10:00:00 2020  Projection:  7%[1]d  angle: %[1]d.0  Monitor 3 before:  %.0[3]f"},
	{header: "TIME,TYPE,COUNTER,MONITOR",
		line: "Mon Jan 06 10:00:00 2020,Projection,7%[1]d,angle: %[1]d.0,Monitor 3 before: %.0[3]f"},
	{header: "start angle = 5\nangle step = 1", line: "t=%[3]g theta=%[5]g mrad tilt=%[4]g"},
	{header: "Start angle: 0\nEnd angle: 180", line: "%[1]d"},

	{header: "time,pos", line: "%.2[3]f,%[1]d", refusal: `column 1 "time", 0 to 378; column 2 "pos", 0 to 180`},
	{header: "time,pos", line: "%.0[3]f,%[1]d", refusal: several},
	{line: "%.2[3]f,%[1]d", refusal: several},
	{line: "%.0[3]f,%[1]d", refusal: several},
	{line: "%[1]d,%.2[3]f", refusal: several},
	{header: "index,position", line: "%[1]d,", refusal: several},
	{header: "index", line: "%[1]d", refusal: "counts its lines"},
	{header: "frame,time", line: "%[1]d,%.2[3]f", refusal: several},
	{header: "theta,phi", line: "%[1]d,%.2[3]f", refusal: several},
	{line: "theta: %[1]d phi: %.2[3]f", refusal: `"phi", 0 to 378; "theta", 0 to 180`},
	{header: "angle (turns)", line: "%[2]g", refusal: "degrees or radians"},
	{header: "file,angle\nflat_1.tif,0", line: "p_%[1]d.tif,%[1]d", shuffled: true, refusal: "order of the frames"},

	{header: "time,pos", line: "%.2[3]f,%[1]d", choice: "POS"},
	{line: "%.2[3]f,%[1]d", choice: "2"},
	{header: "theta,stage (mrad)", line: "%[3]g,%[5]g", choice: "stage"},
	{line: "theta: %.2[3]f motor: %[1]d", choice: "motor"},
	{header: "time,pos", line: "%.2[3]f,%[1]d", choice: "3", refusal: "no column 3"},
	{header: "time,pos", line: "%.2[3]f,%[1]d", choice: "angle", refusal: `named "angle"`},
}

func TestOnlyATablesWordsChooseItsColumn(t *testing.T) {
	for _, s := range scanTables {
		list, err := angles.ParseColumn("a.txt", s.text(), s.choice)
		var got angles.Resolved
		if err == nil {
			got, err = list.Resolve("")
		}
		switch {
		case s.refusal != "" && (err == nil || !strings.Contains(err.Error(), s.refusal)):
			t.Errorf("%+v: got %s and the error %v", s, got.Source, err)
		case s.refusal == "" && (err != nil || len(got.Radians) != 181 || got.Warning != ""):
			t.Errorf("%+v: got %d angles, the warning %q and the error %v", s, len(got.Radians), got.Warning, err)
		}
		for i, angle := range got.Radians {
			if math.Abs(angle-float64(i)*math.Pi/180) > 1e-12 {
				t.Errorf("%+v: view %d has %g radians, from %s", s, i, angle, got.Source)
				break
			}
		}
	}
}

func FuzzParseColumn(f *testing.F) {
	for _, s := range scanTables {
		f.Add(strings.Join(strings.SplitAfter(s.text(), "\n")[:6], ""), s.choice)
	}
	f.Fuzz(func(t *testing.T, text, choice string) {
		list, err := angles.ParseColumn("a.txt", text, choice)
		if err == nil && (len(list.Values) == 0 || len(list.Lines) != len(list.Values)) {
			t.Fatalf("got %+v", list)
		}
	})
}

func TestKeysBesideACounter(t *testing.T) {
	text, want := "", []float64{2, 1}
	want = append(want, make([]float64, 178)...)
	for i, key := range want {
		text += fmt.Sprintln(i, key)
	}
	if list, err := angles.ParseKeys("k.txt", text, ""); err != nil || !slices.Equal(list.Values, want) {
		t.Errorf("got %v, %v", list.Values, err)
	}
}
