package decide

import (
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// revision is a correction of a released result that no setting, angle or array of the identity shows.
// Stored records hold its name and its number, which the next correction of the same thing raises.
type revision struct {
	name   string
	number int
	used   func(r *Recipe) bool
}

var revisions = []revision{
	{"--rings all", 4, func(r *Recipe) bool { return slices.Contains(setting.Rings.In(r.Settings), correct.AllRings) }},
	{"--rings dead or large", 2, func(r *Recipe) bool {
		return slices.Contains(setting.Rings.In(r.Settings), correct.DeadRings) || slices.Contains(setting.Rings.In(r.Settings), correct.LargeRings)
	}},
	{"--phase", 2, func(r *Recipe) bool { return !setting.Phase.AtPreset(r.Settings) }},
	{"--air with --zingers", 2, func(r *Recipe) bool { return r.signal.Air != nil && !setting.Zingers.AtPreset(r.Settings) }},
	{"a fan or cone with several gaps", 2, func(r *Recipe) bool {
		return r.Trajectory.Distance() > 0 && !r.Plan.Settings().OffsetAxis && r.Plan.Gaps() > 1
	}},
	{"flats at another exposure", 2, func(r *Recipe) bool {
		return slices.ContainsFunc(r.signal.Input.Flats, func(g prepare.FlatGroup) bool { return g.Gain != 0 })
	}},
	ofMethod(recon.SIRT, 2), ofMethod(recon.CGLS, 2), ofMethod(recon.TV, 3),
	{"projecting a wide scan", 2, func(r *Recipe) bool { return !r.frames && r.Plan.Settings().Iteration.Fourier }},
	{"a level for each frame", 2, func(r *Recipe) bool { return r.signal.Dose != nil && setting.Dose.AtPreset(r.Settings) }},
	{"flats or darks that the others contradict", 2, func(r *Recipe) bool {
		in := r.signal.Input
		return len(in.DarksLeftOut) > 0 ||
			slices.ContainsFunc(in.Flats, func(g prepare.FlatGroup) bool { return len(g.LeftOut) > 0 })
	}},
}

func ofMethod(method recon.Method, number int) revision {
	return revision{"--method " + string(method), number, func(r *Recipe) bool { return !r.frames && r.Plan.Settings().Method == method }}
}

// Revisions returns the number of each piece of corrected arithmetic that the recipe uses, by name.
func (r *Recipe) Revisions() map[string]int {
	used := map[string]int{}
	for _, rev := range revisions {
		if rev.used(r) {
			used[rev.name] = rev.number
		}
	}
	return used
}
