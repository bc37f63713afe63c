//go:build purego || !(amd64 || arm64)

package vector

func accelerated() []*Set { return nil }

// Fence orders the stores of Set.Stream before those that follow.
func Fence() {}
