package decide

import (
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
)

func init() { register(setting.Air.Row, correction{stage: airStage}) }

func airStage(_ inquiry, r *Recipe) (prepare.Stage, error) {
	return r.signal.airFrom(r.readColumns().Start).Stage(), nil
}
