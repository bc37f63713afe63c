package input

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/geometry"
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
	// Applied has the settings that made it, under the same names: each as it was given, and as it was decided.
	Applied map[string][]string `json:"applied,omitempty"`

	// Reversed is [Source.Reversed].
	Reversed [3]bool `json:"reversed,omitzero"`

	// Poses, if not nil, has ASTRA's twelve numbers for each view.
	Poses [][12]float64 `json:"poses_cm,omitempty"`
	// AngleSpan has the least and the largest angle of the whole helix, midway between which it passes z = 0.
	AngleSpan []float64 `json:"helix_span_rad,omitempty"`
	// Aspect and PitchRows are as in [scanner.Bench], for a scan without a pixel size.
	Aspect    float64 `json:"aspect,omitempty"`
	PitchRows float64 `json:"pitch_rows,omitempty"`
}

// Version returns that of the format: 2 if a reader of version 1 would take the scan for a circle that it is not.
func (p *Prepared) Version() int {
	plain := p.Poses == nil && p.Aspect == 0 && p.PitchRows == 0 && !strings.Contains(p.Settings["pixel_size"], ",")
	for _, key := range []string{"pitch", "lamino_angle", "slant", "tip", "tilt", "stage_offset", "detector"} {
		plain = plain && p.Settings[key] == ""
	}
	if plain {
		return 1
	}
	return 2
}

// ManyTurns reports whether the scan is a helix, or has poses that may make one.
func (p *Prepared) ManyTurns() bool {
	return p.Poses != nil || p.PitchRows != 0 || p.Settings["pitch"] != ""
}

// PosesOf returns [Prepared.Poses] for a trajectory.
func PosesOf(t *geometry.Trajectory) (poses [][12]float64) {
	for _, p := range t.Poses() {
		poses = append(poses, [12]float64(slices.Concat(p.Source[:], p.Detector[:], p.Column[:], p.Row[:])))
	}
	return poses
}

// Trajectory returns that of the poses, of which there must be that many, for the detector's shape.
func (p *Prepared) Trajectory(detector geometry.Setup, views int) (*geometry.Trajectory, error) {
	own := geometry.Beam(p.Settings["geometry"])
	if len(p.Poses) != views || cmp.Or(detector.Beam, own) != own {
		return nil, fmt.Errorf("they are %d of a %s beam, for %d views: leave out --geometry and --keys", len(p.Poses), own, views)
	}
	detector.Beam, detector.Curved = own, detector.Curved || p.Settings["detector"] == "curved"
	poses := make([]geometry.Pose, views)
	for view, n := range p.Poses {
		poses[view] = geometry.Pose{Source: geometry.Vector(n[:]), Detector: geometry.Vector(n[3:]), Column: geometry.Vector(n[6:]), Row: geometry.Vector(n[9:])}
	}
	return geometry.FromVectors(detector, poses)
}

// appliedBy returns [Prepared.Applied] for a file that has only the decisions in its metadata.
func appliedBy(decisions json.RawMessage) map[string][]string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(decisions, &members) // the output of project has none
	applied := map[string][]string{}
	for key, value := range members {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = strings.Trim(string(value), "[]")
		}
		for ending, unit := range map[string]string{"_cm": "cm", "_kev": "keV", "_deg": ""} {
			if name, found := strings.CutSuffix(key, ending); found {
				key, text = name, text+unit
			}
		}
		if key == "angle_source" {
			text, _, _ = strings.Cut(text, ", in ")
			key, text = "angles", strings.TrimSuffix(text, " with both ends")
		}
		applied[key] = []string{text}
	}
	return applied
}

// remaining returns some options without those that were for the scan from which this one was made.
func (p *Prepared) remaining(o Options) Options {
	for keyword, text := range map[string]*string{"axes": &o.Axes, "flats": &o.Flats, "darks": &o.Darks, "keys": &o.Keys} {
		if slices.Contains(p.Applied[keyword], *text) {
			*text = ""
		}
	}
	// While it has all the frames, the angles still fit, and their file may have been mended since.
	if slices.Contains(p.Applied["angles"], o.Angles) && (p.Applied["views"] != nil || p.Applied["keys"] != nil) {
		o.Angles, o.Endpoint = "", false
	}
	if o.Angles == "" {
		o.AngleUnit, o.Endpoint = "", o.Endpoint && p.Applied["endpoint"] == nil
	}
	return o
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
	if facts.Applied == nil {
		description, _ := output.Describe(t.path)
		facts.Applied = appliedBy(description.Settings)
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
				o.options = facts.remaining(o.options)
				if order, _, ok := parseAxes(o.options.Axes); ok && order != [3]int{0, 1, 2} && len(shape) == 3 {
					return fmt.Errorf("%s is a prepared scan, with the axes angle,row,column: leave out --axes", t.path)
				}
				o.scan.Prepared, o.scan.PixelSizeSource = facts, t.path
				o.scan.Energy, o.scan.Distance, o.scan.Reversed = facts.Energy, facts.Distance, facts.Reversed
				o.scan.Bench.Aspect, o.scan.Bench.PitchRows = facts.Aspect, facts.PitchRows
				return nil
			},
		}, nil
	}}}, nil
}
