// Package device turns the user's choice of backend, kernel and device into an
// open backend.
package device

import (
	"errors"

	"github.com/tomogl/tomogl/cpu"
	"github.com/tomogl/tomogl/recon"
)

// Request holds the flags that choose what computes. Empty means auto.
type Request struct {
	Backend, Kernel, Device string
	Threads                 int
	RequireHardware         bool
}

// Opened is a backend, with what the user should be told about its choice.
type Opened struct {
	recon.Backend
	Notes, Warnings []string
}

// Open opens the backend that the request asks for.
func Open(request Request) (*Opened, error) {
	switch {
	case request.Backend == "gpu" || request.RequireHardware:
		return nil, errors.New("this build has no GPU backend")
	case request.Backend == "reference":
		return &Opened{Backend: recon.Reference{Threads: request.Threads}}, nil
	}
	backend, err := cpu.New(cpu.Options{Kernel: request.Kernel, Threads: request.Threads})
	if err != nil {
		return nil, err
	}
	return &Opened{Backend: backend}, nil
}
