package audit

import (
	"slices"

	"github.com/tomogl/tomogl/recon"
)

// Zeros counts the samples of a row's lines that are not above the dark.
type Zeros struct {
	lines int
	// By column: all of those, and those that lie in a shadow.
	all, shaded []int
}

// Add takes a line of intensities, of some row of a scan.
func (z *Zeros) Add(line []float32, scan recon.Scan, row int) {
	const dim = 0.03 // of the brightest
	if z.all == nil {
		z.all, z.shaded = make([]int, len(line)), make([]int, len(line))
	}
	light, brightest := slices.Clone(line), float32(0)
	for k := 0; scan.Dark != nil && k < len(light); k++ {
		light[k] -= scan.Dark[row*len(line)+k]
	}
	for _, value := range light {
		if value > brightest {
			brightest = value
		}
	}
	z.lines++
	for k := 1; k < len(light)-1 && brightest > 0; k++ {
		if !(light[k] > 0) {
			z.all[k]++
		}
		if light[k] <= 0 && min(light[k-1], light[k+1]) < dim*brightest {
			z.shaded[k]++
		}
	}
}

// Starved reports whether most are rays that nothing got through. Unlike dead pixels, those lie in a shadow, and in columns that work at other times.
func (z *Zeros) Starved() bool {
	var all, starved int
	for k, n := range z.all {
		if all += n; n < z.lines {
			starved += z.shaded[k]
		}
	}
	return 2*starved > all
}
