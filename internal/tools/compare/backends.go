package compare

import (
	"context"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/report/junit"
	"github.com/tomogl/tomogl/internal/report/preview"
	"github.com/tomogl/tomogl/internal/stream"
	"github.com/tomogl/tomogl/recon"
)

// Side is one of the two backends in a [Report].
type Side struct {
	Backend string  `json:"backend"`
	Device  string  `json:"device"`
	Kernel  string  `json:"kernel"`
	Seconds float64 `json:"seconds"` // of computing alone
	// Error is the relative L2 error against the reference, and RMSE the root of the mean squared one.
	Error Number `json:"reference_relative_l2"`
	RMSE  Number `json:"reference_rmse"`
}

func (s Side) name() string { return s.Backend + " " + s.Kernel }

// Sample is the part of the volume that the reference computed.
type Sample struct {
	Slices  []int   `json:"slices"` // positions in the volume
	Region  [4]int  `json:"roi"`
	Seconds float64 `json:"seconds"`
}

// Report says how two backends agree on a scan, and how right they are.
type Report struct {
	Difference
	Sides     [2]Side `json:"backends"`
	Reference Sample  `json:"reference"`
	// Origin is nil if no sample differs, or none did when the slab was traced.
	Origin *Origin `json:"first_difference"`
	// Faults say how the kernels that auto picked failed the self-test.
	Faults         []string `json:"selftest_failures"`
	DriverMessages []string `json:"driver_messages"`
}

// Passed reports whether the backends agree, and would on other scans.
func (r Report) Passed() bool { return r.Differing == 0 && len(r.Faults) == 0 }

// Suite returns the report's checks, under the scan's name.
func (r Report) Suite(name string) junit.Suite {
	selfTest := junit.Case{Name: "auto picks no kernel that fails the self-test"}
	if len(r.Faults) > 0 {
		selfTest.Failure = &junit.Reason{Message: strings.Join(r.Faults, "; ")}
	}
	bits := junit.Case{Name: "same bits", Seconds: r.Sides[0].Seconds + r.Sides[1].Seconds, Output: r.String()}
	if r.Differing > 0 {
		bits.Failure = &junit.Reason{
			Message: fmt.Sprintf("%d of %d samples differ; %s", r.Differing, r.Samples, r.Origin.verdict()),
		}
	}
	return junit.Suite{
		Name: "compare " + name, Cases: []junit.Case{selfTest, bits}, Log: strings.Join(r.DriverMessages, "\n"),
		Properties: []junit.Property{{Name: "device", Value: r.Sides[0].Device}},
	}
}

func (r Report) String() string {
	text := r.Difference.String()
	if r.Differing > 0 {
		text += r.Origin.String()
	}
	for _, fault := range r.Faults {
		text += "not usable: " + fault + "\n"
	}
	for _, message := range r.DriverMessages {
		text += "the driver says: " + message + "\n"
	}
	measured := len(r.Reference.Slices) > 0
	for _, side := range r.Sides {
		text += fmt.Sprintf("%s, kernel %s, on %s: %.3g s", side.Backend, side.Kernel, side.Device, side.Seconds)
		if measured {
			text += fmt.Sprintf(", relative L2 error %.2e against float64", side.Error)
		}
		text += "\n"
	}
	if !measured {
		return text
	}
	region := r.Reference.Region
	return text + fmt.Sprintf("float64 reference: %.3g s, for %d x %d pixels at %d,%d of slices %v\n",
		r.Reference.Seconds, region[2], region[3], region[0], region[1], r.Reference.Slices)
}

// Backends reconstructs the recipe's slices on two backends and compares them. It
// measures both against the reference on a sample that takes it a few seconds at most.
// If picture is not nil, it gets the slice that differs most.
func Backends(ctx context.Context, r *decide.Recipe, a, b *device.Opened, picture *output.File,
	observer notice.Observer,
) (Report, error) {
	sample, plan, err := chooseSample(r)
	if err != nil {
		return Report{}, err
	}
	s, selected, threads := stream.New(r, observer), r.Selection.Slices.Indices(), r.Resources.Threads
	var between tally
	var against [2]tally
	counts := prepare.Counts{}
	worst := worstSlice{pixels: r.Plan.Pixels(), position: len(selected) / 2, keep: picture != nil}
	pair := []*device.Opened{a, b}
	both, spent := sideBySide(s, r.Plan, pair, func(made stream.Made, first int64, results []run) error {
		counts.Add(made.Counts)
		err := between.add(ctx, threads, results[0], results[1], first)
		worst.follow(&between, first, results)
		return err
	})
	both.Task, both.Slices, both.Memory = "comparing", selected, worst.memory()
	sides := []*device.Opened{a, b, {Backend: recon.Reference{Threads: threads}}}
	three, spentOnSample := sideBySide(s, plan, sides, func(_ stream.Made, first int64, results []run) error {
		if err := against[0].add(ctx, threads, results[0], results[2], first); err != nil {
			return err
		}
		return against[1].add(ctx, threads, results[1], results[2], first)
	})
	three.Task, three.Slices = "reference", r.Selection.SlicesAt(sample.Slices)
	passes := []stream.Pass{both, three}
	if len(sample.Slices) == 0 {
		passes = passes[:1]
	}
	if err := s.Afford(passes...); err != nil {
		return Report{}, err
	}
	for _, pass := range passes {
		if _, err := s.Run(ctx, pass); err != nil {
			return Report{}, err
		}
	}
	s.TellCounts(counts, observer)
	for _, warning := range a.Losses() {
		observer.Warn(warning)
	}
	sample.Seconds = spentOnSample[2].Seconds()
	report := Report{Difference: between.result(r.Plan.Shape()), Reference: sample}
	for i, side := range sides[:2] {
		about, accuracy := side.Describe(), against[i].result(plan.Shape())
		if len(sample.Slices) == 0 {
			accuracy.RelativeL2, accuracy.RMSE = Number(math.NaN()), Number(math.NaN())
		}
		report.Sides[i] = Side{
			about.Backend, about.Device, side.KernelFor(r.Plan), spent[i].Seconds(), accuracy.RelativeL2, accuracy.RMSE,
		}
	}
	report.Faults, report.DriverMessages = append([]string{}, a.Faults()...), append([]string{}, a.DriverMessages()...)
	if report.Differing > 0 {
		report.Origin, err = locateIn(ctx, s, r.Plan, a, b, selected[worst.batch.Start:worst.batch.Stop])
	}
	if err == nil && picture != nil {
		rows, _ := r.Plan.Shape()
		names := [2]string{report.Sides[0].name(), report.Sides[1].name()}
		err = picture.Write(preview.Difference(worst.images, names, worst.position, rows).Encode)
	}
	return report, err
}

// timed is a method that adds up its time.
type timed struct {
	stream.Method
	spent *time.Duration
}

// Compute implements [stream.Method].
func (t timed) Compute(ctx context.Context, dst []float32, scan recon.Scan) (recon.Stats, error) {
	start := time.Now()
	stats, err := t.Method.Compute(ctx, dst, scan)
	*t.spent += time.Since(start)
	return stats, err
}

// sideBySide returns the pass that gives each slab to the devices in turn and their results to judge,
// with the index of their first sample in the volume. It also returns where it adds up each device's time.
func sideBySide(s *stream.Streamer, plan *recon.Plan, devices []*device.Opened,
	judge func(made stream.Made, first int64, results []run) error,
) (stream.Pass, []time.Duration) {
	spent := make([]time.Duration, len(devices))
	var methods stream.Together
	for i, on := range devices {
		methods = append(methods, timed{s.Method(on, plan), &spent[i]})
	}
	store := func(_ context.Context, made stream.Made) error {
		var results []run
		for samples := range slices.Chunk(made.Samples, made.Slices*plan.Pixels()) {
			results = append(results, floats(samples))
		}
		return judge(made, int64(made.First)*int64(plan.Pixels()), results)
	}
	return stream.Pass{Method: methods, Sinks: []stream.Sink{stream.SinkFunc(store)}}, spent
}

// chooseSample picks evenly spaced slices for the reference, or a band through
// the middle of one if that is too much work.
func chooseSample(r *decide.Recipe) (Sample, *recon.Plan, error) {
	const (
		updates    = 400e6 // pixels times views
		filterCost = 50    // updates that take as long as filtering a sample
		mostSlices = 8
	)
	settings := r.Plan.Settings()
	if settings.Method.Iterative() { // which the reference lacks
		return Sample{Slices: []int{}}, r.Plan, nil
	}
	seen, read := r.Plan.Footprint(r.Selection.MiddleSlice(), 1) // a slice may have many rows to filter
	region, views, all := settings.Region, seen.Len(), r.Selection.Slices.Len()
	count := min(all, mostSlices, updates/(views*(r.Plan.Pixels()+filterCost*settings.Columns*read.Len())))
	if count == 0 {
		count = 1
		rows := min(region.Dy(), max(1, updates/(views*region.Dx())))
		top := region.Min.Y + (region.Dy()-rows)/2
		region = image.Rect(region.Min.X, top, region.Max.X, top+rows)
	}
	sample := Sample{Region: [4]int{region.Min.X, region.Min.Y, region.Dx(), region.Dy()}}
	for i := range count {
		sample.Slices = append(sample.Slices, (2*i+1)*all/(2*count))
	}
	plan, err := r.PlanFor(region)
	return sample, plan, err
}
