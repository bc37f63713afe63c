package project

import (
	"context"
	"fmt"
	"math"

	"github.com/tomogl/tomogl/internal/setting"
	"github.com/tomogl/tomogl/internal/sys/mem"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/recon"
)

// fittingColumns returns the default width of the detector: the slice's, or more if some view would lose part of the object.
func (j *Job) fittingColumns(ctx context.Context, s recon.Settings) (int, error) {
	radius, err := j.objectRadius(ctx)
	if err != nil {
		return 0, err
	}
	// The shadow is that of the rays which graze the object's circle.
	shadow := func(radius float64) float64 {
		if s.Geometry == recon.Parallel {
			return radius
		}
		sine := radius * s.PixelSize / s.SourceDetector
		return radius / math.Sqrt(1-float64(sine*sine))
	}
	half := float64(s.Size) / 2
	needed := shadow(radius + 1) // a ray takes from pixels up to one away
	if shadow(radius) <= half || !(needed < recon.MaxColumns) {
		return s.Size, nil // the plan refuses a source that lies in the slice
	}
	columns := s.Size + 2*int(math.Ceil(needed-recon.Middle(s.Size)))
	switch placed := setting.Center.In(j.settings).Word == ""; {
	case placed && radius <= half:
		return s.Size, nil // the center was chosen for the slice's width
	case placed:
		return 0, fmt.Errorf("the corners of %s need a detector of %d columns, on which --center would mean another place: "+
			"add --columns %[2]d and count the center on that, or --columns %d to lose them", j.volume.Name, columns, s.Size)
	}
	j.log.Note(fmt.Sprintf("columns: %d, so that every view holds the whole object (--columns sets another width)", columns))
	return columns, nil
}

// objectRadius returns how far from the axis, in pixels, the volume has values that are not zero.
func (j *Job) objectRadius(ctx context.Context) (float64, error) {
	var stored, slices mem.Buffer
	defer stored.Free()
	defer slices.Free()
	side, zero := j.volume.Shape[2], float32(0)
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
