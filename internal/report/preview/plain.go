package preview

import "image"

// Plain draws an image of that width pixel for pixel, with nothing around it.
// It returns the values of black and white in words.
func Plain(values []float32, width int) (Picture, string) {
	panels := []panel{{plane: plane{values, width, len(values) / width}}}
	legend := share(panels, "")
	picture := Picture{image.NewGray(image.Rect(0, 0, width, len(values)/width))}
	picture.paint(panels[0], picture.Rect)
	return picture, legend
}
