package tiff

import (
	"cmp"
	"encoding/xml"
	"strconv"
	"strings"

	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/volume/store"
)

// VoxelSize returns the distances between a file's pages, rows and columns in cm, as ImageJ or OME state them, or
// a resolution per cm does. One that is not stated is 0. A resolution per inch is a printer's, and is not taken.
func VoxelSize(file *store.File) (sides [3]float64, err error) {
	const tagXResolution, tagYResolution, tagResolutionUnit, perCentimetre = 282, 283, 296, 3
	r, offset, err := newReader(file)
	if err != nil {
		return sides, err
	}
	d, _, err := r.directory(offset)
	if err != nil {
		return sides, err
	}
	text, err := d.description()
	if err != nil {
		return sides, err
	}
	width, height := d.inverse(tagXResolution), d.inverse(tagYResolution)
	imageJ := parseDescription(text).imageJ
	if unit := imageJUnit(imageJ["unit"]); unit > 0 {
		spacing, _ := strconv.ParseFloat(imageJ["spacing"], 64) // 0 if absent
		return [3]float64{
			spacing * cmp.Or(imageJUnit(imageJ["zunit"]), unit), height * cmp.Or(imageJUnit(imageJ["yunit"]), unit), width * unit,
		}, nil
	}
	if sides = omeVoxelSize(text); sides[2] == 0 && d.number(tagResolutionUnit, 0) == perCentimetre {
		sides = [3]float64{0, height, width}
	}
	return sides, nil
}

// inverse returns one over a tag's fraction, or 0.
func (d directory) inverse(tag uint16) float64 {
	e := d.entries[tag]
	data, err := d.bytes(e, 0, 1)
	if err != nil || len(data) != 8 || d.order.Uint32(data) == 0 {
		return 0
	}
	return float64(d.order.Uint32(data[4:])) / float64(d.order.Uint32(data))
}

// imageJUnit returns the size in cm of a unit in which ImageJ has escaped what is not ASCII.
func imageJUnit(unit string) float64 {
	plain, err := strconv.Unquote(`"` + unit + `"`)
	if err != nil {
		plain = unit
	}
	return units.Centimetres(plain)
}

// omeVoxelSize reads the first element Pixels of OME's XML, which may be cut off after that.
func omeVoxelSize(text string) (sides [3]float64) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	for token, err := decoder.RawToken(); err == nil; token, err = decoder.RawToken() {
		pixels, ok := token.(xml.StartElement)
		if !ok || pixels.Name.Local != "Pixels" {
			continue
		}
		values := map[string]string{}
		for _, attribute := range pixels.Attr {
			values[attribute.Name.Local] = attribute.Value
		}
		for axis, key := range []string{"PhysicalSizeZ", "PhysicalSizeY", "PhysicalSizeX"} {
			side, _ := strconv.ParseFloat(values[key], 64) // 0 if absent
			sides[axis] = side * units.Centimetres(cmp.Or(values[key+"Unit"], "um"))
		}
		break
	}
	return sides
}
