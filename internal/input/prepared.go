package input

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Prepared is what the output of tomogl prepare says of itself. Places count its own pixels, and lengths are in cm.
type Prepared struct {
	// Settings has the values that it states, as their flags take them, under the names that JSON and Python have.
	Settings map[string]string `json:"settings"`
	// Binned is the side of its pixels in the detector's own, which are the unit of length if no other is known.
	Binned   int       `json:"binned"`
	Energy   float64   `json:"energy_kev"`
	Distance float64   `json:"distance_cm"`
	Angles   []float64 `json:"angles_rad"`
}

// findPrepared recognises tomogl's own corrected projections, in any format of output.
func findPrepared(t *target) ([]candidate, error) {
	const dataset = "/exchange/data"
	if t.format == nil || t.kind != aFile && t.kind != aFolder || t.object != "" && t.object != dataset {
		return nil, nil
	}
	text, shape, known := output.ReadFacts(t.path)
	if text == nil {
		return nil, nil
	}
	facts := new(Prepared)
	if err := json.Unmarshal(text, facts); err != nil || !known {
		return nil, fmt.Errorf("%s was prepared by a newer tomogl, or its metadata are damaged: prepare it again", t.path)
	}
	return []candidate{{open: func(o *opener) (*parts, error) {
		if t.format == hdf5Format {
			t.object = dataset
		}
		t.options.Shape, t.options.Type = strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ","), "float32"
		return &parts{
			frames: func() (*store.Array, error) { return t.format.array(o, t) },
			angles: func() (angles.List, error) {
				return angles.List{Source: "the metadata of " + t.path, Values: facts.Angles, Unit: angles.Radians}, nil
			},
			instrument: func() error {
				o.scan.Prepared, o.scan.PixelSizeSource = facts, t.path
				o.scan.Energy, o.scan.Distance = facts.Energy, facts.Distance
				return nil
			},
		}, nil
	}}}, nil
}
