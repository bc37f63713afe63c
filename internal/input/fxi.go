package input

import (
	"path"

	"github.com/tomogl/tomogl/internal/format/hdf5"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input/angles"
)

// findFXI recognises the files that beamline 18-ID (FXI) of NSLS-II exports.
func findFXI(f *hdf5.File, group string) (layout, bool) {
	l := layout{
		data:   []string{first(f, group, "img_tomo")},
		flats:  first(f, group, "img_bkg", "img_bkg_avg"),
		darks:  first(f, group, "img_dark", "img_dark_avg"),
		angles: first(f, group, "angle"),
	}
	l.complete = func(o *opener, s *parts) {
		if l.angles != "" {
			s.angles = func() (angles.List, error) {
				list, err := o.readDataset(f, l.angles)
				list.Unit = angles.Degrees
				return list, err
			}
		}
		s.instrument = func() error {
			o.scan.Energy, _ = o.measure(f, energy, group, "X_eng")
			field := path.Join(group, "Pixel Size") // a text, such as "20.1nm"
			if size, err := units.ParseLength(f.Value(field).Text); err == nil {
				o.scan.PixelSize, o.scan.PixelSizeSource = size, field
			}
			return nil
		}
	}
	return l, l.data[0] != "" && l.flats != ""
}
