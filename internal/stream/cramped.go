package stream

import (
	"fmt"
	"math"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

// TellIfCramped gives a note if the memory budget makes a pass much slower, with the budget that would not.
func (s *Streamer) TellIfCramped(p Pass) {
	if len(p.Slices) == 0 || p.Method.Traits().Whole {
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
		units.FormatBytes(s.recipe.Resources.Granted()), notice.Count(got, "slice"), units.FormatBytes(s.recipe.Resources.ToLeave(enough))))
}

// tooLargeWhole refuses a volume that needs so much memory. Binning shrinks its volumes by the cube, and the rest by the square.
func (s *Streamer) tooLargeWhole(needed int64) error {
	const fewestVolumes, narrowest = 4, 16
	const spare = 1.15 // for the margins, which shrink less
	r := s.recipe
	shape, _ := contract.Of(r.Plan).Projection.Shapes(1)
	volumes := min(needed, fewestVolumes*4*int64(shape[0])*int64(shape[1])*int64(shape[2]))
	ask := units.FormatBytes(r.Resources.ToLeave(needed))
	remedy := "--memory " + ask
	for bin := r.Selection.Bin + 1; bin*narrowest <= r.Selection.Width*r.Selection.Bin; bin++ {
		by := float64(bin) / float64(r.Selection.Bin)
		if spare*(float64(volumes)/by+float64(needed-volumes))/by/by <= float64(r.Resources.Memory) {
			remedy = fmt.Sprintf("--bin %d or %s", bin, remedy)
			break
		}
	}
	return fmt.Errorf("with --method %s the volume is solved whole, which needs %s of memory whatever --slices says, and the budget is %s: %s would do",
		setting.Method.In(r.Settings), ask, units.FormatBytes(r.Resources.Granted()), remedy)
}
