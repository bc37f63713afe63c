//go:build !linux

package mem

func allocate(n int) ([]byte, error) { return Aligned[byte](n), nil }

func release([]byte) {}
