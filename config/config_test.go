package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/setting"
)

func save(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// load returns the settings of a command with every flag, given a config file's name and text.
func load(t *testing.T, name, text string, args ...string) (setting.Values, error) {
	t.Helper()
	if name != "" {
		args = append(args, "--config", save(t, name, text))
	}
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	config.Bind(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	s, err := config.Load(flags)
	return setting.Values(s), err
}

func TestFlagsBeatVariablesWhichBeatTheFile(t *testing.T) {
	t.Setenv("TOMOGL_FILTER", "nonsense") // what is beaten is not even read
	t.Setenv("TOMOGL_PIXEL_SIZE", "2mm")
	t.Setenv("TOMOGL_BIN", "") // counts as not set
	const file = "filter: cosine\npixel-size: 1mm\nbin: 4\noverwrite: true\n"
	s, err := load(t, "a.yaml", file, "--filter", "parzen", "--overwrite=false")
	want := []string{"--bin=4", "--filter=parzen", "--pixel-size=2mm", "--overwrite=false"}
	if got := config.Settings(s).Flags(); err != nil || !slices.Equal(got, want) || setting.Pad.In(s) != "edge" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnErrorNamesWhereItsValueWasFound(t *testing.T) {
	expect := func(origin string, args ...string) {
		t.Helper()
		s, err := load(t, "a.yaml", "bin: 0\njson: true", args...)
		if err == nil || !strings.Contains(err.Error(), origin+` "0": give a whole number`) || !setting.JSON.In(s) {
			t.Errorf("got %v, want an error about %s beside the valid settings", err, origin)
		}
	}
	expect("a.yaml: bin")
	t.Setenv("TOMOGL_BIN", "0")
	expect("TOMOGL_BIN")
	expect("--bin", "--bin=0")
}

func TestOnlyBoundSettingsAreLoaded(t *testing.T) {
	t.Setenv("TOMOGL_CONFIG", save(t, "a.toml", "bin = 2\nfilter = 'hann'\nrings = 'all'\noutput = 'a.tif'"))
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	config.Bind(flags, "bin", "Corrections")
	flags.String("output", "", "the command's own")
	s, err := config.Load(flags)
	if err != nil || !slices.Equal(s.Flags(), []string{"--bin=2", "--rings=all"}) {
		t.Errorf("got %q, %v", s.Flags(), err)
	}
}

func TestACopyIsIndependent(t *testing.T) {
	t.Setenv("TOMOGL_FILTER", "hann") // which ReadFile does not see
	first, err := config.ReadFile(save(t, "a.json", `{"bin": 2}`))
	second := first
	if err := errors.Join(err, second.Set("bin", "3")); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(first.Flags(), []string{"--bin=2"}) || !slices.Equal(second.Flags(), []string{"--bin=3"}) {
		t.Errorf("got %q and %q", first.Flags(), second.Flags())
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := load(t, "", "", strings.Fields("--center=295.5 --roi=1,2,30,40 --slices=10:20 --overwrite "+
		"--range=-0.5:0.001 --angles=0:45 --views=3,7::2")...)
	if err != nil {
		t.Fatal(err)
	}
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
			for _, row := range setting.Table() {
				if row.Text(got) != row.Text(want) {
					t.Errorf("%s: %s is %s, want %s", name, row.Name, row.Text(got), row.Text(want))
				}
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
		active := regexp.MustCompile(`(?m)^#([a-z])`).ReplaceAllString(setting.Template(format), "$1")
		for text, want := range map[string]int{setting.Template(format): 0, active: len(setting.Table())} {
			s, err := load(t, "a."+format, text)
			if got := len(config.Settings(s).Flags()); err != nil || got != want {
				t.Errorf("the %s template gives %d settings, want %d: %v", format, got, want, err)
			}
		}
	}
}

func FuzzReadFile(f *testing.F) {
	f.Add(uint(0), "roi: [1, 2, 030, 4]\n---\nbin: 2")
	f.Add(uint(1), "views = [3, '7::2']")
	f.Add(uint(2), `{"range": [-0.5, 1e-3]}`)
	f.Fuzz(func(t *testing.T, format uint, text string) {
		name := []string{"a.yaml", "a.toml", "a.json"}[format%3]
		if _, err := config.ReadFile(save(t, name, text)); err != nil && !strings.Contains(err.Error(), name) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
