package notice

import (
	"fmt"
	"slices"
	"strings"
)

// Code names a kind of warning. Scripts depend on codes, so one is never renamed or given another meaning.
type Code string

// meanings holds what each code stands for, in the order of their declarations.
var meanings []meaning

type meaning struct {
	code  Code
	text  string
	stops bool
}

// code declares a warning that describes the scan, or a suspicion. The run goes on.
func code(name, text string) Code {
	meanings = append(meanings, meaning{Code(name), text, false})
	return Code(name)
}

// stop declares a warning that the result is known to be wrong. No scan that would come out right may get it.
func stop(name, text string) Code {
	meanings = append(meanings, meaning{Code(name), text, true})
	return Code(name)
}

// Stops reports whether a warning with this code ends a run, unless it is accepted.
func (c Code) Stops() bool {
	return slices.ContainsFunc(meanings, func(m meaning) bool { return m.code == c && m.stops })
}

// The warnings about the input's files.
var (
	Incomplete     = code("incomplete-input", "frames, pages or chunks are missing or blank, or a file is growing")
	UnmappedPixels = code("unmapped-pixels", "pixels of a virtual dataset have no source")
	FilesLeftOut   = code("files-left-out", "files that may belong to the scan are not used")
	FrameOrder     = code("frame-order", "the names of the frames leave their order in doubt")
	FrameGap       = code("frame-gap", "the numbers of the frames have a gap")
	NoKeys         = code("no-image-keys", "an NXtomo file does not say which frames are projections")
	UnusedData     = code("unused-data", "the input has flats, darks or angles that are not used")
	FieldAxes      = code("field-axes", "the flats or darks would fit in another order of axes too")
	Uncalibrated   = stop("uncalibrated", "the input states a shift, turn or scale of its frames that is not applied")
	Uncorrected    = code("not-applied", "the input asks for a correction, as of rings, beam hardening or drift, or for a join, that is not made")
	NoFlats        = code("no-flats", "a scanner's frames were not divided by a flat")
)

// The warnings about angles and geometry.
var (
	AngleUnit         = code("angle-unit", "the span of the angles is unlikely in their unit")
	AngleList         = code("angle-list", "a scanner's list of angles is missing, or disagrees with its description")
	AngleSpan         = code("angle-span", "the span of the angles is a guess from the views, or those cast doubt on it")
	WrongSpan         = stop("wrong-span", "the views show quite another span than their angles")
	Direction         = stop("direction", "the views turn the other way than their angles say")
	DoubtfulDirection = code("doubtful-direction", "a scanner's file, or the frames of a wide object, leave open which way the scan turns")
	MissingAngles     = code("missing-angles", "a wedge of angles is missing")
	OneView           = stop("one-view", "there is only one view, or all lie within a few degrees")
	Axes              = stop("axes", "the input's first axis is not the angle, or the rotation axis is horizontal")
	DoubtfulAxes      = code("doubtful-axes", "the input's axes may be in another order")
	Geometry          = stop("geometry", "the input states, or its views show, another geometry than is used")
	Calibration       = code("calibration", "the frames fit other values of the geometry somewhat better, or do not show one that is searched for or that matters")
	UnlikeTurns       = stop("unlike-turns", "the turns of a scan differ, as in a time series or a helix")
	DoubtfulTurns     = code("doubtful-turns", "the turns of a scan differ slightly, or as a drifting beam could make them")
	CenterRow         = code("center-row", "a cone's center row is off the detector")
	Center            = code("doubtful-center", "the search for the axis is in doubt")
	NoCenter          = stop("no-center", "the frames of a helix or a laminography scan do not show the axis, so `--center` is needed")
	ScannerCenter     = code("scanner-center", "the frames show the axis elsewhere than the scanner's file")
	OffsetAxis        = stop("offset-axis", "the axis of a full turn is near the detector's edge, and the object reaches past that edge")
	Seam              = code("seam", "joined cones overlap too little to see the rim of the slices between them")
	Offsets           = code("offsets", "the overlap of two joined parts does not confirm the offset that their files state")
	Tilt              = code("tilt", "the axis is tilted, or its tilt could not be measured")
)

// The warnings about samples.
var (
	Signal        = code("signal", "the samples may measure something else than they are taken for")
	AirLevel      = code("air-level", "the detector's edge does not read as air")
	Truncated     = code("truncated", "the object is wider than the detector, or may reach past its edge")
	DarkBorders   = code("dark-borders", "the detector's borders look dark or empty")
	SaturatedFlat = code("saturated-flat", "pixels of the flat are saturated")
	UnlikeFields  = code("unlike-fields", "the flats, or the darks, differ among themselves; the odd ones may be left out")
	MixedFields   = stop("mixed-fields", "flats or darks that are far apart are averaged, or a group of flats has no beam")
	MovingFlats   = code("moving-flats", "the beam's pattern moves from flat to flat, so their mean does not suit the views")
	DimViews      = code("dim-views", "almost no beam reached the detector in some views")
	ForeignViews  = code("foreign-views", "some views do not continue those beside them")
	RepeatedViews = code("repeated-views", "some frames are copies of the one before")
	OppositeViews = code("opposite-views", "rays that are opposite in a full turn disagree")
	Saturated     = code("saturated", "samples of the views are at the camera's full scale")
	Repaired      = code("repaired", "invalid samples were filled from their neighbours")
	BlankLines    = code("blank-lines", "lines of the detector had no valid sample")
	ManyZingers   = code("many-zingers", "too many samples were taken for zingers")
	Dose          = code("dose", "the object seems to enter the region of `--dose`")
	Motion        = code("motion", "the views move against each other, or their shifts could not all be found, or the frames do not confirm a scanner's")
	Hardening     = code("hardening", "`--hardening auto` cannot tell the beam's hardening, and does nothing")
	PhaseLength   = code("phase-length", "phase retrieval smooths unusually much or little")
	Opaque        = code("opaque", "phase retrieval found no beam in some samples")
	Misfit        = code("misfit", "the projections of an iterative method's slices stay much further from the scan than its noise explains")
	Clipped       = code("clipped", "more than 0.1% of the voxels lie outside an integer output's range")
)

// The warnings about a command and its run.
var (
	UnusedSetting = code("unused-setting", "a setting has no effect")
	InexactKernel = stop("inexact-kernel", "the kernel that was named failed the self-test")
	DeviceLost    = code("device-lost", "one of several devices failed, and the others do its work")
	NoGPU         = code("no-gpu-compared", "`compare` compares two CPU kernels")
	Unscaled      = code("unscaled", "`diff` compares integers of different types without a scale")
	Report        = code("report", "the report lacks its frames, or the scores for the center")
	Unfinished    = code("unfinished", "a run that failed left slices for `--resume`")
)

// Codes returns the name of every code.
func Codes() []string {
	names := make([]string, len(meanings))
	for i, m := range meanings {
		names[i] = string(m.code)
	}
	return names
}

// Markdown returns the table of codes for the manual, in the order of their names.
func Markdown() string {
	var rows []string
	for _, m := range meanings {
		effect := "warns"
		if m.stops {
			effect = "**stops**"
		}
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |\n", m.code, effect, m.text))
	}
	slices.Sort(rows)
	return "| Code | Effect | Meaning |\n|---|---|---|\n" + strings.Join(rows, "")
}

// StopIf returns a code that stops the run if its cause is proven, and otherwise the one for its suspicion.
func StopIf(proven bool, stop, doubt Code) Code {
	if proven {
		return stop
	}
	return doubt
}
