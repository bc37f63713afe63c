//go:build cgo && !darwin

package glctx

import "github.com/go-gl/gl/v4.3-core/gl"

// Texture is an array of float32 images with a linear filter. The zero value is
// empty and ready for use.
type Texture struct {
	id    uint32
	shape TextureShape
}

// Reserve gives the texture that shape, or keeps one with more layers, and binds
// it to texture unit 0 and, for writing, image unit 0.
func (t *Texture) Reserve(shape TextureShape) error {
	format := map[int]uint32{1: gl.R32F, 2: gl.RG32F, 4: gl.RGBA32F}[shape.Channels]
	roomy := shape
	roomy.Layers = max(shape.Layers, t.shape.Layers)
	if roomy != t.shape {
		t.Free()
		gl.GenTextures(1, &t.id)
		gl.BindTexture(gl.TEXTURE_2D_ARRAY, t.id)
		gl.TexStorage3D(gl.TEXTURE_2D_ARRAY, 1, format, int32(shape.Width), int32(shape.Height), int32(shape.Layers))
		if err := noted(); err != nil {
			return err
		}
		// A neighbour with no weight is still multiplied, so it must not be a NaN left by chance.
		zeros := make([]float32, shape.Width*shape.Height*shape.Channels)
		layout := map[int]uint32{1: gl.RED, 2: gl.RG, 4: gl.RGBA}[shape.Channels]
		for layer := range int32(shape.Layers) {
			gl.TexSubImage3D(gl.TEXTURE_2D_ARRAY, 0, 0, 0, layer, int32(shape.Width), int32(shape.Height), 1, layout, gl.FLOAT, gl.Ptr(zeros))
		}
		for name, value := range map[uint32]int32{
			gl.TEXTURE_MIN_FILTER: gl.LINEAR, gl.TEXTURE_MAG_FILTER: gl.LINEAR,
			gl.TEXTURE_WRAP_S: gl.CLAMP_TO_EDGE, gl.TEXTURE_WRAP_T: gl.CLAMP_TO_EDGE,
		} {
			gl.TexParameteri(gl.TEXTURE_2D_ARRAY, name, value)
		}
		t.shape = shape
	}
	gl.BindImageTexture(0, t.id, 0, true, 0, gl.WRITE_ONLY, format)
	return nil
}

// Free releases the memory, once the commands that use it have run.
func (t *Texture) Free() {
	gl.DeleteTextures(1, &t.id)
	*t = Texture{}
}
