package input_test

import (
	"os"
	"testing"

	"github.com/tomogl/tomogl/internal/format/hdf5/libhdf5"
	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

func TestNoFileStaysOpen(t *testing.T) {
	generate(t, `
many = data((200, 5, 7))
want('many', many)
frames('folder/%d.tif', many)
layout = h5py.VirtualLayout(many.shape, many.dtype)
for i, frame in enumerate(many):
    with h5py.File('%d.h5' % i, 'w') as f:
        layout[i] = h5py.VirtualSource(f.create_dataset('data', data=frame, compression='gzip'))
with h5py.File('virtual.h5', 'w') as f:
    f.create_virtual_dataset('exchange/data', layout)
`)
	before, _ := os.ReadDir("/proc/self/fd")
	for _, name := range words("folder", "virtual.h5") {
		got, err := input.Open(t.Context(), name, flags{})
		if err != nil {
			t.Fatal(err)
		}
		formattest.Equal(t, got.Projections, "many")
		libhdf5.Stop() // its pipes stay open until it has been idle for a moment
		if now, _ := os.ReadDir("/proc/self/fd"); len(now) > len(before) || len(got.Files) < 200 {
			t.Errorf("%s: %d files were open before and %d are now; %d are listed", name, len(before), len(now), len(got.Files))
		}
	}
}
