// Package child runs a function in a second process of the same program, so that
// a C library's crash, endless loop or greed for memory ends only that process.
//
// The child is the program itself, started with one argument that [Service.Serve]
// recognises while packages are initialised. So it never reaches main, and any
// program that links a service, a test binary too, can be its child.
package child

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

// The ways in which a child ends without an answer.
var (
	ErrCrash  = errors.New("crashes")
	ErrTime   = errors.New("does not come to an end")
	ErrMemory = errors.New("takes far too much memory")
)

// idleTime is how long a child waits for the next call. Its end gives back whatever memory it has gathered.
const idleTime = 500 * time.Millisecond

// Service answers questions of type Q, one at a time. Its child may be replaced
// between any two, so an answer must not depend on earlier questions.
type Service[Q, A any] struct {
	// Name tells the service from others, and shows in a list of processes.
	Name string
	// Answer runs in the child. It may fill data, which then reaches the caller.
	Answer func(question Q, data []byte) A

	mu      sync.Mutex
	process *process
	idle    *time.Timer
	// alone is set once it is known that this program cannot be started again.
	alone bool
}

// call is what the child is sent.
type call[Q any] struct {
	Question Q
	Dir      string
	Data     int
	Work     int64
}

// Call returns the answer to a question, and fills data. Work is the bytes that a sound answer is known to
// unpack beyond data, for which the limits are raised.
//
// Where the program cannot start itself, as in a shared library, the answer is made in this process.
func (s *Service[Q, A]) Call(question Q, data []byte, work int64) (answer A, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	dir, _ := os.Getwd() // without one, only absolute paths can be meant
	for {
		fresh := s.process == nil
		if fresh && !s.start() {
			return s.Answer(question, data), nil
		}
		err = s.process.exchange(call[Q]{question, dir, len(data), work}, &answer, data)
		if err == nil {
			s.idle.Reset(idleTime)
			return answer, nil
		}
		err = s.stop()
		// A crash may be the late effect of an earlier question.
		if fresh || !errors.Is(err, ErrCrash) {
			return answer, err
		}
		answer = *new(A)
	}
}

// Running reports whether anything that earlier answers have left open may still be so.
func (s *Service[Q, A]) Running() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.process != nil || s.alone
}

// Stop ends the child, if there is one. The next call starts another.
func (s *Service[Q, A]) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process != nil {
		_ = s.stop() // it owes no answer
	}
}

func (s *Service[Q, A]) argument() string { return "--serve-as-" + s.Name }

// start reports whether a child now runs.
func (s *Service[Q, A]) start() bool {
	if s.alone || !isProgram() {
		s.alone = true
		return false
	}
	var err error
	if s.process, err = start(s.argument()); err != nil {
		s.alone = true
		return false
	}
	s.idle = time.AfterFunc(idleTime, s.stopIfIdle)
	return true
}

func (s *Service[Q, A]) stopIfIdle() {
	// A call that holds the lock sets the timer again when it ends.
	if s.mu.TryLock() {
		defer s.mu.Unlock()
		if s.process != nil {
			_ = s.stop() // it owes no answer
		}
	}
}

// stop ends the child, and returns what would have kept it from answering.
func (s *Service[Q, A]) stop() error {
	p := s.process
	s.process = nil
	s.idle.Stop()
	switch p.end() {
	case statusTime:
		return ErrTime
	case statusMemory:
		return ErrMemory
	}
	return ErrCrash
}

// isProgram is false if this code was loaded into some other program.
func isProgram() bool {
	info, ok := debug.ReadBuildInfo()
	return !ok || !slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-buildmode" && s.Value != "exe" && s.Value != "pie"
	})
}

// process is a running child.
type process struct {
	command *exec.Cmd
	output  *bufio.Reader
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func start(argument string) (*process, error) {
	program, err := executable()
	if err != nil {
		return nil, err
	}
	// Its standard error is dropped: a crash's trace would tell the user nothing.
	command := &exec.Cmd{Path: program, Args: []string{os.Args[0], argument}}
	input, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{command: command, output: bufio.NewReader(output), encoder: gob.NewEncoder(input)}
	p.decoder = gob.NewDecoder(p.output)
	// The program's other packages may print something before the child greets with its argument, or wait for ever.
	const patience = 30 * time.Second
	defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
	for {
		line, err := p.output.ReadString('\n')
		if err != nil {
			return nil, fmt.Errorf("it ended with status %d: %w", p.end(), err)
		}
		if line == argument+"\n" {
			return p, nil
		}
	}
}

func (p *process) exchange(question, answer any, data []byte) error {
	if err := p.encoder.Encode(question); err != nil {
		return err
	}
	if err := p.decoder.Decode(answer); err != nil {
		return err
	}
	_, err := io.ReadFull(p.output, data)
	return err
}

// end kills the process if it still runs, and returns its exit status.
func (p *process) end() int {
	_ = p.command.Process.Kill() // it may have ended
	_ = p.command.Wait()         // the status tells the same
	return p.command.ProcessState.ExitCode()
}
