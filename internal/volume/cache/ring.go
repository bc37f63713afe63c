package cache

import (
	"context"
	"sync"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Ring is the stack that keeps some rows of the latest images that were read from another, so that a window
// which slides along them reads each once.
type Ring struct {
	stack.Stack
	rows   stack.Range
	images int

	mutex  sync.Mutex
	buffer mem.Buffer
	held   []int32 // for each line, its image plus 1
}

// NewRing returns the ring for a window of so many images. It holds no memory until it is read.
func NewRing(s stack.Stack, window int, rows stack.Range) *Ring {
	info := s.Info()
	return &Ring{Stack: s, rows: rows, images: min(info.Shape[0], window+2*(info.Chunk[0]-1))}
}

// Memory returns the most bytes that it takes: for its lines, and for those on their way in.
func (r *Ring) Memory() int64 {
	info := r.Info()
	return 2 * int64(r.images*r.rows.Len()) * int64(info.Shape[2]*info.Type.Size()+4)
}

// Read implements [stack.Stack].
func (r *Ring) Read(ctx context.Context, threads int, buf []byte, box stack.Box) (array.Array, error) {
	info := r.Info()
	if box.Len() == 0 || !r.rows.Covers(box[1]) {
		return r.Stack.Read(ctx, threads, buf, box)
	}
	dst, missing := array.New(buf, info.Type, box.Shape()), stack.Range{Start: box[0].Stop}
	err := r.each(box[0], box[1], func(image int, lines array.Array, held []int32) {
		for _, has := range held {
			if int(has) != image+1 {
				missing = stack.Range{Start: min(missing.Start, image), Stop: image + 1}
				return
			}
		}
		array.Copy(dst.Slice(0, image-box[0].Start, image-box[0].Start+1, 1), lines.Slice(2, box[2].Start, box[2].Stop, 1))
	})
	if err != nil || missing.Stop == 0 {
		return dst, err
	}
	chunk := info.Chunk[0]
	whole := stack.Box{{Start: missing.Start / chunk * chunk, Stop: min(info.Shape[0], (missing.Stop+chunk-1)/chunk*chunk)}, box[1], {Stop: info.Shape[2]}}
	var space mem.Buffer
	defer space.Free()
	data, err := space.Bytes(whole.Len() * info.Type.Size())
	if err != nil {
		return dst, err
	}
	read, err := r.Stack.Read(ctx, threads, data, whole)
	if err != nil {
		return dst, err
	}
	array.Copy(dst.Slice(0, missing.Start-box[0].Start, missing.Stop-box[0].Start, 1),
		read.Part([3]int{missing.Start - whole[0].Start, 0, box[2].Start}, [3]int{missing.Len(), box[1].Len(), box[2].Len()}))
	return dst, r.each(whole[0], box[1], func(image int, lines array.Array, held []int32) {
		array.Copy(lines, read.Slice(0, image-whole[0].Start, image-whole[0].Start+1, 1))
		for i := range held {
			held[i] = int32(image + 1)
		}
	})
}

// each shows visit the place in the ring of some rows of each image.
func (r *Ring) each(images, rows stack.Range, visit func(image int, lines array.Array, held []int32)) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	info := r.Info()
	shape := [3]int{r.images, r.rows.Len(), info.Shape[2]}
	data, err := r.buffer.Bytes(shape[0] * shape[1] * shape[2] * info.Type.Size())
	if err != nil {
		return err
	}
	if r.held == nil {
		r.held = make([]int32, shape[0]*shape[1])
	}
	all, rows := array.New(data, info.Type, shape), rows.From(r.rows.Start)
	for image := images.Start; image < images.Stop; image++ {
		slot := image % r.images
		visit(image, all.Part([3]int{slot, rows.Start, 0}, [3]int{1, rows.Len(), shape[2]}), r.held[slot*shape[1]:][rows.Start:rows.Stop])
	}
	return nil
}

// Close gives the memory back, and leaves the stack open.
func (r *Ring) Close() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.buffer.Free()
	r.held = nil
	return nil
}
