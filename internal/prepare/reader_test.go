package prepare_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/sys/limits"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
)

const views, rows, columns = 11, 24, 6

// cube is a whole scan, by view, row and column.
type cube [views][rows][columns]float32

// rule is a made-up correction, as a stage and as what it does to one sample of a whole scan.
type rule struct {
	stage  prepare.Stage
	sample func(c *cube, view, row, column int) float32
}

// across adds a view that is far away, and counts one for each line.
func across(step int) rule {
	other := func(view int) int { return (view + step) % views }
	apply := func(_ context.Context, t prepare.Task) error {
		own, far := t.Src.Line(t.Rows.Start, t.View), t.Src.Line(t.Rows.Start, other(t.View))
		for k := range t.Dst {
			t.Dst[k] = own[k] + far[k]/2
		}
		t.Count(t.Rows.Start, 1)
		return nil
	}
	return rule{
		prepare.Stage{Apply: apply, Neighbours: func(view int) []int { return []int{other(view)} }, Counter: "lines"},
		func(c *cube, view, row, column int) float32 {
			return c[view][row][column] + c[other(view)][row][column]/2
		},
	}
}

// down subtracts the rows at some distance above and below.
func down(reach int) rule {
	above, below := func(row int) int { return max(0, row-reach) }, func(row int) int { return min(rows-1, row+reach) }
	apply := func(_ context.Context, t prepare.Task) error {
		for _, run := range t.Wanted {
			for row := run.Start; row < run.Stop; row++ {
				a, b := t.Src.Frame(t.View, stack.One(above(row))), t.Src.Frame(t.View, stack.One(below(row)))
				for k := range a {
					t.Dst[(row-t.Rows.Start)*columns+k] = a[k] - 2*b[k]
				}
			}
		}
		return nil
	}
	needs := func(start, stop int) (int, int) { return above(start), below(stop-1) + 1 }
	return rule{
		prepare.Stage{Unit: prepare.Frames, Apply: apply, Rows: needs, Costly: reach > 1},
		func(c *cube, view, row, column int) float32 {
			return c[view][above(row)][column] - 2*c[view][below(row)][column]
		},
	}
}

// backwards reverses a sinogram, through scratch space.
func backwards() rule {
	apply := func(_ context.Context, t prepare.Task) error {
		scratch, err := t.Scratch(len(t.Dst))
		copy(scratch, t.Src.Sinograms(t.Rows).Data)
		slices.Reverse(scratch)
		copy(t.Dst, scratch)
		return err
	}
	return rule{
		prepare.Stage{Unit: prepare.Sinograms, Apply: apply},
		func(c *cube, view, row, column int) float32 { return c[views-1-view][row][columns-1-column] },
	}
}

// levelled takes each column's last view off the others, in place. Before frames it must study its rows.
func levelled(studies bool) rule {
	study := func(_ context.Context, t prepare.Task) (prepare.Edit, error) {
		last := slices.Clone(t.Dst[(views-1)*columns:])
		t.Count(t.Rows.Start, views)
		return func(line []float32, view int) {
			for k := range line {
				line[k] -= last[k] + float32(view)
			}
		}, nil
	}
	stage := prepare.Stage{Study: study, Counter: "levelled"}
	if !studies {
		stage = prepare.Stage{Unit: prepare.Sinograms, InPlace: true, Counter: "lines", Apply: func(ctx context.Context, t prepare.Task) error {
			edit, err := study(ctx, t)
			for view := range views {
				edit(t.Dst[view*columns:][:columns], view)
			}
			return err
		}}
	}
	return rule{stage, func(c *cube, view, row, column int) float32 {
		return c[view][row][column] - (c[views-1][row][column] + float32(view))
	}}
}

func open(ctx context.Context, samples []float32, shape [3]int) (prepare.Input, error) {
	scan, err := input.OpenArrays(ctx, input.Arrays{Projections: array.Of(samples, shape)}, input.Options{})
	if err != nil {
		return prepare.Input{}, err
	}
	projections, err := subset.Probe(ctx, scan.Projections)
	return prepare.Input{Projections: projections}, err
}

// drawChain returns a scan, a chain, and what the chain makes of the whole scan.
func drawChain(t *rapid.T) (samples []float32, chain prepare.Chain, want cube) {
	for i := range views * rows * columns {
		samples = append(samples, float32(i*i%251))
		want[i/columns/rows][i/columns%rows][i%columns] = samples[i]
	}
	head := rapid.SliceOfN(rapid.SampledFrom([]rule{across(1), across(5), down(1), down(5)}), 0, 4).Draw(t, "head")
	tail := rapid.SliceOfN(rapid.SampledFrom([]rule{across(3), backwards(), levelled(false)}), 0, 3).Draw(t, "tail")
	if first := slices.IndexFunc(head, func(r rule) bool { return r.stage.Unit == prepare.Frames }); first >= 0 {
		if at := rapid.IntRange(-1, first).Draw(t, "study"); at >= 0 {
			head = slices.Insert(head, at, levelled(true))
		}
	}
	for _, r := range append(head, tail...) {
		before := want
		for i := range samples {
			view, row, column := i/columns/rows, i/columns%rows, i%columns
			want[view][row][column] = r.sample(&before, view, row, column)
		}
		chain = append(chain, r.stage)
	}
	return samples, chain, want
}

func TestAChainGivesTheWholeScansBitsInAnySlabs(t *testing.T) {
	dir, usedScratch := t.TempDir(), false
	rapid.Check(t, func(t *rapid.T) {
		samples, chain, want := drawChain(t)
		chosen := rapid.SliceOfNDistinct(rapid.IntRange(0, rows-1), 1, rows, rapid.ID).Draw(t, "rows")
		slices.Sort(chosen)
		if rapid.Bool().Draw(t, "all rows") {
			chosen = subset.Count(0, rows)
		}
		in, err := open(t.Context(), samples, [3]int{views, rows, columns})
		if err = errors.Join(err, chain.Check()); err != nil {
			t.Fatal(err)
		}
		budget := rapid.SampledFrom([]int64{1, 20 << 10, 1 << 30}).Draw(t, "budget")
		request := prepare.Request{
			Views: subset.Count(0, views), Rows: chosen, Columns: stack.Range{Stop: columns}, Chain: chain,
		}
		threads := rapid.IntRange(1, 5).Draw(t, "threads")
		reader := prepare.NewReader(in, request, limits.Resources{Threads: threads, Memory: budget})
		defer reader.Close()
		// Each slab is read with some rows around its own, as a cone's is.
		own := slices.Collect(stack.Range{Stop: len(chosen)}.Chunks(rapid.IntRange(1, 9).Draw(t, "height")))
		halo, slabs := rapid.IntRange(0, 2).Draw(t, "halo"), slices.Clone(own)
		for i, slab := range own {
			slabs[i] = stack.Range{Start: max(0, slab.Start-halo), Stop: min(len(chosen), slab.Stop+halo)}
		}
		folder := func(int64) (string, error) { usedScratch = true; return dir, nil }
		spare := rapid.SampledFrom([]int64{0, 2 << 10, 1 << 30}).Draw(t, "spare")
		room := prepare.Room{Spare: spare, Folder: folder, Teller: notice.Teller{Observer: notice.Silent{}}}
		if err := reader.Keep(t.Context(), slabs, room); err != nil {
			t.Fatal(err)
		}
		var space prepare.Space
		defer space.Free()
		counts, line := prepare.Counts{}, make([]float32, columns)
		for i, slab := range slabs {
			scan, found, err := reader.Read(t.Context(), &space, slab, own[i])
			if err != nil {
				t.Fatal(err)
			}
			counts.Add(found)
			for j := range views * slab.Len() {
				view, row := j%views, j/views
				scan.Samples.Row(line, view, row)
				if right := want[view][chosen[slab.Start+row]][:]; !slices.Equal(line, right) {
					t.Fatalf("view %d of row %d is %v, want %v", view, chosen[slab.Start+row], line, right)
				}
			}
		}
		counting := slices.DeleteFunc(slices.Clone(chain), func(s prepare.Stage) bool { return s.Counter == "" })
		if lines := int64(len(counting) * views * len(chosen)); counts["lines"]+counts["levelled"] != lines {
			t.Fatalf("the counts are %v, want %d in all", counts, lines)
		}
	})
	if !usedScratch {
		t.Error("no case went through a scratch file")
	}
}

func TestSinogramsCannotComeBeforeFrames(t *testing.T) {
	if (prepare.Chain{backwards().stage, down(1).stage}).Check() == nil {
		t.Error("the chain is accepted")
	}
}

func TestAirAndBin(t *testing.T) {
	ln2 := float32(math.Ln2)
	for name, c := range map[string]struct {
		stage     prepare.Stage
		shape     [3]int
		src, want []float32
	}{
		"air of attenuation": {
			prepare.Air{Columns: []int{0, 2}}.Stage(), [3]int{2, 1, 3},
			[]float32{1, 9, 3, 0, 5, 0}, []float32{-1, 7, 1, 0, 5, 0},
		},
		// Transmissions of 1, 1/4 and 1/4 have the mean 1/2.
		"air of intensity": {
			prepare.Air{Columns: []int{0, 1, 2}, Intensity: true}.Stage(), [3]int{1, 1, 3},
			[]float32{0, 2 * ln2, 2 * ln2}, []float32{-ln2, ln2, ln2},
		},
		"bin": {
			prepare.Bin{Step: 1, Width: 2, Rows: 2, Columns: 2}.Stage(), [3]int{1, 2, 5},
			[]float32{1, 2, 3, 4, 99, 5, 6, 7, 8, 99}, []float32{3.5, 5.5},
		},
		"crop with a step": {
			prepare.Bin{Start: 1, Step: 2, Width: 2, Rows: 1, Columns: 1}.Stage(), [3]int{1, 1, 5},
			[]float32{1, 2, 3, 4, 5}, []float32{2, 4},
		},
	} {
		in, err := open(t.Context(), c.src, c.shape)
		if err != nil {
			t.Fatal(err)
		}
		reader := prepare.NewReader(in, prepare.Request{
			Views: subset.Count(0, c.shape[0]), Rows: subset.Count(0, c.shape[1]), Columns: stack.Range{Stop: c.shape[2]},
			Chain: prepare.Chain{c.stage},
		}, limits.Grant(0, 0))
		var space prepare.Space
		scan, _, err := reader.Read(t.Context(), &space, stack.One(0), stack.One(0))
		near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-6 }
		if err != nil || !slices.EqualFunc(scan.Samples.Float32s(), c.want, near) {
			t.Errorf("%s: got %v, want %v: %v", name, scan.Samples.Float32s(), c.want, err)
		}
		space.Free()
		_ = reader.Close()
	}
}
