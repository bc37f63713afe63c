package mrc

import "github.com/tomogl/tomogl/internal/volume/store"

// VoxelSize returns the distances between a file's sections, rows and columns in cm, from its cell.
// They are 0 if it has none.
func VoxelSize(file *store.File) (sides [3]float64, err error) {
	data, err := file.Bytes("an MRC header", 0, headerSize)
	if err != nil {
		return sides, err
	}
	h, _ := newWords(data)
	if h.pixelSize() == 0 {
		return sides, nil
	}
	for stored := range 3 { // columns, rows and sections each name their axis of the cell
		axis := int(h.int(atAxes+4*stored)) - 1
		if axis < 0 || axis > 2 {
			axis = stored
		}
		sides[2-stored] = h.float(atCell+4*axis) / float64(h.int(atSampling+4*axis)) / 1e8
	}
	return sides, nil
}
