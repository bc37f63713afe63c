package prepare

import (
	"context"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Unit is what a stage makes in one task.
type Unit int

// The units.
const (
	Lines     Unit = iota // one row of one view
	Frames                // some rows of one view
	Sinograms             // one row of every view
)

// Stage is one step from normalised samples to those that are reconstructed. A sample's bits must not
// depend on which others are made with it. A Stage holds no state, so runs may share it. Only Apply or Study must be set.
type Stage struct {
	Unit Unit
	// Apply makes a task's samples. It is called concurrently.
	Apply func(ctx context.Context, t Task) error

	// Study makes a stage on Lines of one that needs whole sinograms, so that it may come before those on Frames.
	// It is given each row as a task on Sinograms is, and returns what corrects any line of that row. It stands for Apply.
	// The rows that it is given are read twice. Memory is then that of Study, and Keeps is about the bytes of one result.
	Study func(ctx context.Context, t Task) (Edit, error)
	Keeps int64
	// InPlace is set if a task's Dst already holds its samples, which it then changes. It is for Lines and Sinograms.
	InPlace bool

	// DetectorRows is set if a stage on Lines must know which of the detector's rows it makes, as those on Frames do.
	DetectorRows bool
	// Rows returns the detector's rows that some rows are made from. It is for Frames.
	Rows func(start, stop int) (first, end int)
	// Moves is set if it takes samples to other places, and is linear.
	Moves bool
	// Costly is set if making a row again costs much more than decoding it again.
	Costly bool
	// Neighbours returns the other views that a view is made from, and as many for each. It is for Lines.
	Neighbours func(view int) []int
	// Merge is the number of rows that become one, and Width that of the columns that are made.
	// They are for the last stage, on Lines.
	Merge, Width int
	// Memory returns the most bytes of scratch space that a task takes, if it reads that many rows on that many threads.
	Memory func(rows, threads int) int64
	// Counter names what [Task.Count] counts.
	Counter string

	// FieldMean returns what averages a row of the flats or darks, in place of the plain mean.
	FieldMean func(columns int) (RowMean, error)
	// FieldCounter names the samples that FieldMean leaves out.
	FieldCounter string
}

// Edit corrects a line of one row in place. It is called concurrently.
type Edit func(line []float32, view int)

// Task is one unit of a stage's work.
type Task struct {
	// Dst is to hold Rows of View, or of every view for Sinograms. Unless the stage works in place, it does not overlap Src.
	Dst  []float32
	Rows stack.Range
	View int
	// Wanted are the runs among Rows that are used. A stage may leave the others as they are.
	Wanted []stack.Range
	// Src has all that the stage said it needs.
	Src Block
	// Threads is how many the task may keep busy.
	Threads int

	scratch *mem.Buffer
	tally   *tally // nil for a view that is made only as another's neighbour
	counter string
}

// Scratch returns n values that the task may use, which hold whatever was left in them.
func (t Task) Scratch(n int) ([]float32, error) { return mem.Get[float32](t.scratch, n) }

// Count adds what the stage found in a row to its counter.
func (t Task) Count(row, n int) {
	if t.tally != nil {
		t.tally.add(t.counter, row, int64(n))
	}
}
