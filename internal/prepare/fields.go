package prepare

import (
	"context"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// knot is a flat for the backend: at view, counted in the views that are read,
// it lies a fraction blend of the way from a group to the next.
type knot struct {
	view  float64
	group int
	blend float64
}

// knots returns the flats that give each of some rising views the flat that it
// has in the whole scan, whose groups were taken at the given views. Backends
// interpolate evenly from view to view, so uneven views need a knot wherever
// their spacing changes.
func knots(groups []float64, views []int) []knot {
	var all []knot
	n, step := subset.EvenRun(views)
	if len(groups) < 2 || n == len(views) {
		for group, at := range groups {
			all = append(all, knot{view: (at - float64(views[0])) / float64(step), group: group})
		}
		return all
	}
	whole := recon.Scan{}
	for _, at := range groups {
		whole.Flats = append(whole.Flats, recon.Flat{View: at})
	}
	knotAt := func(i int) knot {
		before, _, blend := whole.FlatsAt(views[i])
		return knot{float64(i), before, blend}
	}
	for first := 0; first < len(views); first += n {
		n, step = subset.EvenRun(views[first:])
		last := first + n - 1
		all = append(all, knotAt(first))
		for group, at := range groups {
			if at > float64(views[first]) && at < float64(views[last]) {
				view := float64(first) + (at-float64(views[first]))/float64(step)
				all = append(all, knot{view: view, group: group})
			}
		}
		if last > first {
			all = append(all, knotAt(last))
		}
	}
	return all
}

// fields returns the number of images that go with each slab.
func (s *stored) fields() int {
	n := len(s.fieldParts())
	for _, k := range s.knots {
		if k.blend != 0 {
			n++
		}
	}
	return n
}

// readFields gives scan the dark and the flats of a tally's rows, in buffer.
func (s *stored) readFields(ctx context.Context, scan *recon.Scan, buffer *mem.Buffer, counts tally) error {
	pixels := counts.rows.Len() * s.projections.Info().Shape[2]
	all, err := mem.Get[float32](buffer, pixels*s.fields())
	if err != nil {
		return err
	}
	field := func(i int) []float32 { return all[i*pixels:][:pixels] }
	stacks := s.fieldParts()
	for i, frames := range stacks {
		if err := s.mean(ctx, field(i), frames, counts); err != nil {
			return err
		}
	}
	if s.darks != nil {
		scan.Dark = field(len(s.flats))
	}
	for group, gain := range s.gains {
		if gain != 0 {
			expose(field(group), scan.Dark, float32(gain))
		}
	}
	next := len(stacks)
	for _, k := range s.knots {
		values := field(k.group)
		if k.blend != 0 {
			before, after, blend := values, field(k.group+1), float32(k.blend)
			values, next = field(next), next+1
			for i := range values {
				values[i] = before[i] + float32(blend*(after[i]-before[i]))
			}
		}
		scan.Flats = append(scan.Flats, recon.Flat{View: k.view, Values: values})
	}
	return nil
}

// expose brings a flat to the views' exposure. Only what lies above the dark, which may be nil, grows with the time.
func expose(flat, dark []float32, gain float32) {
	for i, value := range flat {
		var offset float32
		if dark != nil {
			offset = dark[i]
		}
		flat[i] = offset + float32(gain*(value-offset))
	}
}

// framesAtOnce returns how many frames of that many pixels are read together.
func framesAtOnce(frames stack.Info, pixels int) int {
	const batchBytes = 2 << 20
	return min(frames.Shape[0], max(frames.Chunk[0], batchBytes/(pixels*frames.Type.Size())))
}

func (s *stored) meanMemory(pixels int) int64 {
	most, sums := 0, 8
	for _, frames := range s.fieldParts() {
		info := frames.Info()
		most = max(most, framesAtOnce(info, pixels)*info.Type.Size())
	}
	if s.averager != nil {
		sums = 16
	}
	return int64(pixels) * int64(sums+most)
}

// RowMean averages one row over frames.
type RowMean interface {
	Add(line []float32) error
	// Mean stores the mean, and returns how many samples it left out.
	Mean(dst []float32) (leftOut int, err error)
}

// plainMean is the RowMean that leaves nothing out.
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

func (s *stored) newMeans(rows, columns int) (means []RowMean, err error) {
	means = make([]RowMean, rows)
	if s.averager != nil {
		for row := 0; row < rows && err == nil; row++ {
			means[row], err = s.averager.FieldMean(columns)
		}
		return means, err
	}
	sums, err := mem.Get[float64](&s.sums, rows*columns)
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

// mean averages a tally's rows of frames into dst. It sums in float64 and in the
// frames' order, so that batches and threads change no bit.
func (s *stored) mean(ctx context.Context, dst []float32, frames stack.Stack, counts tally) error {
	info, rows := frames.Info(), counts.rows
	columns, atOnce := info.Shape[2], framesAtOnce(info, len(dst))
	data, err := s.frames.Bytes(atOnce * len(dst) * info.Type.Size())
	if err != nil {
		return err
	}
	means, err := s.newMeans(rows.Len(), columns)
	if err != nil {
		return err
	}
	for batch := range (stack.Range{Stop: info.Shape[0]}).Chunks(atOnce) {
		src, err := frames.Read(ctx, s.threads, data, stack.Box{batch, rows, {Stop: columns}})
		if err != nil {
			return err
		}
		err = parallel.For(ctx, s.threads, rows.Len(), func(_, row int) error {
			line := dst[row*columns:][:columns]
			for frame := range src.Shape[0] {
				src.Row(line, frame, row)
				if err := means[row].Add(line); err != nil {
					return err
				}
			}
			if batch.Stop < info.Shape[0] {
				return nil
			}
			leftOut, err := means[row].Mean(line)
			if leftOut > 0 {
				counts.add(s.averager.FieldCounter, rows.Start+row, int64(leftOut))
			}
			if info.Type == array.Uint32 {
				dropMasked(line)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
