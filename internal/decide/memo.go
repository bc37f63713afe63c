package decide

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/prepare"
	"github.com/tomogl/tomogl/internal/setting"
)

// Memo remembers the decisions that read samples, for one open scan that is decided with one setting changed after
// another. The zero value is ready for use, and is safe for concurrent use. A nil *Memo remembers nothing.
type Memo struct {
	mutex   sync.Mutex
	entries []recollection // the newest first
}

type recollection struct {
	key     string
	result  any
	settled setting.Values
	said    *notice.Tape
}

// step is a decision that is worth remembering. It is taken to depend on every setting that it does not name,
// so a new setting can only cost time.
type step struct {
	name    string
	ignores []string // settings and groups
}

// given returns the step for some more arguments.
func (s step) given(arguments string) step { return step{s.name + " " + arguments, s.ignores} }

var (
	// ofSlices are the settings that play no part in a row's corrected attenuation.
	ofSlices = []string{
		"slices", "method", "filter", "cutoff", "pad", "mask", "size", "roi", "planes", "flip", "water", "metal", "voxel-size", "height", "origin",
		setting.IterationGroup, setting.OutputGroup, setting.MachineGroup, setting.WarningGroup, setting.MessageGroup,
	}
	// ofSinograms are those of the corrections that need whole sinograms, or follow them.
	ofSinograms = []string{"rings", "ring-size", "ring-large-size", "ring-snr", "ring-level", "ring-sigma", "hardening"}
	// ofFrames are those of the other corrections that no search looks through.
	ofFrames = []string{"zingers", "zinger-size", "phase", "delta-beta", "energy", "propagation-distance"}

	axisStep      = step{"axis", slices.Concat(ofSlices, ofSinograms, ofFrames, []string{"center"})}
	motionStep    = step{"motion", axisStep.ignores}
	signalStep    = step{"signal", slices.Concat(axisStep.ignores, []string{"tilt", "shifts"})}
	readStep      = step{"read", slices.Concat(axisStep.ignores, []string{"tilt"})}
	fitStep       = step{"fit", slices.Concat(ofSlices, ofSinograms, ofFrames)}
	hardeningStep = step{"hardening", ofSlices}
)

// key names all that a step depends on.
func (s step) key(given setting.Values, turns int) string {
	return fmt.Sprintf("%s %d %q", s.name, turns, given.Flags(func(row *setting.Row) bool { return row.Among(s.ignores...) }))
}

// remember returns what some work gives, with all that it says and settles. It does the work unless the inquiry has seen it done.
func remember[T any](ctx context.Context, q inquiry, s step, work func(inquiry) (T, error)) (T, error) {
	const most = 64
	m := q.memo
	if m == nil {
		return work(q)
	}
	key := s.key(q.given, q.scan.Turns)
	m.mutex.Lock()
	entry := recollection{}
	if i := slices.IndexFunc(m.entries, func(e recollection) bool { return e.key == key }); i >= 0 {
		entry = m.entries[i]
		m.entries = slices.Delete(m.entries, i, i+1)
	}
	m.mutex.Unlock()
	if entry.said != nil {
		*q.decided = entry.settled.Over(*q.decided)
		entry.said.Play(q.Observer)
	} else {
		before, tape := *q.decided, &notice.Tape{Observer: q.Observer}
		q.Observer = tape
		result, err := work(q)
		if err = cmp.Or(err, ctx.Err()); err != nil { // a check that is cut short has no error of its own
			return result, err
		}
		entry = recollection{key, result, q.decided.Since(before), tape}
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.entries = slices.Insert(m.entries[:min(len(m.entries), most-1)], 0, entry)
	result, _ := entry.result.(T) // the key holds the step's name
	return result, nil
}

// FramesKey names all that the rows depend on which the stages on frames make, but for which rows those are.
func (r *Recipe) FramesKey() string {
	s := step{"frames", slices.Concat(ofSlices, ofSinograms)}
	if slices.ContainsFunc(r.chain, func(s prepare.Stage) bool { return s.Study != nil }) {
		s.ignores = append(slices.Clone(ofSlices), "hardening")
	} else if r.Tilt == 0 && setting.Shifts.In(r.given) != setting.Auto {
		s.ignores = append(s.ignores, "center")
	}
	return s.key(r.given, r.Scan.Turns)
}
