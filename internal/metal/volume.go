// Package metal removes the streaks of metal, by bridging its shadow with the help of a prior image.
//
// A first reconstruction shows the metal. Its shadow in each view is bridged by straight lines, which gives a second.
// The one with fewer streaks is flattened into a prior. The shadow is then filled with the prior's projection, plus a straight
// line that meets the measurement on either side, and that gives a better prior. Last, the metal is put back into the slices.
package metal

import (
	"image"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
)

// Volume is a whole reconstruction on a grid that is small enough to keep.
type Volume struct {
	geometry.Grid
	Values []float32
}

// Level returns the value of the sample's own material: the usual one near to that below which a quarter of the attenuation lies.
// Noise in the air cancels in that sum.
func (v Volume) Level() float32 {
	const enough, share = 1 << 18, 0.25
	var some []float32
	var left float64
	for i := 0; i < len(v.Values); i += len(v.Values)/enough | 1 {
		some, left = append(some, v.Values[i]), left+float64(share*float64(v.Values[i]))
	}
	slices.Sort(some)
	at := slices.IndexFunc(some, func(value float32) bool {
		left -= float64(value)
		return left <= 0 && value > 0
	})
	if at < 0 {
		return 0
	}
	for range 4 {
		from, _ := slices.BinarySearch(some, 0.75*some[at])
		to, _ := slices.BinarySearch(some, 1.5*some[at])
		at = (from + to) / 2
	}
	return some[at]
}

// Shaded returns the share of the rays through the material that meet a voxel above a threshold, in the slices that have any.
func (v Volume) Shaded(level, threshold float32) float64 {
	var material, metal int
	for slice := range slices.Chunk(v.Values, v.Size*v.Size) {
		peaks := make([]float32, 2*v.Size) // of each row and column
		for i, value := range slice {
			row, column := i/v.Size, v.Size+i%v.Size
			peaks[row], peaks[column] = max(peaks[row], value), max(peaks[column], value)
		}
		if slices.Max(peaks) <= threshold {
			continue
		}
		for _, peak := range peaks {
			if peak > threshold {
				metal++
			}
			if peak > min(level/2, threshold) {
				material++
			}
		}
	}
	return float64(metal) / float64(max(material, 1))
}

// Threshold returns the value above which a voxel is metal, or 0 if nothing is. Metal is several times as dense as the
// material, stands clear of all else, stops much of the beam, and leaves most rays free, as a skull or a tube's wall does not.
func (v Volume) Threshold(level float32) float32 {
	const denser, ofPeak, gap, step, mostShaded, leastDepth = 3.5, 0.2, 1.4, 1.25, 0.5, 0.5
	peak := slices.Max(v.Values)
	for t := max(denser*level, ofPeak*peak); level > 0 && t*gap < peak; t *= step {
		if v.Shaded(level, t/gap) < mostShaded && v.deepest(t) > leastDepth {
			return t
		}
	}
	return 0
}

// deepest returns the most attenuation that the voxels above a threshold have along a row.
func (v Volume) deepest(threshold float32) (most float64) {
	for row := range slices.Chunk(v.Values, v.Size) {
		var sum float32
		for _, value := range row {
			if value > threshold {
				sum += value
			}
		}
		most = max(most, float64(sum)*v.Voxel)
	}
	return most
}

// Box returns the part of another grid that holds all voxels above a threshold, with a margin.
func (v Volume) Box(threshold float32, in geometry.Grid) (region image.Rectangle, height geometry.Span) {
	const margin = 1.5
	for i, value := range v.Values {
		if value > threshold {
			slice, row, column := float64(i/v.Size/v.Size), float64(i/v.Size%v.Size), float64(i%v.Size)
			k0, y0, x0 := in.Place(v.Point(slice-margin, row-margin, column-margin))
			k1, y1, x1 := in.Place(v.Point(slice+margin, row+margin, column+margin))
			region, height = region.Union(image.Rect(int(x0), int(y0), int(x1)+1, int(y1)+1)), height.Hull(geometry.Span{From: int(k0), To: int(k1) + 1})
		}
	}
	return region.Intersect(image.Rect(0, 0, in.Size, in.Size)), height.Intersect(geometry.Span{To: in.Height})
}

// nearMetal calls do for each slice's first voxel, with the marks of those that lie in or beside any above a threshold.
func (v Volume) nearMetal(threshold float32, do func(first int, near []bool)) {
	const apart = 2
	near := make([]bool, v.Size*v.Size)
	for first := 0; first < len(v.Values); first += len(near) {
		clear(near)
		for i, value := range v.Values[first:][:len(near)] {
			for row := -apart; value > threshold && row <= apart; row++ {
				for at := max(0, i+row*v.Size-apart); at <= min(i+row*v.Size+apart, len(near)-1); at++ {
					near[at] = true
				}
			}
		}
		do(first, near)
	}
}

// Fill stores an uncorrected volume, with the material in place of its metal.
func (v Volume) Fill(uncorrected Volume, level, threshold float32) {
	copy(v.Values, uncorrected.Values)
	uncorrected.nearMetal(threshold, func(first int, near []bool) {
		for i := range near {
			if near[i] {
				v.Values[first+i] = level
			}
		}
	})
}

// Flatten makes a prior of a volume: what is near to air or to the material becomes just that, so that no streak is left in those.
func (v Volume) Flatten(level float32) {
	const reach = 0.25 // of the level, which grows to twice that as the pull fades
	for i, value := range v.Values {
		nearest := level
		if value < level/2 {
			nearest, value = 0, max(value, 0)
		}
		off := value - nearest
		size := max(off, -off)
		v.Values[i] = nearest + float32(math.Copysign(float64(min(size, 2*max(size-float32(reach*level), 0))), float64(off)))
	}
}

// Roughness returns how much a volume varies over a few pixels, away from the metal of the uncorrected one.
// An edge counts for no more than a streak, or blurring would pass for a gain.
func (v Volume) Roughness(uncorrected Volume, level, threshold float32) (sum float64) {
	const edge = 0.1
	uncorrected.nearMetal(threshold, func(first int, near []bool) {
		slice := v.Values[first:]
		block := func(i int) float32 { return slice[i] + slice[i+1] + slice[i+v.Size] + slice[i+v.Size+1] }
		for i := 0; i+3*v.Size+3 < len(near); i++ {
			for _, next := range [2]int{i + 2, i + 2*v.Size} {
				if !near[i] && !near[next] {
					sum += min(math.Abs(float64(block(next)-block(i))), float64(4*edge*float64(level)))
				}
			}
		}
	})
	return sum
}

// integral returns that along the line through a point, by Joseph's method. The end slices stand in beyond the volume.
func (v Volume) integral(point, direction geometry.Vector) float64 {
	direction = direction.Unit()
	k, row, column := v.Place(point)
	from, way, strides := [3]float64{column, row, k}, [3]float64{direction[0] / v.Voxel, -direction[1] / v.Voxel, direction[2] / v.Spacing}, [2]int{1, v.Size}
	if math.Abs(way[1]) > math.Abs(way[0]) {
		from[0], from[1], way[0], way[1], strides = from[1], from[0], way[1], way[0], [2]int{v.Size, 1}
	}
	if math.Abs(way[0])*v.Voxel < 0.1 { // along the axis
		return 0
	}
	var sum float32
	aside, rise, pixels := way[1]/way[0], way[2]/way[0], v.Size*v.Size
	for i := range v.Size {
		across := from[1] + float64((float64(i)-from[0])*aside)
		if !(across >= 0 && across < float64(v.Size-1)) {
			continue
		}
		height := min(max(from[2]+float64((float64(i)-from[0])*rise), 0), float64(v.Height-1))
		at, share := i*strides[0]+int(across)*strides[1], float32(across-math.Floor(across))
		in := func(slice int) float32 {
			left, right := v.Values[slice*pixels+at], v.Values[slice*pixels+at+strides[1]]
			return left + float32(share*(right-left))
		}
		value := in(int(height))
		if up := float32(height - math.Floor(height)); up > 0 {
			value += float32(up * (in(int(height)+1) - value))
		}
		sum += value
	}
	return float64(sum) / math.Abs(way[0])
}
