package input

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/internal/format/npy"
	"github.com/tomogl/tomogl/internal/format/raw"
	"github.com/tomogl/tomogl/internal/format/store"
	"github.com/tomogl/tomogl/internal/stack"
	"github.com/tomogl/tomogl/recon"
)

// Describe is [Open], except that angles which do not fit are no error: they
// leave Angles nil and AngleError set.
func Describe(_ context.Context, name string, options Options) (*Scan, error) {
	a, err := openFile(name, options)
	if err != nil {
		return nil, err
	}
	if a.Dims == 2 {
		a = a.Permute([3]int{1, 0, 2})
	}
	return &Scan{Projections: a, Angles: recon.EvenAngles(a.Shape[0], math.Pi), AnglesGuessed: true, AngleSource: "assumed 0:180", Layout: "array", Files: a.Files}, nil
}

// OpenVolume opens any stored array as it is. Of the options it uses Shape and Type.
func OpenVolume(_ context.Context, name string, options Options) (stack.Stack, error) {
	a, err := openFile(name, options)
	if err != nil {
		return nil, err
	}
	return a, nil
}

func openFile(name string, options Options) (*store.Array, error) {
	file, err := store.Stat(name)
	if err != nil {
		return nil, err
	}
	if options.Shape != "" {
		return raw.Open(file, options.Shape, options.Type)
	}
	return npy.Open(file)
}
