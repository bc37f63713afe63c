package tomogl

import (
	"fmt"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/format/jsonobject"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/report"
	"github.com/tomogl/tomogl/internal/setting"
)

// Summary describes a run. Its JSON has the rest: the decisions, the counts and the device.
type Summary struct {
	// Finished is false for a shard that has left the output for others to complete.
	Finished bool
	// SHA256 is the digest of the samples. It is computed only with the setting json.
	SHA256 string
	// Warnings are those of deciding and of running, without the accepted ones.
	Warnings []Warning
	// Residuals has, for each iteration of an iterative method, how far the projections of the slices that this
	// run made are from the attenuation, as a share of its length.
	Residuals []float64
	// Seconds is the time of opening, deciding and running. StageSeconds has
	// how long "read", "compute" and "write" were each busy, which overlap.
	Seconds      float64
	StageSeconds map[string]float64

	recipe   *decide.Recipe
	account  report.Account
	made     int          // slices
	prepared bool         // the output is corrected projections
	outputs  []stepOutput // nil unless each step has its own
}

func newSummary(recipe *decide.Recipe, a report.Account, made int) *Summary {
	t := a.Timing
	s := &Summary{
		Finished: a.Written.Finished(), SHA256: a.Written.SHA256, Seconds: a.Seconds,
		StageSeconds: map[string]float64{
			"read": t.Read.Seconds(), "compute": t.Compute.Seconds(), "write": t.Store.Seconds(),
		},
		Residuals: t.Residuals(), recipe: recipe, account: a, made: made,
	}
	for stage, spent := range t.Stages {
		s.StageSeconds["compute."+stage] = spent.Seconds()
	}
	for i, text := range a.Said.Warnings {
		s.Warnings = append(s.Warnings, Warning{string(a.Said.Codes[i]), text})
	}
	return s
}

// MarshalJSON writes the object that tomogl recon --json prints.
func (s *Summary) MarshalJSON() ([]byte, error) {
	r, a := s.recipe, s.account
	var counts jsonobject.Object
	for _, finding := range r.Findings(prepare.Counts(a.Written.Counters)) {
		counts = append(counts, jsonobject.Member{Key: finding.Key, Value: finding.Count})
	}
	var limits any // null for float32
	if !setting.Range.AtPreset(a.Settings) {
		limits = setting.Range.In(a.Settings)
	}
	result := jsonobject.Object{
		{Key: "axis", Value: r.Axis},
		{Key: "fit", Value: r.Fit},
		{Key: "output", Value: setting.Output.In(a.Settings)},
		{Key: "dtype", Value: a.Settings.SampleType().String()},
		{Key: "range", Value: limits},
		{Key: "sha256", Value: a.Written.SHA256},
		{Key: "backend", Value: a.Device.Backend},
		{Key: "device", Value: a.Device.Device},
		{Key: "kernel", Value: a.Device.Kernel},
		{Key: "clipped", Value: a.Written.Clipped},
	}
	work := struct {
		Resumed int                  `json:"resumed"`
		Updates int64                `json:"updates"` // pixels times views, over the slices that this run made
		Shard   *output.ShardSummary `json:"shard,omitempty"`
		Seconds float64              `json:"seconds"`
		Stages  map[string]float64   `json:"stage_seconds"`
		notice.Messages
	}{
		a.Written.Resumed, int64(s.made) * int64(r.Plan.Pixels()) * int64(len(r.Selection.Views)),
		a.Written.Shard, s.Seconds, s.StageSeconds, a.Said,
	}
	if r.Plan.Settings().Method.Iterative() && !s.prepared {
		result = append(result, jsonobject.Member{Key: "residuals", Value: append([]float64{}, s.Residuals...)})
	}
	if s.outputs != nil {
		result = append(result, jsonobject.Member{Key: "outputs", Value: s.outputs})
	} else if s.prepared {
		result = append(result, jsonobject.Member{Key: "scan", Value: r.Prepared()})
	}
	return jsonobject.Joined{r, result, counts, work}.MarshalJSON()
}

// String returns the line that the command prints.
func (s *Summary) String() string {
	name, shard := setting.Output.In(s.account.Settings), s.account.Written.Shard
	volume := fmt.Sprintf("%s %v", units.FormatShape(s.recipe.Shape()), s.account.Settings.SampleType())
	switch {
	case s.outputs != nil:
		return fmt.Sprintf("wrote %s: %s, in %.3g s", name, notice.Count(len(s.outputs), "step"), s.Seconds)
	case name == "":
		return fmt.Sprintf("made %s, in %.3g s", volume, s.Seconds)
	case s.Finished:
		return fmt.Sprintf("wrote %s: %s, in %.3g s", name, volume, s.Seconds)
	}
	state := "the other shards are done too, and one of them completes it (if that was stopped, use --shard finish)"
	if len(shard.Missing) > 0 {
		state = "it is finished when these shards are done too: " + output.ShardList(shard.Missing)
	}
	return fmt.Sprintf("wrote shard %d of %d of %s, in %.3g s; %s", shard.Index, shard.Count, name, s.Seconds, state)
}
