// Package session makes one slice of one scan again and again, with other settings each time, as a sweep and the
// viewer do. Each slice has the bits of a run of its own.
//
// It keeps the lines that were read, the decisions that searched them, and the rows that the stages on frames made.
// Each is used again as long as no setting that it depends on has changed.
package session

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/tomogl/tomogl/internal/decide"
	"github.com/tomogl/tomogl/internal/device"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/stream"
	"github.com/tomogl/tomogl/internal/volume/cache"
)

// The lines and the corrected rows may each take this fraction of the memory budget, and a slice has the rest.
const share = 4

// Session is one scan. Its methods take turns.
type Session struct {
	name   string
	memory int64

	mutex   sync.Mutex
	reading string // the options with which scan was opened
	scan    *input.Source
	memo    *decide.Memo
	shelf   prepare.Shelf
	audit   *notice.Tape // what the rows on the shelf were warned of
}

// New returns the session of the named scan, within so many bytes. It opens the scan when it first needs it.
func New(name string, memory int64) *Session {
	return &Session{name: name, memory: memory, shelf: prepare.Shelf{Limit: memory / share}}
}

// Close closes the scan. The session may be used again.
func (s *Session) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.close()
}

func (s *Session) close() (err error) {
	if s.scan != nil {
		err = s.scan.Close()
	}
	s.scan, s.memo = nil, nil
	s.shelf.Clear()
	return err
}

// Open returns the scan as some settings read it, even if it lacks its angles. The session closes it.
func (s *Session) Open(ctx context.Context, settings setting.Values) (*input.Source, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.open(ctx, settings)
}

func (s *Session) open(ctx context.Context, settings setting.Values) (*input.Source, error) {
	options := settings.Reading()
	if reading := fmt.Sprintf("%#v", options); s.scan == nil || reading != s.reading {
		// The scan may outlive the call that opens it.
		scan, err := input.Describe(context.WithoutCancel(ctx), s.name, options)
		if err != nil {
			return nil, err
		}
		if err := s.close(); err != nil {
			return nil, errors.Join(err, scan.Close())
		}
		s.scan, s.reading, s.memo = scan.Wrapped(cache.New(s.memory/share).Wrap), reading, new(decide.Memo)
	}
	return s.scan, nil
}

// Decide returns the recipe for one slice: the middle one of those that the settings select.
// With a [*decide.UndecidedError] it returns a recipe too.
func (s *Session) Decide(ctx context.Context, settings setting.Values, observer notice.Observer) (*decide.Recipe, error) {
	s.mutex.Lock()
	scan, err := s.open(ctx, settings)
	if err == nil {
		settings, err = s.memo.OneSlice(ctx, scan, settings)
	}
	if s.mutex.Unlock(); err != nil {
		return nil, err
	}
	return s.DecideAll(ctx, settings, observer)
}

// Select returns the part of the scan that some settings select.
func (s *Session) Select(ctx context.Context, settings setting.Values) (decide.Selection, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	scan, err := s.open(ctx, settings)
	if err != nil {
		return decide.Selection{}, err
	}
	return s.memo.Select(ctx, scan, settings)
}

// DecideAll is [Session.Decide] for all the slices that the settings select.
func (s *Session) DecideAll(ctx context.Context, settings setting.Values, observer notice.Observer) (*decide.Recipe, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	scan, err := s.open(ctx, settings)
	if err != nil {
		return nil, err
	}
	recipe, err := s.memo.Decide(ctx, scan, settings, observer)
	if recipe != nil {
		recipe.Resources.Memory = s.memory - 2*(s.memory/share)
	}
	return recipe, err
}

// Slice is what a recipe of one slice makes.
type Slice struct {
	Samples []float32
	Counts  prepare.Counts
}

// Slice makes the slice of a recipe that Decide returned. It uses space for the samples if that is large enough.
// Watch may be nil, or is shown the corrected rows.
func (s *Session) Slice(ctx context.Context, space []float32, r *decide.Recipe, on *device.Opened, observer notice.Observer,
	watch func(context.Context, stream.Seen) error,
) (slice Slice, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	audit := &notice.Tape{Observer: observer}
	streamer := stream.New(r, audit)
	pass, err := s.pass(streamer, r, on)
	if err != nil {
		return slice, err
	}
	pass.Watch, pass.Sinks = watch, []stream.Sink{stream.SinkFunc(func(_ context.Context, made stream.Made) error {
		slice = Slice{append(space[:0], made.Samples...), made.Counts}
		return nil
	})}
	stocked := s.shelf.Stocked
	_, err = streamer.Run(ctx, pass)
	switch {
	case s.shelf.Stocked != stocked && err != nil:
		s.shelf.Clear() // its audit is not whole
	case s.shelf.Stocked != stocked:
		s.audit = audit
	case s.shelf.Served:
		s.audit.Play(observer) // no stored sample was read this time
	}
	s.shelf.Served = false
	if err == nil {
		streamer.TellCounts(slice.Counts, observer)
	}
	return slice, err
}

// Afford returns the error that [Session.Slice] would for want of memory.
func (s *Session) Afford(r *decide.Recipe, on *device.Opened) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, err := s.pass(stream.New(r, notice.Silent{}), r, on)
	return err
}

// pass returns the one that makes a recipe's slice, still without its sink.
func (s *Session) pass(streamer *stream.Streamer, r *decide.Recipe, on *device.Opened) (stream.Pass, error) {
	pass := stream.Pass{
		Task: "reconstructing", Slices: r.Selection.Slices.Indices(), Method: streamer.Method(on, r.Plan),
		Audit: true, Shelf: &s.shelf, Memory: 4 * int64(r.Plan.Pixels()),
	}
	if err := streamer.Afford(pass); err != nil {
		return pass, fmt.Errorf("half of --memory is for what is kept between slices, and %w, twice over", err)
	}
	return pass, nil
}
