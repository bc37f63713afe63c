package mem

import "context"

type allocatorKey struct{}

// WithAllocator returns a context under which an iterative method takes its large buffers from an allocator.
func WithAllocator(ctx context.Context, a Allocator) context.Context {
	return context.WithValue(ctx, allocatorKey{}, a)
}

// AllocatorOf returns a context's, or nil.
func AllocatorOf(ctx context.Context) Allocator {
	a, _ := ctx.Value(allocatorKey{}).(Allocator)
	return a
}
