// Package bench makes the report on a machine: whether each kernel gives the
// right bits, and how fast the kernels and the whole pipeline are.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// Size is that of the scan. Zero columns or views are filled in to suit the devices.
type Size struct {
	Columns int `json:"columns"`
	Views   int `json:"views"`
	Rows    int `json:"rows"`
}

// gigaUpdates returns the work on that many slices.
func (s Size) gigaUpdates(slices int) float64 {
	return float64(s.Columns) * float64(s.Columns) * float64(s.Views) * float64(slices) / 1e9
}

// Report is the whole result. Rates are in GU/s.
type Report struct {
	// Passed is set if every self-test passed and no sample differs from the CPU's.
	Passed bool `json:"passed"`
	// Usable is set if that holds for the kernels that auto picks.
	Usable bool `json:"usable"`
	Size
	KernelRows int      `json:"kernel_rows"`
	Threads    int      `json:"threads"`
	Devices    []Device `json:"devices"`
}

// Device is one device's part of the report.
type Device struct {
	Tested
	Rates []Kernel `json:"rates"`
	// Fourier is that method's run. Its rates count the updates that backprojection would need.
	Fourier Kernel `json:"fourier,omitzero"`
	// Projector is a run of SIRT. Its rates count the updates of each projection and backprojection.
	Projector Kernel `json:"projector,omitzero"`
	// General and GeneralProjector are the backprojection and SIRT of a cone whose detector is out of square. They have fewer views.
	General          Kernel `json:"general,omitzero"`
	GeneralProjector Kernel `json:"general_projector,omitzero"`
	// Hierarchical is that method on a cone, if the views are many enough. Its rates count as Fourier's do.
	Hierarchical Kernel   `json:"hierarchical,omitzero"`
	Pipeline     Pipeline `json:"pipeline"`
}

func (d Device) allRight() bool {
	return d.Passed && !slices.ContainsFunc(d.runs(), func(k Kernel) bool { return k.Differing > 0 })
}

// runs returns those of the kernels, and those of the other methods under their names.
func (d Device) runs() []Kernel {
	runs := slices.Clone(d.Rates)
	for i, run := range []Kernel{d.Fourier, d.Projector, d.General, d.GeneralProjector, d.Hierarchical} {
		if run.Kernel = []string{string(recon.Fourier), string(recon.SIRT), "general", "general " + string(recon.SIRT), string(recon.Hierarchical)}[i]; run.Samples > 0 {
			runs = append(runs, run)
		}
	}
	return runs
}

// hear adds what a backend's driver has said.
func (d *Device) hear(backend *device.Opened) {
	for _, message := range backend.DriverMessages() {
		if !slices.Contains(d.DriverMessages, message) {
			d.DriverMessages = append(d.DriverMessages, message)
		}
	}
}

// Kernel is the fastest of a few runs on a slab in memory, without the mask.
type Kernel struct {
	Kernel string `json:"kernel"`
	// Rate is that of the backprojection alone, and BackendRate that from raw counts to slices.
	Rate        float64            `json:"rate"`
	BackendRate float64            `json:"backend_rate"`
	Stages      map[string]float64 `json:"stage_seconds"`
	// Differing counts the samples whose bits are not the CPU's.
	Differing int `json:"differing"`
	Samples   int `json:"samples"`
}

type bencher struct {
	size                                     Size
	settings                                 setting.Values
	resources                                limits.Resources
	scan                                     recon.Scan // the slab that kernels are timed on
	fbp, fourier, sirt, general, generalSIRT trial
	hierarchical                             trial
	got                                      []float32
	buffers                                  [8]mem.Buffer
}

// trial is a method's plan, and the slices that the CPU makes of the slab.
type trial struct {
	plan *recon.Plan
	want []float32
	scan recon.Scan
}

// SIRT is timed for so many iterations, on up to so many slices. Its start costs one iteration more.
const sirtIterations, sirtRows = 2, 4

// rows returns how many of a slab's rows the trial takes.
func (t trial) rows(slab int) int {
	if !t.plan.OwnRows() {
		return t.plan.Grid().Height
	}
	if t.plan.Settings().Method.Iterative() {
		return min(slab, sirtRows)
	}
	return slab
}

// Run tests and times the devices. Of the settings it uses those of the machine.
func Run(ctx context.Context, entries []device.Entry, size Size, settings setting.Values, observer notice.Observer) (
	Report, error,
) {
	b := &bencher{size: size.complete(entries), settings: settings, resources: settings.Resources()}
	defer func() {
		for i := range b.buffers {
			b.buffers[i].Free()
		}
	}()
	observer.Progress("timing", 0, len(entries))
	if err := b.prepare(ctx); err != nil {
		return Report{}, err
	}
	report := Report{
		Passed: true, Usable: true, Size: b.size, KernelRows: b.scan.Samples.Shape[1], Threads: b.resources.Threads,
	}
	for i, entry := range entries {
		result, err := b.device(ctx, entry)
		if err != nil {
			return report, err
		}
		report.Devices = append(report.Devices, result)
		report.Passed, report.Usable = report.Passed && result.allRight(), report.Usable && result.Usable
		observer.Progress("timing", i+1, len(entries))
	}
	return report, nil
}

func (s Size) complete(entries []device.Entry) Size {
	columns := 1024
	if entries[0].Backend == "gpu" {
		columns = 256
	}
	if slices.ContainsFunc(entries, func(e device.Entry) bool { return e.Hardware }) {
		columns = 2048
	}
	s.Columns = cmp.Or(s.Columns, columns)
	s.Views = cmp.Or(s.Views, s.Columns)
	return s
}

// crooked returns the plan of a cone with that many rows whose detector is out of square, or nil if the size does not allow
// one. It takes the slab's first few views for a full turn, since the general kernels are many times slower.
func (s Size) crooked(rows int, method recon.Method) *recon.Plan {
	views := s.Views / 16
	if method.Iterative() {
		views /= 8
	}
	t, err := geometry.New(geometry.Setup{
		Beam: geometry.Cone, Columns: s.Columns, Rows: rows, Center: recon.Middle(s.Columns), Slant: 0.05, Tip: -0.03,
		Angles: recon.EvenAngles(min(s.Views, max(views, 16)), 2*math.Pi), SourceAxis: 4 * float64(s.Columns), SourceDetector: 8 * float64(s.Columns),
	})
	if err != nil {
		return nil
	}
	plan, _ := recon.NewPlan(recon.Settings{Trajectory: t, Method: method, Mask: recon.MaskNone, Iteration: recon.Iteration{Count: sirtIterations}})
	return plan
}

// merged returns the hierarchical method's plan of a cone with that many rows, or nil if it would merge no views.
func (s Size) merged(rows int) *recon.Plan {
	plan, err := recon.NewPlan(recon.Settings{
		Method: recon.Hierarchical, Geometry: recon.Cone, Columns: s.Columns, Rows: rows, Center: recon.Middle(s.Columns), Mask: recon.MaskNone,
		Angles: recon.EvenAngles(s.Views, 2*math.Pi), SourceAxis: 4 * float64(s.Columns), SourceDetector: 8 * float64(s.Columns),
	})
	if err != nil || plan.Kernel() != string(recon.Hierarchical) {
		return nil
	}
	return plan
}

// prepare makes the slab, and the slices that the CPU makes of it.
func (b *bencher) prepare(ctx context.Context) error {
	s := b.size
	if s.Columns < 1 || s.Views < 1 || s.Views > recon.MaxViews || s.Rows < 1 || s.Rows > recon.MaxRows {
		return fmt.Errorf("--columns must be 1 to %d, --views 1 to %d and --rows 1 to %d", recon.MaxColumns, recon.MaxViews, recon.MaxRows)
	}
	settings := recon.Settings{
		Columns: s.Columns, Angles: recon.EvenAngles(s.Views, math.Pi), Center: recon.Middle(s.Columns),
		Mask: recon.MaskNone,
	}
	var errs [8]error
	b.fbp.plan, errs[0] = recon.NewPlan(settings)
	settings.Method = recon.Fourier
	b.fourier.plan, errs[1] = recon.NewPlan(settings)
	settings.Method, settings.Iteration.Count = recon.SIRT, sirtIterations
	b.sirt.plan, _ = recon.NewPlan(settings) // nil if the size is beyond the projector
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	host, err := cpu.New(cpu.Options{Threads: b.resources.Threads})
	if err != nil {
		return err
	}
	defer host.Close()
	rows, pixels := min(s.Rows, 32), b.fbp.plan.Pixels()
	trials := slices.DeleteFunc([]*trial{&b.fbp, &b.fourier, &b.sirt}, func(t *trial) bool { return t.plan == nil })
	work := func() (most int64) {
		for _, t := range trials {
			most = max(most, host.Memory(t.plan, t.rows(rows)))
		}
		return most
	}
	slabs := func() int64 { return int64(rows) * int64(28*pixels+2*s.Views*s.Columns) }
	for slabs()+2*work() > b.resources.Memory {
		if rows /= 2; rows == 0 {
			return errors.New("one slice of that size does not fit the memory: give fewer --columns or --views")
		}
	}
	b.general.plan, b.generalSIRT.plan = s.crooked(rows, recon.Backprojection), s.crooked(min(rows, 8), recon.SIRT)
	b.hierarchical.plan = s.merged(rows)
	for _, t := range []*trial{&b.general, &b.generalSIRT, &b.hierarchical} {
		if t.plan != nil && slabs()+2*host.Memory(t.plan, t.rows(rows)) <= b.resources.Memory {
			trials = append(trials, t)
		} else {
			t.plan = nil
		}
	}
	var counts []uint16
	counts, errs[0] = mem.Get[uint16](&b.buffers[0], s.Views*rows*s.Columns)
	for i, slices := range []*[]float32{&b.fbp.want, &b.fourier.want, &b.sirt.want, &b.general.want, &b.generalSIRT.want, &b.hierarchical.want, &b.got} {
		*slices, errs[i+1] = mem.Get[float32](&b.buffers[i+1], rows*pixels)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	if b.scan, err = makeScan(ctx, counts, b.fbp.plan, rows); err != nil {
		return err
	}
	for _, t := range trials {
		t.want, t.scan = t.want[:t.rows(rows)*pixels], b.scan.Rows(0, t.rows(rows))
		t.scan.Samples = t.scan.Samples.Slice(0, 0, len(t.plan.Settings().Angles), 1)
		if _, err := host.Reconstruct(ctx, t.want, t.plan, t.scan); err != nil {
			return err
		}
	}
	return nil
}

func (b *bencher) device(ctx context.Context, entry device.Entry) (result Device, err error) {
	if result.Tested, err = SelfTest(ctx, entry, b.resources.Threads); err != nil {
		return result, err
	}
	for i, name := range entry.Kernels {
		runs := slices.ContainsFunc(result.Checks, func(c Check) bool { return c.Kernel == name && c.Samples > 0 })
		if !runs || name == "generic" && i > 0 {
			continue
		}
		rate, err := b.kernel(ctx, &result, name, b.fbp)
		if err != nil {
			return result, err
		}
		result.Rates = append(result.Rates, rate)
	}
	if !result.passes(entry.Kernels...) {
		return result, nil
	}
	others := []*Kernel{&result.Fourier, &result.Projector, &result.General, &result.GeneralProjector, &result.Hierarchical}
	for i, t := range []trial{b.fourier, b.sirt, b.general, b.generalSIRT, b.hierarchical} {
		if t.plan != nil && (entry.Backend == "cpu" || result.passes(t.plan.Kernel())) {
			if *others[i], err = b.kernel(ctx, &result, setting.Kernel.In(b.settings), t); err != nil {
				return result, err
			}
		}
	}
	err = b.pipeline(ctx, &result)
	picked := func(k Kernel) bool { return k.Kernel == result.Pipeline.Kernel && k.Differing > 0 }
	result.Usable = result.Usable && !slices.ContainsFunc(result.Rates, picked) &&
		!slices.ContainsFunc(others, func(k *Kernel) bool { return k.Differing > 0 })
	return result, err
}

// kernel runs one kernel at least twice, since the first run also fetches its memory.
func (b *bencher) kernel(ctx context.Context, d *Device, name string, t trial) (Kernel, error) {
	const enough = time.Second
	backend, err := device.Open(d.Request(name, b.resources.Threads))
	if err != nil {
		return Kernel{}, err
	}
	defer backend.Close()
	result := Kernel{Kernel: backend.KernelFor(t.plan), Samples: len(t.want)}
	work := float64(len(t.want)) * float64(t.scan.Samples.Shape[0]) / 1e9
	if t.plan.Settings().Method.Iterative() {
		work *= 2 * (sirtIterations + 1)
	}
	for run, first := 0, time.Now(); run < 2 || time.Since(first) < enough; run++ {
		clear(b.got)
		start := time.Now()
		stats, err := backend.Reconstruct(ctx, b.got[:len(t.want)], t.plan, t.scan)
		if err != nil {
			return Kernel{}, err
		}
		if rate := work / time.Since(start).Seconds(); rate > result.BackendRate {
			result.BackendRate, result.Stages = rate, seconds(stats.Stages)
			result.Rate = work / max(result.Stages["project"]+result.Stages["backproject"], 1e-9)
		}
		differing := 0
		for i, want := range t.want {
			if math.Float32bits(b.got[i]) != math.Float32bits(want) {
				differing++
			}
		}
		result.Differing = max(result.Differing, differing)
	}
	d.hear(backend)
	return result, nil
}

func seconds(stages map[string]time.Duration) map[string]float64 {
	all := map[string]float64{}
	for stage, spent := range stages {
		all[stage] = spent.Seconds()
	}
	return all
}
