package stream

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/metal"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/recon"
)

// findMetal takes what the recipe's search for metal finds, on the device of a pass that makes slices.
func (s *Streamer) findMetal(ctx context.Context, on *device.Opened) error {
	if s.recipe.Metal == nil || on == nil {
		return nil
	}
	found, err := s.recipe.Metal.Find(ctx, func(ctx context.Context, plan *recon.Plan, some []int, bridge *metal.Bridge, take func(int, []float32) error) error {
		search := New(s.recipe.WithPlan(plan), s.observer)
		search.metal.Bridge = bridge
		sink := SinkFunc(func(_ context.Context, made Made) (err error) {
			for i := 0; i < made.Slices && err == nil; i++ {
				err = take(some[made.First+i], made.Samples[i*plan.Pixels():][:plan.Pixels()])
			}
			return err
		})
		_, err := search.Run(recon.WithCheckpoints(ctx, nil), Pass{Task: "finding the metal", Slices: some, Method: search.Method(on, plan), Sinks: []Sink{sink}})
		return err
	})
	if err != nil {
		return err
	}
	if *found != s.metal {
		s.observer.Note(found.Note)
	}
	s.metal = *found
	return nil
}

// bridged returns a slab of attenuation, which has some rising rows, without the metal's shadow. It works in place.
func bridged(ctx context.Context, b *metal.Bridge, threads int, scan recon.Scan, firstView int, rows []int) (recon.Scan, error) {
	if fetch := scan.Fetch; fetch != nil {
		scan.Fetch = func(ctx context.Context, views geometry.Span) (recon.Scan, error) {
			run, err := fetch(ctx, views)
			if err != nil {
				return run, err
			}
			return bridged(ctx, b, threads, run, views.From, rows)
		}
		return scan, nil
	}
	a := scan.Samples
	return scan, parallel.For(ctx, threads, a.Shape[0], func(_, view int) error {
		b.Apply(firstView+view, rows, func(i int) []float32 {
			return slices.Clip(mem.Cast[float32](a.Data)[a.Offset+view*a.Strides[0]+i*a.Strides[1]:][:a.Shape[2]])
		})
		return nil
	})
}
