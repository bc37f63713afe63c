package device

// WithSoftware returns the request under which auto takes a software renderer for a GPU.
func (r Request) WithSoftware() Request {
	r.software = true
	return r
}
