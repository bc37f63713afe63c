// Package png reads a grey PNG picture as a frame.
package png

import (
	"bufio"
	"image"
	"image/color"
	"image/png"
	"io"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Magic starts every file.
const Magic = "\x89PNG"

// Open reads a file's header. A picture in colours must have only grey ones, and opaque.
func Open(file *store.File) (*store.Array, error) {
	config, err := png.DecodeConfig(io.NewSectionReader(file, 0, file.Size))
	if err != nil {
		return nil, file.Errorf("its header is damaged or cut off (%w): save it again", err)
	}
	plain := store.Plain{File: file, Type: array.Uint8}
	if _, paletted := config.ColorModel.(color.Palette); !paletted &&
		(config.ColorModel == color.Gray16Model || config.ColorModel == color.RGBA64Model || config.ColorModel == color.NRGBA64Model) {
		plain.Type = array.Uint16
	}
	if plain.Shape, _, _, err = store.Fit([]int64{int64(config.Height), int64(config.Width)}); err != nil {
		return nil, file.Errorf("%w", err)
	}
	if pixels := int64(config.Height) * int64(config.Width); pixels/8/store.MostDeflated > file.Size || 8*pixels >= store.MaxChunkBytes {
		return nil, file.Errorf("it is cut off, or too large, for %d x %d pixels: save it as TIFF", config.Height, config.Width)
	}
	return plain.Whole("PNG", 2, func(block []byte, stored io.Reader) error {
		picture, err := png.Decode(bufio.NewReader(stored))
		if err != nil {
			return file.Errorf("it is damaged or cut off (%w): copy it again", err)
		}
		if !greys(block, picture, plain.Type) {
			return file.Errorf("it has colours or transparent pixels, so it is no measurement: save the measured values in grey")
		}
		return nil
	}), nil
}

// greys stores a picture's samples, and reports whether all are grey and opaque.
func greys(block []byte, picture image.Image, kind array.Type) bool {
	switch p := picture.(type) {
	case *image.Gray:
		copy(block, p.Pix)
	case *image.Gray16:
		copy(block, p.Pix)
		store.Swap(block, 2)
	default:
		width, wide := p.Bounds().Dx(), mem.Cast[uint16](block)
		for i := range len(block) / kind.Size() {
			red, green, blue, alpha := p.At(i%width, i/width).RGBA()
			switch {
			case red != green || red != blue || alpha != 0xffff:
				return false
			case kind == array.Uint8:
				block[i] = uint8(red >> 8)
			default:
				wide[i] = uint16(red)
			}
		}
	}
	return true
}
