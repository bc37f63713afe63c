package overlap_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/internal/measure/overlap"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/sys/limits"
)

const columns, rows = 64, 32

// link returns where the second of two noisy parts is found, which lies at an offset. Both have the same stripes.
func link(t *testing.T, seed uint64, offset [2]float64, stripes float64) (at [2]float64, found bool) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 26))
	gains := make([]float64, columns*(rows+1))
	for i := range gains {
		gains[i] = stripes * random.NormFloat64()
	}
	var pictures [2][overlap.Pictures][columns * rows]float32
	for picture := range overlap.Pictures {
		var grains [40][2]float64
		for i := range grains {
			grains[i] = [2]float64{columns * random.Float64(), 3 * rows * random.Float64()}
		}
		for i := range 2 * columns * rows {
			part, pixel := i%2, i/2
			x, y := float64(pixel%columns)+float64(part)*offset[0], float64(pixel/columns)+float64(part)*offset[1]
			value := gains[pixel%columns] + gains[columns+pixel] + 0.01*random.NormFloat64()
			for _, g := range grains {
				value += 0.02 * math.Sqrt(max(0, 12-(x-g[0])*(x-g[0])-(y-g[1])*(y-g[1])))
			}
			pictures[part][picture][pixel] = float32(value)
		}
	}
	k := overlap.Linking{
		Teller: notice.Teller{Observer: notice.Silent{}}, Resources: limits.Grant(1, 1<<30), Names: []string{"a", "b"}, Level: math.NaN(),
		Fits: func(int, int, [2]float64) bool { return true },
	}
	for part := range pictures {
		k.Pictures = append(k.Pictures, &overlap.Part{Count: overlap.Pictures, Size: [2]int{columns, rows}, Read: func(picture, first, stop int) ([]float32, error) {
			return pictures[part][picture][first*columns : stop*columns], nil
		}})
	}
	places, err := k.Link()
	if err != nil {
		t.Fatal(err)
	}
	return places[1].At, k.Check(places) == nil
}

func TestPartsThatDoNotOverlapAreNeverLinked(t *testing.T) {
	for seed := range uint64(60) {
		if at, found := link(t, seed, [2]float64{0, rows + 10}, 0.02*float64(seed%3)); found {
			t.Errorf("seed %d gives the offset %.2f", seed, at)
		}
	}
}

func TestStripesDoNotPullAnOffset(t *testing.T) {
	want := [2]float64{1.4, 17.3}
	for seed := range uint64(6) {
		if at, found := link(t, seed, want, 0.02); !found || math.Hypot(at[0]-want[0], at[1]-want[1]) > 0.15 {
			t.Errorf("seed %d gives the offset %.2f", seed, at)
		}
	}
}
