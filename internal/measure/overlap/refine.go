package overlap

import (
	"cmp"
	"math"
	"slices"
)

// Link is where the first pixel of one part lies in another.
type Link struct {
	From, To int
	At       [2]float64
	// Error is that of each axis, or 0 where it was not measured.
	Error [2]float64
	// Level is by how much the second part's values exceed the first's.
	Level float64
	Score float64
}

// near has, for the nine offsets about one, the sums of two parts' squared differences of slope, or of their differences.
type near [3][3]float64

// Refine returns the link near an offset. Along the axes that are free it moves to where the slopes differ least.
// The error comes from leaving out one picture after another, and is infinite if there is no such place.
func Refine(a, b *Part, start [2]float64, free [2]bool) (link Link, err error) {
	const mostMoves, finest = 12, 0.01
	at := [2]int{int(math.Round(start[0])), int(math.Round(start[1]))}
	if link.At = start; free != [2]bool{} {
		link.Error[0] = math.Inf(1)
	}
	for range mostMoves {
		each, levels, err := compare(a, b, at)
		if each == nil {
			return link, err
		}
		step := vertex(each, -1, free)
		if max(math.Abs(step[0]), math.Abs(step[1])) > 0.6 {
			for axis, by := range step {
				at[axis] += int(math.Round(min(max(by, -2), 2)))
			}
			continue
		}
		for axis, isFree := range free {
			var squares float64
			for out := 0; isFree && out < len(each); out++ {
				off := vertex(each, out, free)[axis] - step[axis]
				squares += float64(off * off)
			}
			if link.Error[axis] = 0; isFree {
				link.At[axis], link.Error[axis] = float64(at[axis])+step[axis], math.Sqrt(squares+finest*finest)
			}
		}
		x, y := link.At[0]-float64(at[0]), link.At[1]-float64(at[1])
		link.Level = levels[1][1] + float64(x*(levels[1][2]-levels[1][0])/2) + float64(y*(levels[2][1]-levels[0][1])/2)
		if math.IsNaN(link.Error[0] + link.Error[1]) {
			link.Error = [2]float64{math.Inf(1), math.Inf(1)}
		}
		break
	}
	return link, nil
}

// refineUnstriped is [Refine] on what differs from picture to picture, if that is enough. The detector's stripes pull an offset towards none.
func refineUnstriped(a, b *Part, start [2]float64, free [2]bool) (Link, error) {
	const precise = 0.15
	first, errFirst := a.varying()
	second, errSecond := b.varying()
	if err := cmp.Or(errFirst, errSecond); err != nil {
		return Link{}, err
	}
	found, err := Refine(first, second, start, free)
	if err != nil {
		return found, err
	}
	if max(found.Error[0], found.Error[1]) > precise {
		return Refine(a, b, start, free)
	}
	link, err := Refine(a, b, found.At, [2]bool{}) // for the level
	link.Error = found.Error
	return link, err
}

// varying returns the part less the mean of its pictures.
func (p *Part) varying() (*Part, error) {
	mean := make([]float32, p.Size[0]*p.Size[1])
	for picture := range p.Count {
		samples, err := p.Read(picture, 0, p.Size[1])
		if err != nil {
			return nil, err
		}
		for i, x := range samples {
			mean[i] += x / float32(p.Count)
		}
	}
	return &Part{Count: p.Count, Size: p.Size, Read: func(picture, first, stop int) ([]float32, error) {
		samples, err := p.Read(picture, first, stop)
		samples = slices.Clone(samples)
		for i := range samples {
			samples[i] -= mean[first*p.Size[0]+i]
		}
		return samples, err
	}}, nil
}

// compare returns each picture's misfits and the mean differences about an offset, or nil if the parts do not overlap there.
func compare(a, b *Part, at [2]int) (each []near, levels near, _ error) {
	const margin, reach = 2, 3 // that the slopes' filters spoil, and read
	from, to := shared(a.Size, b.Size, at)
	for axis := range at {
		if to[axis] <= from[axis] {
			return nil, levels, nil
		}
		cut := min(margin, (to[axis]-from[axis]-1)/2)
		from[axis], to[axis] = from[axis]+cut, to[axis]-cut
	}
	for picture := range a.Count {
		// Each part's values and slopes, from a corner on.
		var images [2][3][]float32
		var corners, sizes [2][2]int
		for which, p := range []*Part{a, b} {
			corner, end := &corners[which], [2]int{}
			for axis := range at {
				corner[axis], end[axis] = max(0, from[axis]-which*at[axis]-reach), min(p.Size[axis], to[axis]-which*at[axis]+reach)
				sizes[which][axis] = end[axis] - corner[axis]
			}
			rows, err := p.Read(picture, corner[1], end[1])
			if err != nil {
				return nil, levels, err
			}
			var values []float32
			for row := range slices.Chunk(rows, p.Size[0]) {
				values = append(values, row[corner[0]:end[0]]...)
			}
			slopes := slopesOf(values, sizes[which][0])
			images[which] = [3][]float32{values, slopes[0], slopes[1]}
		}
		// Either part moves in turn, so that the window's edges favour neither side.
		var misfits near
		count := float64(2 * a.Count * (to[0] - from[0]) * (to[1] - from[1]))
		for k := range 2 * 9 {
			by, moves := [2]int{k%3 - 1, k/3%3 - 1}, k/9
			place := func(which, axis, x int) int {
				if x -= which*at[axis] + corners[which][axis]; which == moves {
					x += by[axis] * (1 - 2*which)
				}
				return min(max(x, 0), sizes[which][axis]-1)
			}
			var squares, sum float64
			for row := from[1]; row < to[1]; row++ {
				first, second := place(0, 1, row)*sizes[0][0], place(1, 1, row)*sizes[1][0]
				for column := from[0]; column < to[0]; column++ {
					i, j := first+place(0, 0, column), second+place(1, 0, column)
					across, down := images[1][1][j]-images[0][1][i], images[1][2][j]-images[0][2][i]
					squares, sum = squares+float64(float32(across*across)+float32(down*down)), sum+float64(images[1][0][j]-images[0][0][i])
				}
			}
			misfits[by[1]+1][by[0]+1] += squares
			levels[by[1]+1][by[0]+1] += sum / count
		}
		each = append(each, misfits)
	}
	return each, levels, nil
}

// vertex returns the step to the least of the paraboloid through the misfits of all pictures but one. It is NaN if there is none.
func vertex(each []near, out int, free [2]bool) (step [2]float64) {
	var m near
	for picture, own := range each {
		for k := 0; picture != out && k < 9; k++ {
			m[k/3][k%3] += own[k/3][k%3]
		}
	}
	x, xx, y, yy, xy := 0.0, 1.0, 0.0, 1.0, 0.0
	if free[0] {
		x, xx = (m[1][2]-m[1][0])/2, (m[1][2]-m[1][1])+(m[1][0]-m[1][1])
	}
	if free[1] {
		y, yy = (m[2][1]-m[0][1])/2, (m[2][1]-m[1][1])+(m[0][1]-m[1][1])
	}
	if free[0] && free[1] {
		xy = ((m[2][2] - m[2][0]) - (m[0][2] - m[0][0])) / 4
	}
	determinant := float64(xx*yy) - float64(xy*xy)
	if !(determinant > 0 && xx > 0) {
		return [2]float64{math.NaN(), math.NaN()}
	}
	return [2]float64{(float64(xy*y) - float64(yy*x)) / determinant, (float64(xy*x) - float64(xx*y)) / determinant}
}

// Place is where a part lies among those that it is linked with.
type Place struct {
	// Group is the first of those. At and Level count from it.
	Group     int
	At, Error [2]float64
	Level     float64
}

// Arrange returns the places of so many parts. The surest links decide, and are averaged with all that agree with them.
func Arrange(parts int, links []Link) []Place {
	const agreement, rounds = 1, 200
	links = slices.Clone(links)
	slices.SortStableFunc(links, func(a, b Link) int { return cmp.Compare(b.Score, a.Score) })
	places, placed := make([]Place, parts), make([]bool, parts)
	// across returns the place that a link gives one of its parts.
	across := func(l Link, part int) Place {
		p, sign := places[l.From], 1.0
		if part == l.From {
			p, sign = places[l.To], -1
		}
		for axis := range p.At {
			p.At[axis] += float64(sign * l.At[axis])
			p.Error[axis] = math.Sqrt(float64(p.Error[axis]*p.Error[axis]) + float64(l.Error[axis]*l.Error[axis]))
		}
		p.Level += float64(sign * l.Level)
		return p
	}
	for range parts {
		part := slices.Index(placed, false)
		if i := slices.IndexFunc(links, func(l Link) bool { return placed[l.From] != placed[l.To] }); i < 0 {
			places[part].Group = part
		} else {
			part = map[bool]int{true: links[i].To, false: links[i].From}[placed[links[i].From]]
			places[part] = across(links[i], part)
		}
		placed[part] = true
	}
	links = slices.DeleteFunc(links, func(l Link) bool {
		at := across(l, l.To).At
		return max(math.Abs(at[0]-places[l.To].At[0]), math.Abs(at[1]-places[l.To].At[1])) > agreement
	})
	for step := range rounds * parts {
		var sums [3]float64
		part, total := step%parts, 0.0
		for _, l := range links {
			if l.From == part || l.To == part {
				p, weight := across(l, part), 1/(1e-4+float64(l.Error[0]*l.Error[0])+float64(l.Error[1]*l.Error[1]))
				sums, total = [3]float64{sums[0] + float64(weight*p.At[0]), sums[1] + float64(weight*p.At[1]), sums[2] + float64(weight*p.Level)}, total+weight
			}
		}
		if p := &places[part]; p.Group != part {
			p.At, p.Level = [2]float64{sums[0] / total, sums[1] / total}, sums[2]/total
		}
	}
	return places
}
