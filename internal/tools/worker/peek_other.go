//go:build !linux

package worker

func peek([]byte, []uintptr) bool { return false }
