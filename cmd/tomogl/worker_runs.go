package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/format/jsonobject"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/tools/project"
	"github.com/tomogl/tomogl/internal/tools/worker"
	"github.com/tomogl/tomogl/recon"
)

// make reconstructs or prepares a scan, into the output or else into the caller's array.
func (s *server) make(ctx context.Context, r worker.Request, settings setting.Values) (any, error) {
	if setting.Output.Given(settings) {
		if err := inventory.CheckRun(settings, r.Input); err != nil {
			return nil, err
		}
	}
	var on *tomogl.Device
	if r.Command == "recon" {
		on = s.deviceFor(settings)
	} else {
		settings = decide.ForFrames(settings)
	}
	scan, recipe, err := decideAtTheDoor(ctx, r.Input, settings, on, s)
	if err != nil {
		return nil, err
	}
	defer scan.Close()
	intoFile, inSlabs, shape := recipe.Run, recipe.RunSlabs, recipe.Shape()
	if r.Command == "prepare" {
		intoFile, inSlabs, shape = recipe.Prepare, recipe.PrepareSlabs, recipe.PreparedShape()
	}
	var summary *tomogl.Summary
	if setting.Output.Given(settings) {
		summary, err = intoFile(ctx)
	} else if err = s.Send(worker.Event{"volume": shape}, nil); err == nil {
		summary, err = inSlabs(ctx, s.handOver)
	}
	if err != nil {
		s.closeDevice() // it may be the cause
		return nil, err
	}
	return map[string]any{"summary": summary, "settings": decisions(setting.Values(recipe.Settings()))}, nil
}

func (s *server) handOver(first int, samples []float32) error {
	return s.Exchange(worker.Event{"slab": first, "samples": len(samples)}, mem.Cast[byte](samples))
}

// takeCounts takes project's views, rows and columns out of a request, since they are not the table's settings of those names.
func takeCounts(r worker.Request) (counts project.Counts) {
	for name, count := range map[string]*int{"views": &counts.Views, "rows": &counts.Rows, "columns": &counts.Columns} {
		if r.Command == "project" {
			*count, _ = strconv.Atoi(r.Settings[name]) // the package sends a whole number or nothing
			delete(r.Settings, name)
		}
	}
	return counts
}

// project projects a volume, into the output or else into the caller's array.
func (s *server) project(ctx context.Context, name string, settings setting.Values, counts project.Counts) (any, error) {
	log := notice.NewLog(settings.Policy(), s)
	job, err := project.Open(ctx, name, settings, counts, log)
	if err != nil {
		return nil, err
	}
	defer job.Close()
	on := (*device.Opening)(s.deviceFor(settings))
	if setting.Output.Given(settings) {
		err = job.Write(ctx, on)
	} else if err = s.Send(worker.Event{"volume": job.Extent()}, nil); err == nil {
		err = job.Run(ctx, on, s.handOver)
	}
	if err != nil {
		s.closeDevice() // it may be the cause
	}
	return map[string]any{"summary": jsonobject.Joined{job, log.Messages()}, "settings": job.Facts.Settings}, err
}

// decisions returns those settings that repeat a run without a search, by name.
func decisions(repeat setting.Values) map[string]string {
	byName := map[string]string{}
	for _, flag := range repeat.Flags(func(row *setting.Row) bool {
		return !row.Decisive() && !row.Among(setting.InputGroup, setting.Accept.Name)
	}) {
		name, value, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		byName[name] = value
	}
	return byName
}

// plan decides, and tells how the work may be cut into runs of some slices each.
func (s *server) plan(ctx context.Context, name string, settings setting.Values, frames bool) (any, error) {
	log := notice.NewLog(settings.Policy(), s)
	if frames {
		settings = decide.ForFrames(settings)
	}
	r, err := decide.Open(ctx, name, settings, log)
	if err != nil {
		return nil, err
	}
	defer r.Scan.Close()
	if frames {
		r = r.Frames()
	}
	if r.InPlanes() || r.Flipped()[2] || r.Metal != nil || r.Scan.Turns != 0 || setting.SaveShifts.Given(r.Settings) || setting.SaveVectors.Given(r.Settings) {
		return nil, errors.New("--planes specimen, --flip z, --metal, --save-shifts, --save-vectors and quarter turns need a single run: add --output, or leave them out")
	}
	// For each slice: its number, and the rows that it is made from.
	var rows [][3]int
	for _, slice := range r.Selection.Slices.Indices() {
		needed := r.InputRows(slice)
		rows = append(rows, [3]int{r.Selection.Number(slice), needed.Start, needed.Stop})
	}
	if frames && r.Windows != nil {
		return nil, errors.New("the steps of a series are prepared by a single run: add --output")
	}
	// For each step: its number, and its views, or its places along the input's axis of time.
	var steps [][3]int
	each := len(r.Scan.Angles) / cmp.Or(r.Scan.Steps, len(r.Scan.Angles), 1)
	for i, views := range r.Windows {
		steps = append(steps, [3]int{r.Numbers.At(i), views[0] / each, views[len(views)-1]/each + 1})
	}
	axes := setting.Axes.In(r.Settings)
	summary, err := json.Marshal(r)
	if err == nil {
		err = log.Err()
	}
	return map[string]any{
		"summary": json.RawMessage(summary), "said": log.Messages(), "settings": decisions(r.Settings.Repeat()),
		"rows": rows, "row_axis": input.RowAxis(axes), "steps": steps, "time_axis": input.TimeAxis(axes),
	}, err
}

// viewWeights returns the share of a half turn that each view of a parallel scan is given.
func viewWeights(ctx context.Context, name string, settings setting.Values) (any, error) {
	scan, err := input.Open(ctx, name, settings.Reading())
	if err != nil {
		return nil, err
	}
	defer scan.Close()
	plan, err := recon.NewPlan(recon.Settings{Columns: 1, Angles: scan.Angles})
	if err != nil {
		return nil, err
	}
	var shares []float64
	for _, view := range contract.Of(plan).Views {
		shares = append(shares, float64(view.Weight)/math.Pi)
	}
	return shares, nil
}
