package correct_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/recon"
)

// withLength returns settings that smooth over that many pixels.
func withLength(pixels float64) correct.Paganin {
	p := correct.Paganin{DeltaBeta: 100, Energy: 25, Distance: 10, PixelSize: 1}
	p.PixelSize = p.Length() / pixels
	return p
}

func retrieve(p correct.Paganin, src []float32, columns int) []float32 {
	rows, dst := len(src)/columns, make([]float32, len(src))
	must(must(correct.NewPhaseFilter(p, rows, columns)).Apply(dst, src, nil, 0, rows))
	return dst
}

func rotate(tilt, center float64, src []float32, columns int) []float32 {
	rows, dst := len(src)/columns, make([]float32, len(src))
	return must(dst, must(correct.NewRotation(tilt, center, rows, columns)).Apply(dst, src, 0, rows))
}

func TestPaganinRecoversACylinderWithFringes(t *testing.T) {
	// The wave is propagated on a grid eight times finer than the detector's.
	const radius, pixel, mu = 150, 1e-4, 2.0 // pixels, cm, 1/cm
	line := inPython(t, nil, "1", `
wavelength, distance, pixel, mu = 12.39842e-8 / 25, 5.0, 1e-4, 2.0
t = (np.arange(8192) - 4095.5) * pixel / 8
thickness = 2 * np.sqrt(np.maximum(0, (150 * pixel)**2 - t**2))
wave = np.exp(-mu * thickness / 2 * (1 + 500j))
wave = np.fft.ifft(np.fft.fft(wave) * np.exp(-1j * np.pi * wavelength * distance * np.fft.fftfreq(8192, pixel / 8)**2))
x = -np.log((abs(wave)**2).reshape(-1, 8).mean(1))[256:768]`)
	if fringe := slices.Min(line); fringe > -0.1 {
		t.Fatalf("the brightest fringe is only %g", fringe)
	}
	for _, rows := range []int{1, 40} {
		after := retrieve(correct.Paganin{DeltaBeta: 500, Energy: 25, Distance: 5, PixelSize: pixel}, slices.Repeat(line, rows), 512)
		slice := scan{slices.Repeat(after[:512], 720), recon.EvenAngles(720, math.Pi), 512}.slice(t)
		inside, rim := meanWithin(slice, 0, 0, 0.9*radius)/pixel, meanWithin(slice, radius-8, 0, 3)/pixel
		t.Logf("%d rows: %.4f inside, %.4f at the rim, of %g", rows, inside, rim, mu)
		if math.Abs(inside/mu-1) > 0.03 || math.Abs(rim/mu-1) > 0.03 {
			t.Errorf("%d rows: %g inside and %g at the rim, want %g", rows, inside, rim, mu)
		}
	}
}

func TestPaganinInTilesEqualsOneLargeTransform(t *testing.T) {
	for _, c := range []struct {
		rows, columns int
		length        float64
	}{{300, 530, 2}, {450, 37, 0.7}, {135, 160, 30}, {2, 300, 5}, {70, 1100, 9}} {
		src := scan{samples: uniform(c.rows * c.columns), columns: c.columns}.changed(func(row, k int, x float32) float32 {
			return x/10 + float32((row/50+k/70)%2)
		})
		want := inPython(t, src.samples, fmt.Sprint(c.columns), fmt.Sprintf(`
wide = np.pad(np.exp(-x), 500, 'edge')
k2 = np.add.outer(*[(2 * np.pi * np.fft.fftfreq(n))**2 for n in wide.shape])
x = -np.log(np.fft.ifft2(np.fft.fft2(wide) / (1 + %g**2 * k2)).real[500:-500, 500:-500])`, c.length))
		if most := largestDifference(retrieve(withLength(c.length), src.samples, c.columns), want); most > 1e-4 {
			t.Errorf("%+v: differs by %g", c, most)
		}
	}
}

func TestPaganinCountsSamplesWithoutBeam(t *testing.T) {
	src, dst := slices.Repeat([]float32{80}, 100), make([]float32, 100)
	dark := must(must(correct.NewPhaseFilter(withLength(1), 1, 100)).Apply(dst, src, nil, 0, 1))
	if dark != 100 || slices.Min(dst) != 16 || slices.Max(dst) != 16 {
		t.Errorf("%d samples without beam: %v", dark, dst)
	}
}

func TestRotationSetsALeaningAxisUpright(t *testing.T) {
	const rows, columns, center = 101, 120, 50.3
	for _, tilt := range []float64{0.01, -0.2, 0.7} {
		// Two blobs lie beside the axis, which leans right as the row grows.
		draw := func(tilt float64) []float32 {
			return scan{samples: make([]float32, rows*columns), columns: columns}.changed(func(row, k int, _ float32) float32 {
				x, y := float64(k)-center, float64(row-50)
				across, along := x*math.Cos(tilt)-y*math.Sin(tilt), x*math.Sin(tilt)+y*math.Cos(tilt)
				return float32(math.Exp(-(across*across+(along-25)*(along-25))/32) + math.Exp(-((across-25)*(across-25)+along*along)/32))
			}).samples
		}
		if most := largestDifference(rotate(tilt, center, draw(tilt), columns), draw(0)); most > 3e-3 {
			t.Errorf("tilt %g: off by %g", tilt, most)
		}
	}
	if src := uniform(rows * columns); !slices.Equal(rotate(0, center, src, columns), src) {
		t.Error("no tilt changes the frame")
	}
}

func TestRowsDoNotDependOnTheOthersInACall(t *testing.T) {
	for _, shape := range [][2]int{{1, 1}, {3, 2}, {17, 33}, {430, 270}} {
		rows, columns := shape[0], shape[1]
		src := uniform(rows * columns)
		phase, rotation := must(correct.NewPhaseFilter(withLength(1.5), rows, columns)), must(correct.NewRotation(-0.1, 0.4, rows, columns))
		retrieved, rotated := retrieve(withLength(1.5), src, columns), rotate(-0.1, 0.4, src, columns)
		for _, height := range []int{1, 37, 178} {
			for start := 0; start < rows; start += max(height, rows/20) {
				stop := min(rows, start+height)
				dst := make([]float32, (stop-start)*columns)
				first, end := phase.Needs(start, stop)
				must(phase.Apply(dst, src[first*columns:end*columns], slices.Repeat([]float32{float32(math.NaN())}, phase.Scratch(start, stop)), start, stop))
				if !slices.Equal(dst, retrieved[start*columns:stop*columns]) {
					t.Fatalf("%v: phase rows %d:%d differ", shape, start, stop)
				}
				first, end = rotation.Needs(start, stop)
				if must(0, rotation.Apply(dst, src[first*columns:end*columns], start, stop)); !slices.Equal(dst, rotated[start*columns:stop*columns]) {
					t.Fatalf("%v: rotated rows %d:%d differ", shape, start, stop)
				}
			}
		}
	}
}
