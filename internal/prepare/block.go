package prepare

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// Block is the attenuation of some rows in some views. All its samples are finite.
type Block struct {
	Data        []float32
	Rows, Views stack.Range
	Columns     int

	// neighbours are further views, which follow those of Views. A stage reads them to make the others.
	neighbours []int
	// byFrame is set for the order (view, row, column). Otherwise it is (row, view, column).
	byFrame bool
}

// NewBlock returns a block of sinograms in buffer, with its rows and views counted from 0.
func NewBlock(buffer *mem.Buffer, rows, views, columns int) (Block, error) {
	return Block{Rows: stack.Range{Stop: rows}, Views: stack.Range{Stop: views}, Columns: columns}.in(buffer)
}

// in returns the block with its samples in buffer.
func (b Block) in(buffer *mem.Buffer) (_ Block, err error) {
	b.Data, err = mem.Get[float32](buffer, b.Rows.Len()*b.slots()*b.Columns)
	return b, err
}

// slots returns the number of views, with the neighbours.
func (b Block) slots() int { return b.Views.Len() + len(b.neighbours) }

// view returns the view in a slot.
func (b Block) view(slot int) int {
	if slot < b.Views.Len() {
		return b.Views.Start + slot
	}
	return b.neighbours[slot-b.Views.Len()]
}

// slot returns the slot of a view, or -1.
func (b Block) slot(view int) int {
	if b.Views.Has(view) {
		return view - b.Views.Start
	}
	i := slices.Index(b.neighbours, view)
	if i < 0 {
		return -1
	}
	return b.Views.Len() + i
}

// Line returns one view of one row.
func (b Block) Line(row, view int) []float32 {
	line := (row-b.Rows.Start)*b.slots() + b.slot(view)
	if b.byFrame {
		line = b.slot(view)*b.Rows.Len() + row - b.Rows.Start
	}
	return b.Data[line*b.Columns:][:b.Columns]
}

// setLines stores some views of one row, which follow each other in src.
func (b Block) setLines(row int, views stack.Range, src []float32) {
	for i := range views.Len() {
		copy(b.Line(row, views.Start+i), src[i*b.Columns:])
	}
}

// Frame returns some rows of one view. Only the blocks of a stage that works on [Frames] have frames.
func (b Block) Frame(view int, rows stack.Range) []float32 {
	first := b.slot(view)*b.Rows.Len() + rows.Start - b.Rows.Start
	return b.Data[first*b.Columns:][:rows.Len()*b.Columns]
}

// frames returns the part of a block of frames that has some of its views.
func (b Block) frames(views stack.Range) Block {
	size := b.Rows.Len() * b.Columns
	b.Data, b.Views = b.Data[(views.Start-b.Views.Start)*size:][:views.Len()*size], views
	return b
}

// Sinograms returns the part of a block of sinograms that has some of its rows.
func (b Block) Sinograms(rows stack.Range) Block {
	size := b.slots() * b.Columns
	b.Data = b.Data[(rows.Start-b.Rows.Start)*size:][:rows.Len()*size]
	b.Rows = rows
	return b
}

// Normalize returns the sinograms of a scan's attenuation in buffer, with the invalid samples repaired.
func Normalize(ctx context.Context, threads int, buffer *mem.Buffer, scan recon.Scan) (Block, recon.Stats, error) {
	shape := scan.Samples.Shape
	dst, err := NewBlock(buffer, shape[1], shape[0], shape[2])
	if err != nil {
		return dst, recon.Stats{}, err
	}
	stats, err := cpu.Normalize(ctx, dst.Data, scan, threads)
	return dst, stats, err
}

// SomeRows returns the view of some rows of a scan.
func SomeRows(scan recon.Scan, rows stack.Range) recon.Scan {
	part := someFields(scan, rows, scan.Samples.Shape[2])
	part.Samples = scan.Samples.Slice(1, rows.Start, rows.Stop, 1)
	return part
}

// SomeViews returns the view of some views of a scan.
func SomeViews(scan recon.Scan, views stack.Range) recon.Scan {
	scan.Samples, scan.Flats = scan.Samples.Slice(0, views.Start, views.Stop, 1), slices.Clone(scan.Flats)
	for i := range scan.Flats {
		scan.Flats[i].View -= float64(views.Start)
	}
	return scan
}

// someFields returns a scan without samples, that has some rows of another's dark and flats.
func someFields(scan recon.Scan, rows stack.Range, columns int) recon.Scan {
	from, to := rows.Start*columns, rows.Stop*columns
	part := recon.Scan{Signal: scan.Signal}
	if scan.Dark != nil {
		part.Dark = scan.Dark[from:to]
	}
	for _, flat := range scan.Flats {
		part.Flats = append(part.Flats, recon.Flat{View: flat.View, Values: flat.Values[from:to]})
	}
	return part
}
