package input

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/txrm"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/input/scanner"
	"github.com/tomogl/tomogl/internal/input/shifts"
	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/store"
	"github.com/tomogl/tomogl/recon"
)

var txrmFormat = &format{
	name:    "TXRM",
	endings: []string{".txrm", ".xrm", ".txm"},
	matches: func(s sample) bool { return txrm.Recognise(s.head) },
	array: func(_ *opener, t *target) (*store.Array, error) {
		file, err := txrm.Open(t.file)
		if err != nil {
			return nil, err
		}
		return file.Frames()
	},
	scan:       (*opener).openZeiss,
	references: (*opener).openZeissReferences,
}

// zeiss is a scan of a Zeiss Xradia microscope. Its streams are read as dxchange and CIL read them.
type zeiss struct {
	*opener
	*txrm.Settings
	frames *store.Array
}

func (o *opener) newZeiss(t *target) (zeiss, error) {
	file, err := txrm.Open(t.file)
	if err != nil {
		return zeiss{}, err
	}
	frames, err := file.Frames()
	return zeiss{o, &txrm.Settings{File: file}, frames}, err
}

// perView returns a setting that has a value for each view, as the decimals that were stored.
func (z zeiss) perView(name string) []float64 {
	values := z.Floats(name, z.frames.Shape[0])
	for i, value := range values {
		values[i] = shortest(value)
	}
	return values
}

// size returns the size of a setting's first value, or 0.
func (z zeiss) size(name string) float64 {
	if values := z.Floats(name, 1); values != nil && usable(math.Abs(values[0])) {
		return shortest(math.Abs(values[0]))
	}
	return 0
}

// spread returns how far a setting's values lie apart.
func (z zeiss) spread(name string) float64 {
	if values := z.perView(name); values != nil {
		return slices.Max(values) - slices.Min(values)
	}
	return 0
}

func (o *opener) openZeiss(t *target) (*parts, error) {
	const um, eV, turns = 1e-4, 1e-3, "ImageInfo/Angles"
	z, err := o.newZeiss(t)
	if err != nil {
		return nil, err
	}
	if mode := z.Integer("ImageInfo/AcquisitionMode"); mode != 0 {
		return nil, fmt.Errorf("%s has the AcquisitionMode %d, so it is a volume, a mosaic or a single image: "+
			"name the .txrm file of a tomography", t.path, mode)
	}
	s := &parts{frames: opened(z.frames), exposures: z.perView("ImageInfo/ExpTimes")}
	o.statePixelSize(z.size("ImageInfo/PixelSize")*um, "ImageInfo/PixelSize")
	o.scan.Energy = z.size("ImageInfo/Energy") * eV
	list := angles.List{Source: t.path + ":/" + turns, Values: z.perView(turns), Unit: angles.Degrees}
	if z.fromPointSource() {
		if err := z.stateCone(); err != nil {
			return nil, err
		}
		// The file gives the sample's turn, and the source goes round it the other way.
		for view, angle := range list.Values {
			list.Values[view] = 0 - angle
		}
		list.Source += ", negated"
	}
	if list.Values != nil {
		s.angles = func() (angles.List, error) { return list, nil }
	}
	if z.Integer("ImageInfo/OriginalDataRefCorrected") == 0 {
		s.flats, o.scan.Counts = z.references, z.frames.Type != array.Float32
	}
	z.readCorrections()
	return s, z.Err
}

// fromPointSource tells a Versa from a microscope with lenses, whose files have distances that mean nothing.
func (z zeiss) fromPointSource() bool {
	const field, cone = "ImageInfo/XrayGeometry", 1
	return z.Integer(field) == cone || !z.Has(field) && z.size("ImageInfo/StoRADistance") > 0
}

func (z zeiss) stateCone() error {
	const mm, steady = 0.1, 1e-3
	const toSource, toDetector = "ImageInfo/StoRADistance", "ImageInfo/DtoRADistance"
	source, detector := z.size(toSource), z.size(toDetector)
	switch {
	case source == 0:
		return fmt.Errorf("%s has a cone beam, but no %s: the file may be damaged", z.frames.Name, toSource)
	case z.spread(toSource) > steady*source || z.spread(toDetector) > steady*(source+detector):
		return fmt.Errorf("%s moves its source or detector during the scan, and only one circle is supported",
			z.frames.Name)
	}
	rows, columns := z.frames.Shape[1], z.frames.Shape[2]
	cone := &scanner.Scan{
		Path: z.frames.Name, Rows: rows, Columns: columns, CenterRow: recon.Middle(rows),
		SourceAxis: source * mm, SourceDetector: (source + detector) * mm,
	}
	cone.PixelSize = z.scan.PixelSize * cone.Magnification()
	z.scan.Scanner, z.scan.Distance = cone, units.Tidy(detector*mm)
	return nil
}

// references returns the flats. Several were taken in the course of the scan, and their dates say when.
func (z zeiss) references() ([]flats, error) {
	frames, folder, err := z.References()
	if frames == nil {
		return nil, err
	}
	exposure := max(z.size(folder+"/ImageInfo/ExpTimes"), z.size(folder+"/ExpTime"))
	views := z.Dates("ImageInfo/Date", z.frames.Shape[0])
	after := make([]int, frames.Shape[0])
	for frame, date := range z.Dates(folder+"/ImageInfo/Date", len(after)) {
		after[frame], _ = slices.BinarySearchFunc(views, date, time.Time.Compare)
	}
	return groupFlats(frames, after, exposure), z.Err
}

func (z zeiss) readCorrections() {
	const harmless, across, down = 1, "Alignment/X-Shifts", "Alignment/Y-Shifts" // the first is in pixels
	ask := func(what, flag string) {
		z.scan.Warnings = append(z.scan.Warnings, notice.Uncorrected.Asked(z.frames.Name, what, flag))
	}
	if z.Has(across) && z.Has(down) {
		z.scan.Shifts = shifts.Undoing(z.frames.Name+":/Alignment", z.perView(across), z.perView(down))
	}
	if shift := max(z.spread(across), z.spread(down)); shift > harmless {
		ask(fmt.Sprintf("a shift of its views against each other by up to %.3g pixels", shift), "--shifts scanner")
	}
	if strength := max(z.size("ReconSettings/BeamHardening"), z.size("AutoRecon/BeamHardening")); strength > 0 {
		ask(fmt.Sprintf("a correction of beam hardening (%g)", strength), "--hardening auto")
	}
}

// openZeissReferences takes the references of another scan, or else the file's images, as those of an .xrm.
func (o *opener) openZeissReferences(t *target, what role) ([]flats, error) {
	z, err := o.newZeiss(t)
	if err != nil {
		return nil, err
	}
	s := &parts{frames: opened(z.frames), exposures: z.perView("ImageInfo/ExpTimes")}
	if references, _, _ := z.References(); references != nil && z.frames.Shape[0] > 1 {
		s.flats = z.references
	}
	return s.lend(what, t.path)
}
