// Package correct removes what a detector and a beamline add to a scan: rings,
// zingers, phase fringes, motion, the tilt of the axis and beam hardening.
//
// Everything works on finite attenuation samples, such as cpu.Normalize gives.
// [ZingerFilter] and [RingFilter] take a sinogram, in (view, column) order.
// [PhaseFilter], [Mover] and [Rotation] take rows of a frame, in (row, column) order, and
// say which rows they need, so that a tall scan can pass through in parts. The
// usual order is zingers, rings, phase, motion, tilt, [Polynomial]. [Stripes] carry
// what a ring filter finds in a sinogram over to the frames.
//
// Results have the same bits on every architecture, for any number of threads,
// and whichever other rows are in a call. Goroutines may share a filter. A
// method that takes scratch space allocates its own if it is given too little.
package correct

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/recon"
)

// byAngle checks a sinogram's shape, and returns its views by rising angle.
func byAngle(angles []float64, columns int) ([]int, error) {
	if len(angles) < 1 || len(angles) > recon.MaxViews || columns < 1 || columns > recon.MaxColumns {
		return nil, fmt.Errorf("the sinogram has %d views of %d columns: it must have 1 to %d of 1 to %d", len(angles), columns, recon.MaxViews, recon.MaxColumns)
	}
	order := make([]int, len(angles))
	for view, angle := range angles {
		if order[view] = view; math.IsNaN(angle - angle) {
			return nil, fmt.Errorf("the angle of view %d is %g: it must be finite", view, angle)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(angles[a], angles[b]) })
	return order, nil
}

func checkFrame(rows, columns int) error {
	if rows < 1 || columns < 1 || columns > recon.MaxColumns {
		return fmt.Errorf("the frame has %d rows of %d columns: it must have a row or more, of 1 to %d", rows, columns, recon.MaxColumns)
	}
	return nil
}

func checkLength(name string, samples []float32, lines, columns int) error {
	if len(samples) != lines*columns {
		return fmt.Errorf("%s has %d samples: it must have %d lines of %d", name, len(samples), lines, columns)
	}
	return nil
}

// frame is the shape of the frames that a filter is for.
type frame struct{ rows, columns int }

// check returns an error unless dst holds the rows from start to stop, and src those that they need.
func (f frame) check(dst, src []float32, start, stop int, needs func(start, stop int) (first, end int)) error {
	if start < 0 || stop <= start || stop > f.rows {
		return fmt.Errorf("rows %d:%d are not some of the frame's %d", start, stop, f.rows)
	}
	first, end := needs(start, stop)
	return errors.Join(checkLength("dst", dst, stop-start, f.columns), checkLength("src", src, end-first, f.columns))
}

// atLeast returns scratch, or new space if it has fewer than n values.
func atLeast(scratch []float32, n int) []float32 {
	if len(scratch) < n {
		return mem.Aligned[float32](n)
	}
	return scratch
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
