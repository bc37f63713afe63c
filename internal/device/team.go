package device

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/recon"
)

// team is the backend that gives each slab to whichever of its members is free.
// They all give the same bits, so it does not matter which.
type team struct {
	members []*member

	mutex   sync.Mutex
	changed chan struct{}    // closed and replaced whenever a call ends
	failure error            // of the member that failed last
	lost    []notice.Warning // one for each member that failed, and left others to go on
}

type member struct {
	recon.Backend
	name   string
	idle   int // calls that it can still take
	failed bool
}

func newTeam() *team { return &team{changed: make(chan struct{})} }

func (t *team) add(name string, backend recon.Backend) {
	t.members = append(t.members, &member{Backend: backend, name: name, idle: backend.Describe().Calls})
}

// Reconstruct tries one member after the other, until one succeeds.
func (t *team) Reconstruct(ctx context.Context, dst []float32, plan *recon.Plan, scan recon.Scan) (recon.Stats, error) {
	if err := plan.Check(dst, scan); err != nil {
		return recon.Stats{}, err
	}
	for {
		m, err := t.take(ctx)
		if err != nil {
			return recon.Stats{}, err
		}
		stats, err := m.Reconstruct(ctx, dst, plan, scan)
		if err == nil || anywhere(ctx, err) {
			t.give(m, nil)
			return stats, err
		}
		t.give(m, err)
	}
}

// take waits for a member that is free. One with nothing to do goes before one that is busy.
func (t *team) take(ctx context.Context) (*member, error) {
	for {
		t.mutex.Lock()
		var best *member
		for _, m := range t.members {
			if !m.failed && m.idle > 0 && (best == nil || m.busy() < best.busy()) {
				best = m
			}
		}
		if best != nil {
			best.idle--
		}
		changed, failure, anyLeft := t.changed, t.failure, t.anyLeft()
		t.mutex.Unlock()
		switch {
		case best != nil:
			return best, nil
		case !anyLeft:
			return nil, fmt.Errorf("every device has failed, the last with: %w", failure)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (m *member) busy() int { return m.Describe().Calls - m.idle }

func (t *team) anyLeft() bool {
	return slices.ContainsFunc(t.members, func(m *member) bool { return !m.failed })
}

// give ends a call, and retires the member if it failed.
func (t *team) give(m *member, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	m.idle++
	if err != nil && !m.failed {
		m.failed, t.failure = true, err
		if t.anyLeft() {
			t.lost = append(t.lost,
				notice.DeviceLost.Warningf("device %s failed, and the others take over its slabs: %v", m.name, err))
		}
	}
	close(t.changed)
	t.changed = make(chan struct{})
}

// losses returns the warnings about members that have failed. A nil team has none.
func (t *team) losses() []notice.Warning {
	if t == nil {
		return nil
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.Clone(t.lost)
}

// Describe joins the members' descriptions with plus signs.
func (t *team) Describe() recon.Description {
	var all recon.Description
	var backends, devices, kernels []string
	for _, m := range t.members {
		about := m.Describe()
		if !slices.Contains(backends, about.Backend) {
			backends = append(backends, about.Backend)
		}
		devices, kernels = append(devices, about.Device), append(kernels, about.Kernel)
		all.Hardware, all.Slab, all.Calls = all.Hardware || about.Hardware, max(all.Slab, about.Slab), all.Calls+about.Calls
	}
	all.Backend, all.Device, all.Kernel = strings.Join(backends, "+"), strings.Join(devices, " + "), strings.Join(kernels, "+")
	return all
}

func (t *team) Memory(plan *recon.Plan, slices int) (sum int64) {
	for _, m := range t.members {
		sum += m.Memory(plan, slices)
	}
	return sum
}

func (t *team) Close() (err error) {
	for _, m := range t.members {
		err = errors.Join(err, m.Close())
	}
	return err
}
