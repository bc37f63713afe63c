package decide_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/testkit/beamline"
)

const cone = "geometry=cone source-axis=1m source-detector=2m pixel-size=0.1mm "

func withoutFields(a input.Arrays) input.Arrays {
	a.Flats, a.Darks = array.Array{}, array.Array{}
	return a
}

func TestEveryDecisionHasItsSource(t *testing.T) {
	scan := beamline.Head(90, 6, 96, 49.25)
	bare := withoutFields(scan)
	bare.Angles = nil
	half := bare
	half.Projections = bare.Projections.Slice(0, 0, 45, 1)
	for _, c := range []struct {
		scan    input.Arrays
		line    string
		sources map[*setting.Row]setting.Source
	}{
		{scan, "filter=hann", map[*setting.Row]setting.Source{
			setting.Filter.Row: setting.Given, setting.Size.Row: setting.Default, setting.Signal.Row: setting.Stated,
			setting.Center.Row: setting.Guessed, setting.SourceAxis.Row: setting.Unused, setting.RingSize.Row: setting.Unused,
		}},
		{bare, "center=middle rings=all", map[*setting.Row]setting.Source{
			setting.Center.Row: setting.Given, setting.Signal.Row: setting.Guessed, setting.Air.Row: setting.Guessed,
			setting.Angles.Row: setting.Guessed, setting.AngleUnit.Row: setting.Assumed, setting.RingSize.Row: setting.Default,
		}},
		{half, "", map[*setting.Row]setting.Source{setting.Angles.Row: setting.Assumed}},
		{scan, cone + "tilt=auto", map[*setting.Row]setting.Source{
			setting.CenterRow.Row: setting.Assumed, setting.SourceAxis.Row: setting.Given, setting.Tilt.Row: setting.Guessed,
		}},
	} {
		recipe := beamline.Recipe(t, c.scan, c.line)
		for row, want := range c.sources {
			if got := row.Source(recipe.Settings); got != want {
				t.Errorf("%s: %s has the source %d, want %d", c.line, row.Name, got, want)
			}
		}
	}
}

func TestTheAxisIsFound(t *testing.T) {
	recipe, said, err := beamline.Try(t, beamline.Head(90, 6, 96, 49.25), "")
	if err != nil || math.Abs(recipe.Center-49.25) > 0.1 || len(said.Warnings) > 0 {
		t.Errorf("got %+v, %v", said, err)
	}
}

func TestSlicesSelectTheBinsThatHoldTheirRows(t *testing.T) {
	scan := beamline.Head(20, 11, 32, 15.5)
	for line, want := range map[string][]int{
		"slices=2:9:3": {2, 5, 8}, "bin=2 slices=:": {0, 1, 2, 3, 4}, "bin=2 slices=3:7": {1, 2, 3}, "bin=2 slices=5": {2},
		"bin=2 slices=1::4": {0, 2, 4}, "bin=3 slices=::2": {0, 1, 2}, "bin=16 slices=7": {0},
	} {
		if got := beamline.Recipe(t, scan, line).Selection.Slices.Indices(); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
}

func TestGuessesIgnoreTheSelection(t *testing.T) {
	scan := withoutFields(beamline.Head(40, 30, 128, 63.5))
	whole := beamline.Recipe(t, scan, "").Settings
	part := beamline.Recipe(t, scan, "slices=29 views=3:9 columns=50:80 memory=1MiB").Settings
	air := setting.Air.Text(whole)
	if setting.Signal.In(whole) != "counts" || setting.Signal.In(part) != "counts" ||
		air == "" || setting.Air.Text(part) != air {
		t.Errorf("the whole has %v, and the part %v", whole.Decisions(), part.Decisions())
	}
}

func TestWarningsHaveTheirCodes(t *testing.T) {
	scan := beamline.Head(90, 6, 96, 47.5)
	for line, want := range map[string]notice.Code{
		"ring-size=5": notice.UnusedSetting, "columns=30:66 center=middle": notice.Truncated,
		"views=0:30 center=middle": notice.MissingAngles, "angles=0:180 center=middle": notice.WrongSpan,
		"signal=transmission": notice.UnusedData, cone + "center-row=40": notice.CenterRow,
	} {
		if _, said, err := beamline.Try(t, scan, line); err != nil || !slices.Contains(said.Codes, want) {
			t.Errorf("%s: got %q, want %s: %v", line, said.Codes, want, err)
		}
	}
}

func TestRefusalsNameTheRemedy(t *testing.T) {
	scan := beamline.Head(30, 4, 32, 15.5)
	for line, want := range map[string]string{
		"center=40": "give a column from 0 to 31", "slices=9": "stay within 0:4", "roi=0,0,40,8": "does not lie inside",
		"source-axis=1m": "add --geometry cone", "geometry=fan source-axis=1m": "--source-detector 900mm",
		"phase=paganin energy=9keV":  "--delta-beta 500 --propagation-distance",
		"offset-axis=true views=:15": "needs a full turn",
	} {
		if _, _, err := beamline.Try(t, scan, line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestAnUnknownSignalLeavesTheRestDecided(t *testing.T) {
	nothing := slices.Repeat([]float32{float32(math.NaN())}, 30*32)
	recipe, _, err := beamline.Try(t, input.Arrays{Projections: array.Of(nothing, [3]int{30, 1, 32})}, "bin=2")
	var undecided *decide.UndecidedError
	if !errors.As(err, &undecided) || len(undecided.Problems) != 1 || recipe.Extent() != [3]int{1, 16, 16} {
		t.Errorf("got %v", err)
	}
}

// describe returns all that is stored of a recipe.
func describe(t *testing.T, r *decide.Recipe) map[string]string {
	t.Helper()
	parts, err := r.Identity()
	decisions, unwritten := json.Marshal(r)
	if err = errors.Join(err, unwritten); err != nil {
		t.Fatal(err)
	}
	parts["decisions"] = string(decisions)
	return parts
}

func TestAMemoChangesNoDecisionAndNoMessage(t *testing.T) {
	scan := beamline.Recipe(t, beamline.Head(60, 24, 64, 30), "center=30").Scan
	var memo decide.Memo
	for _, line := range []string{
		"", "center=31", "filter=hann", "tilt=auto", "tilt=auto bin=2", "air=0:2", "air=0:2 rings=all", "dose=0,0,2,8", "tilt=90",
		"shifts=auto", "shifts=auto center=29", "hardening=auto", "hardening=auto slices=3", "views=0:50", "",
	} {
		var got [2]map[string]string
		for i, m := range []*decide.Memo{nil, &memo} {
			log := notice.NewLog(notice.Policy{}, notice.Silent{})
			recipe, err := m.Decide(t.Context(), scan, beamline.Settings(t, line), log)
			if err != nil {
				t.Fatal(err)
			}
			got[i] = describe(t, recipe)
			got[i]["said"] = fmt.Sprint(log.Messages(), recipe.Settings.Flags(func(*setting.Row) bool { return false }))
		}
		if !maps.Equal(got[0], got[1]) {
			t.Errorf("%s: got %v, want %v", line, got[1], got[0])
		}
	}
}

func BenchmarkDecide(b *testing.B) {
	scan := beamline.Head(256, 32, 2048, 1023.5)
	for b.Loop() {
		beamline.Recipe(b, scan, "")
	}
}
