package hdf5

import (
	"context"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// groupFrames is the length of the runs of frames by which mappings are looked up.
const groupFrames = 32

// groupMappings lists the mappings of each run of frames, so that a read of a few frames need not try them all.
func (v *virtual) groupMappings() {
	v.groups = make([][]int, (v.Shape[0]+groupFrames-1)/groupFrames)
	for i, m := range v.mappings {
		frames := m.to[0]
		for k := 0; k < frames.len(); {
			group := frames.index(k) / groupFrames
			v.groups[group] = append(v.groups[group], i)
			k = frames.below((group + 1) * groupFrames)
		}
	}
}

// mappingsNear returns, in their order, the numbers of the mappings that may give some of the frames.
func (v *virtual) mappingsNear(first, frames int) []int {
	near := slices.Concat(v.groups[first/groupFrames : (first+frames-1)/groupFrames+1]...)
	slices.Sort(near)
	return slices.Compact(near)
}

func (v *virtual) fill(ctx context.Context, threads int, dst array.Array, origin [3]int) error {
	for frame := origin[0]; frame < origin[0]+dst.Shape[0]; frame++ {
		if v.covered[frame] < v.usual {
			return v.unmapped(frame)
		}
	}
	if v.fillValue != nil {
		store.Set(dst, v.fillValue)
	}
	var reads []read
	for _, i := range v.mappingsNear(origin[0], dst.Shape[0]) {
		reads = v.mappings[i].appendReads(reads, dst, origin)
	}
	if v.overlaps { // the last mapping counts
		threads = 1
	}
	err := store.For(ctx, threads, len(reads), func(threads, i int) error { return reads[i](ctx, threads) })
	if err != nil {
		return fmt.Errorf("%s is a virtual dataset, and its source %w", v.Name, err)
	}
	return nil
}

// read fills a part of a virtual dataset from one source.
type read func(ctx context.Context, threads int) error

// appendReads appends a read for each run of frames that the mapping gives to dst.
func (m *mapping) appendReads(reads []read, dst array.Array, origin [3]int) []read {
	var first, stop, to, from, shape [3]int
	for axis, s := range m.to {
		first[axis], stop[axis] = s.below(origin[axis]), s.below(origin[axis]+dst.Shape[axis])
		if first[axis] == stop[axis] {
			return reads
		}
		shape[axis] = stop[axis] - first[axis]
	}
	for ; first[0] < stop[0]; first[0] += shape[0] {
		for axis, i := range first {
			to[axis], from[axis] = m.to[axis].index(i)-origin[axis], m.from[axis].index(i)
		}
		for shape[0] = 1; first[0]+shape[0] < stop[0]; shape[0]++ {
			i := first[0] + shape[0]
			if m.to[0].index(i) != origin[0]+to[0]+shape[0] || m.from[0].index(i) != from[0]+shape[0] {
				break
			}
		}
		part, at := store.Crop(dst, to, shape), from
		reads = append(reads, func(ctx context.Context, threads int) error {
			return m.source.Fill(ctx, threads, part, at)
		})
	}
	return reads
}
