package metal

import (
	"context"
	"fmt"
	"image"
	"math"
	"slices"
	"sync"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// Reconstructor makes some slices of a plan, after a bridge unless that is nil, and gives each to take.
type Reconstructor func(ctx context.Context, plan *recon.Plan, slices []int, bridge *Bridge, take func(slice int, samples []float32) error) error

// Search is the search for a scan's metal. It takes whole reconstructions, so it waits for the first pass that has a device.
type Search struct {
	// whole is the plan of the scan's own grid, and coarse that of one which fits in memory. Asked has the user's grid.
	whole, coarse, asked *recon.Plan
	given                float32 // the threshold in attenuation, or 0
	inUnit               func(attenuation float32) float32
	budget               int64

	mutex sync.Mutex
	found *Found
}

// Found is the result of that search. Bridge and Kept are nil if there is none.
type Found struct {
	Bridge *Bridge
	// Kept is the metal in the recipe's own grid.
	Kept *Voxels
	Note string
}

// NewSearch returns the one for a plan's settings, whose voxels may take so many bytes. The threshold is 0, or in the
// slices' unit, which is Hounsfield's unless water is 0.
func NewSearch(s recon.Settings, threshold float32, water units.Water, budget int64) (m *Search, err error) {
	const mostVoxels, widest = 6 << 20, 512
	m = &Search{given: threshold, inUnit: func(x float32) float32 { return x }, budget: budget}
	if water > 0 {
		m.inUnit = water.Hounsfield
		if m.given > 0 {
			m.given = water.Attenuation(m.given)
		}
	}
	// A plain backprojection shows the metal, where there can be one.
	plan := func(s recon.Settings) (*recon.Plan, error) {
		if s.Region = (image.Rectangle{}); !s.Method.Iterative() {
			return recon.NewPlan(s)
		}
		s.Method, s.Iteration = recon.Backprojection, recon.Iteration{}
		if p, err := recon.NewPlan(s); err == nil {
			return p, nil
		}
		s.Method, s.Iteration.Count = recon.CGLS, 15
		return recon.NewPlan(s)
	}
	if m.asked, err = plan(s); err != nil {
		return nil, err
	}
	s.Size, s.VoxelSize, s.Height, s.Origin = 0, 0, 0, geometry.Vector{}
	if m.whole, err = plan(s); err != nil {
		m.whole = m.asked
	}
	m.coarse, s = m.whole, m.whole.Settings()
	grid := m.whole.Grid()
	for bin := 2; m.coarse.Grid().Size > widest || m.coarse.Grid().Height*m.coarse.Pixels() > mostVoxels; bin++ {
		s.Size, s.VoxelSize, s.Origin = (grid.Size+bin-1)/bin, float64(bin)*grid.Voxel, grid.Origin
		s.Height = int(math.Ceil(float64(grid.Height) * grid.Spacing / s.VoxelSize))
		if m.coarse, err = plan(s); err != nil {
			return nil, fmt.Errorf("--metal: %w", err)
		}
	}
	return m, nil
}

// Memory returns the bytes that the search holds, or 0 for none.
func (m *Search) Memory() int64 {
	if m == nil {
		return 0
	}
	return 3*4*int64(m.coarse.Grid().Height*m.coarse.Pixels()) + m.budget/4
}

// Find returns what the search finds. Only the first call that succeeds does the work.
func (m *Search) Find(ctx context.Context, reconstruct Reconstructor) (_ *Found, err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.found == nil {
		m.found, err = m.search(ctx, reconstruct)
	}
	return m.found, err
}

func (m *Search) search(ctx context.Context, reconstruct Reconstructor) (*Found, error) {
	const none, mostShaded = "metal: none, since %s, so the slices stay as they are", 0.9
	first, err := m.volume(ctx, reconstruct, nil)
	if err != nil {
		return nil, err
	}
	level, threshold, source := first.Level(), m.given, "as given"
	if threshold == 0 {
		threshold, source = first.Threshold(level), "a guess: --metal sets another"
	} else if shaded := first.Shaded(level, threshold); shaded > mostShaded {
		return nil, fmt.Errorf("--metal %g makes metal of so much that %.0f%% of the rays meet it, and nothing is left to bridge them: "+
			"the material reads %.3g and the densest voxel %.3g, so give a value between those", m.inUnit(threshold), 100*shaded, m.inUnit(level), m.inUnit(slices.Max(first.Values)))
	}
	if threshold == 0 {
		return &Found{Note: fmt.Sprintf(none, "no small part is several times as dense as the rest")}, nil
	}
	bridge := &Bridge{Trajectory: m.whole.Settings().Trajectory}
	if bridge.Metal, err = m.voxels(ctx, reconstruct, m.whole, first, level, threshold); err != nil {
		return nil, err
	}
	if bridge.Metal.Count == 0 {
		return &Found{Note: fmt.Sprintf(none, fmt.Sprintf("no voxel is above %.3g", m.inUnit(threshold)))}, nil
	}
	const worse = 1.5
	for round, rounds := 0, 2; round < rounds; round++ {
		prior, err := m.volume(ctx, reconstruct, bridge)
		switch {
		case err != nil:
			return nil, err
		case round == 0 && prior.Roughness(first, level, threshold) > first.Roughness(first, level, threshold)/worse:
			prior.Fill(first, level, threshold) // straight lines lose more of a fine texture than the metal does
			rounds++
		case round == 0:
			level = prior.Level()
		case round == rounds-1 && m.given == 0 && prior.Roughness(first, level, threshold) > first.Roughness(first, level, threshold):
			return &Found{Note: fmt.Sprintf(none, fmt.Sprintf("the voxels above %.3g draw fewer streaks than bridging them would", m.inUnit(threshold)))}, nil
		}
		prior.Flatten(level)
		bridge.Prior = prior
	}
	found := &Found{Bridge: bridge, Kept: bridge.Metal}
	found.Note = fmt.Sprintf("metal: %s above %.3g (%s), whose shadow is bridged", notice.Count(bridge.Metal.Count, "voxel"), m.inUnit(threshold), source)
	if m.asked.Grid() != m.whole.Grid() {
		found.Kept, err = m.voxels(ctx, reconstruct, m.asked, first, level, threshold)
	}
	if err != nil {
		return nil, err
	}
	return found, nil
}

// volume returns the coarse one.
func (m *Search) volume(ctx context.Context, reconstruct Reconstructor, bridge *Bridge) (Volume, error) {
	v := Volume{Grid: m.coarse.Grid()}
	v.Values = make([]float32, v.Height*m.coarse.Pixels())
	return v, reconstruct(ctx, m.coarse, subset.Count(0, v.Height), bridge, func(slice int, samples []float32) error {
		copy(v.Values[slice*len(samples):], samples)
		return nil
	})
}

// voxels returns the metal in a plan's grid. It makes only the box in which the coarse volume shows any.
func (m *Search) voxels(ctx context.Context, reconstruct Reconstructor, plan *recon.Plan, coarse Volume, level, threshold float32) (*Voxels, error) {
	found, s := NewVoxels(plan.Grid()), plan.Settings()
	diluted := threshold
	if m.coarse != m.whole {
		diluted = min(threshold, level+(threshold-level)/float32(coarse.Voxel/m.whole.Grid().Voxel))
	}
	var height geometry.Span
	if s.Region, height = coarse.Box(diluted, found.Grid); s.Region.Empty() || height.Len() <= 0 {
		return found, nil
	}
	plan, err := recon.NewPlan(s)
	if err != nil {
		return nil, err
	}
	return found, reconstruct(ctx, plan, subset.Count(height.From, height.To), nil, func(slice int, samples []float32) error {
		if found.Add(slice, s.Region, samples, threshold); found.Bytes > m.budget {
			return fmt.Errorf("the voxels above %.3g take over a quarter of the memory: give a higher --metal, or more --memory", m.inUnit(threshold))
		}
		return nil
	})
}
