package prepare

import (
	"context"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// marker follows the samples that were not measured through a chain, for [Request.Marks]. It takes a block that is 1 at
// each through the stages that move samples, and marks what is at least half made of them.
type marker struct {
	movers    *runner
	fullScale float32
	marks     mem.Buffer
}

func newMarker(chain Chain, threads int, fullScale float32) *marker {
	movers := slices.DeleteFunc(slices.Clone(chain), func(stage Stage) bool { return !stage.Moves })
	return &marker{movers: newRunner(movers, threads), fullScale: fullScale}
}

// markerBytes is the memory that a marker takes for each sample of a block.
const markerBytes = 9

func (m *marker) free() {
	m.movers.free()
	m.marks.Free()
}

// mark stores, in (row, view, column) order, which of a scan's samples are invalid or saturated.
func (m *marker) mark(dst []bool, scan recon.Scan) {
	scan.MarkUnmeasured(dst)
	if m.fullScale == 0 || scan.Signal != recon.Intensity {
		return
	}
	views, line := scan.Samples.Shape[0], make([]float32, scan.Samples.Shape[2])
	for i := range views * scan.Samples.Shape[1] {
		scan.Samples.Row(line, i%views, i/views)
		for k, count := range line {
			dst[i*len(line)+k] = dst[i*len(line)+k] || count >= m.fullScale
		}
	}
}

// follow calls found with each marked sample among the wanted rows of a block. The scan has those rows of its source, in the block's views.
func (m *marker) follow(ctx context.Context, made Block, wanted []stack.Range, scan recon.Scan, rows stack.Range, found func(row, view, column int)) error {
	marks, err := mem.Get[bool](&m.marks, scan.Samples.Len())
	if err != nil {
		return err
	}
	if m.mark(marks, scan); !slices.Contains(marks, true) {
		return nil
	}
	shares, err := Block{Rows: rows, Views: made.Views, Columns: scan.Samples.Shape[2], byFrame: made.byFrame}.in(&m.movers.blocks[0])
	if err != nil {
		return err
	}
	clear(shares.Data)
	for i, marked := range marks {
		if line := i / shares.Columns; marked {
			shares.Line(rows.Start+line/made.Views.Len(), made.Views.Start+line%made.Views.Len())[i%shares.Columns] = 1
		}
	}
	made.Data = nil
	if shares, err = m.movers.run(ctx, made, shares, wanted, tally{}); err != nil {
		return err
	}
	for _, run := range wanted {
		for i := range run.Len() * made.Views.Len() {
			row, view := run.Start+i/made.Views.Len(), made.Views.Start+i%made.Views.Len()
			for column, share := range shares.Line(row, view) {
				if share >= 0.5 {
					found(row, view, column)
				}
			}
		}
	}
	return nil
}

// invalidate makes the samples of some corrected frames that were not measured NaN, by which the chain's tail knows them.
func (w *window) invalidate(ctx context.Context, made Block, wanted []stack.Range) error {
	rows := w.runner.chain.Needs(made.Rows)
	scan, err := w.read(ctx, made.Views, rows)
	if err != nil {
		return err
	}
	return w.marker.follow(ctx, made, wanted, scan, rows, func(row, view, column int) { made.Line(row, view)[column] = float32(math.NaN()) })
}

// unmeasured returns the marks of a slab of that shape, whose source is raw.
func (r *Reader) unmeasured(ctx context.Context, space *Space, shape [3]int, raw recon.Scan) ([]bool, error) {
	views, columns, tail := shape[0], shape[2], r.tail.chain
	marks, err := mem.Get[bool](&space.marks, shape[1]*views*columns)
	if err != nil {
		return nil, err
	}
	if len(tail) == 0 {
		r.marker.mark(marks, raw)
		return marks, nil
	}
	clear(marks)
	for batch := range (stack.Range{Stop: shape[1]}).Chunks(r.batch(shape[1])) {
		made, rows := Block{Rows: batch, Views: stack.Range{Stop: views}, Columns: columns}, tail.Needs(batch)
		if err := r.marker.follow(ctx, made, []stack.Range{batch}, SomeRows(raw, rows), rows, func(row, view, column int) {
			marks[(row*views+view)*columns+column] = true
		}); err != nil {
			return nil, err
		}
	}
	return marks, nil
}

// Unchanged is the stage that copies. As a tail, it has frames that were invalidated filled in again.
var Unchanged = Stage{Apply: func(_ context.Context, t Task) error {
	copy(t.Dst, t.Src.Line(t.Rows.Start, t.View))
	return nil
}}
