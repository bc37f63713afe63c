package input

import (
	"fmt"
	"math"
	"slices"
)

// tomcatFolder is one series of darks, flats, views and flats again, which a log counts. TOMCAT is at the Swiss Light
// Source.
var tomcatFolder = facility{
	describes: func(path string) bool { return readTOMCATLog(path).projections() > 0 },
	recognises: func(f *folder, log string) bool {
		// A pattern may choose a part of the series, which the log does not describe.
		return log != "" && (f.kind == aFolder || readTOMCATLog(log).keys(len(f.projections.files)) != nil)
	},
	open: (*opener).openTOMCAT,
}

type tomcatLog struct{ record }

func readTOMCATLog(path string) tomcatLog { return tomcatLog{parseRecord(textWith(path, ".log"), ":")} }

// projections returns the number of views, or 0 if the log is another program's.
func (l tomcatLog) projections() int {
	_, hasDarks := l.number("Number of darks")
	_, hasFlats := l.number("Number of flats")
	if !hasDarks || !hasFlats {
		return 0
	}
	return l.count("Number of projections")
}

// keys returns the image keys of a series of that many frames, or nil if the log does not describe one.
func (l tomcatLog) keys(frames int) []float64 {
	darks, flats, views := l.count("Number of darks"), l.count("Number of flats"), l.projections()
	after := frames - darks - flats - views
	between := l.count("Number of inter-flats") > 0 && l.count("Flat frequency") > 0
	switch {
	case frames == views: // the others have been moved away
		return make([]float64, views)
	case between || after < 0 || after > flats:
		return nil
	}
	run := func(key float64, n int) []float64 { return slices.Repeat([]float64{key}, n) }
	return slices.Concat(run(keyDark, darks), run(keyFlat, flats), run(keyProjection, views), run(keyFlat, after))
}

func (o *opener) openTOMCAT(f *folder, path string) (*parts, error) {
	const um = 1e-4
	s, err := o.folderParts(f)
	if err != nil {
		return nil, err
	}
	log := readTOMCATLog(path)
	o.statePixelSize(log.positive("Actual pixel size [um]")*um, "the actual pixel size in "+path)
	o.scan.Energy = log.positive("Beam energy [keV]")
	keys, views := log.keys(f.frames.Shape[0]), log.projections()
	s.keys = func() ([]float64, error) {
		counts := fmt.Sprintf("%s counts %d darks, %d flats and %d views",
			path, log.count("Number of darks"), log.count("Number of flats"), views)
		if keys == nil {
			return nil, fmt.Errorf("%s, but the series has %d frames: if the scan is complete, "+
				"or has flats between its views, say with --keys what each frame is", counts, f.frames.Shape[0])
		}
		o.note(counts + ", which parts the series")
		return keys, nil
	}
	first, _ := log.number("Rot Y min position [deg]")
	last, stated := log.number("Rot Y max position [deg]")
	if !stated || first == last || keys == nil {
		return s, nil
	}
	// The last view is usually at the range's end. The step is rounded, so it may only show that one is not.
	const rounding = 0.0005
	step, span := log.positive("Angular step [deg]"), math.Abs(last-first)
	if math.Abs(span/float64(views)-step) <= rounding && math.Abs(span/float64(views-1)-step) > rounding {
		last -= (last - first) / float64(views)
	}
	s.stateAngles(evenly("from "+path, first, last, views))
	return s, nil
}
