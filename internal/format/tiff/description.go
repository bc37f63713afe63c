package tiff

import (
	"encoding/json"
	"strconv"
	"strings"
)

// description is what ImageJ and tifffile say about a whole file in its first page.
type description struct {
	imageJ map[string]string // nil unless ImageJ's
	shape  []int64           // the array that tifffile was given, or nil
}

func parseDescription(text string) description {
	text, _, _ = strings.Cut(text, "\x00")
	var d description
	if strings.HasPrefix(text, "ImageJ=") {
		d.imageJ = map[string]string{}
		for line := range strings.Lines(text) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			d.imageJ[key] = value
		}
	}
	var shaped struct{ Shape []int64 }
	if json.Unmarshal([]byte(text), &shaped) == nil {
		d.shape = shaped.Shape
	}
	return d
}

// lengths returns the shape that the description claims, given a page's.
func (d description) lengths(rows, columns int) []int64 {
	if d.imageJ == nil {
		return d.shape
	}
	count := func(key string) int64 {
		n, _ := strconv.ParseInt(d.imageJ[key], 10, 64) // 0 if absent
		return max(n, 1)
	}
	if frames, slices, channels := count("frames"), count("slices"), count("channels"); frames*slices*channels == count("images") {
		return []int64{frames, slices, channels, int64(rows), int64(columns)}
	}
	return []int64{count("images"), int64(rows), int64(columns)}
}
