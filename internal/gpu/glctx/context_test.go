//go:build cgo && linux

package glctx

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/tomogl/tomogl/internal/sys/mem"
)

// only makes one platform the only one until the test ends.
func only(t *testing.T, name string) {
	t.Helper()
	all := Platforms
	t.Cleanup(func() { Platforms = all })
	Platforms = slices.DeleteFunc(slices.Clone(all), func(p Platform) bool { return p.Name != name })
}

func TestEachHeadlessPlatformRunsAShader(t *testing.T) {
	const double = `#version 430 core
layout(local_size_x = 4) in;
layout(std430, binding = 0) buffer Numbers { int numbers[]; };
uniform int factor;
void main() { numbers[gl_LocalInvocationID.x] *= factor; }`
	for _, name := range []string{"EGL device", "EGL surfaceless"} {
		t.Run(name, func(t *testing.T) {
			only(t, name)
			var c *Context
			if err := Each(func(first *Context) bool { c = first; return false }); err != nil {
				t.Fatal(err)
			}
			defer c.Close()
			other, err := c.Share()
			if err != nil {
				t.Fatal(err)
			}
			defer other.Close()
			var (
				numbers           Buffer
				staging           Staging
				computed, fetched Fence
			)
			program, compute, down := &Program{Name: "double", Source: double}, c.NewQueue(), other.NewQueue()
			Set(compute, &numbers, []int32{1, 2, 3, 4})
			compute.Run(program, [3]int{1, 1, 1}, Uniforms{"factor": 2}, &numbers)
			err = cmp.Or(compute.Mark(&computed), down.Stage(&staging, 16, Down, false))
			down.After(t.Context(), &computed)
			down.Fetch(&numbers, staging.Whole())
			err = cmp.Or(err, down.Mark(&fetched), fetched.Wait(t.Context()))
			if err != nil || !slices.Equal(mem.Cast[int32](staging.Data), []int32{2, 4, 6, 8}) {
				t.Errorf("got %v, %v", staging.Data, err)
			}
			compute.Run(program, [3]int{1 << 30, 1 << 30, 1}, nil, &numbers)
			if err := compute.Submit(); err == nil || !strings.Contains(err.Error(), "glDispatchCompute") {
				t.Errorf("got %v, want the error that GL noted, in the driver's words", err)
			}
		})
	}
}

func TestGLFWWithoutADisplayIsAnError(t *testing.T) {
	only(t, "GLFW")
	t.Setenv("DISPLAY", "")
	if err := Each(func(c *Context) bool { c.Close(); return false }); err == nil ||
		!strings.Contains(err.Error(), "no OpenGL 4.3 device") {
		t.Errorf("got %v", err)
	}
}

func TestSoftwareRenderersAreKnown(t *testing.T) {
	for renderer, want := range map[string]bool{
		"llvmpipe (LLVM 15.0.6, 256 bits)": true, "D3D12 (Microsoft Basic Render Driver)": true,
		"zink Vulkan 1.3(llvmpipe)":       true,
		"NVIDIA H100 80GB HBM3/PCIe/SSE2": false, "AMD Radeon RX 6800 (navi21, LLVM 15.0.6)": false,
		"Mesa Intel(R) Xe Graphics": false,
	} {
		if isSoftware(renderer) != want {
			t.Errorf("%s: software is %v", renderer, !want)
		}
	}
}
