//go:build cgo && !darwin && !linux

package glctx

func eglPlatforms() []Platform { return nil }
