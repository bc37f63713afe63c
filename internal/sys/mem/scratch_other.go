//go:build !linux

package mem

import "errors"

// HasScratch reports whether [NewScratch] works on this system.
const HasScratch = false

// Scratch is an [Allocator] that has no memory on this system.
type Scratch struct{}

// NewScratch returns one.
func NewScratch(string, int64) *Scratch { return &Scratch{} }

// Allocate implements [Allocator].
func (*Scratch) Allocate(int) ([]byte, func(), error) { return nil, nil, errors.ErrUnsupported }

// Close does nothing.
func (*Scratch) Close() {}
