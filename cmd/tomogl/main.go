// Command tomogl reconstructs tomography scans by filtered backprojection, with
// the same bits on the GPU and on the CPU.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/tomogl/tomogl/internal/format/hdf5/libhdf5"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal ends the run in order. A second one kills the process.
	context.AfterFunc(ctx, stop)
	status := execute(ctx, os.Args[1:], os.Stdout, os.Stderr)
	libhdf5.Stop() // in a container, nothing may be there to collect an orphan
	os.Exit(status)
}
