package stream

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// rangeSlices is the number of whole slices from which the automatic range is decided.
const rangeSlices = 9

// NeedsRange reports whether the settings ask for integers, and leave their range open.
func NeedsRange(settings setting.Values) bool {
	return setting.Type.In(settings) != array.Float32 && setting.Range.AtPreset(settings)
}

// FindRange returns the values that an integer output is to hold: those of some fixed slices, with a margin
// for the others. It does not start unless the later passes fit the memory too.
func (s *Streamer) FindRange(ctx context.Context, on *device.Opened, later ...Pass) (setting.Interval, error) {
	r := s.recipe
	whole, err := r.PlanFor(r.WholeSlice())
	if err != nil {
		return setting.Interval{}, err
	}
	// Eight bits are too few to spend on a slice's outliers.
	outliers := 0
	if setting.Type.In(r.Settings) == array.Uint8 {
		outliers = whole.Pixels() / 10000
	}
	low, high := math.Inf(1), math.Inf(-1)
	measure := func(_ context.Context, made Made) error {
		for slice := range slices.Chunk(made.Samples, whole.Pixels()) {
			low = min(low, -largest(slice, -1, outliers))
			high = max(high, largest(slice, +1, outliers))
		}
		return nil
	}
	fixed := subset.Spread(rangeSlices, r.Scan.Projections.Info().Shape[1]/r.Selection.RowBin)
	pass := Pass{Task: "finding the range", Slices: fixed, Method: s.Method(on, whole), Sinks: []Sink{SinkFunc(measure)}}
	if err := s.Afford(append([]Pass{pass}, later...)...); err != nil {
		return setting.Interval{}, err
	}
	if _, err := s.Run(ctx, pass); err != nil {
		return setting.Interval{}, err
	}
	found := widened(low, high)
	s.observer.Note(fmt.Sprintf("range: %v (a guess from %s of the whole scan: --range sets another)",
		found, notice.Count(len(fixed), "slice")))
	return found, nil
}

// largest returns the largest of sign times each value, once that many larger ones are left out.
func largest(values []float32, sign float32, skip int) float64 {
	top := slices.Repeat([]float32{-math.MaxFloat32}, skip+1) // rising
	for _, value := range values {
		value *= sign
		if value > top[0] {
			at, _ := slices.BinarySearch(top, value)
			copy(top, top[1:at])
			top[at-1] = value
		}
	}
	return float64(top[0])
}

// widened adds a margin to a range. It keeps a few digits, so that what is printed can be given as --range.
func widened(low, high float64) setting.Interval {
	margin := float64(0.05 * (high - low))
	if margin == 0 {
		margin = max(1, math.Abs(high))
	}
	digits := 3 + max(0, len(strconv.FormatFloat(max(high, -low)/margin, 'f', 0, 64))-2)
	short := func(x float64) float64 {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits, 64), 64) // parses whatever was formatted
		return x
	}
	return setting.Interval{short(low - margin), short(high + margin)}
}

// TellClipped tells what an integer output of that many voxels has lost to its range.
func TellClipped(written output.Summary, settings setting.Values, voxels float64, observer notice.Observer) {
	const harmless = 0.1 // per cent
	if written.Clipped == 0 {
		return
	}
	percent := 100 * float64(written.Clipped) / voxels
	text := fmt.Sprintf("clipped %s (%.2g%%) to the range %v",
		notice.Count(written.Clipped, "voxel"), percent, setting.Range.In(settings))
	switch {
	case written.Needed != nil && setting.Range.Source(settings) == setting.Guessed:
		// However few they are, they may be the grain or the wire that the scan was made for.
		observer.Warn(notice.Clipped.Warningf(
			"%s, which was guessed, but the values reach from %.3g to %.3g: --range %v keeps them",
			text, written.Needed[0], written.Needed[1], widened(written.Needed[0], written.Needed[1])))
	case percent > harmless:
		observer.Warn(notice.Clipped.Warningf("%s; a wider --range keeps them", text))
	default:
		observer.Note(text)
	}
}
