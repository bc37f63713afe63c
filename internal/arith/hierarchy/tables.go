// Package hierarchy holds the tables and the inner loops of hierarchical backprojection.
//
// A small box of voxels needs few views, once each is shifted so that the box's middle stands still in them. So the views
// are shifted and merged into fewer for a large box, those again for each of its parts, and the smallest boxes are
// backprojected from what is left. Each block of consecutive views does this by itself.
package hierarchy

import (
	"cmp"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/general"
	"github.com/tomogl/tomogl/internal/arith/vector"
)

// Span is columns, rows, slices or views.
type Span = geometry.Span

const (
	// Side is that of the smallest boxes. Each level's are growth times the next one's.
	Side = 32
	// Height is theirs too.
	Height = 64
	growth = 4
	// longestBlock bounds the filtered views that are held at a time.
	longestBlock = 1024
	// drift is how many pixels a box's corner moves against its middle, from one merged view to the next.
	drift = 0.7
)

// Spec is what the tables are made from.
type Spec struct {
	// Views are the scan's, and Middle the slice whose z is 0, as the general backprojector has them.
	Views  []general.View
	Middle float32
	Angles []float64
	// Size is a slice's side, and Slices their number. That is 0 for a fan beam, whose rows are never shifted.
	Size, Slices int
	Masked       bool
}

// Tables are what backends read. Nothing may change them.
type Tables struct {
	Spec
	// Levels is the number of times that views are merged, and Length that of the views in each block but the last.
	Levels, Length int
	Blocks         []Block
	// Margin is how many of the detector's columns and rows a voxel's samples may come from beyond those that direct backprojection reads.
	Margin [2]int
	paces  []pace
}

// Block is some consecutive views, which are merged with no others.
type Block struct {
	Span
	// Levels has that of the largest boxes first.
	Levels []Level
	// Views are those that the last level keeps, with the weight of the whole block.
	Views  []general.View
	slices Span // that they add to
}

// Level says how some views are merged into fewer, which have the poses of some of them.
type Level struct {
	// Terms has one for each view that is merged, by rising First. That is the order of the sums.
	Terms []Term
	// from and kept are the numbers in the scan of the views before and after.
	from, kept []int
}

// Term adds one view to Shares consecutive merged views.
type Term struct {
	Weights     [Shares]float32
	View, First int32
}

// Only returns the place of the one weight that is not 0, if there is just one. That is so for a view that is kept.
func (t *Term) Only() (place int, alone bool) {
	count := 0
	for j, weight := range t.Weights {
		if weight != 0 {
			place, count = j, count+1
		}
	}
	return place, count == 1
}

// Merged returns the number of merged views, with those that only fill the first term's shares.
func (l *Level) Merged() int { return max(len(l.kept), Shares) }

// New computes the tables, with the same bits on every architecture. It returns nil if merging would save little:
// the views are few, or not in the order of their angles, or their poses do not change smoothly.
func New(s Spec) *Tables {
	s.Views = slices.Clone(s.Views)
	for i := range s.Views { // from here on, columns are those of merged views
		view := &s.Views[i]
		view.Across, view.Principal[0] = general.Affine{Fine * view.Across[0], Fine * view.Across[1], Fine * view.Across[2], Fine * view.Across[3]}, Fine*view.Principal[0]
	}
	order := s.byAngle(Span{To: len(s.Views)})
	step := s.usualStep()
	var paces []pace // from the largest boxes to the smallest
	for scale := 1; ; scale *= growth {
		p := s.pace(order, scale)
		if !(p.spacing > 1.5*step) || scale > 1 && 4*scale*Side > s.Size {
			break
		}
		paces = slices.Insert(paces, 0, p)
	}
	for ; len(paces) > 0; paces = paces[1:] {
		if t := s.tables(paces, step); t != nil {
			return t
		}
	}
	return nil
}

// tables returns those of some levels, or nil.
func (s Spec) tables(paces []pace, step float64) *Tables {
	// A block ends as one group of views, whose spacing may stretch a little for that.
	const intervals, stretch = vector.Group - 1, 1.06
	last := &paces[len(paces)-1]
	groups := int(min(intervals*stretch*last.spacing/step/vector.Group, longestBlock/vector.Group))
	t := &Tables{Spec: s, paces: paces, Levels: len(paces), Length: max(groups, 1) * vector.Group}
	last.spacing = float64(t.Length-1) * step / intervals
	kept, reach := 0, make([]float64, len(paces))
	for first := 0; first < len(s.Views); first += t.Length {
		b := Block{Span: Span{From: first, To: min(first+t.Length, len(s.Views))}}
		views := s.byAngle(b.Span)
		for i, p := range paces {
			level := s.merge(views, p)
			if !s.follows(&level, p.scale) {
				return nil
			}
			b.Levels, views, reach[i] = append(b.Levels, level), level.kept, max(reach[i], s.reach(&level))
		}
		s.weigh(&b)
		t.Blocks, kept = append(t.Blocks, b), kept+len(views)
	}
	if 5*kept > 2*len(s.Views) {
		return nil
	}
	for i, p := range paces {
		for axis := range min(s.Slices+1, 2) {
			const slack = 2 // for what the probes miss, and for poses that jitter
			t.Margin[axis] += int(math.Ceil(p.fastest[axis]*reach[i])) + [2]int{1, RowTaps / 2}[axis] + slack
		}
	}
	return t
}

// Saving returns the number of the scan's views for each that the smallest boxes are backprojected from.
func (t *Tables) Saving() float64 {
	kept := 0
	for _, b := range t.Blocks {
		kept += len(b.Views)
	}
	return float64(len(t.Views)) / float64(kept)
}

func (s Spec) byAngle(views Span) []int {
	order := make([]int, views.Len())
	for i := range order {
		order[i] = views.From + i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.Angles[a], s.Angles[b]) })
	return order
}

// usualStep returns the median angle from one view to the next, over runs of a few, as the scan has them.
func (s Spec) usualStep() float64 {
	const run = 8
	steps := []float64{math.Inf(1)}
	for v := run; v < len(s.Angles); v += run {
		steps = append(steps, (slices.Max(s.Angles[v-run:v+1])-slices.Min(s.Angles[v-run:v+1]))/run)
	}
	slices.Sort(steps)
	return max(steps[len(steps)/2], 1e-6)
}

// merge keeps evenly spaced ones of some views, which are in the order of their angles, and interpolates the others between those.
// It does not reach over a gap, nor over the angle at which a helix's weighting changes.
func (s Spec) merge(views []int, p pace) Level {
	l := Level{from: views}
	for start, end := 0, 1; start < len(views); start, end = end, end+1 {
		for ; end < len(views); end++ {
			a, b := &s.Views[views[end-1]], &s.Views[views[end]]
			if s.Angles[views[end]]-s.Angles[views[end-1]] > p.spacing || a.Behind != b.Behind || a.Ahead != b.Ahead {
				break
			}
		}
		before, nodes := len(l.kept), []float64(nil)
		for _, view := range s.spread(views[start:end], p.spacing) {
			l.kept, nodes = append(l.kept, view), append(nodes, s.Angles[view]/p.spacing)
		}
		for i := start; i < end; i++ {
			at := s.Angles[views[i]] / p.spacing
			next, _ := slices.BinarySearch(nodes, at)
			first := max(min(next-Shares/2, len(nodes)-Shares), 0)
			term := Term{View: int32(i), First: int32(before + first)}
			for j, weight := range merging.weights(nodes[first:min(first+Shares, len(nodes))], at) {
				term.Weights[j] = float32(weight)
			}
			l.Terms = append(l.Terms, term)
		}
	}
	for i := range l.Terms {
		for term := &l.Terms[i]; int(term.First) > l.Merged()-Shares; term.First-- {
			copy(term.Weights[:], append([]float32{0}, term.Weights[:]...))
		}
	}
	return l
}

// spread returns the first and the last of some views, and those nearest to even steps of about that spacing between them.
func (s Spec) spread(views []int, spacing float64) []int {
	first, span := s.Angles[views[0]], s.Angles[views[len(views)-1]]-s.Angles[views[0]]
	steps, kept, i := max(math.Round(span/spacing), 1), []int{views[0]}, 0
	for step := 1.0; step <= steps; step++ {
		target := first + span*step/steps
		for i+1 < len(views) && math.Abs(s.Angles[views[i+1]]-target) <= math.Abs(s.Angles[views[i]]-target) {
			i++
		}
		if s.Angles[views[i]]-s.Angles[kept[len(kept)-1]] > float64(spacing/16) {
			kept = append(kept, views[i])
		}
	}
	return kept
}

// reach returns the largest angle between a view and one that it is added to.
func (s Spec) reach(l *Level) (angle float64) {
	for _, term := range l.Terms {
		for j, weight := range term.Weights {
			if weight != 0 {
				angle = max(angle, math.Abs(s.Angles[l.from[term.View]]-s.Angles[l.kept[int(term.First)+j]]))
			}
		}
	}
	return angle
}

// weigh has the first level take the block's views in the scan's order, each with its share of their weight.
// So merged samples are no larger than filtered ones.
func (s Spec) weigh(b *Block) {
	var total float32
	for _, view := range s.Views[b.From:b.To] {
		total += view.Weight
	}
	first := &b.Levels[0]
	for i := range first.Terms {
		term := &first.Terms[i]
		view := first.from[term.View]
		for j, weight := range term.Weights {
			term.Weights[j] = weight * (s.Views[view].Weight / max(total, math.SmallestNonzeroFloat32))
		}
		term.View = int32(view - b.From)
	}
	slices.Sort(first.from)
	for _, kept := range b.Levels[len(b.Levels)-1].kept {
		view := s.Views[kept]
		view.Weight = total
		b.Views, b.slices = append(b.Views, view), b.slices.Hull(Span{From: int(view.Slices[0]), To: int(view.Slices[1])})
	}
}
