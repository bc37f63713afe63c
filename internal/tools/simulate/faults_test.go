package simulate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/tools/simulate"
)

func FuzzParseFaults(f *testing.F) {
	f.Add(strings.Join(simulate.FaultNames(), ","))
	f.Add("Motion=0.5, rings=1e-2")
	f.Add("spots=nan")
	f.Fuzz(func(t *testing.T, text string) {
		faults, _ := simulate.ParseFaults(strings.Split(text, ","))
		for name, strength := range faults {
			if !slices.Contains(simulate.FaultNames(), name) || !(strength > 0 && strength <= 100) {
				t.Fatalf("got %v", faults)
			}
		}
	})
}
