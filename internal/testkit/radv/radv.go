//go:build linux

// Command radv compiles a SPIR-V compute shader with Vulkan and does nothing with it. Under
// RADV_FORCE_FAMILY and RADV_DEBUG=shaders,shaderstats, Mesa then prints the code that it
// would run on an AMD GPU, without needing one.
//
// Usage: radv FILE.spv KIND...
//
// Each KIND is the VkDescriptorType of a binding, from 0 on.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"unsafe"

	"github.com/ebitengine/purego"
)

// The structures of vulkan_core.h, with the fields that stay zero left unnamed.
type (
	header struct {
		kind uint32
		_    uintptr
	}
	applicationInfo struct {
		_          header
		_          [3]uintptr
		_          uint32
		apiVersion uint32
	}
	instanceInfo struct {
		header
		_           uint32
		application *applicationInfo
		_           [4]uintptr
	}
	queueInfo struct {
		header
		_, _, count uint32
		priorities  *float32
	}
	deviceInfo struct {
		header
		_, queueCount uint32
		queues        *queueInfo
		_             [5]uintptr
	}
	moduleInfo struct {
		header
		_    uint32
		size int
		code *byte
	}
	binding struct {
		number, kind, count, stages uint32
		_                           uintptr
	}
	// layoutInfo serves for a set of bindings, and for a pipeline of sets.
	layoutInfo struct {
		header
		_, count uint32
		items    unsafe.Pointer
		_        [2]uintptr
	}
	stageInfo struct {
		header
		_, stage uint32
		module   uintptr
		entry    *byte
		_        uintptr
	}
	pipelineInfo struct {
		header
		_      uint32
		stage  stageInfo
		layout uintptr
		_      [2]uintptr
	}
)

// The values of VkStructureType.
const (
	instanceKind, queueKind, deviceKind = 1, 2, 3
	moduleKind, stageKind, pipelineKind = 16, 18, 29
	pipelineLayoutKind, setLayoutKind   = 30, 32
)

const computeStage = 0x20

var library uintptr

// function returns a Vulkan function of the type F.
func function[F any](name string) (f F) {
	purego.RegisterLibFunc(&f, library, name)
	return f
}

func check(name string, result int32) {
	if result < 0 {
		log.Fatalf("%s failed with %d", name, result)
	}
}

// create calls one of the functions that make an object in another.
func create[Info any](name string, parent uintptr, info *Info) (object uintptr) {
	check(name, function[func(uintptr, *Info, uintptr, *uintptr) int32](name)(parent, info, 0, &object))
	return object
}

func openDevice() uintptr {
	const version = 1<<22 | 1<<12
	var instance, physical uintptr
	info := instanceInfo{header: header{kind: instanceKind}, application: &applicationInfo{apiVersion: version}}
	check("vkCreateInstance", function[func(*instanceInfo, uintptr, *uintptr) int32]("vkCreateInstance")(&info, 0,
		&instance))
	count := uint32(1)
	enumerate := function[func(uintptr, *uint32, *uintptr) int32]("vkEnumeratePhysicalDevices")
	check("vkEnumeratePhysicalDevices", enumerate(instance, &count, &physical))
	queue := queueInfo{header: header{kind: queueKind}, count: 1, priorities: new(float32)}
	return create("vkCreateDevice", physical,
		&deviceInfo{header: header{kind: deviceKind}, queueCount: 1, queues: &queue})
}

func run(path string, kinds []string) error {
	code, err := os.ReadFile(path)
	if err != nil || len(code) == 0 {
		return fmt.Errorf("cannot read a shader from %s: %w", path, err)
	}
	var bindings []binding
	for i, text := range kinds {
		kind, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return err
		}
		bindings = append(bindings, binding{number: uint32(i), kind: uint32(kind), count: 1, stages: computeStage})
	}
	if library, err = purego.Dlopen("libvulkan.so.1", purego.RTLD_NOW); err != nil {
		return err
	}
	device := openDevice()
	module := create("vkCreateShaderModule", device,
		&moduleInfo{header: header{kind: moduleKind}, size: len(code), code: &code[0]})
	set := create("vkCreateDescriptorSetLayout", device,
		&layoutInfo{header: header{kind: setLayoutKind}, count: uint32(len(bindings)), items: unsafe.Pointer(&bindings[0])})
	layout := create("vkCreatePipelineLayout", device,
		&layoutInfo{header: header{kind: pipelineLayoutKind}, count: 1, items: unsafe.Pointer(&set)})
	info := pipelineInfo{
		header: header{kind: pipelineKind}, layout: layout,
		stage: stageInfo{header: header{kind: stageKind}, stage: computeStage, module: module,
			entry: &[]byte("main\x00")[0]},
	}
	compile := function[func(uintptr, uintptr, uint32, *pipelineInfo, uintptr,
		*uintptr) int32]("vkCreateComputePipelines")
	check("vkCreateComputePipelines", compile(device, 0, 1, &info, 0, new(uintptr)))
	return nil
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: radv FILE.spv KIND...")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}
