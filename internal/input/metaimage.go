package input

import (
	"github.com/tomogl/tomogl/internal/format/metaimage"
	"github.com/tomogl/tomogl/internal/format/units"
	"github.com/tomogl/tomogl/internal/input/vectors"
	"github.com/tomogl/tomogl/internal/volume/store"
)

var metaImageFormat = &format{
	name:     "MetaImage",
	endings:  []string{".mha", ".mhd"},
	asFrames: true, lastResort: true,
	matches: func(s sample) bool { return metaimage.Recognise(s.head) },
	array: func(_ *opener, t *target) (*store.Array, error) {
		image, err := metaimage.Open(t.file)
		return image.Array, err
	},
	scan: (*opener).openMetaImage,
}

// openMetaImage opens frames with their pixels' size and their place on the detector, as RTK takes them.
func (o *opener) openMetaImage(t *target) (*parts, error) {
	image, err := metaimage.Open(t.file)
	if err != nil {
		return nil, err
	}
	s := &parts{frames: opened(image.Array), bare: true}
	order, _, named := parseAxes(o.options.Axes)
	if !image.Placed() || image.Dims != 3 || named && order != [3]int{0, 1, 2} {
		return s, nil
	}
	const mm = 0.1
	width, height := units.Tidy(image.Spacing[0]*mm), units.Tidy(image.Spacing[1]*mm)
	o.setPixel(width, height, image.Shape[1], "ElementSpacing of "+t.path)
	p := new(vectors.Placement)
	for i := range 2 {
		p.First[i], p.Column[i], p.Row[i] = image.Offset[i]*mm, image.Direction[0][i]*width, image.Direction[1][i]*height
	}
	o.scan.Placement = p
	return s, nil
}
