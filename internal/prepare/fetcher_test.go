package prepare_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

// compressed is a stack whose frames are each one chunk. It counts those that are decoded.
type compressed struct {
	stack.Stack
	decoded atomic.Int64
}

func (c *compressed) Info() stack.Info {
	info := c.Stack.Info()
	info.Chunk = [3]int{1, rows, columns}
	return info
}

func (c *compressed) Read(ctx context.Context, threads int, buf []byte, box stack.Box) (array.Array, error) {
	c.decoded.Add(int64(box[0].Len()))
	return c.Stack.Read(ctx, threads, buf, box)
}

func TestFetchedRunsHaveTheWholeScansBitsAndAreCountedAndDecodedOnce(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		samples, chain, want := drawChain(t)
		in, err := open(t.Context(), samples, [3]int{views, rows, columns})
		if err != nil {
			t.Fatal(err)
		}
		frames := &compressed{Stack: in.Projections.Stack}
		in.Projections = subset.Source{Stack: frames, Grain: frames.Info().Chunk}
		request := prepare.Request{Views: subset.Count(0, views), Rows: subset.Count(2, rows), Columns: stack.Range{Stop: columns}, Chain: chain}
		budget := rapid.SampledFrom([]int64{1, 1 << 30}).Draw(t, "budget")
		fetcher := prepare.NewFetcher(in, request, limits.Resources{Threads: rapid.IntRange(1, 3).Draw(t, "threads"), Memory: budget})
		defer fetcher.Close()
		// Each slab reads the views around its own, as a helix's does.
		var slabs, own []prepare.Part
		for some := range (stack.Range{Stop: views}).Chunks(rapid.IntRange(1, 4).Draw(t, "views")) {
			all := stack.Range{Start: 2, Stop: rows}
			own = append(own, prepare.Part{Views: some, Rows: all})
			slabs = append(slabs, prepare.Part{Views: stack.Range{Start: max(0, some.Start-5), Stop: min(views, some.Stop+5)}, Rows: all})
		}
		room := prepare.Room{Spare: budget, Idle: 1 << 20, Teller: notice.Teller{Observer: notice.Silent{}}}
		room.Folder = func(int64) (string, error) { return dir, nil }
		if err := fetcher.Keep(t.Context(), slabs, room); err != nil {
			t.Fatal(err)
		}
		var space prepare.Space
		defer space.Free()
		counts, line := prepare.Counts{}, make([]float32, columns)
		for i, slab := range slabs {
			fetch := fetcher.Slab(&space, slab.Rows, own[i], counts)
			for _, first := range []int{slab.Views.Start, slab.Views.Start + 2} { // runs may overlap
				scan, err := fetch(t.Context(), geometry.Span{From: first, To: slab.Views.Stop})
				if err != nil {
					t.Fatal(err)
				}
				for j := range (slab.Views.Stop - first) * slab.Rows.Len() {
					view, row := j/slab.Rows.Len(), j%slab.Rows.Len()
					if scan.Samples.Row(line, view, row); !slices.Equal(line, want[first+view][2+row][:]) {
						t.Fatalf("view %d of row %d is %v", first+view, 2+row, line)
					}
				}
			}
		}
		counting := slices.DeleteFunc(slices.Clone(chain), func(s prepare.Stage) bool { return s.Counter == "" })
		if lines := int64(len(counting) * views * (rows - 2)); counts["lines"]+counts["levelled"] != lines {
			t.Fatalf("the counts are %v, want %d in all", counts, lines)
		}
		// Sinograms are read as any slab is.
		onSinograms := func(s prepare.Stage) bool { return s.Unit == prepare.Sinograms || s.Study != nil }
		if !slices.ContainsFunc(chain, onSinograms) && frames.decoded.Load() != views {
			t.Fatalf("%d frames were decoded, of %d", frames.decoded.Load(), views)
		}
	})
}
