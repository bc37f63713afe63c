package job

import (
	"maps"
	"testing"

	"github.com/tomogl/tomogl/correct"
)

func TestEveryCorrectionIsPartOfTheIdentity(t *testing.T) {
	identity := func(change func(*Corrections, *float64)) map[string]string {
		pixel, into := 1e-4, map[string]string{}
		c := Corrections{Rings: "all", RingSettings: &correct.Rings{Method: correct.AllRings}, Zingers: "auto", Phase: "paganin"}
		change(&c, &pixel)
		c.identity(into, pixel)
		return into
	}
	for name, change := range map[string]func(*Corrections, *float64){
		"tilt":       func(c *Corrections, _ *float64) { c.Tilt = 1e-9 },
		"rings":      func(c *Corrections, _ *float64) { c.Rings = "dead" },
		"ring size":  func(c *Corrections, _ *float64) { c.RingSettings.Size = 5 },
		"ring SNR":   func(c *Corrections, _ *float64) { c.RingSettings.SNR = 2 },
		"zingers":    func(c *Corrections, _ *float64) { c.Zingers = "0.1" },
		"delta/beta": func(c *Corrections, _ *float64) { c.DeltaBeta = 7 },
		"energy":     func(c *Corrections, _ *float64) { c.Energy = 7 },
		"distance":   func(c *Corrections, _ *float64) { c.Distance = 7 },
		"pixel size": func(_ *Corrections, pixel *float64) { *pixel *= 2 },
	} {
		if maps.Equal(identity(change), identity(func(*Corrections, *float64) {})) {
			t.Errorf("--resume would accept another %s", name)
		}
	}
}
