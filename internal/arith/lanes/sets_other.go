//go:build purego || !(amd64 || arm64)

package lanes

func accelerated() []*Set { return nil }
