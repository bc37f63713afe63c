package job

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/recon"
)

// Corrections are the [Decisions] on what is removed from the scan.
type Corrections struct {
	// Tilt is in degrees, and positive if the axis's column grows with the row.
	Tilt         float64        `json:"tilt_deg"`
	Rings        string         `json:"rings"`
	RingSettings *correct.Rings `json:"ring_settings,omitempty"`
	Zingers      string         `json:"zingers"`
	Phase        string         `json:"phase"`
	DeltaBeta    float64        `json:"delta_beta,omitempty"`
	Energy       float64        `json:"energy_kev,omitempty"`
	Distance     float64        `json:"propagation_distance_cm,omitempty"`
}

// Corrected counts what the corrections found in the selected rows.
type Corrected struct {
	ZingersRemoved int64 `json:"zingers_removed"`
	FlatZingers    int64 `json:"flat_zingers_removed"` // those of the darks too
	Stripes        int64 `json:"stripe_columns_repaired"`
	Opaque         int64 `json:"opaque_samples"`
}

// filters are the corrections for the columns that are read. Each may be nil.
type filters struct {
	zingers  *correct.ZingerFilter
	phase    *correct.PhaseFilter
	rotation *correct.Rotation
	rings    *correct.RingFilter
}

// checkCorrections refuses, before anything is read, the corrections that cannot be made.
func (j *Job) checkCorrections() error {
	s := j.settings
	j.Tilt, j.Rings, j.Zingers, j.Phase = s.Tilt, string(s.Rings.Method), config.None, s.Phase
	if _, rows, _ := j.shape(); rows == 1 && s.Tilt != 0 {
		return errors.New("--tilt turns whole frames, and this input has only one row: leave it out, and give that row's own --center")
	}
	j.warnUnused(j.Rings, "rings", "ring-size", "ring-large-size", "ring-snr", "ring-level", "ring-sigma")
	if j.warnUnused(j.Phase, "phase", "delta-beta"); j.Phase == config.None {
		return nil
	}
	j.DeltaBeta, j.Energy, j.Distance = s.DeltaBeta, cmp.Or(s.Energy, j.Scan.Energy), cmp.Or(s.Distance, j.Scan.Distance)
	var missing []string
	pixel := cmp.Or(s.PixelSize, j.Scan.PixelSize)
	for i, value := range []float64{j.DeltaBeta, j.Energy, j.Distance, pixel} {
		if !(value > 0) {
			missing = append(missing, []string{"--delta-beta 500", "--energy 25keV", "--propagation-distance 100mm", "--pixel-size 0.65um"}[i])
		}
	}
	if missing != nil {
		return fmt.Errorf("--phase paganin needs more than the input and the settings tell: add your own values for %s", strings.Join(missing, " "))
	}
	return nil
}

// warnUnused warns of the settings of a correction that is off.
func (j *Job) warnUnused(method, correction string, settings ...string) {
	for _, name := range settings {
		if method == config.None && j.settings.Has(name) {
			j.report.Warn(fmt.Sprintf("--%s does nothing without --%s", name, correction))
		}
	}
}

// decideCorrections makes the filters, once the columns, the center and the tilt are settled.
func (j *Job) decideCorrections() (err error) {
	angles := j.anglesOf(j.views)
	_, rows, _ := j.shape()
	columns := j.readColumns()
	if err := errors.Join(j.decideZingers(angles, columns.Len()), j.decidePhase(rows, columns.Len())); err != nil {
		return err
	}
	if j.Tilt != 0 {
		if j.filters.rotation, err = correct.NewRotation(j.Tilt*degree, j.Center-float64(columns.Start), rows, columns.Len()); err != nil {
			return fmt.Errorf("--tilt: %w", err)
		}
		j.report.Note(fmt.Sprintf("tilt: frames are turned by %.4g degrees about column %g of row %g", j.Tilt, j.Center, recon.Middle(rows)))
	}
	if j.Rings != config.None {
		if j.filters.rings, err = correct.NewRingFilter(j.settings.Rings, angles, columns.Len()); err != nil {
			return fmt.Errorf("--rings: %w", err)
		}
		settings := j.filters.rings.Settings()
		j.RingSettings = &settings
		j.report.Note(fmt.Sprintf("rings: %s (%s)", j.Rings, ringText(settings)))
	}
	return nil
}

// ringText words the settings that a method uses.
func ringText(s correct.Rings) string {
	narrow, wide := fmt.Sprintf("size %d", s.Size), fmt.Sprintf("large size %d, SNR %g", s.LargeSize, s.SNR)
	switch s.Method {
	case correct.AllRings:
		return narrow + ", " + wide
	case correct.SortingRings:
		return narrow
	case correct.WaveletRings:
		return fmt.Sprintf("level %d, sigma %g", s.Level, s.Sigma)
	}
	return wide
}

func (j *Job) decideZingers(angles []float64, columns int) (err error) {
	threshold := j.settings.Zingers
	if threshold == nil {
		return nil
	}
	j.Zingers = config.Auto
	text := "zingers: a threshold that follows the noise"
	if *threshold > 0 {
		j.Zingers, text = fmt.Sprint(*threshold), fmt.Sprintf("zingers: a threshold of %g", *threshold)
	}
	for _, flats := range j.flats {
		if flats.Info().Shape[0] == 1 {
			text += "; a lone flat has no other to compare with, so any in it become rings, which --rings removes"
			break
		}
	}
	j.report.Note(text)
	j.filters.zingers, err = correct.NewZingerFilter(*threshold, angles, columns)
	return err
}

func (j *Job) decidePhase(rows, columns int) (err error) {
	if j.Phase == config.None {
		return nil
	}
	p := correct.Paganin{DeltaBeta: j.DeltaBeta, Energy: j.Energy, Distance: j.Distance, PixelSize: j.PixelSize}
	// A point source gives the fringes of a parallel beam in which both are smaller by the magnification.
	p.Distance, p.PixelSize = p.Distance/j.Magnification, p.PixelSize/j.Magnification
	if j.filters.phase, err = correct.NewPhaseFilter(p, rows, columns); err != nil {
		return fmt.Errorf("--phase: %w", err)
	}
	source := func(given float64) string {
		if given > 0 {
			return "as given"
		}
		return "the file's own"
	}
	j.report.Note(fmt.Sprintf("phase: Paganin with delta/beta %g, %.6gkeV (%s) and a distance of %s (%s), which smooths over %.3g pixels",
		p.DeltaBeta, p.Energy, source(j.settings.Energy), config.FormatLength(j.Distance), source(j.settings.Distance), p.Length()))
	if p.Length() < 0.1 || p.Length() > float64(columns)/4 {
		j.report.Warn(fmt.Sprintf("phase retrieval smooths over %.3g of the %d columns, which is unusual: check --energy, --propagation-distance and --pixel-size",
			p.Length(), columns))
	}
	return nil
}

// identity names the corrections for --resume.
func (c Corrections) identity(into map[string]string, pixelSize float64) {
	into["tilt"], into["rings"], into["zingers"], into["phase"] = fmt.Sprint(c.Tilt), c.Rings, c.Zingers, c.Phase
	if c.RingSettings != nil {
		into["rings"] += " (" + ringText(*c.RingSettings) + ")"
	}
	if c.Phase != config.None {
		into["phase"] += fmt.Sprintf(" (delta/beta %g, %g keV, %g cm, pixels of %g cm)", c.DeltaBeta, c.Energy, c.Distance, pixelSize)
	}
}

// counters returns the repairs as the output's record keeps them, so that they outlast an interruption.
func counters(r prepare.Repairs) output.Counters {
	return output.Counters{
		"repaired": r.Repaired, "blank_lines": r.Blank,
		"zingers": r.Zingers, "flat_zingers": r.FieldZingers, "stripe_columns": r.Stripes, "opaque": r.Opaque,
	}
}

func corrected(c output.Counters) Corrected {
	return Corrected{c["zingers"], c["flat_zingers"], c["stripe_columns"], c["opaque"]}
}

// mendsStripes reports whether the method for rings looks for dead or large stripes.
func (j *Job) mendsStripes() bool {
	return j.filters.rings != nil && j.Rings != string(correct.SortingRings) && j.Rings != string(correct.WaveletRings)
}

func (j *Job) reportCorrected(c Corrected) {
	samples := float64(j.slices.Len()*j.rowBin) * float64(len(j.views)) * float64(j.columns.Len())
	if j.filters.zingers != nil {
		const plausible = 0.01
		text := fmt.Sprintf("removed zingers: %s of the projections, and %d of the flats and darks", count(c.ZingersRemoved, "sample"), c.FlatZingers)
		if share := float64(c.ZingersRemoved) / samples; share > plausible {
			j.report.Warn(fmt.Sprintf("%s; %.2g%% is too many for zingers: raise --zingers, or give auto", text, 100*share))
		} else {
			j.report.Note(text)
		}
	}
	if j.mendsStripes() {
		j.report.Note(fmt.Sprintf("repaired dead or large stripes: %s in %s", count(c.Stripes, "column"), count(j.slices.Len()*j.rowBin, "sinogram")))
	}
	if c.Opaque > 0 {
		j.report.Warn(fmt.Sprintf("phase retrieval found no beam in %s (%.2g%%), and gave them an attenuation of %d: it needs true transmission, so check --signal and the flats",
			count(c.Opaque, "sample"), min(100, 100*float64(c.Opaque)/samples), correct.Opaque))
	}
}
