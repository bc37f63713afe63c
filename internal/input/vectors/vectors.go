// Package vectors reads and writes a pose for each view: ASTRA's vectors, projection matrices and RTK's geometry files.
// Lengths are in mm in the files, and in cm here.
package vectors

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/input/angles"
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

// Placement is where frames lie in RTK's detector coordinates.
type Placement struct {
	// First is the first pixel's centre. Column and Row are the steps to the next ones.
	First, Column, Row [2]float64
}

// Poses is what a file says.
type Poses struct {
	Trajectory *geometry.Trajectory
	// Scaled is set unless the file leaves the pixels' size open, as matrices do.
	Scaled bool
	// Notes tell the user what the file was taken for.
	Notes []string
	// Files lists those that were read.
	Files []string
}

// Table is the numbers of some views.
type Table struct {
	Source string
	Views  [][Width]float64
	// Matrices is set if they are 3 x 4 matrices, and not ASTRA's vectors.
	Matrices bool
	lines    []int
}

// Parse reads poses from the text of the named file.
func Parse(source, text string, frames Frames) (Poses, error) {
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
	var values []float64
	for row, line := range lines {
		if len(values)%Width == 0 {
			t.lines = append(t.lines, line)
		}
		for _, column := range columns {
			values = append(values, column.Values[row])
		}
	}
	t.Fill(values)
	return t.Poses(frames)
}

// Fill sets the views to some numbers, of which each has [Width].
func (t *Table) Fill(values []float64) {
	for view := range slices.Chunk(values, Width) {
		t.Views = append(t.Views, [Width]float64(view))
	}
}

// Poses returns the table's.
func (t Table) Poses(frames Frames) (Poses, error) {
	if err := frames.check(t.Source, len(t.Views)); err != nil {
		return Poses{}, err
	}
	for view, numbers := range t.Views {
		if i := slices.IndexFunc(numbers[:], func(x float64) bool { return math.IsNaN(x - x) }); i >= 0 {
			return Poses{}, fmt.Errorf("%s: number %d of view %d is %v, which is not finite", place(t.Source, t.lines, view), i+1, view, numbers[i])
		}
	}
	if t.Matrices {
		return t.matrices(frames.Detector)
	}
	setup := frames.Detector
	setup.Beam = cmp.Or(setup.Beam, geometry.Cone)
	poses := make([]geometry.Pose, len(t.Views))
	for view, numbers := range t.Views {
		for i := range numbers {
			numbers[i] /= mm
		}
		at := func(i int) geometry.Vector { return geometry.Vector(numbers[3*i:]) }
		poses[view] = geometry.Pose{Source: at(0), Detector: at(1), Column: at(2), Row: at(3)}
	}
	trajectory, err := geometry.FromVectors(setup, poses)
	if err != nil {
		return Poses{}, located(t.Source, t.lines, err)
	}
	return Poses{Trajectory: trajectory, Scaled: true}, nil
}

func (t Table) matrices(setup geometry.Setup) (Poses, error) {
	matrices := make([]geometry.Matrix, len(t.Views))
	for view, n := range t.Views {
		for row := range matrices[view] {
			matrices[view][row] = [4]float64{n[4*row] * mm, n[4*row+1] * mm, n[4*row+2] * mm, n[4*row+3]}
		}
	}
	trajectory, err := geometry.FromMatrices(setup, matrices)
	if err != nil {
		return Poses{}, located(t.Source, t.lines, err)
	}
	return Poses{Trajectory: trajectory}, agree(t.Source, setup.Beam, trajectory.Beam)
}

func (f Frames) check(source string, poses int) error {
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

func located(source string, _ []int, err error) error { return fmt.Errorf("%s: %w", source, err) }

// Numbers returns ASTRA's vectors of a trajectory, view by view.
func Numbers(t *geometry.Trajectory) (numbers []float64) {
	for _, p := range t.Poses() {
		for _, length := range slices.Concat(p.Source[:], p.Detector[:], p.Column[:], p.Row[:]) {
			numbers = append(numbers, millimetres(length))
		}
	}
	return numbers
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

// Write writes a trajectory as a table of ASTRA's vectors.
func Write(w io.Writer, t *geometry.Trajectory) error {
	text := bufio.NewWriter(w)
	fmt.Fprintf(text, "# %s beam, in mm: the source or the rays' direction, the detector's middle, the steps to the next column and row\n", t.Beam)
	for view := range slices.Chunk(Numbers(t), Width) {
		var fields []string
		for _, number := range view {
			fields = append(fields, strconv.FormatFloat(number, 'g', -1, 64))
		}
		fmt.Fprintln(text, strings.Join(fields, " "))
	}
	return text.Flush()
}
