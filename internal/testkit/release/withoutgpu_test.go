//go:build !cgo || darwin

package release

const withGPU = false
