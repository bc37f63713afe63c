package input

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tomogl/tomogl/internal/input/scanner"
	"github.com/tomogl/tomogl/internal/volume/store"
	"github.com/tomogl/tomogl/recon"
)

// describedBy returns a reader's search for the files in which a maker's scanners describe their scans.
func describedBy(maker scanner.Maker) func(*target) ([]candidate, error) {
	at := func(path string) candidate {
		return candidate{open: func(o *opener) (*parts, error) { return o.openScanner(maker, path) }}
	}
	return func(t *target) ([]candidate, error) {
		if t.kind == aFile && t.options.Shape == "" && maker.Wrote(t.path) {
			return []candidate{at(t.path)}, nil
		}
		if t.format != framesFormat { // a file, or a folder that is one array
			return nil, nil
		}
		var found []candidate
		for _, path := range maker.Among(t.files()) {
			c := at(path)
			c.place = path
			found = append(found, c)
		}
		return found, nil
	}
}

// openScanner opens the frames that a laboratory scanner's file describes.
func (o *opener) openScanner(maker scanner.Maker, path string) (*parts, error) {
	d, err := maker.Read(path)
	if err != nil && o.input.kind == aFolder {
		pattern := quote(filepath.Join(o.input.path, "*.tif"))
		return nil, fmt.Errorf("%w (a pattern such as %s reads the frames without this file)", err, pattern)
	}
	if err != nil {
		return nil, err
	}
	frames, err := o.openFrames(path, d.Frames, o.options)
	if err != nil {
		return nil, err
	}
	if d.Rows == 0 {
		d.Rows, d.Columns, d.CenterRow = frames.Shape[1], frames.Shape[2], recon.Middle(frames.Shape[1])
	}
	if want := [3]int{len(d.Frames), d.Rows, d.Columns}; frames.Shape != want {
		return nil, fmt.Errorf("%s describes %s samples, but its frames hold %s: "+
			"if they were binned or cropped, name them with a pattern and give the geometry by flags",
			path, store.ShapeText(want, 3), store.ShapeText(frames.Shape, 3))
	}
	if o.options.Axes != "" {
		return nil, fmt.Errorf("%s says how its frames lie: leave out --axes", path)
	}
	o.use(&store.Array{Files: d.Files, Notes: d.Notes, Warnings: d.Warnings})
	o.scan.Scanner, o.scan.Bench, o.scan.ShiftsFile, o.consulted = d, d.Bench, d.ShiftsFile, d.Consulted
	o.scan.PixelSize, o.scan.PixelSizeSource = d.PixelSize/d.Magnification(), path
	o.scan.Reversed[2] = d.FromBehind
	if d.Height != nil {
		o.scan.Stage = &Stage{At: [3]float64{1: *d.Height}, Source: "the scanning position in each log"}
	}
	s := &parts{frames: opened(frames)}
	s.angles = inDegrees(d.AngleSource, d.Angles)
	if d.Flats != nil {
		s.flats = func() ([]flats, error) { return oneGroup(o.openFrames(d.Flats[0], d.Flats, o.options)) }
	}
	if d.Darks != nil {
		s.darks = func() (*store.Array, error) { return o.openFrames(d.Darks[0], d.Darks, o.options) }
	}
	if d.White > 0 {
		s.flats = func() ([]flats, error) {
			o.note(fmt.Sprintf("the flat is the white level of %s, %g in every pixel", filepath.Base(path), d.White))
			if d.Levels != nil && o.options.Keys == "" {
				o.note(fmt.Sprintf("each frame has its own level, from %g to %g", slices.Min(d.Levels), slices.Max(d.Levels)))
				for _, level := range d.Levels {
					o.scan.Beam = append(o.scan.Beam, level/d.White)
				}
			}
			return oneGroup(constantFrame(fmt.Sprintf("white level %g", d.White), d.White, d.Rows, d.Columns), nil)
		}
	}
	return s, nil
}
