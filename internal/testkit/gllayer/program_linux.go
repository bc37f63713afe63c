//go:build cgo

package gllayer

import (
	"regexp"
	"runtime"
	"strings"
	"unsafe"

	"github.com/go-gl/gl/v4.3-core/gl"
)

// program is a shader as the driver got it.
type program struct {
	name, source string
	hostile      bool
	uses         []func() use // of whatever is bound when it is dispatched
}

var firstComment = regexp.MustCompile(`(?m)^// (.*)`)

// Name returns the first comment of a shader's source, in which tomogl puts its file's name.
func Name(source string) string {
	if match := firstComment.FindStringSubmatch(source); match != nil {
		return match[1]
	}
	return "a shader"
}

func compile(c Call) uintptr {
	o := options()
	p := &program{source: gl.GoStr(*(**uint8)(pointer(c.Args[2]))), hostile: o.Hostile}
	p.name = Name(p.source)
	if o.Edit != nil {
		p.source = o.Edit(p.source)
	}
	if o.Hostile {
		p.source = hostile(p.source, o.Reversed)
	}
	text, free := gl.Strs(p.source + "\x00")
	defer free()
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(text)
	c.Args[2] = uintptr(unsafe.Pointer(text))
	id := uint32(c.Pass())
	p.findBlocks(id)
	p.findTextures(id)
	history.Lock()
	defer history.Unlock()
	find(gl.PROGRAM, id).program = p
	return uintptr(id)
}

// resources calls visit for each active resource of a kind, with the value of one of its properties.
func resources(id, kind, property uint32, visit func(name string, value int32)) {
	var count int32
	gl.GetProgramInterfaceiv(id, kind, gl.ACTIVE_RESOURCES, &count)
	for i := range uint32(count) {
		var name [256]byte
		var value int32
		gl.GetProgramResourceName(id, kind, i, int32(len(name)), nil, &name[0])
		gl.GetProgramResourceiv(id, kind, i, 1, &property, 1, nil, &value)
		visit(gl.GoStr(&name[0]), value)
	}
}

// findBlocks takes every storage block for written that is not declared readonly.
func (p *program) findBlocks(id uint32) {
	resources(id, gl.SHADER_STORAGE_BLOCK, gl.BUFFER_BINDING, func(name string, binding int32) {
		if binding == verdictBinding && p.hostile {
			return
		}
		writes := !strings.Contains(p.source, "readonly buffer "+name+" ")
		p.uses = append(p.uses, func() use {
			return use{
				gl.BUFFER, indexed(gl.SHADER_STORAGE_BUFFER_BINDING, uint32(binding)), gl.SHADER_STORAGE_BARRIER_BIT,
				writes,
			}
		})
	})
}

// findTextures takes every image for written.
func (p *program) findTextures(id uint32) {
	targets := map[string]uint32{"2D": gl.TEXTURE_2D, "2DArray": gl.TEXTURE_2D_ARRAY, "3D": gl.TEXTURE_3D}
	resources(id, gl.UNIFORM, gl.LOCATION, func(name string, location int32) {
		declared := regexp.MustCompile(`(sampler|image)(\w+) ` + regexp.QuoteMeta(name) + `;`).FindStringSubmatch(p.source)
		if declared == nil {
			return
		}
		var unit int32
		gl.GetUniformiv(id, location, &unit)
		p.uses = append(p.uses, func() use {
			if declared[1] == "image" {
				return use{
					gl.TEXTURE, indexed(gl.IMAGE_BINDING_NAME, uint32(unit)), gl.SHADER_IMAGE_ACCESS_BARRIER_BIT, true,
				}
			}
			defer gl.ActiveTexture(integer(gl.ACTIVE_TEXTURE))
			gl.ActiveTexture(gl.TEXTURE0 + uint32(unit))
			return use{gl.TEXTURE, integer(textureBindings[targets[declared[2]]]), gl.TEXTURE_FETCH_BARRIER_BIT, false}
		})
	})
}

func dispatch(c Call) uintptr {
	history.Lock()
	p := find(gl.PROGRAM, integer(gl.CURRENT_PROGRAM)).program
	history.Unlock()
	var uses []use
	for _, bound := range p.uses {
		uses = append(uses, bound())
	}
	record(p.name, true, uses...)
	if !p.hostile {
		return c.Pass()
	}

	// The verdict is read after glFinish, since a barrier of our own would hide a missing one.
	var verdict, line uint32
	gl.GenBuffers(1, &verdict)
	defer gl.DeleteBuffers(1, &verdict)
	gl.BindBufferBase(gl.SHADER_STORAGE_BUFFER, verdictBinding, verdict)
	gl.BufferData(gl.SHADER_STORAGE_BUFFER, 4, nil, gl.STREAM_READ)
	gl.BufferSubData(gl.SHADER_STORAGE_BUFFER, 0, 4, gl.Ptr(&line))
	c.Pass()
	gl.Finish()
	gl.GetBufferSubData(gl.SHADER_STORAGE_BUFFER, 0, 4, gl.Ptr(&line))
	if lines := strings.Split(p.source, "\n"); line > 0 {
		report("%s has an index out of range: %s", p.name, strings.TrimSpace(lines[min(int(line), len(lines))-1]))
	}
	return 0
}
