// Package vectors reads and writes a pose for each view: ASTRA's vectors, projection matrices and RTK's geometry files.
// Lengths are in mm in the files, and in cm here.
package vectors

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/recon"
)

const (
	// Width is the count of a view's numbers.
	Width = 12
	mm    = 10 // in a cm
)

// Frames is what is known of a scan before its poses are read.
type Frames struct {
	// Detector has Columns and Rows. Its Beam, Curved, PixelWidth and PixelHeight are zero unless they are known.
	Detector geometry.Setup
	// Views is 0 if any number will do.
	Views     int
	Placement *Placement
}

// Poses is what a file says.
type Poses struct {
	Trajectory *geometry.Trajectory
	// RightHanded is set if their x, y and z are known to be.
	RightHanded bool
	// Notes tell the user what the file was taken for.
	Notes []string
	// Files lists those that were read.
	Files []string
}

// Table is the numbers of some views, of which each has [Width].
type Table struct {
	Source  string
	Numbers []float64
	// Matrices is set if they are 3 x 4 matrices, and not ASTRA's vectors.
	Matrices bool
	lines    []int
}

// ownHeading is how [Write] starts a table.
var ownHeading = regexp.MustCompile(`^\W*#\s*(cone|parallel) beam on a (flat|curved) detector`)

// numeral matches a number that is no part of a name.
var numeral = regexp.MustCompile(`\b\d+(\.\d*)?([eE][-+]?\d+)?\b`)

// rank returns the place of a column that has one of ASTRA's names, or -1.
func rank(c angles.Column) int {
	return slices.Index(strings.Fields("srcx srcy srcz dx dy dz ux uy uz vx vy vz"), strings.Replace(strings.ToLower(c.Name), "ray", "src", 1))
}

// Parse reads poses from the text of the named file.
func Parse(source, text string, frames Frames) (Poses, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "<") {
		return parseRTK(source, text, frames)
	}
	if own := ownHeading.FindStringSubmatch(text); own != nil {
		if err := agree(source, frames.Detector.Beam, geometry.Beam(own[1])); err != nil {
			return Poses{}, err
		}
		frames.Detector.Beam, frames.Detector.Curved = geometry.Beam(own[1]), frames.Detector.Curved || own[2] == "curved"
	}
	columns, err := angles.Columns(source, text)
	if err != nil {
		return Poses{}, err
	}
	if len(columns) == Width+1 && columns[0].Counts() {
		columns = columns[1:]
	}
	lines := columns[0].Lines
	t := Table{Source: source, Matrices: len(columns) == 4 && len(lines)%3 == 0}
	if len(columns) != Width && !t.Matrices {
		return Poses{}, fmt.Errorf("%s has %d lines of %d numbers: each view needs a line of 12, which are the source, the detector's middle, "+
			"the step to the next column and that to the next row, or three lines of 4 for a matrix", source, len(lines), len(columns))
	}
	// A table's reader passes over a title, and a damaged first view must not pass for one.
	for i, above := range strings.SplitN(text, "\n", lines[0])[:lines[0]-1] {
		if above, _, _ = strings.Cut(above, "#"); len(numeral.FindAllString(above, -1)) >= Width-2 {
			return Poses{}, fmt.Errorf("%s, line %d: %.40q lacks a number that the next lines have: correct it, or start it with #", source, i+1, above)
		}
	}
	if !slices.ContainsFunc(columns, func(c angles.Column) bool { return rank(c) < 0 }) {
		slices.SortFunc(columns, func(a, b angles.Column) int { return rank(a) - rank(b) })
	}
	for row, line := range lines {
		if len(t.Numbers)%Width == 0 {
			t.lines = append(t.lines, line)
		}
		for _, column := range columns {
			t.Numbers = append(t.Numbers, column.Values[row])
		}
	}
	return t.Poses(frames)
}

// Poses returns the table's.
func (t Table) Poses(frames Frames) (Poses, error) {
	if err := frames.check(t.Source, len(t.Numbers)/Width); err != nil {
		return Poses{}, err
	}
	if i := slices.IndexFunc(t.Numbers, func(x float64) bool { return math.IsNaN(x - x) }); i >= 0 {
		return Poses{}, fmt.Errorf("%s: number %d of view %d is %v, which is not finite", place(t.Source, t.lines, i/Width), i%Width+1, i/Width, t.Numbers[i])
	}
	read := t.vectors
	if t.Matrices {
		read = t.matrices
	}
	trajectory, err := read(frames.Detector)
	if err != nil {
		return Poses{}, located(t.Source, t.lines, err)
	}
	return Poses{Trajectory: trajectory}, agree(t.Source, frames.Detector.Beam, trajectory.Beam)
}

func (t Table) vectors(setup geometry.Setup) (*geometry.Trajectory, error) {
	const rounding = 1e-4
	var poses []geometry.Pose
	directions := setup.Beam == ""
	for view := range slices.Chunk(t.Numbers, Width) {
		at := func(i int) geometry.Vector { return geometry.Vector{view[i] / mm, view[i+1] / mm, view[i+2] / mm} }
		poses = append(poses, geometry.Pose{Source: at(0), Detector: at(3), Column: at(6), Row: at(9)})
		directions = directions && math.Abs(geometry.Vector(view).Length()-1) < rounding
	}
	if directions {
		return nil, errors.New("each view starts with a vector of length 1, as a parallel beam's direction is: " +
			"add --geometry parallel, or --geometry cone for a source 1mm from the origin")
	}
	setup.Beam = cmp.Or(setup.Beam, geometry.Cone)
	return geometry.FromVectors(setup, poses)
}

func (t Table) matrices(setup geometry.Setup) (*geometry.Trajectory, error) {
	matrices := make([]geometry.Matrix, len(t.Numbers)/Width)
	for i, number := range t.Numbers {
		if i%4 < 3 {
			number *= mm
		}
		matrices[i/Width][i/4%3][i%4] = number
	}
	return geometry.FromMatrices(setup, matrices)
}

func (f Frames) check(source string, poses int) error {
	if poses == 0 || poses > recon.MaxViews {
		return fmt.Errorf("%s has %d poses, and a scan has 1 to %d views", source, poses, recon.MaxViews)
	}
	if f.Views != 0 && poses != f.Views {
		return fmt.Errorf("%s has %d poses, but the scan has %d views: give one for each view, without flats and darks", source, poses, f.Views)
	}
	return nil
}

// agree checks the beam that a file tells against one that was asked for.
func agree(source string, asked, told geometry.Beam) error {
	if cmp.Or(asked, told) != told {
		return fmt.Errorf("%s describes a %s beam, and not a %s beam: leave out --geometry", source, told, asked)
	}
	return nil
}

// place words where a view stands in a file.
func place(source string, lines []int, view int) string {
	if view >= len(lines) {
		return source
	}
	return fmt.Sprintf("%s, line %d", source, lines[view])
}

// located adds to an error the file, and the line of the view that it is about.
func located(source string, lines []int, err error) error {
	if bad := (geometry.PoseError{}); errors.As(err, &bad) {
		source = place(source, lines, bad.View)
	}
	return fmt.Errorf("%s: %w", source, err)
}

// Numbers returns ASTRA's vectors of a trajectory, view by view. A parallel beam's direction has the length 1.
func Numbers(t *geometry.Trajectory) (numbers []float64, err error) {
	if t.Beam == geometry.Fan && t.Rows > 1 {
		return nil, errors.New("each row of a fan beam has a source of its own, which no pose can describe: use --geometry cone")
	}
	for _, p := range t.Poses() {
		for _, length := range slices.Concat(p.Source[:], p.Detector[:], p.Column[:], p.Row[:]) {
			numbers = append(numbers, millimetres(length))
		}
		if direction := p.Source.Unit(); t.SourceAxis == 0 {
			copy(numbers[len(numbers)-Width:], direction[:])
		}
	}
	return numbers, nil
}

// millimetres returns, where there is one, the length that reads back as the same number of cm.
func millimetres(length float64) float64 {
	product := float64(length * mm)
	for _, near := range []float64{product, math.Nextafter(product, 0), math.Nextafter(product, 2*product)} {
		if near/mm == length {
			return near + 0
		}
	}
	return product
}

// Write writes the [Numbers] of a trajectory as a table, under a comment that tells [Parse] its beam and its detector.
func Write(w io.Writer, s geometry.Setup, numbers []float64, separator string) error {
	text := bufio.NewWriter(w)
	beam, first := geometry.Cone, "the source"
	if s.SourceAxis == 0 {
		beam, first = geometry.Parallel, "the rays' direction"
	}
	fmt.Fprintf(text, "# %s beam on a %s detector. In mm: %s / the detector's middle / the step to the next column / to the next row\n",
		beam, map[bool]string{false: "flat", true: "curved"}[s.Curved], first)
	for view := range slices.Chunk(numbers, Width) {
		var fields []string
		for _, number := range view {
			fields = append(fields, strconv.FormatFloat(number, 'g', -1, 64))
		}
		fmt.Fprintln(text, strings.Join(fields, separator))
	}
	return text.Flush()
}
