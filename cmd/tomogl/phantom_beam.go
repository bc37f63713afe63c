package main

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/simulate"
	"github.com/tomogl/tomogl/recon"
)

// sourceFlags are phantom's flags for a point source. They have the names and
// the values of recon's, but defaults of their own.
var sourceFlags = []struct{ name, preset, help string }{
	{"geometry", string(recon.Parallel), "the `BEAM`: parallel, fan or cone"},
	{"source-axis", "400mm", "the `LENGTH` from the source of a fan or cone beam to the axis"},
	{"source-detector", "900mm", "the `LENGTH` from that source to the detector"},
	{"pixel-size", "0.2mm", "the `LENGTH` of a fan or cone beam's detector pixel"},
	{"center-row", "middle", "the `ROW` that a cone beam's central ray meets"},
}

// phantomBeam holds the flags that shape the beam and place the object.
type phantomBeam struct {
	cmd      *cobra.Command
	position string
}

func (b *phantomBeam) bind(cmd *cobra.Command) {
	b.cmd = cmd
	for _, flag := range sourceFlags {
		cmd.Flags().String(flag.name, flag.preset, flag.help)
	}
	cmd.Flags().StringVar(&b.position, "position", "0,0,0", "the object's middle as `X,Y,Z` in voxels: right, up and towards later slices")
	complete(cmd, "geometry", string(recon.Parallel), string(recon.Fan), string(recon.Cone))
}

func (b *phantomBeam) value(flag string) string { return b.cmd.Flags().Lookup(flag).Value.String() }

// completeBeam fills in the scan's beam and position, and the default angles of a point source.
func (f *phantomFlags) completeBeam() error {
	coordinates := strings.Split(f.beam.position, ",")
	for i, text := range coordinates {
		x, err := units.ParseNumber(text)
		if err != nil || len(coordinates) < 2 || len(coordinates) > 3 || math.Abs(x) > recon.MaxSize {
			return fmt.Errorf("--position %q: give X,Y or X,Y,Z in voxels, such as 30,-10,5", f.beam.position)
		}
		f.Position[i] = x
	}
	var s setting.Values
	divergent := false
	for i, flag := range sourceFlags {
		var err error
		if s, err = s.With(flag.name, f.beam.value(flag.name)); err != nil {
			return fmt.Errorf("--%s %q: %w", flag.name, f.beam.value(flag.name), err)
		}
		divergent = setting.Geometry.In(s) == recon.Fan || setting.Geometry.In(s) == recon.Cone
		if i > 0 && f.beam.cmd.Flags().Changed(flag.name) && !divergent {
			return fmt.Errorf("--%s is for a beam from a point source: add --geometry cone or --geometry fan", flag.name)
		}
	}
	beam := simulate.Beam{
		Geometry: setting.Geometry.In(s), PixelSize: float64(setting.PixelSize.In(s).Width),
		SourceAxis: float64(setting.SourceAxis.In(s)), SourceDetector: float64(setting.SourceDetector.In(s)),
	}
	switch {
	case !divergent:
		return nil
	case beam.SourceAxis <= 0 || beam.SourceDetector <= 0 || beam.PixelSize <= 0:
		return errors.New("--source-axis, --source-detector and --pixel-size must each be a length, such as 400mm")
	case beam.SourceDetector < beam.SourceAxis:
		return errors.New("the detector is nearer to the source than the axis is: --source-detector must be at least --source-axis")
	}
	f.Beam = beam
	if row := setting.CenterRow.In(s); row.Word == "" && beam.Geometry == recon.Cone {
		f.RowOffset = row.Value - recon.Middle(f.Rows)
	}
	if !f.beam.cmd.Flags().Changed("angles") {
		f.angles = "0:360"
	}
	return nil
}

// beamFlags returns the flags that tell recon of a point source.
func (f *phantomFlags) beamFlags() []string {
	flags := []string{}
	for _, flag := range sourceFlags {
		if f.Geometry != "" && (flag.name != "center-row" || f.RowOffset != 0) {
			flags = append(flags, "--"+flag.name, strings.ReplaceAll(f.beam.value(flag.name), " ", ""))
		}
	}
	return flags
}
