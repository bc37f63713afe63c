//go:build !cgo || darwin

package main

const withGPU = false
