package recon

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
)

// Checkpoints keep the state of a volume that is solved whole, so that another run of the same plan and scan can go on
// from there, on any backend, and end with the same bits.
type Checkpoints interface {
	// Load calls read with the latest state, if there is one.
	Load(ctx context.Context, read func(io.Reader) error) error
	// Offer is called after each iteration, and after the last with the solution. It may call write, which gives about that many bytes.
	Offer(size int64, solution bool, write func(io.Writer) error)
}

type checkpointsKey struct{}

// WithCheckpoints returns a context under which a plan that is solved whole keeps them.
func WithCheckpoints(ctx context.Context, c Checkpoints) context.Context {
	return context.WithValue(ctx, checkpointsKey{}, c)
}

// stateHead starts a state. The misfits follow, then the limits and the method's numbers, and then the buffers.
// A solution has only the misfits and x.
type stateHead struct{ Misfits, Unfitted int64 }

func (p *problem) solved() bool { return len(p.misfits) > p.Iteration.Count }

// state returns what the iterations so far have left.
func (p *problem) state(m method) (numbers [][]float64, volumes, views []Buffer) {
	if p.solved() {
		return [][]float64{p.misfits}, []Buffer{p.x}, nil
	}
	return [][]float64{p.misfits, p.limits, m.numbers}, append([]Buffer{p.x}, m.volumes...), append([]Buffer{m.differences}, m.views...)
}

// offer offers the state to the checkpoints, if there are any.
func (p *problem) offer(m method) {
	if p.checkpoints == nil {
		return
	}
	_, volumes, views := p.state(m)
	size := int64(len(volumes))*bytesOf(p.Shape(Volume)) + int64(len(views))*bytesOf(p.Shape(Views))
	p.checkpoints.Offer(size, p.solved(), func(w io.Writer) error {
		if err := binary.Write(w, binary.LittleEndian, stateHead{int64(len(p.misfits)), p.unfitted}); err != nil {
			return err
		}
		return p.transfer(m, func(data []byte) error {
			_, err := w.Write(data)
			return err
		}, nil)
	})
}

// resume returns the plan's method at the latest checkpoint, or else before its first iteration. A solution needs none.
func (p *problem) resume(ctx context.Context) (m method, err error) {
	if p.checkpoints != nil {
		err = p.checkpoints.Load(ctx, func(r io.Reader) (err error) {
			var head stateHead
			if err := binary.Read(r, binary.LittleEndian, &head); err != nil || head.Misfits < 2 || head.Misfits > int64(p.Iteration.Count)+1 {
				return errors.Join(errors.New("the checkpoint is not of this plan"), err)
			}
			if head.Misfits <= int64(p.Iteration.Count) {
				if m, err = p.start(); err != nil {
					return err
				}
			}
			p.misfits, p.unfitted = make([]float64, head.Misfits), min(head.Unfitted, 1)*int64(p.slices)
			return p.transfer(m, nil, func(data []byte) error {
				_, err := io.ReadFull(r, data)
				return err
			})
		})
	}
	if err != nil || p.misfits != nil {
		return m, err
	}
	return p.start()
}

// transfer gives each part of the state to save in turn, or has load fill it. The other is nil.
func (p *problem) transfer(m method, save, load func([]byte) error) (err error) {
	numbers, volumes, views := p.state(m)
	move := save
	if load != nil {
		move = load
	}
	for _, values := range numbers {
		err = errors.Join(err, move(mem.Cast[byte](values)))
	}
	for space, buffers := range [][]Buffer{Volume: volumes, Views: views} {
		shape := p.Shape(Space(space))
		line := array.Of(make([]float32, shape[1]*shape[2]), [3]int{1, shape[1], shape[2]})
		for i := 0; i < len(buffers)*shape[0] && err == nil; i++ {
			buffer, corner := buffers[i/shape[0]], [3]int{i % shape[0]}
			if load == nil {
				err = p.Read(line, buffer, corner)
			}
			if err == nil {
				err = move(line.Data)
			}
			if load != nil {
				p.Write(buffer, corner, line)
			}
		}
	}
	return err
}

func bytesOf(shape [3]int) int64 { return 4 * int64(shape[0]) * int64(shape[1]) * int64(shape[2]) }
