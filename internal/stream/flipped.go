package stream

import (
	"context"
	"slices"

	"github.com/tomogl/tomogl/internal/sys/parallel"
)

// Flipped is the [Volume] that gives another its samples with some axes reversed. It changes them in place, so it must be the last sink.
type Flipped struct {
	Volume
	// Shape is (slices, rows, columns), and Axes marks the columns, the rows and the slices.
	Shape   [3]int
	Axes    [3]bool
	Threads int
}

// Done implements [Volume].
func (f Flipped) Done() []bool {
	done := slices.Clone(f.Volume.Done())
	if f.Axes[2] {
		slices.Reverse(done)
	}
	return done
}

// Store implements [Sink].
func (f Flipped) Store(ctx context.Context, made Made) error {
	rows, columns := f.Shape[1], f.Shape[2]
	slice := func(i int) []float32 { return made.Samples[i*rows*columns:][:rows*columns] }
	err := parallel.For(ctx, f.Threads, made.Slices, func(_, i int) error {
		if f.Axes[1] { // which reverses the columns too
			slices.Reverse(slice(i))
		}
		for row := 0; row < rows && f.Axes[0] != f.Axes[1]; row++ {
			slices.Reverse(slice(i)[row*columns:][:columns])
		}
		return nil
	})
	if err == nil && f.Axes[2] {
		made.First = f.Shape[0] - made.First - made.Slices
		err = parallel.For(ctx, f.Threads, made.Slices/2, func(_, i int) error {
			early, late := slice(i), slice(made.Slices-1-i)
			for k := range early {
				early[k], late[k] = late[k], early[k]
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	return f.Volume.Store(ctx, made)
}
