package output

import (
	"context"
	"math"
	"os"
	"testing"

	"github.com/tomogl/tomogl/array"
)

func TestAnOpenRangeGivesTheFilesOfTheRangeThatHoldsAll(t *testing.T) {
	eachFormat(t, func(t *testing.T, dir, name string) {
		spec, samples := testSpec(in(dir, name), resumeShape, array.Uint8), noise(resumeShape, 1)
		samples[3], samples[len(samples)-1] = -2, 18
		spec.Range = [2]float64{-3, 19}
		files, want := unbroken(t, spec, name, samples)

		spec.Range = [2]float64{}
		interrupt(t, spec, samples)
		w := create(t, spec)
		wantDone(t, w, 0, 1, 2, 3, 6, 7)
		for k, done := range w.Done() {
			if !done {
				writeSlices(t, w, samples, k, k+1)
			}
		}
		ctx, stop := context.WithCancel(t.Context())
		w.job.Progress = func(string, int, int) { stop() }
		_, err := w.Commit(ctx)
		refused(t, err, "canceled")
		must(t, w.Close())

		got := finish(t, create(t, spec), samples)
		if got.Range != want.Range || got.SHA256 != want.SHA256 || got.Resumed != resumeShape[0] {
			t.Errorf("got %+v, want %+v with every slice resumed", got, want)
		}
		sameFiles(t, snapshot(t, dir), files)
	})
}

func TestASliceThatIsDamagedWhileItWaitsIsNotRounded(t *testing.T) {
	spec, samples := testSpec(in(t.TempDir(), "v.raw"), small, array.Uint16), noise(small, 1)
	spec.Range = [2]float64{}
	w := create(t, spec)
	writeSlices(t, w, samples, 0, small[0])
	other, err := os.ReadFile(spec.Path + ".partial/floats/slice_00009.tif")
	must(t, err)
	put(t, spec.Path+".partial/floats/slice_00007.tif", string(other))
	_, err = w.Commit(t.Context())
	refused(t, err, "slice 0 was damaged")
}

func TestTheRangeIsAlwaysUsable(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for want, samples := range map[[2]float64][]float32{
		{-1, 21}: {nan, 0, inf, 20, -inf}, {-1, 1}: {nan}, {0, 10}: {5, 5},
	} {
		if got := NoExtremes().With(samples).Range(array.Uint16, ""); got != want {
			t.Errorf("%v gives %v, want %v", samples, got, want)
		}
	}
}
