package input

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tomogl/tomogl/internal/format/dicom"
	"github.com/tomogl/tomogl/internal/volume/store"
)

var dicomFormat = &format{
	name: "DICOM", endings: []string{".dcm", ".ima"}, asFrames: true, lastResort: true,
	matches: func(s sample) bool { return dicom.Recognise(s.head) },
	array: func(_ *opener, t *target) (*store.Array, error) {
		image, err := dicom.Open(t.file)
		return image.Array, err
	},
}

// isDICOMImage tells by a file's content, since many have no ending.
func isDICOMImage(path string) bool {
	file, err := store.Stat(path)
	if err != nil || strings.EqualFold(filepath.Base(path), "DICOMDIR") {
		return false
	}
	head, err := readHead(file)
	return err == nil && dicom.Recognise(head)
}

func openDICOM(path string) (dicom.Image, error) {
	file, err := store.Stat(path)
	if err != nil {
		return dicom.Image{}, err
	}
	return dicom.Open(file)
}

// dicomStep returns the distance in cm between the slices of a series, or 0.
func dicomStep(paths []string) float64 {
	if len(paths) < 2 || !isDICOMImage(paths[0]) {
		return 0
	}
	first, errFirst := openDICOM(paths[0])
	last, errLast := openDICOM(paths[len(paths)-1])
	if errFirst != nil || errLast != nil {
		return 0
	}
	return store.Decimal(float32(math.Abs(last.Height-first.Height) / float64(len(paths)-1) / 10))
}

// orderDICOM groups and orders DICOM images as their headers say, since their names need tell neither. The names
// still decide what are flats and darks, and all else if the headers give no order.
func (l *listing) orderDICOM() error {
	var others []*series
	byUID, count := map[string][]dicom.Image{}, 0
	for _, s := range l.series {
		if named := formatByName(s.files[0].path); named != nil && named != dicomFormat || s.role(nil) != roleProjection || !isDICOMImage(s.files[0].path) {
			others = append(others, s)
			continue
		}
		for _, file := range s.files {
			image, err := openDICOM(file.path)
			if err != nil {
				return err
			}
			byUID[image.Series], count = append(byUID[image.Series], image), count+1
		}
	}
	if len(byUID) == count { // as scripts write them
		return nil
	}
	for _, uid := range slices.Sorted(maps.Keys(byUID)) {
		files, err := inOrder(byUID[uid])
		if files == nil {
			return err
		}
		others = append(others, &series{folder: ".", pattern: "*" + filepath.Ext(files[0].path), files: files})
	}
	slices.SortStableFunc(others, func(a, b *series) int { return len(b.files) - len(a.files) })
	l.series = others
	return nil
}

// inOrder numbers a series' images by their places, in the direction of their own numbers, or else by those. It returns nil if neither differ.
func inOrder(images []dicom.Image) (files []numbered, err error) {
	// sorted sorts them by a key, and returns its least step.
	sorted := func(key func(dicom.Image) float64) (least float64) {
		slices.SortFunc(images, func(a, b dicom.Image) int { return cmp.Compare(key(a), key(b)) })
		least = math.MaxFloat64
		for i := 1; i < len(images); i++ {
			least = min(least, key(images[i])-key(images[i-1]))
		}
		return least
	}
	step := sorted(func(m dicom.Image) float64 { return m.Height })
	placed := step > 0
	if !placed && !(sorted(func(m dicom.Image) float64 { return m.Number }) > 0) {
		return nil, nil
	}
	if images[0].Number > images[len(images)-1].Number {
		slices.Reverse(images)
	}
	number := 0.0
	for i, image := range images {
		if !placed {
			number = image.Number
		} else if i > 0 {
			steps := math.Abs(image.Height-images[i-1].Height) / step
			if number += math.Round(steps); math.Abs(steps/math.Round(steps)-1) > 0.1 {
				return nil, fmt.Errorf("the slices are unevenly spaced, as at %s: resample them, or name an even run by a pattern", image.Name)
			}
		}
		files = append(files, numbered{image.Name, []float64{number}})
	}
	return files, nil
}
