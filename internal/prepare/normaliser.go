package prepare

import (
	"context"
	"errors"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/cache"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/recon"
)

// Normaliser gives the attenuation of any box of frames, for those who read many small ones.
// It keeps the means of the flats and darks in a cache, and is safe for concurrent use.
type Normaliser struct {
	in    Input
	means stack.Stack // of each group of flats, and then of the darks
}

// NewNormaliser returns the one for an input's signal, flats and darks.
func NewNormaliser(in Input, kept *cache.Cache, resources limits.Resources) Normaliser {
	shape := in.Projections.Info().Shape
	if shape[0] = len(in.Flats); in.Darks != nil {
		shape[0]++
	}
	means := store.New("", "", array.Float32, shape, 3)
	means.Fill = func(ctx context.Context, _ int, dst array.Array, at [3]int) error {
		var space Space
		defer space.Free()
		all := stack.Range{Stop: dst.Shape[1]}
		reader := NewReader(in, Request{Views: []int{0}, Rows: subset.Count(at[1], at[1]+all.Stop), Columns: stack.Range{Start: at[2], Stop: at[2] + dst.Shape[2]}}, resources)
		scan, _, err := reader.Read(ctx, &space, all, all)
		for i := 0; err == nil && i < dst.Shape[0]; i++ {
			mean := append(scan.Flats, recon.Flat{Values: scan.Dark})[at[0]+i].Values
			array.Copy(dst.Slice(0, i, i+1, 1), array.Of(mean, [3]int{1, all.Stop, dst.Shape[2]}))
		}
		return errors.Join(err, reader.Close())
	}
	return Normaliser{in, kept.Wrap(means)}
}

// Averaged returns the input with one frame for each group of flats and for the darks: their mean, which is kept in a cache.
func (in Input) Averaged(kept *cache.Cache, resources limits.Resources) Input {
	means := subset.Source{Stack: NewNormaliser(in, kept, resources).means, Grain: [3]int{1, 1, 1}}
	in.Flats = slices.Clone(in.Flats)
	for i, group := range in.Flats {
		in.Flats[i] = FlatGroup{View: group.View, Frames: means, LeftOut: allBut(means, []int{i})}
	}
	if in.Darks != nil {
		in.Darks, in.DarksLeftOut = &means, subset.Count(0, len(in.Flats))
	}
	return in
}

// Read returns some rows of some views in buffer. Both count from 0 in it.
func (n Normaliser) Read(ctx context.Context, threads int, buffer *mem.Buffer, views, rows stack.Range) (
	Block, recon.Stats, error,
) {
	const run = 16 // the views among which a line without a valid sample is filled
	var space Space
	defer space.Free()
	fields, err := readRows(ctx, threads, n.means, &space.fields, rows)
	if err != nil {
		return Block{}, recon.Stats{}, err
	}
	read := func(views stack.Range) (Block, recon.Stats, error) {
		scan, err := readBox(ctx, threads, n.in.Projections, &space.samples, views, rows)
		if scan.Signal = n.in.Signal; err != nil {
			return Block{}, recon.Stats{}, err
		}
		for i := range fields.Samples.Shape[0] {
			mean := mem.Cast[float32](store.Packed(fields.Samples.Slice(0, i, i+1, 1)))
			if i == len(n.in.Flats) {
				scan.Dark = mean
			} else {
				scan.Flats = append(scan.Flats, recon.Flat{View: n.in.Flats[i].View - float64(views.Start), Values: mean})
			}
		}
		return Normalize(ctx, threads, buffer, scan)
	}
	lines, stats, err := read(views)
	if whole := (stack.Range{Start: views.Start / run * run, Stop: min(n.in.Projections.Info().Shape[0], (views.Stop+run-1)/run*run)}); stats.Blank > 0 && whole != views {
		lines, _, err = read(whole)
		lines.Views = whole.From(views.Start)
	}
	return lines, stats, err
}
