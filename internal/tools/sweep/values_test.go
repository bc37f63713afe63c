package sweep_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/tools/sweep"
)

var sweeps = map[string]string{
	"center=1:1.3:0.1": "1 1.1 1.2 1.3", "--tilt=0.2:-0.2:0.2": "0.2 0 -0.2", "Delta_Beta=10, 1e3,": "10 1e3",
	"pixel-size=1:2:0.5um": "1um 1.5um 2um", "hardening=0.1,0.01;none": "0.1,0.01 none", "angles=../a.txt,b.txt": "../a.txt b.txt",
}

func TestValues(t *testing.T) {
	for text, want := range sweeps {
		s, err := sweep.Parse(text, "trials")
		var got []string
		for _, trial := range s.Trials {
			got = append(got, trial.Value)
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range sweeps {
		f.Add(text)
	}
	f.Add("290:300:0.5")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := sweep.Parse(text, "trials")
		if err != nil {
			if s, _, err = sweep.Centers(text, "trials"); err != nil {
				return
			}
		}
		if len(s.Trials) == 0 {
			t.Fatal("there is no trial")
		}
		for i, trial := range s.Trials {
			if filepath.Dir(trial.Path) != "trials" || i > 0 && trial.Path <= s.Trials[i-1].Path {
				t.Fatalf("trial %d goes to %s", i, trial.Path)
			}
		}
	})
}
