package subset_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/subset"
	"github.com/tomogl/tomogl/internal/volume/unpack"
)

// chunked is a stack whose samples are their own indices. It counts how often each chunk is decoded.
type chunked struct {
	shape, chunk, order [3]int
	mutex               sync.Mutex
	decoded             map[[3]int]int
}

func value(i, j, k int) float32 { return float32(i*10000 + j*100 + k) }

func (c *chunked) Close() error { return nil }

func (c *chunked) Info() stack.Info {
	return stack.Info{Type: array.Float32, Shape: c.shape, Dims: 3, Chunk: c.chunk}
}

func (c *chunked) Read(_ context.Context, _ int, buf []byte, box stack.Box) (array.Array, error) {
	var samples []float32
	touched := map[[3]int]bool{}
	for i := box[0].Start; i < box[0].Stop; i++ {
		for j := box[1].Start; j < box[1].Stop; j++ {
			for k := box[2].Start; k < box[2].Stop; k++ {
				samples = append(samples, value(i, j, k))
				touched[[3]int{i / c.chunk[0], j / c.chunk[1], k / c.chunk[2]}] = true
			}
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for chunk := range touched {
		c.decoded[chunk]++
	}
	shape := box.Shape()
	// Both orders in use are their own inverses.
	dst := array.New(buf, array.Float32, [3]int{shape[c.order[0]], shape[c.order[1]], shape[c.order[2]]}).Permute(c.order)
	array.Copy(dst, array.Of(samples, shape))
	return dst, nil
}

func drawSubset(t *rapid.T) (*chunked, *subset.Subset, []float32) {
	c := &chunked{decoded: map[[3]int]int{}, order: rapid.SampledFrom([][3]int{{0, 1, 2}, {2, 1, 0}}).Draw(t, "order")}
	var indices [3][]int
	for axis := range indices {
		c.shape[axis] = rapid.IntRange(1, 20).Draw(t, "length")
		c.chunk[axis] = rapid.IntRange(1, c.shape[axis]).Draw(t, "chunk")
		indices[axis] = rapid.SliceOfNDistinct(rapid.IntRange(0, c.shape[axis]-1), 1, c.shape[axis], rapid.ID).Draw(t, "indices")
		slices.Sort(indices[axis])
	}
	var want []float32
	for _, i := range indices[0] {
		for _, j := range indices[1] {
			for _, k := range indices[2] {
				want = append(want, value(i, j, k))
			}
		}
	}
	scratch := rapid.SampledFrom([]int64{1, 1 << 30}).Draw(t, "scratch")
	return c, subset.New(subset.Source{Stack: c, Grain: c.chunk}, indices, 4, scratch), want
}

func readAll(t *rapid.T, s stack.Stack) []float32 {
	box := stack.Whole(s.Info().Shape)
	a, err := s.Read(t.Context(), 0, make([]byte, 4*box.Len()), box)
	if err != nil {
		t.Fatal(err)
	}
	return a.Float32s()
}

func TestAnyIndicesAreReadWithEachChunkDecodedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, s, want := drawSubset(t)
		if got := readAll(t, s); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		for chunk, times := range c.decoded {
			if times > 1 {
				t.Fatalf("chunk %v was decoded %d times", chunk, times)
			}
		}
	})
}

func TestUnpackedCopiesAreEqualAndNeverDecodeAgain(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		c, s, want := drawSubset(t)
		inMemory, err := unpack.ToMemory(t.Context(), 2, s)
		if err != nil {
			t.Fatal(err)
		}
		defer inMemory.Close()
		inFile, err := unpack.ToFile(t.Context(), 2, s, dir, rapid.Int64Range(1, 20000).Draw(t, "budget"), func(int64) {})
		if err != nil {
			t.Fatal(err)
		}
		defer inFile.Close()
		clear(c.decoded)
		if !slices.Equal(readAll(t, inMemory), want) || !slices.Equal(readAll(t, inFile), want) || len(c.decoded) > 0 {
			t.Fatalf("a copy differs, or read %d chunks of the original", len(c.decoded))
		}
	})
}

func TestRepeatsCountsTheChunksThatSlabsShare(t *testing.T) {
	for chunk, want := range map[int]float64{1: 1, 8: 1, 16: 2, 64: 8} {
		c := &chunked{shape: [3]int{1, 64, 1}, chunk: [3]int{1, chunk, 1}}
		s := subset.New(subset.Source{Stack: c, Grain: c.chunk}, [3][]int{{0}, subset.Count(0, 64), {0}}, 4, 1)
		if got := s.Repeats([]int{8, 16, 24, 32, 40, 48, 56, 64}); got != want {
			t.Errorf("chunks of %d rows in slabs of 8: %g repeats, want %g", chunk, got, want)
		}
	}
}
