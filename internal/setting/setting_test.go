package setting

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/recon"
)

var update = flag.Bool("update", false, "write docs/reference/settings.md, and the table of docs/reference/warnings.md")

func checkPage(t *testing.T, page string, current func(old string) string) {
	t.Helper()
	text, err := os.ReadFile(page)
	switch want := current(string(text)); {
	case err != nil:
		t.Fatal(err)
	case *update:
		if err := os.WriteFile(page, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	case string(text) != want:
		t.Errorf("%s is stale: run go test ./internal/setting -update", page)
	}
}

func TestTheGeneratedPagesAreCurrent(t *testing.T) {
	checkPage(t, "../../docs/reference/settings.md", func(string) string { return Markdown() })
	checkPage(t, "../../docs/reference/warnings.md", func(old string) string {
		prose, _, _ := strings.Cut(old, "| Code |")
		return prose + notice.Markdown()
	})
}

func given(t *testing.T, pairs ...string) (v Values) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		var err error
		if v, err = v.With(pair[0], pair[1]); err != nil {
			t.Fatal(err)
		}
	}
	return v
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		row   *Row
		value string
		want  any
	}{
		{Memory.Row, "256MiB", int64(256 << 20)},
		{PixelSize.Row, "650 nm", Pixel{Width: 6.5e-5}},
		{PixelSize.Row, "None", NoPixel},
		{PixelSize.Row, "1mm, 2 mm", Pixel{0.1, 0.2}}, {PixelSize.Row, "1mm,1000um", Pixel{Width: 0.1}},
		{Pitch.Row, "-2.5mm", Length(-0.25)}, {Pitch.Row, "0", Length(0)}, {StageOffset.Row, "+3cm", Length(3)},
		{Origin.Row, "(1.5, -2cm, 0)", Point{[3]float64{1.5, -20, 0}, true}},
		{Slices.Row, "7", Span{7, 8, 1}},
		{Slices.Row, "::3", Span{0, -1, 3}},
		{Filter.Row, "Hann", recon.Hann},
		{Center.Row, "Middle", Number{Word: Middle}},
		{Tilt.Row, "-0", Number{}},
	} {
		if got := given(t, c.row.Name, c.value).entry(c.row).value; got != c.want || fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%s %s: got %v, want %v", c.row.Name, c.value, got, c.want)
		}
	}
	for name, values := range map[string][]string{
		"memory": {"256"}, "pixel-size": {"0.65", "0.1,0.2mm", "1mm,"}, "pitch": {"3", "--3mm"}, "origin": {"1,2", "1,2,3,4", "1,2,nan"}, "accept": {"repaired,", "repared"},
		"slices": {"5:5", "-1", "1:2:0", "1:2:3:4", "a", "1,2", ""}, "center": {"nan", "inf", "1,024"},
		"roi": {"1,2,3", "0,0,0,5", "-1,0,5,5"}, "range": {"1:1", "2:1", "1"}, "cutoff": {"0", "1.5"},
		"bin": {"0", "1.5"}, "threads": {"-2"},
	} {
		for _, value := range values {
			if _, err := (Values{}).With(name, value); err == nil {
				t.Errorf("%s accepts %q", name, value)
			}
		}
	}
}

func TestFlagsRepeatWhatTheInputDoesNotState(t *testing.T) {
	before := given(t, "center", "auto", "size", "auto", "pixel-size", "auto", "center-row", "3")
	v := Center.Set(before, Number{Value: 12.25}, Guessed)
	v = Axes.Set(v, "angle,column", Assumed)
	v = Signal.Set(v, "counts", Stated) // which spares a search
	v = PixelSize.Set(v, Pixel{Width: 1e-4}, Stated)
	v = CenterRow.Drop(Size.Complete(v, 64))
	want := []string{"--axes=angle,column", "--signal=counts", "--center=12.25", "--size=auto"}
	for _, values := range []Values{v, v.Repeat()} {
		if got := values.Flags(func(*Row) bool { return false }); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if Center.In(before).Word != Auto || Size.In(v.Repeat()) != 0 || !Center.Given(v.Repeat()) {
		t.Error("values changed, or their repeat keeps more than their flags")
	}
}

// Go puts off a declaration that needs a later one, which would move its row.
func TestAGroupsRowsStandTogether(t *testing.T) {
	var groups []Group
	for _, row := range Table() {
		groups = append(groups, row.Group)
	}
	groups = slices.Compact(groups)
	if distinct := slices.Compact(slices.Sorted(slices.Values(groups))); len(distinct) != len(groups) {
		t.Errorf("the table goes through %q", groups)
	}
}

func FuzzWith(f *testing.F) {
	for i, row := range table {
		f.Add(uint(i), row.Sample())
	}
	f.Fuzz(func(t *testing.T, i uint, value string) {
		v, err := Values{}.With(table[i%uint(len(table))].Name, value)
		if err != nil {
			return
		}
		if span, err := Slices.In(v).Within(100, "rows"); err == nil && (span.Len() < 1 || span.At(span.Len()-1) >= 100) {
			t.Errorf("%q selects %v", value, span)
		}
	})
}
