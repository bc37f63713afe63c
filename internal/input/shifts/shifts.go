// Package shifts reads and writes tables of how each view has moved: plain ones, IMOD's .xf and SkyScan's _TS.csv.
package shifts

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Table has a move for each view.
type Table struct {
	Source string
	Moves  []correct.Move
	// Turns is how many quarter turns the frames need before the moves, which only a transform can ask for.
	Turns int
	// Transforms is set if the table turns the frames so that their axis is upright, and in the middle.
	Transforms bool
	// Unsure is set for a scanner's table, since no maker states its signs.
	Unsure bool
}

// Parse reads a table from the text of the named file.
func Parse(source, text string) (*Table, error) {
	columns, err := angles.Columns(source, text)
	if err != nil {
		return nil, err
	}
	return Of(source, columns)
}

// Of returns the table that some columns make.
func Of(source string, columns []angles.Column) (*Table, error) {
	for _, column := range columns {
		if view := slices.IndexFunc(column.Values, func(x float64) bool { return math.IsNaN(x - x) }); view >= 0 {
			return nil, fmt.Errorf("%s gives view %d the shift %v: give every view a number", source, view, column.Values[view])
		}
	}
	switch name := strings.ToLower(source); {
	case len(columns) == 6 && columns[0].Name == "":
		return transforms(source, columns)
	case strings.HasSuffix(name, "xf") || strings.HasSuffix(name, "xg"):
		return nil, fmt.Errorf("%s has %d numbers in a line, and IMOD's transforms have 6", source, len(columns))
	case strings.HasSuffix(name, "_ts.csv") && (len(columns) == 2 || len(columns) == 3):
		return Undoing(source, columns[len(columns)-2].Values, columns[len(columns)-1].Values), nil
	}
	pair, err := choose(source, columns)
	if err != nil {
		return nil, err
	}
	t := &Table{Source: source, Moves: make([]correct.Move, len(columns[0].Values))}
	for axis, column := range pair {
		for view, shift := range column.Values {
			t.Moves[view].Shift[axis] = shift
		}
	}
	return t, nil
}

// Undoing returns a scanner's table, which says how far each picture is to be moved back.
func Undoing(source string, columns, rows []float64) *Table {
	t := &Table{Source: source, Moves: make([]correct.Move, min(len(columns), len(rows))), Unsure: true}
	for view := range t.Moves {
		t.Moves[view].Shift = [2]float64{0 - columns[view], 0 - rows[view]}
	}
	return t
}

var (
	word = regexp.MustCompile(`\pL+`)
	// axisNames are what headers call the column's shift and the row's.
	axisNames = [2]*regexp.Regexp{
		regexp.MustCompile(`^((d|s|delta|shifts?|offset)?(x|u|col|cols|columns?)(shifts?|offset)?|horizontal|h)$`),
		regexp.MustCompile(`^((d|s|delta|shifts?|offset)?(y|z|v|rows?)(shifts?|offset)?|vertical)$`),
	}
)

// choose returns the columns with the two shifts. The second may be empty.
func choose(source string, columns []angles.Column) (pair [2]angles.Column, err error) {
	var named [2][]angles.Column
	for _, column := range columns {
		words := word.FindAllString(strings.ToLower(column.Name), -1)
		for axis, names := range axisNames {
			if slices.ContainsFunc(words, names.MatchString) {
				named[axis] = append(named[axis], column)
			}
		}
	}
	if len(columns) > 1 && columns[0].Counts() && len(columns[0].Values) > 2 {
		columns = columns[1:]
	}
	switch across, down := len(named[0]), len(named[1]); {
	case across == 1 && down == 1:
		pair = [2]angles.Column{named[0][0], named[1][0]}
	case across == 0 && down == 1 && len(columns) == 1:
		pair[1] = named[1][0]
	case across == 0 && down == 0 && len(columns) <= 2, across == 1 && len(columns) == 1:
		copy(pair[:], columns)
	default:
		return pair, fmt.Errorf("%s has %d columns of numbers, and nothing says which are the shifts: "+
			"keep two, or name them column and row", source, len(columns))
	}
	for _, name := range word.FindAllString(pair[0].Name+" "+pair[1].Name, -1) {
		if len(name) > 1 && units.Centimetres(name) > 0 {
			return pair, fmt.Errorf("%s has its shifts in %s: give them in pixels", source, name)
		}
	}
	return pair, nil
}

// transforms reads IMOD's lines of A11 A12 A21 A22 DX DY. They take a place in the stored frame to the one in the
// aligned frame, with both counted from the middle.
func transforms(source string, columns []angles.Column) (*Table, error) {
	t := &Table{Source: source, Transforms: true}
	var cos, sin float64
	for view := range columns[0].Values {
		at := func(column int) float64 { return columns[column].Values[view] }
		area := float64(at(0)*at(3)) - float64(at(1)*at(2))
		if !(area > 0.1 && area < 10) {
			return nil, fmt.Errorf("%s: the transform of view %d mirrors it, or scales its area by %.3g: "+
				"its line must be A11 A12 A21 A22 DX DY", source, view, area)
		}
		back := [2][2]float64{{at(3) / area, -at(1) / area}, {-at(2) / area, at(0) / area}}
		move := correct.Move{Warp: back}
		for axis, line := range back {
			move.Shift[axis] = 0 - float64(line[0]*at(4)) - float64(line[1]*at(5))
		}
		t.Moves, cos, sin = append(t.Moves, move), cos+back[0][0]+back[1][1], sin+back[0][1]-back[1][0]
	}
	nearness := []float64{cos, sin, -cos, -sin}
	t.Turns = slices.Index(nearness, slices.Max(nearness))
	for view := range t.Moves {
		m := &t.Moves[view]
		first, second := Turn([2]float64{m.Warp[0][0], m.Warp[1][0]}, t.Turns), Turn([2]float64{m.Warp[0][1], m.Warp[1][1]}, t.Turns)
		m.Shift, m.Warp = Turn(m.Shift, t.Turns), [2][2]float64{{first[0] - 1, second[0]}, {first[1], second[1] - 1}}
	}
	return t, nil
}

// Turn returns a step in columns and rows, once the frames have had some quarter turns.
func Turn(step [2]float64, turns int) [2]float64 {
	for range turns & 3 {
		step = [2]float64{0 - step[1], step[0]}
	}
	return step
}

// Write writes the shifts of some moves, which count in frames that had some quarter turns, as a plain table.
func Write(w io.Writer, moves []correct.Move, turns int) error {
	text := bufio.NewWriter(w)
	fmt.Fprintln(text, "column,row")
	for _, move := range moves {
		shift := Turn(move.Shift, -turns)
		fmt.Fprintf(text, "%s,%s\n", decimal(shift[0]), decimal(shift[1]))
	}
	return text.Flush()
}

// decimal writes a number exactly, and with a point, so that the comma between two is not taken for one.
func decimal(x float64) string {
	text := strconv.FormatFloat(x, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// Window returns the table of some consecutive views. It is nil if t is, or lacks those.
func (t *Table) Window(views stack.Range) *Table {
	if t == nil || len(t.Moves) < views.Stop {
		return nil
	}
	part := *t
	part.Moves = t.Moves[views.Start:views.Stop]
	return &part
}
