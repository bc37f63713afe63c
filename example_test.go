package tomogl_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/tomogl/tomogl"
	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/recon"
)

// rod returns 180 views of a rod that attenuates by 0.01 per pixel, beside an axis at column 60 of 128.
func rod() []float32 {
	const views, columns, center, radius = 180, 128, 60, 30
	samples := make([]float32, 0, views*columns)
	for _, angle := range recon.EvenAngles(views, math.Pi) {
		for column := range columns {
			t := float64(column-center) - 10*math.Cos(angle)
			samples = append(samples, float32(0.02*math.Sqrt(max(0, radius*radius-t*t))))
		}
	}
	return samples
}

// From arrays to an array, with the axis and the signal left for tomogl to find.
func Example() {
	ctx := context.Background()
	scan, err := tomogl.OpenArrays(ctx, tomogl.Arrays{
		Projections: array.Of(rod(), [3]int{180, 1, 128}),
		Angles:      recon.EvenAngles(180, math.Pi),
	}, tomogl.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer scan.Close()
	recipe, err := scan.Decide(ctx)
	if err != nil {
		log.Panic(err)
	}
	shape := recipe.Shape()
	volume := make([]float32, shape[0]*shape[1]*shape[2])
	if _, err := recipe.RunInto(ctx, volume); err != nil {
		log.Panic(err)
	}
	fmt.Printf("the axis is at column %.0f, and the rod reads %.3f\n", recipe.Center(), volume[64*128+74])
	// Output: the axis is at column 60, and the rod reads 0.010
}

// From a file to a file, as the command does it.
func ExampleReconstruct() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	input := filepath.Join(dir, "rod.raw")
	options := tomogl.Options{Observer: tomogl.Observer{Warn: func(w tomogl.Warning) { fmt.Println("warning:", w.Code) }}}
	err = errors.Join(
		os.WriteFile(input, array.Of(rod(), [3]int{180, 1, 128}).Data, 0o666),
		options.Settings.Set("shape", "180,128"),
		options.Settings.Set("input-dtype", "float32"),
		options.Settings.Set("views", ":150"),
		options.Settings.Set("center", "60"),
		options.Settings.Set("output", filepath.Join(dir, "slice.tif")),
	)
	if err != nil {
		log.Panic(err)
	}
	summary, err := tomogl.Reconstruct(context.Background(), input, options)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println("finished:", summary.Finished)
	// Output:
	// warning: missing-angles
	// finished: true
}
