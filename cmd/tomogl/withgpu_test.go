//go:build cgo && !darwin

package main

// withGPU says that the command has a GPU backend. A missing GL device then fails the tests.
const withGPU = true
