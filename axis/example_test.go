package axis_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/tomogl/tomogl/axis"
	"github.com/tomogl/tomogl/recon"
)

// A rod stands 12 pixels from an axis that is projected on column 70.3.
func ExampleFind() {
	scan := axis.Scan{Columns: 128, Angles: recon.EvenAngles(180, math.Pi)}
	for _, angle := range scan.Angles {
		for column := range scan.Columns {
			t := float64(column) - 70.3 - 12*math.Sin(angle)
			scan.Sinograms = append(scan.Sinograms, float32(math.Exp(-t*t/50)))
		}
	}
	result, err := axis.Find(context.Background(), scan)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("center %.1f, doubtful %v\n", result.Center, result.Doubt != "")
	// Output: center 70.3, doubtful false
}
