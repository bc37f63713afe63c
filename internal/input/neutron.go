package input

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/tomogl/tomogl/internal/input/angles"
)

// ornlFolder has the angles in its frames' names, as at Oak Ridge's neutron sources.
var ornlFolder = facility{
	recognises: func(f *folder, _ string) bool { return ornlAngles(f.projections) != nil },
	open: func(o *opener, f *folder, _ string) (*parts, error) {
		f.anglesByName = o.options.Angles == ""
		s, err := o.folderParts(f)
		if err == nil {
			s.stateAngles(inDegrees("the frames' names", ornlAngles(f.projections)))
		}
		return s, err
	},
}

// ornlName is the date, the sample, the exposure, the angle's degrees and thousandths, and a counter.
var ornlName = regexp.MustCompile(`^\d{8}_.*_\d{4}_(-?\d{3})_(\d{3})_\d+\.\w+$`)

// ornlAngles returns each file's angle, or nil unless all have one and some differ.
func ornlAngles(s *series) (degrees []float64) {
	for _, file := range s.files {
		match := ornlName.FindStringSubmatch(filepath.Base(file.path))
		if match == nil {
			return nil
		}
		angle, _ := strconv.ParseFloat(match[1]+"."+match[2], 64) // they are digits
		degrees = append(degrees, angle)
	}
	if slices.Min(degrees) == slices.Max(degrees) {
		return nil
	}
	return degrees
}

// imatFolder is the folders Tomo, Flat_Before and so on, with a log of the projections, as at IMAT of ISIS.
var imatFolder = facility{
	describes:  func(path string) bool { return imatLine.MatchString(textWith(path, ".txt", ".csv", ".log")) },
	recognises: func(f *folder, log string) bool { return log != "" && f.kind == aFolder },
	open: func(o *opener, f *folder, log string) (*parts, error) {
		// One frame at 180 degrees is taken for finding the axis.
		f.series = slices.DeleteFunc(f.series, func(s *series) bool {
			opposite := s.folder == "180deg" && s != f.projections
			if opposite {
				o.note("left out, as it is only for alignment: " + s.String())
			}
			return opposite
		})
		s, err := o.folderParts(f)
		if err == nil {
			s.stateAngles(func() (angles.List, error) {
				list, err := o.readList(location{path: log})
				list.Unit = angles.Degrees
				return list, err
			})
		}
		return s, err
	},
}

var imatLine = regexp.MustCompile(`(?i)\bprojection\W+\d+\W+angle:`)
