//go:build purego || !(amd64 || arm64)

package rays

func accelerate(*Set, string) {}
