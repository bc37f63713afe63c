package input

import (
	"fmt"
	"path"
	"strings"

	"github.com/tomogl/tomogl/internal/format/hdf5"
)

// findExchange recognises a group such as /exchange or /exchange_2.
func findExchange(f *hdf5.File, group string) (layout, bool) {
	data := path.Join(group, "data")
	if !strings.HasPrefix(path.Base(group), "exchange") || !f.Has(data) {
		return layout{}, false
	}
	return layout{
		data:   []string{data},
		flats:  first(f, group, "data_white", "data_flat", "data_bright"),
		darks:  first(f, group, "data_dark"),
		angles: first(f, group, "theta"),
		complete: func(o *opener, s *parts) {
			s.axes = f.Attribute(data, "axes").Text
			s.instrument = func() error {
				o.readExchangeInstrument(f, path.Join(path.Dir(group), "measurement/instrument"))
				return nil
			}
		},
	}, true
}

func (o *opener) readExchangeInstrument(f *hdf5.File, instrument string) {
	o.readExchangePixelSize(f, instrument)
	o.scan.Energy, _ = o.measure(f, energy, instrument, "monochromator/energy")
	o.scan.Distance, _ = o.measure(f, distance, instrument,
		"sample/detector_distance", "camera_motor_stack/setup/camera_distance")
}

// readExchangePixelSize finds the size at the sample. The detector's pixel_size
// is the camera's, behind the objective.
func (o *opener) readExchangePixelSize(f *hdf5.File, instrument string) {
	o.scan.PixelSize, o.scan.PixelSizeSource = o.measure(f, exchangePixel, instrument,
		"objective/resolution", "detection_system/objective/resolution",
		"detector/actual_pixel_size_x", "detector/x_actual_pixel_size")
	if o.scan.PixelSize > 0 {
		return
	}
	camera, field := o.measure(f, exchangePixel, instrument,
		"detector/pixel_size", "detector/pixel_size_x", "detector/x_pixel_size")
	if camera == 0 {
		return
	}
	magnification, magnificationField := o.measure(f, factor, instrument,
		"objective/magnification", "detection_system/objective/magnification")
	if magnification == 0 {
		o.note(fmt.Sprintf("%s is the camera's pixel size, and the file does not give the one at the sample: "+
			"for values in 1/cm, give --pixel-size", field))
		return
	}
	binning, _ := o.measure(f, factor, instrument, "detector/binning_x", "detector/x_binning")
	o.scan.PixelSize, o.scan.PixelSizeSource = camera*max(binning, 1)/magnification, field+" over "+magnificationField
}
