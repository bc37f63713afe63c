package stream

import (
	"context"
	"errors"

	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/stream/pipeline"
)

// onStandby returns the pass as the CPU would run it, if a GPU has it that nobody asked for.
func (p Pass) onStandby() (_ Pass, possible bool) {
	method, isPlanned := p.Method.(planned)
	if !isPlanned || method.device.Standby() == nil {
		return p, false
	}
	method.device = method.device.Standby()
	p.Method = method
	return p, true
}

// place gives a pass to the CPU if its GPU is known not to manage it, and then returns the reason too.
func (s *Streamer) place(p Pass, budget int64) (_ Pass, reason error) {
	spare, possible := p.onStandby()
	if !possible {
		return p, nil
	}
	method := p.Method.(planned)
	if reason = method.device.Check(method.plan); reason != nil {
		return spare, reason
	}
	needs := func(p Pass) int64 {
		_, layout := s.fit(newCutter(p), budget)
		return layout.Bytes
	}
	if onGPU := needs(p); onGPU > budget && needs(spare) < onGPU {
		return spare, errors.New("what the GPU needs of the main memory exceeds --memory")
	}
	return p, nil
}

// Run runs a pass in the memory budget, or as near to it as it can. What a GPU leaves undone goes to its standby.
// That starts afresh, since a GPU that was given up may yet write to the memory that it lent.
func (s *Streamer) Run(ctx context.Context, p Pass) (timing pipeline.Timing, err error) {
	if len(p.Slices) == 0 {
		return timing, nil
	}
	p, reason := s.place(p, s.recipe.Resources.Memory)
	s.giveUp(reason)
	if err := s.findMetal(ctx, p.Method.Traits().device); err != nil {
		return timing, err
	}
	stored := make([]bool, len(p.Slices))
	timing, err = s.run(ctx, p, stored)
	rest, possible := p.onStandby()
	if !possible || !device.Failed(err) {
		return timing, err
	}
	rest.Slices, rest.Positions, s.held = nil, nil, 0
	for i, slice := range p.Slices {
		if !stored[i] {
			rest.Slices, rest.Positions = append(rest.Slices, slice), append(rest.Positions, p.position(i))
		}
	}
	if tooLarge := s.Afford(rest); tooLarge != nil {
		return timing, errors.Join(err, tooLarge)
	}
	s.giveUp(err)
	more, err := s.run(ctx, rest, make([]bool, len(rest.Slices)))
	timing.Join(more)
	return timing, err
}

// giveUp notes why the CPU takes over, if there is a reason.
func (s *Streamer) giveUp(reason error) {
	if reason != nil && !s.onCPU {
		s.onCPU = true
		s.observer.Note(device.Instead(reason))
	}
}

// Used returns the device that has done the work which was meant for another.
func (s *Streamer) Used(on *device.Opened) *device.Opened {
	if s.onCPU {
		return on.Standby()
	}
	return on
}
