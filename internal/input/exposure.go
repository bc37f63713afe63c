package input

import (
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
)

// exposures holds the seconds for which each frame was exposed, or one time for all. It is empty if they are unknown.
type exposures []float64

// sameExposure is the relative difference between two times that a camera's clock alone may cause.
const sameExposure = 0.002

// readExposures reads a dataset of times. Without a unit they are seconds, which is right enough for a ratio.
func readExposures(f *hdf5.File, dataset string) exposures {
	times, scale := f.Value(dataset).Numbers, units.Seconds(unitOf(f, dataset))
	if scale == 0 {
		scale = 1
	}
	for i := range times {
		times[i] = shortest(times[i]) * scale
	}
	return times
}

// of returns the times of some frames among all. It is empty unless each of them has one.
func (e exposures) of(chosen []int, frames int) exposures {
	var times exposures
	switch len(e) {
	case 1:
		times = e
	case frames:
		for _, frame := range chosen {
			times = append(times, e[frame])
		}
	}
	if slices.ContainsFunc(times, func(t float64) bool { return !usable(t) }) {
		return nil
	}
	return times
}

// mean returns the exposure of the frames' average, or 0.
func (e exposures) mean() float64 {
	var sum float64
	for _, t := range e {
		sum += t
	}
	return units.Tidy(sum / float64(max(len(e), 1)))
}

func differ(a, b float64) bool { return a > 0 && b > 0 && math.Abs(a/b-1) > sameExposure }

// viewExposure returns the views' exposure, or 0. It tells of the differences that are not evened out.
func (o *opener) viewExposure(views exposures, darks float64) float64 {
	const visible = 1.02 // the ratio of two views' exposures that draws streaks
	if len(views) == 0 {
		return 0
	}
	least, most, mean := slices.Min(views), slices.Max(views), views.mean()
	if most > visible*least && !o.options.Levelled {
		o.warn(notice.Uncalibrated, "%s says that its views were exposed for %g to %g s, which is not evened out: "+
			"--air levels each view by columns that see only air", o.input.path, least, most)
	}
	if differ(mean, darks) && o.options.Darks == "" {
		o.note(fmt.Sprintf("the darks were exposed for %g s and the views for %g s: "+
			"they are taken for the camera's offset, which does not grow with time", darks, mean))
	}
	return mean
}

// gain returns the factor that brings the average of some flats to the views' exposure, or 0 if they need none.
func (o *opener) gain(group []flats, views float64) float64 {
	var times exposures
	for _, f := range group {
		if f.exposure == 0 {
			return 0
		}
		times = append(times, slices.Repeat(exposures{f.exposure}, f.frames.Shape[0])...)
	}
	own := times.mean()
	if !differ(views, own) {
		return 0
	}
	o.note(fmt.Sprintf("the flats were exposed for %g s and the views for %g s, "+
		"so the flats less the dark are multiplied by %.6g", own, views, views/own))
	return views / own
}
