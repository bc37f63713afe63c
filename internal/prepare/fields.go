package prepare

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// Knot is a flat for the backend: at View, counted in the views that are read,
// it lies a fraction Blend of the way from group Group to the next.
type Knot struct {
	View  float64
	Group int
	Blend float64
}

// Knots returns the flats that give each of some rising views the flat that it
// has in the whole scan, whose groups were taken at the given views. Backends
// interpolate evenly from view to view, so uneven views need a knot wherever
// their spacing changes.
func Knots(groups []float64, views []int) []Knot {
	var knots []Knot
	n, step := subset.EvenRun(views)
	if len(groups) < 2 || n == len(views) {
		for group, at := range groups {
			knots = append(knots, Knot{View: (at - float64(views[0])) / float64(step), Group: group})
		}
		return knots
	}
	whole := recon.Scan{}
	for _, at := range groups {
		whole.Flats = append(whole.Flats, recon.Flat{View: at})
	}
	knotAt := func(i int) Knot {
		before, _, blend := whole.FlatsAt(views[i])
		return Knot{float64(i), before, blend}
	}
	for first := 0; first < len(views); first += n {
		n, step = subset.EvenRun(views[first:])
		last := first + n - 1
		knots = append(knots, knotAt(first))
		for group, at := range groups {
			if at > float64(views[first]) && at < float64(views[last]) {
				knots = append(knots, Knot{View: float64(first) + (at-float64(views[first]))/float64(step), Group: group})
			}
		}
		if last > first {
			knots = append(knots, knotAt(last))
		}
	}
	return knots
}

// fieldStacks returns the groups of flats, followed by the darks if there are any.
func (r *Reader) fieldStacks() []stack.Stack {
	if r.Darks == nil {
		return r.Flats
	}
	return append(slices.Clone(r.Flats), r.Darks)
}

// fields returns the number of images that go with each slab.
func (r *Reader) fields() int {
	n := len(r.fieldStacks())
	for _, knot := range r.Knots {
		if knot.Blend != 0 {
			n++
		}
	}
	return n
}

// readFields gives scan the dark and the flats of its rows, in buffer. It counts the zingers of each row.
func (r *Reader) readFields(ctx context.Context, scan *recon.Scan, buffer *mem.Buffer, rows stack.Range, byRow []Repairs) error {
	pixels := rows.Len() * r.Projections.Info().Shape[2]
	all, err := mem.Get[float32](buffer, pixels*r.fields())
	if err != nil {
		return err
	}
	field := func(i int) []float32 { return all[i*pixels:][:pixels] }
	stacks := r.fieldStacks()
	for i, frames := range stacks {
		if err := r.mean(ctx, field(i), frames, rows, byRow); err != nil {
			return err
		}
	}
	if r.Darks != nil {
		scan.Dark = field(len(r.Flats))
	}
	next := len(stacks)
	for _, knot := range r.Knots {
		values := field(knot.Group)
		if knot.Blend != 0 {
			before, after, blend := values, field(knot.Group+1), float32(knot.Blend)
			values, next = field(next), next+1
			for i := range values {
				values[i] = before[i] + float32(blend*(after[i]-before[i]))
			}
		}
		scan.Flats = append(scan.Flats, recon.Flat{View: knot.View, Values: values})
	}
	return nil
}

// framesAtOnce returns how many frames of that many pixels are read together.
func framesAtOnce(frames stack.Info, pixels int) int {
	const batchBytes = 2 << 20
	return min(frames.Shape[0], max(frames.Chunk[0], batchBytes/(pixels*frames.Type.Size())))
}

func (r *Reader) meanMemory(pixels int) int64 {
	most, sums := 0, 8
	for _, frames := range r.fieldStacks() {
		info := frames.Info()
		most = max(most, framesAtOnce(info, pixels)*info.Type.Size())
	}
	if r.FieldZingers != nil {
		sums = 16
	}
	return int64(pixels) * int64(sums+most)
}

// rowMean averages one row over frames, as [correct.FlatMean] does.
type rowMean interface {
	Add(line []float32) error
	Mean(dst []float32) (zingers int, err error)
}

// plainMean is the rowMean that leaves nothing out.
type plainMean struct {
	sums   []float64
	frames int
}

func (m *plainMean) Add(line []float32) error {
	for k, value := range line {
		m.sums[k] += float64(value)
	}
	m.frames++
	return nil
}

func (m *plainMean) Mean(dst []float32) (int, error) {
	for k, sum := range m.sums {
		dst[k] = float32(sum / float64(m.frames))
	}
	return 0, nil
}

func (r *Reader) newMeans(rows, columns int) (means []rowMean, err error) {
	means = make([]rowMean, rows)
	if r.FieldZingers != nil {
		for row := 0; row < rows && err == nil; row++ {
			means[row], err = correct.NewFlatMean(*r.FieldZingers, columns)
		}
		return means, err
	}
	sums, err := mem.Get[float64](&r.sums, rows*columns)
	clear(sums)
	for row := 0; row < rows && err == nil; row++ {
		means[row] = &plainMean{sums: sums[row*columns:][:columns]}
	}
	return means, err
}

// Masked is, as a float32, the largest uint32: the mark that photon counters put
// in the gaps between their modules and in their bad pixels.
const Masked = 1 << 32

// dropMasked zeroes the masked pixels of a flat or a dark. A flat of zero makes its samples invalid, so they are repaired.
func dropMasked(line []float32) {
	for k, value := range line {
		if value == Masked {
			line[k] = 0
		}
	}
}

// mean averages some rows of frames into dst. It sums in float64 and in the
// frames' order, so that batches and threads change no bit.
func (r *Reader) mean(ctx context.Context, dst []float32, frames stack.Stack, rows stack.Range, byRow []Repairs) error {
	info := frames.Info()
	count, columns, batch := info.Shape[0], info.Shape[2], framesAtOnce(info, len(dst))
	data, err := r.frames.Bytes(batch * len(dst) * info.Type.Size())
	if err != nil {
		return err
	}
	means, err := r.newMeans(rows.Len(), columns)
	for first := 0; first < count && err == nil; first += batch {
		var src array.Array
		if src, err = frames.Read(ctx, data, stack.Box{{Start: first, Stop: min(first+batch, count)}, rows, {Stop: columns}}); err != nil {
			break
		}
		err = parallel.For(ctx, 0, rows.Len(), func(_, row int) (err error) {
			line := dst[row*columns:][:columns]
			for frame := 0; frame < src.Shape[0] && err == nil; frame++ {
				src.Row(line, frame, row)
				err = means[row].Add(line)
			}
			if err == nil && first+batch >= count {
				var zingers int
				zingers, err = means[row].Mean(line)
				byRow[row].FieldZingers += int64(zingers)
				if info.Type == array.Uint32 {
					dropMasked(line)
				}
			}
			return err
		})
	}
	return err
}
