// Package worker is this end of the pipes through which the Python package has tomogl work. The protocol is
// private to one version: python/tomogl/_worker.py is its other end.
//
// Each message is a line of JSON, and some are followed by samples. Python sends a [Request]. The worker answers with
// notes, warnings and progress, asks for the parts of arrays that it needs, sends slabs, and ends with a result or an
// error. When its input closes it stops its work and exits, so it never outlives the caller.
//
// Where the system lets them, each reads the other's samples straight from its memory, which is several times as fast
// as the pipe. Neither ever writes there.
package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"sync"
	"unsafe"

	"github.com/tomogl/tomogl/internal/notice"
)

// Request is one call.
type Request struct {
	Command string
	// Dir is the caller's working folder.
	Dir, Input, Config string
	// Settings are written as their flags take them.
	Settings map[string]string
	// Arrays are the caller's, by the names that stand for them as the input or in a setting.
	Arrays map[string]Array
}

// message is a line from the caller: a request, or a reply about samples.
type message struct {
	Request
	Reply string
}

// The replies.
const (
	copied  = "copied"  // the caller has copied the slab from its address
	follow  = "follow"  // those that were asked for come next
	through = "through" // the slab must go through the pipe
)

// Event is a line to the caller.
type Event map[string]any

// Session is the talk with one caller. As an observer, it passes on what it is told.
type Session struct {
	// Requests is closed when the caller has gone.
	Requests chan Request

	sending sync.Mutex
	out     io.Writer
	asking  sync.Mutex
	place   chan []byte // of the samples that a reply is due for
	replies chan string // closed when the caller has gone
}

var errGone = errors.New("the caller has gone")

// Start begins a session. The context ends when the caller has gone.
func Start(ctx context.Context, in io.Reader, out io.Writer) (context.Context, *Session) {
	s := &Session{Requests: make(chan Request, 1), out: out, place: make(chan []byte, 1), replies: make(chan string)}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		s.listen(bufio.NewReader(in))
		cancel()
		close(s.Requests)
		close(s.replies)
	}()
	return ctx, s
}

// listen is always reading, so that it sees the input close.
func (s *Session) listen(in *bufio.Reader) {
	for {
		var m message
		line, err := in.ReadBytes('\n')
		if err != nil || json.Unmarshal(line, &m) != nil {
			return
		}
		if m.Reply == "" {
			s.Requests <- m.Request
			continue
		}
		select {
		case dst := <-s.place:
			if m.Reply == follow {
				if _, err := io.ReadFull(in, dst); err != nil {
					return
				}
			}
			s.replies <- m.Reply
		default: // none was due
			return
		}
	}
}

// Send writes an event, and the samples that go with it.
func (s *Session) Send(e Event, samples []byte) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	if _, err = s.out.Write(append(line, '\n')); err == nil && samples != nil {
		_, err = s.out.Write(samples)
	}
	return err
}

// Exchange has the caller fill or take some samples, as the event says, and waits until it has.
func (s *Session) Exchange(e Event, samples []byte) error {
	s.asking.Lock()
	defer s.asking.Unlock()
	select {
	case s.place <- samples:
	default: // an earlier question was never answered
		return errGone
	}
	e["address"] = uintptr(unsafe.Pointer(unsafe.SliceData(samples)))
	defer runtime.KeepAlive(samples)
	_ = s.Send(e, nil) // only the listener knows when the samples are no longer touched
	switch <-s.replies {
	case copied, follow:
		return nil
	case through:
		delete(e, "address")
		return s.Send(e, samples)
	}
	return errGone
}

// Note implements [notice.Observer]. Here and below, a caller that has gone is noticed on the input.
func (s *Session) Note(text string) { _ = s.Send(Event{"note": text}, nil) }

// Warn implements [notice.Observer].
func (s *Session) Warn(w notice.Warning) { _ = s.Send(Event{"warning": w.Text, "code": w.Code}, nil) }

// Progress implements [notice.Observer].
func (s *Session) Progress(task string, done, total int) {
	_ = s.Send(Event{"progress": task, "done": done, "total": total}, nil)
}
