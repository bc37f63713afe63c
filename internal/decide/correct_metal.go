package decide

import (
	"context"
	"fmt"

	"github.com/tomogl/tomogl/internal/metal"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/recon"
)

// The shadow is bridged after the whole chain, in the samples that the method gets. This stage makes those a copy of the attenuation.
func init() {
	register(setting.Metal.Row, correction{stage: func(inquiry, *Recipe) (prepare.Stage, error) { return prepare.Unchanged, nil }})
}

var metalStep = step{"metal", []string{"slices", "roi", "planes", "flip", setting.OutputGroup, setting.WarningGroup, setting.MessageGroup}}

// decideMetal returns the search that the settings ask for, or nil.
func decideMetal(ctx context.Context, q inquiry, r *Recipe) (*metal.Search, error) {
	if setting.Metal.AtPreset(r.Settings) {
		return nil, nil
	}
	return remember(ctx, q, metalStep.given(fmt.Sprint(r.Selection.Views)), func(inquiry) (*metal.Search, error) { return r.newMetal() })
}

func (r *Recipe) newMetal() (*metal.Search, error) {
	return metal.NewSearch(r.Plan.Settings(), float32(setting.Metal.In(r.Settings).Value), r.Water(), r.Resources.Memory/4)
}

// WithPlan returns the recipe for one of its search's plans, whose slices stay as the method makes them.
func (r *Recipe) WithPlan(plan *recon.Plan) *Recipe {
	other := *r
	other.Plan, other.Metal, other.Settings = plan, nil, setting.Water.Drop(r.Settings)
	other.Resources.Memory -= min(r.Metal.Memory(), r.Resources.Memory/2)
	return &other
}
