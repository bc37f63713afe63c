package axis

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

const degree = math.Pi / 180

// circle is some views in the order of their angles modulo a turn, starting
// after the widest gap.
type circle struct {
	views  []int
	angles []float64 // from the first view's
	start  float64   // the first view's angle
	// step is the mean gap between different angles, without the widest.
	step float64
}

func fold(angle float64) float64 {
	if angle = math.Mod(angle, 2*math.Pi); angle < 0 {
		angle += 2 * math.Pi
	}
	return angle
}

func newCircle(angles []float64, views []int) circle {
	n, folded := len(views), make([]float64, len(angles))
	for _, view := range views {
		folded[view] = fold(angles[view])
	}
	order := slices.Clone(views)
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(folded[a], folded[b]), a-b) })
	first, widest := 0, folded[order[0]]+2*math.Pi-folded[order[n-1]]
	for i := 1; i < n; i++ {
		// The margin keeps rounding from choosing among the equal gaps of a full turn.
		if gap := folded[order[i]] - folded[order[i-1]]; gap > widest*1.01 {
			first, widest = i, gap
		}
	}
	c := circle{views: slices.Concat(order[first:], order[:first]), angles: make([]float64, n), start: folded[order[first]]}
	distinct := 0
	for i, view := range c.views {
		c.angles[i] = fold(folded[view] - c.start)
		if i > 0 && c.angles[i]-c.angles[i-1] > (2*math.Pi-widest)/float64(16*n) {
			distinct++
		}
	}
	c.step = c.span() / float64(max(1, distinct))
	return c
}

// span returns the angle from the first view to the last.
func (c circle) span() float64 { return c.angles[len(c.angles)-1] }

// closed reports whether the last view is near enough to the first to make a full turn.
func (c circle) closed() bool { return 2*math.Pi-c.span() <= c.widestStep() }

// widestStep returns the widest gap that is bridged by interpolation.
func (c circle) widestStep() float64 { return min(4*c.step, max(1.1*c.step, 30*degree)) }

// overlaps reports whether the views run on well beyond a half turn.
func (c circle) overlaps() bool { return c.span() > math.Pi+15*degree }

// share is the weight of one line in a sum of lines.
type share struct {
	line   int
	weight float32
}

// blend is a weighted sum of lines.
type blend []share

// sum stores the blend of some lines, which follow each other in src, in dst.
func (b blend) sum(dst, src []float32) {
	clear(dst)
	for _, s := range b {
		for k, value := range src[s.line*len(dst):][:len(dst)] {
			dst[k] += float32(s.weight * value)
		}
	}
}

// bracket returns the places of the views on either side of an angle from 0 to
// a turn, and its distances from them.
func (c circle) bracket(angle float64) (before, after int, since, until float64) {
	after = sort.Search(len(c.angles), func(i int) bool { return c.angles[i] > angle })
	before = max(0, after-1)
	if after == len(c.angles) {
		return before, 0, angle - c.angles[before], 2*math.Pi - angle
	}
	return before, after, angle - c.angles[before], c.angles[after] - angle
}

// opposite returns the blend of views that looks the other way from the one at
// place i, or nil. The sag is the product of the distances to those views.
func (c circle) opposite(i int) (views blend, sag float64) {
	before, after, since, until := c.bracket(fold(c.angles[i] + math.Pi))
	switch exact := c.step / 1000; {
	case since <= exact:
		return blend{{c.views[before], 1}}, 0
	case until <= exact:
		return blend{{c.views[after], 1}}, 0
	case since+until > c.widestStep():
		return nil, 0
	}
	part := float32(since / (since + until))
	return blend{{c.views[before], 1 - part}, {c.views[after], part}}, since * until
}

// paired returns the places of the views in the first half turn that have an opposite.
func (c circle) paired() (places []int) {
	for i := 0; i < len(c.angles) && c.angles[i] < math.Pi-float64(c.step/2); i++ {
		if views, _ := c.opposite(i); views != nil {
			places = append(places, i)
		}
	}
	return places
}

// spread returns up to n of some numbers, evenly spread, with the first and the last.
func spread(from []int, n int) []int {
	if len(from) <= n {
		return from
	}
	some := make([]int, n)
	for i := range some {
		some[i] = from[int64(i)*int64(len(from)-1)/int64(n-1)]
	}
	return some
}

func (c circle) evenViews(limit int) []int { return spread(c.views, limit) }

// oppositeViews returns views that have opposites, and those opposites.
func (c circle) oppositeViews(limit int) []int {
	places := c.paired()
	// A few from all round keep the circle's shape, and show the stripes.
	views := slices.Clone(c.evenViews(max(16, limit/8)))
	if len(places) < sectors {
		views = append(views, c.seamViews(limit)...)
	}
	for _, i := range spread(places, limit*3/8) {
		opposite, _ := c.opposite(i)
		views = append(views, c.views[i])
		for _, s := range opposite {
			views = append(views, s.line)
		}
	}
	return views
}

// seamViews returns every view near the two ends of a half turn, and ever fewer towards its middle.
func (c circle) seamViews(limit int) (views []int) {
	n, each := len(c.views), limit/2
	for i := range min(each, n) {
		x := float64(i) / float64(each)
		place := i + int(float64(max(0, n/2-each))*x*x*x)
		views = append(views, c.views[place], c.views[n-1-place])
	}
	return views
}
