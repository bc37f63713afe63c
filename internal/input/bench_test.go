package input_test

import (
	"path/filepath"
	"testing"

	"github.com/tomogl/tomogl/internal/input"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/stack"
)

// BenchmarkRead opens a scan of 128 MiB in the page cache, and reads it in slabs
// of 32 rows, or of a chunk's height if that is more.
func BenchmarkRead(b *testing.B) {
	folder := formattest.Generate(b, scan+`
from astropy.io import fits
a = np.resize(rng.poisson(3000 + 2000 * np.sin(np.arange(1 << 20) / 300)).astype('u2'), (512, 128, 1024))
np.save('scan.npy', a)
tifffile.imwrite('big-endian.tif', a, byteorder='>', imagej=True)
tifffile.imwrite('deflate.tif', a, compression='zlib', compressionargs={'level': 1}, predictor=True, rowsperstrip=16)
frames('tiffs/%d.tif', a), frames('fits/%d.fits', a, write=fits.writeto)
for name, options in {
    'contiguous': {}, 'frames': dict(chunks=(1, 128, 1024)), 'small-chunks': dict(chunks=(1, 4, 1024)), 'blocks': dict(chunks=(32, 16, 128)),
    'gzip': dict(chunks=(1, 128, 1024), compression=1, shuffle=True), 'lzf': dict(chunks=(1, 128, 1024), compression='lzf', shuffle=True),
}.items():
    with h5py.File(name + '.h5', 'w') as f:
        f.create_dataset('exchange/data', data=a, **options)
`)
	buf := make([]byte, 128<<20)
	for _, name := range words("scan.npy", "big-endian.tif", "deflate.tif", "tiffs", "fits", "contiguous.h5", "frames.h5", "small-chunks.h5", "blocks.h5", "gzip.h5", "lzf.h5") {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(buf)))
			for b.Loop() {
				got, err := input.Open(b.Context(), filepath.Join(folder, name), flags{})
				if err != nil {
					b.Fatal(err)
				}
				info := got.Projections.Info()
				box, rows := stack.Whole(info.Shape), max(32, info.Chunk[1])
				for box[1].Start = 0; box[1].Start < info.Shape[1]; box[1].Start += rows {
					box[1].Stop = box[1].Start + rows
					if _, err := got.Projections.Read(b.Context(), 0, buf, box); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
