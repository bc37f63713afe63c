package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/input/shifts"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/tools/simulate"
	"github.com/tomogl/tomogl/recon"
)

// phantomFlags describe a scan to make, where recon's flags of the same names
// select from one. So they are not in the table of settings.
type phantomFlags struct {
	simulate.Scan
	beam                                phantomBeam
	output, truth, angles, center, axes string
	faults                              []string
	shifts                              string
	views                               int
	endpoint                            bool
}

const (
	halfTurn        = "0:180"
	projectionOrder = "angle,row,column"
	sinogramOrder   = "row,angle,column"
)

var (
	phantomObjects = []string{simulate.SheppLogan, simulate.Disc, simulate.Sphere, simulate.Porous, simulate.Pins}
	phantomSignals = []string{setting.Auto, survey.Attenuation, survey.Transmission, survey.Counts}
	phantomOrders  = []string{projectionOrder, sinogramOrder}
)

func phantomCommand() *cobra.Command {
	f := &phantomFlags{}
	cmd := &cobra.Command{
		Use:   "phantom -o FILE",
		Short: "Make an analytic test scan, and its true slices",
		Long: `Make a test scan from the exact projections of the Shepp-Logan head, a disc, a
sphere, a porous rod or a rod with metal pins, in a parallel, fan or cone beam,
on any trajectory that recon takes.

--faults spoils it as real scans are spoilt. Each fault may have a strength after =:
  rings=0.02      the standard deviation of the pixels' gains
  zingers=0.0002  the share of the pixels that get one
  spots=6         the largest side of gamma spots, in pixels
  flicker=0.1     how far the beam wavers
  fringes=2       the length of phase contrast, in pixels
  hardening=0.5   how far the attenuation at two energies lies from its mean
  motion=2        the standard deviation of each view's shift, in pixels
  growth=0.5      how much of their last size the pores, or else the object, gain
  wander=0.1      the contrast of stripes in the beam, which move from frame to frame

FILE has any of recon's output formats. An .h5 is a Data Exchange scan with its
angles, and with flats and darks if it holds counts. One row makes a 2-D sinogram.`,
		Example: `  tomogl phantom -o demo/scan.tif --truth demo/truth.tif
  tomogl phantom -o scan.h5 --columns 2048 --views 1800 --rows 64 --noise 0.02 --center 1000.25
  tomogl phantom -o faulty.h5 --object porous --noise 0.01 --faults rings,zingers,hardening,motion=1
  tomogl phantom -o disc.npy --object disc --radius 40 --columns 128 --rows 1
  tomogl phantom -o cone.h5 --geometry cone --object sphere --radius 20 --position 40,-25,8
  tomogl phantom -o helix.h5 --geometry cone --pitch 4mm --truth truth.tif`,
		Args: takes(),
		RunE: action(f.run),
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "the scan's `FILE`; a missing folder is made")
	flags.StringVar(&f.truth, "truth", "", "also write the true slices to this `FILE`")
	flags.StringVar(&f.Object, "object", simulate.SheppLogan, "the object's `NAME`: shepp-logan, disc, sphere, porous or pins")
	flags.Float64Var(&f.Radius, "radius", 0, "the object's radius in `PIXELS` at the axis; by default it fits the detector")
	flags.Float64Var(&f.Length, "length", 0, "the height in `PIXELS` that the pores or the head fill; by default what the scan sees")
	flags.Float64Var(&f.Value, "value", 0, "the object's or skull's `ATTENUATION` per pixel, or with a pixel size per cm; by default 1, or for intensities and faults one that leaves light")
	flags.IntVar(&f.Columns, "columns", 256, "the detector's width, `N` pixels")
	flags.IntVar(&f.Rows, "rows", 64, "the detector's height, `N` pixels")
	flags.IntVar(&f.views, "views", 360, "the number `N` of views, for a helix by default in each turn")
	flags.StringVar(&f.angles, "angles", halfTurn, "the angles in degrees, as `START:STOP` without STOP, or START:STOP:STEP with it; a full turn for fan, cone and laminography, and three for a helix")
	flags.BoolVar(&f.endpoint, "endpoint", false, "the last view is at STOP of --angles")
	flags.StringVar(&f.center, "center", "middle", "the `COLUMN` of the rotation axis")
	flags.StringVar(&f.Signal, "signal", setting.Auto,
		"the `KIND` of samples: attenuation, transmission or uint16 counts; auto is counts in an .h5, else attenuation")
	flags.Float64Var(&f.Noise, "noise", 0, "the noise's standard `DEVIATION` in the attenuation; for intensities, that in air")
	flags.Uint64Var(&f.Seed, "seed", 1, "the noise's seed, a whole number `N`")
	flags.StringVar(&f.axes, "axes", projectionOrder, "the stored `ORDER`: "+strings.Join(phantomOrders, " or "))
	flags.StringSliceVar(&f.faults, "faults", nil, "a `LIST` of faults, as above")
	flags.StringVar(&f.shifts, "save-shifts", "", "also write the true shifts of the fault motion to this `FILE`")
	f.beam.bind(cmd)
	complete(cmd, "faults", simulate.FaultNames()...)
	complete(cmd, "object", phantomObjects...)
	complete(cmd, "signal", phantomSignals...)
	complete(cmd, "axes", phantomOrders...)
	bind(cmd, "overwrite", "threads", setting.MessageGroup)
	return cmd
}

func (f *phantomFlags) check() error {
	oneOf := func(flag, value string, choices []string) error {
		if slices.Contains(choices, value) {
			return nil
		}
		return fmt.Errorf("--%s %q: use one of %s", flag, value, strings.Join(choices, ", "))
	}
	upTo := func(flag string, value, least, most float64) error {
		if value >= least && value <= most {
			return nil
		}
		return fmt.Errorf("--%s %g: give a number from %.0f to %.0f", flag, value, least, most)
	}
	if f.output == "" {
		return errors.New("no output is named: add -o FILE, such as -o scan.tif")
	}
	return cmp.Or(
		oneOf("object", f.Object, phantomObjects), oneOf("signal", f.Signal, phantomSignals), oneOf("axes", f.axes, phantomOrders),
		upTo("columns", float64(f.Columns), 1, recon.MaxColumns), upTo("rows", float64(f.Rows), 1, recon.MaxViews),
		upTo("views", float64(f.views), 1, recon.MaxViews), upTo("radius", f.Radius, 0, recon.MaxSize),
		upTo("length", f.Length, 0, recon.MaxViews), upTo("value", f.Value, 0, 1e9), upTo("noise", f.Noise, 0, 1e9))
}

// complete fills in the scan from the flags that are text, and the defaults that depend on others.
func (f *phantomFlags) complete(ctx context.Context, log *notice.Log) (err error) {
	if f.Center = recon.Middle(f.Columns); f.center != "middle" {
		if f.Center, err = units.ParseNumber(f.center); err != nil || f.Center < 0 || f.Center > float64(f.Columns-1) {
			return fmt.Errorf("--center %q: give middle, or a column from 0 to %d", f.center, f.Columns-1)
		}
	}
	if err := cmp.Or(f.completePosition(), f.completeBench()); err != nil {
		return err
	}
	if err := f.completeAngles(); err != nil {
		return err
	}
	if err := f.completeTrajectory(ctx, log); err != nil {
		return err
	}
	if f.Faults, err = simulate.ParseFaults(f.faults); err != nil {
		return err
	}
	if f.Signal == setting.Auto {
		f.Signal = map[bool]string{true: survey.Counts, false: survey.Attenuation}[simulate.IsExchange(f.output)]
	}
	f.Radius = cmp.Or(f.Radius, f.Fit()*map[bool]float64{true: 1, false: 0.75}[f.Object == simulate.SheppLogan])
	if f.Value == 0 {
		f.Value = map[bool]float64{true: 1, false: 1 / f.Radius / f.Voxel()}[f.Signal == survey.Attenuation && f.Faults == nil]
	}
	f.Sinograms = f.axes == sinogramOrder
	return f.CheckSource()
}

func (f *phantomFlags) completeAngles() error {
	var numbers []float64
	for part := range strings.SplitSeq(f.angles, ":") {
		number, err := units.ParseNumber(part)
		if numbers = append(numbers, number); err != nil {
			numbers = nil
			break
		}
	}
	r, isRange := angles.ParseRange(f.angles)
	if len(numbers) < 2 || !isRange || numbers[0] == numbers[1] {
		return fmt.Errorf("--angles %q: give START:STOP in degrees, such as 0:360, or START:STOP:STEP", f.angles)
	}
	if len(numbers) == 3 {
		list, err := r.List(f.views, f.endpoint)
		if err == nil && len(list.Values) != f.views && f.beam.cmd.Flags().Changed("views") {
			return fmt.Errorf("--views is %d, but --angles %s has %d: leave out --views", f.views, f.angles, len(list.Values))
		}
		for _, degrees := range list.Values {
			f.Angles = append(f.Angles, degrees*(math.Pi/180))
		}
		f.views = len(f.Angles)
		return err
	}
	start, stop, steps := numbers[0], numbers[1], f.views
	if f.endpoint {
		steps = max(1, steps-1)
	}
	for view := range f.views {
		f.Angles = append(f.Angles, (start+(stop-start)*float64(view)/float64(steps))*(math.Pi/180))
	}
	return nil
}

// reconFlags returns what recon cannot tell from the file.
func (f *phantomFlags) reconFlags() []string {
	flags := f.beamFlags()
	// recon assumes a half turn only if nothing is said of the bench.
	bench := slices.ContainsFunc(simulate.BenchRows(), func(row *setting.Row) bool { return slices.Contains(flags, "--"+row.Name) })
	if !simulate.IsExchange(f.output) && !f.beam.Trajectory.Measured() && (f.angles != halfTurn || bench || f.endpoint) {
		if flags = append(flags, "--angles", f.angles); f.endpoint {
			flags = append(flags, "--endpoint")
		}
	}
	if f.Sinograms {
		flags = append(flags, "--axes", sinogramOrder)
	}
	return flags
}

func (f *phantomFlags) run(ctx context.Context, c *console, _ []string) error {
	target := func(path string) simulate.Target {
		progress := func(done, total int) { c.Progress(path, done, total) }
		return simulate.Target{Path: path, Overwrite: setting.Overwrite.In(c.settings), Progress: progress}
	}
	if err := f.check(); err != nil {
		return err
	}
	if err := f.complete(ctx, c.Log); err != nil {
		return err
	}
	grid, err := f.grid()
	if err != nil {
		return err
	}
	all, table := inventory.Read(c.settings, f.beam.Files...), output.File{Path: f.shifts, Overwrite: setting.Overwrite.In(c.settings)}
	for _, path := range []string{f.output, f.truth} {
		if path != "" {
			all.Volumes = append(all.Volumes, output.Spec{Path: path, Overwrite: table.Overwrite})
			all.Folders = append(all.Folders, filepath.Dir(filepath.Clean(path)))
		}
	}
	if f.shifts != "" {
		all.Small = []output.File{table}
	}
	if err := all.Check(); err != nil {
		return err
	}
	shape, err := f.Write(ctx, target(f.output))
	if err != nil {
		return err
	}
	text := fmt.Sprintf("wrote %s: %s %s\n", f.output, units.FormatShape(shape), f.Signal)
	if f.truth != "" {
		if err := f.WriteTruth(ctx, target(f.truth), grid, len(shape)); err != nil {
			return err
		}
		text += fmt.Sprintf("wrote %s: the true slices\n", f.truth)
	}
	if f.shifts != "" {
		if err := table.Write(func(w io.Writer) error { return shifts.Write(w, f.Moves(), 0) }); err != nil {
			return err
		}
		text += fmt.Sprintf("wrote %s: the true shifts\n", f.shifts)
	}
	if flags := f.PhaseFlags(); flags != nil {
		text += "the fringes go with " + strings.Join(flags, " ") + "\n"
	}
	if flags := f.reconFlags(); len(flags) > 0 {
		text += "recon needs " + strings.Join(flags, " ") + "\n"
	}
	return c.result(text, struct {
		Output string `json:"output"`
		Truth  string `json:"truth"`
		Shape  []int  `json:"shape"`
		Views  int    `json:"views"`
		simulate.Scan
		Flags []string `json:"recon_flags"`
	}{f.output, f.truth, shape, f.views, f.Scan, f.reconFlags()})
}
