package decide

import (
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
)

func init() { register(setting.Air.Row, correction{stage: airStage}) }

func airStage(_ inquiry, r *Recipe) (prepare.Stage, error) {
	air := r.signal.AirFrom(r.readColumns().Start)
	if !setting.Zingers.AtPreset(r.Settings) {
		air.Spot, air.Threshold = setting.ZingerSize.In(r.Settings), float32(setting.Zingers.In(r.Settings).Value)
	}
	return air.Stage(), nil
}
