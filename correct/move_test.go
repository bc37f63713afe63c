package correct_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/recon"
)

// moved returns a whole frame with one move undone.
func moved(move correct.Move, frame []float32, columns int) []float32 {
	rows, dst := len(frame)/columns, make([]float32, len(frame))
	if err := must(correct.NewMover([]correct.Move{move}, recon.Middle(columns), rows, columns)).Apply(dst, frame, 0, 0, 0, rows); err != nil {
		panic(err)
	}
	return dst
}

func TestAMoverFetchesEachSampleFromWhereItWent(t *testing.T) {
	const rows, columns, margin = 50, 61, 14
	picture := func(x, y float64) float64 { return math.Sin(x/4+y/9) + math.Cos(y/3) }
	frame := make([]float32, rows*columns)
	for i := range frame {
		frame[i] = float32(picture(float64(i%columns-30), float64(i/columns)-24.5))
	}
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(most float64) float64 { return most * (2*random.Float64() - 1) }
	for trial := range 40 {
		move := correct.Move{Shift: [2]float64{upTo(5), upTo(5)}}
		if trial%2 == 1 {
			move.Warp = [2][2]float64{{upTo(0.05), upTo(0.15)}, {upTo(0.15), upTo(0.05)}}
		}
		whole, w := moved(move, frame, columns), move.Warp
		for row := margin; row < rows-margin; row++ {
			for column := margin; column < columns-margin; column++ {
				x, y := float64(column-30), float64(row)-24.5
				want := picture(x+w[0][0]*x+w[0][1]*y+move.Shift[0], y+w[1][0]*x+w[1][1]*y+move.Shift[1])
				if got := float64(whole[row*columns+column]); math.Abs(got-want) > 0.01 {
					t.Fatalf("%+v: row %d, column %d is %g, want %g", move, row, column, got, want)
				}
			}
		}
		mover, start := must(correct.NewMover([]correct.Move{{}, move}, 30, rows, columns)), random.IntN(rows-3)
		first, end := mover.Needs(start, start+3)
		part := make([]float32, 3*columns)
		if err := mover.Apply(part, frame[first*columns:end*columns], 1, first, start, start+3); err != nil || !slices.Equal(part, whole[start*columns:][:3*columns]) {
			t.Fatalf("%+v: three rows from %d on differ from the whole frame's: %v", move, start, err)
		}
	}
}

func TestWholeShiftsCopyAndEdgesRepeat(t *testing.T) {
	frame := []float32{1, 2, 3, 4, 5, 6}
	for shift, want := range map[[2]float64][]float32{
		{0, 0}: frame, {1, 0}: {2, 3, 3, 5, 6, 6}, {-1, 1}: {4, 4, 5, 4, 4, 5}, {-100, -100}: {1, 1, 1, 1, 1, 1}, {100, 0}: {3, 3, 3, 6, 6, 6},
	} {
		if got := moved(correct.Move{Shift: shift}, frame, 3); !slices.Equal(got, want) {
			t.Errorf("a shift of %v gives %v, want %v", shift, got, want)
		}
	}
}
