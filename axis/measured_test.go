package axis

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/stack"
	"github.com/tomogl/tomogl/recon"
)

const data = "../../shared/data/"

// measured returns the attenuation of every row of a measured scan, from a column on.
func measured(t testing.TB, name string, options input.Options, signal recon.Signal, firstColumn int) Scan {
	t.Helper()
	if _, err := os.Stat(data); err != nil {
		t.Skip("the measured scans are not in", filepath.Clean(data))
	}
	file, err := input.Open(t.Context(), data+name, options)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := prepare.Reader{Projections: file.Projections, Signal: signal, Darks: file.Darks, RowsPerSlice: 1}
	if file.Flats != nil {
		reader.Flats, reader.Knots = []stack.Stack{file.Flats[0].Frames}, []prepare.Knot{{}}
	}
	var space prepare.Space
	defer space.Free()
	defer reader.Free()
	shape := file.Projections.Info().Shape
	raw, _, err := reader.Read(t.Context(), &space, stack.Range{Stop: shape[1]})
	if err != nil {
		t.Fatal(err)
	}
	all := make([]float32, shape[0]*shape[1]*shape[2])
	if _, err := cpu.Normalize(t.Context(), all, raw, 0); err != nil {
		t.Fatal(err)
	}
	scan := Scan{Columns: shape[2] - firstColumn, Angles: file.Angles}
	for line := range slices.Chunk(all, shape[2]) {
		scan.Sinograms = append(scan.Sinograms, line[firstColumn:]...)
	}
	return scan
}

func TestMeasuredScans(t *testing.T) {
	full, diamond := input.Options{Angles: "0:360", Endpoint: true}, input.Options{Angles: "-88.2:91.8", Endpoint: true}
	frames := diamond
	frames.Flats, frames.Darks = data+"tiff-scan/flat_00001.tiff", data+"tiff-scan/dark_00001.tiff"
	for _, c := range []struct {
		name        string
		options     input.Options
		signal      recon.Signal
		firstColumn int
		want        float64
	}{
		{"tooth.h5", input.Options{}, recon.Intensity, 0, 295.5},
		{"tooth-sinogram.tif", input.Options{}, recon.Attenuation, 0, 295.5},
		{"tooth-sinogram.tif", input.Options{}, recon.Attenuation, 220, 75.5},
		{"neutron-360.tif", full, recon.Intensity, 0, 245},
		{"neutron-360.tif", full, recon.Intensity, 205, 40},
		{"tiff-scan/tiffs", frames, recon.Intensity, 0, 85.6},
		{"transmission.mrc", diamond, recon.Intensity, 0, 85.6},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := find(t, measured(t, c.name, c.options, c.signal, c.firstColumn))
			t.Logf("%s: center %g +- %.2g, confidence %g, tilt %.3f +- %.3f degrees %v", c.name, r.Center, r.Error, r.Confidence, r.Tilt/degree, r.TiltError/degree, r.Tilted)
			if math.Abs(r.Center-c.want) > 1 || r.Doubt != "" {
				t.Errorf("want %g, without the doubt %q", c.want, r.Doubt)
			}
		})
	}
}

func TestMeasuredFanOf60DegreesIsDoubtful(t *testing.T) {
	scan := measured(t, "fan-60-degrees.npy", input.Options{Angles: "0:60", Endpoint: true}, recon.Attenuation, 0)
	scan.SourceDetector = 553.74 / 0.2
	if r := find(t, scan); r.Center != 279.5 || r.Doubt == "" {
		t.Errorf("center %g with doubt %q, want the middle and a doubt", r.Center, r.Doubt)
	}
}
