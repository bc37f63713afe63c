package flats

import (
	"cmp"
	"context"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/lanes"
	"github.com/tomogl/tomogl/internal/measure/sample"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/cache"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// Fewest is the least number of flats that tells a beam's motion from noise.
const Fewest = 4

// bands are the fixed rows in which the beam is fitted, binned.
type bands struct {
	rows          []stack.Range
	bin           [2]int // rows and columns
	width, height int    // of one, after binning
}

func bandsOf(rows, columns int) (b bands) {
	const count, bandRows, bin, widest = 4, 24, 3, 256
	b.bin = [2]int{min(bin, rows), min(columns, max(bin, (columns+widest-1)/widest))}
	if b.rows = []stack.Range{{Stop: rows / b.bin[0] * b.bin[0]}}; rows > count*bandRows {
		b.rows = nil
		for _, middle := range sample.FixedRows(count, rows) {
			b.rows = append(b.rows, stack.Range{Start: middle - bandRows/2, Stop: middle + bandRows/2})
		}
	}
	b.width, b.height = columns/b.bin[1], b.rows[0].Len()/b.bin[0]
	return b
}

// read returns the image of each of some rising views: the means over its boxes.
func (b bands) read(ctx context.Context, from sample.Reader, views []int) ([][]float64, error) {
	images := make([][]float64, len(views))
	for i := range images {
		images[i] = make([]float64, len(b.rows)*b.height*b.width)
	}
	return images, from.EachBand(ctx, views, b.rows, func(view, band int, line func(int) []float32) {
		for row := range b.rows[band].Len() {
			sums := images[view][(band*b.height+row/b.bin[0])*b.width:]
			for k, x := range line(b.rows[band].Start + row)[:b.width*b.bin[1]] {
				sums[k/b.bin[1]] += float64(x) / float64(b.bin[0]*b.bin[1])
			}
		}
	})
}

// flat is one frame, as the only view that a reader takes.
type flat struct {
	sample.Reader
	frame []int
}

// ModelBeam returns each view's flat, or nil if the flats differ only by their noise. The input has at least [Fewest].
func ModelBeam(ctx context.Context, q notice.Teller, from sample.Reader) (*prepare.Beam, error) {
	const most, cacheShare = 64, 4
	_, rows, columns := from.Shape()
	groups, b := from.Input.Flats, bandsOf(rows, columns)
	from = sample.Reader{Input: from.Input.Averaged(cache.New(from.Resources.Memory/cacheShare), from.Resources), Resources: from.Resources, Dose: from.Dose}
	var flats []flat
	for _, group := range groups {
		against := sample.Reader{Input: from.Input, Resources: from.Resources}
		against.Input.Projections, against.Input.Flats = group.Frames, from.Input.Flats[:1]
		for _, frame := range group.Used() {
			flats = append(flats, flat{against, []int{frame}})
		}
	}
	flats = subset.Pick(flats, subset.Spread(most, len(flats)))
	var images [][]float64
	for _, f := range flats {
		image, err := b.read(ctx, f.Reader, f.frame)
		if err != nil {
			return nil, err
		}
		images = append(images, image[0])
	}
	weights, noise := components(images)
	if weights == nil {
		q.Notef("flat model: the %d flats differ only by their noise, so their mean serves every view", len(flats))
		return nil, nil
	}
	if err := sample.Afford(from.Resources, "the eigenflats", 2*4*int64((len(weights)+2)*rows)*int64(columns), "--flat-model mean"); err != nil {
		return nil, err
	}
	whole, err := sumFrames(ctx, flats, append(weights, noise))
	if err != nil {
		return nil, err
	}
	beam, small := &prepare.Beam{Eigenflats: slices.Clone(whole[:len(weights)]), Width: columns}, [][]float64{slices.Repeat([]float64{prepare.BeamLevel}, len(images[0]))}
	denoise(whole, columns)
	for _, own := range weights {
		small = append(small, sumOf(own, images))
	}
	beam.Coefficients, err = b.fit(ctx, q, from, small)
	return beam, err
}

// sumFrames returns the sum of some whole flats under each set of weights.
func sumFrames(ctx context.Context, flats []flat, weights [][]float64) (sums [][]float32, _ error) {
	_, rows, columns := flats[0].Shape()
	for range weights {
		sums = append(sums, make([]float32, rows*columns))
	}
	for band := range (stack.Range{Stop: rows}).Chunks(sample.FramesAtOnce(columns)) {
		for j, f := range flats {
			err := f.EachBand(ctx, f.frame, []stack.Range{band}, func(_, _ int, line func(int) []float32) {
				for k, sum := range sums {
					for row := band.Start; row < band.Stop; row++ {
						lanes.Best().AddScaled(sum[row*columns:][:columns], line(row), float32(weights[k][j]))
					}
				}
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return sums, nil
}

// fit returns the coefficients of some binned eigenflats in every view. A sample hides a broad eigenflat in one view,
// but hardly changes by the next. So their steps are fitted too, to the differences of the views.
func (b bands) fit(ctx context.Context, q notice.Teller, from sample.Reader, eigenflats [][]float64) ([][]float64, error) {
	const looks, batchViews, likeFlats, unknown = 48, 16, 1, 1e-3
	views, _, _ := from.Shape()
	looked := subset.Spread(looks, max(1, views-1))
	some, err := b.read(ctx, from, looked)
	for i := range looked {
		looked[i] = min(looked[i]+1, views-1)
	}
	differences, errNext := b.read(ctx, from, looked)
	if err = cmp.Or(err, errNext); err != nil {
		return nil, err
	}
	less := func(a, b []float64) []float64 { return sumOf([]float64{1, -1}, [][]float64{a, b}) }
	var pixels []feature
	for i, next := range differences {
		differences[i] = less(next, some[i])
	}
	for at := range some[0] {
		pixels = append(pixels, feature{at, 0})
	}
	air := findAir(eigenflats, some, b.width)
	ofViews, ofSteps := newFitter(eigenflats, some, featuresIn(air, b.width, b.height), likeFlats), newFitter(eigenflats, differences, pixels, unknown)
	coefficients, steps, last := make([][]float64, views), make([][]float64, views), some[0]
	for batch := range (stack.Range{Stop: views}).Chunks(batchViews) {
		images, err := b.read(ctx, from, subset.Count(batch.Start, batch.Stop))
		if images = slices.Insert(images, 0, last); err == nil {
			err = parallel.For(ctx, from.Resources.Threads, batch.Len(), func(_, i int) error {
				coefficients[batch.Start+i], steps[batch.Start+i] = ofViews.fit(images[i+1]), ofSteps.fit(less(images[i+1], images[i]))
				return nil
			})
		}
		if last = images[batch.Len()]; err != nil {
			return nil, err
		}
		q.Progress("fitting the flats", batch.Stop, views)
	}
	follow(coefficients, steps, ofViews, ofSteps)
	q.Notef("flat model: each view has its own flat, from %s; %.0f%% of the detector sees air", notice.Count(len(eigenflats)-1, "eigenflat"),
		100*float64(len(slices.DeleteFunc(air, func(isAir bool) bool { return !isAir })))/float64(len(some[0])))
	return coefficients, nil
}
