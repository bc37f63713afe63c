package zarr_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tomogl/tomogl/internal/format/zarr"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/stack"
	"github.com/tomogl/tomogl/internal/volume/store"
)

const helpers = `
import numcodecs, zarr
def save(name, a, chunks=(2, 4, 5), **options):
    zarr.save_array(name, a, chunks=chunks, **options)
    want(name, a.squeeze())
`

func TestReadsWhatZarrWrites(t *testing.T) {
	folder := formattest.Generate(t, helpers+`
for c in None, numcodecs.Zlib(), numcodecs.GZip(), numcodecs.Zstd(), numcodecs.BZ2(), numcodecs.LZ4():
    save('codec-' + type(c).__name__, data((3, 9, 11)), compressor=c)
for inner in 'blosclz', 'lz4', 'lz4hc', 'snappy', 'zlib', 'zstd':
    for shuffle in 0, 1, 2:
        for t in 'u1', 'u2', 'f4', 'f8':
            a = data((2, 130, 257), t)
            a[1] = a[0] if t == 'u1' else a[1] // 64  # far matches; bits that compress
            save(f'blosc-{inner}-{shuffle}-{t}', a, (2, 130, 250), compressor=numcodecs.Blosc(inner, 5, shuffle, 4096 * (t == 'u2')))
save('blosc-stored', data((3, 9, 11)), compressor=numcodecs.Blosc(clevel=0))
save('fortran', data((3, 9, 11), '>f4'), order='F', dimension_separator='/')
save('fortran-image', data((9, 11)), (4, 5), order='F')
a = data((1, 1, 3, 9, 11), 'f4')
a[..., :2, :4, :5] = 7
group = zarr.open_group('ome')
group.array('full', a, chunks=(1, 1, 2, 4, 5), fill_value=7, write_empty_chunks=False)
group.attrs['multiscales'] = [{'datasets': [{'path': 'full'}]}]
want('ome', a[0, 0])
`)
	formattest.CheckAll(t, folder, func(path string) (*store.Array, error) { return zarr.Open(path, true) })
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, helpers+`
a = data((3, 9, 11))
save('lost', a)
os.remove('lost/1.1.1')
save('short', a)
cut('short/0.0.0', 'short/0.0.0', -1)
save('delta', a, filters=[numcodecs.Delta('u2')])
save('other', a, compressor=numcodecs.LZMA())
zarr.open_group('group')
`)
	formattest.CheckRefused(t, folder, func(path string) (*store.Array, error) { return zarr.Open(path, false) }, map[string]string{
		"lost": "17 of its 18 chunks", "short": "cut off", "delta": "filter", "other": "lzma", "group": "name the folder",
	})
}

func FuzzMetadata(f *testing.F) {
	f.Add(`{"shape":[2,3],"chunks":[2,2],"dtype":"<u2","order":"F","fill_value":3,"compressor":null}`)
	f.Add(`{"shape":[1,2,2,2],"chunks":[1,1,2,2],"dtype":">f4","fill_value":"NaN","compressor":{"id":"blosc"}}`)
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, metadata string) {
		for name, content := range map[string]string{".zarray": metadata, "0.0": "12345678"} {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if a, err := zarr.Open(folder, true); err == nil {
			if sample, err := formattest.Packed(t, a, stack.Whole([3]int{1, 1, 1})); err == nil && len(sample) == 0 {
				t.Fatal("an array without a type opened")
			}
		}
	})
}
