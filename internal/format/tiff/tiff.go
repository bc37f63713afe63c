// Package tiff reads TIFF and BigTIFF files of grey images: strips or tiles, one
// page or many, and the stacks that ImageJ and tifffile write. [Writer] writes them.
package tiff

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tomogl/tomogl/internal/notice"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// Recognise reports whether a file that starts with head is a TIFF.
func Recognise(head []byte) bool {
	return len(head) >= 4 && slices.Contains([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, string(head[:4]))
}

// Open returns the file's pages as one array, without any thumbnails.
//
// tifffile labels an array as RGB if its first or last axis has 3 or 4 elements.
// If it is the first, and samples are wider than 8 bits, the file is read as the
// array that it was. The others look just like photographs, and are refused
// unless isArray says that the user knows better.
func Open(file *store.File, isArray bool) (*store.Array, error) {
	if err := file.Hold(); err != nil {
		return nil, err
	}
	defer file.Release()
	c := contents{isArray: isArray}
	if err := c.read(file); err != nil {
		return nil, err
	}
	a, err := c.stack(file)
	if err != nil {
		return nil, err
	}
	a.Notes, a.Warnings, a.Fill = c.notes, c.warnings, file.Holding(a.Fill)
	return a, nil
}

// IsOurs reports whether a file names tomogl as the program that wrote it.
func IsOurs(file *store.File) bool {
	r, offset, err := newReader(file)
	if err != nil {
		return false
	}
	d, _, err := r.directory(offset)
	if err != nil {
		return false
	}
	e := d.entries[tagSoftware]
	name, err := d.bytes(e, 0, min(e.count, int64(len(tiffSoftware))))
	return err == nil && bytes.HasPrefix(name, []byte("tomogl"))
}

// contents is what a file holds.
type contents struct {
	isArray        bool
	pages          []*page
	description    description
	directoryFirst bool // whether the first page's directory precedes its samples
	notes          []string
	warnings       []notice.Warning
}

// read follows the chain of directories.
func (c *contents) read(file *store.File) error {
	r, offset, err := newReader(file)
	if err != nil {
		return err
	}
	var thumbnails []directory
	seen := map[int64]bool{}
	for offset != 0 {
		if seen[offset] {
			return file.Errorf("it is damaged: its chain of TIFF directories loops after page %d", len(seen)-1)
		}
		seen[offset] = true
		var d directory
		if d, offset, err = r.directory(offset); err != nil {
			return err
		}
		if d.reduced() {
			thumbnails = append(thumbnails[:min(len(thumbnails), 1)], d)
			continue
		}
		name := file.Path
		if offset != 0 || len(seen) > 1 {
			name = fmt.Sprintf("%s (page %d)", file.Path, len(seen)-1)
		}
		if err := c.add(d, name); err != nil {
			return err
		}
		// Past 4 GiB, ImageJ's offsets to further directories are not usable.
		if c.description.imageJ != nil && r.word == 4 && file.Size >= 1<<32 {
			break
		}
	}
	switch skipped := len(seen) - len(c.pages); {
	case len(seen) == 0:
		return file.Errorf("it holds no image: wait until it is complete, or save it again")
	case len(seen) == 1 && skipped == 1: // some cameras mark their only image so
		return c.add(thumbnails[0], file.Path)
	case len(c.pages) == 0:
		return file.Errorf("all its pages are marked as thumbnails: save it again")
	case skipped > 0:
		c.notes = append(c.notes, fmt.Sprintf("%s: left out %d thumbnail or mask page(s)", file.Path, skipped))
	}
	return nil
}

func (c *contents) add(d directory, name string) error {
	if len(c.pages) == 0 {
		text, err := d.description()
		if err != nil {
			return err
		}
		c.description = parseDescription(text)
	}
	if err := c.checkGrey(d); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	p, err := newPage(d, name)
	if err != nil {
		return err
	}
	if len(c.pages) == 0 {
		c.directoryFirst = d.offset < p.start
		if d.number(tagPhotometric, 1) == 0 {
			c.notes = append(c.notes, d.file.Path+" is marked as white for zero: its values are used as they are stored")
		}
		if _, ok := c.description.imageJ["cf"]; ok {
			c.warnings = append(c.warnings, notice.Uncalibrated.Warningf(
				"%s has an ImageJ calibration function, which is not applied: "+
					"save it as 32-bit to keep calibrated values", d.file.Path))
		}
	}
	c.pages = append(c.pages, p)
	return nil
}

func (c *contents) checkGrey(d directory) error {
	const palette = 3
	samples, photometric := d.number(tagSamples, 1), d.number(tagPhotometric, 1)
	fromArray := len(c.description.shape) == 3 && len(c.pages) == 0
	switch {
	case samples == 1 && photometric == palette && c.description.imageJ == nil && !greyRamp(d):
		return fmt.Errorf("it is a colour image, with a palette: save the measured values as a grey image")
	case samples == 1:
		return nil // ImageJ's palettes are only for display
	case fromArray && (c.isArray || d.number(tagPlanar, 1) == 2 && d.number(tagBits, 1) > 8):
		c.notes = append(c.notes, fmt.Sprintf("%s is marked as colour, but is read as the array of shape %v that tifffile saved", d.file.Path, c.description.shape))
		return nil
	case fromArray:
		return fmt.Errorf("it is a colour image, with %d samples a pixel: save it as a grey image, or give --axes if it is an array of shape %v", samples, c.description.shape)
	}
	return fmt.Errorf("it is a colour image, with %d samples a pixel: save it as a grey image", samples)
}

// greyRamp reports whether the page's palette shows each value as that grey.
func greyRamp(d directory) bool {
	e := d.entries[tagColorMap]
	if e.count != 3*256 {
		return false
	}
	colours, err := d.values(e, 0, e.count)
	for i, colour := range colours {
		if colour>>8 != int64(i%256) {
			return false
		}
	}
	return err == nil
}

// stack joins the pages, and holds them against what the description claims.
func (c *contents) stack(file *store.File) (*store.Array, error) {
	parts := make([]*store.Array, len(c.pages))
	for i, p := range c.pages {
		parts[i] = p.array()
	}
	a, err := store.Join(file.Path, parts)
	if err != nil {
		return nil, err
	}
	lengths := c.description.lengths(a.Shape[1], a.Shape[2])
	if len(lengths) < 3 {
		return a, nil
	}
	claimed, _, _, fold, err := store.FitFour(lengths, nil)
	if err != nil {
		return nil, file.Errorf("%w", err)
	}
	if a, err = c.hold(file, a, claimed); err != nil || a.Shape != claimed {
		return a, err
	}
	return fold.View(a), nil
}

// hold returns the joined pages as the description claims them.
func (c *contents) hold(file *store.File, a *store.Array, claimed [3]int) (*store.Array, error) {
	first := c.pages[0]
	switch {
	case c.description.imageJ == nil && claimed == a.Shape:
		a.Dims = 3
	case claimed == [3]int{a.Shape[1], a.Shape[2], 1} && a.Dims == 2: // tifffile drops a last axis of length 1
		a = a.Permute([3]int{1, 2, 0})
		a.Dims = 3
	case claimed[0] <= a.Shape[0] || [2]int(claimed[1:]) != [2]int(a.Shape[1:]):
	case len(c.pages) == 1 && c.directoryFirst: // one directory for all the images, which follow each other
		return first.plain(first.start, claimed).Array("TIFF", 3)
	case c.directoryFirst:
		return nil, file.Errorf("it is cut off: its description claims %d images, but it has %d; copy it again, or wait until it is complete", claimed[0], a.Shape[0])
	default: // tools that copy some pages keep the description
		c.warnings = append(c.warnings, notice.Incomplete.Warningf(
			"%s has %d page(s), though its description claims %d", file.Path, a.Shape[0], claimed[0]))
	}
	return a, nil
}
