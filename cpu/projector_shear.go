package cpu

import (
	"github.com/tomogl/tomogl/internal/arith/contract"
	"github.com/tomogl/tomogl/internal/arith/formula"
	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// A parallel beam is projected one slice at a time, with neighbouring samples in the lanes.
const (
	// A task makes a band of lines, and adds so many terms to them while those are in the first-level cache.
	shearBand, shearTerms = 96, 32
	// shearMargin is the zeros on each side of a slice's line, which a band's rays and the last vectors overshoot into.
	shearMargin = shearTerms + rays.Grain + 2*vector.Lanes
)

// oddLines returns a pitch of at least n samples that is an odd number of cache lines, so that lines do not evict each other.
func oddLines(n int) int { return 16 * (ceilDiv(n, 16) | 1) }

// shearPitches returns those of a copy of the slice and of the sheared views.
func shearPitches(spec *rays.Spec) (slice, views int) {
	length, _ := spec.Sheared()
	return oddLines(spec.Side + 2*shearMargin), oddLines(length)
}

// projectorRoom returns the samples of those two or of their spectra, which only a parallel beam has, or of the general projector's band.
func projectorRoom(spec *rays.Spec) (slice, views int) {
	if spec.Poses != nil {
		return 2 * planeBand * planeCells(spec), 0
	}
	if spec.Distance > 0 {
		return 0, 0
	}
	if spec.Fourier {
		t := projectorTiling(spec)
		return t.lineTiles() * tileBytes / 4, t.spectraTiles() * tileBytes / 4
	}
	slice, views = shearPitches(spec)
	return slice * spec.Side, views * len(spec.Angles)
}

// stretchSpace has one view in both forms, each between pads.
type stretchSpace struct{ sheared, spare, detector []float32 }

func padded(a *arena, n int) []float32 { return take[float32](a, n+2*rays.Pad+rays.Grain) }

func newStretchSpace(a *arena, spec *rays.Spec) stretchSpace {
	length, _ := spec.Sheared()
	return stretchSpace{padded(a, length+3*rays.Grain), padded(a, length), padded(a, spec.Columns)}
}

// shearSpace is a worker's memory.
type shearSpace struct {
	stretchSpace
	pitch int
	// sums has both kinds for each line of a band.
	sums   [2][]float32
	turned []float32
}

func newShearSpace(a *arena, spec *rays.Spec) shearSpace {
	_, pitch := shearPitches(spec)
	pitch += 2 * rays.Grain
	return shearSpace{newStretchSpace(a, spec), pitch, [2][]float32{padded(a, shearBand*pitch), padded(a, shearBand*pitch)}, padded(a, shearBand*spec.Side)}
}

// combine makes some lines of sums, each of the shifted terms of src, which start at the sample at. Shifts returns a
// line's, and reach its places to which some of the terms add anything. Each line of the first sums ends up complete.
func (p *projector) combine(space shearSpace, lines contract.Span, src []float32, at, pitch int,
	shifts func(line int) []int32, reach func(line int, terms contract.Span, shifts []int32) contract.Span,
) {
	clear(space.sums[0][:lines.Len()*space.pitch])
	clear(space.sums[1][:lines.Len()*space.pitch+1])
	var runs [shearBand]contract.Span
	var own [shearBand][]int32
	for i := range lines.Len() {
		own[i] = shifts(lines.From + i)
	}
	for first, count := 0, len(own[0]); first < count; first += shearTerms {
		terms, longest := contract.Span{From: first, To: min(first+shearTerms, count)}, 0
		for i := range lines.Len() {
			runs[i] = reach(lines.From+i, terms, own[i][terms.From:terms.To])
			if runs[i].Len() == 0 {
				continue
			}
			runs[i].From &^= vector.Lanes - 1
			runs[i].To = runs[i].From + ceilDiv(runs[i].Len(), rays.Grain)*rays.Grain
			longest = max(longest, runs[i].Len())
		}
		for done := 0; done < longest; done += rays.Run {
			for i, run := range runs[:lines.Len()] {
				if from := run.From + done; from < run.To {
					place := i*space.pitch + from
					p.loops.Combine(space.sums[0][place:][:min(rays.Run, run.To-from)], space.sums[1][place:], src,
						own[i][terms.From:terms.To], at+first*pitch+from, pitch)
				}
			}
		}
	}
	all := space.sums[0][:lines.Len()*space.pitch]
	p.arithmetic.Do(formula.Add, all, all, space.sums[1][1:])
}

// bands runs a task for each band of some lines. Bands are narrower where that gives every thread one.
func (p *projector) bands(stage string, lines contract.Span, do func(space shearSpace, band contract.Span)) {
	count := min(lines.Len(), ceilDiv(ceilDiv(lines.Len(), shearBand), p.threads)*p.threads)
	p.each(stage, count, func(a *arena, i int) {
		do(newShearSpace(a, &p.Spec), contract.Span{From: i * lines.Len() / count, To: (i + 1) * lines.Len() / count}.Shift(lines.From))
	})
}

func (p *projector) inside(line int) contract.Span {
	return contract.Span{From: int(p.Inside[line][0]), To: int(p.Inside[line][1])}
}

// hull returns the places that are projected on any of some lines.
func (p *projector) hull(lines contract.Span) contract.Span {
	return p.inside(min(max(p.Side/2, lines.From), lines.To-1))
}

func (p *projector) seen(view int) contract.Span {
	return contract.Span{From: p.Shear.Seen[view][0], To: p.Shear.Seen[view][1]}
}

// lit returns the places of a line to which some views, which have those shifts on it, add anything.
func (p *projector) lit(views contract.Span, shifts []int32) contract.Span {
	all := contract.Span{From: p.Side}
	for i, shift := range shifts {
		seen := p.seen(views.From + i).Shift(-int(shift >> rays.ShiftBits))
		all = contract.Span{From: min(all.From, seen.From), To: max(all.To, seen.To)}
	}
	return all
}

// sharpen stores the sharpened samples of a sheared view, which start at src[1], in dst. It uses up spare.
func (p *projector) sharpen(dst, src, spare []float32, v *rays.ShearedView) {
	p.arithmetic.Do(formula.Add, spare[:len(dst)], src, src[2:])
	p.loops.Blend(dst, src[1:], spare, &v.Sharpen)
}

// toColumns stores one of the table's views, from count samples of it sheared. They start at the sample first,
// which is src[1]. The space's sheared view must be zero beyond them.
func (p *projector) toColumns(views []float32, space stretchSpace, src []float32, first, count, i int) {
	v, detector := &p.Shear.Views[i], space.detector[:ceilDiv(p.Columns, rays.Grain)*rays.Grain]
	p.sharpen(space.sheared[rays.Pad+first:][:count], src, space.spare, v)
	clear(detector)
	p.loops.Stretch(detector, space.sheared, &v.ToColumns)
	copy(views[int(v.View)*p.Columns:][:p.Columns], detector)
}

// toSheared is the transpose of toColumns. The space's detector must have its pads.
func (p *projector) toSheared(dst []float32, space stretchSpace, views []float32, i int) {
	v := &p.Shear.Views[i]
	copy(space.detector[rays.Pad:], views[int(v.View)*p.Columns:][:p.Columns])
	clear(space.sheared)
	p.loops.Stretch(space.sheared[rays.Pad:][:len(dst)], space.detector, &v.ToSheared)
	p.sharpen(dst, space.sheared[rays.Pad-1:], space.spare, v)
	p.loops.Shorten(dst)
}

func (p *projector) shearForward(views, volume []float32) {
	pitch, _ := shearPitches(&p.Spec)
	length, _ := p.Sheared()
	for half := range 2 {
		p.bands("project", contract.Span{To: p.Side}, func(_ shearSpace, band contract.Span) {
			lines := p.slice[band.From*pitch : band.To*pitch]
			if half == rays.Columns {
				p.transpose(lines[shearMargin:], pitch, volume[band.From:], p.Side, p.Side, band.Len())
			}
			for i := range band.Len() {
				line, inside := lines[i*pitch+shearMargin:][:p.Side], p.inside(band.From+i)
				if half == rays.Rows {
					copy(line, volume[(band.From+i)*p.Side:])
				}
				clear(line[:inside.From])
				clear(line[inside.To:])
			}
			p.loops.Shorten(lines)
		})
		from, to := p.Shear.Half(half)
		shifts := func(view int) []int32 { return p.Shear.Forward[view*p.Side:][:p.Side] }
		p.bands("project", contract.Span{From: from, To: to}, func(space shearSpace, band contract.Span) {
			p.combine(space, band, p.slice, shearMargin, pitch, shifts, func(view int, lines contract.Span, own []int32) contract.Span {
				a, b := int(own[0]>>rays.ShiftBits), int(own[len(own)-1]>>rays.ShiftBits)
				hull := p.hull(lines)
				return contract.Span{From: hull.From - max(a, b), To: hull.To - min(a, b)}.Intersect(p.seen(view))
			})
			clear(space.sheared)
			for i := range band.Len() {
				// The ends of a sheared view are zero.
				p.toColumns(views, space.stretchSpace, space.sums[0][i*space.pitch:], 1, length-16, band.From+i)
			}
		})
	}
}

func (p *projector) shearBack(volume, views []float32) {
	_, pitch := shearPitches(&p.Spec)
	length, _ := p.Sheared()
	p.bands("backproject", contract.Span{To: len(p.Angles)}, func(space shearSpace, band contract.Span) {
		clear(space.detector)
		for i := band.From; i < band.To; i++ {
			p.toSheared(p.sheared[i*pitch:][:length], space.stretchSpace, views, i)
		}
	})
	for half := range 2 {
		from, to := p.Shear.Half(half)
		shifts := func(line int) []int32 { return p.Shear.Back[line*len(p.Angles):][from:to] }
		p.bands("backproject", contract.Span{To: p.Side}, func(space shearSpace, band contract.Span) {
			space.pitch = oddLines(p.Side + 2*rays.Grain)
			p.combine(space, band, p.sheared, from*pitch, pitch, shifts, func(line int, views contract.Span, own []int32) contract.Span {
				reach := contract.Span{From: p.inside(line).From, To: p.inside(line).To + 1}
				if 4*p.Side > 5*p.Columns { // much of the slice is beside the detector
					reach = reach.Intersect(p.lit(views.Shift(from), own))
				}
				return reach
			})
			for i := range band.Len() {
				line, inside := space.sums[0][i*space.pitch:][:p.Side], p.inside(band.From+i)
				clear(line[:inside.From])
				clear(line[inside.To:])
				if half == rays.Rows {
					copy(volume[(band.From+i)*p.Side:], line)
				}
			}
			if half == rays.Columns {
				p.transpose(space.turned, band.Len(), space.sums[0], space.pitch, band.Len(), p.Side)
				for row := range p.Side {
					part := volume[row*p.Side:][band.From:band.To]
					p.arithmetic.Do(formula.Add, part, part, space.turned[row*band.Len():])
				}
			}
		})
	}
}
