package correct_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/tomogl/tomogl/correct"
	"github.com/tomogl/tomogl/recon"
)

func ExampleRingFilter() {
	const views, columns = 90, 64
	angles := recon.EvenAngles(views, math.Pi)
	sinogram := make([]float32, views*columns)
	for i := range sinogram {
		if i%columns != 20 { // column 20 is dead
			sinogram[i] = float32(2 + math.Sin(5*angles[i/columns]))
		}
	}
	filter, err := correct.NewRingFilter(correct.Rings{Method: correct.AllRings}, angles, columns)
	if err != nil {
		log.Fatal(err)
	}
	mended, err := filter.Remove(context.Background(), sinogram, nil, 0)
	fmt.Println(mended, sinogram[19:22], err)
	// Output: 1 [2 2 2] <nil>
}

func ExampleZingerFilter() {
	const views, columns = 90, 64
	sinogram, clean := make([]float32, views*columns), make([]float32, views*columns)
	sinogram[1000] = -2 // seven times too bright
	filter, err := correct.NewZingerFilter(0, recon.EvenAngles(views, math.Pi), columns)
	if err != nil {
		log.Fatal(err)
	}
	zingers, err := filter.Remove(clean, sinogram)
	fmt.Println(zingers, clean[1000], err)
	// Output: 1 0 <nil>
}

// A few rows of a tall frame need only those around them.
func ExamplePhaseFilter() {
	const rows, columns = 2000, 64
	frame := slices.Repeat([]float32{0.25}, rows*columns)
	settings := correct.Paganin{DeltaBeta: 100, Energy: 25, Distance: 10, PixelSize: 2e-4}
	filter, err := correct.NewPhaseFilter(settings, rows, columns)
	if err != nil {
		log.Fatal(err)
	}
	first, end := filter.Needs(1000, 1002)
	two := make([]float32, 2*columns)
	_, err = filter.Apply(two, frame[first*columns:end*columns], nil, 1000, 1002)
	fmt.Printf("%.1f pixels, from rows %d:%d: %.3f %v\n", settings.Length(), first, end, two[0], err)
	// Output: 3.1 pixels, from rows 905:1079: 0.250 <nil>
}
