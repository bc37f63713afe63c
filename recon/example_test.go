package recon_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/recon"
)

// This reconstructs a disc of value 1 from its projections.
func Example() {
	const views, columns, radius = 180, 128, 40.0
	sinogram := make([]float32, views*columns)
	for i := range sinogram {
		t := float64(i%columns) - recon.Middle(columns)
		sinogram[i] = float32(2 * math.Sqrt(max(0, radius*radius-t*t)))
	}

	plan, err := recon.NewPlan(recon.Settings{
		Columns: columns,
		Angles:  recon.EvenAngles(views, math.Pi),
		Center:  recon.Middle(columns),
	})
	if err != nil {
		log.Fatal(err)
	}
	backend, err := cpu.New(cpu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer backend.Close()

	slice := make([]float32, plan.Pixels())
	if _, err := backend.Reconstruct(context.Background(), slice, plan, recon.Sinogram(sinogram, columns)); err != nil {
		log.Panic(err)
	}
	fmt.Printf("%.2f\n", slice[64*columns+64])
	// Output: 1.00
}
