package job

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/axis"
	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// What the search for the axis reads depends on the input's shape alone, never
// on its format or the memory budget. These bound it.
const (
	searchSamples = 2 << 20 // held at once, in sinograms and again in frames
	// A compressed frame is decoded whole for a few of its rows. So the first look
	// takes the views that hold quickPixels, but at least quickViews.
	quickPixels, quickViews = 16 << 20, 96
	// The second look averages closerDepth rows in each of closerBands places.
	closerBands, closerDepth = 13, 4
	preciseEnough            = 0.2 // in columns
)

// probe is some of the input's lines. Each band of rows is averaged into a sinogram.
type probe struct {
	views   []int
	bands   []int // their first rows
	depth   int
	columns stack.Range
	// rotation, if not nil, turns the frames first.
	rotation *correct.Rotation
}

// searchAxis sets Axis, from the views and columns in use. If those leave a
// doubt it tries all of them, since the selection may have cut away what shows the axis.
func (j *Job) searchAxis(ctx context.Context) error {
	views, _, width := j.shape()
	columns := stack.Range{Start: j.columns.Start, Stop: j.columns.Stop}
	if err := j.searchIn(ctx, j.views, columns); err != nil || !j.Axis.Doubtful || len(j.views) == views && columns.Len() == width {
		return err
	}
	return j.searchIn(ctx, subset.Count(0, views), stack.Range{Stop: width})
}

// searchIn looks at a few of some views in fixed rows, and only if that is not
// enough, at more of them in the rows with most signal.
func (j *Job) searchIn(ctx context.Context, views []int, columns stack.Range) error {
	_, height, width := j.shape()
	// Very wide lines leave room for fewer rows.
	rows := func(most int) int { return min(most, max(3, searchSamples/(quickViews*width))) }
	quick := j.quickProbe(views, columns, rows(surveyRows))
	a, err := j.search(ctx, quick)
	if err != nil || a.Scores == nil || !a.Doubtful && a.Error <= preciseEnough && len(a.Rows) >= min(3, height/closerBands) {
		return err
	}
	closer := probe{views: views, depth: max(1, min(closerDepth, height/closerBands)), columns: columns}
	if closer.bands, err = j.busyBands(ctx, rows(closerBands), closer); err != nil {
		return err
	}
	closer.views = j.tellingViews(views, 2*searchSamples/len(closer.bands)/width)
	if len(closer.views) > len(quick.views) || !slices.Equal(closer.bands, quick.bands) {
		_, err = j.search(ctx, closer)
	}
	return err
}

// quickProbe returns a few of some views in that many fixed rows.
func (j *Job) quickProbe(views []int, columns stack.Range, rows int) probe {
	_, height, width := j.shape()
	p := probe{bands: j.firstRows(rows), depth: 1, columns: columns}
	p.views = j.tellingViews(views, min(max(quickViews, quickPixels/height/width), searchSamples/len(p.bands)/width))
	return p
}

func (j *Job) anglesOf(views []int) []float64 {
	angles := make([]float64, len(views))
	for i, view := range views {
		angles[i] = j.Scan.Angles[view]
	}
	return angles
}

// axisScan returns the geometry of some views, for package axis.
func (j *Job) axisScan(views []int) axis.Scan {
	scan := axis.Scan{Angles: j.anglesOf(views), Threads: j.settings.Threads}
	if j.divergent() {
		scan.SourceDetector = j.SourceDetector / j.PixelSize
	}
	return scan
}

// tellingViews returns about limit of some views, those that tell most of the axis.
func (j *Job) tellingViews(views []int, limit int) []int {
	chosen := axis.Views(j.axisScan(views), max(limit, quickViews/2))
	for i, place := range chosen {
		chosen[i] = views[place]
	}
	return chosen
}

// search returns what a probe shows, and makes that the job's Axis unless it is doubtful and no better.
func (j *Job) search(ctx context.Context, p probe) (*Axis, error) {
	var buffer mem.Buffer
	defer buffer.Free()
	scan, err := j.probeScan(ctx, &buffer, p)
	if err != nil {
		return nil, err
	}
	result, err := axis.Find(ctx, scan)
	found := newAxis(result, p)
	if j.Axis == nil || !found.Doubtful || found.Confidence > j.Axis.Confidence {
		j.Axis = found
	}
	return found, err
}

// probeScan reads a probe into buffer, for package axis.
func (j *Job) probeScan(ctx context.Context, buffer *mem.Buffer, p probe) (axis.Scan, error) {
	lines, err := j.readProbe(ctx, buffer, p)
	scan := j.axisScan(p.views)
	scan.Columns, scan.Sinograms = p.columns.Len(), lines.Data
	for _, first := range p.bands {
		scan.Rows = append(scan.Rows, float64(2*first+p.depth-1)/2)
	}
	return scan, err
}

// readProbe returns the attenuation of a probe in buffer, summed over the rows of each band.
func (j *Job) readProbe(ctx context.Context, buffer *mem.Buffer, p probe) (sums prepare.Sinograms, err error) {
	sums.Shape = [3]int{len(p.bands), len(p.views), p.columns.Len()}
	if sums.Data, err = mem.Get[float32](buffer, len(p.bands)*len(p.views)*p.columns.Len()); err != nil {
		return sums, err
	}
	clear(sums.Data)
	var rows []int
	for band := range p.bands {
		rows = append(rows, subset.Count(p.needs(band))...)
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)
	var space prepare.Space
	var work mem.Buffer
	defer space.Free()
	defer work.Free()
	_, _, width := j.shape()
	batch := max(1, searchSamples*5/4/len(rows)/width)
	for first := 0; first < len(p.views); first += batch {
		raw, err := j.look(ctx, &space, p.views[first:min(first+batch, len(p.views))], rows, surveyFrames)
		if err != nil {
			return sums, err
		}
		lines, _, err := j.normalised(ctx, &work, raw)
		if err != nil {
			return sums, err
		}
		err = parallel.For(ctx, j.settings.Threads, len(p.bands), func(_, band int) error {
			top, end := p.needs(band)
			at, _ := slices.BinarySearch(rows, top)
			return p.sumBand(sums.Rows(band, band+1).Data[first*p.columns.Len():], lines.Rows(at, at+end-top), band)
		})
		if err != nil {
			return sums, err
		}
	}
	return sums, nil
}

// needs returns the rows of the input that a band is made of, from top up to but without end.
func (p probe) needs(band int) (top, end int) {
	if top, end = p.bands[band], p.bands[band]+p.depth; p.rotation != nil {
		return p.rotation.Needs(top, end)
	}
	return top, end
}

// sumBand adds a band's rows in each view of src, which holds the rows that it needs, to the lines of dst.
func (p probe) sumBand(dst []float32, src prepare.Sinograms, band int) error {
	width := src.Shape[2]
	frame, upright := make([]float32, src.Shape[0]*width), make([]float32, p.depth*width)
	for view := range src.Shape[1] {
		for row := range src.Shape[0] {
			copy(frame[row*width:], src.Line(row, view))
		}
		if p.rotation == nil {
			upright = frame
		} else if err := p.rotation.Apply(upright, frame, p.bands[band], p.bands[band]+p.depth); err != nil {
			return err
		}
		sum := dst[view*p.columns.Len():][:p.columns.Len()]
		for line := range slices.Chunk(upright, width) {
			for k, value := range line[p.columns.Start:][:len(sum)] {
				sum[k] += value
			}
		}
	}
	return nil
}

// busyBands returns up to count bands of the probe's depth, spread over the rows that see an object.
func (j *Job) busyBands(ctx context.Context, count int, p probe) ([]int, error) {
	const glances, mostBands = 4, 128
	_, height, width := j.shape()
	all := fixedRows(min(mostBands, max(count, searchSamples/glances/width)), height/p.depth)
	for i := range all {
		all[i] *= p.depth
	}
	if len(all) <= count {
		return all, nil
	}
	glance := probe{bands: all, depth: 1, columns: p.columns}
	for _, place := range subset.Spread(glances, len(p.views)) {
		glance.views = append(glance.views, p.views[place])
	}
	var buffer mem.Buffer
	defer buffer.Free()
	lines, err := j.readProbe(ctx, &buffer, glance)
	if err != nil {
		return nil, err
	}
	reliefs := make([]float64, len(all))
	for band := range all {
		for view := range glance.views {
			reliefs[band] += relief(lines.Line(band, view))
		}
	}
	var busy []int
	for band, least := 0, min(slices.Max(reliefs), slices.Max(reliefs)/4); band < len(all); band++ {
		if !(reliefs[band] < least) {
			busy = append(busy, all[band])
		}
	}
	chosen := subset.Spread(count, len(busy))
	for i, place := range chosen {
		chosen[i] = busy[place]
	}
	return chosen, nil
}

// relief returns how much a line rises and falls from block to block, beyond what its noise explains.
func relief(line []float32) (sum float64) {
	const blocks = 32
	size := max(2, len(line)/blocks) &^ 1
	var level, noise float64
	for first := 0; first+size <= len(line); first += size {
		// The difference of even and odd columns has the noise of their sum, without the object.
		var even, odd float64
		for k := first; k < first+size; k += 2 {
			even, odd = even+float64(line[k]), odd+float64(line[k+1])
		}
		if first > 0 {
			sum += math.Abs(even+odd-level) - math.Abs(even-odd-noise)
		}
		level, noise = even+odd, even-odd
	}
	return sum
}
