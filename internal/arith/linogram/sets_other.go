//go:build purego || !(amd64 || arm64)

package linogram

func accelerate(*Set) {}
