//go:build cgo && linux && glfw

package shaders

import (
	"testing"

	"github.com/tomogl/tomogl/internal/gpu/glctx"
	"github.com/tomogl/tomogl/internal/testkit/trial"
)

func TestGLFWWindowGivesThePinnedBits(t *testing.T) {
	all := glctx.Platforms
	defer func() { glctx.Platforms = all }()
	glctx.Platforms = all[len(all)-1:]
	backend, err := Open(Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	if backend.device.Platform != "GLFW" {
		t.Fatalf("the device was reached through %s", backend.device.Platform)
	}
	trial.Pinned(t, backend)
}
