package stream_test

import "flag"

// The property tests draw the same cases every time, unless -rapid.seed is given.
func init() { _ = flag.Set("rapid.seed", "1") }
