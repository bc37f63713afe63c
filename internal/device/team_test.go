package device

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tomogl/tomogl/internal/testkit/trial"
	"github.com/tomogl/tomogl/recon"
)

// flaky fails after some calls, and spoils the slab when it does.
type flaky struct {
	recon.Backend
	calls, good atomic.Int32
}

func (f *flaky) Reconstruct(ctx context.Context, dst []float32, plan *recon.Plan, scan recon.Scan) (recon.Stats, error) {
	if f.calls.Add(1) > f.good.Load() {
		dst[0] = 1e9
		return recon.Stats{Repaired: 5}, errors.New("out of memory")
	}
	return f.Backend.Reconstruct(ctx, dst, plan, scan)
}

func mustOpen(t *testing.T, r Request) *Opened {
	t.Helper()
	opened, err := Open(r)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}

// concurrently reconstructs the case on several goroutines, and checks each result.
func concurrently(t *testing.T, c trial.Case, backend recon.Backend) {
	t.Helper()
	results := make([]trial.Result, 4)
	var calls sync.WaitGroup
	for i := range results {
		calls.Go(func() { results[i] = c.RunSlabs(t, backend, 2) })
	}
	calls.Wait()
	for _, got := range results {
		trial.Equal(t, "the team", got, c.Run(t, mustOpen(t, Request{Backend: "cpu"})))
	}
}

func TestAFailedDeviceHandsOver(t *testing.T) {
	members := newTeam()
	first, second := &flaky{Backend: mustOpen(t, Request{Backend: "cpu"})}, &flaky{Backend: mustOpen(t, Request{Backend: "cpu"})}
	first.good.Store(1)
	second.good.Store(1000)
	members.add("0", first)
	members.add("1", second)
	c := trial.Head(32, 20, 10)
	concurrently(t, c, members)
	warnings := members.losses()
	if len(warnings) != 1 || !strings.Contains(warnings[0].Text, "device 0 failed") ||
		first.calls.Load() != 2 || second.calls.Load() != 19 {
		t.Errorf("%d and %d calls, with the warnings %q", first.calls.Load(), second.calls.Load(), warnings)
	}

	if _, err := members.Reconstruct(t.Context(), nil, c.Plan(t), c.Scan); err == nil || len(members.losses()) != 1 {
		t.Errorf("the caller's mistake gives %v, and the warnings %q", err, members.losses())
	}
	second.good.Store(0)
	if _, err := members.Reconstruct(t.Context(), make([]float32, 10*32*32), c.Plan(t), c.Scan); err == nil || !strings.Contains(err.Error(), "every device has failed") {
		t.Errorf("got %v", err)
	}
}

func TestGPUAndCPUTogether(t *testing.T) {
	both := mustOpen(t, Request{Device: "0, cpu", Kernel: "generic"})
	if about := both.Describe(); about.Backend != "gpu+cpu" || !strings.HasSuffix(about.Kernel, "+generic") || about.Calls < 2 {
		t.Errorf("got %+v", about)
	}
	concurrently(t, trial.Head(32, 20, 10), both)
	if about := mustOpen(t, Request{Device: "all"}).Describe(); about.Backend != "cpu" && !about.Hardware {
		t.Errorf("all includes a software renderer: %+v", about)
	}
	if _, err := Open(Request{Device: "63,cpu"}); err == nil || !strings.Contains(err.Error(), "no GPU 63") {
		t.Errorf("got %v", err)
	}
}
