package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input/vectors"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/simulate"
	"github.com/tomogl/tomogl/recon"
)

// phantomRows are the settings that phantom takes as flags alone, since a config file describes a scan that exists.
func phantomRows() []*setting.Row {
	return append(simulate.BenchRows(), setting.Size.Row, setting.VoxelSize.Row, setting.Height.Row, setting.Origin.Row)
}

// madeUsage returns the help of a setting for a scan that is made, which has no file to take defaults from.
func madeUsage(row *setting.Row) string {
	usual, _, _ := strings.Cut(row.Help, "; by default the file's own")
	usual, _, _ = strings.Cut(usual, "; none ignores")
	return cmp.Or(map[string]string{
		"geometry":        "the `BEAM`: parallel, fan or cone; with --vectors, cone unless it is given",
		"source-axis":     "the `LENGTH` from the source of a fan or cone beam to the axis",
		"source-detector": "the `LENGTH` from that source to the detector",
		"pixel-size":      "a detector pixel's `LENGTH`, or WIDTH,HEIGHT, for values per cm; the default counts only if another length is in use",
		"center-row":      "the `ROW` that a cone beam's central ray meets",
		"tilt":            "the axis's lean in the detector's plane in `DEGREES`, positive if its column grows with the row",
		"size":            "the side of the true slices, `N` voxels; by default the detector's width",
	}[row.Name], usual)
}

// textFlag is a flag's text, with the word that stands for it in the help.
type textFlag struct{ text, placeholder string }

func (f *textFlag) String() string { return f.text }
func (f *textFlag) Type() string   { return f.placeholder }
func (f *textFlag) Set(text string) error {
	f.text = text
	return nil
}

// phantomBeam holds the flags that shape the trajectory and place the object.
type phantomBeam struct {
	cmd      *cobra.Command
	position string
	settings setting.Values
	vectors.Poses
}

func (b *phantomBeam) bind(cmd *cobra.Command) {
	b.cmd = cmd
	for _, row := range phantomRows() {
		if cmd.Flags().Var(&textFlag{phantomDefaults[row.Name], row.Value}, row.Name, madeUsage(row)); row.Choices != nil {
			complete(cmd, row.Name, row.Choices...)
		}
	}
	cmd.Flags().StringVar(&b.position, "position", "0,0,0", "the object's middle as `X,Y,Z` in pixels at the axis: right, up and towards later slices")
}

func (b *phantomBeam) changed(flag string) bool { return b.cmd.Flags().Changed(flag) }

func (b *phantomBeam) value(flag string) string { return b.cmd.Flags().Lookup(flag).Value.String() }

func (f *phantomFlags) completePosition() error {
	coordinates := strings.Split(f.beam.position, ",")
	for i, text := range coordinates {
		x, err := units.ParseNumber(text)
		if err != nil || len(coordinates) < 2 || len(coordinates) > 3 || math.Abs(x) > recon.MaxSize {
			return fmt.Errorf("--position %q: give X,Y or X,Y,Z in voxels, such as 30,-10,5", f.beam.position)
		}
		f.Position[i] = x
	}
	return nil
}

// completeBench reads the flags into settings, with the default lengths and angles.
func (f *phantomFlags) completeBench() (err error) {
	const helixTurns = 3
	b := &f.beam
	for _, row := range phantomRows() {
		if !b.changed(row.Name) {
			continue
		}
		if b.settings, err = b.settings.With(row.Name, b.value(row.Name)); err != nil {
			return fmt.Errorf("--%s %q: %w", row.Name, b.value(row.Name), err)
		}
	}
	if b.settings, err = simulate.WithSource(b.settings); err != nil {
		return err
	}
	if setting.Vectors.In(b.settings) != "" {
		if i := slices.IndexFunc(angleFlags, b.changed); i >= 0 {
			return fmt.Errorf("--vectors gives each view's whole pose, which --%s would contradict: leave out --%[1]s", angleFlags[i])
		}
		return nil
	}
	if setting.PixelSize.In(b.settings).Width == 0 && simulate.HasLengths(b.settings) {
		b.settings = setting.PixelSize.Set(b.settings, setting.PixelOf(simulate.UsualPixel, 0), setting.Given)
	}
	if f.center != "middle" {
		b.settings = setting.Center.Set(b.settings, setting.Number{Value: f.Center}, setting.Given)
	}
	turns := simulate.UsualTurns(b.settings, (helixTurns-1)*math.Abs(float64(setting.Pitch.In(b.settings))))
	if !b.changed("angles") {
		if f.angles = fmt.Sprintf("0:%g", 360*turns); !b.changed("views") {
			f.views *= int(math.Ceil(turns))
		}
	}
	return nil
}

// angleFlags are phantom's own that --vectors takes the place of.
var angleFlags = []string{"angles", "endpoint", "center"}

func (f *phantomFlags) completeTrajectory(ctx context.Context, log *notice.Log) (err error) {
	b := &f.beam
	if b.Poses, err = simulate.Poses(ctx, b.settings, f.Columns, f.Rows, f.Angles); err != nil {
		return err
	}
	for _, note := range b.Notes {
		log.Note(note)
	}
	t := b.Trajectory
	if t.Measured() {
		if b.changed("views") && f.views != len(t.Angles) {
			return fmt.Errorf("--views is %d, but --vectors has %d poses: leave out --views", f.views, len(t.Angles))
		}
		f.Angles, f.views = t.Angles, len(t.Angles)
	}
	f.Follow(t, t.Measured() || setting.PixelSize.In(b.settings).Width > 0)
	return nil
}

// grid returns that of the true slices, which is recon's, if they are wanted.
func (f *phantomFlags) grid() (geometry.Grid, error) {
	if f.truth == "" {
		return geometry.Grid{}, nil
	}
	plan, err := simulate.Plan(f.beam.settings, f.beam.Trajectory)
	if err != nil {
		return geometry.Grid{}, fmt.Errorf("--truth: %w", err)
	}
	return plan.Grid(), nil
}

// phantomDefaults are those of its flags, as people type them.
var phantomDefaults = map[string]string{
	"geometry": "parallel", "source-axis": "400mm", "source-detector": "900mm", "pixel-size": "0.2mm", "center-row": "middle",
}

// beamFlags returns the flags that tell recon of the trajectory and the grid.
func (f *phantomFlags) beamFlags() []string {
	b, flags := f.beam, []string{}
	for _, row := range phantomRows() {
		text := b.value(row.Name)
		if !row.IsPath {
			text = strings.ReplaceAll(text, " ", "")
		}
		if !row.AtPreset(b.settings) {
			flags = append(flags, "--"+row.Name, text)
		}
	}
	// A search for the axis is surest on a plain circle.
	switch t := b.Trajectory; {
	case t.Measured():
	case f.center != "middle":
		flags = append(flags, "--center", setting.Center.Text(b.settings))
	case setting.StageOffset.In(b.settings) != 0:
		flags = append(flags, "--center", fmt.Sprint(units.Tidy(t.Center)))
	case !t.Level() || !t.Square():
		flags = append(flags, "--center", "middle")
	}
	return flags
}
