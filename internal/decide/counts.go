package decide

import (
	"cmp"

	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// counter describes one of [prepare.Counts].
type counter struct {
	name  string
	json  string // its key in a run's JSON, if that is not its name
	label string // in the report
	// used tells whether a correction that is on counts this at all. Nil means that it does.
	used func(setting.Values) bool
}

// Finding is the total of a counter.
type Finding struct {
	Key, Label string
	Count      int64
	// Sought is false if the run did not look for this.
	Sought bool
}

// Findings returns the total of every counter that a run can have.
func (r *Recipe) Findings(counts prepare.Counts) []Finding {
	findings := []Finding{
		{prepare.Repaired, "Invalid samples repaired", counts[prepare.Repaired], true},
		{prepare.BlankLines, "Lines without a valid sample", counts[prepare.BlankLines], true},
	}
	for c, on := range inOrder(r.Settings) {
		for _, k := range c.counters {
			sought := on && (k.used == nil || k.used(r.Settings))
			findings = append(findings, Finding{cmp.Or(k.json, k.name), k.label, counts[k.name], sought})
		}
	}
	return findings
}

// TellCounts tells the user what was repaired and corrected in the selected rows.
// Starved is set if the repairs are mostly of rays that nothing got through, and bridged if metal's shadow was replaced.
func (r *Recipe) TellCounts(counts prepare.Counts, starved, bridged bool, observer notice.Observer) {
	t := notice.Teller{Observer: observer}
	switch n := counts[prepare.Repaired]; {
	case n > 0 && starved && bridged:
		t.Notef("starved: the metal left no photon for %s (%.2g%%), which are bridged with the rest of its shadow", notice.Count(n, "ray"), r.percent(n))
	case n > 0 && starved:
		t.Warnf(notice.Repaired, "repaired %s (%.2g%%) from their neighbours: metal, or a part as opaque, starved them of photons, which draws streaks; "+
			"try --metal auto, or scan at a higher energy", notice.Count(n, "starved ray"), r.percent(n))
	case n > 0:
		cause := "dead, zero or NaN"
		if r.signal.Input.Signal == recon.Attenuation {
			cause = "NaN or infinite"
		}
		t.Warnf(notice.Repaired, "repaired %s (%.2g%%) from their neighbours; if rings or streaks are left, try --rings all",
			notice.Count(n, cause+" sample"), r.percent(n))
	}
	if n := counts[prepare.BlankLines]; n > 0 {
		t.Warnf(notice.BlankLines, "%s of the detector had no valid sample at all: nearby views, or else zeros, stand in; "+
			"--views and --slices can leave them out", notice.Count(n, "line"))
	}
	r.tellUnfitted(t, counts[prepare.Unfitted])
	for c, on := range inOrder(r.Settings) {
		if on && c.tell != nil {
			c.tell(t, r, counts)
		}
	}
}

// percent returns the share of the selected samples that some are.
func (r *Recipe) percent(samples int64) float64 {
	return min(100, 100*float64(samples)/r.Selection.samples()/float64(r.Steps()))
}
