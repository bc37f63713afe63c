package input

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/input/angles"
	"github.com/tomogl/tomogl/internal/input/scanner"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/store"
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
	if want := [3]int{len(d.Frames), d.Rows, d.Columns}; frames.Shape != want {
		return nil, fmt.Errorf("%s describes %s samples, but its frames hold %s: "+
			"if they were binned or cropped, name them with a pattern and give the geometry by flags",
			path, store.ShapeText(want, 3), store.ShapeText(frames.Shape, 3))
	}
	if o.options.Axes != "" {
		return nil, fmt.Errorf("%s says how its frames lie: leave out --axes", path)
	}
	o.use(&store.Array{Files: d.Files, Notes: d.Notes, Warnings: d.Warnings})
	o.scan.Scanner = d
	o.scan.PixelSize, o.scan.PixelSizeSource = d.PixelSize/d.Magnification(), path
	s := &parts{frames: opened(frames)}
	s.angles = func() (angles.List, error) {
		return angles.List{Source: d.AngleSource, Values: d.Angles, Unit: angles.Degrees}, nil
	}
	if d.White > 0 {
		s.flats = func() ([]flats, error) {
			o.note(fmt.Sprintf("the flat is the white level of %s, %g in every pixel", filepath.Base(path), d.White))
			return oneGroup(whiteFrame(d), nil)
		}
	}
	return s, nil
}

func whiteFrame(d *scanner.Scan) *store.Array {
	name := fmt.Sprintf("white level %g", d.White)
	frame := store.New(name, "constant", array.Float32, [3]int{1, d.Rows, d.Columns}, 3)
	frame.Fill = func(_ context.Context, _ int, dst array.Array, _ [3]int) error {
		store.Set(dst, mem.Cast[byte]([]float32{float32(d.White)}))
		return nil
	}
	return frame
}
