package raw

import "github.com/tomogl/tomogl/internal/format/header"

// Writer puts nothing around the samples.
type Writer struct{}

// Start implements [header.Container].
func (Writer) Start() int64 { return 0 }

// Frame implements [header.Container].
func (Writer) Frame(header.Volume) (head, tail []byte) { return nil, nil }
