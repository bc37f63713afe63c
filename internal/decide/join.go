package decide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/measure/overlap"
	"github.com/tomogl/tomogl/internal/measure/survey"
	"github.com/tomogl/tomogl/internal/mosaic"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/cache"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// joinShare is the fraction of the budget that the parts' flats may take, and that blending their frames may.
const joinShare = 8

// JoinedPart is where a part was put. Column and Row are those of its first pixel, counted from the first part's.
type JoinedPart struct {
	Input  string  `json:"input"`
	Column float64 `json:"column"`
	Row    float64 `json:"row"`
	// Error is the larger of the two's, or 0 if they were not measured.
	Error float64 `json:"error"`
	// Level was taken off its attenuation.
	Level float64 `json:"level"`
}

// joined is the parts of a sample as one scan.
type joined struct {
	scan  *input.Source
	parts []JoinedPart
	// apart has the settings that the parts have had, and the joined scan must not.
	apart setting.Values
	held  int64 // bytes
}

// ofParts are the settings that make a part's attenuation, and ofBench those that place its frames.
var (
	ofParts = []string{"signal", "flat-model", "dose", "air"}
	ofBench = []string{
		"geometry", "pixel-size", "source-axis", "source-detector", "center-row", "pitch", "lamino-angle", "slant", "tip", "stage-offset", "detector",
	}
	joinStep = step{"join", slices.Concat(ofSlices, ofSinograms, ofFrames, []string{"views", "columns", "bin", "series", "steps", "shifts"})}
)

// join gives the inquiry the one scan that its parts make, and the settings for that.
func (q *inquiry) join(ctx context.Context) (j joined, err error) {
	if q.scan.Parts == nil {
		if setting.Join.In(q.given) {
			err = input.ErrOnePart
		}
		return j, err
	}
	step := joinStep
	if setting.Geometry.In(q.given) != "cone" && scannerOf(*q).SourceAxis == 0 { // only a cone's parts have their axes searched
		step.ignores = append(slices.Clip(step.ignores), "center", "tilt")
	}
	if j, err = remember(ctx, *q, step, func(q inquiry) (joined, error) { return joinParts(ctx, q) }); err != nil {
		return j, err
	}
	given := q.given.Only(func(row *setting.Row) bool {
		return !row.Among(ofParts...) && (j.scan.Poses == nil || !row.Among(ofBench...) && !slices.Contains(setting.BenchRows(), row))
	})
	j.apart = q.given.Since(given).Over(j.apart)
	q.scan, q.given = j.scan, setting.Signal.Set(given, survey.Attenuation, setting.Stated)
	q.given = setting.Join.Set(q.given, true, cmp.Or(setting.Join.Source(q.given), setting.Stated))
	q.resources.Memory -= min(j.held, q.resources.Memory/2)
	return j, nil
}

// aboutPart passes on the warnings about one part, but for some.
type aboutPart struct {
	notice.Silent
	to   notice.Observer
	name string
	but  []notice.Code
}

func (a aboutPart) Warn(w notice.Warning) {
	if !slices.Contains(a.but, w.Code) {
		w.Text = "in " + a.name + ": " + w.Text
		a.to.Warn(w)
	}
}

// tile is a part, with its decisions.
type tile struct {
	*Recipe
	*mosaic.Tile
}

// newTile decides how a part's samples become attenuation.
func newTile(ctx context.Context, q inquiry, part *input.Source, kept *cache.Cache) (*tile, error) {
	q.given = q.given.Only(func(row *setting.Row) bool {
		return row.Among(setting.InputGroup, setting.MachineGroup) || row.Among(ofParts...) || row.Among(ofBench...)
	})
	q.given = setting.Join.Set(q.given, true, setting.Stated)
	// A part may well be cut off by its frame, unless its edges stand in for its flat.
	about := aboutPart{to: q.Observer, name: part.Name, but: []notice.Code{notice.Truncated, notice.AirLevel, notice.DoubtfulAxes, notice.Signal}}
	if part.Flats == nil && setting.Signal.In(q.given) == survey.Counts {
		about.but = nil
	}
	q.scan, q.decided, q.memo, q.Observer = part, new(q.given), nil, about
	r, _, err := q.begin(ctx)
	if err == nil {
		r.signal, err = decideSignal(ctx, q, r.Selection)
	}
	if err = cmp.Or(err, r.signal.unknown, part.AngleError); err != nil {
		return nil, fmt.Errorf("%s: %w", part.Name, err)
	}
	if part.FlatsOfSteps {
		return nil, fmt.Errorf("each step of %s has flats of its own, which --join cannot follow: join one step at a time", part.Name)
	}
	if q.bench.Pitch != 0 || q.bench.Measured() || q.bench.Beam == geometry.Cone && !q.bench.Level() {
		return nil, fmt.Errorf("--join is for parts that each go round a circle, and %s does not: reconstruct each by itself", part.Name)
	}
	r.Scan, r.Settings, r.bench = q.scan, *q.decided, q.bench
	return &tile{&r, mosaic.NewTile(r.signal.Reader, kept)}, nil
}

// unlike says why a part cannot be joined with another, or is nil.
func (t *tile) unlike(other *tile) error {
	const slight = 2e-4
	for _, row := range []*setting.Row{setting.Geometry.Row, setting.LaminoAngle.Row, setting.Signal.Row} {
		if a, b := row.Text(t.Settings), row.Text(other.Settings); a != b {
			return fmt.Errorf("%s has --%s %s and %s has %s, so they cannot be joined: give --%[2]s", t.Scan.Name, row.Name, a, other.Scan.Name, b)
		}
	}
	a, b := t.bench, other.bench
	differs := func(x, y float64) bool { return math.Abs(x-y) > slight*x }
	switch {
	case differs(a.PixelWidth, b.PixelWidth) || differs(a.PixelHeight, b.PixelHeight):
		return fmt.Errorf("the pixel size of %s is %s and that of %s is %s, so they cannot be joined: if they are alike, give --pixel-size",
			t.Scan.Name, setting.PixelSize.In(t.Settings).Typed(), other.Scan.Name, setting.PixelSize.In(other.Settings).Typed())
	case differs(a.SourceAxis, b.SourceAxis) || differs(a.SourceDetector, b.SourceDetector):
		return fmt.Errorf("%s and %s have the source at other distances, so their pixels differ and they cannot be joined", t.Scan.Name, other.Scan.Name)
	}
	return nil
}

// follows reports whether a part has the angles of another, in its order or the reverse, and notes which.
func (t *tile) follows(other *tile) bool {
	own, others := t.Scan.Angles, other.Scan.Angles
	slight := max(0.5/float64(t.Size[0]), float64(0.1*math.Pi/float64(len(own)))) // a quarter pixel at the rim, or a tenth of a step
	same := func(a, b float64) bool { return math.Abs(math.Remainder(a-b, 2*math.Pi)) <= slight }
	t.Reversed = !slices.EqualFunc(own, others, same) && slices.EqualFunc(subset.Pick(own, backwards(len(own))), others, same)
	return t.Reversed || slices.EqualFunc(own, others, same)
}

// joinParts finds where each part of the inquiry's scan lies, and makes one scan of them.
func joinParts(ctx context.Context, q inquiry) (j joined, err error) {
	if setting.Vectors.In(q.given) != "" {
		return j, errors.New("--join finds the parts' poses itself: leave out --vectors")
	}
	kept := cache.New(q.resources.Memory / joinShare / 2)
	l := layout{inquiry: q}
	var airs []float64
	for _, part := range q.scan.Parts {
		t, err := newTile(ctx, q, part, kept)
		if err != nil {
			return j, err
		}
		l.tiles, j.held = append(l.tiles, t), j.held+t.signal.Beam.Memory()
		first := l.tiles[0]
		if err := t.unlike(first); err != nil {
			return j, err
		}
		if !t.follows(first) && first.bench.Beam != geometry.Cone {
			return j, fmt.Errorf("%s has %s and %s has %s, so their frames cannot be joined: the parts of a %s beam need the same angles",
				part.Name, anglesText(part), first.Scan.Name, anglesText(first.Scan), first.bench.Beam)
		}
		air, err := t.Edges(ctx, q.Teller, part.Name)
		if err != nil {
			return j, err
		}
		airs, l.names = append(airs, air), append(l.names, part.Name)
	}
	files, err := l.readOffsets(ctx)
	if err != nil {
		return j, err
	}
	places, err := l.linkFrames(ctx)
	if err != nil {
		return j, err
	}
	groups := l.gather(places, airs)
	if j.scan = groups[0].scan; len(groups) > 1 {
		if j.scan, err = l.stackCones(ctx, groups, places); err != nil {
			return j, err
		}
	}
	for _, file := range files {
		j.scan = j.scan.Guarding(file)
	}
	first := l.tiles[0]
	j.held += 2 * q.resources.Memory / joinShare
	j.apart = first.Settings.Only(func(row *setting.Row) bool { return row.Among("signal", "axes") })
	q.Notef("join: %d parts, each with its own flats; their first pixels lie at", len(l.tiles))
	for i, p := range places {
		part := JoinedPart{l.names[i], units.Round(p.At[0], 100), units.Round(p.At[1], 100), math.Ceil(100*max(p.Error[0], p.Error[1])) / 100, units.Round(float64(l.tiles[i].Level), 1e5)}
		how := []string{fmt.Sprintf("with a level of %g taken off", part.Level)}
		if part.Error > 0 {
			how = append([]string{fmt.Sprintf("found to about %g pixels", part.Error)}, how...)
		}
		q.Notef("  column %g and row %g for %s (%s)", part.Column, part.Row, part.Input, strings.Join(how, ", "))
		j.parts = append(j.parts, part)
	}
	return j, nil
}

func anglesText(scan *input.Source) string {
	span := angleSpan(scan.Angles)
	return fmt.Sprintf("%s from %.6g to %.6g degrees", notice.Count(len(scan.Angles), "view"), span[0], span[1])
}

// group is the parts whose frames are blended into one.
type group struct {
	scan    *input.Source
	members []int
	tiles   []*tile
	corner  [2]float64 // of the frames, from the first member's
	size    [2]int
	air     float64 // what the frames' edges read
}

// gather blends the parts that are linked. Each group takes its level from the member whose edge is nearest to air.
func (l layout) gather(places []overlap.Place, airs []float64) (groups []*group) {
	var largest [2]int
	for first, p := range places {
		if p.Group != first {
			continue
		}
		g, anchor := &group{}, first
		for i, member := range places {
			if member.Group == first {
				if g.members, g.tiles = append(g.members, i), append(g.tiles, l.tiles[i]); math.Abs(airs[i]) < math.Abs(airs[anchor]) {
					anchor = i
				}
			}
		}
		for axis := range g.size {
			// Along an axis on which the parts only differ a little, the frames are the first part's.
			size := float64(l.tiles[first].Size[axis])
			low, high := 0.0, size
			for _, i := range g.members {
				low, high = min(low, places[i].At[axis]), max(high, places[i].At[axis]+float64(l.tiles[i].Size[axis]))
			}
			if g.size[axis] = int(size); max(-low, high-size) >= overlap.LeastMove*size {
				g.corner[axis] = math.Round(low)
				g.size[axis] = int(math.Round(high) - g.corner[axis])
			}
			largest[axis] = max(largest[axis], g.size[axis])
		}
		for _, i := range g.members {
			l.tiles[i].At = [2]float64{units.Round(places[i].At[0], 100) - g.corner[0], units.Round(places[i].At[1], 100) - g.corner[1]}
			l.tiles[i].Level = float32(units.Round(places[i].Level-places[anchor].Level, 1e5))
		}
		g.air, groups = airs[anchor], append(groups, g)
	}
	for _, g := range groups {
		first := g.tiles[0]
		var tiles []*mosaic.Tile
		for _, t := range g.tiles {
			tiles = append(tiles, t.Tile)
		}
		frames := mosaic.Frames(l.scan.Name, tiles, largest, int(min(8<<20, l.resources.Memory/joinShare/4)))
		g.scan = l.scan.AsAttenuation(frames)
		g.scan.Angles, g.scan.AngleSource, g.scan.Scanner = first.Scan.Angles, first.Scan.AngleSource, first.Scan.Scanner
		if first.Reversed {
			g.scan.Angles = subset.Pick(first.Scan.Angles, backwards(len(first.Scan.Angles)))
		}
		if scanner := g.scan.Scanner; scanner != nil && (len(g.tiles) > 1 || largest != first.Size) { // its center is a part's
			g.scan.Scanner = new(*scanner)
			g.scan.Scanner.Center, g.scan.Scanner.CenterRow = nil, scanner.CenterRow-g.corner[1]
		}
		g.scan.Layout = fmt.Sprintf("%s, joined from %d parts", g.scan.Layout, len(l.tiles))
	}
	return groups
}

func backwards(n int) []int {
	views := subset.Count(0, n)
	slices.Reverse(views)
	return views
}
