package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

const (
	mostVoxels = 1 << 18
	mostSlices = 1 << 10
	bins       = 110
)

// Voxels is an even sample of a volume, for its histogram. Each slice has its own
// places in it, so the order in which slices come does not matter.
type Voxels struct {
	// Remark is added to the histogram's caption.
	Remark string
	// Masked is the value of a voxel outside the mask.
	Masked float32

	values   []float32
	stride   int // every stride-th slice is sampled
	perSlice int
	whole    bool // every voxel is in the sample
}

// NewVoxels returns the empty sample of a volume with that many slices, of that many pixels.
func NewVoxels(count, pixels int) *Voxels {
	v := &Voxels{stride: (count + mostSlices - 1) / mostSlices}
	sampled := (count + v.stride - 1) / v.stride
	v.perSlice = min(pixels, mostVoxels/sampled)
	v.values, v.whole = make([]float32, sampled*v.perSlice), v.stride == 1 && v.perSlice == pixels
	return v
}

// Memory returns the bytes that the sample holds.
func (v *Voxels) Memory() int64 { return 4 * int64(len(v.values)) }

// Add samples the slice at a position in the volume.
func (v *Voxels) Add(position int, slice []float32) {
	if position%v.stride != 0 {
		return
	}
	first := position / v.stride * v.perSlice
	for i := range v.perSlice {
		// One voxel of each stretch, at a scattered place: a fixed step could fall into step with the rows.
		start, stop := i*len(slice)/v.perSlice, (i+1)*len(slice)/v.perSlice
		scatter := uint64(uint32(first+i) * 0x9e3779b9)
		v.values[first+i] = slice[start+int(scatter*uint64(stop-start)>>32)]
	}
}

// counted leaves out the mask's value, since so many have it that they would dwarf the rest.
func (v *Voxels) counted(value float32) bool { return value != v.Masked && finite(value) }

// reach returns the range of the values, without outliers so far out that they would squeeze the rest.
func (v *Voxels) reach() (low, high float64) {
	const enough, outliers = 1 << 13, 1000
	var some []float32
	least, most := float32(math.MaxFloat32), float32(-math.MaxFloat32)
	step := len(v.values)/enough | 1
	for i, value := range v.values {
		if v.counted(value) {
			if least, most = min(least, value), max(most, value); i%step == 0 || some == nil {
				some = append(some, value)
			}
		}
	}
	if some == nil {
		return 0, 0
	}
	slices.Sort(some)
	low, high = float64(some[len(some)/outliers]), float64(some[len(some)-1-len(some)/outliers])
	return max(float64(least), low-(high-low)), min(float64(most), high+(high-low))
}

// count returns the voxels in each bin of a scale, and those that are off it.
func (v *Voxels) count(x scale) (counts [bins]int, inside, beyond int) {
	for _, value := range v.values {
		switch share := (float64(value) - x.low) / (x.high - x.low); {
		case !v.counted(value):
		case share < 0 || share > 1:
			beyond++
		default:
			counts[min(bins-1, int(share*bins))]++
			inside++
		}
	}
	return counts, inside, beyond
}

func (v *Voxels) chart(unit string) *chart {
	low, high := v.reach()
	c := &chart{ID: "histogram", Title: "Histogram of the volume", X: across("attenuation ("+unit+")", low, high)}
	counts, inside, beyond := v.count(c.X)
	const floor = -0.3 // below the logarithm of one voxel
	c.Y = upward("voxels counted", floor, math.Log10(float64(max(10, slices.Max(counts[:]))))+0.2)
	c.Y.Ticks = nil
	for decade := 1; math.Log10(float64(decade)) <= c.Y.high; decade *= 10 {
		c.Y.addTick(math.Log10(float64(decade)), strconv.Itoa(decade))
	}
	edge := func(bin int) float64 { return c.X.low + (c.X.high-c.X.low)*float64(bin)/bins }
	outline := [][2]float64{{edge(0), floor}}
	for bin, n := range counts {
		height := math.Log10(float64(n))
		outline = append(outline, [2]float64{edge(bin), height}, [2]float64{edge(bin + 1), height})
	}
	c.Area = c.path(append(outline, [2]float64{edge(bins), floor})...)
	c.Caption = fmt.Sprintf("An even sample of %d voxels", inside+beyond)
	if v.whole {
		c.Caption = fmt.Sprintf("All %d voxels", inside+beyond)
	}
	if c.Caption += fmt.Sprintf(", without those that are exactly %g, as masked ones are.", v.Masked); beyond > 0 {
		c.Caption += fmt.Sprintf(" Off the scale: %d.", beyond)
	}
	c.Caption += " " + v.Remark
	return c
}
