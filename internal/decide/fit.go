package decide

import (
	"context"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/measure/axissearch"
	"github.com/tomogl/tomogl/internal/measure/fit"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// alternative is a way in which a scan can differ from its geometry.
type alternative interface {
	// judge tells what the frames show of it, and settles what that decides. It reports whether the rows after it need no judging.
	judge(ctx context.Context, c *check) bool
}

// variable is an alternative that has a number of the bench.
type variable interface {
	alternative
	parameter() *fit.Parameter
	// near reports whether that is varied in every scan.
	near(c *check) bool
	// starts returns values that are too far away for that, and are tried if a gross misfit is left.
	starts(c *check) []float64
}

// rival is an alternative that every scan is held against, before any variable is fitted.
type rival interface {
	// compete takes the best solution's place if it is clearly right.
	compete(ctx context.Context, c *check)
}

// alternatives has the gross ones first.
var alternatives = []alternative{
	axesOrder{}, direction{}, span{}, laminography{}, helix{}, sidewaysDrift{}, unlikeTurns{}, movingViews{},
	sourceDistance{}, centerRow{}, axisTilt{}, detectorSlant{}, wrongCenter{}, unlikeHalves{},
}

// Fit is how well the geometry explains a coarse copy of the frames.
type Fit struct {
	// Unexplained is the root mean square of what is left, as a share of that in which the views differ.
	Unexplained float64 `json:"unexplained"`
	// Motion is that of the shifts that would lower it most, in columns and rows.
	Motion [2]float64 `json:"motion_px"`
	// Found has the settings whose values the frames show to be other than was stated or assumed, or that were searched for.
	Found map[string]Measurement `json:"found"`
	// Sinogram is the copy's row that is explained worst, and Left what is left of it.
	Sinogram Image `json:"-"`
	Left     Image `json:"-"`
}

// Measurement is a setting's value and its standard error, in the unit of its key in JSON.
type Measurement struct {
	Value float64 `json:"value"`
	Error float64 `json:"error"`
}

// calibration is all that the fit has to say.
type calibration struct {
	fit     *Fit // nil if there was none
	settled setting.Values
	said    *notice.Tape
}

// check is the work on one scan.
type check struct {
	inquiry                // whose decided values start empty
	trial   setting.Values // the decisions so far
	finder  finder
	axis    *axissearch.Axis // or nil
	scan    fit.Scan
	// stated is the geometry that the run would use, and first its solution. Copy is the one that best was solved on.
	copy        *fit.Copy
	first, best fit.Solution
	stated      fit.Bench
	// noise is the misfit that noise leaves in the copy, or NaN until that is needed.
	noise float64
	far   *fit.Parameter    // the one from whose far value best was found, or nil
	match *axissearch.Match // of opposite views, or nil until that is needed
	// slantHeld is set once a steep slant has been turned down.
	slantHeld bool
	// fullTurn is set if opposite views prove that half a turn is a full one.
	fullTurn, warnedOfMotion bool
	found                    map[string]Measurement
	err                      error
}

// progressOnly passes on nothing else.
type progressOnly struct{ notice.Observer }

func (progressOnly) Note(string)         {}
func (progressOnly) Warn(notice.Warning) {}

// withoutTilt drops the warnings of a tilt, which a wrong geometry can mimic.
type withoutTilt struct{ notice.Observer }

func (o withoutTilt) Warn(w notice.Warning) {
	if w.Code != notice.Tilt {
		o.Observer.Warn(w)
	}
}

// calibrate holds the geometry against the frames. It first decides in silence all that this needs, which the memo keeps
// for the decisions themselves. Those also report whatever goes wrong on the way.
func calibrate(ctx context.Context, q inquiry) (*calibration, error) {
	decided, made := q.given, &calibration{said: &notice.Tape{Observer: notice.Silent{}}}
	q.Observer, q.decided = progressOnly{q.Observer}, &decided
	r, table, err := q.begin(ctx)
	if err == nil && !setting.Series.AtPreset(q.given) {
		var windows [][]int
		if windows, err = chooseWindows(q, r.Selection.Views); err == nil {
			var hull stack.Range
			q, hull = q.middleStep(&r, windows)
			table = table.Window(hull)
		}
	}
	var f finder
	if err == nil {
		f, err = r.locate(ctx, q, table)
	}
	if err != nil || !f.ready || r.signal.blankEnds || q.bench.Orbit == geometry.Irregular {
		return made, nil //nolint:nilerr // the decisions report it
	}
	return remember(ctx, q, fitStep, func(q inquiry) (*calibration, error) {
		c := check{inquiry: q, trial: decided, finder: f, axis: r.Axis, noise: math.NaN(), found: map[string]Measurement{}}
		c.Observer, c.decided = made.said, &made.settled
		switch c.run(ctx, r); {
		case c.err == nil && c.best.Solved():
			made.fit = c.summary()
		case c.err != nil && len(c.variables(c.searches)) == 0: // the fit may read what the run leaves out, so its failure is not the run's
			made.settled = setting.Values{}
			c.Notef("fit: none, so the geometry is not checked (%v)", c.err)
			return made, nil
		}
		return made, c.err
	})
}

func (c *check) run(ctx context.Context, r Recipe) {
	if c.err = c.describe(ctx, r); c.err != nil {
		return
	}
	defer func() { c.copy.Close() }()
	scale := quickScale
	if !c.bench.Level() {
		scale.Height = tallScale.Height
	}
	if !c.look(ctx, scale, c.stated) {
		for _, v := range c.variables(c.searches) {
			v.judge(ctx, c)
		}
		return
	}
	c.first = c.best
	if c.best.Misfit > grossMisfit { // the center may be far off
		if other := c.copy.Solve(c.copy.Recentered(ctx, c.stated)); other.Misfit < c.best.Misfit && c.sharp(other, fit.Center) {
			c.best = other
		}
	}
	if c.axis != nil && c.axis.Tilted && c.copy.Shows(fit.Tilt, c.stated) {
		tilted := fit.Center.With(fit.Tilt.With(c.stated, c.axis.Tilt*degree), c.axis.CenterAt(c.stated.CenterRow(), c.axis.Tilt))
		if other := c.copy.Solve(tilted); other.Misfit < c.best.Misfit && c.sharp(other, fit.Tilt) {
			c.best = other
		}
	}
	for _, a := range alternatives {
		if r, ok := a.(rival); ok && c.poses == nil {
			r.compete(ctx, c)
		}
	}
	c.refine(ctx, nil)
	if alternatives[0].judge(ctx, c) { // no search is any use then
		return
	}
	if far := c.variables(func(v variable) bool { return c.wantsFar(ctx, v) }); len(far) > 0 {
		c.searchFar(ctx, far)
	}
	if c.findsCrooked(ctx) || len(c.variables(func(v variable) bool { return c.wantsFine(ctx, v) })) > 0 {
		if scale = fineScale; c.best.Pitch != 0 || c.best.LaminoAngle != 0 {
			scale.Height = tallScale.Height
		}
		if c.look(ctx, scale, c.best.Bench) {
			c.refine(ctx, parameters(c.variables(c.guesses)))
		}
	}
	for _, a := range alternatives[1:] {
		if c.err != nil || a.judge(ctx, c) {
			break
		}
	}
}

func (c *check) summary() *Fit {
	f := Fit{Unexplained: units.Round(math.Sqrt(c.best.Misfit), 1000), Found: c.found}
	for axis, pixels := range c.best.Motion().Pixels {
		f.Motion[axis] = units.Round(pixels, 100)
	}
	sinogram, left, columns := c.copy.Picture(c.best)
	f.Sinogram, f.Left = Image{Samples: sinogram, Width: columns, Step: 1}, Image{Samples: left, Width: columns, Step: 1}
	return &f
}
