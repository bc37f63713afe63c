//go:build cgo && linux

package shaders

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tomogl/tomogl/internal/testkit/gllayer"
)

func TestTimingGoesOnUntilItIsSteady(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		run    func(n int) time.Duration
		want   time.Duration
		steady bool
	}{
		"a clock that rises late": {func(n int) time.Duration { return 4 * ms * time.Duration(3-2*min(n/6, 1)) },
			4 * ms, true},
		"a clock that creeps up": {func(n int) time.Duration { return max(60*ms-time.Duration(n)*5*ms, 20*ms) },
			20 * ms, true},
		"a slow compiler": {func(n int) time.Duration { return 20*ms + time.Duration(1-min(n, 1))*3000*ms },
			20 * ms, true},
		"a GPU that others use": {func(n int) time.Duration { return time.Duration(2+n%3) * 10 * ms }, 30 * ms,
			false},
		"a kernel that fails": {func(int) time.Duration { return 0 }, 0, true},
	} {
		n := -1
		got, steady := fullTimer.settle(func() time.Duration { n++; return c.run(n) })
		if got != c.want || steady != c.steady {
			t.Errorf("%s: %v after %d runs, steady %v; want %v, %v", name, got, n+1, steady, c.want, c.steady)
		}
	}
}

// hasty times a software renderer without waiting for it to settle.
var hasty = timer{side: 16}

func TestTimingsAreCached(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles every variant")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	e := openEngine(t, gllayer.Options{})
	timed := cachedTuning(e, hasty)
	if len(timed.Rates) != len(variants) {
		t.Fatalf("timed %v, want all %d variants", timed.Rates, len(variants))
	}
	jobs := e.jobs
	if again := cachedTuning(e, hasty); e.jobs != jobs || again.candidates()[0] != timed.candidates()[0] {
		t.Error("the second call measured again")
	}
	path, _ := tuningPath(e.info())
	newer := e.info()
	newer.Version += ".1"
	if other, _ := tuningPath(newer); other == path {
		t.Error("another driver has the same cache")
	}
}

func TestOnlyASoundCacheIsUsed(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	e, fastest := openEngine(t, gllayer.Options{}), firstOf("texture")
	e.context.Limits.StorageBlock = 0 // so measuring finds nothing, at once
	path, _ := tuningPath(e.info())
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	// This is the form in which the first release wrote it.
	start := fmt.Sprintf(`{"version": 1, "device": "d", "driver": "4.6", "updates_per_second": {%q: 2e12, %q: 1e12}`,
		fastest, variants[0])
	for end, want := range map[string]candidate{
		`}`:                                    {fastest, 2e12, copying{}},
		`, "overlap": true}`:                   {fastest, 2e12, copying{overlap: true}},
		`, "expires": "2999-01-01T00:00:00Z"}`: {fastest, 2e12, copying{}},
		`, "expires": "2020-01-01T00:00:00Z"}`: {variant: variants[0]},
		`, "without_client_storage": true}`:    {fastest, 2e12, copying{anywhere: true}},
		`, "overl`:                             {variant: variants[0]},
	} {
		if err := os.WriteFile(path, []byte(start+end), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := cachedTuning(e, hasty).candidates()[0]; got != want {
			t.Errorf("a cache that ends in %s gives %v, want %v", end, got, want)
		}
	}
}
