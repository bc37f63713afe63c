package prepare

import (
	"context"
	"errors"
	"slices"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// Chain is the stages that samples pass through, in order.
type Chain []Stage

// Check returns an error if the stages cannot follow each other in bounded memory.
func (c Chain) Check() error {
	head, _ := c.split()
	if head.has(Sinograms) {
		return errors.New("a stage on whole sinograms cannot come before one on frames")
	}
	if at := c.studied(); at >= 0 && (at >= len(head) || c[:at].has(Frames) || c[at+1:].studied() >= 0) {
		return errors.New("only one stage can study its rows, and it comes before the first on frames")
	}
	return nil
}

// studied returns the place of the stage that studies its rows, or -1.
func (c Chain) studied() int {
	return slices.IndexFunc(c, func(s Stage) bool { return s.Study != nil })
}

// needsSinograms reports whether any stage needs each row in all its views.
func (c Chain) needsSinograms() bool { return c.has(Sinograms) || c.studied() >= 0 }

// blocks returns how many blocks a runner needs of its own, if it is given one for the result.
func (c Chain) blocks() (n int) {
	for _, stage := range c {
		if !stage.InPlace {
			n++
		}
	}
	return min(n, 2)
}

func (c Chain) has(unit Unit) bool {
	return slices.ContainsFunc(c, func(s Stage) bool { return s.Unit == unit })
}

// split cuts the chain after its last stage that knows the detector's rows. The head takes
// blocks of many rows in a few views, and the tail those of a few rows in all views.
func (c Chain) split() (head, tail Chain) {
	end := len(c)
	for end > 0 && c[end-1].Unit != Frames && !c[end-1].DetectorRows {
		end--
	}
	return c[:end], c[end:]
}

// merge returns the number of rows that the chain makes into one.
func (c Chain) merge() int {
	if len(c) == 0 {
		return 1
	}
	return max(1, c[len(c)-1].Merge)
}

// merged returns the rows that the chain makes into some.
func (c Chain) merged(rows stack.Range) stack.Range {
	return stack.Range{Start: rows.Start * c.merge(), Stop: rows.Stop * c.merge()}
}

// width returns the length of the lines that the chain makes of lines with that many columns.
func (c Chain) width(columns int) int {
	if len(c) == 0 || c[len(c)-1].Width == 0 {
		return columns
	}
	return c[len(c)-1].Width
}

// Needs returns the rows that the chain reads to make some rows.
func (c Chain) Needs(rows stack.Range) stack.Range {
	for _, stage := range slices.Backward(c) {
		if stage.Rows != nil {
			rows.Start, rows.Stop = stage.Rows(rows.Start, rows.Stop)
		}
		merge := max(1, stage.Merge)
		rows = stack.Range{Start: rows.Start * merge, Stop: rows.Stop * merge}
	}
	return rows
}

// slots returns the most views that the chain reads to make that many.
func (c Chain) slots(views int) int {
	for _, stage := range c {
		if stage.Neighbours != nil {
			views *= 1 + len(stage.Neighbours(0))
		}
	}
	return views
}

// source returns the block, still without samples, that the chain reads to make another.
func (c Chain) source(made Block, columns int) Block {
	src := made
	src.Data, src.Rows, src.Columns = nil, c.Needs(made.Rows), columns
	src.neighbours = slices.Clone(made.neighbours)
	for _, stage := range slices.Backward(c) {
		if stage.Neighbours == nil {
			continue
		}
		for slot := range src.slots() {
			for _, view := range stage.Neighbours(src.view(slot)) {
				if src.slot(view) < 0 {
					src.neighbours = append(src.neighbours, view)
				}
			}
		}
	}
	return src
}

// share returns how many of a stage's tasks run at once on a block, and the threads of each.
func (s Stage) share(rows, views, threads int) (workers, each int) {
	switch s.Unit {
	case Frames:
		workers = min(threads, views)
	case Sinograms:
		workers = min(threads, rows)
	default:
		workers = threads
	}
	return workers, threads / workers
}

// scratchMemory returns the bytes of scratch space for blocks of that many rows and views.
func (c Chain) scratchMemory(rows, views, threads int) (sum int64) {
	for _, stage := range c {
		if stage.Memory != nil {
			workers, each := stage.share(rows, views, threads)
			sum += int64(workers) * stage.Memory(rows, each)
		}
	}
	return sum
}

// runner takes blocks through a chain, in memory that it reuses.
type runner struct {
	chain   Chain
	threads int
	// blocks hold the source of each stage in turn. The first stage's is in blocks[0].
	blocks  [2]mem.Buffer
	scratch [][]mem.Buffer // for each stage and worker
}

func newRunner(chain Chain, threads int) *runner {
	r := &runner{chain: chain, threads: threads, scratch: make([][]mem.Buffer, len(chain))}
	for i := range r.scratch {
		r.scratch[i] = make([]mem.Buffer, threads)
	}
	return r
}

func (r *runner) free() {
	for _, buffers := range append([][]mem.Buffer{r.blocks[:]}, r.scratch...) {
		for i := range buffers {
			buffers[i].Free()
		}
	}
}

// run makes a block from the source that the chain needs for it. If the block has no
// samples yet, it gets them in the runner's memory. Only the wanted rows of it are sure to be made.
// If every stage works in place, the source must be that block.
func (r *runner) run(ctx context.Context, made, src Block, wanted []stack.Range, counts tally) (Block, error) {
	turn := 0
	for i, stage := range r.chain {
		dst, runs := made, wanted
		if later := r.chain[i+1:]; later.blocks() > 0 {
			dst = later.source(made, src.Columns)
			runs = []stack.Range{dst.Rows}
		}
		var err error
		switch {
		case stage.InPlace:
			dst = src
		case dst.Data == nil:
			turn++
			dst, err = dst.in(&r.blocks[turn%2])
		}
		if err == nil {
			task := Task{Rows: dst.Rows, Wanted: runs, Src: src, tally: &counts, counter: stage.Counter}
			err = stage.spread(ctx, r.threads, dst, task, r.scratch[i])
		}
		if err != nil {
			return Block{}, err
		}
		src = dst
	}
	return src, nil
}

// fromScan makes a block of sinograms, which has its samples, from the rows of a scan that it needs.
func (r *runner) fromScan(ctx context.Context, made Block, scan recon.Scan, counts tally) (stats recon.Stats, err error) {
	src := made
	if r.chain.blocks() > 0 {
		src, stats, err = Normalize(ctx, r.threads, &r.blocks[0], scan)
		src.Rows = r.chain.Needs(made.Rows)
	} else {
		stats, err = cpu.Normalize(ctx, src.Data, scan, r.threads)
	}
	if err == nil {
		_, err = r.run(ctx, made, src, []stack.Range{made.Rows}, counts)
	}
	return stats, err
}

// spread cuts the making of a block into the stage's tasks, and runs them. Whole holds what they share.
func (s Stage) spread(ctx context.Context, threads int, dst Block, whole Task, scratch []mem.Buffer) error {
	const linesTogether = 32
	rows, slots := dst.Rows.Len(), dst.slots()
	tasks, together := rows*slots, linesTogether
	switch s.Unit {
	case Frames:
		tasks, together = slots, 1
	case Sinograms:
		tasks, together = rows, 1
	}
	var workers int
	workers, whole.Threads = s.share(rows, slots, threads)
	return parallel.For(ctx, workers, (tasks+together-1)/together, func(worker, group int) error {
		for i := group * together; i < min(tasks, (group+1)*together); i++ {
			task := s.task(whole, dst, i)
			task.scratch = &scratch[worker]
			if err := s.Apply(ctx, task); err != nil {
				return err
			}
		}
		return nil
	})
}

// task returns the i-th task of making a block.
func (s Stage) task(t Task, dst Block, i int) Task {
	switch s.Unit {
	case Frames:
		t.View = dst.view(i)
		t.Dst = dst.Frame(t.View, dst.Rows)
	case Sinograms:
		t.Rows, t.View = stack.One(dst.Rows.Start+i), dst.Views.Start
		t.Dst = dst.Sinograms(t.Rows).Data
	default:
		t.Rows, t.View = stack.One(dst.Rows.Start+i/dst.slots()), dst.view(i%dst.slots())
		t.Dst = dst.Line(t.Rows.Start, t.View)
	}
	if !dst.Views.Has(t.View) {
		t.tally = nil
	}
	return t
}
