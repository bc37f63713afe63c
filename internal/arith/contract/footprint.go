package contract

import (
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/rebin"
	"github.com/tomogl/tomogl/internal/arith/vector"
	"slices"
)

// RebinViews is the most views that are rebinned at a time for the general backprojector.
const RebinViews = 4 * vector.Group

// Reading says how a scan's samples reach the kernel.
type Reading struct {
	// Rebin makes the lines that the kernel takes. It is nil if those are the scan's own.
	// If Projects is set, it goes the other way.
	Rebin    *rebin.Map
	Projects bool
	// OwnRows is set if each slice is made of the detector row of its number alone, and Whole if each needs the whole scan.
	OwnRows, Whole bool
	// Height is the number of slices, and DetectorRows that of the scan's rows. Neither counts with OwnRows.
	Height, DetectorRows int
	// Seen are the slices that are not set to zero.
	Seen Span
	// Slices returns those that a view of a helix adds to. It is nil if every view adds to all.
	Slices func(view int) Span

	// With Rebin, rows has the scan's rows for each slice, and groups a helix's groups of views. The shares say whose repairs each counts: only one of them is set.
	rows, groups, rowShares, groupShares geometry.Footprint
}

func (t *Tables) setFootprints() {
	if t.Rebin == nil || t.OwnRows || t.Whole || t.Projects {
		return
	}
	t.rows = make(geometry.Footprint, t.Height)
	for slice := range t.rows {
		t.rows[slice] = t.Rebin.Needs(t.Rows(Span{From: slice, To: slice + 1}))
	}
	if t.Slices == nil {
		t.rowShares = t.rows.Shares()
		return
	}
	t.groups = make(geometry.Footprint, t.Height)
	for first := 0; first < len(t.Views); first += vector.Group {
		var seen Span
		for view := first; view < min(first+vector.Group, len(t.Views)); view++ {
			seen = seen.Hull(t.Slices(view))
		}
		for slice := seen.From; slice < seen.To; slice++ {
			t.groups[slice] = t.groups[slice].Hull(Span{To: 1}.Shift(first / vector.Group))
		}
	}
	// A slice that no view adds to has the groups of the nearest that some do.
	near := Span{To: 1}
	if first := slices.IndexFunc(t.groups, func(s Span) bool { return s.Len() > 0 }); first >= 0 {
		near = t.groups[first]
	}
	for slice, own := range t.groups {
		if t.rows[slice] = (Span{To: t.DetectorRows}); own.Len() > 0 {
			near = own
		}
		t.groups[slice] = near
	}
	t.groupShares = t.groups.Shares()
}

// Fetches reports whether the scan is read a few views at a time.
func (t *Tables) Fetches() bool { return t.General != nil || t.groups != nil }

// Slab returns the numbers of count slices from a scan's first on, and that of its first row.
func (t *Tables) Slab(firstSlice, firstRow, count int) (slices Span, row int) {
	if t.OwnRows {
		return Span{To: count}, 0
	}
	return Span{To: count}.Shift(firstSlice), firstRow
}

// ViewsOf returns the views that the kernel goes through for some slices. They start with a whole one of its sums.
func (t *Tables) ViewsOf(slices Span) Span {
	if t.groups == nil {
		return Span{To: len(t.Views)}
	}
	groups, unit := t.groups.Of(slices), t.summedTogether()
	return Span{From: groups.From * vector.Group / unit * unit, To: min((groups.To*vector.Group+unit-1)/unit*unit, len(t.Views))}
}

func (t *Tables) summedTogether() int {
	if t.Hierarchy != nil {
		return t.Hierarchy.Length
	}
	if t.General != nil {
		return vector.Group
	}
	return Block
}

// MostViews returns the most that ViewsOf gives for that many slices.
func (t *Tables) MostViews(count int) int {
	if t.groups == nil {
		return len(t.Views)
	}
	return min(t.groups.Most(count)*vector.Group+2*t.summedTogether(), len(t.Views))
}

// Only returns the tables of a parallel beam for just some views, which start with a whole block.
func (t *Tables) Only(views Span) *Tables {
	if views.Len() == len(t.Views) {
		return t
	}
	part := *t
	part.Views, part.groups = t.Views[views.From:views.To], nil
	return &part
}

// Around returns the whole runs of the scan's views that some of the kernel's are made of.
func (t *Tables) Around(views Span) Span {
	if t.Rebin != nil {
		views = t.Rebin.Neighbours(views)
	}
	return Span{From: views.From / BlankRun * BlankRun, To: min((views.To+BlankRun-1)/BlankRun*BlankRun, len(t.Views))}
}

// Footprint returns the scan's views and rows that some slices are made of.
func (t *Tables) Footprint(slices Span) (views, rows Span) {
	switch views = t.Around(t.ViewsOf(slices)); {
	case t.Whole || t.Projects && !t.OwnRows:
		return views, Span{To: t.DetectorRows}
	case t.rows == nil:
		return views, t.Rows(slices)
	}
	return views, t.rows.Of(slices)
}

// MostRead returns the most of the scan's rows that any count consecutive slices are made of, if it is rebinned.
func (t *Tables) MostRead(count int) int {
	switch {
	case t.OwnRows:
		return count
	case t.rows == nil:
		return t.DetectorRows
	}
	return t.rows.Most(count)
}

// Counted returns the part of the footprint whose repairs count.
func (t *Tables) Counted(slices Span) (views, rows Span) {
	switch all := (Span{To: len(t.Views)}); {
	case t.Whole:
		return all, Span{From: slices.From * t.DetectorRows / t.Height, To: slices.To * t.DetectorRows / t.Height}
	case t.groupShares != nil:
		groups := t.groupShares.Of(slices)
		return all.Intersect(Span{From: groups.From * vector.Group, To: groups.To * vector.Group}), t.rows[0]
	case t.rowShares != nil:
		rows = t.rowShares.Of(slices)
		if rows.Len() == 0 {
			rows = Span{}.Shift(t.rows.Of(slices).From)
		}
		return all, rows
	default:
		return all, slices
	}
}

// ClearUnseen sets to zero those of some slices that the scan has not seen.
func (t *Tables) ClearUnseen(dst []float32, slices Span) {
	if t.OwnRows || t.Whole {
		return
	}
	pixels, seen := t.Region.Dx()*t.Region.Dy(), slices.Intersect(t.Seen).Shift(-slices.From)
	if seen.Len() == 0 {
		seen = Span{}
	}
	clear(dst[:seen.From*pixels])
	clear(dst[seen.To*pixels:])
}
