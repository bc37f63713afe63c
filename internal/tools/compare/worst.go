package compare

import (
	"context"

	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/stream"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// worstSlice follows the slice with the largest difference or, while there is none, the middle one.
type worstSlice struct {
	pixels   int
	position int
	batch    stack.Range // the positions that a GPU made together with it
	keep     bool
	images   [3][]float32 // of A, B and A - B, if they are kept
}

func (w *worstSlice) memory() int64 {
	if !w.keep {
		return 0
	}
	return int64(4 * len(w.images) * w.pixels)
}

// follow takes a slab's results, which start at that sample of the volume and are in the tally.
func (w *worstSlice) follow(t *tally, first int64, results []run) {
	const batch = 16
	if t.differing > 0 {
		w.position = int(t.at / int64(w.pixels))
	}
	start, count := int(first/int64(w.pixels)), results[0].len()/w.pixels
	within := w.position - start
	if within < 0 || within >= count {
		return
	}
	from := within / batch * batch
	w.batch = stack.Range{Start: start + from, Stop: start + min(from+batch, count)}
	if w.keep {
		from, to := within*w.pixels, (within+1)*w.pixels
		a, b := results[0].part(from, to), results[1].part(from, to)
		w.images = [3][]float32{a.float32s(), b.float32s(), subtract(a, b)}
	}
}

// locateIn makes some slices again, and returns where the backends first differ on them.
func locateIn(ctx context.Context, s *stream.Streamer, plan *recon.Plan, a, b *device.Opened, slices []int) (
	*Origin, error,
) {
	l := &locator{Method: stream.Together{s.Method(a, plan), s.Method(b, plan)}, a: a, b: b, plan: plan, slices: slices}
	_, err := s.Run(ctx, stream.Pass{Task: "tracing", Slices: slices, Method: l})
	return l.origin, err
}

// locator is the method that traces slabs on two backends, until it finds a difference.
type locator struct {
	stream.Method
	a, b   recon.Backend
	plan   *recon.Plan
	slices []int // those that are still to come
	origin *Origin
}

// Compute implements [stream.Method].
func (l *locator) Compute(ctx context.Context, dst []float32, scan recon.Scan) (_ recon.Stats, err error) {
	if l.origin != nil {
		return recon.Stats{}, nil
	}
	l.origin, err = Locate(ctx, l.a, l.b, dst, l.plan, scan)
	hasHalo, hasSample := l.Traits().Footprints != nil, l.origin != nil && l.origin.Sample != nil
	switch {
	case hasSample && hasHalo:
		l.origin.Sample.Row += scan.FirstRow
	case hasSample:
		l.origin.Sample.Row = l.slices[l.origin.Sample.Row]
	case !hasHalo:
		l.slices = l.slices[scan.Samples.Shape[1]:]
	}
	return recon.Stats{}, err
}
