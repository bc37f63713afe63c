package overlap

import (
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/sys/limits"
)

// LeastMove is the share of a frame from which an offset counts as a move to another part of the sample.
const LeastMove = 0.15

// Linking is a search for the links among some parts, or groups of them.
type Linking struct {
	notice.Teller
	Resources limits.Resources
	Pictures  []*Part
	Names     []string
	// Known has each one's first pixel as a table or the files give it, or is nil. Source says which, and Exact is set for a table.
	Known  [][2]float64
	Source string
	Exact  bool
	// Fits reports whether two may lie so far apart.
	Fits func(a, b int, at [2]float64) bool
	// Level is the row of an offset that the pictures leave open and nothing states, or NaN.
	Level float64
}

// Link returns the places that the known offsets and the pictures give.
func (k Linking) Link() (_ []Place, err error) {
	if !k.Exact {
		err = k.shrink()
	}
	var links, unconfirmed []Link
	// each tries the pairs, or if open is set, those that no links join so far.
	each := func(open bool, try func(a, b int) (*Link, error)) {
		places := Arrange(len(k.Pictures), links)
		for b := range k.Pictures {
			for a := 0; a < b && err == nil; a++ {
				if open && places[a].Group == places[b].Group || k.Pictures[a].Count != k.Pictures[b].Count {
					continue
				}
				var link *Link
				if link, err = try(a, b); link != nil {
					link.From, link.To = a, b
					links = append(links, *link)
				}
			}
		}
	}
	if k.Known != nil {
		each(false, func(a, b int) (*Link, error) {
			link, sure, err := k.nearKnown(a, b)
			if link != nil && !sure {
				link.From, link.To, link.Score = a, b, -1
				unconfirmed, link = append(unconfirmed, *link), nil
			}
			return link, err
		})
	}
	confirmed := len(links)
	each(true, func(a, b int) (*Link, error) {
		if k.Exact {
			return nil, nil
		}
		c, err := Correlate(k.Pictures[a], k.Pictures[b])
		if err != nil {
			return nil, err
		}
		level := k.Level
		if k.Known != nil {
			level = math.NaN()
		}
		return c.Find(func(at [2]float64) bool { return k.Fits(a, b, at) && k.apart(a, b, at) }, level)
	})
	if k.Known != nil && len(links) > confirmed {
		k.Notef("the frames show %s elsewhere than %s does, and they are followed", k.Names[links[confirmed].To], k.Source)
	}
	for _, link := range unconfirmed {
		if places := Arrange(len(k.Pictures), links); places[link.From].Group != places[link.To].Group {
			links = append(links, link)
			k.Warnf(notice.Offsets, "the overlap of %s and %s does not confirm their offset, so that of %s is taken: "+
				"check the seam and the parts' order, and if need be give --offsets", k.Names[link.From], k.Names[link.To], k.Source)
		}
	}
	return Arrange(len(k.Pictures), links), err
}

// shrink prepares the pictures for the search.
func (k Linking) shrink() error {
	var largest [2]int
	for _, p := range k.Pictures {
		largest = [2]int{max(largest[0], p.Size[0]), max(largest[1], p.Size[1])}
	}
	err := sample.Afford(k.Resources, "the search for the parts' offsets", Memory(len(k.Pictures), largest), "--offsets")
	for i := 0; err == nil && i < len(k.Pictures); i++ {
		err = k.Pictures[i].Shrink(largest)
	}
	return err
}

// apart reports whether an offset is a move. Near none, the detector's own pattern would match.
func (k Linking) apart(a, b int, at [2]float64) bool {
	first, second := k.Pictures[a].Size, k.Pictures[b].Size
	return math.Abs(at[0]) >= LeastMove*float64(min(first[0], second[0])) || math.Abs(at[1]) >= LeastMove*float64(min(first[1], second[1]))
}

// nearKnown returns the link of two parts at their known offset or near it, and whether that is sure. It is nil if they do not overlap there.
func (k Linking) nearKnown(a, b int) (_ *Link, sure bool, _ error) {
	const leastReach, reachShare = 8, 0.05
	first, second := k.Pictures[a], k.Pictures[b]
	known := [2]float64{k.Known[b][0] - k.Known[a][0], k.Known[b][1] - k.Known[a][1]}
	for axis, at := range known {
		if !(at <= float64(first.Size[axis]-1) && -at <= float64(second.Size[axis]-1) && k.Fits(a, b, known)) {
			return nil, false, nil
		}
	}
	if !k.Exact {
		c, err := Correlate(first, second)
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
	link, err := Refine(first, second, known, [2]bool{})
	return &link, k.Exact, err
}

// Check refuses parts that nothing ties to the first.
func (k Linking) Check(places []Place) error {
	switch i := slices.IndexFunc(places, func(p Place) bool { return p.Group != 0 }); {
	case i < 0:
		return nil
	case k.Known != nil:
		return fmt.Errorf("%s does not overlap %s, or any part that is joined to it: %s puts it at column %.4g and row %.4g; "+
			"add the parts between, or reconstruct each by itself", k.Names[i], k.Names[0], k.Source, k.Known[i][0], k.Known[i][1])
	default:
		return fmt.Errorf("no overlap is found between %s and %s, or any part that is joined to it: either they do not overlap, or what they share is featureless; "+
			"if they do, give --offsets a table with column,row of each part's first pixel", k.Names[i], k.Names[0])
	}
}
