package decide

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/measure/overlap"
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
			if bench.Beam != geometry.Parallel && math.Abs(l.known[i][0]) >= overlap.LeastMove*float64(l.tiles[0].Size[0]) {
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

// linking returns a search that has no pictures yet.
func (l layout) linking() overlap.Linking {
	return overlap.Linking{Teller: l.Teller, Resources: l.resources, Source: l.source, Exact: l.exact}
}

// linkFrames places the parts whose frames can be blended: all, but for cones those beside each other.
func (l layout) linkFrames(ctx context.Context) ([]overlap.Place, error) {
	cone := l.tiles[0].bench.Beam == geometry.Cone
	k := l.linking()
	k.Names, k.Known = l.names, l.known
	k.Fits = func(a, b int, at [2]float64) bool {
		moved := func(axis int) bool {
			return math.Abs(at[axis]) >= overlap.LeastMove*float64(min(l.tiles[a].Size[axis], l.tiles[b].Size[axis]))
		}
		return !cone && (l.known != nil || moved(0) || moved(1)) || moved(0) && !moved(1)
	}
	for _, t := range l.tiles {
		k.Pictures = append(k.Pictures, t.Pictures(ctx))
	}
	if cone { // the frames of parts with other angles show nothing alike
		fits, follows := k.Fits, make([]bool, len(l.tiles))
		for i, t := range l.tiles {
			follows[i] = t.follows(l.tiles[0])
		}
		k.Fits = func(a, b int, at [2]float64) bool { return follows[a] && follows[b] && fits(a, b, at) }
		if l.known != nil && !l.exact { // the stage moved, and not the detector
			return overlap.Arrange(len(l.tiles), nil), nil
		}
	}
	places, err := k.Link()
	if err == nil && !cone {
		err = k.Check(places)
	}
	return places, err
}
