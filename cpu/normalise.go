package cpu

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/beam"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// Normalize stores a scan's attenuation in dst as sinograms, in (row, view,
// column) order, with its invalid samples repaired. These are the very samples
// that the backends filter, so reconstructing them gives the same bits as
// reconstructing scan. Threads is as in [Options].
func Normalize(ctx context.Context, dst []float32, scan recon.Scan, threads int) (recon.Stats, error) {
	if err := scan.Check(); err != nil {
		return recon.Stats{}, err
	}
	if len(dst) != scan.Samples.Len() {
		return recon.Stats{}, fmt.Errorf("dst has %d samples, but the scan has %d", len(dst), scan.Samples.Len())
	}
	views, columns := scan.Samples.Shape[0], scan.Samples.Shape[2]
	return NormalizeLines(ctx, func(view, row int) []float32 { return dst[(row*views+view)*columns:][:columns] }, scan, threads)
}

// NormalizeLines is [Normalize] into any layout. Place returns the room for one line, and is called concurrently.
func NormalizeLines(ctx context.Context, place func(view, row int) []float32, scan recon.Scan, threads int) (recon.Stats, error) {
	if err := scan.Check(); err != nil || scan.Samples.Len() == 0 {
		return recon.Stats{}, err
	}
	const side = 16 // a task takes this many views of this many rows
	views, rows, columns := scan.Samples.Shape[0], scan.Samples.Shape[1], scan.Samples.Shape[2]
	source := newLines(vector.Best(), scan)
	spaces := make([]lineSpace, parallel.Threads(threads))
	err := parallel.For(ctx, threads, ceilDiv(views, side)*ceilDiv(rows, side), func(worker, task int) error {
		if spaces[worker].spare == nil {
			spaces[worker].spare = make([]float32, columns)
			if source.scattered {
				spaces[worker].packed = make([]byte, side*side*columns*scan.Samples.Type.Size())
			}
		}
		view, row := task%ceilDiv(views, side)*side, task/ceilDiv(views, side)*side
		source.read(spaces[worker], contract.Span{From: view, To: min(view+side, views)}, contract.Span{From: row, To: min(row+side, rows)}, place)
		return nil
	})
	return source.stats(), err
}

// lines gives the attenuation of a scan, one view of one detector row at a time.
// Its twins are unpack.comp, normalise.comp, repair.comp and blank.comp in shaders/glsl.
type lines struct {
	set     *vector.Set
	samples array.Array
	planes  *beam.Planes // nil for attenuation
	// scattered is set if the samples of a line are far apart in memory.
	scattered bool
	// cosines are those of a fan or cone beam: see contract.ViewRow.
	cosines []float32
	// firstView is the plan's number of the scan's first view. Only read counts from it.
	firstView int
	// counted are the rows whose repairs count.
	counted         contract.Span
	repaired, blank atomic.Int64
}

// lineSpace is what a goroutine needs to read lines.
type lineSpace struct {
	packed []byte    // room for the raw samples of one call of read
	spare  []float32 // one line
}

func newLines(set *vector.Set, scan recon.Scan) *lines {
	l := &lines{set: set, samples: scan.Samples, scattered: scan.Samples.Order()[2] != 2, counted: contract.Span{To: scan.Samples.Shape[1]}}
	if scan.Signal == recon.Intensity {
		l.planes = beam.Of(scan)
	}
	return l
}

func (l *lines) stats() recon.Stats {
	return recon.Stats{Repaired: l.repaired.Load(), Blank: l.blank.Load()}
}

// read stores the lines of some views and rows where place says.
func (l *lines) read(space lineSpace, views, rows contract.Span, place func(view, row int) []float32) {
	views = views.Shift(-l.firstView)
	raw := l.samples.Slice(0, views.From, views.To, 1).Slice(1, rows.From, rows.To, 1)
	if l.scattered {
		packed := array.New(space.packed, raw.Type, raw.Shape)
		array.Copy(packed, raw)
		raw = packed
	}
	var repaired, blank int
	for view := views.From; view < views.To; view++ {
		for row := rows.From; row < rows.To; row++ {
			line := place(l.firstView+view, row)
			raw.Row(line, view-views.From, row-rows.From)
			invalid := l.normalise(line, view, row)
			if invalid == len(line) {
				l.fillBlank(line, space.spare, view, row)
			}
			if row >= l.counted.From && row < l.counted.To {
				repaired += invalid
				blank += invalid / len(line)
			}
		}
	}
	if repaired > 0 {
		l.repaired.Add(int64(repaired))
		l.blank.Add(int64(blank))
	}
}

// normalise turns raw samples into attenuation, repairs it if any is valid, and
// returns the number of invalid samples.
func (l *lines) normalise(line []float32, view, row int) int {
	var valid bool
	if l.planes == nil {
		valid = l.set.Screen(line)
	} else {
		before, after, blend := l.planes.At(view)
		from, to := row*len(line), (row+1)*len(line)
		valid = l.set.Logarithm(line, l.planes.Dark[from:to], l.planes.Beams[before][from:to], l.planes.Beams[after][from:to], blend)
	}
	if valid {
		return 0
	}
	return repair(line)
}

// fillBlank sets a line to the mean of the nearest views of its run, before
// and after it, that have a valid sample.
func (l *lines) fillBlank(line, spare []float32, view, row int) {
	nearest := func(dst []float32, step int) bool {
		for other := view + step; other >= 0 && other < l.samples.Shape[0] && other/contract.BlankRun == view/contract.BlankRun; other += step {
			l.samples.Row(dst, other, row)
			if l.normalise(dst, other, row) < len(dst) {
				return true
			}
		}
		return false
	}
	switch before, after := nearest(line, -1), nearest(spare, 1); {
	case before && after:
		for k := range line {
			line[k] = 0.5 * (line[k] + spare[k])
		}
	case after:
		copy(line, spare)
	case !before:
		clear(line)
	}
}
