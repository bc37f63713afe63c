package prepare

import (
	"sync/atomic"

	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// Counts tell what was wrong with some rows, by the names of counters. An output's record keeps them.
type Counts map[string]int64

// The counters that [recon.Stats] explains.
const (
	Repaired   = "repaired"
	BlankLines = "blank_lines"
	Unfitted   = "unfitted"
)

// Add adds other to c.
func (c Counts) Add(other Counts) {
	for name, n := range other {
		c[name] += n
	}
}

// AddStats adds what normalisation repaired, and what an iterative method could not fit.
func (c Counts) AddStats(stats recon.Stats) {
	c[Repaired] += stats.Repaired
	c[BlankLines] += stats.Blank
	if stats.Unfitted > 0 {
		c[Unfitted] += stats.Unfitted
	}
}

// tally counts for each row apart, so that a row which is read twice counts once. It is safe for concurrent use.
type tally struct {
	rows     stack.Range
	counters map[string][]atomic.Int64
}

// newTally returns the tally for what is found in some rows as they are read, and then by a chain.
func (s *stored) newTally(rows stack.Range, chain Chain) tally {
	names := []string{Repaired, BlankLines}
	if s.averager != nil {
		names = append(names, s.averager.FieldCounter)
	}
	for _, stage := range chain {
		names = append(names, stage.Counter)
	}
	t := tally{rows, map[string][]atomic.Int64{}}
	for _, name := range names {
		if name != "" {
			t.counters[name] = make([]atomic.Int64, rows.Len())
		}
	}
	return t
}

func (t tally) add(counter string, row int, n int64) {
	if n != 0 {
		t.counters[counter][row-t.rows.Start].Add(n)
	}
}

func (t tally) addStats(row int, stats recon.Stats) {
	t.add(Repaired, row, stats.Repaired)
	t.add(BlankLines, row, stats.Blank)
}

// sum returns the counts of those among some rows that the tally has.
func (t tally) sum(rows stack.Range) Counts {
	counts := Counts{}
	for name, byRow := range t.counters {
		for row := max(rows.Start, t.rows.Start); row < min(rows.Stop, t.rows.Stop); row++ {
			counts[name] += byRow[row-t.rows.Start].Load()
		}
	}
	return counts
}
