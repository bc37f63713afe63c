package main

import (
	"math"
	"os"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/tools/phantom"
)

func TestStrictEndsEveryCommandAtAWarning(t *testing.T) {
	w := newWorkplace(t)
	w.sinogram("wide.npy", phantom.Disc(30, 0, 50), func(_ int, p float64) float64 { return p / 100 })
	const scan = "wide.npy --signal attenuation --strict"
	for _, line := range []string{
		"recon -o out.npy --backend cpu --center 63.5", "info --center 63.5", "center",
		"compare --backend cpu --center 63.5", "submit -o v/ --dry-run --center 63.5",
	} {
		w.expect(2, line+" "+scan, "[truncated]", "--accept ")
		if w.exists("out.npy") || w.exists("v") {
			t.Errorf("%s left an output", line)
		}
		w.expect(0, line+" "+scan+" --accept truncated,no-gpu-compared,doubtful-center,air-level")
		_ = os.Remove(w.path("out.npy"))
	}
	w.expect(0, "submit -o v/ --dry-run --center 63.5 --accept truncated "+scan, "--strict=true", "--accept=truncated")
	w.expect(2, "info wide.npy --accept truncate", `did you mean "truncated"`)
}

func TestCodesStandBesideWarnings(t *testing.T) {
	w := newWorkplace(t)
	w.sinogram("a.npy", phantom.Disc(30, 0, 50), func(i int, p float64) float64 {
		if i == 1000 {
			return math.NaN()
		}
		return p / 100
	})
	const line = "a.npy --signal attenuation --center 63.5"
	m := w.recon(line)
	if !slices.Equal(m.Codes, []notice.Code{"truncated", "repaired"}) || len(m.Warnings) != 2 || !m.warns("repaired 1") {
		t.Errorf("got %q for %q", m.Codes, m.Warnings)
	}
	m = w.recon(line + " --accept truncated")
	if !slices.Equal(m.Codes, []notice.Code{"repaired"}) || len(m.Warnings) != 1 {
		t.Errorf("with --accept, got %q for %q", m.Codes, m.Warnings)
	}
}
