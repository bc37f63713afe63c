package job

import (
	"fmt"
	"math"

	"github.com/tomogl/tomogl/correct"
)

// takeScannerTilt takes the tilt of a scanner's file, unless the settings give one.
func (j *Job) takeScannerTilt() error {
	const slight = 0.1 // columns, in the first and the last row: not worth resampling for
	own := j.Scan.Scanner
	switch {
	case own == nil || own.Tilt == 0 || j.settings.Has("tilt"):
	case math.Abs(own.Tilt)*degree > correct.MaxTilt:
		return fmt.Errorf("%s gives the axis a tilt of %.4g degrees, and at most %g are supported", own.Path, own.Tilt, correct.MaxTilt/degree)
	case math.Abs(drift(own.Tilt, j.middleRow())) < slight:
		j.report.Note(fmt.Sprintf("tilt: none (the %.2g degrees of %s are too slight to correct)", own.Tilt, own.Path))
	default:
		j.Tilt = rounded(own.Tilt, 1e6)
		j.report.Note(fmt.Sprintf("tilt: %g degrees (from %s)", j.Tilt, own.Path))
	}
	return nil
}

// hasScannerCenter reports whether a scanner's file places the axis, and the settings leave that be.
func (j *Job) hasScannerCenter() bool {
	return j.Scan.Scanner != nil && j.Scan.Scanner.Center != nil && !j.settings.Has("center")
}

// takeScannerCenter takes the center of a scanner's file. No maker states the
// signs of its keys, so the search has run all the same, as a check.
func (j *Job) takeScannerCenter() error {
	own, a := j.Scan.Scanner, j.Axis
	j.Center = rounded(*own.Center, 100)
	j.report.Note(fmt.Sprintf("center: %g (from %s)", j.Center, own.Path))
	if !j.centerInUse() {
		return fmt.Errorf("%s puts the axis at column %g, outside the columns in use, %v: widen --columns, or give --center", own.Path, j.Center, j.columns)
	}
	if a == nil {
		return nil
	}
	if found := a.centerAt(j.middleRow(), j.Tilt); a.Doubtful {
		j.report.Note("the frames do not confirm that center: " + a.Doubt)
	} else if math.Abs(found-j.Center) > 1+float64(3*a.Error) {
		j.report.Warn(fmt.Sprintf("the frames show the axis at column %g, not at the %g of %s: --center auto takes theirs", found, j.Center, own.Path))
	}
	if !a.Doubtful {
		j.warnOfTilt()
	}
	return nil
}
