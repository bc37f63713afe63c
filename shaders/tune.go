package shaders

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tomogl/tomogl/internal/gpu/glctx"
)

// candidate is a way to run: a variant, with its rate in updates a second or 0 if
// that is not known, and a way to copy.
type candidate struct {
	variant variant
	rate    float64
	copying
}

// updates returns how much work one dispatch may have. Windows and amdgpu reset
// a GPU after two seconds, and a desktop stutters long before.
func (c candidate) updates() int {
	const (
		seconds = 0.03
		unknown = 1 << 28 // a second on a software renderer
	)
	if c.rate == 0 {
		return unknown
	}
	return int(c.rate * seconds)
}

// rank returns the candidates, the fastest first. A software renderer is not worth timing, and overlaps nothing.
func rank(e engine) []candidate {
	var timed tuning
	if e.info().Hardware {
		timed = cachedTuning(e, fullTimer)
	}
	return timed.candidates()
}

// tuning is the cache file of one device and driver.
type tuning struct {
	Version int                `json:"version"`
	Device  string             `json:"device"`
	Driver  string             `json:"driver"`
	Rates   map[string]float64 `json:"updates_per_second"`
	// Overlap is set if copies in contexts of their own were faster.
	Overlap bool `json:"overlap"`
	// Anywhere is set if staging areas were faster without GL's CLIENT_STORAGE_BIT.
	Anywhere bool `json:"without_client_storage"`
	// Expires is set if the rates did not settle, as on a GPU that others were using.
	Expires time.Time `json:"expires,omitzero"`
}

const tuningVersion = 1

func (t tuning) candidates() []candidate {
	var all []candidate
	for _, v := range variants {
		all = append(all, candidate{v, t.Rates[v.String()], copying{t.Overlap, t.Anywhere}})
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.rate, a.rate) })
	return all
}

// cachedTuning returns the timings from the user's cache, or measures them.
// A cache that cannot be read or written only costs the time of measuring.
func cachedTuning(e engine, t timer) tuning {
	path, pathErr := tuningPath(e.info())
	var cached tuning
	text, err := os.ReadFile(path)
	if err == nil && json.Unmarshal(text, &cached) == nil && cached.usable() {
		return cached
	}
	fresh := t.measure(e)
	text, err = json.MarshalIndent(fresh, "", "  ")
	if err == nil && pathErr == nil && os.MkdirAll(filepath.Dir(path), 0o750) == nil {
		_ = os.WriteFile(path, text, 0o600) // a reader takes half a file for none
	}
	return fresh
}

func (t tuning) usable() bool {
	const slowest, fastest = 1e6, 1e15
	for _, rate := range t.Rates {
		if rate < slowest || rate > fastest {
			return false
		}
	}
	return t.Version == tuningVersion && len(t.Rates) > 0 && (t.Expires.IsZero() || time.Now().Before(t.Expires))
}

// tuningPath names the cache file after the device, the driver and the kernels' code.
func tuningPath(info glctx.Info) (string, error) {
	key := fmt.Sprintln(info.Vendor, info.Renderer, info.Version)
	for _, v := range variants {
		key += source(v.kernel, v)
	}
	folder, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256([]byte(key))
	return filepath.Join(folder, "tomogl", fmt.Sprintf("tuning-%x.json", digest[:8])), nil
}
