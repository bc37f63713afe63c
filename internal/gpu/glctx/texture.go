//go:build cgo && !darwin

package glctx

import "github.com/go-gl/gl/v4.3-core/gl"

// Texture is an array of float32 images with a linear filter. The zero value is
// empty and ready for use.
type Texture struct {
	id    uint32
	shape TextureShape
}

// formats has the stored format and the layout of texels with each number of channels.
var formats = map[int]struct{ stored, layout uint32 }{
	1: {gl.R32F, gl.RED}, 2: {gl.RG32F, gl.RG}, 4: {gl.RGBA32F, gl.RGBA},
}

// ReserveTexture gives a texture that shape, or keeps one with more layers, and binds
// it to texture unit 0 and, for writing, image unit 0.
func (q *Queue) ReserveTexture(t *Texture, shape TextureShape) {
	q.add(func() error {
		roomy := shape
		roomy.Layers = max(shape.Layers, t.shape.Layers)
		if roomy != t.shape {
			if err := t.renew(shape); err != nil {
				return err
			}
		}
		gl.BindImageTexture(0, t.id, 0, true, 0, gl.WRITE_ONLY, formats[shape.Channels].stored)
		return nil
	})
}

func (t *Texture) renew(shape TextureShape) error {
	format, width, height := formats[shape.Channels], int32(shape.Width), int32(shape.Height)
	gl.DeleteTextures(1, &t.id)
	*t = Texture{}
	gl.GenTextures(1, &t.id)
	gl.BindTexture(gl.TEXTURE_2D_ARRAY, t.id)
	gl.TexStorage3D(gl.TEXTURE_2D_ARRAY, 1, format.stored, width, height, int32(shape.Layers))
	if err := noted(); err != nil {
		return err
	}
	// A neighbour with no weight is still multiplied, so it must not be a NaN left by chance.
	zeros := make([]float32, shape.Width*shape.Height*shape.Channels)
	for layer := range int32(shape.Layers) {
		gl.TexSubImage3D(gl.TEXTURE_2D_ARRAY, 0, 0, 0, layer, width, height, 1, format.layout, gl.FLOAT, gl.Ptr(zeros))
	}
	for name, value := range map[uint32]int32{
		gl.TEXTURE_MIN_FILTER: gl.LINEAR, gl.TEXTURE_MAG_FILTER: gl.LINEAR,
		gl.TEXTURE_WRAP_S: gl.CLAMP_TO_EDGE, gl.TEXTURE_WRAP_T: gl.CLAMP_TO_EDGE,
	} {
		gl.TexParameteri(gl.TEXTURE_2D_ARRAY, name, value)
	}
	t.shape = shape
	return nil
}

// ReadTexture returns the texels of the texture that was last reserved, in (layer, row, column, channel) order.
func (q *Queue) ReadTexture(t *Texture) ([]float32, error) {
	if err := q.Submit(); err != nil {
		return nil, err
	}
	texels := make([]float32, t.shape.Layers*t.shape.Height*t.shape.Width*t.shape.Channels)
	q.addCalls(func() {
		gl.GetTexImage(gl.TEXTURE_2D_ARRAY, 0, formats[t.shape.Channels].layout, gl.FLOAT, gl.Ptr(texels))
	})
	return texels, q.Submit()
}
