package header

// Place is where a volume lies. Each array is for the columns, the rows and the slices, which run along x, y and z.
type Place struct {
	// First is the first sample's middle, in pixel sides along each of those.
	First [3]float64
	// Reversed marks those that run against their axis. An odd number of them undoes a mirror image.
	Reversed [3]bool
}

// Mirrored reports whether the columns, rows and slices are left-handed.
func (p Place) Mirrored() bool { return p.Reversed[0] != p.Reversed[1] != p.Reversed[2] }

// Millimetres returns the step along each of x, y and z from one sample to the next, and the first sample's place.
// Those are DICOM's and ITK's axes: left, posterior and superior. A volume of unknown size has pixels of 1 and starts at 0.
func (v Volume) Millimetres() (steps, first [3]float64) {
	side := v.PixelSize * 10
	for axis, spacing := range [3]float64{1, 1, v.SliceSpacing} {
		sign := map[bool]float64{false: 1, true: -1}[v.Place.Reversed[axis]]
		if steps[axis] = sign * spacing; side > 0 {
			steps[axis], first[axis] = Tidy(sign*spacing*side), Tidy(sign*v.Place.First[axis]*side)+0 // the sum turns -0 into 0
		}
	}
	return steps, first
}

// Prefix is the [Container] whose header is known before the samples are, and which has nothing after them.
type Prefix []byte

// Start implements [Container].
func (p Prefix) Start() int64 { return int64(len(p)) }

// Frame implements [Container].
func (p Prefix) Frame(Volume) (head, tail []byte) { return p, nil }
