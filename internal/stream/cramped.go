package stream

import (
	"fmt"
	"math"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
)

// TellIfCramped gives a note if the memory budget makes a pass much slower, with the budget that would not.
func (s *Streamer) TellIfCramped(p Pass) {
	if len(p.Slices) == 0 {
		return
	}
	const mebibyte = 1 << 20
	c, budget := newCutter(p), s.recipe.Resources.Memory
	height := func(budget int64) int {
		_, layout := s.fit(c, budget-min(budget/4*3, c.traits.Driver))
		return layout.Height
	}
	got, best := height(budget), height(math.MaxInt64/2)
	// Low slabs share most of their rows if there is a halo, and else leave vector lanes or a GPU idle.
	if 2*c.reads(got) < 3*c.reads(best) && 4*got > min(best, c.traits.Unit) {
		return
	}
	enough := budget
	for height(enough) < best {
		enough = (enough + enough/8 + mebibyte) / mebibyte * mebibyte
	}
	s.observer.Note(fmt.Sprintf("memory: %s holds slabs of only %s, which is slow: --memory %s gives full speed",
		units.FormatBytes(budget), notice.Count(got, "slice"), units.FormatBytes(enough)))
}
