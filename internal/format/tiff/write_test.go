package tiff

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tomogl/tomogl/array"
	"github.com/tomogl/tomogl/internal/format/header"
	"github.com/tomogl/tomogl/internal/testkit/oracle"
)

// writeSparse writes a TIFF of zeros whose last sample is 7. The zeros are a hole in the file.
func writeSparse(t *testing.T, format Writer, shape []int) string {
	t.Helper()
	v := header.Volume{Shape: shape, Type: array.Uint8, PixelSize: 0.65e-4, SliceSpacing: 1, Scale: 1, Metadata: []byte("{}")}
	head, tail := format.Frame(v)
	path := filepath.Join(t.TempDir(), "v.tif")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	_, headErr := file.Write(head)
	_, tailErr := file.WriteAt(append([]byte{7}, tail...), format.Start()+v.Bytes()-1)
	if err := errors.Join(headErr, tailErr, file.Close()); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTIFFBecomesBigWhenOffsetsNeedIt(t *testing.T) {
	var args []string
	for _, c := range []struct {
		format Writer
		shape  []int
		big    bool
	}{
		{Writer{}, []int{3, 5, 3}, false},
		{Writer{Big: true}, []int{3, 5, 3}, true},
		{Writer{}, []int{255, 4096, 4096}, false},
		{Writer{}, []int{256, 4096, 4096}, true},
		{Writer{}, []int{256, 4097, 4095}, true}, // the samples fit in 4 GiB, but the directories do not
	} {
		path := writeSparse(t, c.format, c.shape)
		args = append(args, fmt.Sprintf(`[%q, %t, %d, %d, %d]`, path, c.big, c.shape[0], c.shape[1], c.shape[2]))
		// libtiff prints its warnings, such as of tags out of order, to standard error.
		info := exec.CommandContext(t.Context(), "tiffinfo", path)
		info.Stderr = failOnWrite{t}
		if err := info.Run(); err != nil {
			t.Errorf("tiffinfo on %v: %v", c.shape, err)
		}
	}
	oracle.Python(t, `
import json, sys, tifffile
for path, big, *shape in map(json.loads, sys.argv[1:]):
    with tifffile.TiffFile(path) as tiff:
        assert tiff.is_bigtiff == big and len(tiff.pages) == shape[0], shape
        assert [(list(s.shape), s.axes) for s in tiff.series] == [(shape, "ZYX")], tiff.series
        last = tiff.pages[-1].asarray()
        assert last[-1, -1] == 7 == last.sum()
        pixels, length = tiff.pages[-1].tags["YResolution"].value
        assert length / pixels == 0.65
`, args...)
}

type failOnWrite struct{ t *testing.T }

func (f failOnWrite) Write(text []byte) (int, error) {
	f.t.Errorf("libtiff: %s", text)
	return len(text), nil
}
