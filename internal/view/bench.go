package view

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/report"
	"github.com/tomogl/tomogl/internal/session"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
)

// bench is a scan on which settings are tried.
type bench struct {
	name, dir string
	given     setting.Values
	activity  activity
	// spare has the samples of a slice that has been sent. The next one is spared the page faults of fresh memory.
	spare chan []float32

	// turn is held by the one request, or the run, that may use the rest.
	turn    chan struct{}
	session *session.Session
	device  *device.Opening
	sides   []*device.Opening // the GPU and the CPU, once they have been compared
}

func openBench(ctx context.Context, name string, given setting.Values, observer notice.Observer) (*bench, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	b := &bench{
		name: name, dir: dir, given: given, turn: make(chan struct{}, 1), spare: make(chan []float32, 1),
		session: session.New(name, given.Resources().Memory), device: device.Start(device.RequestOf(given)),
	}
	if _, err := b.session.Open(ctx, given); err != nil {
		return b, err
	}
	_, err = b.device.Wait(observer)
	return b, err
}

func (b *bench) close() error {
	if b == nil {
		return nil
	}
	err := errors.Join(b.session.Close(), b.device.Close())
	for _, side := range b.sides {
		err = errors.Join(err, side.Close())
	}
	return err
}

// take waits for the turn, unless the request is dropped first. The caller must give it back.
func (b *bench) take(ctx context.Context) error {
	if last := b.activity.now().Run; last != nil && last.State == running {
		return errors.New("the volume is being made, which takes all the memory that is allowed: wait for it, or cancel it")
	}
	select {
	case b.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *bench) give() {
	b.activity.progress("", 0, 0)
	<-b.turn
}

// trial is the decisions for the slice that a request asks for.
type trial struct {
	hearing
	log *notice.Log
	// whole are the volume's settings, and one those that make just the slice.
	whole, one setting.Values
	recipe     *decide.Recipe
	// problems are what the user must still tell. Until then there is no slice.
	problems []error
}

// try takes the turn, decides, and does some work with the decisions.
func (b *bench) try(ctx context.Context, q request, work func(*trial) (answer, error)) (_ answer, err error) {
	t := &trial{hearing: hearing{[]string{}, []remark{}, &b.activity}}
	if t.whole, err = changed(b.given, b.name, q.Settings); err != nil {
		return answer{}, err
	}
	t.one = t.whole.Only(func(row *setting.Row) bool {
		return row.Among(setting.InputGroup) || row.Decisive() && row != setting.Planes.Row ||
			row == setting.Backend.Row && setting.Backend.In(t.whole) == "reference" // whose bits are its own
	})
	working := t.whole
	if q.Row != nil {
		if working, err = working.With(setting.Slices.Name, fmt.Sprint(*q.Row)); err != nil {
			return answer{}, err
		}
	}
	// Scratch files belong in the working folder.
	working = setting.Output.Drop(working)
	if !setting.Scratch.Given(working) {
		working = setting.Scratch.Set(working, ".", setting.Default)
	}
	if err := b.take(ctx); err != nil {
		return answer{}, err
	}
	defer b.give()
	t.log = notice.NewLog(working.Policy(), &t.hearing)
	t.recipe, err = b.session.Decide(ctx, working, t.log)
	if undecided := (*decide.UndecidedError)(nil); errors.As(err, &undecided) {
		t.problems = undecided.Problems
	} else if err != nil {
		return answer{}, err
	}
	if t.recipe.Scan.Projections.Info().Shape[1] > 1 {
		t.one, _ = t.one.With(setting.Slices.Name, fmt.Sprint(t.row())) // a row is a valid range
	}
	return work(t)
}

func (t *trial) row() int { return t.recipe.Selection.MiddleSlice() * t.recipe.Selection.RowBin }

// sliceFacts is what the page shows beside a slice.
type sliceFacts struct {
	hearing
	Questions []remark          `json:"questions"`
	Chosen    map[string]choice `json:"chosen"`
	// Commands make the slice, and the volume.
	Commands [2]string `json:"commands"`

	Shape  [3]int  `json:"shape"` // the scan's views, rows and columns
	Row    int     `json:"row"`
	RowBin int     `json:"rowBin"`
	Center float64 `json:"center"`
	Slope  float64 `json:"slope"` // the columns by which the stored axis moves in a row
	Unit   string  `json:"unit"`
	Voxel  float64 `json:"voxel"` // in cm, or 0
	// Sides name what made each picture, if backends are compared.
	Sides []string `json:"sides"`
}

func (b *bench) factsOf(t *trial) sliceFacts {
	r := t.recipe
	flags := func(v setting.Values) []string {
		return v.Flags(func(row *setting.Row) bool { return row.Among(setting.Output.Name, setting.MessageGroup) })
	}
	facts := sliceFacts{
		hearing: t.hearing, Questions: []remark{}, Chosen: choices(t.whole, r.Settings),
		Commands: [2]string{
			report.Command(b.dir, b.name, append(flags(t.one), "--output=slice.tif")), report.Command(b.dir, b.name, flags(t.whole)),
		},
		Shape: r.Scan.Projections.Info().Shape, Row: t.row(), RowBin: r.Selection.RowBin, Center: r.Center,
		Slope: decide.Drift(r.Tilt, 1), Unit: r.Beam.Unit, Voxel: r.Beam.VoxelSize,
	}
	for _, problem := range t.problems {
		facts.Questions = append(facts.Questions, remarkOf(notice.Warning{Text: problem.Error()}))
	}
	if setting.Angles.Source(r.Settings) == setting.Assumed && t.problems == nil {
		facts.Questions = append(facts.Questions, remark{"the scan states no angles, so half a turn is assumed: which are they?", setting.Angles.Name})
	}
	return facts
}

// reconstruct makes the trial's slice on a device, and returns it with its corrected sinogram.
func (b *bench) reconstruct(ctx context.Context, t *trial, on *device.Opened, observer notice.Observer) ([]picture, error) {
	sinogram := report.SinogramOf(t.recipe.Selection)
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
		{width, height, [2]float64{left + step/2, first}, [2]float64{step, max(last-first, 1e-9) / float64(max(1, height-1))}, values},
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

// frames answers with one projection, and unless that is to be corrected, with the stored sinogram too.
func (b *bench) frames(ctx context.Context, q request) (answer, error) {
	const longest = 1024
	return b.try(ctx, q, func(t *trial) (answer, error) {
		r := t.recipe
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
		sinogram, err := r.RawSinogram(ctx, t.row(), longest)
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
