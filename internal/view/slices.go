package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/report"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

// sliceFacts is what the page shows beside a slice.
type sliceFacts struct {
	hearing
	Questions []remark          `json:"questions"`
	Chosen    map[string]choice `json:"chosen"`
	// Commands make the slice, and the volume.
	Commands [2]string `json:"commands"`

	Shape  [3]int `json:"shape"` // the scan's views, rows and columns
	Row    int    `json:"row"`
	RowBin int    `json:"rowBin"`
	// Row, of which there are so many Rows, counts the slices of a FreeGrid if there is one. DetectorRow has its sinogram.
	Rows        int     `json:"rows"`
	DetectorRow int     `json:"detectorRow"`
	FreeGrid    bool    `json:"freeGrid"`
	Center      float64 `json:"center"`
	Slope       float64 `json:"slope"` // the columns by which the stored axis moves in a row
	Unit        string  `json:"unit"`
	Voxel       float64 `json:"voxel"` // in cm, or 0
	// A pixel is as wide as so many Columns of the detector, and has that Side in the length of Unit.
	Columns float64 `json:"columns"`
	Side    float64 `json:"side"`
	// Corner is where the slice begins, in pixels from the axis.
	Corner [2]float64 `json:"corner"`
	// Step is the one on show, of so many Steps, and Time words its time. There are none without a series.
	Step  int    `json:"step"`
	Steps int    `json:"steps"`
	Time  string `json:"time"`
	// Version is that of the scan's files.
	Version int `json:"version"`
	// Sides name what made each picture, if backends are compared.
	Sides []string `json:"sides"`
}

func (b *bench) factsOf(t *trial) sliceFacts {
	r := t.recipe
	facts := sliceFacts{
		hearing: t.hearing, Questions: []remark{}, Chosen: choices(t.whole, r.Settings),
		Commands: [2]string{b.command(t.one, "--output=slice.tif"), b.command(setting.Output.Drop(t.whole))},
		Shape:    r.Scan.Projections.Info().Shape, Row: t.row(), RowBin: r.Selection.Number(1), Center: r.Center,
		Slope: axissearch.Drift(r.Tilt, 1), Unit: r.Unit, Voxel: r.VoxelSize, Version: b.version,
		Rows: r.Selection.Number(r.Selection.Height), DetectorRow: t.detectorRow(), FreeGrid: r.Selection.Free,
	}
	if r.Windows != nil {
		facts.Step, facts.Steps, facts.Time = t.step(), r.All, timeText(r.Times[r.Steps()/2], r.TimeUnit)
	}
	if r.Plan != nil {
		plan := r.Plan.Settings()
		facts.Side = cmp.Or(r.VoxelSize, r.Plan.Grid().Voxel)
		facts.Columns = units.Tidy(r.Plan.Grid().Voxel / r.Trajectory.AtAxis(r.Trajectory.PixelWidth))
		facts.Corner = [2]float64{float64(2*plan.Region.Min.X-plan.Size) / 2, float64(2*plan.Region.Min.Y-plan.Size) / 2}
		grid := r.Plan.Grid()
		facts.Corner[0], facts.Corner[1] = facts.Corner[0]+grid.Origin[0]/grid.Voxel, facts.Corner[1]-grid.Origin[1]/grid.Voxel
	}
	for _, problem := range t.problems {
		facts.Questions = append(facts.Questions, remarkOf(notice.Warning{Text: problem.Error()}))
	}
	if setting.Angles.Source(r.Settings) == setting.Assumed && r.Scan.AnglesGuessed && t.problems == nil {
		facts.Questions = append(facts.Questions, remark{
			Text: "the scan states no angles, so half a turn is assumed: which are they?", Setting: setting.Angles.Name,
		})
	}
	return facts
}

func timeText(time float64, unit string) string {
	return fmt.Sprintf(map[bool]string{true: "%.6[1]g %[2]s", false: "%[2]s %.6[1]g"}[unit == "s"], time, unit)
}

// reconstruct makes the trial's slice on a device, and returns it with its corrected sinogram.
func (b *bench) reconstruct(ctx context.Context, t *trial, on *device.Opened, observer notice.Observer) ([]picture, error) {
	sinogram := report.SinogramOf(t.recipe)
	var space []float32
	select {
	case space = <-b.spare:
	default:
	}
	slice, err := b.session.Slice(ctx, space, t.recipe, on, observer, func(ctx context.Context, slab stream.Seen) error {
		return sinogram.Watch(ctx, t.recipe, slab)
	})
	region := setting.ROI.In(t.recipe.Settings).Rectangle()
	values, width, left, right := sinogram.Samples()
	first, last := sinogram.Degrees()
	height, step := len(values)/width, (right-left)/float64(width)
	return []picture{
		{region.Dx(), region.Dy(), [2]float64{float64(region.Min.X), float64(region.Min.Y)}, [2]float64{1, 1}, slice.Samples},
		{width, height, [2]float64{left + float64(step/2), first}, [2]float64{step, max(last-first, 1e-9) / float64(max(1, height-1))}, values},
	}, err
}

// slice answers with the slice and its sinogram, or with neither if something is still to be told.
func (b *bench) slice(ctx context.Context, q request) (answer, error) {
	return b.try(ctx, q, func(t *trial) (a answer, err error) {
		on, err := b.device.Wait(t.log)
		if err == nil && t.problems == nil {
			a.Pictures, err = b.reconstruct(ctx, t, on, t.log)
			a.spare = b.spare
		}
		a.Facts = b.factsOf(t)
		return a, err
	})
}

// frames answers with one projection, and unless that is to be corrected, with the stored sinogram too. Or it answers with the fit.
func (b *bench) frames(ctx context.Context, q request) (answer, error) {
	const longest = 1024
	return b.try(ctx, q, func(t *trial) (answer, error) {
		r := t.recipe
		switch {
		case q.Fit && r.Fit == nil:
			return answer{}, errors.New("there is no fit: it needs the angles and the signal, and at least 18 views of 24 columns")
		case q.Fit:
			return answer{Facts: r.Fit, Pictures: []picture{pictureOf(r.Fit.Sinogram), pictureOf(r.Fit.Left)}}, nil
		}
		view := min(max(q.View, 0), r.Scan.Projections.Info().Shape[0]-1)
		var facts struct {
			Degrees *float64 `json:"degrees"`
		}
		if r.Scan.Angles != nil {
			degrees := r.Scan.Angles[view] * 180 / math.Pi
			facts.Degrees = &degrees
		}
		if q.Corrected {
			frame, err := r.CorrectedFrame(ctx, view, longest)
			if err != nil {
				return answer{}, err
			}
			return answer{Facts: facts, Pictures: []picture{pictureOf(frame)}}, nil
		}
		frame, err := r.RawFrame(ctx, view, longest)
		if err != nil {
			return answer{}, err
		}
		sinogram, err := r.RawSinogram(ctx, t.detectorRow(), longest)
		if err != nil {
			return answer{}, err
		}
		return answer{Facts: facts, Pictures: []picture{pictureOf(frame), pictureOf(sinogram)}}, nil
	})
}

// backends answers with the slices of the GPU and of the CPU, and the sinogram. Any GL device counts as the GPU.
func (b *bench) backends(ctx context.Context, q request) (answer, error) {
	return b.try(ctx, q, func(t *trial) (a answer, err error) {
		if t.problems != nil {
			return answer{Facts: b.factsOf(t)}, nil
		}
		if b.sides == nil {
			gpu := device.RequestOf(b.given)
			gpu.Backend, gpu.Examine = "gpu", true
			if _, err := gpu.Settle(); err != nil { // the flags were meant for the CPU
				gpu.Kernel, gpu.Device = setting.Auto, setting.Auto
			}
			b.sides = []*device.Opening{device.Start(gpu), device.Start(device.Request{Backend: "cpu", Threads: gpu.Threads})}
		}
		var names []string
		for _, side := range b.sides {
			on, err := side.Wait(notice.Silent{})
			if err != nil {
				return a, err
			}
			observer := map[bool]notice.Observer{true: t.log, false: notice.Silent{}}[names == nil]
			pictures, err := b.reconstruct(ctx, t, on, observer)
			if err != nil {
				return a, err
			}
			about := on.Describe()
			name := fmt.Sprintf("%s, kernel %s", about.Device, on.KernelFor(t.recipe.Plan))
			if about.Backend == "gpu" && !about.Hardware {
				name = "a software renderer: " + name
			}
			names, a.Pictures = append(names, name), append(a.Pictures[:len(names)], pictures...)
		}
		facts := b.factsOf(t)
		facts.Sides = names
		a.Facts = facts
		return a, nil
	})
}
