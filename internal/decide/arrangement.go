package decide

import (
	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/setting"
)

// Water returns its attenuation if the slices are in Hounsfield units, and else 0.
func (r *Recipe) Water() units.Water { return units.Water(setting.Water.In(r.Settings)) }

// Flipped reports which of the output's columns, rows and slices are reversed.
func (r *Recipe) Flipped() [3]bool { return setting.Flip.In(r.Settings).Marked }

// Place returns where the output lies. A flip mirrors it about the axis, or about the middle of the scan.
func (r *Recipe) Place() header.Place {
	grid, corner, extent, s := r.Plan.Grid(), r.Plan.Settings().Region.Min, r.Extent(), r.Selection.Slices
	p := grid.Point(float64(s.Start), float64(corner.Y), float64(corner.X)).Times(1 / grid.Voxel)
	place := header.Place{First: [3]float64{p[0], -p[1], p[2]}}
	lengths := [3]float64{float64(extent[2] - 1), float64(extent[1] - 1), float64(float64(extent[0]-1) * r.SliceSpacing())}
	if setting.Flip.AtPreset(r.Settings) {
		place.Reversed = r.Scan.Reversed
	}
	if r.InPlanes() {
		place.First[1], place.First[2] = place.First[2], -place.First[1]-lengths[1]
		lengths[1], lengths[2], place.Reversed[1], place.Reversed[2] = lengths[2], lengths[1], place.Reversed[2], place.Reversed[1]
	}
	for axis, flipped := range r.Flipped() {
		if flipped {
			place.First[axis] = -place.First[axis] - lengths[axis]
		}
		place.First[axis] = units.Round(place.First[axis], 1e9)
	}
	return place
}

// FirstVoxel returns the x, y and z in cm of the output's first voxel, or nil unless a free grid gives it a place.
func (r *Recipe) FirstVoxel() []float64 {
	if !r.Selection.Free || r.VoxelSize == 0 || r.InPlanes() {
		return nil
	}
	extent, corner, flipped := r.Extent(), r.Plan.Settings().Region.Min, r.Flipped()
	index, signs := [3]int{corner.X, corner.Y, r.Selection.Slices.Start}, [3]float64{1, 1, 1}
	for axis, step := range [3]int{1, 1, r.Selection.Slices.Step} {
		if flipped[axis] {
			index[axis], signs[axis] = index[axis]+step*(extent[2-axis]-1), -1
		}
	}
	p := r.Plan.Grid().Point(float64(index[2]), float64(index[1]), float64(index[0]))
	return []float64{units.Tidy(signs[0] * p[0]), units.Tidy(signs[1] * p[1]), units.Tidy(signs[2] * p[2])}
}

// tellOfHand notes what becomes of a scan whose columns, rows and slices are known to be left-handed.
func tellOfHand(q inquiry) {
	switch path := setting.Output.In(q.given); {
	case !(header.Place{Reversed: q.scan.Reversed}).Mirrored() || !setting.Flip.AtPreset(q.given) || forFrames(q.given):
	case output.Oriented(path):
		q.Note("hand: the scan's columns, rows and slices are left-handed, and the output undoes that")
	default:
		q.Note("hand: the scan's columns, rows and slices are left-handed: --flip z undoes that, as .nii, .nrrd, .mha, .vgi and .dcm do by themselves")
	}
}
