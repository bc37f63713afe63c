package decide

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// Identity names the input and every decision that changes the samples, so that --resume can refuse a change.
// A setting is left out while it has its default, so that a new one does not disown older records.
func (r *Recipe) Identity() (map[string]string, error) {
	fingerprint, err := r.Scan.Fingerprint()
	if err != nil {
		return nil, err
	}
	identity := map[string]string{
		"input files": fingerprint, "input samples": r.arraysDigest(),
		"angles": digest(mem.Cast[byte](r.Scan.Angles)), "axes": setting.Axes.In(r.given),
	}
	fixed := r.fixedSpellings()
	fixed[setting.Shifts.Row] = "" // the moves themselves count, wherever they came from
	for _, row := range setting.Table() {
		text, isFixed := fixed[row]
		if !isFixed && row.Decisive() && row.Source(r.Settings) != setting.Unused && !row.AtPreset(r.Settings) {
			text = row.Text(r.Settings)
		}
		if text != "" {
			identity[row.Name] = text
		}
	}
	// These poses can differ where no setting does, and a file of vectors counts by them and not by its name.
	if !r.Trajectory.Plain() || r.Selection.Free {
		identity["poses"] = digest(mem.Cast[byte](input.PosesOf(r.Trajectory)))
	}
	delete(identity, setting.Vectors.Name)
	if delete(identity, setting.Offsets.Name); r.Parts != nil { // the places count, wherever they came from
		var places []float64
		for _, part := range r.Parts {
			places = append(places, part.Column, part.Row, part.Level)
		}
		identity[setting.Offsets.Name] = digest(mem.Cast[byte](places))
	}
	if r.support != nil {
		identity[setting.Support.Name] = digest(r.support.Pix)
	}
	if r.signal.Moves != nil {
		identity[setting.Shifts.Name] = digest(fmt.Append(nil, subset.Pick(r.signal.Moves, r.Selection.Views)))
	}
	return identity, nil
}

// fixedSpellings returns the settings that stored records of version 1 spell otherwise than the rule has it.
// The list never grows. An empty text leaves a setting out, since another part of the record holds it.
func (r *Recipe) fixedSpellings() map[*setting.Row]string {
	s := r.Settings
	fixed := map[*setting.Row]string{setting.Air.Row: cmp.Or(setting.Air.Text(s), setting.None)}
	for _, row := range []*setting.Row{ // even at their defaults
		setting.Bin.Row, setting.OffsetAxis.Row, setting.Filter.Row, setting.Cutoff.Row, setting.Pad.Row,
		setting.Mask.Row, setting.Zingers.Row, setting.Phase.Row, setting.Tilt.Row, setting.Rings.Row,
	} {
		fixed[row] = row.Text(s)
	}
	for _, row := range []*setting.Row{
		setting.Slices.Row, setting.DeltaBeta.Row, setting.Energy.Row, setting.Distance.Row, setting.RingSize.Row,
		setting.RingLargeSize.Row, setting.RingSNR.Row, setting.RingLevel.Row, setting.RingSigma.Row,
	} {
		fixed[row] = ""
	}
	if r.Trajectory.Distance() == 0 {
		fixed[setting.PixelSize.Row] = ""
	}
	if !setting.Rings.AtPreset(s) {
		fixed[setting.Rings.Row] = ringText(s)
	}
	if !setting.Phase.AtPreset(s) {
		fixed[setting.Phase.Row] += fmt.Sprintf(" (delta/beta %g, %g keV, %g cm, pixels of %g cm)",
			setting.DeltaBeta.In(s), setting.Energy.In(s), float64(setting.Distance.In(s)), r.Trajectory.PixelWidth)
	}
	return fixed
}

// arraysDigest names the arrays that are read. Without their folder, a scan may be named from elsewhere.
func (r *Recipe) arraysDigest() string {
	in := r.signal.Input
	info := in.Projections.Info()
	arrays := []string{fmt.Sprintf("%v %v %v %08x", filepath.Base(info.Name), info.Type, info.Shape, r.signal.checksum)}
	for _, group := range in.Flats {
		flats := group.Frames.Info()
		arrays = append(arrays, fmt.Sprint(filepath.Base(flats.Name), flats.Shape, group.View))
	}
	if in.Darks != nil {
		arrays = append(arrays, fmt.Sprint(filepath.Base(in.Darks.Info().Name), in.Darks.Info().Shape))
	}
	return digest([]byte(strings.Join(arrays, "\n")))
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
