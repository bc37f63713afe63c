//go:build purego || !(amd64 || arm64)

package formula

var accelerated map[string]*Set
