package child

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

// The exit statuses of a child that has passed a limit.
const statusTime, statusMemory = 70, 71

// Serve must be called from an init function. In the service's child it answers until the parent has gone, and
// exits. In any other process it returns at once.
func (s *Service[Q, A]) Serve() {
	if len(os.Args) != 2 || os.Args[1] != s.argument() {
		return
	}
	// These reach a whole job. The parent may still want answers as it ends in order.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	output := bufio.NewWriter(PrivateOutput())
	fmt.Fprintf(output, "\n%s\n", s.argument())
	decoder, encoder := gob.NewDecoder(os.Stdin), gob.NewEncoder(output)
	var guard guard
	go guard.watch()
	var data []byte
	for output.Flush() == nil {
		var c call[Q]
		if decoder.Decode(&c) != nil {
			break
		}
		_ = os.Chdir(c.Dir) // the answer tells if a path is not found
		data = slices.Grow(data[:0], c.Data)[:c.Data]
		guard.begin(c.Work + int64(c.Data))
		answer := s.Answer(c.Question, data)
		guard.end()
		if encoder.Encode(answer) != nil {
			break
		}
		_, _ = output.Write(data) // Flush reports it
	}
	syscall.Exit(0) // os.Exit(0) would run a host's hooks, as for coverage
}

// usage is what the process has used so far.
type usage struct {
	// computing is its own time on a processor. Waiting, as for a slow file system, is not part of it.
	computing time.Duration
	resident  int64
	// read is the bytes that it has read from files, or unknown.
	read int64
}

const unknown = -1

// The limits of one answer. They rise with the bytes that it reads, since a large structure takes long and needs
// room. The costliest that is known, a virtual dataset in libhdf5, takes 0.4 µs and 210 bytes for each.
const (
	leastTime, timePerByte, mostTime = 2 * time.Second, 5 * time.Microsecond, 5 * time.Minute
	leastMemory, memoryPerByte       = 160 << 20, 1024
	// assumedRead stands in where the system does not tell.
	assumedRead = 4 << 20
	// copies is how often unpacked bytes may be in memory at once.
	copies = 4
)

// tick is the time between two looks at an answer under way.
const tick = 10 * time.Millisecond

// guard ends the process if an answer passes its limits.
type guard struct {
	current  atomic.Pointer[allowance] // nil between answers
	before   usage
	measured time.Time
}

type allowance struct {
	before usage
	work   int64
}

func (g *guard) begin(work int64) {
	// Measuring costs as much as a quick answer.
	if time.Since(g.measured) > tick {
		g.before, g.measured = measure(), time.Now()
	}
	g.current.Store(&allowance{g.before, work})
}

func (g *guard) end() { g.current.Store(nil) }

func (g *guard) watch() {
	for range time.Tick(tick) {
		if a := g.current.Load(); a != nil {
			if status := a.judge(measure()); status != 0 {
				syscall.Exit(status)
			}
		}
	}
}

// judge returns the status with which to exit, or 0.
func (a allowance) judge(now usage) int {
	read := now.read - a.before.read
	if now.read == unknown {
		read = assumedRead
	}
	switch {
	case now.resident-a.before.resident > leastMemory+memoryPerByte*read+copies*a.work:
		return statusMemory
	case now.computing-a.before.computing > min(mostTime, leastTime+timePerByte*time.Duration(read+a.work)):
		return statusTime
	}
	return 0
}
