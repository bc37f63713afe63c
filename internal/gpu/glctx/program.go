//go:build cgo && !darwin

package glctx

import (
	"fmt"
	"strings"

	"github.com/go-gl/gl/v4.3-core/gl"
)

// Program is a compute shader.
type Program struct {
	id        uint32
	locations map[string]int32
}

// Compile compiles and links a compute shader.
func Compile(name, source string) (*Program, error) {
	text, free := gl.Strs(source + "\x00")
	defer free()
	id := gl.CreateShaderProgramv(gl.COMPUTE_SHADER, 1, text)
	var linked int32
	gl.GetProgramiv(id, gl.LINK_STATUS, &linked)
	if linked == gl.FALSE {
		var log [4096]byte
		var length int32
		gl.GetProgramInfoLog(id, int32(len(log)), &length, &log[0])
		gl.DeleteProgram(id)
		return nil, fmt.Errorf("the driver cannot compile %s: %s", name, strings.Join(strings.Fields(string(log[:length])), " "))
	}
	return &Program{id: id, locations: map[string]int32{}}, nil
}

// Uniforms are values by name: int, bool, float32, [2]int, [3]int or [3]float32. Those that
// a program does not use are ignored.
type Uniforms map[string]any

// Use selects the program, sets uniforms, and binds the buffers to the storage
// blocks in their order.
func (p *Program) Use(uniforms Uniforms, buffers ...*Buffer) {
	gl.UseProgram(p.id)
	for name, value := range uniforms {
		p.Set(name, value)
	}
	for binding, buffer := range buffers {
		gl.BindBufferBase(gl.SHADER_STORAGE_BUFFER, uint32(binding), buffer.id)
	}
}

// Set sets one uniform of the program in use.
func (p *Program) Set(name string, value any) {
	location, known := p.locations[name]
	if !known {
		location = gl.GetUniformLocation(p.id, gl.Str(name+"\x00"))
		p.locations[name] = location
	}
	switch v := value.(type) {
	case int:
		gl.Uniform1i(location, int32(v))
	case bool:
		gl.Uniform1i(location, map[bool]int32{true: 1}[v])
	case float32:
		gl.Uniform1f(location, v)
	case [2]int:
		gl.Uniform2i(location, int32(v[0]), int32(v[1]))
	case [3]int:
		gl.Uniform3i(location, int32(v[0]), int32(v[1]), int32(v[2]))
	case [3]float32:
		gl.Uniform3f(location, v[0], v[1], v[2])
	default:
		panic(fmt.Sprintf("glctx: uniform %s has the type %T", name, value))
	}
}

// Dispatch starts the program in use on that many work groups.
func Dispatch(x, y, z int) { gl.DispatchCompute(uint32(x), uint32(y), uint32(z)) }

// Flush hands the commands so far to the device, whose watchdog times each such batch.
func Flush() { gl.Flush() }

// Barrier makes what shaders have written visible to later shaders and copies.
func Barrier() {
	gl.MemoryBarrier(gl.SHADER_STORAGE_BARRIER_BIT | gl.TEXTURE_FETCH_BARRIER_BIT | gl.SHADER_IMAGE_ACCESS_BARRIER_BIT | gl.BUFFER_UPDATE_BARRIER_BIT)
}
