package motion

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/lanes"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// solve fits a volume to a half's sinograms by conjugate gradients, from the last round's on. The misfit counts after
// a filter like the ramp, and voxels that few rays meet take longer steps, so a few iterations are enough.
func (s *search) solve(ctx context.Context, volume []float32, h half, sinograms []float32) (err error) {
	const fewestRays = 8
	iterations, tables, side := 5, contract.Of(h.back), h.back.Grid().Size
	rows, columns := tables.Projection.Rows, tables.Projection.Columns
	n := rows * len(h.views) * columns
	room, err := mem.Get[float32](&s.lines, 3*n)
	if err != nil {
		return err
	}
	residual, projected, filtered := room[:n], room[n:2*n], room[2*n:]
	if copy(filtered, sinograms); tables.Rebin != nil {
		err = tables.Rebin.Sinograms(ctx, filtered, geometry.Span{To: rows}, sinograms, 0)
	}
	p, failed := s.backend.Projector(ctx, h.back, 1)
	if failed != nil {
		return failed
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	stack := func(samples []float32, height, width int) array.Array {
		return array.Of(samples, [3]int{len(samples) / height / width, height, width}).Permute([3]int{1, 2, 0})
	}
	x, gradient, direction, even, views := p.New(recon.Volume), p.New(recon.Volume), p.New(recon.Volume), p.New(recon.Volume), p.New(recon.Views)
	set := func(dst recon.Buffer, value func(f *formula.Formula) formula.Value) {
		var f formula.Formula
		f.Store(dst, value(&f))
		p.Evaluate(&f)
	}
	project := func(from recon.Buffer) {
		p.Forward(views, from)
		err = cmp.Or(err, p.Read(stack(projected, len(h.views), columns), views, [3]int{}))
	}
	set(views, func(f *formula.Formula) formula.Value { return f.Constant(1) })
	p.Back(even, views)
	set(even, func(f *formula.Formula) formula.Value { return f.Load(even).AtLeast(f.Constant(fewestRays)).OverRoot() })
	if s.solved[h.index] == h.back {
		p.Write(x, [3]int{}, stack(volume, side, side))
		project(x)
		lanes.Best().AddScaled(filtered, projected, -1)
		iterations = 2
	}
	s.solved[h.index] = h.back
	ramp(residual, filtered, columns)
	for last := math.Inf(1); iterations > 0 && err == nil; iterations-- {
		p.Write(views, [3]int{}, stack(residual, len(h.views), columns))
		p.Back(gradient, views)
		set(gradient, func(f *formula.Formula) formula.Value { return f.Load(gradient).Times(f.Load(even)) })
		var steepness float64
		squares, _ := p.Dot(gradient, gradient) // Read returns the same error
		for _, square := range squares {
			steepness += float64(square)
		}
		set(direction, func(f *formula.Formula) formula.Value {
			return f.Load(gradient).Times(f.Load(even)).Plus(f.Load(direction).Scaled(float32(steepness / last)))
		})
		project(direction)
		ramp(filtered, projected, columns)
		var along, length float64
		for i, sample := range projected {
			along, length = along+float64(sample*residual[i]), length+float64(sample*filtered[i])
		}
		step := float32(along / length)
		if last = steepness; !(step > 0 && step <= math.MaxFloat32) {
			break
		}
		set(x, func(f *formula.Formula) formula.Value { return f.Load(x).Plus(f.Load(direction).Scaled(step)) })
		lanes.Best().AddScaled(residual, filtered, -step)
	}
	return cmp.Or(err, p.Read(stack(volume, side, side), x, [3]int{}))
}

// ramp filters lines much as the ramp does, and needs no samples beyond their ends: it sums the steps between samples
// 1, 2, 4 and more columns apart, each over its distance. It keeps some of their level, whose errors would pass for shifts.
func ramp(dst, src []float32, columns int) {
	const level = 24
	clear(dst)
	lanes.Best().AddScaled(dst, src, level/float32(columns))
	for ; len(src) > 0; dst, src = dst[columns:], src[columns:] {
		for apart := 1; apart < columns/2; apart *= 2 {
			for k, weight := apart, 1/float32(apart); k < columns; k++ {
				step := float32(weight * (src[k] - src[k-apart]))
				dst[k], dst[k-apart] = dst[k]+step, dst[k-apart]-step
			}
		}
	}
}

// halvedShape returns the scan with half as many columns, and rows too if there are plenty. It has no samples.
func (s Scan) halvedShape() Scan {
	rows := geometry.Sampling{Step: 1, Bin: 1, Count: s.Rows}
	if s.Rows >= 4*fewestRows {
		rows.Bin, rows.Count = 2, s.Rows/2
	}
	s.Samples, s.Trajectory = nil, s.Sample(geometry.Sampling{Step: 1, Bin: 2, Count: s.Columns / 2}, rows)
	return s
}

// halved returns that scan with its samples, which lie in buffer.
func (s Scan) halved(buffer *mem.Buffer) (h Scan, err error) {
	h = s.halvedShape()
	if h.Samples, err = mem.Get[float32](buffer, len(s.Angles)*h.frame()); err != nil {
		return h, err
	}
	shrinker := sample.NewShrinker(s.Columns, [2]int{2, s.Rows / h.Rows})
	for view := range s.Angles {
		shrinker.Shrink(h.Samples[view*h.frame():][:h.frame()], h.Columns, func(row int) []float32 {
			return s.Samples[view*s.frame()+min(max(row, 0), s.Rows-1)*s.Columns:]
		})
	}
	return h, nil
}
