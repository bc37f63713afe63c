package decide

import (
	"context"
	"errors"
	"fmt"

	"github.com/tomogl/tomogl/internal/measure/flats"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
)

func init() {
	register(setting.FlatModel.Row, correction{
		check: func(q inquiry) error {
			if q.scan.FlatsOfSteps {
				return errors.New("--flat-model dynamic needs flats that serve every step, and each has its own: leave it out")
			}
			return nil
		},
		stage: func(_ inquiry, r *Recipe) (prepare.Stage, error) {
			if r.signal.Beam == nil {
				return prepare.Stage{}, nil
			}
			return r.signal.Beam.Stage(r.Selection.Views, r.readColumns().Start), nil
		},
	})
}

// modelBeam finds each view's flat if the settings ask for that, and otherwise warns of flats that move.
func (s *signal) modelBeam(ctx context.Context, q inquiry) (err error) {
	switch count, _ := s.frames(); {
	case setting.FlatModel.AtPreset(q.given) && setting.FlatModel.Given(q.given):
	case setting.FlatModel.AtPreset(q.given):
		s.beamMoves, err = flats.WarnOfMotion(ctx, q.Teller, s.Reader)
	case count < flats.Fewest:
		err = fmt.Errorf("--flat-model dynamic learns the beam's motion from the flats, and %s has %s in use: give it at least %d, "+
			"and better 20, or try --air", q.scan.Name, notice.Count(count, "flat"), flats.Fewest)
	default:
		s.Beam, err = flats.ModelBeam(ctx, q.Teller, s.Reader)
	}
	return err
}
