//go:build cgo

package gllayer

import (
	"strconv"
	"sync"

	"github.com/go-gl/gl/v4.3-core/gl"
	"golang.org/x/sys/unix"
)

// timeline is what is known of one context's commands. Times count the calls of all contexts.
type timeline struct {
	barriers        map[uint32]int // the last with each bit
	flushed, passed int            // up to when its commands were started, and are known to have ended
}

// event is a command.
type event struct {
	context *timeline
	time    int
	name    string
	shader  bool
}

// object is a buffer, a texture or a program.
type object struct {
	write   *event
	reads   map[*timeline]*event // since then
	program *program
}

var history = struct {
	sync.Mutex
	now       int
	timelines map[int]*timeline // by the context's thread
	fences    map[uintptr]*event
	objects   []*object
}{timelines: map[int]*timeline{}, fences: map[uintptr]*event{}}

// now returns the event of a command in the current context. The history must be locked.
func now(name string) *event {
	thread := unix.Gettid()
	if history.timelines[thread] == nil {
		history.timelines[thread] = &timeline{barriers: map[uint32]int{}}
	}
	history.now++
	return &event{context: history.timelines[thread], time: history.now, name: name}
}

// find returns an object's record. Its GL label is the index, since ids are reused and differ
// in meaning from one device to the next. The history must be locked.
func find(kind, id uint32) *object {
	var label [16]byte
	gl.GetObjectLabel(kind, id, int32(len(label)), nil, &label[0])
	if index, err := strconv.Atoi(gl.GoStr(&label[0])); err == nil {
		return history.objects[index]
	}
	gl.ObjectLabel(kind, id, -1, gl.Str(strconv.Itoa(len(history.objects))+"\x00"))
	history.objects = append(history.objects, &object{reads: map[*timeline]*event{}})
	return history.objects[len(history.objects)-1]
}

// use is a command's access to an object, which needs a barrier with that bit after a shader's.
type use struct {
	kind, id uint32
	bit      uint32
	writes   bool
}

// record checks a command's uses against what went before.
func record(name string, shader bool, uses ...use) {
	history.Lock()
	defer history.Unlock()
	e := now(name)
	e.shader = shader
	for _, u := range uses {
		o := find(u.kind, u.id)
		e.follows(o.write, u.bit, true)
		if !u.writes {
			o.reads[e.context] = e
			continue
		}
		for _, read := range o.reads {
			// GL itself keeps a copy from overtaking a shader that reads.
			e.follows(read, u.bit, shader)
		}
		o.write = e
		clear(o.reads)
	}
}

// follows reports unless e is sure to come after an earlier command on the same object.
func (e *event) follows(earlier *event, bit uint32, needsBarrier bool) {
	if earlier == nil || earlier == e {
		return
	}
	if earlier.context != e.context && earlier.context.passed < earlier.time {
		report("%s follows %s of another context without a fence", e.name, earlier.name)
	}
	if needsBarrier && earlier.shader && earlier.context.barriers[bit] < earlier.time {
		report("%s follows %s without a memory barrier for %#x", e.name, earlier.name, bit)
	}
}

func barrier(c Call) uintptr {
	history.Lock()
	defer history.Unlock()
	e := now("a barrier")
	for bit := uint32(1); bit != 0; bit <<= 1 {
		if c.word(0)&bit != 0 {
			e.context.barriers[bit] = e.time
		}
	}
	return c.Pass()
}

func fence(c Call) uintptr {
	id := c.Pass()
	history.Lock()
	defer history.Unlock()
	history.fences[id] = now("a fence")
	return id
}

func flush(c Call) uintptr {
	history.Lock()
	e := now("a flush")
	e.context.flushed = e.time
	history.Unlock()
	return c.Pass()
}

func wait(c Call) uintptr {
	result := c.Pass()
	history.Lock()
	defer history.Unlock()
	f := history.fences[c.Args[0]]
	if f.context.flushed < f.time && c.word(1)&gl.SYNC_FLUSH_COMMANDS_BIT == 0 {
		report("a fence is waited for that was never flushed")
	}
	if uint32(result) != gl.TIMEOUT_EXPIRED {
		f.context.passed = max(f.context.passed, f.time)
	}
	return result
}

// bound returns the use of the buffer at a target, by a command that is no shader.
func bound(target uint32, writes bool) use {
	binding := map[uint32]uint32{
		gl.COPY_READ_BUFFER: gl.COPY_READ_BUFFER, gl.COPY_WRITE_BUFFER: gl.COPY_WRITE_BUFFER,
		gl.SHADER_STORAGE_BUFFER: gl.SHADER_STORAGE_BUFFER_BINDING,
	}[target]
	return use{gl.BUFFER, integer(binding), gl.BUFFER_UPDATE_BARRIER_BIT, writes}
}

func allocate(c Call) uintptr {
	c.Pass()
	record("an allocation", false, bound(c.word(0), true))
	if options().Hostile {
		word := uint32(0xffc3a5e7) // a NaN, and far from 0 as any integer
		gl.ClearBufferData(c.word(0), gl.R32UI, gl.RED_INTEGER, gl.UNSIGNED_INT, gl.Ptr(&word))
	}
	return 0
}

func updates(writes bool) func(Call) uintptr {
	return func(c Call) uintptr {
		record("a transfer", false, bound(c.word(0), writes))
		return c.Pass()
	}
}

func copyBuffer(c Call) uintptr {
	record("a copy", false, bound(c.word(0), false), bound(c.word(1), true))
	return c.Pass()
}

// textureBindings has the query for the texture at each target.
var textureBindings = map[uint32]uint32{
	gl.TEXTURE_2D: gl.TEXTURE_BINDING_2D, gl.TEXTURE_2D_ARRAY: gl.TEXTURE_BINDING_2D_ARRAY,
	gl.TEXTURE_3D: gl.TEXTURE_BINDING_3D,
}

func readTexture(c Call) uintptr {
	record("a transfer", false, use{gl.TEXTURE, integer(textureBindings[c.word(0)]), gl.TEXTURE_UPDATE_BARRIER_BIT, false})
	return c.Pass()
}
