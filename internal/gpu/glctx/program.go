//go:build cgo && !darwin

package glctx

import (
	"fmt"

	"github.com/go-gl/gl/v4.3-core/gl"
)

// Program is a compute shader. It is compiled when it first runs.
type Program struct {
	Name, Source string

	id        uint32
	locations map[string]int32
}

func (p *Program) compile() error {
	text, free := gl.Strs(p.Source + "\x00")
	defer free()
	id := gl.CreateShaderProgramv(gl.COMPUTE_SHADER, 1, text)
	var linked int32
	gl.GetProgramiv(id, gl.LINK_STATUS, &linked)
	if linked == gl.FALSE {
		var log [4096]byte
		var length int32
		gl.GetProgramInfoLog(id, int32(len(log)), &length, &log[0])
		gl.DeleteProgram(id)
		return fmt.Errorf("the driver cannot compile %s: %s", p.Name, oneLine(string(log[:length])))
	}
	p.id, p.locations = id, map[string]int32{}
	return nil
}

// Uniforms are values by name: int, bool, float32, [2]int, [3]int or [3]float32. Those that
// a program does not use are ignored.
type Uniforms map[string]any

// Run starts a program on that many work groups, with the buffers bound to its storage
// blocks in their order. All later commands see what it writes.
func (q *Queue) Run(p *Program, groups [3]int, uniforms Uniforms, buffers ...*Buffer) {
	q.add(func() error {
		if p.id == 0 {
			if err := p.compile(); err != nil {
				return err
			}
		}
		gl.UseProgram(p.id)
		for name, value := range uniforms {
			p.set(name, value)
		}
		for binding, buffer := range buffers {
			gl.BindBufferRange(gl.SHADER_STORAGE_BUFFER, uint32(binding), buffer.id, 0, buffer.size)
		}
		gl.DispatchCompute(uint32(groups[0]), uint32(groups[1]), uint32(groups[2]))
		gl.MemoryBarrier(gl.SHADER_STORAGE_BARRIER_BIT | gl.BUFFER_UPDATE_BARRIER_BIT |
			gl.SHADER_IMAGE_ACCESS_BARRIER_BIT | gl.TEXTURE_FETCH_BARRIER_BIT | gl.TEXTURE_UPDATE_BARRIER_BIT)
		return nil
	})
}

// set sets one uniform of the program in use.
func (p *Program) set(name string, value any) {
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
