//go:build cgo && !darwin

package release

// withGPU says that the command has a GPU backend.
const withGPU = true
