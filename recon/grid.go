package recon

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/tomogl/tomogl/geometry"
)

// voxels returns how many it takes to span a length.
func (s Settings) voxels(length float64) int {
	return int(min(max(math.Ceil(length/s.voxelSize()-1e-3), 1), 1<<30))
}

// fieldOfView returns the side of the slice about the grid's origin that holds all that the detector sees.
func (s Settings) fieldOfView() int {
	aside := geometry.Vector{s.Origin[0], s.Origin[1], 0}.Length()
	return s.voxels(float64(float64(s.columnsOfView())*s.pixelAtAxis()) + float64(2*aside))
}

// completeGrid fills in the settings' defaults for the grid, and validates it. It returns the slices that the scan has seen.
func (p *Plan) completeGrid() (seen geometry.Span, err error) {
	s, t := &p.settings, p.trajectory
	switch {
	case s.VoxelSize != 0 && !(s.VoxelSize >= minPixelSize && s.VoxelSize <= maxPixelSize):
		return seen, fmt.Errorf("the voxel size %g is out of range: it must be %g to %g", s.VoxelSize, minPixelSize, maxPixelSize)
	case !(s.Origin.Length() <= 1e9*s.voxelSize()):
		return seen, fmt.Errorf("the origin %g is out of range", s.Origin)
	}
	if upright := t.Orbit != geometry.Irregular && t.Upright(); upright {
		orDefault(&s.Mask, MaskCircle)
	}
	orDefault(&s.Mask, MaskNone)
	across, sized := s.voxels(float64(s.columnsOfView())*s.pixelAtAxis()), s.Size != 0
	orDefault(&s.Size, across)
	if p.grid = t.RowGrid(s.Size); s.freeGrid(t) {
		whole, axis, err := p.covered()
		if err != nil {
			return seen, err
		}
		middle := t.Axis().Dot(s.Origin)
		along := s.voxels(2 * max(whole[1]-middle, middle-whole[0]))
		if !t.Upright() {
			if along, across = across, max(across, along); !sized {
				s.Size = across
			}
		}
		orDefault(&s.Height, along)
		s.VoxelSize = s.voxelSize()
		p.grid = geometry.Grid{Size: s.Size, Height: s.Height, Voxel: s.VoxelSize, Spacing: s.VoxelSize, Origin: s.Origin}
		if seen = (geometry.Span{To: s.Height}); t.Upright() && t.Orbit != geometry.Irregular {
			seen = p.grid.Between(axis[0]-float64(s.VoxelSize/1e3), axis[1]+float64(s.VoxelSize/1e3))
			if seen.Len() <= 0 && s.Height > 0 && s.Method != Projection {
				return seen, fmt.Errorf("the scan sees none of the slices: it covers the heights from %.6g to %.6g voxels about the volume's origin; "+
					"move the origin there, or give a greater height", (axis[0]-middle)/s.VoxelSize, (axis[1]-middle)/s.VoxelSize)
			}
		}
	} else {
		seen = geometry.Span{To: t.Rows}
	}
	orDefault(&s.Region, image.Rect(0, 0, s.Size, s.Size))
	if err = s.checkGrid(s.freeGrid(t)); err != nil || !s.Method.Iterative() {
		return seen, err
	}
	s.Iteration = s.Iteration.complete(*s)
	return seen, s.checkIteration()
}

// covered returns the least and the largest height along the rotation axis that the scan
// covers: in its whole field of view, as far as a helix tells them apart, and on the axis.
func (p *Plan) covered() (whole, axis [2]float64, err error) {
	t := p.trajectory
	switch t.Orbit {
	case geometry.Helix:
		if p.helix, err = newHelix(p.settings, t); err != nil {
			return whole, axis, err
		}
		p.shares = p.helix.shares
		return p.helix.covered(p.helix.radius), p.helix.covered(0), nil
	case geometry.Stack:
		p.shares, axis, err = stackShares(p.settings, t)
		return [2]float64{axis[0], axis[1] - float64(p.settings.voxelSize()/2)}, axis, err // a slice counts if its middle is seen
	case geometry.Irregular:
		half := float64(float64(t.Rows) * t.AtAxis(t.PixelHeight) / 2)
		if !t.Measured() {
			half += float64(math.Abs(t.Pitch) * (slices.Max(t.Angles) - slices.Min(t.Angles)) / (4 * math.Pi))
		}
		return [2]float64{-half, half}, axis, nil
	}
	for view := range t.Angles {
		point, _, _ := t.Bench(view)
		low, high := t.Window(view)
		axis[0] += (point.Dot(t.Axis()) + low) / float64(len(t.Angles))
		axis[1] += (point.Dot(t.Axis()) + high) / float64(len(t.Angles))
	}
	return axis, axis, nil
}

func (s Settings) checkGrid(free bool) error {
	switch {
	case s.Mask != MaskCircle && s.Mask != MaskNone:
		return fmt.Errorf("unknown mask %q: use %s or %s", s.Mask, MaskCircle, MaskNone)
	case s.Size < 1 || s.Size > MaxSize:
		return fmt.Errorf("the slice size is %d: it must be 1 to %d", s.Size, MaxSize)
	case free && (s.Height < 1 || s.Height > MaxHeight):
		return fmt.Errorf("the volume's height is %d slices: it must be 1 to %d", s.Height, MaxHeight)
	case s.Region.Empty() || !s.Region.In(image.Rect(0, 0, s.Size, s.Size)):
		return fmt.Errorf("the region of %d x %d pixels at %d,%d does not lie inside the slice of %d x %d",
			s.Region.Dx(), s.Region.Dy(), s.Region.Min.X, s.Region.Min.Y, s.Size, s.Size)
	}
	return nil
}
