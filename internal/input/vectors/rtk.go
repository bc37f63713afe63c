package vectors

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/format/units"
)

// Placement is where frames lie in RTK's detector coordinates.
type Placement struct {
	// First is the first pixel's centre. Column and Row are the steps to the next ones.
	First, Column, Row [2]float64
}

// projection is the parameters of one view, in mm and degrees. Each holds until the file states it again.
type projection struct {
	sourceAxis, sourceDetector, radius float64
	gantry, outOfPlane, inPlane        float64
	sourceOffset, detectorOffset       [2]float64
	matrix                             []float64 // nil unless this view states it
}

// parameter returns the field that an element in lower case sets, or nil.
func (p *projection) parameter(name string) *float64 {
	return map[string]*float64{
		"sourcetoisocenterdistance": &p.sourceAxis, "sourcetodetectordistance": &p.sourceDetector, "radiuscylindricaldetector": &p.radius,
		"gantryangle": &p.gantry, "angle": &p.gantry, "outofplaneangle": &p.outOfPlane, "inplaneangle": &p.inPlane,
		"sourceoffsetx": &p.sourceOffset[0], "sourceoffsety": &p.sourceOffset[1],
		"projectionoffsetx": &p.detectorOffset[0], "projectionoffsety": &p.detectorOffset[1],
	}[name]
}

// set reads an element's text.
func (p *projection) set(name, text string) error {
	field := p.parameter(strings.ToLower(name))
	if field == nil && !strings.EqualFold(name, "Matrix") {
		return nil
	}
	var numbers []float64
	for word := range strings.FieldsSeq(text) {
		number, err := strconv.ParseFloat(word, 64)
		if err != nil || !(math.Abs(number) < 1e12) {
			return fmt.Errorf("%s has %.40q, which is no finite number", name, word)
		}
		numbers = append(numbers, number)
	}
	switch {
	case field == nil && len(numbers) == Width:
		p.matrix = numbers
	case field != nil && len(numbers) == 1:
		*field = numbers[0]
	default:
		return fmt.Errorf("%s has %d numbers: a parameter has 1, and a matrix 12", name, len(numbers))
	}
	return nil
}

// axes returns the detector's x and y, and the z that points to the source.
func (p *projection) axes() (x, y, z geometry.Vector) {
	turn := func(a, b geometry.Vector, degrees float64) (geometry.Vector, geometry.Vector) {
		sin, cos := exact.Sincos(math.Mod(degrees, 360) * (math.Pi / 180))
		return a.Times(cos).Plus(b.Times(sin)), b.Times(cos).Minus(a.Times(sin))
	}
	z, x = turn(geometry.Vector{0, 0, 1}, geometry.Vector{1, 0, 0}, p.gantry)
	y, z = turn(geometry.Vector{0, 1, 0}, z, p.outOfPlane)
	x, y = turn(x, y, p.inPlane)
	return x, y, z
}

// check holds the parameters against the matrix, as RTK does. That tells too whether an old version meant the same by them.
func (p *projection) check(version int) error {
	const tolerance, oldest = 1e-3, 2
	if p.radius != 0 && (math.Abs(p.radius-p.sourceDetector) > tolerance || math.Abs(p.sourceOffset[0]) > tolerance) {
		return fmt.Errorf("its cylindrical detector is no arc about the source: RadiusCylindricalDetector is %g and must be "+
			"SourceToDetectorDistance, which is %g, with no SourceOffsetX", p.radius, p.sourceDetector)
	}
	if p.matrix == nil && version < oldest {
		return fmt.Errorf("it is of version %d and has no Matrix, which leaves its signs open: write it again with a newer RTK", version)
	}
	x, y, z := p.axes()
	depth, scale := [4]float64{z[0], z[1], z[2], -p.sourceAxis}, -p.sourceDetector
	if scale == 0 {
		depth, scale = [4]float64{3: 1}, 1
	}
	for i, stated := range p.matrix {
		want := depth[i%4]
		if row := i / 4; row < 2 {
			axis := []geometry.Vector{x, y}[row]
			along := [4]float64{axis[0], axis[1], axis[2], -p.sourceOffset[row]}
			want = float64(scale*along[i%4]) + float64((p.sourceOffset[row]-p.detectorOffset[row])*want)
		}
		if math.Abs(stated-want) > tolerance {
			return fmt.Errorf("its Matrix has %g where its angles and distances give %g: write it again with RTK", stated, want)
		}
	}
	return nil
}

// pose returns the view's in cm, for frames whose middle is at a place on the detector.
func (p *projection) pose(at Placement, middle [2]float64) geometry.Pose {
	x, y, z := p.axes()
	inPlane := func(v [2]float64) geometry.Vector { return x.Times(v[0]).Plus(y.Times(v[1])) }
	pose := geometry.Pose{
		Source: z.Times(-1), Column: inPlane(at.Column), Row: inPlane(at.Row),
		Detector: inPlane(middle).Plus(inPlane(p.detectorOffset).Times(1.0 / mm)),
	}
	if p.sourceDetector != 0 {
		pose.Source = inPlane(p.sourceOffset).Plus(z.Times(p.sourceAxis)).Times(1.0 / mm)
		pose.Detector = pose.Detector.Plus(z.Times((p.sourceAxis - p.sourceDetector) / mm))
	}
	return pose
}

// readProjections returns those of a geometry file, and the lines in which they start.
func readProjections(source, text string) (views []projection, lines []int, err error) {
	const root, newest = "RTKThreeDCircularGeometry", 3
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	var now projection
	var content string
	version, start := -1, 0
	for err == nil {
		var token xml.Token
		if token, err = decoder.Token(); errors.Is(err, io.EOF) {
			return views, lines, nil
		} else if err != nil {
			return nil, nil, fmt.Errorf("%s is damaged or cut off: %w", source, err)
		}
		line, _ := decoder.InputPos()
		switch t := token.(type) {
		case xml.StartElement:
			if content = ""; version < 0 {
				if version = versionOf(t); t.Name.Local != root || version > newest {
					return nil, nil, fmt.Errorf("%s is XML, but no %s up to version %d: save its poses as a table of views x 12", source, root, newest)
				}
			}
			if strings.EqualFold(t.Name.Local, "Projection") {
				start = line
			}
		case xml.CharData:
			content += string(t)
		case xml.EndElement:
			if err = now.set(t.Name.Local, content); strings.EqualFold(t.Name.Local, "Projection") {
				err, line = now.check(version), start
				views, lines, now.matrix = append(views, now), append(lines, start), nil
			}
			if content = ""; err != nil {
				err = fmt.Errorf("%s, line %d: %w", source, line, err)
			}
		}
	}
	return nil, nil, err
}

func versionOf(root xml.StartElement) (version int) {
	for _, attribute := range root.Attr {
		if attribute.Name.Local == "version" {
			version, _ = strconv.Atoi(attribute.Value)
		}
	}
	return max(0, version)
}

// parseRTK reads a geometry file, in RTK's own frame.
func parseRTK(source, text string, frames Frames) (Poses, error) {
	views, lines, err := readProjections(source, text)
	if err = cmp.Or(err, frames.check(source, len(views))); err != nil {
		return Poses{}, err
	}
	at, middle, note, err := frames.place(source)
	if err != nil {
		return Poses{}, err
	}
	setup := frames.Detector
	setup.Beam, setup.Curved = geometry.Cone, setup.Curved || views[0].radius != 0
	if views[0].sourceDetector == 0 {
		setup.Beam = geometry.Parallel
	}
	poses := make([]geometry.Pose, len(views))
	for view, p := range views {
		if (p.sourceDetector == 0) != (views[0].sourceDetector == 0) || p.radius != views[0].radius {
			return Poses{}, fmt.Errorf("%s: this projection has another kind of beam or detector than the first", place(source, lines, view))
		}
		poses[view] = p.pose(at, middle)
	}
	trajectory, err := geometry.FromVectors(setup, poses)
	if err != nil {
		return Poses{}, located(source, lines, err)
	}
	return Poses{Trajectory: trajectory, RightHanded: true, Notes: []string{note}}, agree(source, frames.Detector.Beam, setup.Beam)
}

// place returns the frames' steps and their middle in RTK's detector coordinates, and a note on them.
func (f Frames) place(source string) (at Placement, middle [2]float64, note string, err error) {
	d, start := f.Detector, source+" is in RTK's frame, whose y is the rotation axis and runs up in a slice; "
	width, height := d.PixelWidth, cmp.Or(d.PixelHeight, d.PixelWidth)
	if f.Placement == nil {
		if width == 0 {
			err = fmt.Errorf("%s does not state the pixel size, and nor do the frames: add --pixel-size, such as 0.2mm", source)
		}
		return Placement{Column: [2]float64{width, 0}, Row: [2]float64{0, height}}, middle,
			start + "the frames do not state their origin, so their middle is taken for the detector's (0, 0)", err
	}
	at = *f.Placement
	// A pixel size that is given beats the frames' own.
	scale := func(step [2]float64, length float64) float64 {
		return cmp.Or(units.Tidy(length/geometry.Vector{step[0], step[1]}.Length()), 1)
	}
	wider, higher := scale(at.Column, width), scale(at.Row, height)
	for i := range middle {
		middle[i] = at.First[i] + float64(geometry.Middle(d.Columns)*at.Column[i]) + float64(geometry.Middle(d.Rows)*at.Row[i])
		at.Column[i], at.Row[i] = at.Column[i]*wider, at.Row[i]*higher
	}
	return at, middle, start + fmt.Sprintf("the frames state their middle at (%.6g, %.6g) mm on the detector", middle[0]*mm, middle[1]*mm), nil
}
