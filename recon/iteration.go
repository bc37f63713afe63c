package recon

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
)

// MaxIterations is the most that a plan may ask for.
const MaxIterations = 1_000_000

// Iteration has the settings of the iterative methods. They solve each slice of a parallel or fan
// beam alone, and a cone's volume whole. The zero value of any field is its default.
type Iteration struct {
	// Count is the number of iterations; default 200 for SIRT, 20 for CGLS and 100 for TV.
	Count int
	// Weight is TV's. It minimises half the weighted sum of the squared differences in attenuation, plus Weight
	// times the sum of the lengths of the slice's gradients, with values per pixel.
	Weight float64
	// Inner is the number of steps that TV takes on the gradients alone in each iteration, up to 100. They cost little beside
	// the projections of many views, and then a tenth of the iterations does as well. It ends at the same slices.
	Inner int
	// Fourier has a parallel beam projected by Fourier transforms, which is faster from some 200 views on. Other beams ignore it.
	Fourier bool
	// Subsets, if it is over 1, has each iteration of SIRT use only one view in so many, for a cone on a circle.
	// The subsets take turns, and should each have ten views or more.
	Subsets int
	// Bounds are the least and the largest value, in the slices' unit. They may be infinite. Default none.
	Bounds [2]float64
	// Support has the size of the whole slice, and is zero where there is no object. It must not change afterwards.
	Support *image.Alpha
	// Thickness, unless it is 0, keeps the object to that many of the slice's middle rows, however wide the grid is.
	Thickness int
	// Extent is the side of the grid that is solved, and of which the slice is the middle. What lies beyond it
	// shows as a bright rim. The default holds both the slice and the field of view.
	Extent int
	// Air is the attenuation that the scan shows where there is no object. It is taken off every sample.
	Air float64
	// FullWeight, unless it is 0, is the attenuation beyond which a sample's weight falls from 1 as its counts do.
	// A sample that was not measured never has any weight.
	FullWeight float64
	// Blur is the share of each neighbouring column that is mixed into a sample, from 0 to 0.25. The projector blurs by about
	// 0.12, which a slice that fits sharp views makes up for by overshooting at its edges.
	Blur float64
	// Noise, unless it is 0, is the attenuation's standard deviation, by which [Stats] counts the slices that do not fit.
	Noise float64
}

var unbounded = [2]float64{math.Inf(-1), math.Inf(1)}

func (i Iteration) complete(s Settings) Iteration {
	orDefault(&i.Count, map[Method]int{SIRT: 200, CGLS: 20, TV: 100}[s.Method])
	orDefault(&i.Bounds, unbounded)
	if i.Support != nil {
		orDefault(&i.Extent, s.Size)
	}
	orDefault(&i.Extent, max(s.Size, s.fieldOfView()))
	i.Extent += (i.Extent - s.Size) & 1 // the slice's pixels are among the grid's
	return i
}

func (s Settings) checkIteration() error {
	switch i := s.Iteration; {
	case i.Count < 1 || i.Count > MaxIterations:
		return fmt.Errorf("%d iterations are asked for: there must be 1 to %d", i.Count, MaxIterations)
	case s.Method == TV && !(i.Weight >= 0 && i.Weight <= math.MaxFloat32):
		return fmt.Errorf("the weight of the total variation is %g: it must be a number from 0 up", i.Weight)
	case i.Inner < 0 || i.Inner > 100:
		return fmt.Errorf("%d inner steps are asked for: there may be 0 to 100", i.Inner)
	case i.Subsets < 0 || i.Subsets > len(s.Angles):
		return fmt.Errorf("%d subsets are asked for: there may be as many as the %d views", i.Subsets, len(s.Angles))
	case !(math.Abs(i.Air) <= math.MaxFloat32 && i.FullWeight >= 0 && i.Noise >= 0):
		return fmt.Errorf("air reads %g, the full weight ends at %g and the noise is %g: they must be numbers, the last two from 0 up",
			i.Air, i.FullWeight, i.Noise)
	case !(i.Blur >= 0 && i.Blur <= 0.25):
		return fmt.Errorf("the blur is %g: it must be from 0 to 0.25", i.Blur)
	case !(i.Bounds[0] < i.Bounds[1]):
		return fmt.Errorf("the bounds are %g and %g: the lower must come first", i.Bounds[0], i.Bounds[1])
	case s.Method == CGLS && i.Bounds != unbounded:
		return fmt.Errorf("the method %s takes no bounds: use %s or %s", CGLS, SIRT, TV)
	case i.Extent < s.Size:
		return fmt.Errorf("the extent is %d: it must be at least the slice's side, %d", i.Extent, s.Size)
	case i.Thickness < 0 || i.Thickness > s.Size:
		return fmt.Errorf("the thickness is %d: it must be from 0 to the slice's side, %d", i.Thickness, s.Size)
	case i.Support == nil:
	case i.Support.Rect.Size() != image.Pt(s.Size, s.Size):
		return fmt.Errorf("the support has %d x %d pixels, and the slice %d x %[3]d",
			i.Support.Rect.Dx(), i.Support.Rect.Dy(), s.Size)
	case !slices.ContainsFunc(i.Support.Pix, func(pixel uint8) bool { return pixel != 0 }):
		return errors.New("the support is zero everywhere, which leaves no room for the object")
	}
	return nil
}

// ErrDiverged is the error of an iterative method whose slices fit the scan ever worse.
var ErrDiverged = errors.New("the iterations diverge")

type progressKey struct{}

// WithProgress returns a context under which iterative methods call done after each iteration, with the
// number of slices that it was for. Concurrent calls of Reconstruct call it concurrently.
func WithProgress(ctx context.Context, done func(slices int)) context.Context {
	return context.WithValue(ctx, progressKey{}, done)
}
