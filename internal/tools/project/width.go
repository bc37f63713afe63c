package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/geometry"
	"github.com/tomogl/tomogl/internal/arith/exact"
	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// fittingDetector returns the columns and rows, where they are not given: the slice's width and a row for each slice,
// or more if some view would lose part of the object. The trajectory has a detector of the slice's width.
func (d *design) fittingDetector(ctx context.Context, t *geometry.Trajectory) (columns, rows int, err error) {
	radius, err := d.objectRadius(ctx)
	if err != nil {
		return 0, 0, err
	}
	columns, rows = t.Columns, t.Rows
	if !d.free(t) && t.Square() {
		if d.Columns == 0 {
			columns, err = d.fittingColumns(t, radius)
		}
		return columns, rows, err
	}
	needed, err := shadow(t, d.grid, radius+1)
	if err != nil {
		return 0, 0, fmt.Errorf("%s: %w", d.volume.Name, err)
	}
	if t.Pitch != 0 && !t.Measured() {
		const usualPitch = 2.0 / 3 // of the detector's height
		needed[1] = min(needed[1], math.Abs(t.Pitch)/t.AtAxis(t.PixelHeight)/usualPitch)
	}
	if d.Columns == 0 && setting.Center.In(d.given).Word != "" {
		columns = int(min(recon.MaxColumns, max(math.Ceil(needed[0]), float64(columns)*d.grid.Voxel/t.AtAxis(t.PixelWidth))))
	} else if d.Columns == 0 && d.free(t) {
		return 0, 0, errors.New("--center counts the detector's columns, which are not the volume's here: add --columns")
	}
	if d.Rows == 0 && d.free(t) && (d.grid.Height > 1 || !t.Level()) {
		if setting.CenterRow.In(d.given).Word == "" {
			return 0, 0, errors.New("--center-row counts the detector's rows, which are not the volume's slices here: add --rows")
		}
		rows = int(min(recon.MaxRows, math.Ceil(needed[1])))
	}
	d.log.Note(fmt.Sprintf("detector: %d rows of %d columns (--rows and --columns set another size)", rows, columns))
	return columns, rows, nil
}

// shadow returns the columns and rows of a detector that holds, in every view, the cylinder of a grid that has a radius in voxels.
func shadow(t *geometry.Trajectory, g geometry.Grid, radius float64) (needed [2]float64, err error) {
	const corners, margin = 32, 1.005 // of a polygon round the circle
	middle := [2]float64{geometry.Middle(t.Columns), geometry.Middle(t.Rows)}
	for view := range t.Angles {
		v := t.View(view)
		for i := range 2 * corners {
			sin, cos := exact.Sincos(2 * math.Pi * float64(i/2) / corners)
			x, y := float64(margin*radius*cos), float64(margin*radius*sin)
			p := g.Point(float64(i%2*g.Height)-0.5, geometry.Middle(g.Size)+y, geometry.Middle(g.Size)+x)
			if !(v.Depth.At(p) > 0) {
				return needed, errors.New("the source lies inside the volume, or level with it: check the distances and --voxel-size")
			}
			column, row := v.Project(p)
			for axis, place := range [2]float64{column, row} {
				// Matrices count from the first pixel, and all else from the middle.
				if needed[axis] = max(needed[axis], float64(2*math.Abs(place-middle[axis]))); t.Measured() {
					needed[axis] = max(needed[axis], place+1)
				}
			}
		}
	}
	return needed, nil
}

// fittingColumns is fittingDetector for a square detector on a circle, and an object of that radius.
func (d *design) fittingColumns(t *geometry.Trajectory, radius float64) (int, error) {
	// The shadow is that of the rays which graze the object's circle.
	shadow := func(radius float64) float64 {
		sine := radius / cmp.Or(t.Distance(), math.Inf(1))
		return radius / math.Sqrt(1-float64(sine*sine))
	}
	size := d.grid.Size
	half := float64(size) / 2
	needed := shadow(radius + 1) // a ray takes from pixels up to one away
	if shadow(radius) <= half || !(needed < recon.MaxColumns) {
		return size, nil // the plan refuses a source that lies in the slice
	}
	columns := size + 2*int(math.Ceil(needed-recon.Middle(size)))
	switch placed := setting.Center.In(d.given).Word == ""; {
	case placed && radius <= half:
		return size, nil // the center was chosen for the slice's width
	case placed:
		return 0, fmt.Errorf("the corners of %s need a detector of %d columns, on which --center would mean another place: "+
			"add --columns %[2]d and count the center on that, or --columns %d to lose them", d.volume.Name, columns, size)
	}
	d.log.Note(fmt.Sprintf("columns: %d, so that every view holds the whole object (--columns sets another width)", columns))
	return columns, nil
}

// objectRadius returns how far from the axis, in pixels, the volume has values that are not zero.
func (j *Job) objectRadius(ctx context.Context) (float64, error) {
	var stored, slices mem.Buffer
	defer stored.Free()
	defer slices.Free()
	side, zero := j.side(), float32(0)
	if j.stored.Range != nil {
		zero = float32(0.51 * j.stored.Scale) // integers hold it only to the nearest step
	}
	middle, square := recon.Middle(side), 0.0
	height := j.settings.Resources().Memory / 2 / int64((4+j.volume.Type.Size())*side*side)
	for slab := range (stack.Range{Stop: j.volume.Shape[0]}).Chunks(int(max(1, min(tallest, height)))) {
		j.log.Progress("measuring", slab.Start, j.volume.Shape[0])
		values, err := j.read(ctx, &stored, &slices, slab)
		if err != nil {
			return 0, err
		}
		for line := range slab.Len() * side {
			y, row := float64(line%side)-middle, values[line*side:][:side]
			for i := range (side + 1) / 2 { // from both ends inwards
				if max(row[i], -row[i], row[side-1-i], -row[side-1-i]) > zero {
					x := middle - float64(i)
					square = max(square, float64(x*x)+float64(y*y))
					break
				}
			}
		}
	}
	j.log.Progress("measuring", j.volume.Shape[0], j.volume.Shape[0])
	return math.Sqrt(square), nil
}
