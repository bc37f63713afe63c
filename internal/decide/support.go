package decide

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/arith/rays"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/setting"
)

// readSupport returns the support, or nil if there is none, and the files that hold it.
func readSupport(ctx context.Context, q inquiry) (support *image.Alpha, files []string, err error) {
	name := setting.Support.In(q.given)
	switch {
	case name == "":
		return nil, nil, nil
	case strings.EqualFold(filepath.Ext(name), ".png"):
		files = []string{name}
		support, err = drawnSupport(name)
	default:
		support, files, err = storedSupport(ctx, name, input.Options{Lent: q.given.Reading().Lent})
	}
	if err == nil && slices.Max(support.Pix) == 0 {
		err = fmt.Errorf("%s is zero everywhere, which leaves no room for the object", name)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("--support: %w", err)
	}
	return support, files, nil
}

// newSupport returns the support in which a test marks the object's pixels.
func newSupport(name string, width, height int, load func() (inside func(x, y int) bool, err error)) (*image.Alpha, error) {
	if max(width, height) > rays.MaxSide {
		return nil, fmt.Errorf("%s has %d x %d pixels, which is more than any slice that is solved", name, width, height)
	}
	inside, err := load()
	if err != nil {
		return nil, err
	}
	support := image.NewAlpha(image.Rect(0, 0, width, height))
	for i := range support.Pix {
		if inside(i%width, i/width) {
			support.Pix[i] = math.MaxUint8
		}
	}
	return support, nil
}

// drawnSupport reads a PNG, in which black and transparent are zero.
func drawnSupport(name string) (*image.Alpha, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	size, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return newSupport(name, size.Width, size.Height, func() (func(x, y int) bool, error) {
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return func(x, y int) bool { return color.Gray16Model.Convert(picture.At(x, y)) != color.Gray16{} }, nil
	})
}

func storedSupport(ctx context.Context, name string, options input.Options) (*image.Alpha, []string, error) {
	stored, err := input.OpenVolume(ctx, name, options)
	if err != nil {
		return nil, nil, err
	}
	defer stored.Close()
	if stored.Shape[0] != 1 {
		return nil, nil, fmt.Errorf("%s has %d images: give one, which then holds for every slice", name, stored.Shape[0])
	}
	support, err := newSupport(name, stored.Shape[2], stored.Shape[1], func() (func(x, y int) bool, error) {
		values, err := stored.Float64s(ctx)
		return func(x, y int) bool { return math.Abs(values[y*stored.Shape[2]+x]) > 0 }, err
	})
	return support, stored.Files, err
}
