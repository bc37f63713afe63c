package decide

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/decide/overlap"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
)

// layout finds where the parts of a sample lie.
type layout struct {
	inquiry
	tiles []*tile
	names []string
	// known has each part's first pixel as a table or the files give it, or is nil. Source says which.
	known  [][2]float64
	source string
	exact  bool // it is a table
}

// readOffsets takes those of --offsets, or else of the parts' stages. It returns the table's files.
func (l *layout) readOffsets(ctx context.Context) (files []string, _ error) {
	name, bench := setting.Offsets.In(l.given), l.tiles[0].bench
	if name == setting.Auto {
		if setting.PixelSize.In(l.tiles[0].Settings).Width > 0 {
			l.known, l.source = input.StatedOffsets(l.scan.Parts)
		}
		for i, cm := range l.known {
			l.known[i] = [2]float64{cm[0] / bench.AtAxis(bench.PixelWidth), cm[1] / bench.AtAxis(bench.PixelHeight)}
			if bench.Beam != geometry.Parallel && math.Abs(l.known[i][0]) >= leastMove*float64(l.tiles[0].size[0]) {
				return nil, fmt.Errorf("the stage of %s stood beside that of %s, as %s says, so a point source saw them along other rays: "+
					"parts side by side can be joined only if the detector moved", l.names[i], l.names[0], l.source)
			}
		}
		return nil, nil
	}
	table, files, err := input.ReadShifts(ctx, name, l.given.Reading())
	switch {
	case err != nil:
		return nil, fmt.Errorf("--offsets: %w", err)
	case table.Transforms || len(table.Moves) != len(l.tiles):
		return nil, fmt.Errorf("--offsets: %s has %s: give one with column,row for each of the %d parts, from %s on",
			name, notice.Count(len(table.Moves), "line"), len(l.tiles), l.names[0])
	}
	for _, move := range table.Moves {
		l.known = append(l.known, [2]float64{move.Shift[0] - table.Moves[0].Shift[0], move.Shift[1] - table.Moves[0].Shift[1]})
	}
	l.source, l.exact = name, true
	return files, nil
}

// linking is a search for the links among some parts, or groups of them.
type linking struct {
	pictures []*overlap.Part
	names    []string
	known    [][2]float64
	// fits reports whether two may lie so far apart.
	fits func(a, b int, at [2]float64) bool
	// level is the row of an offset that the pictures leave open and nothing states, or NaN.
	level float64
}

// linkFrames places the parts whose frames can be blended: all, but for cones those beside each other.
func (l layout) linkFrames(ctx context.Context) ([]overlap.Place, error) {
	cone := l.tiles[0].bench.Beam == geometry.Cone
	k := linking{names: l.names, known: l.known}
	k.fits = func(a, b int, at [2]float64) bool {
		moved := func(axis int) bool {
			return math.Abs(at[axis]) >= leastMove*float64(min(l.tiles[a].size[axis], l.tiles[b].size[axis]))
		}
		return !cone && (l.known != nil || moved(0) || moved(1)) || moved(0) && !moved(1)
	}
	for _, t := range l.tiles {
		k.pictures = append(k.pictures, t.pictures(ctx, l.inquiry))
	}
	if cone { // the frames of parts with other angles show nothing alike
		fits, follows := k.fits, make([]bool, len(l.tiles))
		for i, t := range l.tiles {
			follows[i] = t.follows(l.tiles[0])
		}
		k.fits = func(a, b int, at [2]float64) bool { return follows[a] && follows[b] && fits(a, b, at) }
		if l.known != nil && !l.exact { // the stage moved, and not the detector
			return overlap.Arrange(len(l.tiles), nil), nil
		}
	}
	places, err := l.link(k)
	if err == nil && !cone {
		err = l.checkLinked(k, places)
	}
	return places, err
}

// link returns the places that the known offsets and the pictures give.
func (l layout) link(k linking) (_ []overlap.Place, err error) {
	if !l.exact {
		err = l.shrink(k.pictures)
	}
	var links, unconfirmed []overlap.Link
	// each tries the pairs, or if open is set, those that no links join so far.
	each := func(open bool, try func(a, b int) (*overlap.Link, error)) {
		places := overlap.Arrange(len(k.pictures), links)
		for b := range k.pictures {
			for a := 0; a < b && err == nil; a++ {
				if open && places[a].Group == places[b].Group || k.pictures[a].Count != k.pictures[b].Count {
					continue
				}
				var link *overlap.Link
				if link, err = try(a, b); link != nil {
					link.From, link.To = a, b
					links = append(links, *link)
				}
			}
		}
	}
	if k.known != nil {
		each(false, func(a, b int) (*overlap.Link, error) {
			link, sure, err := l.nearKnown(k, a, b)
			if link != nil && !sure {
				link.From, link.To, link.Score = a, b, -1
				unconfirmed, link = append(unconfirmed, *link), nil
			}
			return link, err
		})
	}
	confirmed := len(links)
	each(true, func(a, b int) (*overlap.Link, error) {
		if l.exact {
			return nil, nil
		}
		c, err := overlap.Correlate(k.pictures[a], k.pictures[b])
		if err != nil {
			return nil, err
		}
		level := k.level
		if k.known != nil {
			level = math.NaN()
		}
		return c.Find(func(at [2]float64) bool { return k.fits(a, b, at) && apart(k, a, b, at) }, level)
	})
	if k.known != nil && len(links) > confirmed {
		l.Notef("the frames show %s elsewhere than %s does, and they are followed", k.names[links[confirmed].To], l.source)
	}
	for _, link := range unconfirmed {
		if places := overlap.Arrange(len(k.pictures), links); places[link.From].Group != places[link.To].Group {
			links = append(links, link)
			l.Warnf(notice.Offsets, "the overlap of %s and %s does not confirm their offset, so that of %s is taken: "+
				"check the seam and the parts' order, and if need be give --offsets", k.names[link.From], k.names[link.To], l.source)
		}
	}
	return overlap.Arrange(len(k.pictures), links), err
}

// shrink prepares some pictures for the search.
func (l layout) shrink(pictures []*overlap.Part) error {
	var largest [2]int
	for _, p := range pictures {
		largest = [2]int{max(largest[0], p.Size[0]), max(largest[1], p.Size[1])}
	}
	err := afford(l.resources, "the search for the parts' offsets", overlap.Memory(len(pictures), largest), "--offsets")
	for i := 0; err == nil && i < len(pictures); i++ {
		err = pictures[i].Shrink(largest)
	}
	return err
}

// apart reports whether an offset is a move. Near none, the detector's own pattern would match.
func apart(k linking, a, b int, at [2]float64) bool {
	first, second := k.pictures[a].Size, k.pictures[b].Size
	return math.Abs(at[0]) >= leastMove*float64(min(first[0], second[0])) || math.Abs(at[1]) >= leastMove*float64(min(first[1], second[1]))
}

// nearKnown returns the link of two parts at their known offset or near it, and whether that is sure. It is nil if they do not overlap there.
func (l layout) nearKnown(k linking, a, b int) (_ *overlap.Link, sure bool, _ error) {
	const leastReach, reachShare = 8, 0.05
	first, second := k.pictures[a], k.pictures[b]
	known := [2]float64{k.known[b][0] - k.known[a][0], k.known[b][1] - k.known[a][1]}
	for axis, at := range known {
		if !(at <= float64(first.Size[axis]-1) && -at <= float64(second.Size[axis]-1) && k.fits(a, b, known)) {
			return nil, false, nil
		}
	}
	if !l.exact {
		c, err := overlap.Correlate(first, second)
		if err != nil {
			return nil, false, err
		}
		link, err := c.Find(func(at [2]float64) bool {
			return math.Abs(at[0]-known[0]) <= max(leastReach, reachShare*float64(first.Size[0])) &&
				math.Abs(at[1]-known[1]) <= max(leastReach, reachShare*float64(first.Size[1]))
		}, known[1])
		if link != nil || err != nil {
			return link, link != nil && (link.Error[1] > 0 || known[1] == 0), err
		}
	}
	link, err := overlap.Refine(first, second, known, [2]bool{})
	return &link, l.exact, err
}

// checkLinked refuses parts that nothing ties to the first.
func (l layout) checkLinked(k linking, places []overlap.Place) error {
	switch i := slices.IndexFunc(places, func(p overlap.Place) bool { return p.Group != 0 }); {
	case i < 0:
		return nil
	case k.known != nil:
		return fmt.Errorf("%s does not overlap %s, or any part that is joined to it: %s puts it at column %.4g and row %.4g; "+
			"add the parts between, or reconstruct each by itself", k.names[i], k.names[0], l.source, k.known[i][0], k.known[i][1])
	default:
		return fmt.Errorf("no overlap is found between %s and %s, or any part that is joined to it: either they do not overlap, or what they share is featureless; "+
			"if they do, give --offsets a table with column,row of each part's first pixel", k.names[i], k.names[0])
	}
}
