package shifts_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/input/shifts"
)

var tables = map[string][2]float64{ // the first view's shift
	"1.5,-2.0\n0.5,1.0\n":                    {1.5, -2},
	"1.5\n0.5\n":                             {1.5, 0},
	"dy\n1.5\n0.5\n":                         {0, 1.5},
	"angle,row,column\n0.0,1.5,2.5\n9,0,0\n": {2.5, 1.5},
	"1 3 -2\n2 0 0\n3 1 1\n":                 {3, -2},
	"1 0 0 1 3 -2\n1 0 0 1 0 0\n":            {-3, 2},
}

func TestTables(t *testing.T) {
	for text, want := range tables {
		table, err := shifts.Parse("a.txt", text)
		if err != nil || table.Moves[0] != (correct.Move{Shift: want}) {
			t.Errorf("%q: got %+v, %v", text, table, err)
		}
	}
}

func TestBadTablesAreRefusedByName(t *testing.T) {
	for text, phrase := range map[string]string{
		"": "a.xf", "1 0 0 1 0\n": "have 6", "1 0 0 -1 0 0\n": "mirrors", "1 0 0 1 nan 0\n": "a.xf", "1 0 0 1 0 0\n1 0\n": "a.xf",
	} {
		if _, err := shifts.Parse("a.xf", text); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q: got %v, want %q", text, err, phrase)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range tables {
		f.Add("a.csv", text)
		f.Add("a_TS.csv", text)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		table, err := shifts.Parse(name, text)
		if err != nil || table.Transforms {
			return
		}
		if slices.ContainsFunc(table.Moves, func(m correct.Move) bool { return math.IsNaN(m.Shift[0]) || math.IsNaN(m.Shift[1]) }) {
			t.Fatalf("got %v", table.Moves)
		}
		var written strings.Builder
		if err := shifts.Write(&written, table.Moves, 0); err != nil {
			t.Fatal(err)
		}
		if again, err := shifts.Parse("b.csv", written.String()); err != nil || !slices.Equal(again.Moves, table.Moves) {
			t.Fatalf("%v is written as %q, and read as %+v: %v", table.Moves, written.String(), again, err)
		}
	})
}
