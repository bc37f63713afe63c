package trials

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/recon"
)

// binning returns how many columns TV's trials may take as one: so many that noise hides all the detail that is lost.
func (t *Trials) binning(i recon.Iteration) (bin int) {
	const leastColumns, hidden = 384, 1.15
	s := t.settings
	most := min(s.Columns, s.Size) / leastColumns
	if most < 2 || i.Inner == 0 || i.Support != nil || i.Thickness > 0 || s.VoxelSize != 0 {
		return 1
	}
	// The mean size of second differences is the same at any distance for noise, and grows for an object.
	bends := func(apart int) (sum float64) {
		for _, row := range t.rows {
			for line := range slices.Chunk(row.Sinogram, s.Columns) {
				for k := most; k < s.Columns-most; k++ {
					sum += math.Abs(float64((line[k-apart] - line[k]) + (line[k+apart] - line[k])))
				}
			}
		}
		return sum
	}
	bin = 1
	for noise := bends(1); bin < most && bends(bin+1) < hidden*noise; {
		bin++
	}
	return bin
}

// bestOfBinned is bestOf for TV at its own count, on binned columns. It uses up the trials' rows. The weight
// goes with the noise of a sample, which binning lowers by its root.
func (t *Trials) bestOfBinned(ctx context.Context, bin int, variants []recon.Iteration, weigh bool) (recon.Iteration, error) {
	own, root := variants[0], math.Sqrt(float64(bin))
	t.bin(bin)
	extent := own.Extent / bin
	if 4*extent > 5*t.settings.Columns { // it may reach as near to the source as a grid can, and its border is coarser now
		extent = max(t.settings.Size, extent-4)
	}
	for k := range variants {
		variants[k].Extent, variants[k].Weight = extent, own.Weight/root
	}
	best, err := t.bestOf(ctx, recon.TV, ladders[recon.TV].only(own.Count), variants, weigh)
	if own.Bounds = best.Bounds; weigh {
		own.Weight = best.Weight * root
	}
	return own, err
}

// bin averages the trials' columns, in place.
func (t *Trials) bin(bin int) {
	s := &t.settings
	columns, width := s.Columns, s.Columns/bin
	s.Trajectory = s.Trajectory.Sample(geometry.Sampling{Step: 1, Bin: bin, Count: width}, geometry.Sampling{Step: bin, Bin: 1, Count: 1})
	s.Columns, s.Size = width, s.Size/bin
	s.Region = image.Rectangle{}
	for n := range t.rows {
		row := &t.rows[n]
		for k := range len(s.Angles) * width {
			at, sum := k/width*columns+k%width*bin, float32(0)
			for _, sample := range row.Sinogram[at:][:bin] {
				sum += sample
			}
			row.Sinogram[k], row.Unmeasured[k] = sum/float32(bin), slices.Contains(row.Unmeasured[at:][:bin], true)
		}
		row.Sinogram, row.Unmeasured = row.Sinogram[:len(s.Angles)*width], row.Unmeasured[:len(s.Angles)*width]
	}
}
