package config

import (
	"flag"
	"image"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
)

var update = flag.Bool("update", false, "write docs/settings.md")

func TestTheSettingsPageIsCurrent(t *testing.T) {
	const page = "../docs/settings.md"
	if *update {
		if err := os.WriteFile(page, []byte(Markdown()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if text, err := os.ReadFile(page); err != nil || string(text) != Markdown() {
		t.Errorf("%s is stale (%v): run go test ./config -update", page, err)
	}
}

// load returns the settings of a command with every flag, given a config file's name and text.
func load(t *testing.T, name, text string, args ...string) (*Settings, error) {
	t.Helper()
	if name != "" {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		args = append(args, "--config", path)
	}
	cmd := &cobra.Command{}
	Bind(cmd, Input, Selection, Slice, Corrections, Output, Machine, Messages, Shards, Slurm)
	if err := cmd.ParseFlags(args); err != nil {
		t.Fatal(err)
	}
	return Load(cmd)
}

func TestFlagsBeatVariablesWhichBeatTheFile(t *testing.T) {
	t.Setenv("TOMOGL_FILTER", "hann")
	t.Setenv("TOMOGL_PIXEL_SIZE", "2mm")
	s, err := load(t, "a.yaml", "filter: cosine\npixel-size: 1mm\nbin: 4\noverwrite: true\n", "--filter", "parzen", "--overwrite=false")
	if err != nil || s.Filter != "parzen" || s.PixelSize != 0.2 || s.Bin != 4 || s.Overwrite || s.Pad != "edge" {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	center := 295.5
	want := Defaults()
	want.Center, want.Region, want.Slices, want.Overwrite = &center, image.Rect(1, 2, 31, 42), Span{10, 20, 1}, true
	want.Range, want.Angles, want.Views = &[2]float64{-0.5, 1e-3}, "0:45", []Span{{3, 4, 1}, {7, -1, 2}}
	for name, text := range map[string]string{
		"a.yaml": "# mine\ncenter: 295.5\nroi: [1, 2, 030, 0040]\nslices: 10:20\noverwrite: yes\nrange: [-0.5, 1e-3]\nangles: 0:45\nviews:\n - 3\n - 7::2\nflats:\n",
		"b.YML":  "---\nCenter: 295,5\n---\nroi: 1, 2, 30, 40\nslices: '10:20'\noverwrite: True\nrange: -0.5:0.001\nangles: \"0:45\"\nviews: 3,7::2\n---\n",
		"c.toml": "center = 295.5\nroi = [1, 2, 30, 40]\nslices = '10:20'\noverwrite = true\nrange = [-0.5, 0.001]\nangles = '0:45'\nviews = [3, '7::2']\n",
		"d.json": `{"center": 295.5, "roi": [1, 2, 30, 40], "slices": "10:20", "overwrite": true,` + "\n" +
			`"range": [-0.5, 1e-3], "angles": "0:45", "views": "3,7::2", "air": null}`,
	} {
		windows := strings.ReplaceAll(text, "\n", "\r\n")
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		for _, saved := range []string{text, "\ufeff" + windows, wide} {
			got, err := load(t, name, saved)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if got.given = want.given; !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"a.yaml", "centre: 3", `"centre"; did you mean "center"`},
		{"a.yaml", "pixel_size: 3um", `did you mean "pixel-size"`},
		{"a.toml", "[recon]\nfilter = 'hann'", `move "filter" out of "recon"`},
		{"a.toml", "bin = 2\nfilter = hann", "line 2"},
		{"a.yaml", "filter: han", `a.yaml: filter "han": use one of`},
		{"a.yaml", "angles: [0, 180]", "not a list"},
		{"a.yaml", "bin: 2\nbin: 3", "line 2"},
		{"a.json", "[1]", "not valid JSON"},
		{"a.json", "{\n\"bin\": 2,\n}", "line 3"},
		{"a.ini", "bin=2", "must end in"},
	} {
		if _, err := load(t, c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestEveryLineOfTheTemplateIsValid(t *testing.T) {
	for _, format := range []string{"yaml", "toml"} {
		if s, err := load(t, "a."+format, Template(format)); err != nil || len(s.given) != 0 {
			t.Errorf("the %s template sets %v: %v", format, s, err)
		}
		active := regexp.MustCompile(`(?m)^#([a-z])`).ReplaceAllString(Template(format), "$1")
		if s, err := load(t, "a."+format, active); err != nil || len(s.given) != len(table) {
			t.Errorf("the %s template without its comment signs: %v", format, err)
		}
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		name, value string
		got         func(*Settings) any
		want        any
	}{
		{"memory", "256MiB", func(s *Settings) any { return s.Memory }, int64(256 << 20)},
		{"memory", "1.5 G", func(s *Settings) any { return s.Memory }, int64(3 << 29)},
		{"memory", "2gb", func(s *Settings) any { return s.Memory }, int64(2e9)},
		{"pixel-size", "0.65um", func(s *Settings) any { return s.PixelSize }, 6.5e-5},
		{"pixel-size", "650 nm", func(s *Settings) any { return s.PixelSize }, 6.5e-5},
		{"pixel-size", "0,65µm", func(s *Settings) any { return s.PixelSize }, 6.5e-5},
		{"pixel-size", "6.5e-7m", func(s *Settings) any { return s.PixelSize }, 6.5e-5},
		{"slices", "7", func(s *Settings) any { return s.Slices }, Span{7, 8, 1}},
		{"slices", "::3", func(s *Settings) any { return s.Slices }, Span{0, -1, 3}},
		{"filter", "Hann", func(s *Settings) any { return string(s.Filter) }, "hann"},
	} {
		s := Defaults()
		if err := s.Set(c.name, c.value); err != nil || c.got(s) != c.want {
			t.Errorf("%s %s: got %v, %v", c.name, c.value, c.got(s), err)
		}
	}
	for name, values := range map[string][]string{
		"memory": {"256", "0MiB", "-1G", "lots", "1e30GiB"}, "pixel-size": {"0.65", "0um", "1 furlong"},
		"slices": {"5:5", "-1", "1:2:0", "1:2:3:4", "a", "1,2", ""}, "center": {"nan", "inf", "1,024"},
		"roi": {"1,2,3", "0,0,0,5", "-1,0,5,5"}, "range": {"1:1", "2:1", "1"}, "cutoff": {"0", "1.5"}, "bin": {"0", "1.5"}, "threads": {"-2"},
	} {
		for _, value := range values {
			if Defaults().Set(name, value) == nil {
				t.Errorf("%s accepts %q", name, value)
			}
		}
	}
}

func TestFormattedSizesAreEnough(t *testing.T) {
	for _, size := range []int64{1, 1025, 1 << 20, 1<<20 + 1, 10<<30 + 1, 1 << 45} {
		if back, err := parseBytes(FormatBytes(size)); err != nil || back < size || back > 2*size+1024 {
			t.Errorf("%d became %s, which is %d: %v", size, FormatBytes(size), back, err)
		}
	}
}

func FuzzSet(f *testing.F) {
	for i, entry := range table {
		f.Add(uint(i), entry.sample())
	}
	f.Fuzz(func(t *testing.T, i uint, value string) {
		s := Defaults()
		if s.Set(table[i%uint(len(table))].name, value) != nil {
			return
		}
		if span, err := s.Slices.Within(100, "rows"); err == nil && (span.Len() < 1 || span.At(span.Len()-1) >= 100) {
			t.Errorf("%q selects %v", value, span)
		}
	})
}
