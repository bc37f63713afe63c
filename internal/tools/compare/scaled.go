package compare

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// Scaled returns the values that a volume's integers, of up to 16 bits, stand for:
// low for the type's least, and scale more for each step. They are float64, in
// which different integers stay different.
func Scaled(volume stack.Stack, scale, low float64) stack.Stack {
	return scaled{volume, scale, low, map[array.Type]float64{array.Int8: math.MinInt8, array.Int16: math.MinInt16}[volume.Info().Type]}
}

type scaled struct {
	stack.Stack
	scale, low, least float64
}

func (s scaled) Info() stack.Info {
	info := s.Stack.Info()
	info.Type = array.Float64
	return info
}

func (s scaled) Read(ctx context.Context, threads int, buf []byte, box stack.Box) (array.Array, error) {
	stored, err := s.Stack.Read(ctx, threads, make([]byte, box.Len()*s.Stack.Info().Type.Size()), box)
	if err != nil {
		return array.Array{}, err
	}
	buf, shape := buf[:box.Len()*array.Float64.Size()], box.Shape()
	values, line := mem.Cast[float64](buf), make([]float32, shape[2])
	for i := range shape[0] * shape[1] {
		stored.Row(line, i/shape[1], i%shape[1])
		for k, x := range line {
			values[i*shape[2]+k] = float64(s.scale*(float64(x)-s.least)) + s.low
		}
	}
	return array.New(buf, array.Float64, shape), nil
}
