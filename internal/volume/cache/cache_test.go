package cache_test

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/cache"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

var shape = [3]int{9, 12, 7}

// counting is a stack whose samples spell their indices.
type counting struct{ reads int }

func (*counting) Info() stack.Info {
	return stack.Info{Type: array.Float32, Shape: shape, Dims: 3, Chunk: [3]int{1, 4, 7}}
}

func (*counting) Close() error { return nil }

func spell(box stack.Box, i int) float32 {
	n := box.Shape()
	return float32((box[0].Start+i/n[2]/n[1])*10000 + (box[1].Start+i/n[2]%n[1])*100 + box[2].Start + i%n[2])
}

func (c *counting) Read(_ context.Context, _ int, buf []byte, box stack.Box) (array.Array, error) {
	c.reads++
	for i := range box.Len() {
		mem.Cast[float32](buf)[i] = spell(box, i)
	}
	return array.New(buf, array.Float32, box.Shape()), nil
}

func TestAnyBoxIsReadRightAndOnlyOnceIfThereIsRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, limit := range []int64{0, 3000, 1 << 20} {
		stored := &counting{}
		cached := cache.New(limit).Wrap(stored)
		for range 300 {
			var box stack.Box
			for axis, n := range shape {
				box[axis].Start = random.IntN(n) * random.IntN(2)
				box[axis].Stop = n - random.IntN(n-box[axis].Start)*random.IntN(2)
			}
			for again := range 2 {
				before := stored.reads
				read, err := cached.Read(t.Context(), 1, mem.Aligned[byte](4*box.Len()), box)
				if err != nil || again == 1 && limit == 1<<20 && stored.reads != before {
					t.Fatalf("%v is read again, or fails: %v", box, err)
				}
				for i, got := range read.Float32s() {
					if got != spell(box, i) {
						t.Fatalf("within %d bytes, sample %d of %v is %g", limit, i, box, got)
					}
				}
			}
		}
	}
}
