package stream

import (
	"fmt"

	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// unspilled returns the memory that a pass needs if its volumes and views lie in scratch files, and whether they can.
// Those of a software renderer cannot.
func (s *Streamer) unspilled(c cutter, budget int64) (bytes int64, possible bool) {
	method, isPlanned := c.Method.(planned)
	if !isPlanned || !c.traits.Whole || !mem.HasScratch {
		return 0, false
	}
	about := method.device.Describe()
	_, reading := s.feed(c, budget).Memory(1)
	own := contract.Of(method.plan).Projection.Bytes()
	if host, device := method.plan.SolvingMemory(1); about.Backend == "cpu" {
		own = method.Memory(1) - host - device
	}
	return reading + own + c.Memory + s.viewBytes(), about.Backend == "cpu" || about.Hardware
}

// spill returns the scratch files for a volume that is solved whole and needs more than the budget, or else nil.
func (s *Streamer) spill(c cutter, needed, budget int64) (*mem.Scratch, error) {
	bytes, possible := s.unspilled(c, budget)
	if !possible || needed <= s.recipe.Resources.Memory {
		return nil, nil
	}
	why := fmt.Sprintf("the volume is solved whole, which needs %s, and the memory budget is %s",
		units.FormatBytes(needed), units.FormatBytes(s.recipe.Resources.Memory))
	dir, err := scratchFolder(s.recipe.Settings, needed, c.Disk)
	if err != nil {
		return nil, fmt.Errorf("%s; %w", why, err)
	}
	s.observer.Note(fmt.Sprintf("scratch: %s, so it goes through scratch files in %s: more --memory, or --bin, is faster", why, dir))
	return mem.NewScratch(dir, max(0, budget-bytes)+s.viewBytes()), nil
}

// viewBytes returns the size of one buffer of views. That much must stay resident, since a projection goes through
// all the views for each band of the volume.
func (s *Streamer) viewBytes() int64 {
	_, views := contract.Of(s.recipe.Plan).Projection.Shapes(1)
	return 4 * int64(views[0]) * int64(views[1]) * int64(views[2])
}
