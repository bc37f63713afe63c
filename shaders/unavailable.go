//go:build !cgo || darwin

package shaders

import (
	"errors"
	"runtime"
)

func eachEngine(int, func(engine) bool) error {
	if runtime.GOOS == "darwin" {
		return errors.New("macOS has no OpenGL compute shaders")
	}
	return errors.New("this build has no GPU backend, because it was made with CGO_ENABLED=0")
}
