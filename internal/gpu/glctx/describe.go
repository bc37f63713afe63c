//go:build cgo && !darwin

package glctx

import (
	"time"

	"github.com/go-gl/gl/v4.3-core/gl"
)

// A command is at most a fraction of a second of work, but a GPU may be shared and a compiler slow.
const hardwarePatience, softwarePatience = time.Minute, 10 * time.Minute

// describe asks the current context about its device.
func describe(platform string) (info Info, reportsReset bool) {
	text := func(name uint32) string { return gl.GoStr(gl.GetString(name)) }
	extensions := map[string]bool{}
	for i := range number(gl.NUM_EXTENSIONS) {
		extensions[gl.GoStr(gl.GetStringi(gl.EXTENSIONS, uint32(i)))] = true
	}
	version := 10*number(gl.MAJOR_VERSION) + number(gl.MINOR_VERSION)
	info = Info{
		Renderer: text(gl.RENDERER), Vendor: text(gl.VENDOR), Version: text(gl.VERSION), Platform: platform,
		Patience: softwarePatience,
		Limits: Limits{
			StorageBlock: number(gl.MAX_SHADER_STORAGE_BLOCK_SIZE),
			TextureSide:  number(gl.MAX_TEXTURE_SIZE),
			TextureDepth: number(gl.MAX_ARRAY_TEXTURE_LAYERS),
			Storage:      version >= 44 || extensions["GL_ARB_buffer_storage"],
		},
	}
	if !isSoftware(info.Renderer) {
		info.Hardware, info.Patience, info.Limits.Memory = true, hardwarePatience, freeMemory(extensions)
	}
	return info, version >= 45 || extensions["GL_KHR_robustness"]
}

// number returns an integer of GL's state, or the first of up to four.
func number(name uint32) int {
	var values [4]int64
	gl.GetInteger64v(name, &values[0])
	return int(values[0])
}

// freeMemory returns the free bytes of a device's own memory, or 0. Core OpenGL cannot tell them.
func freeMemory(extensions map[string]bool) int {
	const availableNVX, freeForBuffersATI = 0x9049, 0x87fb
	var kibibytes [4]int32
	switch {
	case extensions["GL_NVX_gpu_memory_info"]:
		gl.GetIntegerv(availableNVX, &kibibytes[0])
	case extensions["GL_ATI_meminfo"]:
		gl.GetIntegerv(freeForBuffersATI, &kibibytes[0])
	}
	return max(int(kibibytes[0]), 0) << 10
}
