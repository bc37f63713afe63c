package input

import (
	"context"

	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// parts is what a reader makes of an input: its parts, as they are stored. They are functions, so that a broken one
// does no harm where a flag replaces it. All but frames are nil where the input has no such part.
type parts struct {
	frames func() (*store.Array, error)
	// axes is the frames' order in the words of --axes, if the input says. Words that do not fit them are ignored.
	axes string
	// bare is set if the frames are a plain array, whose format has no custom for the order of its axes.
	bare bool

	flats  func() ([]flats, error)
	darks  func() (*store.Array, error)
	keys   func() ([]float64, error)
	angles func() (angles.List, error)
	// times are in seconds, for each frame or step. They are dropped unless they fit.
	times func() []float64
	// exposures are those of the frames, with any flats and darks among them.
	exposures exposures

	// instrument records the sizes, energy and flips in the opener's scan, or refuses it. It is not called for a scan
	// that only lends its flats or darks to another.
	instrument func() error
	// travel records how the sample moves, once the angles are known. Views holds their places among so many frames.
	travel func(views []int, frames int)
}

// opened returns the part for an array that is open already.
func opened(a *store.Array) func() (*store.Array, error) {
	return func() (*store.Array, error) { return a, nil }
}

// flats is a stored group of flats, and the number of views that came before it.
type flats struct {
	frames   *store.Array
	after    int     // or atEnd
	exposure float64 // in seconds; 0 if unknown
}

const atEnd = -1

// opener holds what is known while an input is being opened.
type opener struct {
	ctx     context.Context
	options Options
	input   location
	scan    Source
	// consulted are the files that hold only metadata. They are guarded, and not fingerprinted.
	consulted []string
}

func (o *opener) note(text string) { o.scan.Notes = append(o.scan.Notes, text) }

func (o *opener) warn(code notice.Code, format string, args ...any) {
	o.scan.Warnings = append(o.scan.Warnings, code.Warningf(format, args...))
}

// warnUnless warns of what a setting mends once it is on.
func (o *opener) warnUnless(setting string, code notice.Code, format string, args ...any) {
	o.warn(code, format, args...)
	o.scan.Warnings[len(o.scan.Warnings)-1].Setting = setting
}

// use records that an array is read, and passes on what its reader said.
func (o *opener) use(a *store.Array) {
	o.scan.Files = append(o.scan.Files, a.Files...)
	o.scan.Notes = append(o.scan.Notes, a.Notes...)
	o.scan.Warnings = append(o.scan.Warnings, a.Warnings...)
}
