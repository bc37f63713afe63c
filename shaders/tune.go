package shaders

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/recon"
)

// candidate is a variant with its rate in updates a second, or 0 if that is not known.
type candidate struct {
	variant variant
	rate    float64
}

// updates returns how much work one dispatch may have. Windows and amdgpu reset
// a GPU after two seconds, and a desktop stutters long before.
func (c candidate) updates() int {
	const (
		seconds = 0.03
		unknown = 1 << 31 // a tenth of a second on a weak integrated GPU
	)
	if c.rate == 0 {
		return unknown
	}
	return int(c.rate * seconds)
}

// rank returns the variants, the fastest first. A software renderer is not worth timing.
func rank(e engine) []candidate {
	var rates map[string]float64
	if e.info().Hardware {
		const side = 1024 // enough tiles to fill the largest GPU
		rates = cachedRates(e, side)
	}
	var candidates []candidate
	for _, v := range variants {
		candidates = append(candidates, candidate{v, rates[v.String()]})
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.rate, a.rate) })
	return candidates
}

// tuning is the cache file of one device and driver.
type tuning struct {
	Version int                `json:"version"`
	Device  string             `json:"device"`
	Driver  string             `json:"driver"`
	Rates   map[string]float64 `json:"updates_per_second"`
}

const tuningVersion = 1

// cachedRates returns each variant's rate from the user's cache, or measures it.
// A cache that cannot be read or written only costs the time of measuring.
func cachedRates(e engine, side int) map[string]float64 {
	info := e.info()
	path, pathErr := tuningPath(info)
	var cached tuning
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &cached) == nil && cached.usable() {
		return cached.Rates
	}
	fresh := tuning{tuningVersion, info.Renderer, info.Version, measure(e, side)}
	if text, err := json.MarshalIndent(fresh, "", "  "); err == nil && pathErr == nil && os.MkdirAll(filepath.Dir(path), 0o750) == nil {
		_ = os.WriteFile(path, text, 0o600) // a reader takes half a file for none
	}
	return fresh.Rates
}

func (t tuning) usable() bool {
	const slowest, fastest = 1e6, 1e15
	for _, rate := range t.Rates {
		if rate < slowest || rate > fastest {
			return false
		}
	}
	return t.Version == tuningVersion && len(t.Rates) > 0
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

// measure times each variant on one block of views by the device's own clock,
// and leaves out those that cannot run. Their speed does not depend on the samples.
func measure(e engine, side int) map[string]float64 {
	const rows, mostRuns, enough = mostBatch, 4, 50 * time.Millisecond
	rates := map[string]float64{}
	plan, err := recon.NewPlan(recon.Settings{
		Columns: side, Angles: recon.EvenAngles(contract.Block, math.Pi), Center: recon.Middle(side), Mask: recon.MaskNone,
	})
	if err != nil {
		return rates
	}
	scan := recon.Scan{Samples: array.Of(make([]uint8, contract.Block*rows*side), [3]int{contract.Block, rows, side})}
	dst := make([]float32, rows*plan.Pixels())
	for _, v := range variants {
		// The first run may include the driver's compiler, and the clock rising.
		for run, total := 0, time.Duration(0); run < 2 || run < mostRuns && total < enough; run++ {
			stats, err := runVariant(e, v, dst, plan, scan)
			spent := stats.Stages["backproject"]
			if err != nil || spent <= 0 {
				break
			}
			total += spent
			rates[v.String()] = max(rates[v.String()], float64(len(dst))*contract.Block/spent.Seconds())
		}
	}
	return rates
}
