//go:build cgo && !darwin

package shaders

import (
	"context"

	"github.com/tomogl/tomogl/internal/arith/hierarchy"
	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// mergeSpace has the tables of a batch of boxes, and the merged views of each level.
type mergeSpace struct {
	shifts, terms, boxes, moves, poses, principals glctx.Buffer
	merged                                         []*glctx.Buffer
}

// box is Box in boxes.glsl.
type box struct {
	corner, extent [2]int32 // of its window
	first, end     [3]int32 // its voxels
	start, parent  int32
}

// batch is some boxes of the first level with all their parts, as the shaders take them.
type batch struct {
	levels     []batchLevel
	principals [][2]float32
}

type batchLevel struct {
	boxes            []box
	moves            []hierarchy.Move
	samples, threads int // in all, and the most that a box needs
}

func pair(a, b int) [2]int32 { return [2]int32{int32(a), int32(b)} }

// add adds a box, whose parent has that number among the boxes of the level before.
func (t *batch) add(views *hierarchy.Block, b *hierarchy.Box, level, parent int) {
	l := &t.levels[level]
	l.boxes, l.moves = append(l.boxes, box{
		corner: pair(b.Columns.From, b.Rows.From), extent: pair(b.Columns.Len(), b.Rows.Len()), start: int32(l.samples), parent: int32(parent),
		first: [3]int32{int32(b.Pixels.Min.X), int32(b.Pixels.Min.Y), int32(b.Slices.From)}, end: [3]int32{int32(b.Pixels.Max.X), int32(b.Pixels.Max.Y), int32(b.Slices.To)},
	}), append(l.moves, b.Moves...)
	l.samples += views.Levels[level].Merged() * b.Columns.Len() * b.Rows.Len()
	l.threads = max(l.threads, ceilDiv(b.Columns.Len(), mergeStrip)*b.Rows.Len())
	t.principals = append(t.principals, b.Principals...)
	for i := range b.Parts {
		t.add(views, &b.Parts[i], level+1, len(l.boxes)-1)
	}
}

// samples returns those of all levels.
func (t *batch) samples() (sum int) {
	for _, l := range t.levels {
		sum += l.samples
	}
	return sum
}

// merge takes a block of filtered views through the levels, after the last of them.
func (b *block) merge(ctx context.Context) error {
	h := b.Hierarchy
	views := &h.Blocks[b.views.From/h.Length]
	if b.views.To < views.To {
		return nil
	}
	glctx.Set(b.compute, &b.e.merging.poses, views.Views)
	for _, band := range b.bands {
		boxes := h.Divide(views, band.Rectangle, b.slices)
		if err := parallel.For(ctx, b.e.threads, len(boxes), func(_, i int) error { h.Complete(views, &boxes[i]); return nil }); err != nil {
			return err
		}
		for len(boxes) > 0 {
			t := batch{levels: make([]batchLevel, h.Levels)}
			for ; len(boxes) > 0 && t.samples() <= min(b.mergeBatch, b.updates/4) && len(t.levels[h.Levels-1].boxes) < glctx.MaxGroups/2; boxes = boxes[1:] {
				t.add(views, &boxes[0], 0, 0)
			}
			if err := b.descend(ctx, views, &t, band); err != nil {
				return err
			}
		}
	}
	return nil
}

// descend merges each level's views for a batch of boxes, and adds the last to a band's totals.
func (b *block) descend(ctx context.Context, views *hierarchy.Block, t *batch, band *band) error {
	q, s, columns, rows := b.compute, &b.e.merging, b.HeldColumns(), b.Rows(b.slices)
	from, parents := &b.e.samples, []box{{corner: pair(columns.From, rows.From), extent: pair(columns.Len(), rows.Len())}}
	all := glctx.Uniforms{"isFan": !b.IsCone()}
	q.Lap("")
	for level, l := range t.levels {
		if len(s.merged) == level {
			s.merged = append(s.merged, new(glctx.Buffer))
		}
		if 4*l.samples > b.e.context.Limits.StorageBlock {
			return glctx.ErrOutOfMemory
		}
		q.Reserve(s.merged[level], 4*l.samples)
		glctx.Set(q, &s.terms, views.Levels[level].Terms)
		glctx.Set(q, &s.boxes, append(parents, l.boxes...))
		glctx.Set(q, &s.moves, l.moves)
		all["firstBox"], all["termCount"], all["mergedViews"], all["isFirst"] = len(parents), len(views.Levels[level].Terms), views.Levels[level].Merged(), level == 0
		b.run("merge", [3]int{ceilDiv(l.threads, threads), len(l.boxes), 1}, all, &s.boxes, s.merged[level], from, &s.terms, &s.moves, &s.shifts)
		from, parents = s.merged[level], l.boxes
	}
	glctx.Set(q, &s.principals, t.principals)
	all["views"], all["size"], all["firstSlice"], all["middle"] = len(views.Views), b.Size, b.slices.From, b.Hierarchy.Middle
	all["bandCorner"], all["bandSize"] = [2]int{band.Min.X, band.Min.Y}, [2]int{band.Dx(), band.Dy()}
	all["isHelix"], all["hasHalfTurns"] = b.General != nil && b.General.Helix != nil, b.General != nil && b.General.HalfTurns
	const tiles = hierarchy.Side / 16
	b.run("merged", [3]int{tiles * tiles, len(parents), ceilDiv(min(b.count, hierarchy.Height), coneDepth)}, all,
		&s.boxes, from, &band.inside, &s.poses, &s.principals, &band.totals)
	q.Lap("backproject")
	return b.e.pace(ctx, q)
}
