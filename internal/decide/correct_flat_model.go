package decide

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/arith/linear"
	"github.com/tomogl/tomogl/internal/decide/eigenflat"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/sys/parallel"
	"github.com/tomogl/tomogl/internal/volume/cache"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// fewestFlats is the least number that tells a beam's motion from noise.
const fewestFlats = 4

func init() {
	register(setting.FlatModel.Row, correction{
		check: func(q inquiry) error {
			if q.scan.FlatsOfSteps {
				return errors.New("--flat-model dynamic needs flats that serve every step, and each has its own: leave it out")
			}
			return nil
		},
		stage: func(_ inquiry, r *Recipe) (prepare.Stage, error) {
			beam, views, first := r.signal.beam, r.Selection.Views, r.readColumns().Start
			if beam == nil {
				return prepare.Stage{}, nil
			}
			// Only a stage on frames knows the detector's rows.
			return prepare.Stage{Unit: prepare.Frames, Apply: func(_ context.Context, t prepare.Task) error {
				for _, run := range t.Wanted {
					for row := run.Start; row < run.Stop; row++ {
						line := t.Dst[(row-t.Rows.Start)*t.Src.Columns:][:t.Src.Columns]
						copy(line, t.Src.Line(row, t.View))
						beam.remove(line, views[t.View], row, first)
					}
				}
				return nil
			}}, nil
		},
	})
}

// movingBeam is how each view's flat differs from the mean, as attenuation. A nil one does not.
type movingBeam struct {
	eigenflats   [][]float32 // whole frames
	width        int
	coefficients [][]float64 // of each view: a level, and one for each eigenflat
}

// remove takes a view's difference off a line that starts at some column.
func (b *movingBeam) remove(line []float32, view, row, first int) {
	if b == nil {
		return
	}
	level := float32(b.coefficients[view][0] * beamLevel)
	for k := range line {
		line[k] -= level
	}
	for i, image := range b.eigenflats {
		share := float32(b.coefficients[view][i+1])
		for k, x := range image[row*b.width+first:][:len(line)] {
			line[k] -= float32(share * x)
		}
	}
}

// memory returns the bytes that it holds.
func (b *movingBeam) memory() int64 {
	if b == nil {
		return 0
	}
	return 4 * int64(len(b.eigenflats)) * int64(len(b.eigenflats[0]))
}

// beamLevel is the attenuation of the even image that joins the eigenflats, for a beam that fades.
const beamLevel = 0.02

// beamSampler reads the binned bands of rows in which the beam is fitted.
type beamSampler struct {
	prepare.Normaliser
	threads, columns int
	bands            []stack.Range
	bin              [2]int // rows and columns
}

func newBeamSampler(q inquiry, in prepare.Input, kept *cache.Cache) beamSampler {
	const bands, bandRows, bin, widest = 4, 24, 3, 256
	_, rows, columns := q.shape()
	b := beamSampler{Normaliser: prepare.NewNormaliser(in, kept, q.resources), threads: q.resources.Threads, columns: columns}
	b.bin = [2]int{min(bin, rows), min(columns, max(bin, (columns+widest-1)/widest))}
	if b.bands = []stack.Range{{Stop: rows / b.bin[0] * b.bin[0]}}; rows > bands*bandRows {
		b.bands = nil
		for _, middle := range fixedRows(bands, rows) {
			b.bands = append(b.bands, stack.Range{Start: middle - bandRows/2, Stop: middle + bandRows/2})
		}
	}
	return b
}

// read returns the image of each of some frames.
func (b beamSampler) read(ctx context.Context, frames stack.Stack, some stack.Range) ([][]float64, error) {
	var buffer mem.Buffer
	defer buffer.Free()
	images, width := make([][]float64, some.Len()), b.columns/b.bin[1]
	for _, band := range b.bands {
		lines, _, err := b.Read(ctx, b.threads, &buffer, frames, some, band)
		if err != nil {
			return nil, err
		}
		for i := range images {
			images[i] = append(images[i], binned(lines, i, b.bin, width)...)
		}
	}
	return images, nil
}

// binned returns the means over boxes of some rows and columns in a view, so many to a row.
func binned(lines prepare.Block, view int, bin [2]int, width int) []float64 {
	image := make([]float64, lines.Rows.Len()/bin[0]*width)
	for row := range len(image) / width * bin[0] {
		sums := image[row/bin[0]*width:][:width]
		for k, x := range lines.Line(row, view)[:width*bin[1]] {
			sums[k/bin[1]] += float64(x)
		}
	}
	for k := range image {
		image[k] /= float64(bin[0] * bin[1])
	}
	return image
}

// modelBeam returns each view's flat if the settings ask for that, and otherwise warns of flats that move.
func modelBeam(ctx context.Context, q inquiry, in prepare.Input, dose prepare.Dose) (*movingBeam, error) {
	const most, cacheShare = 64, 4
	if setting.FlatModel.AtPreset(q.given) {
		return nil, warnOfMovingFlats(ctx, q, in)
	}
	type flat struct {
		stack.Stack
		frame int
	}
	var flats []flat
	for _, group := range in.Flats {
		for _, frame := range group.Used() {
			flats = append(flats, flat{group.Frames, frame})
		}
	}
	if len(flats) < fewestFlats {
		return nil, fmt.Errorf("--flat-model dynamic learns the beam's motion from the flats, and %s has %s in use: give it at least %d, "+
			"and better 20, or try --air", q.scan.Name, notice.Count(len(flats), "flat"), fewestFlats)
	}
	flats = pick(flats, subset.Spread(most, len(flats)))
	against, kept := in, cache.New(q.resources.Memory/cacheShare)
	against.Flats = in.Flats[:1]
	ofFlats := newBeamSampler(q, against, kept)
	var images [][]float64
	for _, f := range flats {
		image, err := ofFlats.read(ctx, f, stack.One(f.frame))
		if err != nil {
			return nil, err
		}
		images = append(images, image[0])
	}
	weights, noise := eigenflat.Components(images)
	if weights == nil {
		q.Notef("flat model: the %d flats differ only by their noise, so their mean serves every view", len(flats))
		return nil, nil
	}
	_, rows, columns := q.shape()
	if err := afford(q.resources, "the eigenflats", 2*4*int64((len(weights)+2)*rows)*int64(columns), "--flat-model mean"); err != nil {
		return nil, err
	}
	// The last is the one of noise.
	whole, small := make([][]float32, len(weights)+1), [][]float64{slices.Repeat([]float64{beamLevel}, len(images[0]))}
	for k, own := range append(weights, noise) {
		whole[k], small = make([]float32, rows*columns), append(small, eigenflat.Sum(own, images))
	}
	var buffer mem.Buffer
	defer buffer.Free()
	for band := range (stack.Range{Stop: rows}).Chunks(framesAtOnce(columns)) {
		for j, f := range flats {
			lines, _, err := ofFlats.Read(ctx, q.resources.Threads, &buffer, f, stack.One(f.frame), band)
			for k := 0; err == nil && k < len(whole); k++ {
				share := float32(append(weights, noise)[k][j])
				for row := range band.Len() {
					sums := whole[k][(band.Start+row)*columns:]
					for i, x := range lines.Line(row, 0) {
						sums[i] += float32(share * x)
					}
				}
			}
			if err != nil {
				return nil, err
			}
		}
	}
	beam := &movingBeam{eigenflats: slices.Clone(whole[:len(weights)]), width: columns}
	eigenflat.Denoise(whole, columns)
	var err error
	beam.coefficients, err = fitBeam(ctx, q, newBeamSampler(q, in, kept), in.Projections, dose, small[:len(small)-1])
	return beam, err
}

// fitBeam returns the coefficients of some binned eigenflats in every view.
func fitBeam(ctx context.Context, q inquiry, b beamSampler, frames stack.Stack, dose prepare.Dose, eigenflats [][]float64) ([][]float64, error) {
	const looks, batchViews = 48, 16
	views, _, _ := q.shape()
	read := func(some stack.Range) ([][]float64, error) {
		images, err := b.read(ctx, frames, some)
		for i := 0; dose != nil && i < len(images); i++ {
			for k := range images[i] {
				images[i][k] -= float64(dose[some.Start+i])
			}
		}
		return images, err
	}
	var some [][]float64
	for _, view := range subset.Spread(looks, views) {
		images, err := read(stack.One(view))
		if err != nil {
			return nil, err
		}
		some = append(some, images[0])
	}
	fitter := eigenflat.NewFitter(eigenflats, some, b.columns/b.bin[1], b.bands[0].Len()/b.bin[0])
	coefficients := make([][]float64, views)
	for batch := range (stack.Range{Stop: views}).Chunks(batchViews) {
		images, err := read(batch)
		if err == nil {
			err = parallel.For(ctx, b.threads, batch.Len(), func(_, i int) error {
				coefficients[batch.Start+i] = fitter.Fit(images[i])
				return nil
			})
		}
		if err != nil {
			return nil, err
		}
		q.Progress("fitting the flats", batch.Stop, views)
	}
	q.Notef("flat model: each view has its own flat, from %s; %.0f%% of the detector sees air",
		notice.Count(len(eigenflats)-1, "eigenflat"), 100*float64(fitter.Air)/float64(len(some[0])))
	return coefficients, nil
}

// warnOfMovingFlats warns if the first flats differ in a pattern that stands out from their noise.
func warnOfMovingFlats(ctx context.Context, q inquiry, in prepare.Input) error {
	const most, rows, bin, visible = 12, 5, 2, 0.005
	_, height, columns := q.shape()
	if in.Flats == nil || len(in.Flats[0].Used()) < fewestFlats || columns < 8*bin || setting.FlatModel.Given(q.given) {
		return nil
	}
	used := in.Flats[0].Used()
	read, err := readSome(ctx, q, in.Flats[0].Frames, [3][]int{pick(used, subset.Spread(most, len(used))), fixedRows(rows, height), subset.Count(0, columns/bin*bin)})
	if err != nil {
		return err
	}
	samples, size := read.Float32s(), read.Shape[1]*read.Shape[2]/bin
	sums, mean := make([]float64, len(samples)/bin), make([]float64, size)
	for i, x := range samples {
		sums[i/bin], mean[i/bin%size] = sums[i/bin]+float64(x), mean[i/bin%size]+float64(x)/float64(read.Shape[0])
	}
	var changes [][]float64
	for frame := range slices.Chunk(sums, size) {
		for k := range frame {
			if frame[k] /= mean[k]; !(math.Abs(frame[k]-1) < 0.5) {
				frame[k] = 1
			}
		}
		// What is even along a row hardly shows in a slice.
		var change []float64
		for row := range slices.Chunk(frame, columns/bin) {
			_, rest := linear.Fit(row, slices.Repeat([]float64{1}, len(row)))
			change = append(change, rest...)
		}
		changes = append(changes, withoutSpots(change))
	}
	weights, _ := eigenflat.Components(changes)
	var squares float64
	for _, own := range weights {
		squares += linear.Dot(eigenflat.Sum(own, changes), eigenflat.Sum(own, changes)) / float64(size)
	}
	if squares > visible*visible {
		q.Warnf(notice.MovingFlats, "the beam moves: the flats differ in a pattern of %.2g%%, which their mean leaves in the views "+
			"as streaks and rings: give --flat-model dynamic", 100*math.Sqrt(squares))
	}
	return nil
}

// withoutSpots zeroes the few values that are far larger than the rest, as zingers are.
func withoutSpots(values []float64) []float64 {
	const usual, far = 0.95, 3
	sizes := make([]float64, len(values))
	for k, value := range values {
		sizes[k] = math.Abs(value)
	}
	slices.Sort(sizes)
	for k, value := range values {
		if math.Abs(value) > far*sizes[int(usual*float64(len(sizes)))] {
			values[k] = 0
		}
	}
	return values
}
