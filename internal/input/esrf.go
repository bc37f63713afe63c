package input

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// esrfFolder is EDF frames with a NAME.info file. After the last view the stage turns back, and takes a few more
// frames that show whether the sample has moved.
var esrfFolder = facility{
	describes: func(path string) bool { return readESRFInfo(path).count("TOMO_N") > 0 },
	recognises: func(f *folder, info string) bool {
		return info != "" && formatByName(f.projections.pattern) == edfFormat
	},
	open: (*opener).openESRF,
}

func readESRFInfo(path string) record { return parseRecord(textWith(path, ".info"), "=") }

func (o *opener) openESRF(f *folder, path string) (*parts, error) {
	const um, mm = 1e-4, 0.1
	info := readESRFInfo(path)
	span, _ := info.number("ScanRange")
	f.anglesByName = span != 0 && o.options.Angles == ""
	s, err := o.folderParts(f)
	if err != nil {
		return nil, err
	}
	o.statePixelSize(info.positive("PixelSize")*um, "PixelSize of "+path)
	o.scan.Energy, o.scan.Distance = info.positive("Energy"), info.positive("Distance")*mm
	if s.darks != nil && f.hasOnlySummedDark() && info.count("DARK_N") > 1 {
		s.darks = o.averageOfSum(s.darks, info.count("DARK_N"))
	}

	planned := info.count("TOMO_N")
	steps := f.steps(planned)
	keys, degrees, views := make([]float64, len(steps)), make([]float64, len(steps)), 0
	for frame, step := range steps {
		degrees[frame] = step * span / float64(planned)
		// The first frame after the views closes the range.
		closes := step == float64(planned) && o.options.Endpoint && o.options.Angles != ""
		if step < float64(planned) || closes {
			views++
		} else {
			keys[frame] = keyAlignment
		}
	}
	if views < planned && f.kind == aFolder {
		o.warn(notice.Incomplete, "%s describes %d views, and only %d are there: "+
			"the scan may be unfinished, or not fully copied", path, planned, views)
	}
	s.keys = func() ([]float64, error) { return keys, nil }
	if span != 0 {
		s.stateAngles(inDegrees("ScanRange over TOMO_N of "+path, degrees))
	}
	return s, nil
}

// steps returns each frame's place in the scan: its file's number, unless those do not count the frames.
func (f *folder) steps(planned int) []float64 {
	numbers := f.projections.indices()
	if len(numbers) != f.frames.Shape[0] {
		numbers = make([]float64, f.frames.Shape[0])
		for frame := range numbers {
			numbers[frame] = float64(frame)
		}
	}
	if first := numbers[0]; first == 1 || first >= float64(planned) { // they were not counted from 0
		for frame := range numbers {
			numbers[frame] -= first
		}
	}
	return numbers
}

// hasOnlySummedDark reports whether the darks are darkend0000.edf, from which no average has been made yet.
func (f *folder) hasOnlySummedDark() bool {
	return !slices.ContainsFunc(f.series, func(s *series) bool {
		summed := len(s.files) == 1 && strings.HasPrefix(filepath.Base(s.pattern), "darkend")
		return s != f.projections && s.role(f.projections) == roleDark && !summed
	})
}

// averageOfSum divides a lone frame by the number of those that were added up in it.
func (o *opener) averageOfSum(open func() (*store.Array, error), count int) func() (*store.Array, error) {
	return func() (*store.Array, error) {
		sum, err := open()
		if err != nil || sum.Shape[0] > 1 {
			return sum, err
		}
		o.note(fmt.Sprintf("%s is the sum of DARK_N frames, and is divided by %d", sum.Name, count))
		return sum.Convert(array.Float64, func(dst, src array.Array) {
			values := mem.Cast[float64](dst.Data)[:dst.Len()]
			store.Widen(values, src)
			for i := range values {
				values[i] /= float64(count)
			}
		}), nil
	}
}
