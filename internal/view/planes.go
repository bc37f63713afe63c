package view

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// plane answers with one plane of each volume, in indices. A large one has only every few of its samples.
// Two volumes in one unit come with their difference, which is taken of all the samples.
func (v *volumes) plane(ctx context.Context, q request) (a answer, err error) {
	// The page asks for three at once, and each is held as it is stored and as float32.
	const shares, perSample, mostSamples = 12, 12, 1 << 24
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	shown, time := v.shown.Load(), *cmp.Or(q.Step, new(0))
	if v.values == nil || shown == nil || q.Axis < 0 || q.Axis > 2 || q.Index < 0 || q.Index >= shown.Shape[q.Axis] || time < 0 || time >= len(shown.Times) {
		return a, errors.New("there is no such plane")
	}
	resources, shape := v.settings.Resources(), shown.Shape
	within := slices.Delete([]int{0, 1, 2}, q.Axis, q.Axis+1)
	height, width := shape[within[0]], shape[within[1]]
	most, step := int(min(mostSamples, max(1, resources.Memory/shares/perSample))), 1
	thinned := func(n int) int { return (n + step - 1) / step }
	for thinned(width)*thinned(height) > most {
		step++
	}
	// read returns some rows and columns of each volume's plane.
	read := func(rows, columns setting.Span) (planes [][]float32, err error) {
		var indices [3][]int
		indices[q.Axis], indices[within[0]], indices[within[1]] = []int{q.Index}, rows.Indices(), columns.Indices()
		for _, volume := range v.values {
			source, err := subset.Probe(ctx, stack.Part{Stack: volume, Images: stack.Range{Start: time * shape[0], Stop: (time + 1) * shape[0]}})
			if err != nil {
				return nil, err
			}
			samples, err := source.Float32s(ctx, indices, resources.Threads, resources.Memory/shares)
			if err != nil {
				return nil, err
			}
			planes = append(planes, samples)
		}
		return planes, nil
	}
	planes, err := read(setting.Span{Stop: height, Step: step}, setting.Span{Stop: width, Step: step})
	if err != nil {
		return a, err
	}
	if len(planes) == 2 && v.unlike == "" {
		d := &planeDifference{Samples: width * height, width: width, step: step, blocks: make([]float32, len(planes[0]))}
		for top, band := 0, max(1, most/width); top < height; top += band {
			pair := planes
			if step > 1 {
				if pair, err = read(setting.Span{Start: top, Stop: min(top+band, height), Step: 1}, setting.Span{Stop: width, Step: 1}); err != nil {
					return a, err
				}
			}
			d.add(top, pair[0], pair[1])
		}
		a.Facts, planes = d, append(planes, d.blocks)
	}
	for _, samples := range planes {
		a.Pictures = append(a.Pictures, picture{thinned(width), thinned(height), [2]float64{}, [2]float64{float64(step), float64(step)}, samples})
	}
	return a, nil
}

// planeDifference is A less B in a plane.
type planeDifference struct {
	Samples   int     `json:"samples"`
	Differing int     `json:"differing"`
	Largest   float64 `json:"largest"` // of those that are finite
	At        [2]int  `json:"at"`      // the column and the row of the largest

	width, step int
	// blocks has the difference that is furthest from 0 in each square of step samples a side.
	blocks []float32
}

// add takes in whole rows, from top on.
func (d *planeDifference) add(top int, a, b []float32) {
	across := (d.width + d.step - 1) / d.step
	for i := range a {
		if math.Float32bits(a[i]) == math.Float32bits(b[i]) {
			continue
		}
		x, y, difference := i%d.width, top+i/d.width, a[i]-b[i]
		size, block := math.Abs(float64(difference)), &d.blocks[y/d.step*across+x/d.step]
		if d.Differing++; d.Differing == 1 {
			d.At = [2]int{x, y}
		}
		if size > d.Largest && !math.IsInf(size, 0) {
			d.Largest, d.At = size, [2]int{x, y}
		}
		if size > math.Abs(float64(*block)) || math.IsNaN(size) {
			*block = difference
		}
	}
}
