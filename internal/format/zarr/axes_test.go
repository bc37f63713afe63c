package zarr_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tomogl/tomogl/internal/format/zarr"
)

func FuzzAxes(f *testing.F) {
	f.Add(`{"multiscales": [{"axes": ["y", {"name": "x", "unit": "mm"}], "datasets": [{"path": "0",
		"coordinateTransformations": [{"scale": [1, 2]}, {"translation": [3, 4]}]}]}]}`, `{"_ARRAY_DIMENSIONS": ["theta", "x"]}`)
	f.Add(`{"multiscales": [{"axes": [null], "datasets": [{"path": "0"}]}]}`, `{"_ARRAY_DIMENSIONS": ["..", "0", "z"], "units": 1}`)
	folder := f.TempDir()
	must(f, os.Mkdir(filepath.Join(folder, "0"), 0o700))
	must(f, os.WriteFile(filepath.Join(folder, "0", ".zarray"), []byte(`{"shape": [3, 4]}`), 0o600))
	f.Fuzz(func(t *testing.T, group, array string) {
		must(t, os.WriteFile(filepath.Join(folder, ".zattrs"), []byte(group), 0o600))
		must(t, os.WriteFile(filepath.Join(folder, "0", ".zattrs"), []byte(array), 0o600))
		if axes, err := zarr.Axes(filepath.Join(folder, "0")); err == nil && len(axes) != 2 {
			t.Errorf("got the axes %v", axes)
		}
	})
}
