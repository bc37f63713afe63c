package output

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"
	"sync"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/output/record"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// An integer output without a range cannot be rounded before its last slice is known. Until then its slices wait in
// the work folder as a folder of float32 TIFFs, which is resumed and shared among shards like any other.

// Extremes are the least and the greatest of some samples.
type Extremes [2]float32

// NoExtremes returns those of no samples.
func NoExtremes() Extremes { return Extremes{math.MaxFloat32, -math.MaxFloat32} }

// With returns the extremes with those of some more samples. Infinities and NaN are left out.
func (e Extremes) With(samples []float32) Extremes {
	low, high := e[0], e[1]
	for _, v := range samples { // min and max would pass a NaN on
		if v < low && v >= -math.MaxFloat32 {
			low = v
		}
		if v > high && v <= math.MaxFloat32 {
			high = v
		}
	}
	return Extremes{low, high}
}

// Join returns the extremes of both sets of samples.
func (e Extremes) Join(other Extremes) Extremes {
	return Extremes{min(e[0], other[0]), max(e[1], other[1])}
}

// Range adds a margin to the extremes of values in some unit, for integers of some type. It keeps a few digits, so that
// what is printed can be given as --range. Hounsfield units are stored as they are where int16 holds them, since some viewers apply no scale.
func (e Extremes) Range(kind array.Type, unit string) [2]float64 {
	if e[0] > e[1] {
		e = Extremes{}
	}
	if kind == array.Int16 && unit == header.Hounsfield && e[0] >= math.MinInt16 && e[1] <= math.MaxInt16 {
		return [2]float64{math.MinInt16, math.MaxInt16}
	}
	low, high := float64(e[0]), float64(e[1])
	margin := float64(0.05 * (high - low))
	if margin == 0 {
		margin = max(1, math.Abs(high))
	}
	digits := 3 + max(0, len(strconv.FormatFloat(max(high, -low)/margin, 'f', 0, 64))-2)
	short := func(x float64) float64 {
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits, 64), 64) // parses whatever was formatted
		return x
	}
	return [2]float64{short(low - margin), short(high + margin)}
}

// lacksRange reports whether the output is of integers whose range is not known yet.
func (s Spec) lacksRange() bool { return s.integer() && s.Range == [2]float64{} }

// held returns the job of the slices as they are first stored: j itself, unless it lacks its range.
func (j *job) held() *job {
	if !j.lacksRange() {
		return j
	}
	floats := *j
	floats.Type, floats.format, floats.Digest = array.Float32, tiffFolder, false
	return &floats
}

// rangePart is the name of the range in an identity.
const rangePart = "output range"

func rangeOf(identity map[string]string) (limits [2]float64, ok bool) {
	_, err := fmt.Sscanf(identity[rangePart], "[%g %g]", &limits[0], &limits[1])
	return limits, err == nil
}

// inheritRange takes the range of the unfinished run that this one is to continue. Earlier versions
// guessed one from a few slices before they began, and their stored slices are already rounded to it.
func (j *job) inheritRange() {
	afresh := j.Overwrite && !j.Resume && j.Shard.Count == 0
	if !j.lacksRange() || afresh {
		return
	}
	_, earlier, _ := j.readPlan() // inspect reports what cannot be read
	if earlier.Shards == 0 && j.Shard.Count == 0 {
		single, _ := j.interrupted()
		earlier = single.Header
	}
	if limits, ok := rangeOf(earlier.Identity); ok && !earlier.RangeGiven {
		j.Range = limits
	}
}

// StoredRange returns the range of the integers in the unfinished output at path, or else in the finished one.
func StoredRange(path string) (limits [2]float64, ok bool) {
	if u, _ := Pending(path); u != nil {
		return rangeOf(u.Identity)
	}
	if d, _ := Describe(path); len(d.Range) == 2 {
		return [2]float64(d.Range), true
	}
	return limits, false
}

// round settles the range, and makes the output's integers of the float32 slices that wait for it.
// Those stay until the output has its name, so a run that is stopped here loses none.
func (w *Writer) round(ctx context.Context) error {
	floats, waiting, all := w.store, w.entries, NoExtremes()
	for _, entry := range waiting {
		all = all.Join(entry.Extremes)
	}
	w.job.Range, w.entries = all.Range(w.job.Type, w.job.Unit), make([]record.Slice, len(waiting))
	w.hold(w.job)
	if err := w.store.Open(w.storePath(), true); err != nil {
		return err
	}
	var counting sync.Mutex
	done := 0
	return w.each(ctx, len(waiting), func(k int, buffer *scratch) error {
		p, err := floats.Plane(k, false)
		if err != nil {
			return err
		}
		defer p.Close()
		var crc uint32
		w.entries[k], err = w.writeSlice(k, buffer, func(at, n int) ([]float32, error) {
			band := buffer.floats(n)
			_, err := p.ReadAt(mem.Cast[byte](band), 4*int64(at))
			crc = crc32.Update(crc, castagnoli, mem.Cast[byte](band))
			return band, err
		})
		if err == nil && crc != waiting[k].CRC {
			err = fmt.Errorf("slice %d was damaged on disk while it waited for the range: run again with --resume", k)
		}
		if err != nil {
			return err
		}
		counting.Lock()
		if done++; w.job.Progress != nil {
			w.job.Progress("rounding", done, len(waiting))
		}
		counting.Unlock()
		return w.store.Stored(k)
	})
}

// checkSpace refuses an output for which the disk has too little room.
func (j *job) checkSpace() error {
	size := j.format.layout(j).Size()
	if err := j.place.CheckSpace(size); err != nil || !j.lacksRange() {
		return err
	}
	if err := j.place.CheckSpace(size + newFolderStore(j.held()).Size()); err != nil {
		return errors.Join(errors.New("without --range LOW:HIGH its slices wait on disk as float32, for which there is no room"), err)
	}
	return nil
}

// rangeNeeded returns the range that would hold every sample, if one lies far outside the output's, and else nil.
func (j *job) rangeNeeded(entries []record.Slice) []float64 {
	const far = 0.25 // of the range's width
	low, high := j.Range[0], j.Range[1]
	margin := float64(far * (high - low))
	for _, entry := range entries {
		if entry.Clipped > 0 && entry.Extremes != [2]float32{} {
			low, high = min(low, float64(entry.Extremes[0])), max(high, float64(entry.Extremes[1]))
		}
	}
	if low >= j.Range[0]-margin && high <= j.Range[1]+margin {
		return nil
	}
	return []float64{low, high}
}
